"""Kernels that are too large to enumerate, or depend on inputs."""

import random
import re
from pathlib import Path

import pytest
from tile_programs import PROGRAMS

import xdsl_ascend as xa
from xdsl_ascend.passes.verify.proof.verdict import prove


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("proofs").iterdir()), ids=lambda e: e.stem
)
def test_verdict(path):
    """The first line of each file says how it has to end."""
    expected = re.match(r"// ([\w-]+)", path.read_text())[1]
    try:
        found = {e.problem.kind.name for e in xa.compile(path).report.diagnostics}
        verdicts = found & {"unproved"} or {"proved"}
    except xa.CompileError as error:
        verdicts = {e.problem.kind.name for e in error.report.diagnostics if e.severity == "error"}
    assert verdicts == {expected}


def assert_proved_without_a_witness(kernel):
    prover, stop = prove(kernel.function)
    assert stop is None
    assert [each.problem.message for each in prover.doubts] == []


W8A8 = {"out": "f16", "scale": "column", "bias": True, "b_layout": "nk"}
F16 = {"a": "f16", "out": "f16"}


@pytest.mark.parametrize(
    ("sizes", "options"),
    [
        ((2048, 4096, 28672), W8A8),
        ((2048, 7168, 2112), W8A8),
        ((None, 5120, 10240), W8A8),
        ((1, 4096, 128256), {"a": "bf16", "out": "bf16", "b_layout": "nk"}),
        ((512, 768, 30522), F16 | {"bias": True}),
        ((197, 197, 64), F16 | {"batch": 12}),
        ((None, 197, 700), F16 | {"batch": 12}),
        ((8192, 8192, 8192), F16),
        ((33340, 997, 36942), F16 | {"schedule": xa.Schedule(order="bands", band=7)}),
        ((4146, 1436, 571), F16 | {"schedule": xa.Schedule(tile=(128, 192), tail_split=(2, 3))}),
        ((25102, 464, 19486), F16 | {"schedule": xa.Schedule(order="blocks", block=(1000, 768))}),
    ],
    ids=str,
)
def test_large_product_is_proved(sizes, options):
    assert_proved_without_a_witness(xa.matmul(*sizes, **options))


def test_bands_of_one_narrow_column_are_proved():
    schedule = xa.Schedule(tile=(32, 64), order="bands", band=3, resident="b", cores=3)
    assert_proved_without_a_witness(xa.matmul(200, 33, 15, schedule=schedule))


@pytest.mark.parametrize("rows", [40001, None])
@pytest.mark.parametrize("make", PROGRAMS)
def test_large_tile_program_is_proved(make, rows):
    assert_proved_without_a_witness(xa.compile(make(random.Random(36), rows).kernel))


@pytest.mark.parametrize("order", ["rows", "bands"])
def test_tiles_that_overlap_in_a_large_product_are_not_proved(order):
    schedule = xa.Schedule(tile=(256, 256), order=order)
    text = xa.matmul(8192, 512, 8192, **F16, schedule=schedule).ir
    assert text.count("dst_stride = 8192") == 1
    with pytest.raises(xa.CompileError, match=r"\[race\]"):
        xa.compile(text.replace("dst_stride = 8192", "dst_stride = 8176"))
