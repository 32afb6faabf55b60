"""What the matcher accepts agrees with its source, and real programs get the right verdict."""

import re
from pathlib import Path

import numpy as np
import pytest
from matching import matched
from ml_dtypes import bfloat16
from reading import read_module

import xdsl_ascend as xa
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.tools.crosscheck import check, compare
from xdsl_ascend.tools.crosscheck.linalg_reference import linalg_reference

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT.parent / "shared/programs"
REMARKS = {"02": ["scale-fitted"], "04": ["scale-fitted"], "05": ["more-precise"]}
IDIOMS = {
    name: path
    for each in ("epilogues", "split", "matmuls", "tiled")
    for path in [ROOT / f"test/lit/match/{each}.mlir"]
    for name in re.findall(r"func.func @(\w+)", path.read_text())
}
needs_programs = pytest.mark.skipif(not PROGRAMS.is_dir(), reason="no outside programs")


def idiom(name):
    """The text of its lit test, with every other function private."""
    return re.sub(rf"func.func @(?!{name}\()", "func.func private @", IDIOMS[name].read_text())


def program(number, form=""):
    return next((PROGRAMS / form).glob(f"{number}_*.mlir"))


def tiling_of(source):
    matmul = matched(read_module(source, Report()))
    return matmul.source_tiling and matmul.source_tiling.data[:4]


@needs_programs
@pytest.mark.parametrize("number", [f"{each:02}" for each in range(1, 13)])
@pytest.mark.parametrize("scales", ["exact", "nearest"])
def test_real_program_passes_the_cross_check_in_both_forms(number, scales, monkeypatch):
    custom, generic = (xa.compile(program(number, form), scales=scales) for form in ("", "generic"))
    remarks = REMARKS.get(number, []) if scales == "nearest" else []
    remarks = ["more-precise"] if number == "08" else remarks  # Its floats become an int8 matmul.
    assert custom.ir == generic.ir
    for kernel in (custom, generic):
        assert [e.problem.kind.name for e in kernel.report.diagnostics] == remarks
        assert "agrees with the linalg source" in check(kernel)
        monkeypatch.setattr(
            compare, "REFERENCES", [linalg_reference]
        )  # The other legs see the same kernel.


@needs_programs
def test_real_programs_keep_their_tiles():
    assert tiling_of(program("11")) == (64, 32, 64, True)
    assert tiling_of(program("12")) == (32, 64, 48, True)
    assert tiling_of(program("01")) is None


def test_tiling_names_only_the_axes_that_loops_cut():
    assert tiling_of(idiom("forall_with_a_tail")) == (32, 16, None, True)
    assert tiling_of(idiom("partial_sums_that_are_added"))[:3] == (None, None, 64)
    assert tiling_of(idiom("a_loop_over_batches")) is None


@pytest.mark.parametrize("name", IDIOMS)
@pytest.mark.parametrize("scales", ["exact", "nearest"])
def test_idiom_agrees_with_its_source(name, scales, monkeypatch):
    monkeypatch.setattr(compare, "REFERENCES", [linalg_reference])
    assert "agrees with the linalg source" in check(xa.compile(idiom(name), scales=scales))


def test_negative_scale_before_a_relu_is_refused_at_the_call():
    kernel = xa.compile(idiom("relu_after_a_run_time_scale"), scales="nearest")
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-128, 128, shape, np.int8) for shape in ((16, 32), (32, 32)))
    scales = np.full(32, 2**-6, np.float32)
    expected = np.maximum(a.astype(np.float32) @ b * scales, 0).astype(np.float16)
    np.testing.assert_array_equal(kernel(a, b, scales), expected)
    scales[5] *= -1
    with pytest.raises(xa.CompileError, match=r"-0\.015625 at index 5, but a ReLU follows"):
        kernel(a, b, scales)
    assert "if (s[column] < 0) return 1 + column;" in kernel.source


def test_example_computes_the_formula_in_its_header():
    rng = np.random.default_rng(0)
    x, weights = (rng.integers(-128, 128, (rows, 512), np.int8) for rows in (64, 256))
    bias = rng.integers(-5000, 5000, 256, np.int32)
    scale = np.float32(rng.integers(1024, 2048, 256) * 2.0**-22)
    expected = (np.float32(x.astype(np.int64) @ weights.T + bias) * scale).astype(np.float16)
    kernel = xa.compile(ROOT / "examples/w8a8_linalg.mlir")
    np.testing.assert_array_equal(kernel(x, weights, bias, scale), expected)


def scaled_by_an_argument(element):
    wide = "tensor<16x16xf32>"
    return f"""func.func @layer(%a: {wide}, %b: {wide}, %s: tensor<16x{element}>) -> {wide} {{
      %zeros = arith.constant dense<0.0> : {wide}
      %sums = linalg.matmul ins(%a, %b : {wide}, {wide}) outs(%zeros : {wide}) -> {wide}
      %row = arith.extf %s : tensor<16x{element}> to tensor<16xf32>
      %scale = linalg.broadcast ins(%row : tensor<16xf32>) outs(%zeros : {wide}) dimensions = [0]
      %r = arith.mulf %sums, %scale : {wide}
      return %r : {wide}
    }}"""


@pytest.mark.parametrize("scales", ["exact", "nearest"])
@pytest.mark.parametrize("element", ["f16", "bf16"])
def test_a_16_bit_scale_argument_always_fits(element, scales):
    kernel = xa.compile(scaled_by_an_argument(element), scales=scales)
    assert not kernel.report.diagnostics
    # The first three are subnormal in f16.
    bits = np.uint16([0x0001, 0x03FF, 0x8155, 0x3FFF, 0x7BFF, 0x0400, 0xB555, 0] * 2)
    scale = bits.view(np.float16).astype({"f16": np.float16, "bf16": bfloat16}[element])
    a = np.arange(256, dtype=np.float32).reshape(16, 16)
    np.testing.assert_array_equal(
        kernel(a, np.eye(16, dtype=np.float32), scale), a * np.float32(scale)
    )


SQUARED = "%once = arith.mulf %sums, %scale : tensor<16x16xf32> %r = arith.mulf %once"


@pytest.mark.parametrize("change", [("mulf", "divf"), ("%r = arith.mulf %sums", SQUARED)])
@pytest.mark.parametrize("scales", ["exact", "nearest"])
def test_the_inverse_or_the_square_of_a_16_bit_scale_may_not_fit(change, scales):
    kernel = xa.compile(scaled_by_an_argument("f16").replace(*change), scales=scales)
    assert "ascend.vector" in kernel.ir
