"""Integers and conditions that are known only when the kernel runs.

They are trees, which become ops where they are used. So `x[i : i + 128]` shows its size.
"""

import math
import operator
from collections.abc import Callable, Hashable, Sequence
from functools import wraps
from numbers import Integral, Number
from typing import Any, NoReturn, SupportsIndex, TypeVar, cast

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import i1
from xdsl.ir import Operation, SSAValue

from ..habits import NAMED_SIZE
from .trace import current, misuse
from .trees import Node, distance_between, is_minimum, leaves_of, write_ops

Method = TypeVar("Method", bound=Callable[..., Any])


def _is_tile(value: object) -> bool:
    """Whether it is an `elementwise.Elementwise`, which is built on this module."""
    return hasattr(type(value), "expression")


def _unless_tile(method: Method) -> Method:
    """Leaves an operator to the tile on its right."""

    @wraps(method)
    def call(self: object, other: object) -> Any:
        return NotImplemented if _is_tile(other) else method(self, other)

    return cast(Method, call)


class Traced:
    __slots__ = ("constant", "term")

    __array_ufunc__ = None
    """NumPy's scalars then leave an operator to this class."""

    def __init__(self, term: SSAValue | Node, constant: int = 0) -> None:
        self.term, self.constant = term, constant

    def __repr__(self) -> str:
        return "<a run-time value>"

    def __bool__(self) -> NoReturn:
        raise misuse(
            "Python cannot branch here on a value that is known only when the kernel runs",
            "use an if statement in the kernel or a helper, not a filter, a key or a property",
        )

    def _refuse_as_number(self, *_: object) -> NoReturn:
        raise misuse(
            "Python needs a number here, but this one is known only when the kernel runs",
            "use it only as an index, a bound or an offset, and give tiles constant sizes",
        )

    __index__ = __float__ = __hash__ = __str__ = __format__ = __iter__ = _refuse_as_number

    def _refuse_floats(self, *_: object) -> NoReturn:
        raise misuse("a kernel's scalars are integers, and / gives a float", "divide with //")

    __truediv__ = __rtruediv__ = _unless_tile(_refuse_floats)

    @_unless_tile
    def __add__(self, other: "Integer") -> "Index":
        own, other = cast(Index, integer(self)), integer(other)
        if isinstance(other, int):
            return Index(own.term, own.constant + other)
        terms = Index(own.term), Index(other.term)
        return Index(_node(arith.AddiOp, *terms), own.constant + other.constant)

    @_unless_tile
    def __mul__(self, other: "Integer") -> "Index":
        own, other = cast(Index, integer(self)), integer(other)
        if isinstance(other, int):
            return Index(_node(arith.MuliOp, Index(own.term), other), own.constant * other)
        return Index(_node(arith.MuliOp, own, other))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Index":
        return self * -1

    def __pos__(self) -> "Index":
        return self + 0

    def __abs__(self) -> "Integer":
        return maximum(+self, -self)

    @_unless_tile
    def __sub__(self, other: "Integer") -> "Index":
        return self + -integer(other)

    def __rsub__(self, other: "Integer") -> "Index":
        return -self + other

    def __floordiv__(self, other: "Integer") -> "Index":
        return _floor_divide(self, other)

    def __rfloordiv__(self, other: "Integer") -> "Index":
        return _floor_divide(other, self)

    def __mod__(self, other: "Integer") -> "Index":
        return _remainder(self, other)

    def __rmod__(self, other: "Integer") -> "Index":
        return _remainder(other, self)

    def __divmod__(self, other: "Integer") -> "tuple[Index, Index]":
        return self // other, self % other

    @_unless_tile
    def __lshift__(self, count: int) -> "Index":
        return self * (1 << operator.index(count))

    @_unless_tile
    def __rshift__(self, count: int) -> "Index":
        return self // (1 << operator.index(count))

    def __pow__(self, exponent: int) -> "Integer":
        if not 0 <= operator.index(exponent) < 64:
            self._refuse_floats()
        return math.prod(cast(list[int], [self] * exponent))

    @_unless_tile
    def __and__(self, other: Any) -> Any:
        return Index(_node(arith.AndIOp, integer(self), integer(other)))

    @_unless_tile
    def __or__(self, other: Any) -> Any:
        return Index(_node(arith.OrIOp, integer(self), integer(other)))

    @_unless_tile
    def __xor__(self, other: Any) -> Any:
        return Index(_node(arith.XOrIOp, integer(self), integer(other)))

    def __rand__(self, other: Any) -> Any:
        return self & other

    def __ror__(self, other: Any) -> Any:
        return self | other

    def __rxor__(self, other: Any) -> Any:
        return self ^ other

    def __invert__(self) -> Any:
        return -self - 1

    def _compared(self, predicate: str, other: object) -> "Condition":
        return Condition(_node(predicate, integer(self), integer(other)))

    @_unless_tile
    def __eq__(self, other: object) -> Any:
        return self._compared("eq", other) if isinstance(other, Traced | Number) else False

    @_unless_tile
    def __ne__(self, other: object) -> Any:
        return self._compared("ne", other) if isinstance(other, Traced | Number) else True

    @_unless_tile
    def __lt__(self, other: "Integer") -> "Condition":
        return self._compared("slt", other)

    @_unless_tile
    def __le__(self, other: "Integer") -> "Condition":
        return self._compared("sle", other)

    @_unless_tile
    def __gt__(self, other: "Integer") -> "Condition":
        return self._compared("sgt", other)

    @_unless_tile
    def __ge__(self, other: "Integer") -> "Condition":
        return self._compared("sge", other)


