"""Run-time branches and loops, and the values that variables have after them.

Integers and conditions become selects or closed forms where they can, since the lowering and the
proofs see through those, and otherwise results of `scf.if` and `scf.for`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, cast

from xdsl.dialects import scf
from xdsl.dialects.builtin import i1
from xdsl.ir import (
    Attribute,
    Block,
    BlockArgument,
    Operation,
    OpResult,
    Region,
    SSAValue,
    SSAValues,
)

from ....dialect.builder.control import inside
from ....dialect.builder.elementwise import Computed, Elementwise
from ....dialect.builder.scalars import (
    Condition,
    Integer,
    Traced,
    Truth,
    bit_of,
    growth_of,
    integer,
    is_in_scope,
    is_same,
    select,
    traced,
    value_of,
)
from ....dialect.builder.tiles import Matrix
from ....dialect.builder.trace import current
from ....dialect.diagnostics import Location
from ....dialect.habits import MULTIPLY
from ....dialect.scalars import INDEX
from ....dialect.target.hardware import Space
from .scopes import Unavailable

UNBOUND = object()
"""Stands for a variable that has no value, or one that nothing will read."""

_ONLY_INTEGERS = "only integers and conditions can do that"


def is_scalar(value: object) -> bool:
    return isinstance(value, Traced | Integral)


def _is_truth(value: object) -> bool:
    return isinstance(value, Condition | bool)


def _parts(value: object) -> list[Any]:
    """The run-time values in it."""
    if isinstance(value, tuple | list):
        return [part for each in cast(Iterable[object], value) for part in _parts(each)]
    if isinstance(value, slice):
        return _parts((cast(Any, value).start, cast(Any, value).stop))
    if isinstance(value, Matrix):
        return [value.base, *_parts([(each.start, each.stop) for each in value.axes])]
    if isinstance(value, Computed):
        return value.value.inputs()
    return [value] if isinstance(value, Traced | SSAValue) else []


def is_run_time(value: object) -> bool:
    return bool(_parts(value))


def outlives(value: object) -> bool:
    """Whether it can still be used, now that the loop or branch that made it is closed."""
    return all(map(is_in_scope, _parts(value)))


def _are_equal(one: object, other: object) -> bool:
    if is_scalar(one) and is_scalar(other):
        return is_same(cast(Any, one), cast(Any, other))
    is_plain = isinstance(one, float | str | range) and type(one) is type(other)
    return one is other or (is_plain and one == other)


def _typed(value: Any, type_: Attribute) -> SSAValue:
    return bit_of(value) if type_ == i1 else value_of(integer(value))


def _yield_in(block: Block, value: Any, type_: Attribute) -> None:
    with inside(block):
        result = _typed(value, type_)
    end = cast(Operation, block.last_op)
    end.operands = [*end.operands, result]


class Branch:
    """An `scf.if` whose arms are being written."""

    def __init__(self, condition: Condition) -> None:
        self._condition, self._origin = condition, current().location
        then, otherwise = (Region(Block([scf.YieldOp()])) for _ in range(2))
        self._op = current().append(scf.IfOp(value_of(condition), [], then, otherwise))
        self.arms = [region.block for region in self._op.regions]

    def merge(self, chosen: object, otherwise: object) -> object:
        """Joins a variable that is `chosen` in one arm and `otherwise` in the other."""
        if _are_equal(chosen, otherwise):
            return chosen
        known = [each for each in (chosen, otherwise) if each is not UNBOUND]
        if len(known) == 1 and outlives(known[0]):
            return known[0]
        if all(map(is_scalar, known)):
            first, second = cast("list[Any]", known * 2)[:2]
            if len(known) == 2 and outlives(known):
                return select(self._condition, first, second)
            return self._result(chosen, otherwise, all(map(_is_truth, known)))
        if all(type(each) is tuple for each in known):
            tuples = cast("list[tuple[object, ...]]", known)
            if len(tuples[0]) == len(tuples[-1]):
                blank = (UNBOUND,) * len(tuples[0])
                pairs = (blank if e is UNBOUND else cast(Any, e) for e in (chosen, otherwise))
                merged = tuple(map(self.merge, *pairs))
                return next((each for each in merged if isinstance(each, Unavailable)), merged)
        if unavailable := next((each for each in known if isinstance(each, Unavailable)), None):
            return unavailable
        fix = "choose an index, or put all that uses it inside the branch"
        return Unavailable(
            "depends on a branch that is taken at run time", fix, self._origin, _ONLY_INTEGERS
        )

    def _result(self, chosen: object, otherwise: object, is_truth: bool) -> Traced:
        type_ = i1 if is_truth else INDEX
        for block, value in zip(self.arms, (chosen, otherwise), strict=True):
            _yield_in(block, False if value is UNBOUND else value, type_)
        return _new_result(self._op, type_)


def _new_result(op: Operation, type_: Attribute) -> Traced:
    op.results = SSAValues([*op.results, result := OpResult(type_, op, len(op.results))])
    return traced(result)


@dataclass(frozen=True)
class Loop:
    """An `scf.for` whose body is being written."""

    op: scf.ForOp
    iteration: Integer
    """Counts from 0, in the order in which Python would run them."""
    count: Integer
    origin: Location
    closed_forms: dict[BlockArgument, Any] = field(default_factory=dict[BlockArgument, Any])
    mistyped: list[BlockArgument] = field(default_factory=list[BlockArgument])
    """Those whose variable is no integer, or no longer a bool, at the end of the body."""

    def enter(self, name: str, before: object) -> object:
        """The value, at the start of any iteration, of a variable that the body assigns."""
        if type(before) is tuple:
            parts = tuple(self.enter(name, each) for each in cast("tuple[object, ...]", before))
            return next((each for each in parts if isinstance(each, Unavailable)), parts)
        if not is_scalar(before):
            return before if isinstance(before, Unavailable) else self._not_carried(name, before)
        block = self.op.body.block
        argument = block.insert_arg(i1 if _is_truth(before) else INDEX, len(block.args))
        argument.name_hint = name if name.isidentifier() and name.isascii() else None
        return traced(argument)

    def leave(self, before: object, entered: object, after: object) -> object:
        """The value after the loop, given that before it, and at both ends of its body."""
        if after is entered and isinstance(entered, Unavailable):
            return before
        if type(entered) is tuple:
            olds, news = cast("tuple[object, ...]", before), cast("tuple[object, ...]", after)
            is_alike = type(after) is tuple and len(olds) == len(news)
            afters = news if is_alike else [None] * len(olds)
            parts = tuple(map(self.leave, olds, cast("tuple[object, ...]", entered), afters))
            return next((each for each in parts if isinstance(each, Unavailable)), parts)
        if isinstance(entered, Traced):
            return self._carried(cast(Any, before), entered, after)
        is_certain = before is UNBOUND or (isinstance(self.count, int) and self.count > 0)
        if _are_equal(before, after) or (is_certain and outlives(after)):
            return after
        return self._lost()

    def _not_carried(self, name: str, value: object) -> Unavailable:
        space = value.space if isinstance(value, Matrix) else Space.UB
        if space is Space.L0C:
            fix = MULTIPLY
        elif space is Space.UB and isinstance(value, Elementwise | float):
            fix = (
                f'allocate {name} before the loop, with xa.alloc(shape, dtype, "ub"), '
                f"and store its first value to {name}[...]; "
                f"in the loop, write {name}[...] in place of {name} on the left of each assignment"
            )
        else:
            fix = "give an integer a value before the loop, or make this value anew in the body"
        reason = "would be carried from one iteration of a kernel loop to the next"
        return Unavailable(reason, fix, self.origin, _ONLY_INTEGERS)

    def _lost(self) -> Unavailable:
        fix = "use it inside the loop; if it is an integer, give it a value before the loop"
        return Unavailable("is used outside the loop that gave it its value", fix, self.origin)

    def _carried(self, before: Integer | Truth, entered: Traced, after: Any) -> object:
        argument = cast(BlockArgument, entered.term)
        if not is_scalar(after) or (argument.type == i1 and not _is_truth(after)):
            self._yield(argument, before, entered)
            self.mistyped.append(argument)
            if isinstance(after, Computed):
                return self._not_carried(argument.name_hint or "tile", after)
            return self._lost()
        if is_same(entered, after):
            return self._closed(argument, before, before)
        if outlives(after):
            inner = select(self.iteration == 0, before, after)
            return self._closed(argument, inner, select(self.count > 0, after, before))
        if (growth := growth_of(after, argument)) is not None and outlives(growth):
            first = integer(before)
            return self._closed(
                argument, first + growth * self.iteration, first + growth * self.count
            )
        return self._yield(argument, before, after)

    def _closed(self, argument: BlockArgument, inner: Any, result: object) -> object:
        """For a variable whose value in each iteration follows from the iteration's number."""
        self.closed_forms[argument] = inner
        self._yield(argument, False, False)
        return result

    def _yield(self, argument: BlockArgument, before: Any, after: Any) -> Traced:
        with inside(cast(Block, self.op.parent), before=self.op):
            initial = _typed(before, argument.type)
        self.op.operands = [*self.op.operands, initial]
        _yield_in(self.op.body.block, after, argument.type)
        return _new_result(self.op, argument.type)

    def finish(self) -> None:
        """Puts in the closed forms, now that no more of the body will be written."""
        block = self.op.body.block
        for argument, value in self.closed_forms.items():
            with inside(block, before=block.first_op):
                argument.replace_all_uses_with(_typed(value, argument.type))
