"""Tests for the class of an op, where every op of a function is asked.

xDSL's ops are abstract classes, for which `isinstance` calls into Python once for each class that
it is given. These tests cost one lookup, however many classes they name.
"""

from collections.abc import Iterable
from typing import TypeVar, cast

from xdsl.ir import Operation

Op = TypeVar("Op", bound=Operation)


class OpKinds(frozenset[type[Operation]]):
    """A set of op classes."""

    def has(self, op: Operation) -> bool:
        """Whether the op is an instance of one of them."""
        return not self.isdisjoint(type(op).__mro__)


def of_kind(kind: type[Op], ops: Iterable[Operation]) -> list[Op]:
    """The ops that are instances of `kind`, in their order."""
    return cast("list[Op]", [op for op in ops if kind in type(op).__mro__])
