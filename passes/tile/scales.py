"""`ascend-tile-scales`: what becomes of each scale, given the copy-out's 10 mantissa bits."""

import math
import struct
from dataclasses import dataclass
from typing import ClassVar, cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import f32
from xdsl.ir import BlockArgument, SSAValue

from ...dialect import faults
from ...dialect.analysis.affine import Value, residues
from ...dialect.arguments import constant_of
from ...dialect.attributes import memref_type
from ...dialect.constants import pattern_of
from ...dialect.diagnostics import Kind, Severity
from ...dialect.interface import (
    CONSTANT,
    PREPARED,
    HostExpression,
    Origin,
    Scales,
    add_argument,
    always_fits,
    attributes_of,
    replace_argument,
)
from ...dialect.kernel import shape_of, strides_of
from ...dialect.target.elements import Element
from ...dialect.target.hardware import Space, round_up
from ...dialect.target.instructions.copy_out_settings import coefficient_problem
from ...dialect.target.quant import SCALE_MASK, float_bits, float_from_bits, float_text
from ...dialect.tiles import StoreOp, TileWindow
from ...dialect.vector.region import ELEMENTS
from .context import BAD_TILE, Lowering, is_argument, put_before
from .inputs import Prerequisite
from .layouts import words_read_together
from .tails import TAILS_CUT
from .tile_pass import TilePass
from .vector_scaling import scale_on_vector_cores
from .views import VIEWS_FOLDED

VECTOR_SCALE = Kind(
    "vector-scale", Severity.REMARK, "The vector cores apply a scale that the cube would cut."
)

_FOR_F32 = "store f16 or bf16, or use the policy 'exact' or 'truncate'"
_HOW = {Scales.NEAREST: "rounded", Scales.TRUNCATE: "cut"}


@dataclass(frozen=True)
class FitScalesPass(TilePass):
    """Leave the copy-out only scales that fit its 10 mantissa bits.

    Under `exact`, a store whose scale may not fit goes through UB, and a map converts it. Under the
    other policies, constant scales are fitted now, and the host prepares an argument for the rest.
    """

    name = "ascend-tile-scales"
    needs: ClassVar = (VIEWS_FOLDED,)

    def lower(self, lowering: Lowering) -> None:
        scales = self.policy
        if scales is Scales.EXACT and (stores := _beyond_the_copy_out(lowering)):
            TAILS_CUT.require(lowering.function, self.name, lowering.report)
            scale_on_vector_cores(lowering, stores)
            lowering = Lowering(lowering.function, lowering.report)
        users: dict[tuple[SSAValue, int, bool], list[StoreOp]] = {}
        products = _Products(lowering, scales)
        for op in lowering.ops(StoreOp):
            if op.leaky_relu is not None:
                factors = [op.leaky_relu, *([] if op.scale is None else [op.scale])]
                op.negative_scale, op.leaky_relu = products.fitted(op, factors), None
            if (scale := op.scale) is None or _is_packed(op):
                continue
            if isinstance(number := constant_of(scale), float):
                op.scale = _fit_constant(lowering, scales, op, number)
            elif _table_of(cast(SSAValue, scale)):
                op.scale = products.fitted(op, [scale])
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
    lambda op: (
        isinstance(op, StoreOp)
        and (op.leaky_relu is not None or (op.per_column and not _is_packed(op)))
    ),
)


def _is_packed(op: StoreOp) -> bool:
    return op.per_column and op.scale_window.pointer.element is Element.INT64


def _beyond_the_copy_out(lowering: Lowering) -> list[StoreOp]:
    """The stores whose scales may not fit. Stops the pass if the vector cores cannot take one."""
    stores: list[StoreOp] = []
    for op in lowering.ops(StoreOp):
        if (misfit := _misfit(op)) is None:
            continue
        if (result := op.dst_window.pointer.element) in ELEMENTS:
            other = "truncate" if result is Element.F32 else "nearest"
            fix = f"to stay on the cube, give a scale that fits, or use the policy '{other}'"
            lowering.add(op, VECTOR_SCALE(f"{misfit}, so the vector cores apply it", fix))
            stores.append(op)
        else:
            message = f"{misfit}, and the vector cores cannot convert to {result}"
            fix = "give a constant scale that fits, or use the policy 'nearest'"
            lowering.add(op, faults.INEXACT_SCALE(message, fix))
    lowering.report.raise_if_failed()
    return stores


