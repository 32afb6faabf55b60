"""Which maps can be tiled: where they stand, and what their operands and regions hold."""

from itertools import permutations, product
from typing import cast

from xdsl.dialects import func
from xdsl.dialects.builtin import DYNAMIC_INDEX, ModuleOp, i64
from xdsl.ir import SSAValue

from ....dialect import faults
from ....dialect.analysis.solver import implies
from ....dialect.analysis.views import subviews_to
from ....dialect.array_map import ArrayMapOp, ReduceOp
from ....dialect.attributes import pointer_of
from ....dialect.diagnostics import Report, alternatives, pass_report
from ....dialect.kernel import shape_of
from ....dialect.target.elements import Element
from ....dialect.vector.index import IndexOp
from ....dialect.vector.region import ELEMENTS, TYPES, region_findings
from ...verify.ops import Findings, add_findings
from ..context import Lowering
from ..placement import placement_findings


def maps_in(module: ModuleOp) -> list[ArrayMapOp]:
    """The module's maps. Raises `CompileError` if one cannot be tiled.

    Needs a module whose structure has been verified.
    """
    maps = [op for op in module.walk() if isinstance(op, ArrayMapOp)]
    with pass_report() as report:
        for op in maps:
            for check in (
                placement_findings,
                _operand_findings,
                _region_findings,
                _aliasing_findings,
            ):
                if add_findings(check(op), report):
                    break
    return maps


def _operand_findings(op: ArrayMapOp) -> Findings:
    for operand in op.indexed_operands:
        if (pointer := pointer_of(operand.value.type)) is None:
            continue
        if pointer.element not in ELEMENTS:
            message = f"the vector cores cannot compute in {pointer.element}"
            yield op, faults.WRONG_TYPE(message, f"use {alternatives(ELEMENTS)}")
        whole = shape_of(subviews_to(operand.value)[0])
        if pointer.element is Element.INT4 and DYNAMIC_INDEX in whole[-1:]:
            message = f"the rows of a {operand.value.type} may end inside a byte"
            yield op, faults.MISALIGNED(message, "give its last axis a static, even size")
        if 0 in shape_of(operand.value):
            message = f"an operand of the map is a {operand.value.type}, which has no elements"
            yield op, faults.NOT_MODELLED(message, "leave the map out, or make that size '?'")


def _aliasing_findings(op: ArrayMapOp) -> Findings:
    """Tiles are stored in no fixed order, so an element may replace only its own input."""
    for source, output in product(op.inputs, op.outputs):
        array = subviews_to(output.value)[0]
        is_shared = source != output and subviews_to(source.value)[0] is array
        if is_shared and not _are_apart(op, source.value, output.value):
            message = f"the map may overwrite elements of {array.name_hint} before it reads them"
            fix = "write another array, or the same view with the same indices"
            yield op, faults.RACE(message, fix)


def _are_apart(op: ArrayMapOp, *views: SSAValue) -> bool:
    """Whether two views of one array lie one after the other along some axis."""
    lowering = Lowering(cast(func.FuncOp, op.parent_op()), Report())
    for first, second in permutations(map(lowering.view, views)):
        sizes = dict(zip(first.axes, first.sizes, strict=True))
        for axis, (start, limit) in enumerate(zip(first.offsets, second.offsets, strict=True)):
            if implies(lowering.required, limit - start - sizes.get(axis, 1)):
                return True
    return False


def _region_findings(op: ArrayMapOp) -> Findings:
    yield from region_findings(op.body.block, also=(ReduceOp, IndexOp))
    reducible = [each for each in TYPES if each != i64]
    for each in op.body.block.ops:
        if isinstance(each, ReduceOp) and each.result.type not in reducible:
            message = f"the vector cores cannot reduce {each.result.type}"
            yield each, faults.NOT_MODELLED(message, f"use {Element.F32} or {Element.INT32}")
