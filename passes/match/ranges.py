"""Bounds on the numbers that a term can be."""

import math
import operator
from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any

from xdsl.dialects.builtin import IndexType, IntegerType

from ...dialect.analysis.affine import high_of, low_of
from .columns import Columns
from .terms import Apply, Position, Term, bits_of

_MONOTONE: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("arith.extsi", "arith.trunci", "arith.index_cast"), round),
    **dict.fromkeys(("arith.fptosi", "math.roundeven"), round),
    **dict.fromkeys(("arith.maxsi", "arith.maximumf", "arith.maxnumf"), max),
    **dict.fromkeys(("arith.minsi", "arith.minimumf", "arith.minnumf"), min),
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
}


class Ranges:
    def __init__(self, columns: Columns | None = None) -> None:
        self._columns = columns or Columns(0, 1)
        self.of = cache(self._range)
        """The least and the greatest value of a term that is no NaN. Integers count as signed."""

    def fits_i32(self, term: Term, times: int = 1) -> bool:
        low, high = self.of(term)
        return low * times >= -(2**31) and high * times < 2**31

    def is_unsigned(self, term: Term) -> bool:
        """Whether the source means an i8 as a number in [0, 255]."""
        if not isinstance(term, Apply) or term.name not in ("arith.trunci", "arith.fptoui"):
            return False
        low, high = self.of(term.operands[0])
        return term.name == "arith.fptoui" or 0 <= low <= 127 < high <= 255

    def _range(self, term: Term) -> tuple[float, float]:
        if numbers := self._columns.numbers(term):
            return min(numbers), max(numbers)
        if isinstance(term, Position):
            return low_of(term.value), high_of(term.value)
        limit = 1 << bits_of(term) - 1 if isinstance(term.type, IntegerType | IndexType) else 2**128
        if isinstance(term, Apply) and term.name == "arith.extui":
            return 0, (1 << bits_of(term.operands[0])) - 1
        if isinstance(term, Apply) and (compute := _MONOTONE.get(term.name)):
            ranges = list(map(self.of, term.operands))
            if all(math.isfinite(end) for each in ranges for end in each):
                corners = [compute(*each) for each in product(*ranges)]
                if -limit <= min(corners) and max(corners) < limit:
                    return min(corners), max(corners)
        return -limit, limit - 1
