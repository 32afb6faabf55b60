"""Fits each scale into the hardware's 10 mantissa bits: a constant now, an argument on the host."""

import struct
from typing import cast

from xdsl.dialects.builtin import StringAttr, f32
from xdsl.ir import BlockArgument, SSAValue

from ...dialect import faults
from ...dialect.analysis.affine import residues
from ...dialect.arguments import constant_of
from ...dialect.attributes import memref_type
from ...dialect.interface import (
    CONSTANT,
    PREPARED,
    Recipe,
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
from ...dialect.tiles import StoreOp, Window
from .context import BAD_TILE, Lowering, is_argument
from .layouts import words_read_together

_HOW = {Scales.NEAREST: "rounded", Scales.TRUNCATE: "cut"}
_GIVE_REFERENCE = "the hardware keeps 10 mantissa bits; give reference code the same"


def fit_scales(lowering: Lowering) -> None:
    users: dict[tuple[SSAValue, int, bool], list[StoreOp]] = {}
    for op in lowering.ops(StoreOp):
        if (scale := op.get("scale")) is None:
            continue
        if isinstance(number := constant_of(scale), float):
            _fit_constant(lowering, op, number)
        elif _fits_already(scale) or _may_vary(lowering, op, scale):
            is_signed = op.per_column and op.window("dst").pointer.element is Element.INT8
            offset = op.get("offset", 0) if op.per_column else 0
            users.setdefault((scale, offset, is_signed), []).append(op)
    lowering.report.raise_if_failed()
    for (scale, offset, is_signed), stores in users.items():
        _prepare(lowering, cast(BlockArgument, scale), offset, is_signed, stores)


def _policy(lowering: Lowering, op: StoreOp) -> Scales:
    """Rounding a scale moves a narrow result by one step at most, but an f32 by thousands."""
    is_f32 = op.window("dst").pointer.element is Element.F32
    return Scales.EXACT if is_f32 and lowering.scales is Scales.NEAREST else lowering.scales


def _fit_constant(lowering: Lowering, op: StoreOp, scale: float) -> None:
    fitted = lowering.scales.fitted(scale)
    bits = float_bits(scale), float_bits(fitted)
    if problem := coefficient_problem("scale", bits[0]) or coefficient_problem(
        "the rounded scale", bits[1]
    ):
        lowering.add(op, problem)
    elif fitted != scale and _policy(lowering, op) is Scales.EXACT:
        message = f"the scale {float_text(scale)} does not fit 10 mantissa bits"
        other = "use the policy 'nearest'"
        if op.window("dst").pointer.element is Element.F32:
            message += ", which an f32 result would show"
            other = "store f16 or bf16, or accept the policy 'truncate'"
        fix = f"write {Scales.NEAREST.fitted(scale)!r}, or {other}"
        lowering.add(op, faults.INEXACT_SCALE(message, fix))
    elif fitted != scale:
        message = f"the scale {float_text(scale)} is {_HOW[lowering.scales]} to {fitted!r}"
        lowering.add(op, faults.SCALE_FITTED(message, f"{_GIVE_REFERENCE} value"))
    op.changed(scale=fitted)


def _fits_already(scale: SSAValue) -> bool:
    if not is_argument(scale):
        return False
    if prepared := attributes_of(scale).get(PREPARED):
        match Recipe.of(prepared):
            case Recipe((int(position),), ()):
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


def _may_vary(lowering: Lowering, op: StoreOp, scale: SSAValue) -> bool:
    """Says what becomes of a run-time scale, and gives whether the host can prepare it."""
    if lowering.scales is Scales.EXACT:
        message = "this scale may not fit 10 mantissa bits"
        lowering.add(op, faults.INEXACT_SCALE(message, "use the policy 'nearest' or 'truncate'"))
    elif not is_argument(scale) and lowering.scales is Scales.NEAREST:
        message = "a scale that the kernel computes or loads cannot be rounded to nearest"
        lowering.add(op, faults.INEXACT_SCALE(message, "pass it in, or use the policy 'truncate'"))
    elif _policy(lowering, op) is Scales.EXACT:
        message = (
            f"an f32 result would show a rounding of %{scale.name_hint or 'scale'}, "
            "so the host refuses each value that does not fit 10 mantissa bits"
        )
        fix = "for any other value, store f16 or bf16, or accept the policy 'truncate'"
        lowering.add(op, faults.SCALE_FITTED(message, fix))
    else:
        message = f"each value of %{scale.name_hint or 'scale'} is {_HOW[lowering.scales]} to fit"
        lowering.add(op, faults.SCALE_FITTED(message, f"{_GIVE_REFERENCE} values"))
    return is_argument(scale)


def _prepare(
    lowering: Lowering, scale: BlockArgument, offset: int, is_signed: bool, stores: list[StoreOp]
) -> None:
    type_, name = f32, f"{scale.name_hint or 'scale'}_fitted"
    if stores[0].per_column:
        count = max(_table_length(lowering, each) for each in stores)
        type_, name = (
            memref_type(Space.GM, Element.INT64, count),
            f"{scale.name_hint or 'scale'}_words",
        )
    earlier = attributes_of(scale).get(PREPARED)
    recipe = Recipe.of(earlier) if earlier else Recipe((scale.index,))
    policies = {_policy(lowering, each) for each in stores}
    policy = Scales.EXACT if Scales.EXACT in policies else lowering.scales
    recipe = recipe._replace(scales=policy, offset=offset, signed=is_signed)
    if not earlier:
        prepared = add_argument(lowering.function, name, type_, {PREPARED: recipe.attribute})
    elif {use.operation for use in scale.uses} == set(stores):
        prepared = replace_argument(scale, type_, {PREPARED: recipe.attribute})
        prepared.name_hint = name
    else:
        message = "a prepared scale serves stores that differ in offset or sign"
        lowering.add(stores[0], BAD_TILE(message, "prepare one argument for each"))
        return
    for op in stores:
        if op.per_column:
            op.changed(scale=Window(prepared, op.window("scale").origin), offset=None)
        else:
            op.changed(scale=prepared)


def _table_length(lowering: Lowering, op: StoreOp) -> int:
    """With room for the whole groups of words that the last tile reads."""
    group, (count,) = words_read_together(op), shape_of(op.get("scale"))
    if residues(lowering.origin(op, "scale")[1], group) == {0}:
        return round_up(count, group)
    return count + group - 1