class Index(Traced):
    """A Python `int` that only the kernel knows. It has 64 bits."""

    __slots__ = ()

    @classmethod
    def quotient(cls, value: "Integer", divisor: "Integer") -> "Index":
        return cls(_node(arith.FloorDivSIOp, value, divisor))

    @classmethod
    def remainder(cls, value: "Integer", quotient: "Integer", divisor: "Integer") -> "Index":
        """Python's. That of `arith.remsi` would have the sign of the dividend."""
        return cls(_node(arith.SubiOp, value, cls(_node(arith.MuliOp, quotient, divisor))))


class Condition(Traced):
    """A Python `bool` that only the kernel knows."""

    __slots__ = ()

    def negated(self) -> "Condition":
        match self.term:
            case Node(str(predicate), operands):
                return Condition(Node(_OPPOSITES[predicate], operands))
            case Node(op, operands):
                other = arith.OrIOp if op is arith.AndIOp else arith.AndIOp
                parts = (Condition(*cast(Any, each)).negated() for each in operands)
                return Condition(_node(other, *parts))
            case _:
                return Condition(_node("eq", select(self, 1, 0), 0))

    def __and__(self, other: Any) -> Any:
        return self._joined(arith.AndIOp, other) if _is_flag(other) else super().__and__(other)

    def __or__(self, other: Any) -> Any:
        return self._joined(arith.OrIOp, other) if _is_flag(other) else super().__or__(other)

    def __xor__(self, other: Any) -> Any:
        return self != other if isinstance(other, Condition | bool) else super().__xor__(other)

    def __invert__(self) -> "Inverted":
        return Inverted(self.negated())

    def _joined(self, op: type[Operation], other: Any) -> Any:
        if not isinstance(other, Condition | bool):
            return Inverted(self._joined(op, flag_of(other)))
        if isinstance(other, Condition):
            return self if is_same(self, other) else Condition(_node(op, self, other))
        return self if other == (op is arith.AndIOp) else other


