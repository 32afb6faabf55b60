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
from .inputs import input_axes
from .precision import EXACT_IN_F32, more_precise
from .product import Product, Remarks
from .region import Input, RegionWriter, stored_element
from .synthetic import applied, converted, resized
from .terms import Apply, BeyondOneMatmul, CubeTotal, Load, Source, Sum, Term, rewritten


class Split(NamedTuple):
    block: Block
    """It takes the cube's sum, which starts from zero, and an element of each input."""
    inputs: list[Input]
    element: Element
    remarks: Remarks
    reads: list[object]


def split(
    product: Product,
    result: Term,
    is_target: Callable[[Term | None], bool],
    policy: Scales,
    element: Element | None,
) -> Split:
    """`element` is the result's, if the copy-out would have stored it: no policy changes that."""
    total = product.total
    if product.axes.out_transposed:
        raise BeyondOneMatmul
    skipped = product.skipped(sum_is_exact=product.largest_sum <= EXACT_IN_F32)
    if product.accumulator is Element.F32:
        skipped = {op: what for op, what in skipped.items() if op not in product.narrow_sum}
        if skipped and policy is Scales.EXACT:
            raise BeyondOneMatmul
    cube = CubeTotal(total.op, IR_TYPES[product.accumulator])
    value = source_sum(total, _corrected(cube, product), product.scales)
    writer = RegionWriter(partial(input_axes, axes=product.axes), product.columns, cube)
    whole = rewritten(result, lambda each: value if isinstance(each, Sum) else None)
    writer.finish([whole], total.op)
    element = element or stored_element(result)
    if result.type == i8 and writer.ranges.is_unsigned(result):
        element = Element.UINT8
    reads: list[object] = [each.source.origin for each in writer.loads if not is_target(each)]
    remarks = more_precise(skipped) + product.saturation([0])
    return Split(writer.block, writer.inputs, element, remarks, reads)


def _corrected(cube: Term, product: Product) -> Term:
    """The cube's sum with what the zero point of A adds to it."""
    if not product.zero_point:
        return cube
    if not product.is_integer and product.largest_sum >= 1 << 31:
        raise BeyondOneMatmul
    wrapped = [(each + 2**31) % 2**32 - 2**31 for each in product.correction()]
    row: Any = TensorType(i32, [len(wrapped)])
    source = Source(DenseIntOrFPElementsAttr.from_list(row, wrapped), (len(wrapped),))
    return applied(
        arith.AddiOp, cube.op, cube, Load(cube.op, i32, source, (product.columns.index,))
    )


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
