"""`ascend-check` passes a whole function, and fails one that is wrong in any one step."""

from dataclasses import replace

import numpy as np
import pytest
from reading import read_module
from xdsl.dialects.builtin import DenseArrayBase, UnitAttr, i64

import xdsl_ascend as xa
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.dialect.launch import HOLDS, TOP_BIT_FLIPPED
from xdsl_ascend.tools.crosscheck import check, compare, sample_arguments
from xdsl_ascend.tools.crosscheck.linalg_reference import linalg_reference

# A normalised and quantised input, an integer matmul, a masked softmax, and a float matmul.
BLOCK = """
#all = affine_map<(m, n) -> (m, n)>
#column = affine_map<(m, n) -> (n)>
#one = affine_map<(m, n) -> ()>
!rows = tensor<20x32xf32>
func.func @block(%x: !rows, %variance: tensor<32xf32>, %step: tensor<f32>, %zero: tensor<i8>,
    %w: tensor<32x32xi8>, %scales: tensor<32xf32>, %mask: tensor<32xi1>, %v: tensor<32x32xf32>)
    -> !rows {
  %bytes = tensor.empty() : tensor<20x32xi8>
  %codes = linalg.generic {indexing_maps = [#all, #column, #one, #all],
      iterator_types = ["parallel", "parallel"]}
      ins(%x, %variance, %step : !rows, tensor<32xf32>, tensor<f32>)
      outs(%bytes : tensor<20x32xi8>) {
  ^bb0(%in: f32, %square: f32, %by: f32, %old: i8):
    %epsilon = arith.constant 1.0e-3 : f32
    %low = arith.constant -128.0 : f32
    %high = arith.constant 127.0 : f32
    %safe = arith.addf %square, %epsilon : f32
    %inverse = math.rsqrt %safe : f32
    %normal = arith.mulf %in, %inverse : f32
    %steps = arith.divf %normal, %by : f32
    %whole = math.roundeven %steps : f32
    %above = arith.maxnumf %whole, %low : f32
    %within = arith.minnumf %above, %high : f32
    %code = arith.fptosi %within : f32 to i8
    linalg.yield %code : i8
  } -> tensor<20x32xi8>
  %offset = tensor.extract %zero[] : tensor<i8>
  %wide = arith.extsi %offset : i8 to i32
  %none = arith.constant 0 : i32
  %zeros = arith.constant dense<0> : tensor<20x32xi32>
  %sums = linalg.quantized_matmul ins(%codes, %w, %wide, %none
      : tensor<20x32xi8>, tensor<32x32xi8>, i32, i32)
      outs(%zeros : tensor<20x32xi32>) -> tensor<20x32xi32>
  %scores = linalg.generic {indexing_maps = [#all, #column, #column, #all],
      iterator_types = ["parallel", "parallel"]}
      ins(%sums, %scales, %mask : tensor<20x32xi32>, tensor<32xf32>, tensor<32xi1>)
      outs(%x : !rows) {
  ^bb0(%sum: i32, %scale: f32, %keep: i1, %old: f32):
    %far = arith.constant -1.0e4 : f32
    %temperature = arith.constant 0.03 : f32
    %real = arith.sitofp %sum : i32 to f32
    %scaled = arith.mulf %real, %scale : f32
    %score = arith.mulf %scaled, %temperature : f32
    %kept = arith.select %keep, %score, %far : f32
    linalg.yield %kept : f32
  } -> !rows
  %shares = linalg.softmax dimension(1) ins(%scores : !rows) outs(%x : !rows) -> !rows
  %start = arith.constant dense<0.0> : !rows
  %mixed = linalg.matmul ins(%shares, %v : !rows, tensor<32x32xf32>) outs(%start : !rows) -> !rows
  %y = arith.addf %mixed, %x : !rows
  return %y : !rows
}"""
DISAGREES = "the linalg source on plain arrays and the interpreter disagree"


@pytest.fixture
def only_linalg(monkeypatch):
    monkeypatch.setattr(compare, "REFERENCES", [linalg_reference])


def holders(kernel):
    return [op for op in kernel.module.walk() if HOLDS in op.attributes]


def test_every_reference_agrees_on_a_whole_function():
    kernel = xa.compile(BLOCK)
    said = check(kernel)
    assert "agrees with the emitted source" in said
    assert f"of the results and {len(holders(kernel))} temporaries" in said
    assert not kernel.report.diagnostics


