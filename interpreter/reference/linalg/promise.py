"""What a kernel may give for a source function, after what its lowering has announced."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import reduce
from itertools import dropwhile
from typing import Any, NamedTuple, cast

import numpy as np
from xdsl.dialects import arith, func
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Operation, OpResult, SSAValue

from ....dialect.analysis.slicing import callee_of, closure
from ....dialect.diagnostics import Location
from ....dialect.ops import location_of
from ....dialect.target.quant import Scales
from ....dialect.upstream.structured import Iterator, StructuredOp
from ..enclosures import Enclosure, Mask
from .arithmetic import rounded
from .evaluate import Observed, evaluate
from .formats import Float, Integer
from .liveness import dead_ops
from .scalars import FOLDING, Relaxations, format_for
from .structured import Contraction, contraction_of

_FITTING_ERRORS = {
    Scales.NEAREST: (1 - 2.0**-11, 1 + 2.0**-11),
    Scales.TRUNCATE: (1 - 2.0**-10, 1),
}


class Announced(NamedTuple):
    more_precise: Collection[Location] = ()
    """The ops whose rounding the kernel skips, and float matmuls that it does in integers."""
    scale_fitted: Scales | None = None
    keeps_nan: Collection[Location] = ()
    saturates: bool = True
    """Whether an integer sum that overflows a 16-bit float may end at its largest number."""


def promised(
    function: func.FuncOp,
    arguments: Sequence[Any],
    announced: Announced = Announced(),  # noqa: B008
    unsigned: Collection[SSAValue] = (),
    observed: Observed | None = None,
) -> dict[SSAValue, Enclosure]:
    """Bounds on each result, on each memref argument afterwards, and on each observed value.

    Integers are signed, but for those in `unsigned`. Raises `CompileError`, or `Aborted`.
    """
    observed = observed or {}
    stages = [_Stage.of(each) for each in _between(function, observed)]
    relaxations = reduce(Relaxations.union, (_relaxations(*each, announced) for each in stages))
    saturates = announced.saturates and any(
        isinstance(x.add, arith.AddiOp) or x.add in each.converted
        for each in stages
        for x in each.matmuls
    )

    def outputs(relaxations: Relaxations) -> dict[SSAValue, Enclosure]:
        return {
            value: _stored(value, bounds, value in unsigned, saturates)
            for value, bounds in evaluate(function, arguments, relaxations, observed).items()
        }

    with np.errstate(all="ignore"):
        if announced.scale_fitted is None:
            return outputs(relaxations)
        least, most = _FITTING_ERRORS[announced.scale_fitted]
        error = Enclosure.of(least * FOLDING.low, most * FOLDING.high)
        scaled = [
            op
            for ops, matmuls, _ in stages
            if matmuls
            for op in _scaled_by(ops, matmuls, relaxations.integer_biases)
        ]
        fitted = outputs(replace(relaxations, scale_errors=dict.fromkeys(scaled, error)))
        if announced.scale_fitted is Scales.TRUNCATE:
            return fitted
        return {
            value: _within_one_step(value, fitted[value], bounds)
            for value, bounds in outputs(relaxations).items()
        }


def is_unbounded(value: SSAValue, bounds: Enclosure) -> Mask:
    """Where the bounds that `promised` gave for the value allow anything."""
    if isinstance(type_ := format_for(value), Float):
        return bounds.is_unknown()
    return bounds.high.astype(np.float64) - bounds.low >= 2.0**type_.width - 1


class _Stage(NamedTuple):
    """The ops that one kernel computes. What is announced for it loosens no other stage."""

    ops: Sequence[Operation]
    matmuls: Sequence[Contraction]
    converted: set[Operation]

    @classmethod
    def of(cls, ops: Sequence[Operation]) -> "_Stage":
        return cls(ops, [body for op in ops if (body := _contraction(op))], _after_conversion(ops))


def _between(function: func.FuncOp, observed: Collection[SSAValue]) -> list[list[Operation]]:
    """For each observed value and each result, the ops since the observed values before it."""
    ops, block = _ops_of(function), function.body.block
    # Data flow says nothing about memory, or about which call an op is there for.
    if not observed or any(
        isinstance(op, func.CallOp) or any(isinstance(e, MemRefType) for e in op.operand_types)
        for op in function.walk()
    ):
        return [ops]

    def sources(op: Operation) -> list[Operation]:
        used = (value for each in op.walk() for value in each.operands if value not in observed)
        return [each.op for each in used if isinstance(each, OpResult) and each.op.parent is block]

    ends = dict.fromkeys((*observed, *cast(Operation, block.last_op).operands))
    slices = (closure([each.op], sources) for each in ends if isinstance(each, OpResult))
    stages = ({inner for op in each for inner in op.walk()} for each in slices)
    return [[op for op in ops if op in each] for each in stages]


def _ops_of(function: func.FuncOp) -> list[Operation]:
    """The live ops in program order, with the callee's body in place of each call."""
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