class Inverted:
    """`~condition` and its joins. Python makes -1 or -2 of it, so only our calls can test it."""

    def __init__(self, meaning: "Truth") -> None:
        self.meaning = meaning

    def __and__(self, other: object) -> "Inverted":
        return Inverted(self.meaning & flag_of(other))

    def __or__(self, other: object) -> "Inverted":
        return Inverted(self.meaning | flag_of(other))

    __rand__, __ror__ = __and__, __or__

    def __invert__(self) -> "Inverted":
        meaning = self.meaning
        return Inverted(meaning.negated() if isinstance(meaning, Condition) else not meaning)

    def __bool__(self, *_: object) -> NoReturn:
        raise misuse("in Python, ~ makes -1 or -2 of a bool, and both are true", "write not for ~")

    __eq__ = __ne__ = __index__ = __bool__


Integer = Index | int
Truth = Condition | bool

_OPPOSITES = {"eq": "ne", "ne": "eq", "slt": "sge", "sge": "slt", "sle": "sgt", "sgt": "sle"}


def _is_flag(value: object) -> bool:
    """A negative number beside a condition is what `~` made of a bool."""
    return isinstance(value, Condition | bool | Inverted) or (
        type(value) is int and value in (-1, -2)
    )


def traced(value: SSAValue) -> Traced:
    return Condition(value) if value.type == i1 else Index(value)


def integer(value: object) -> Integer:
    if isinstance(value, Traced):
        return value if isinstance(value, Index) else Index(_node(arith.SelectOp, value, 1, 0))
    if not isinstance(value, SupportsIndex):
        fixes: dict[type, str] = {float: "divide with //", str: NAMED_SIZE}
        fix = fixes.get(type(value), "give a number, or one from an xa.i32 array")
        raise misuse(f"expected an integer, got {describe(value)}", fix)
    if abs(number := operator.index(value)) >= 2**63:
        raise misuse(f"{number} does not fit 64 bits", "keep its magnitude below 2^63")
    return number


def describe(value: object) -> str:
    """For a message, in the user's terms."""
    if isinstance(value, float | str | None) or _is_tile(value):
        return repr(value)
    if isinstance(value, Traced):
        return "a run-time integer" if isinstance(value, Index) else "a run-time condition"
    return "a run-time scale" if isinstance(value, SSAValue) else f"a {type(value).__name__}"


def truth_of(value: object) -> Truth:
    """Python's `bool(value)`."""
    if isinstance(value, SSAValue):
        raise misuse("a kernel cannot branch on a run-time scale", "compare integers")
    return (
        value
        if isinstance(value, Condition)
        else value != 0
        if isinstance(value, Index)
        else bool(value)
    )


def flag_of(value: object) -> Truth:
    """A condition of `xa.when`, `xa.select` or `first=`, which also take `~` for `not`."""
    if isinstance(value, Inverted):
        return value.meaning
    if isinstance(value, Index):
        raise misuse("expected a condition, got a run-time integer", "compare it, as in n != 0")
    return truth_of(value) and value != -2 if isinstance(value, Integral) else truth_of(value)


def _floor_divide(value: object, divisor: object) -> Index:
    quotient = Index.quotient(integer(value), by := integer(divisor))
    if isinstance(by, int):
        if by == 0:
            raise ZeroDivisionError("integer division or modulo by zero")
        return quotient
    return Index(_written_here(quotient))


def _remainder(value: object, divisor: object) -> Index:
    return Index.remainder(integer(value), _floor_divide(value, divisor), integer(divisor))


def element(array: SSAValue, indices: Sequence[Integer]) -> Index:
    """An integer that is read from an array."""
    loaded = _written_here(Index(Node(memref.LoadOp, (array, *map(_key, indices)))))
    return Index(Node(arith.IndexCastOp, (loaded,)))


def _written_here(value: Index) -> SSAValue:
    """For an op that can fault, and so must not move out of the branch that guards it."""
    trace = current()
    known = trace.written.get(value.term)
    if known is None or not trace.is_in_scope(known):
        known = trace.written[value.term] = value_of(value)
    return known


