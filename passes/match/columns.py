"""The per-column terms of an epilogue: constants, and arguments with an element for each column."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from xdsl.ir import Attribute, BlockArgument, Operation

from ...dialect import scalars
from ...dialect.analysis.affine import Affine, Value
from ...dialect.attributes import element_of
from ...dialect.interface import FACTOR_ELEMENTS
from .arrays import product_of
from .terms import (
    Apply,
    BeyondCopyOut,
    Constant,
    Load,
    Term,
    is_power_of_two,
)

Numbers = list[Any]
"""One number, or one for each column."""


def divided(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def _inverse_root(value: float) -> float:
    return 1 / math.sqrt(value)


_MAX_FACTORS = 16
_ON_REALS: dict[str, Any] = {
    "arith.addf": operator.add,
    "arith.subf": operator.sub,
    "arith.mulf": operator.mul,
    "arith.divf": divided,
    "arith.negf": operator.neg,
    "arith.extf": float,
    "arith.truncf": float,
    "arith.sitofp": float,
    "math.sqrt": math.sqrt,
    "math.rsqrt": _inverse_root,
}


def rounded(value: float, type_: Attribute) -> float:
    return cast(Any, type_).round(value) if math.isfinite(value) else value


def each_column(compute: Callable[..., Any], *operands: Numbers) -> Numbers:
    count = max(map(len, operands))
    return list(map(compute, *(each * (count // len(each)) for each in operands)))


def _function(term: Apply) -> Callable[..., Any] | None:
    op = term.op
    is_scalar = op.result_types[0] == term.type
    if is_scalar and type(op) in scalars.BINARY:
        return scalars.binary_function(op)
    if is_scalar and isinstance(op, scalars.CASTS):
        return scalars.cast_function(op)
    if not (compute := _ON_REALS.get(term.name)):
        return None

    def on_reals(*values: float) -> float:
        return rounded(compute(*values), term.type)

    return on_reals


class Factor(NamedTuple):
    """A part of the scale."""

    value: Numbers | BlockArgument
    divides: bool = False
    per_column: bool = False

    @property
    def is_exact(self) -> bool:
        """Whether multiplying by this factor only moves the exponent."""
        return isinstance(self.value, list) and all(map(is_power_of_two, self.value))


@dataclass
class Columns:
    index: Value
    count: int
    _folded: dict[Term, Numbers | None] = field(default_factory=dict[Term, Numbers | None])

    def numbers(self, term: Term) -> Numbers | None:
        """A term's values, if they are known now and are the same in every row."""
        if term not in self._folded:
            values = self._fold(term)
            same = values and values.count(values[0]) == len(values)
            self._folded[term] = values[:1] if values and same else values
        return self._folded[term]

    def number(self, term: Term) -> Any:
        """A term's value, if it is one known number."""
        values = self.numbers(term)
        return values[0] if values and len(values) == 1 else None

    def _fold(self, term: Term) -> Numbers | None:
        if isinstance(term, Constant):
            return [term.value]
        if isinstance(term, Load) and not isinstance(dense := term.source.origin, BlockArgument):
            return self._column_of(cast(Any, dense).get_values(), term.address)
        if not isinstance(term, Apply) or term.has_sum or not (compute := _function(term)):
            return None
        operands = [self.numbers(each) for each in term.operands]
        try:
            return each_column(compute, *cast("list[Numbers]", operands)) if all(operands) else None
        except (ZeroDivisionError, ValueError):
            return None

    def _column_of(self, values: tuple[Any, ...], address: Value) -> Numbers | None:
        first, step = (address, 0) if isinstance(address, int) else _line(address)
        last = first + step * (self.count - 1)
        if address != self.index * step + first or not 0 <= first <= last < len(values):
            return None
        return list(values[first : last + 1 : step or 1])

    def argument(self, term: Term) -> tuple[BlockArgument, bool]:
        """The argument that `term` reads all of, and whether it has an element for each column."""
        if isinstance(term, Load) and (argument := term.source.argument):
            place = term.address, product_of(term.source.shape)
            if place in ((0, 1), (self.index, self.count)):
                return argument, place[1] == self.count
        raise BeyondCopyOut

    def factors(self, term: Term, inexact: list[Operation]) -> list[Factor]:
        """The parts of a scale. `inexact` gets the ops whose rounding the host does not make."""
        if values := self.numbers(term):
            return [Factor(values, per_column=len(values) > 1)]
        if isinstance(term, Apply) and term.name in ("arith.extf", "arith.truncf"):
            inexact += [term.op] * (term.name == "arith.truncf")
            return self.factors(term.operands[0], inexact)
        if isinstance(term, Apply) and term.name in ("arith.mulf", "arith.divf"):
            left, right = (self.factors(each, inexact) for each in term.operands)
            if term.name == "arith.divf":
                right = inverted(right)
            elif len(left) == 1:
                left, right = right, left
            if len(left) + len(right) > _MAX_FACTORS:
                raise BeyondCopyOut
            in_order = len(right) == 1 and left[-1].divides <= right[0].divides
            inexact += [term.op] * (not in_order or str(term.type) != "f32")
            return left + right
        argument, per_column = self.argument(term)
        if element_of(term.type) not in FACTOR_ELEMENTS:
            raise BeyondCopyOut
        return [Factor(argument, per_column=per_column and self.count > 1)]


def inverted(factors: list[Factor]) -> list[Factor]:
    return [each._replace(divides=not each.divides) for each in factors]


def _line(address: Affine) -> tuple[int, int]:
    return address.constant, address.terms[0][1]
