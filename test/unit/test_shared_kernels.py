"""Stages of a function that differ only in their arrays run one kernel."""

import gc
import re

import numpy as np
import pytest

import xdsl_ascend as xa
from xdsl_ascend.dialect.interface import Origin

RNG = np.random.default_rng(0)
X = RNG.integers(-8, 8, (16, 32)).astype("f4")
W = RNG.integers(-1, 2, (32, 32)).astype("f4")
ROWS, SQUARE = "tensor<16x32xf32>", "tensor<32x32xf32>"


def layers(*floors, weights=None):
    """A matmul for each number, whose results are replaced by that number where below -4."""
    steps = []
    for at, floor in enumerate(floors):
        w = "%w"
        if weights:
            w, data = f"%w{at}", weights[at].tobytes().hex()
            steps.append(f'{w} = arith.constant dense<"0x{data}"> : {SQUARE}')
        steps.append(f"""
            %floor{at} = arith.constant {floor} : f32
            %sums{at} = linalg.matmul ins(%x{at}, {w} : {ROWS}, {SQUARE})
                outs(%zeros : {ROWS}) -> {ROWS}
            %x{at + 1} = linalg.map ins(%sums{at} : {ROWS}) outs(%room : {ROWS}) (%sum: f32) {{
              %is_low = arith.cmpf olt, %sum, %limit : f32
              %raised = arith.select %is_low, %floor{at}, %sum : f32
              linalg.yield %raised : f32
            }}""")
    body = "\n".join(steps)
    return f"""
        func.func @layers(%x0: {ROWS}, %w: {SQUARE}) -> {ROWS} {{
          %zero = arith.constant 0.0 : f32
          %limit = arith.constant -4.0 : f32
          %room = tensor.empty() : {ROWS}
          %zeros = linalg.fill ins(%zero : f32) outs(%room : {ROWS}) -> {ROWS}
          {body}
          return %x{len(floors)} : {ROWS}
        }}"""


def expected(floors, weights):
    x = X
    for floor, w in zip(floors, weights, strict=True):
        x = np.where(x @ w < -4, np.float32(floor), x @ w)
    return x


@pytest.mark.parametrize(
    ("floors", "kernels"),
    [
        ((2.0, 2.0, 2.0, 2.0), 1),
        ((2.0, 2.0, 3.0, 2.0), 2),
        ((2.0, 0.0, -0.0), 3),
    ],
)
def test_equal_layers_share_a_kernel(floors, kernels):
    kernel = xa.compile(layers(*floors))
    assert (len(kernel.function.launches), len(kernel.function.kernels)) == (len(floors), kernels)
    assert kernel(X, W).tobytes() == expected(floors, [W] * len(floors)).tobytes()


def test_a_shared_kernel_keeps_only_the_names_that_fit_every_launch():
    for floors, names in (((2.0, 2.0), ["input", "w", "out"]), ((2.0, 3.0), ["x0", "w", "out"])):
        first = xa.compile(layers(*floors)).function.kernels[0]
        assert [each.name for each in first.parameters] == names


def test_each_layer_keeps_its_own_weights():
    floors, weights = [2.0] * 4, [W, W.T.copy(), -W, W.T.copy()]
    kernel = xa.compile(layers(*floors, weights=weights))
    assert len(kernel.function.kernels) == 1
    assert len(kernel.function.parameters_from(Origin.CONSTANT)) == 3
    np.testing.assert_array_equal(kernel(X, W), expected(floors, weights))
    np.testing.assert_array_equal(xa.compile(kernel.ir)(X, W), expected(floors, weights))


def test_no_launch_may_write_a_constant_of_the_launcher():
    text = xa.compile(layers(2.0, 2.0, 2.0, weights=[W, W.T.copy(), -W])).ir
    swapped, count = re.subn(r"%out, (%layers_2_b)\)", r"\1, %out)", text.replace("16x32", "32x32"))
    assert count == 1
    with pytest.raises(xa.CompileError, match="constant, but a launch writes it"):
        xa.compile(swapped)


def test_a_compile_leaves_the_collector_as_it_was():
    before = gc.get_threshold()
    xa.compile(layers(2.0))
    with pytest.raises(xa.CompileError):
        xa.compile("not IR")
    assert gc.get_threshold() == before


def test_a_fault_in_a_shared_kernel_names_the_launch_that_met_it():
    a, row, sums = "memref<16x32xi8>", "memref<16xi32>", "memref<16x16xi32>"
    kernel = xa.compile(f"""
      func.func @twice(%a: {a}, %small: {row}, %large: {row}, %out: {sums})
          attributes {{ascend.launcher}} {{
        ascend.launch @layer(%a, %small, %out)
        ascend.launch @layer(%a, %large, %out)
        func.return
      }}
      func.func private @layer(%a: {a}, %bias: {row}, %out: {sums})
          attributes {{ascend.core = #ascend.core<aic>}} {{
        ascend.matmul %a, %a into %out, bias = %bias, b_layout = nk
        func.return
      }}""")
    small, large = (np.full(16, each, np.int32) for each in (0, 2**31 - 1))
    with pytest.raises(xa.CompileError, match=r"note: @layer is launched here\n.*%large"):
        kernel(np.ones((16, 32), np.int8), small, large, np.zeros((16, 16), np.int32))
