"""What a kernel may give for a source function, after what its lowering has announced."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np
from xdsl.dialects import arith, func
from xdsl.ir import Operation, SSAValue

from ...dialect.diagnostics import Location
from ...dialect.foreign.structured import Iterator, StructuredOp
from ...dialect.interface import Scales
from ...dialect.kernel import callee_of
from ...dialect.ops import location_of
from .arithmetic import rounded
from .bounds import Bounds
from .evaluate import evaluate
from .formats import Float, Integer
from .scalars import Liberties, format_for
from .structured import Contraction, contraction_of

_FOLDING = 2.0**-20
"""Room for the float32 roundings that differ when the parts of a scale become one number."""
_SCALE_ERRORS = {
    Scales.NEAREST: Bounds.of(1 - 2.0**-11 - _FOLDING, 1 + 2.0**-11 + _FOLDING),
    Scales.TRUNCATE: Bounds.of(1 - 2.0**-10 - _FOLDING, 1 + _FOLDING),
}


class Announced(NamedTuple):
    more_precise: Collection[Location] = ()
    """The ops whose rounding the kernel skips, and float products that it does in integers."""
    scale_fitted: Scales | None = None


def promised(
    function: func.FuncOp,
    arguments: Sequence[Any],
    announced: Announced = Announced(),  # noqa: B008
    unsigned: Collection[SSAValue] = (),
) -> dict[SSAValue, Bounds]:
    """Bounds on each value that it returns, and on each memref argument afterwards.

    Integers are signed, but for those in `unsigned`. Raises `CompileError`.
    """
    ops = _ops_of(function)
    liberties = _liberties(ops, announced.more_precise)
    saturates = bool(liberties.integer_products) or any(
        isinstance(body.add, arith.AddiOp) for body in map(_contraction, ops) if body
    )

    def outputs(liberties: Liberties) -> dict[SSAValue, Bounds]:
        return {
            value: _stored(value, bounds, value in unsigned, saturates)
            for value, bounds in evaluate(function, arguments, liberties).items()
        }

    with np.errstate(all="ignore"):
        if (error := _SCALE_ERRORS.get(announced.scale_fitted or Scales.EXACT)) is None:
            return outputs(liberties)
        fitted = outputs(replace(liberties, scale_error=error, scaling=_last_scaling(ops)))
        if announced.scale_fitted is Scales.TRUNCATE:
            return fitted
        return {
            value: _within_one_step(value, fitted[value], bounds)
            for value, bounds in outputs(liberties).items()
        }


def _ops_of(function: func.FuncOp) -> list[Operation]:
    """In the order of the text, with the body of a function in place of each call."""
    ops: list[Operation] = []
    for op in function.walk():
        ops += _ops_of(callee_of(op)) if isinstance(op, func.CallOp) else [op]
    return ops


def _contraction(op: Operation) -> Contraction | None:
    is_sum = isinstance(op, StructuredOp) and Iterator.REDUCTION in op.iterator_types
    return contraction_of(cast(StructuredOp, op)) if is_sum else None


def _liberties(ops: Sequence[Operation], places: Collection[Location]) -> Liberties:
    named = [op for op in ops if location_of(op) in places]
    unrounded = {inner for op in named for inner in op.walk()}
    # A product that comes after a conversion from integers has dequantised operands.
    products: set[Operation] = set()
    has_converted = False
    for op in ops:
        has_converted |= isinstance(op, arith.SIToFPOp | arith.UIToFPOp)
        if has_converted and op in unrounded and isinstance(op, arith.MulfOp | arith.AddfOp):
            products.add(cast(Operation, op.parent_op()))
    return Liberties(unrounded, {each for each in products if _contraction(each)})


def _last_scaling(ops: Sequence[Operation]) -> Operation | None:
    """The last part of the scale, which comes after the bias, if any part follows the product."""
    last = None
    products = {body.multiply for body in map(_contraction, ops) if body}
    for op in ops:
        if op in products:
            last = None
        elif isinstance(op, arith.MulfOp | arith.DivfOp):
            last = op
    return last


def _stored(value: SSAValue, bounds: Bounds, unsigned: bool, saturates: bool) -> Bounds:
    type_ = format_for(value)
    if isinstance(type_, Integer):
        return type_.signed(bounds, unsigned)
    bounds = rounded(bounds, type_)
    if saturates and type_.dtype.itemsize == 2:
        # An int32 sum that overflows f16 or bf16 ends at the largest number.
        return Bounds.of(
            np.minimum(bounds.low, type_.largest), np.maximum(bounds.high, -type_.largest)
        )
    return bounds


def _within_one_step(value: SSAValue, fitted: Bounds, written: Bounds) -> Bounds:
    type_ = format_for(value)
    if isinstance(type_, Float):
        low, high = -type_.above(-written.low), type_.above(written.high)
    else:
        low, high = written.low.astype(np.int64) - 1, written.high.astype(np.int64) + 1
    return Bounds.of(np.maximum(fitted.low, low), np.minimum(fitted.high, high))
