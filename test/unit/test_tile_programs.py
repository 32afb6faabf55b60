"""Lowered tile programs against plain NumPy, with the proofs complete and the machine silent."""

import random

import numpy as np
import pytest
from random_products import random_product
from tile_programs import PROGRAMS, arguments_for

import xdsl_ascend as xa
from xdsl_ascend.dialect.target.quant import QuantMode
from xdsl_ascend.tools.crosscheck import check


def remarks_of(kernel):
    on_scales = "vector-scale" if kernel.scales == "exact" else "scale-fitted"
    return {each.problem.kind.name for each in kernel.report.diagnostics} - {on_scales}


@pytest.mark.parametrize("scales", ["exact", "nearest"])
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("make", PROGRAMS)
def test_program_matches_numpy(make, seed, scales):
    rng = random.Random(seed)
    rows = rng.choice([1, 17, 100, 333])
    program = make(rng, None if seed % 2 else rows)
    kernel = xa.compile(program.kernel, scales=scales)
    for count in [rows, 0] if seed % 2 else [rows]:
        arrays = arguments_for(program, seed, count)
        expected = program.formula(*(each.astype(np.float64) for each in arrays))
        kernel(*arrays)
        np.testing.assert_array_equal(arrays[-1], expected)
    assert not remarks_of(kernel), str(kernel.report)


@pytest.mark.parametrize("scales", ["exact", "nearest"])
@pytest.mark.parametrize("make", PROGRAMS)
def test_program_agrees_with_its_emitted_source_and_its_plain_evaluation(make, scales):
    said = check(xa.compile(make(random.Random(7), 70).kernel, scales=scales))
    assert "the emitted source" in said
    assert "tile program" in said


@pytest.mark.parametrize("seed", range(3 * len(QuantMode)))
def test_product_matches_numpy(seed):
    product = random_product(seed)
    kernel = product.compile()
    assert product.matches(kernel(*product.arguments))
    assert f"quant_pre_mode = {list(QuantMode)[seed % len(QuantMode)].name}" in kernel.ir.replace(
        "enable_nz2nd", "quant_pre_mode = NoQuant, "
    )
    pins = (product.options.get("schedule") or xa.Schedule()).pins
    is_reduced = any(getattr(kernel.schedule, name) != pins[name] for name in pins)
    assert remarks_of(kernel) == ({"pin-reduced"} if is_reduced else set()), str(kernel.report)


@pytest.mark.parametrize("seed", [6, 7, 8, 10, 11, 12, 15, 17, 19, 20, 21, 23, 24, 25])
def test_the_vector_cores_convert_as_each_mode_does(seed):
    product = random_product(seed)
    kernel = product.compile(scales="exact", mode=list(QuantMode)[seed].name)
    assert "ascend.vector" in kernel.ir
    assert product.matches(kernel(*product.arguments))


@pytest.mark.parametrize("seed", [3, 7, 12, 19])
def test_product_agrees_with_its_emitted_source(seed):
    assert "the emitted source" in check(
        random_product(seed).compile(api="typed" if seed % 2 else "integer")
    )


@pytest.mark.parametrize(
    "sizes", [(1, 4096, 16), (16, 70000, 1), (70000, 3, 2), (2, 3, 70000), (4097, 5, 4097)]
)
def test_sizes_past_the_widths_of_the_fields(sizes):
    m, k, n = sizes
    rng = np.random.default_rng(0)
    a, b = rng.integers(-9, 10, (m, k), np.int8), rng.integers(-9, 10, (k, n), np.int8)
    np.testing.assert_array_equal(xa.matmul(*sizes)(a, b), a.astype(np.float32) @ b)


@pytest.mark.parametrize(("rows", "tile", "barriers"), [(64, 16, 1), (16, 16, 0), (640, 160, 0)])
def test_small_sums_that_reuse_an_accumulator_have_a_barrier_between_them(rows, tile, barriers):
    schedule = xa.Schedule(tile=(tile, 16), accumulators=1, unit_flag=True, cores=1)
    kernel = xa.matmul(rows, 32, 16, a="f16", schedule=schedule)
    assert kernel.source.count("asc_sync_pipe(PIPE_M)") == barriers
