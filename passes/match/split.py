"""An epilogue that the vector cores compute, op by op."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from xdsl.dialects import arith
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, TensorType, f32, i8, i32
from xdsl.ir import Block

from ...dialect.attributes import IR_TYPES
from ...dialect.epilogue import signless
from ...dialect.target.elements import Element
from ...dialect.target.quant import Scales
from .columns import Columns
from .cube_matmul import CubeMatmul
from .inputs import input_axes
from .precision import EXACT_IN_F32, more_precise
from .region import Input, RegionWriter, stored_element
from .synthetic import applied, converted, resized
from .terms import Apply, BeyondOneMatmul, CubeTotal, Load, Remarks, Source, Sum, Term, rewritten


class Split(NamedTuple):
    block: Block
    """It takes the cube's sum, which starts from zero, and an element of each input."""
    inputs: list[Input]
    element: Element
    remarks: Remarks
    reads: list[object]


def split(
    matmul: CubeMatmul,
    result: Term,
    is_target: Callable[[Term | None], bool],
    policy: Scales,
    element: Element | None,
) -> Split:
    """The epilogue from the matmul's sum to `result`, as a region for the vector cores.

    `element` is the result's, if the copy-out would have stored it: no policy changes that.
    """
    total = matmul.total
    if matmul.axes.out_transposed:
        raise BeyondOneMatmul
    skipped = matmul.skipped(sum_is_exact=matmul.largest_sum <= EXACT_IN_F32)
    if matmul.accumulator is Element.F32:
        skipped = {op: what for op, what in skipped.items() if op not in matmul.narrow_sum}
        if skipped and policy is Scales.EXACT:
            raise BeyondOneMatmul
    cube = CubeTotal(total.op, IR_TYPES[matmul.accumulator])
    value = source_sum(total, _corrected(cube, matmul), matmul.scales)
    writer = RegionWriter(partial(input_axes, axes=matmul.axes), matmul.columns, cube)
    whole = rewritten(result, lambda each: value if isinstance(each, Sum) else None)
    writer.finish([whole], total.op)
    element = element or stored_element(result)
    if result.type == i8 and writer.ranges.is_unsigned(result):
        element = Element.UINT8
    reads: list[object] = [each.source.origin for each in writer.loads if not is_target(each)]
    remarks = more_precise(skipped) + matmul.saturation([0])
    return Split(writer.block, writer.inputs, element, remarks, reads)


def _corrected(cube: Term, matmul: CubeMatmul) -> Term:
    """The cube's sum with what the zero point of A adds to it."""
    if not matmul.zero_point:
        return cube
    if not matmul.is_integer and matmul.largest_sum >= 1 << 31:
        raise BeyondOneMatmul
    wrapped = [(each + 2**31) % 2**32 - 2**31 for each in matmul.correction()]
    row: Any = TensorType(i32, [len(wrapped)])
    source = Source(DenseIntOrFPElementsAttr.from_list(row, wrapped), (len(wrapped),))
    return applied(arith.AddiOp, cube.op, cube, Load(cube.op, i32, source, (matmul.columns.index,)))


def source_sum(total: Sum, products: Term, scales: Sequence[tuple[Apply, Term]]) -> Term:
    """The source's sum, given the sum of the products of its operands without their scales."""
    op, type_, value = total.op, signless(total.type), products
    is_integer = total.combiner.name == "arith.addi"
    if not is_integer and value.type == i32:
        value = converted(arith.SIToFPOp, value, f32, op)
    if scales:
        # The scales meet first: the source never has the sum with only some of them.
        (step, first), *others = sorted(scales, key=lambda each: each[0].name == "arith.divf")
        scale = resized(first, f32, step.op)
        for other, factor in others:
            join = arith.MulfOp if other.name == step.name else arith.DivfOp
            scale = applied(join, other.op, scale, resized(factor, f32, other.op))
        scaling = arith.DivfOp if step.name == "arith.divf" else arith.MulfOp
        value = applied(scaling, step.op, value, scale)
    if Columns(0, 1).number(total.start) != 0:
        wide: Any = type_ if is_integer else f32
        terms = (resized(each, wide, op) for each in (value, total.start))
        value = applied(arith.AddiOp if is_integer else arith.AddfOp, op, *terms)
    return resized(value, type_, op)
