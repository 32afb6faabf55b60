"""The upstream ops that we define mean the same in both forms, and what they mean in MLIR."""

from pathlib import Path

import numpy as np
import pytest
from reading import read_module
from xdsl.dialects import func

import xdsl_ascend as xa
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.dialect.upstream import math
from xdsl_ascend.interpreter.reference.linalg import promised
from xdsl_ascend.tools.api.storage import module_text
from xdsl_ascend.tools.crosscheck import check

INPUTS = Path(__file__).parents[1] / "lit" / "upstream" / "Inputs"


def meaning(source):
    """Each op with its operands by number, its types and its properties."""
    ops = list(read_module(source, Report()).walk())
    blocks = (block for op in ops for region in op.regions for block in region.blocks)
    values = [each for block in blocks for each in block.args]
    numbers = {each: n for n, each in enumerate(values + [r for op in ops for r in op.results])}
    # Only the generic form writes the maps and the counts of operands that a name implies.
    implied = ("indexing_maps", "operandSegmentSizes")
    return [
        (
            op.name,
            [numbers[each] for each in op.operands],
            op.result_types,
            {name: each for name, each in op.properties.items() if name not in implied},
            getattr(op, "indexing_maps", None),
        )
        for op in ops
    ]


def test_both_forms_that_mlir_prints_mean_the_same():
    custom = meaning(INPUTS / "every-op-custom.mlir")
    assert custom == meaning(INPUTS / "every-op-generic.mlir")
    assert {op.name for op in math.DIALECT.operations} <= {each[0] for each in custom}


@pytest.mark.parametrize("generic", [False, True])
def test_what_we_print_means_what_mlir_printed(generic):
    ours = module_text(read_module(INPUTS / "every-op-custom.mlir", Report()), generic=generic)
    assert meaning(ours) == meaning(INPUTS / "every-op-generic.mlir")


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("math.fma %x, %y, %z : !t", [-23, 5.5, 17.5]),
        ('"math.fma"(%x, %y, %z) : (!t, !t, !t) -> !t', [-23, 5.5, 17.5]),
        ("math.clampf %x to [%y, %z] : !t", [3, 1.5, 5]),
        ('"math.clampf"(%x, %y, %z) : (!t, !t, !t) -> !t', [3, 1.5, 5]),
        ("linalg.sub ins(%x, %y : !t, !t) outs(%z : !t) -> !t", [-12, 0.5, 4.25]),
        ("linalg.elementwise <div> ins(%x, %y : !t, !t) outs(%z : !t) -> !t", [-3, 1.5, 3.125]),
        ("linalg.map { math.fma } ins(%x, %y, %z : !t, !t, !t) outs(%z : !t)", [-23, 5.5, 17.5]),
    ],
)
def test_an_op_of_several_operands_has_its_value(op, expected):
    source = f"""!t = tensor<3xf32>
    func.func @f(%x: !t, %y: !t, %z: !t) -> !t {{
      %r = {op}
      return %r : !t
    }}"""
    function = next(op for op in read_module(source, Report()).ops if isinstance(op, func.FuncOp))
    (result,) = promised(function, np.float32([[-9, 1.5, 6.25], [3, 1, 2], [4, 4, 5]])).values()
    assert result.low.tolist() == result.high.tolist() == expected


def through_tensors(to_tensor, write):
    return f"""!m = memref<16x16xf32>
    !t = tensor<16x16xf32>
    func.func @f(%a: !m, %b: !m, %out: !m) {{
      %x = bufferization.to_tensor %a restrict writable : {to_tensor}
      %w = bufferization.to_tensor %b : {to_tensor}
      %zero = arith.constant dense<0.0> : !t
      %r = linalg.matmul ins(%x, %w : !t, !t) outs(%zero : !t) -> !t
      {write}
      return
    }}"""


COPY = "\n memref.copy %m, %out : !m to !m"


@pytest.mark.parametrize(
    ("to_tensor", "write"),
    [
        ("!m", "bufferization.materialize_in_destination %r in writable %out : (!t, !m) -> ()"),
        ("!m", f"%m = bufferization.to_memref %r : !m {COPY}"),
        ("!m", f'%m = "bufferization.to_memref"(%r) : (!t) -> !m {COPY}'),
        ("!m to !t", f"%m = bufferization.to_memref %r read_only : !t to !m {COPY}"),
        ("!m to !t", f"%m = bufferization.to_buffer %r : !t to !m {COPY}"),
    ],
)
def test_every_spelling_of_bufferization_compiles(to_tensor, write):
    kernel, out = xa.compile(through_tensors(to_tensor, write)), np.ones((16, 16), np.float32)
    a, b = np.random.default_rng(0).integers(-9, 9, (2, 16, 16)).astype(np.float32)
    kernel(a, b, out)
    np.testing.assert_array_equal(out, a @ b)


def test_a_source_with_bufferization_ops_can_be_checked():
    kernel = xa.compile(through_tensors("!m", f"%m = bufferization.to_memref %r : !m {COPY}"))
    assert "agrees with the linalg source" in check(kernel)


def test_to_tensor_must_keep_the_shape():
    with pytest.raises(xa.CompileError, match=r":4:\d+: error: .* differ in shape"):
        read_module(
            "func.func @f(%a: memref<4xf32>) {\n\n\n"
            "  %t = bufferization.to_tensor %a : memref<4xf32> to tensor<8xf32>\n  return\n}",
            Report(),
        )