def _misfit(op: StoreOp) -> str | None:
    """Says which of a store's scales does not fit, or may not."""
    scale = 1.0 if op.scale is None else op.scale
    if isinstance(scale, SSAValue) and constant_of(scale) is None:
        source = _table_of(scale) or scale
        if not (_is_packed(op) or _fits_already(source)):
            return f"the scale %{source.name_hint or 'scale'} may not fit 10 mantissa bits"
    numbers = {"scale": constant_of(scale)}
    if op.leaky_relu is not None:
        factors = [numbers["scale"], constant_of(op.leaky_relu)]
        if None in factors:
            return "the scale of negative sums may not fit 10 mantissa bits"
        numbers["scale of negative sums"] = _product(cast(list[float], factors))
    for name, number in numbers.items():
        # An infinity or a NaN is refused as it is, under every policy.
        is_finite = isinstance(number, float) and math.isfinite(number)
        if is_finite and float_bits(value := cast(float, number)) & ~SCALE_MASK:
            return f"the {name} {float_text(value)} does not fit 10 mantissa bits"
    return None


def _product(numbers: list[float]) -> float:
    """Of at most two numbers, in float32."""
    return float_from_bits(float_bits(math.prod(float_from_bits(float_bits(e)) for e in numbers)))


def _policy(scales: Scales, op: StoreOp) -> Scales:
    """Rounding a scale moves a narrow result by one step at most, but an f32 by thousands."""
    is_f32 = op.dst_window.pointer.element is Element.F32
    return Scales.EXACT if is_f32 and scales is Scales.NEAREST else scales


def _fit_constant(
    lowering: Lowering, scales: Scales, op: StoreOp, scale: float, name: str = "scale"
) -> float:
    fitted = scales.fitted(scale)
    bits = float_bits(scale), float_bits(fitted)
    if problem := coefficient_problem(name, bits[0]) or coefficient_problem(
        f"the rounded {name}", bits[1]
    ):
        lowering.add(op, problem)
    elif fitted != scale and _policy(scales, op) is Scales.EXACT:
        message = (
            f"the {name} {float_text(scale)} does not fit 10 mantissa bits, "
            "which an f32 result would show"
        )
        fix = f"write {Scales.NEAREST.fitted(scale)!r}, or {_FOR_F32}"
        lowering.add(op, faults.INEXACT_SCALE(message, fix))
    elif fitted != scale:
        message = f"the {name} {float_text(scale)} is {_HOW[scales]} to {fitted!r}"
        lowering.add(
            op,
            faults.SCALE_FITTED(
                message, "give reference code the same value", note=faults.TEN_BITS
            ),
        )
    return fitted


def _table_of(scale: SSAValue) -> BlockArgument | None:
    """The argument that a scale is loaded from, if the host can prepare all its entries."""
    if isinstance(load := scale.owner, memref.LoadOp) and is_argument(table := load.memref):
        is_plain = min(shape_of(table), default=0) > 0 and not strides_of(table)
        return table if is_plain and _is_given(table) else None
    return None


def _is_given(argument: BlockArgument) -> bool:
    return Origin.of(attributes_of(argument)) in (Origin.OWN, Origin.CONSTANT)


def _position(lowering: Lowering, window: TileWindow) -> Value:
    """How many elements of its array come before a window."""
    pairs = zip(lowering.origin(window), lowering.strides(window), strict=True)
    return sum(index * stride for index, stride in pairs)


