"""`ascend-tile-scales`: fits each scale into the hardware's 10 mantissa bits."""

import struct
from dataclasses import dataclass
from typing import ClassVar, cast

from xdsl.dialects.builtin import StringAttr, f32
from xdsl.ir import BlockArgument, SSAValue

from ...dialect import faults
from ...dialect.analysis.affine import residues
from ...dialect.arguments import constant_of
from ...dialect.attributes import memref_type
from ...dialect.interface import (
    CONSTANT,
    PREPARED,
    HostExpression,
    Scales,
    add_argument,
    always_fits,
    attributes_of,
    replace_argument,
)
from ...dialect.kernel import shape_of
from ...dialect.target.elements import Element
from ...dialect.target.hardware import Space, round_up
from ...dialect.target.instructions.copy_out_settings import coefficient_problem
from ...dialect.target.quant import SCALE_MASK, float_bits, float_text
from ...dialect.tiles import StoreOp
from .context import BAD_TILE, Lowering, is_argument
from .inputs import Prerequisite
from .layouts import words_read_together
from .tile_pass import TilePass
from .views import VIEWS_FOLDED

_HOW = {Scales.NEAREST: "rounded", Scales.TRUNCATE: "cut"}
_GIVE_REFERENCE = "the hardware keeps 10 mantissa bits; give reference code the same"


@dataclass(frozen=True)
class FitScalesPass(TilePass):
    """Fit constant scales now, and add an argument that the host prepares for each other scale.

    `scales` says what becomes of a scale that does not fit.
    """

    name = "ascend-tile-scales"
    needs: ClassVar = (VIEWS_FOLDED,)

    def lower(self, lowering: Lowering) -> None:
        scales = self.policy
        users: dict[tuple[SSAValue, int, bool], list[StoreOp]] = {}
        for op in lowering.ops(StoreOp):
            if (scale := op.scale) is None or _is_packed(op):
                continue
            if isinstance(number := constant_of(scale), float):
                _fit_constant(lowering, scales, op, number)
            elif _fits_already(scale := cast(SSAValue, scale)) or _may_vary(
                lowering, scales, op, scale
            ):
                is_signed = op.per_column and op.dst_window.pointer.element is Element.INT8
                offset = cast(int, op.offset) if op.per_column else 0
                users.setdefault((scale, offset, is_signed), []).append(op)
        lowering.report.raise_if_failed()
        for (scale, offset, is_signed), stores in users.items():
            _prepare(lowering, scales, cast(BlockArgument, scale), offset, is_signed, stores)


SCALES_FITTED = Prerequisite(
    FitScalesPass.name,
    "per-column scales that are packed into words",
    lambda op: isinstance(op, StoreOp) and op.per_column and not _is_packed(op),
)


def _is_packed(op: StoreOp) -> bool:
    return op.per_column and op.scale_window.pointer.element is Element.INT64


def _policy(scales: Scales, op: StoreOp) -> Scales:
    """Rounding a scale moves a narrow result by one step at most, but an f32 by thousands."""
    is_f32 = op.dst_window.pointer.element is Element.F32
    return Scales.EXACT if is_f32 and scales is Scales.NEAREST else scales


def _fit_constant(lowering: Lowering, scales: Scales, op: StoreOp, scale: float) -> None:
    fitted = scales.fitted(scale)
    bits = float_bits(scale), float_bits(fitted)
    if problem := coefficient_problem("scale", bits[0]) or coefficient_problem(
        "the rounded scale", bits[1]
    ):
        lowering.add(op, problem)
    elif fitted != scale and _policy(scales, op) is Scales.EXACT:
        message = f"the scale {float_text(scale)} does not fit 10 mantissa bits"
        other = "use the policy 'nearest'"
        if op.dst_window.pointer.element is Element.F32:
            message += ", which an f32 result would show"
            other = "store f16 or bf16, or accept the policy 'truncate'"
        fix = f"write {Scales.NEAREST.fitted(scale)!r}, or {other}"
        lowering.add(op, faults.INEXACT_SCALE(message, fix))
    elif fitted != scale:
        message = f"the scale {float_text(scale)} is {_HOW[scales]} to {fitted!r}"
        lowering.add(op, faults.SCALE_FITTED(message, f"{_GIVE_REFERENCE} value"))
    op.scale = fitted


