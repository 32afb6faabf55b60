"""Which maps can be tiled: where they stand, and what their operands and regions hold."""

from xdsl.dialects.builtin import ModuleOp, i64

from ....dialect import faults
from ....dialect.array_map import ArrayMapOp, ReduceOp
from ....dialect.attributes import pointer_of
from ....dialect.diagnostics import alternatives, pass_report
from ....dialect.kernel import shape_of
from ....dialect.target.elements import Element
from ....dialect.vector.index import IndexOp
from ....dialect.vector.region import ELEMENTS, TYPES, region_findings
from ...verify.ops import Findings, add_findings
from ..placement import placement_findings


def maps_in(module: ModuleOp) -> list[ArrayMapOp]:
    """The module's maps. Raises `CompileError` if one cannot be tiled."""
    maps = [op for op in module.walk() if isinstance(op, ArrayMapOp)]
    with pass_report() as report:
        for op in maps:
            for check in (placement_findings, _operand_findings, _region_findings):
                add_findings(check(op), report)
    return maps


def _operand_findings(op: ArrayMapOp) -> Findings:
    for operand in op.indexed_operands:
        if (pointer := pointer_of(operand.value.type)) is None:
            continue
        if pointer.element not in ELEMENTS:
            message = f"the vector cores cannot compute in {pointer.element}"
            yield op, faults.WRONG_TYPE(message, f"use {alternatives(ELEMENTS)}")
        if 0 in shape_of(operand.value):
            message = f"an operand of the map is a {operand.value.type}, which has no elements"
            yield op, faults.NOT_MODELLED(message, "leave the map out, or make that size '?'")


def _region_findings(op: ArrayMapOp) -> Findings:
    yield from region_findings(op.body.block, also=(ReduceOp, IndexOp))
    reducible = [each for each in TYPES if each != i64]
    for each in op.body.block.ops:
        if isinstance(each, ReduceOp) and each.result.type not in reducible:
            message = f"the vector cores cannot reduce {each.result.type}"
            yield each, faults.NOT_MODELLED(message, f"use {Element.F32} or {Element.INT32}")