class _Products:
    """Fits products of numbers, f32 arguments and one entry of a table of scales."""

    def __init__(self, lowering: Lowering, scales: Scales) -> None:
        self._lowering, self._scales = lowering, scales
        self._prepared: dict[HostExpression, SSAValue] = {}

    def fitted(self, op: StoreOp, factors: list[SSAValue | float]) -> SSAValue | float:
        lowering, scales = self._lowering, self._scales
        known = map(constant_of, factors)
        numbers = [float_from_bits(float_bits(each)) for each in known if isinstance(each, float)]
        values = [cast(SSAValue, each) for each in factors if constant_of(each) is None]
        if not values:
            return _fit_constant(lowering, scales, op, _product(numbers), "scale of negative sums")
        sources = [_table_of(each) or each for each in values]
        loads = [cast(memref.LoadOp, each.owner) for each in values if _table_of(each)]
        arguments = [each for each in sources if is_argument(each) and _is_given(each)]
        if len(arguments) < len(sources) or len(loads) > 1:
            message = "the host cannot prepare the product of leaky_relu and this scale"
            fix = "give numbers or f32 arguments, and an entry of an array for one at most"
            lowering.add(op, BAD_TILE(message, fix))
            return 0.0
        if scales is not Scales.EXACT:  # Under it, only scales that fit are left.
            _may_vary(lowering, scales, op, arguments[0])
        times = (*(each.index for each in arguments), *numbers)
        expression = HostExpression(times, scales=_policy(scales, op))
        if expression not in self._prepared:
            counts = [math.prod(shape_of(each.memref)) for each in loads]
            type_ = memref_type(Space.GM, Element.F32, *counts) if loads else f32
            role = "negative" if op.leaky_relu is not None else "fitted"
            name = f"{arguments[-1].name_hint or 'scale'}_{role}"
            attributes = {PREPARED: expression.attribute}
            self._prepared[expression] = add_argument(lowering.function, name, type_, attributes)
        if not loads:
            return self._prepared[expression]
        entry = _position(lowering, TileWindow("scale", loads[0].memref, loads[0].indices))
        load = memref.LoadOp.get(self._prepared[expression], [lowering.builder.value(entry)])
        put_before(loads[0], load)
        load.res.name_hint = "scale"
        return load.res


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
    words = [(1,)] if table is None else struct.iter_unpack("<I", pattern_of(table).data)
    return all(bits & SCALE_MASK == bits for (bits,) in words)


def _may_vary(lowering: Lowering, scales: Scales, op: StoreOp, scale: SSAValue) -> bool:
    """Says what becomes of a run-time scale, and gives whether the host can prepare it."""
    if not is_argument(scale) and scales is Scales.NEAREST:
        message = "a scale that the kernel computes or loads cannot be rounded to nearest"
        lowering.add(op, faults.INEXACT_SCALE(message, "pass it in, or use the policy 'truncate'"))
    elif _policy(scales, op) is Scales.EXACT:
        message = (
            f"an f32 result would show a rounding of %{scale.name_hint or 'scale'}, "
            "so the host refuses each value that does not fit 10 mantissa bits"
        )
        fix = f"for any other value, {_FOR_F32}"
        lowering.add(op, faults.SCALE_FITTED(message, fix))
    else:
        message = f"each value of %{scale.name_hint or 'scale'} is {_HOW[scales]} to fit"
        lowering.add(
            op,
            faults.SCALE_FITTED(
                message, "give reference code the same values", note=faults.TEN_BITS
            ),
        )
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
    # The words of all rows of scales are one table.
    starts = [
        lowering.builder.argument(_position(lowering, op.scale_window)) if op.per_column else None
        for op in stores
    ]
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
    for op, start in zip(stores, starts, strict=True):
        op.scale = prepared
        if start is not None:
            op.scale_origin, op.offset = [start], None


def _table_length(lowering: Lowering, op: StoreOp) -> int:
    """The length of a table of words, with room for the whole groups that the last tile reads."""
    group, count = words_read_together(op), math.prod(shape_of(op.scale_window.base))
    if residues(_position(lowering, op.scale_window), group) == {0}:
        return round_up(count, group)
    return count + group - 1
