"""One matrix product with its epilogue, as the front ends hand it to the scheduler."""

from collections.abc import Iterable
from itertools import repeat
from typing import NamedTuple

from xdsl.dialects import func
from xdsl.ir import Operation, SSAValue

from ...dialect import faults
from ...dialect.diagnostics import Problem

_INT32 = range(-(2**31), 2**31)
_INT8_LOW, _INT8_HIGH = -128, 127


class Tiling(NamedTuple):
    """What a program that is already tiled asks for. Nothing stands for an axis left whole."""

    m: int | None
    n: int | None
    k: int | None
    rows_outermost: bool
    loop: Operation
    """Where a remark goes if the hardware cannot keep this."""
    k_innermost: bool = True


class Product(NamedTuple):
    """`out = epilogue(a @ b + bias)` on arguments of a kernel that has at most launch checks yet.

    The last two axes of an array are its matrix, and the others count batches. An operand with
    fewer axes than `out`, or with a batch axis of size 1, is shared. The epilogue's fields mean
    what they do in `ascend.tile.store`.
    """

    kernel: func.FuncOp
    source: Operation
    """The generated ops take its location."""
    a: SSAValue
    b: SSAValue
    out: SSAValue
    a_transposed: bool = False
    """Stored as [K, M]."""
    b_transposed: bool = False
    """Stored as [N, K]."""
    b_nz: bool = False
    """Stored as [N, K], in slabs."""
    out_transposed: bool = False
    a_flatten: int | None = None
    """The array is one matrix, whose rows are counted by this many axes."""
    b_flatten: int | None = None
    out_flatten: int | None = None
    bias: SSAValue | None = None
    scale: SSAValue | float | None = None
    scale_source: Operation | None = None
    """Where a remark on the scale goes."""
    offset: int = 0
    relu: bool = False
    mode: str | None = None
    accumulate: bool = False
    tiling: Tiling | None = None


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
            way_out = "clamp the bias, or add it after the kernel" if bias else "split K"
            return faults.MAY_SATURATE(message, f"{way_out}; a simulated run fails if it happens")
    return None
