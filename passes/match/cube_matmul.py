"""A contraction as the cube computes it, and what that leaves out: zero points and roundings."""

import math
from typing import Any, cast

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Operation

from ...dialect.analysis.saturation import ColumnWeights, saturation_problem
from ...dialect.constants import pattern_of
from ...dialect.target.elements import Element
from .axes import Axes
from .columns import Numbers
from .operands import Contraction, Operand
from .precision import keeps_f32, precision_of
from .terms import BeyondOneMatmul, Remarks, bits_of, is_power_of_two

INT8_LIMIT = 128


class CubeMatmul:
    """One reading of a contraction as A times B. Raises `BeyondOneMatmul` if it needs more."""

    def __init__(self, contraction: Contraction, axes: Axes) -> None:
        self.total, self.multiply, self.axes = contraction.total, contraction.multiply, axes
        self.accumulator, self.columns = contraction.accumulator, axes.as_columns(self.total)
        self.is_integer = self.multiply.name == "arith.muli"
        """Whether the source, and not only the cube, sums integers."""
        self.scales = [each for operand in (axes.a, axes.b) for each in operand.scales]
        self.zero_point, other = map(self._zero_point, (axes.a, axes.b))
        if other or (self.zero_point and axes.b.load.source.argument):
            raise BeyondOneMatmul
        largest = (INT8_LIMIT + abs(self.zero_point)) * INT8_LIMIT
        self.largest_sum = largest * cast(int, self.total.size)
        for term, limit in ((self.multiply, largest), (self.total, self.largest_sum)):
            if self.is_integer and limit >= 1 << min(bits_of(term), 32) - 1 and bits_of(term) != 32:
                raise BeyondOneMatmul

    def _zero_point(self, operand: Operand) -> int:
        total = 0
        for step, other, sign in operand.shifts:
            number = self.columns.number(other)
            if number is None or number % 1 or abs(total + sign * number) > INT8_LIMIT:
                raise BeyondOneMatmul
            total += sign * int(number)
            if isinstance(step.type, IntegerType) and bits_of(step) < 16:
                raise BeyondOneMatmul
        return total

    def correction(self) -> Numbers:
        """What the zero point of A adds to the sums of each column."""
        if math.prod(cast("tuple[int, ...]", self.axes.b.load.source.shape[:-2])) > 1:
            raise BeyondOneMatmul
        return [-self.zero_point * (e.positive + e.negative) for e in self._column_weights()]

    def _column_weights(self) -> list[ColumnWeights]:
        """The column sums of a constant B. With batches, each is the most extreme among them."""
        import numpy as np  # Only here: compiling is otherwise without it.

        source = self.axes.b.load.source
        matrix = (1, *cast("tuple[int, ...]", source.shape))[-2:]
        data = pattern_of(cast(Any, source.origin)).expanded()
        weights = np.frombuffer(data, np.int8).reshape(-1, *matrix)
        along_k = 1 + self.axes.b_transposed
        positive = weights.clip(min=0).sum(along_k, dtype=np.int64).max(0)
        negative = weights.clip(max=0).sum(along_k, dtype=np.int64).min(0)
        return list(map(ColumnWeights, positive.tolist(), negative.tolist()))

    def saturation(self, biases: Numbers) -> Remarks:
        """A warning, if integer sums that start from these numbers can leave i32."""
        k, biases = cast(int, self.total.size), [int(each) for each in biases]
        problem = saturation_problem(k, biases) if self.accumulator is Element.INT32 else None
        if problem and not self.axes.b.load.source.argument:
            biases *= self.columns.count // len(biases)
            problem = saturation_problem(k, biases, self._column_weights())
        return [(self.total.op, problem)] if problem else []

    @property
    def narrow_sum(self) -> list[Operation]:
        """The ops of a float sum in under 32 bits, which the cube computes in f32 instead."""
        terms = (self.total, self.multiply)
        return [e.op for e in terms if e.type == self.total.type and bits_of(e) < 32]

    def skipped(self, *, sum_is_exact: bool) -> dict[Operation, str]:
        """The ops up to the sum whose roundings the cube does not make, and what each does."""
        if self.is_integer:
            return {}
        values = (self.columns.numbers(other) for _, other in self.scales)
        is_exact = all(each and all(map(is_power_of_two, each)) for each in values)
        narrow = [*self.axes.a.narrowings, *self.axes.b.narrowings]
        # 16 bits hold an int8, and bf16 also holds a power of two times what it held.
        rounding = [
            each
            for each in narrow
            if not isinstance(each.type, IntegerType)
            and (
                not precision_of(each)
                or (self.scales and not (is_exact and str(each.type) == "bf16"))
            )
        ]
        rounding += [each for each in (self.total, self.multiply) if bits_of(each) < 32]
        if not all(map(precision_of, rounding)):
            raise BeyondOneMatmul
        if self.accumulator is Element.INT32:
            what = "sums dequantised operands as floats, where the kernel sums exact integers"
            return {self.total.op: what} if rounding or not (is_exact and sum_is_exact) else {}
        skipped = {each.op: keeps_f32(each) for each in rounding}
        if not is_exact:
            skipped.setdefault(self.scales[0][0].op, "rounds an operand; the kernel scales the sum")
        return skipped
