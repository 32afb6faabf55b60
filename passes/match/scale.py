"""An epilogue's scale and bias, gathered from their parts."""

import math
from collections import Counter
from dataclasses import dataclass, field

from xdsl.dialects.builtin import f32
from xdsl.ir import BlockArgument, Operation

from ...dialect.interface import always_fits
from ...dialect.target.quant import Scales
from .columns import Factor, Numbers, divided, each_column, rounded
from .terms import BeyondCopyOut

_SAME_SCALE = 2**-21
"""The relative gap that a few roundings to f32 can put between two products of the same factors."""


@dataclass
class Scale:
    factors: list[Factor] = field(default_factory=list[Factor])
    source: Operation | None = None
    not_negative: list[BlockArgument] = field(default_factory=list[BlockArgument])
    """The arguments that the host has to check, since a ReLU was moved in front of them."""

    @property
    def arguments(self) -> list[Factor]:
        return [each for each in self.factors if not isinstance(each.value, list)]

    @property
    def constant(self) -> Numbers:
        """The product of the constant factors, rounded as a `HostExpression` would."""
        values: Numbers = [1.0]
        for factor in sorted(self.factors, key=lambda each: each.divides):
            if isinstance(factor.value, list):
                compute = _over if factor.divides else _times
                values = each_column(compute, values, factor.value)
        return values

    @property
    def is_short_argument(self) -> bool:
        """Whether the scale is nothing but one argument whose every value fits."""
        first, *others = self.factors
        return not (others or first.divides or isinstance(first.value, list)) and always_fits(
            first.value
        )

    def fits(self) -> list[bool]:
        """For each column, whether 10 mantissa bits hold the constant part."""
        return [Scales.TRUNCATE.fitted(each) == each for each in self.constant]

    def equals(self, other: "Scale") -> bool:
        def close(left: float, right: float) -> bool:
            return math.isclose(left, right, rel_tol=_SAME_SCALE)

        same = Counter(self.arguments) == Counter(other.arguments)
        return same and all(each_column(close, self.constant, other.constant))

    def require_not_negative(self) -> None:
        """Requires a scale of 0 or more, since the copy-out's ReLU precedes the scale."""
        if min(self.constant) < 0:
            raise BeyondCopyOut
        values = (each.value for each in self.factors)
        self.not_negative = [each for each in values if isinstance(each, BlockArgument)]


def _times(left: float, right: float) -> float:
    return rounded(left * right, f32)


def _over(left: float, right: float) -> float:
    return rounded(divided(left, right), f32)


@dataclass
class Bias:
    """What a matmul's sum starts from: one argument, or constants."""

    value: BlockArgument | Numbers | None = None
    source: Operation | None = None

    def add(self, value: BlockArgument | Numbers, op: Operation) -> None:
        if self.source is None:
            self.value, self.source = value, op
        elif isinstance(value, list) and isinstance(self.value, list):
            self.value = each_column(lambda *parts: sum(parts), self.value, value)
        else:
            raise BeyondCopyOut
