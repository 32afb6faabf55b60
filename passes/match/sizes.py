"""Which of a function's dynamic sizes are one and the same."""

from collections.abc import Hashable

from ...dialect.kernel import MAX_SIZE
from ..symbolic.linear import Value, unknown
from .arrays import Merged, equal


class SizesMerged(Exception):
    """Two sizes have turned out to be equal. What was worked out before has to be done again."""


class Sizes:
    def __init__(self) -> None:
        self._values: dict[Hashable, Value] = {}
        self.merged: Merged = {}

    def of(self, key: Hashable) -> Value:
        return self._values.setdefault(key, unknown(0, MAX_SIZE))

    def is_dynamic(self, size: Value) -> bool:
        """Whether it is an argument's `?`, and nothing made from one."""
        return not isinstance(size, int) and size in self._values.values()

    def require_equal(self, left: Value, right: Value) -> bool:
        """Makes it a condition on the arguments, if it is not known. False if it cannot be."""
        if equal(left, right):
            return True
        for old, new in ((right, left), (left, right)):
            if self.is_dynamic(old) and (isinstance(new, int) or self.is_dynamic(new)):
                self._values = {k: new if v == old else v for k, v in self._values.items()}
                raise SizesMerged
        return False
