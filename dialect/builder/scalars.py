"""Integers and conditions that are known only when the kernel runs.

They are trees, which become ops where they are used. So `x[i : i + 128]` shows its size.
"""

import operator
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn, SupportsIndex, cast

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import i1
from xdsl.ir import Operation, SSAValue

from ..scalars import INDEX, index_constant
from .trace import current, misuse


@dataclass(frozen=True)
class Node:
    op: type[Operation] | str
    """A string is a comparison's predicate."""
    operands: tuple[Hashable, ...]
    """Each is a value, a number, or a term with its constant."""

    @cached_property
    def _hash(self) -> int:
        return hash((self.op, self.operands))

    def __hash__(self) -> int:
        # Kept, or a value that is used twice at each step would take exponential time.
        return self._hash


class Traced:
    __slots__ = ("constant", "term")

    def __init__(self, term: SSAValue | Node, constant: int = 0) -> None:
        self.term, self.constant = term, constant

    def __bool__(self) -> NoReturn:
        raise misuse(
            "Python cannot branch on a value that is known only when the kernel runs",
            "use 'with xa.when(...)', xa.select or xa.minimum, and join conditions with & and |",
        )

    def __index__(self) -> NoReturn:
        raise misuse(
            "Python needs a number here, but this one is known only when the kernel runs",
            "loop with xa.range; sizes of tiles are plain numbers",
        )


class Condition(Traced):
    __slots__ = ()

    def __and__(self, other: "Condition | bool") -> "Condition | bool":
        if isinstance(other, Condition):
            return Condition(_node(arith.AndIOp, self, other))
        return self if other else False

    def __or__(self, other: "Condition | bool") -> "Condition | bool":
        if isinstance(other, Condition):
            return Condition(_node(arith.OrIOp, self, other))
        return True if other else self

    __rand__, __ror__ = __and__, __or__

    def __invert__(self) -> "Condition":
        return cast(Condition, select(self, 1, 0) == 0)


class Index(Traced):
    """It has Python's `+ - * // %` and comparisons."""

    __slots__ = ()

    def __add__(self, other: "Integer") -> "Index":
        if isinstance(other := integer(other), int):
            return Index(self.term, self.constant + other)
        terms = Index(self.term), Index(other.term)
        return Index(_node(arith.AddiOp, *terms), self.constant + other.constant)

    def __mul__(self, other: "Integer") -> "Index":
        if isinstance(other := integer(other), int):
            return Index(_node(arith.MuliOp, Index(self.term), other), self.constant * other)
        return Index(_node(arith.MuliOp, self, other))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Index":
        return self * -1

    def __sub__(self, other: "Integer") -> "Index":
        return self + -integer(other)

    def __rsub__(self, other: "Integer") -> "Index":
        return -self + other

    def __floordiv__(self, other: "Integer") -> "Index":
        return Index(_node(arith.FloorDivSIOp, self, integer(other)))

    def __mod__(self, other: "Integer") -> "Index":
        # The op's own remainder would have the sign of the dividend.
        whole = Index(_node(arith.MuliOp, self // other, integer(other)))
        return Index(_node(arith.SubiOp, self, whole))

    def __eq__(self, other: object) -> Any:
        return Condition(_node("eq", self, integer(other)))

    def __ne__(self, other: object) -> Any:
        return Condition(_node("ne", self, integer(other)))

    def __lt__(self, other: "Integer") -> Condition:
        return Condition(_node("slt", self, integer(other)))

    def __le__(self, other: "Integer") -> Condition:
        return Condition(_node("sle", self, integer(other)))

    def __gt__(self, other: "Integer") -> Condition:
        return Condition(_node("sgt", self, integer(other)))

    def __ge__(self, other: "Integer") -> Condition:
        return Condition(_node("sge", self, integer(other)))


Integer = Index | int


def integer(value: object) -> Integer:
    if isinstance(value, Index):
        return value
    if not isinstance(value, SupportsIndex) or abs(number := operator.index(value)) >= 2**63:
        raise misuse(f"expected an integer or an index, got {value!r}", "divide with //")
    return number


def minimum(left: Integer, right: Integer) -> Integer:
    """The lesser of two integers, either of which may be known only at run time."""
    left, right = integer(left), integer(right)
    if isinstance(left, int) and isinstance(right, int):
        return min(left, right)
    return Index(_node(arith.MinSIOp, left, right))


def select(condition: Condition | bool, chosen: Integer, otherwise: Integer) -> Integer:
    """`chosen if condition else otherwise`, for a condition that is known only at run time."""
    if not isinstance(condition, Condition):
        return chosen if condition else otherwise
    return Index(_node(arith.SelectOp, condition, integer(chosen), integer(otherwise)))


def dimension(array: SSAValue, axis: int) -> Index:
    return Index(Node(memref.DimOp, (array, axis)))


def distance(start: Integer, stop: Integer) -> int | None:
    """The most that `stop` is past `start`, if their form shows it."""
    return _distance(_key(start), _key(stop))


def length(start: Integer, stop: Integer) -> Integer:
    """`stop - start`, with the subtraction inside each minimum, where its bound stays plain."""
    if isinstance(stop, int) or not _is_minimum(stop.term, stop.constant):
        return stop - start
    ends = cast(Any, stop.term).operands
    return minimum(*(length(start, e if isinstance(e, int) else Index(*e)) for e in ends))


def _is_minimum(term: object, constant: int) -> bool:
    return isinstance(term, Node) and term.op is arith.MinSIOp and constant == 0


def _distance(start: Any, stop: Any) -> int | None:
    (base, first), (term, last) = ((None, e) if isinstance(e, int) else e for e in (start, stop))
    if base == term:
        return last - first
    if _is_minimum(term, last):
        known = (_distance(start, each) for each in cast(Node, term).operands)
        return min((each for each in known if each is not None), default=None)
    return None


def _key(value: Traced | int) -> Hashable:
    return value if isinstance(value, int) else (value.term, value.constant)


def _node(op: type[Operation] | str, *operands: Traced | int) -> Node:
    return Node(op, tuple(map(_key, operands)))


def argument_of(value: Traced | int) -> SSAValue | int:
    return value if isinstance(value, int) else value_of(value)


def value_of(value: Traced | int, name: str | None = None) -> SSAValue:
    """Writes the ops that compute it."""
    written: dict[Hashable, SSAValue] = {}
    result = _write(_key(value), written)
    for each in written.values():
        each.name_hint = name if each.type == result.type else None
    return result


def _write(key: Any, written: dict[Hashable, SSAValue]) -> SSAValue:
    if isinstance(key, SSAValue):
        return cast(SSAValue, key)
    if key in written:
        return written[key]
    if isinstance(key, int):
        op = index_constant(key)
    elif not isinstance(key, Node):
        return _write(Node(arith.AddiOp, key) if key[1] else key[0], written)
    else:
        operands = [_write(each, written) for each in key.operands]
        if isinstance(key.op, str):
            op = arith.CmpiOp(operands[0], operands[1], key.op)
        else:
            type_ = i1 if key.op in (arith.AndIOp, arith.OrIOp) else INDEX
            op = key.op.create(operands=operands, result_types=[type_])
    written[key] = current().append(op).results[0]
    return written[key]