def minimum(left: object, right: object) -> Integer:
    """The lesser of two integers, either of which may be known only at run time."""
    left, right = integer(left), integer(right)
    if isinstance(left, int) and isinstance(right, int):
        return min(left, right)
    return Index(_node(arith.MinSIOp, left, right))


def maximum(left: object, right: object) -> Integer:
    """The greater of two integers, either of which may be known only at run time."""
    left, right = integer(left), integer(right)
    if isinstance(left, int) and isinstance(right, int):
        return max(left, right)
    return Index(_node(arith.MaxSIOp, left, right))


def select(condition: object, chosen: Any, otherwise: Any) -> Any:
    """`chosen if condition else otherwise`, of two integers or two conditions."""
    if not isinstance(holds := flag_of(condition), Condition):
        return chosen if holds else otherwise
    if not all(isinstance(each, Condition | bool) for each in (chosen, otherwise)):
        return Index(_node(arith.SelectOp, holds, integer(chosen), integer(otherwise)))
    if chosen is True or otherwise is True:
        return holds | otherwise if chosen is True else holds.negated() | chosen
    return (holds & chosen) | (holds.negated() & otherwise)


def dimension(array: SSAValue, axis: int) -> Index:
    return Index(Node(memref.DimOp, (array, axis)))


def is_same(one: Traced | int, other: Traced | int) -> bool:
    """Whether the two are written alike, and so are equal."""
    return isinstance(one, Condition | bool) == isinstance(other, Condition | bool) and _key(
        one
    ) == _key(other)


def is_in_scope(value: Traced | SSAValue) -> bool:
    key = value if isinstance(value, SSAValue) else value.term
    return all(map(current().is_in_scope, leaves_of(key, set())))


def growth_of(value: Traced | int, start: SSAValue) -> Integer | None:
    """`value - start`, if `value` is a sum with `start` for one of its terms."""
    if not isinstance(value, Index):
        return None
    if value.term is start:
        return value.constant
    if isinstance(value.term, Node) and value.term.op is arith.AddiOp:
        terms = [Index(*cast(Any, each)) for each in value.term.operands]
        for own, other in (terms, terms[::-1]):
            if (growth := growth_of(own, start)) is not None:
                return other + growth + value.constant
    return None


def is_name(variable: str) -> bool:
    """Whether the IR can take a variable's name."""
    return variable.isascii() and variable.strip("_").isidentifier()


def give_name(value: object, name: str) -> None:
    """The IR, and so the emitted code, take their names from the user's variables."""
    if isinstance(value, Traced) and is_name(name):
        if isinstance(value.term, SSAValue) and not value.constant:
            value.term.name_hint = value.term.name_hint or name
        current().names.setdefault(_key(value), name)


def distance(start: Integer, stop: Integer) -> int | None:
    """The most that `stop` is past `start`, if their trees show it."""
    return distance_between(_key(start), _key(stop))


def length(start: Integer, stop: Integer) -> Integer:
    """`stop - start`, with the subtraction inside each minimum, where its bound stays plain."""
    if isinstance(stop, int) or not is_minimum(stop.term, stop.constant):
        return stop - start
    ends = cast(Any, stop.term).operands
    return minimum(*(length(start, e if isinstance(e, int) else Index(*e)) for e in ends))


def _key(value: Traced | int) -> Hashable:
    return (value.term, value.constant) if isinstance(value, Traced) else int(value)


def _node(op: type[Operation] | str, *operands: Traced | int) -> Node:
    return Node(op, tuple(map(_key, operands)))


def argument_of(value: Traced | int) -> SSAValue | int:
    return value if isinstance(value, int) else value_of(value)


def bit_of(value: Truth) -> SSAValue:
    if isinstance(value, Condition):
        return value_of(value)
    return current().append(arith.ConstantOp.from_int_and_width(int(value), 1)).result


def value_of(value: Traced | int, name: str | None = None) -> SSAValue:
    """Writes the ops that compute it."""
    result = write_ops(_key(value), {})
    result.name_hint = result.name_hint or name
    return result
