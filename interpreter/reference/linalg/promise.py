"""What a kernel may give for a source function, after what its lowering has announced."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import dropwhile
from typing import Any, NamedTuple, cast

import numpy as np
from xdsl.dialects import arith, func
from xdsl.ir import Operation, SSAValue

from ....dialect.analysis.slicing import callee_of
from ....dialect.diagnostics import Location
from ....dialect.ops import location_of
from ....dialect.target.quant import Scales
from ....dialect.upstream.structured import Iterator, StructuredOp
from .arithmetic import rounded
from .bounds import Bounds
from .evaluate import evaluate
from .formats import Float, Integer
from .liveness import dead_ops
from .scalars import FOLDING, Liberties, format_for
from .structured import Contraction, contraction_of

_FITTING_ERRORS = {
    Scales.NEAREST: (1 - 2.0**-11, 1 + 2.0**-11),
    Scales.TRUNCATE: (1 - 2.0**-10, 1),
}


class Announced(NamedTuple):
    more_precise: Collection[Location] = ()
    """The ops whose rounding the kernel skips, and float products that it does in integers."""
    scale_fitted: Scales | None = None
    keeps_nan: Collection[Location] = ()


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
    products = [body for op in ops if (body := _contraction(op))]
    converted = _after_conversion(ops)
    liberties = _liberties(ops, products, converted, announced)
    saturates = any(isinstance(x.add, arith.AddiOp) or x.add in converted for x in products)

    def outputs(liberties: Liberties) -> dict[SSAValue, Bounds]:
        return {
            value: _stored(value, bounds, value in unsigned, saturates)
            for value, bounds in evaluate(function, arguments, liberties).items()
        }

    with np.errstate(all="ignore"):
        if announced.scale_fitted is None:
            return outputs(liberties)
        least, most = _FITTING_ERRORS[announced.scale_fitted]
        error = Bounds.of(least * FOLDING.low, most * FOLDING.high)
        scaled = _scaled_by(ops, products, liberties.integer_biases)
        fitted = outputs(replace(liberties, scale_errors=dict.fromkeys(scaled, error)))
        if announced.scale_fitted is Scales.TRUNCATE:
            return fitted
        return {
            value: _within_one_step(value, fitted[value], bounds)
            for value, bounds in outputs(liberties).items()
        }


def _ops_of(function: func.FuncOp) -> list[Operation]:
    """Those that are not dead, in the text's order, with a function's body in place of a call."""
    ops: list[Operation] = []
    dead = dead_ops(function)
    for op in function.walk():
        if op not in dead:
            ops += _ops_of(callee_of(op)) if isinstance(op, func.CallOp) else [op]
    return ops


def _contraction(op: Operation) -> Contraction | None:
    is_sum = isinstance(op, StructuredOp) and Iterator.REDUCTION in op.iterator_types
    return contraction_of(cast(StructuredOp, op)) if is_sum else None


def _after_conversion(ops: Sequence[Operation]) -> set[Operation]:
    """The ops whose floats may be dequantised integers."""
    return set(dropwhile(lambda op: not isinstance(op, arith.SIToFPOp | arith.UIToFPOp), ops))


def _liberties(
    ops: Sequence[Operation],
    products: Sequence[Contraction],
    converted: set[Operation],
    announced: Announced,
) -> Liberties:
    unrounded, keeping_nan = (
        {inner for op in ops if location_of(op) in places for inner in op.walk()}
        for places in (announced.more_precise, announced.keeps_nan)
    )
    in_integers = [op for op in ops if isinstance(op, arith.AddfOp) and op in unrounded & converted]
    if in_integers:  # A sum of integers skips every rounding of its terms.
        unrounded.update(ops[: ops.index(in_integers[-1])])
    biases = set(in_integers) - {each.add for each in products}
    folded = _scaled_by(ops, products, biases) if unrounded and _has_parts(ops, products) else []
    return Liberties(unrounded, biases, dict.fromkeys(folded, FOLDING), keeping_nan)


def _scalings(ops: Sequence[Operation], products: Sequence[Contraction]) -> list[Operation]:
    own = {each.multiply for each in products}
    return [op for op in ops if isinstance(op, arith.MulfOp | arith.DivfOp) and op not in own]


def _has_parts(ops: Sequence[Operation], products: Sequence[Contraction]) -> bool:
    """Whether the kernel's scale is itself computed: a product, or an inverse."""
    return sum(1 + isinstance(op, arith.DivfOp) for op in _scalings(ops, products)) > 1


def _scaled_by(
    ops: Sequence[Operation], products: Sequence[Contraction], biases: Collection[Operation]
) -> list[Operation]:
    """The op, if any, after which the sum has both its bias and all of its scale."""
    steps = {*_scalings(ops, products), *biases, *(each.add for each in products)}
    return [op for op in ops if op in steps][-1:]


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
