"""Seeded kernels give the same bytes in plain NumPy, in the interpreter and as emitted source."""

from functools import cache

import numpy as np
import pytest
from legal_kernels import legal_kernel
from legal_kernels_plan import ATOMICS, CONVERSIONS, FLOAT_PAIRS, RELUS, SCALE_SOURCES

import xdsl_ascend as xa
from xdsl_ascend.dialect.quant import QuantMode

SEEDS = range(400)
EMITTED_SEEDS = [0]

case_of = cache(legal_kernel)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_interpreter_agrees_with_numpy(seed):
    case = case_of(seed)
    kernel = xa.compile(case.text, werror=True)
    assert case.matches(case.run(kernel)), case.plan


@pytest.mark.parametrize("api", ["integer", "typed"])
@pytest.mark.parametrize("seed", EMITTED_SEEDS)
def test_the_emitted_source_agrees_with_numpy(seed, api):
    case = case_of(seed)
    assert case.matches(case.run_source(xa.compile(case.text, api=api, werror=True))), case.plan


def test_the_integer_api_refuses_just_the_calls_that_it_lacks():
    for case in map(case_of, SEEDS[:60]):
        kernel = xa.compile(case.text)
        if "integer" in case.plan.apis:
            assert "asc_mmad(" in kernel.source
        else:
            with pytest.raises(xa.CompileError, match="--api typed"):
                _ = kernel.source


def drawn(*names, seeds=SEEDS):
    rows = {tuple(getattr(case_of(seed).plan, name) for name in names) for seed in seeds}
    return rows if len(names) > 1 else {each for (each,) in rows}


def pairs(firsts, seconds):
    return {(first, second) for first in firsts for second in seconds}


def test_the_seeds_cover_the_arithmetic():
    assert drawn("a_type", "b_type") == {("i8", "i8"), *FLOAT_PAIRS}
    assert len(FLOAT_PAIRS) == 8
    assert drawn("accumulator", "mode", "result") == set(CONVERSIONS)
    assert drawn("mode") == set(QuantMode.__members__)
    assert drawn("relu", "per_column") == pairs(RELUS, [False, True])
    assert drawn("bias") == {None, "i32", "f32", "f16", "bf16"}
    assert max(drawn("bias_address")) > 0
    assert drawn("hf32") == {None, "NEAREST_EVEN", "NEAREST_AWAY"}
    assert drawn("hif8_mode") == {False, True}
    assert drawn("scale_source") == {None, *SCALE_SOURCES}
    overflowing = [seed for seed in SEEDS if case_of(seed).overflows]
    assert drawn("saturate", seeds=overflowing) == {False, True}


def test_the_seeds_cover_the_schedules():
    assert drawn("a_route", "c0") == pairs("PTD", [8, 16, 32])
    assert drawn("b_route", "c0") == pairs([*"PTD", "trans"], [8, 16, 32])
    assert drawn("gemv", "c0") == pairs([False, True], [8, 16, 32])
    sliced = [seed for seed in SEEDS if case_of(seed).plan.k > 2 * case_of(seed).plan.depth]
    assert len(drawn("buffers", "sync", "unit_flag", seeds=sliced)) == 8
    assert drawn("blocks") == {1, 2, 3}
    for size in "mkn":
        assert 1 in drawn(size)
        assert {each % 16 for each in drawn(size)} == set(range(16))


def test_the_seeds_cover_the_destinations():
    layouts = ["Nz", "ND", "DN"]
    assert drawn("destination", "layout") == {
        *pairs(["GM", "L1", "UB"], layouts),
        *pairs(["split M", "split N"], layouts[:2]),
        ("second product", "Nz"),
    }
    assert drawn("destination", "sub_block") >= pairs(["L1", "UB"], [0, 1])
    assert drawn("layout", "batch") >= pairs(layouts[1:], [1, 2, 3])
    assert drawn("layout", "result") >= pairs(layouts, ["i4", "i8", "f16", "f32"])
    assert drawn("layout", "width") >= pairs(["Nz"], [8, 16, 32, 64])
    assert ("Nz", 32, 48) in drawn("layout", "width", "n")
    assert drawn("atomic", "result") >= pairs([True], ATOMICS)
    assert drawn("shares_output", "blocks") & pairs([True], [2, 3])


def test_the_results_are_varied():
    """A result that is mostly saturated or constant would hide a misplaced element."""
    shares = []
    for case in map(case_of, SEEDS):
        codes = f"u{case.expected.itemsize}"
        after, before = case.expected.view(codes), case.arguments[-1].view(codes)
        if (written := after[after != before]).size >= 64:
            shares.append(np.unique(written, return_counts=True)[1].max() / written.size)
    # A normal ReLU makes half of the elements equal.
    assert np.mean(np.array(shares) < 0.7) > 0.95