def _fits_already(scale: SSAValue) -> bool:
    if not is_argument(scale):
        return False
    if prepared := attributes_of(scale).get(PREPARED):
        match HostExpression.of(prepared):
            case HostExpression((int(position),), ()):
                return always_fits(scale.block.args[position])
            case _:
                return False
    table = attributes_of(scale).get(CONSTANT)
    words = (
        struct.iter_unpack("<I", bytes.fromhex(table.data))
        if isinstance(table, StringAttr)
        else [(1,)]
    )
    return all(bits & SCALE_MASK == bits for (bits,) in words)


def _may_vary(lowering: Lowering, scales: Scales, op: StoreOp, scale: SSAValue) -> bool:
    """Says what becomes of a run-time scale, and gives whether the host can prepare it."""
    if scales is Scales.EXACT:
        message = "this scale may not fit 10 mantissa bits"
        lowering.add(op, faults.INEXACT_SCALE(message, "use the policy 'nearest' or 'truncate'"))
    elif not is_argument(scale) and scales is Scales.NEAREST:
        message = "a scale that the kernel computes or loads cannot be rounded to nearest"
        lowering.add(op, faults.INEXACT_SCALE(message, "pass it in, or use the policy 'truncate'"))
    elif _policy(scales, op) is Scales.EXACT:
        message = (
            f"an f32 result would show a rounding of %{scale.name_hint or 'scale'}, "
            "so the host refuses each value that does not fit 10 mantissa bits"
        )
        fix = "for any other value, store f16 or bf16, or accept the policy 'truncate'"
        lowering.add(op, faults.SCALE_FITTED(message, fix))
    else:
        message = f"each value of %{scale.name_hint or 'scale'} is {_HOW[scales]} to fit"
        lowering.add(op, faults.SCALE_FITTED(message, f"{_GIVE_REFERENCE} values"))
    return is_argument(scale)


def _prepare(
    lowering: Lowering,
    scales: Scales,
    scale: BlockArgument,
    offset: int,
    is_signed: bool,
    stores: list[StoreOp],
) -> None:
    type_, name = f32, f"{scale.name_hint or 'scale'}_fitted"
    if stores[0].per_column:
        count = max(_table_length(lowering, each) for each in stores)
        type_, name = (
            memref_type(Space.GM, Element.INT64, count),
            f"{scale.name_hint or 'scale'}_words",
        )
    earlier = attributes_of(scale).get(PREPARED)
    expression = HostExpression.of(earlier) if earlier else HostExpression((scale.index,))
    policies = {_policy(scales, each) for each in stores}
    policy = Scales.EXACT if Scales.EXACT in policies else scales
    expression = expression._replace(scales=policy, offset=offset, signed=is_signed)
    if not earlier:
        prepared = add_argument(lowering.function, name, type_, {PREPARED: expression.attribute})
    elif {use.operation for use in scale.uses} == set(stores):
        prepared = replace_argument(scale, type_, {PREPARED: expression.attribute})
        prepared.name_hint = name
    else:
        message = "a prepared scale serves stores that differ in offset or sign"
        lowering.add(stores[0], BAD_TILE(message, "prepare one argument for each"))
        return
    for op in stores:
        op.scale = prepared
        if op.per_column:
            op.offset = None


def _table_length(lowering: Lowering, op: StoreOp) -> int:
    """The length of a table of words, with room for the whole groups that the last tile reads."""
    group, (count,) = words_read_together(op), shape_of(op.scale_window.base)
    if residues(lowering.origin(op.scale_window)[1], group) == {0}:
        return round_up(count, group)
    return count + group - 1
