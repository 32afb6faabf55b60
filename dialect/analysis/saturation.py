"""Whether an int8 matmul can take a sum out of int32, where the chip saturates it."""

from collections.abc import Iterable
from itertools import repeat
from typing import NamedTuple

from .. import faults
from ..diagnostics import Problem

_INT32 = range(-(2**31), 2**31)
_INT8_LOW, _INT8_HIGH = -128, 127
LONGEST_SAFE_SUM = _INT32[-1] // _INT8_LOW**2
"""The most products of unknown int8 operands whose sum is sure to stay inside int32."""


class ColumnWeights(NamedTuple):
    """The sums of the positive and of the negative weights in one column of an int8 B."""

    positive: int
    negative: int

    def reach(self) -> tuple[int, int]:
        """The least and the greatest value that some A gives a partial sum of this column."""
        return (
            _INT8_LOW * self.positive + _INT8_HIGH * self.negative,
            _INT8_HIGH * self.positive + _INT8_LOW * self.negative,
        )


def saturation_problem(
    k: int, biases: Iterable[int] = (0,), weights: Iterable[ColumnWeights] | None = None
) -> Problem | None:
    """Whether some int8 operands take a sum out of int32. Without `weights`, B is unknown too."""
    any_weights = k * _INT8_LOW * _INT8_HIGH, k * _INT8_LOW**2
    reaches = repeat(any_weights) if weights is None else map(ColumnWeights.reach, weights)
    for column, (bias, reach) in enumerate(zip(biases, reaches, strict=False)):
        if outside := [bias + each for each in reach if bias + each not in _INT32]:
            start = f" from the bias {bias} of column {column}" * (bias != 0)
            message = (
                f"a sum of {k} products{start} can reach {outside[0]}, "
                "and the chip would saturate it to int32 in silence"
            )
            fix = "clamp the bias, or add it after the kernel" if bias else "split K"
            return faults.MAY_SATURATE(message, fix, note="a simulated run fails if it happens")
    return None