def test_each_argument_gets_data_that_suits_its_use():
    x, variance, step, zero, w, scales, mask, v = sample_arguments(xa.compile(BLOCK))
    assert x.min() < -1 < 1 < x.max()
    assert variance.min() > 0.5
    assert 16 < np.abs(x).max() / step < 256
    assert 0 < abs(zero) < 8
    assert w.min() < -100 < 100 < w.max()
    assert 0 < scales.min() < scales.max() < 0.02
    assert set(mask.tolist()) == {0, 1}
    assert 0.5 < np.linalg.norm(v, axis=0).mean() < 2


@pytest.mark.usefixtures("only_linalg")
@pytest.mark.parametrize(
    ("written", "compiled"),
    [
        ("constant 0.03 ", "constant 0.030001 "),
        ("constant 1.0e-3", "constant 2.0e-3"),
        ("constant 127.0", "constant 126.0"),
        ("math.roundeven %steps", "math.floor %steps"),
        ("divf %normal,", "divf %in,"),
        ("yield %kept", "yield %score"),
        ("%w, %wide, %none", "%w, %none, %none"),
        ("return %y", "return %mixed"),
    ],
)
def test_a_wrong_constant_or_a_dropped_op_fails(written, compiled):
    assert written in BLOCK
    kernel = xa.compile(BLOCK.replace(written, compiled))
    with pytest.raises(xa.CompileError, match=DISAGREES):
        check(replace(kernel, original=lambda: read_module(BLOCK, Report())))


@pytest.mark.usefixtures("only_linalg")
@pytest.mark.parametrize(
    ("position", "message"),
    [
        (6, r"elements of %\w+ \(line \d+\) differ"),
        (2, r"has the shape \(.*\), and the source's value \(\)"),
        (999, "names no value of the source"),
    ],
)
def test_a_temporary_that_is_said_to_hold_another_value_fails(position, message):
    kernel = xa.compile(BLOCK)
    holders(kernel)[0].attributes[HOLDS] = DenseArrayBase.from_list(i64, [position, 0])
    with pytest.raises(xa.CompileError, match=f"{DISAGREES}.*{message}"):
        check(kernel)


@pytest.mark.usefixtures("only_linalg")
def test_a_top_bit_that_is_not_flipped_fails():
    kernel = xa.compile(BLOCK)
    codes = next(op for op in holders(kernel) if str(op.memref.type).endswith("i8>"))
    codes.attributes[TOP_BIT_FLIPPED] = UnitAttr()
    with pytest.raises(xa.CompileError, match=DISAGREES):
        check(kernel)


@pytest.mark.usefixtures("only_linalg")
def test_a_result_that_may_be_anything_was_not_checked():
    source = """!rows = tensor<8x32xf32>
    func.func @poison(%x: !rows) -> tensor<8x32xi32> {
      %far = arith.constant dense<1.0e30> : !rows
      %moved = arith.addf %x, %far : !rows
      %room = tensor.empty() : tensor<8x32xi32>
      %y = linalg.copy ins(%moved : !rows) outs(%room : tensor<8x32xi32>) -> tensor<8x32xi32>
      return %y : tensor<8x32xi32>
    }"""
    with pytest.raises(xa.CompileError, match="allows anything for every element"):
        check(xa.compile(source))
    assert "exactly on" in check(xa.compile(source.replace("1.0e30", "1.0e3")))


@pytest.mark.usefixtures("only_linalg")
def test_data_that_the_source_asserts_against_is_not_judged():
    source = """!rows = tensor<8x32xf32>
    func.func @asserting(%x: !rows) -> !rows {
      %y = linalg.map ins(%x : !rows) outs(%x : !rows) (%in: f32) {
        %zero = arith.constant 0.0 : f32
        %is_legal = arith.cmpf one, %in, %zero : f32
        cf.assert %is_legal, "illegal"
        %square = arith.mulf %in, %in : f32
        linalg.yield %square : f32
      }
      return %y : !rows
    }"""
    # The zeros and the ties hold a zero, and the infinities a NaN.
    assert "gives no result in 3 of the 5 runs" in check(xa.compile(source))
    with pytest.raises(xa.CompileError, match="stops here on random data: illegal"):
        check(xa.compile(source.replace("cmpf one", "cmpf ogt")))


@pytest.mark.usefixtures("only_linalg")
@pytest.mark.parametrize("scales", ["nearest", "truncate"])
def test_a_fitted_scale_loosens_only_its_own_step(scales):
    assert "agrees with the linalg source" in check(xa.compile(BLOCK, scales=scales))
    kernel = xa.compile(BLOCK.replace("constant 1.0e-3", "constant 2.0e-3"), scales=scales)
    with pytest.raises(xa.CompileError, match=DISAGREES):
        check(replace(kernel, original=lambda: read_module(BLOCK, Report())))