def _relaxations(
    ops: Sequence[Operation],
    matmuls: Sequence[Contraction],
    converted: set[Operation],
    announced: Announced,
) -> Relaxations:
    unrounded, keeping_nan = (
        {inner for op in ops if location_of(op) in places for inner in op.walk()}
        for places in (announced.more_precise, announced.keeps_nan)
    )
    in_integers = [op for op in ops if isinstance(op, arith.AddfOp) and op in unrounded & converted]
    if in_integers:  # A sum of integers skips every rounding of its terms.
        unrounded.update(ops[: ops.index(in_integers[-1])])
    biases = set(in_integers) - {each.add for each in matmuls}
    folded = _scaled_by(ops, matmuls, biases) if unrounded and _has_parts(ops, matmuls) else []
    return Relaxations(unrounded, biases, dict.fromkeys(folded, FOLDING), keeping_nan)


def _scalings(ops: Sequence[Operation], matmuls: Sequence[Contraction]) -> list[Operation]:
    own = {each.multiply for each in matmuls}
    return [op for op in ops if isinstance(op, arith.MulfOp | arith.DivfOp) and op not in own]


def _has_parts(ops: Sequence[Operation], matmuls: Sequence[Contraction]) -> bool:
    """Whether the kernel's scale is itself computed: a product, or an inverse."""
    return sum(1 + isinstance(op, arith.DivfOp) for op in _scalings(ops, matmuls)) > 1


def _scaled_by(
    ops: Sequence[Operation], matmuls: Sequence[Contraction], biases: Collection[Operation]
) -> list[Operation]:
    """The op, if any, after which the sum has both its bias and all of its scale."""
    steps = {*_scalings(ops, matmuls), *biases, *(each.add for each in matmuls)}
    return [op for op in ops if op in steps][-1:]


def _stored(value: SSAValue, bounds: Enclosure, unsigned: bool, saturates: bool) -> Enclosure:
    type_ = format_for(value)
    if isinstance(type_, Integer):
        return type_.signed(bounds, unsigned)
    bounds = rounded(bounds, type_)
    if saturates and type_.dtype.itemsize == 2:
        # An int32 sum that overflows f16 or bf16 ends at the largest number.
        return Enclosure.of(
            np.minimum(bounds.low, type_.largest), np.maximum(bounds.high, -type_.largest)
        )
    return bounds


def _within_one_step(value: SSAValue, fitted: Enclosure, written: Enclosure) -> Enclosure:
    type_ = format_for(value)
    if isinstance(type_, Float):
        low, high = -type_.above(-written.low), type_.above(written.high)
    else:
        low, high = written.low.astype(np.int64) - 1, written.high.astype(np.int64) + 1
    return Enclosure.of(np.maximum(fitted.low, low), np.minimum(fitted.high, high))
