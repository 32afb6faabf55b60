"""Lists the ops of a function and tests their classes, as every pass does several times.

xDSL's ops are abstract classes, for which `isinstance` calls into Python once for each class that
it is given. These tests cost one lookup, however many classes they name. xDSL's `walk` passes each
op up through three generators for each level of nesting.
"""

from collections.abc import Callable, Iterable
from typing import TypeVar, cast

from xdsl.ir import Operation

Op = TypeVar("Op", bound=Operation)


def ops_under(
    root: Operation, enters: Callable[[Operation], bool] | None = None
) -> list[Operation]:
    """`root.walk()` as a list. Of the inner ops, only those that `enters` accepts are entered."""
    ops = [root]

    def add_regions(holder: Operation) -> None:
        for block in (block for region in holder.regions for block in region.blocks):
            op = block.first_op
            while op is not None:
                ops.append(op)
                if op.regions and (enters is None or enters(op)):
                    add_regions(op)
                op = op.next_op

    add_regions(root)
    return ops


class OpKinds(frozenset[type[Operation]]):
    """A set of op classes."""

    def has(self, op: Operation) -> bool:
        """Whether the op is an instance of one of them."""
        return not self.isdisjoint(type(op).__mro__)


def of_kind(kind: type[Op], ops: Iterable[Operation]) -> list[Op]:
    """The ops that are instances of `kind`, in their order."""
    return cast("list[Op]", [op for op in ops if kind in type(op).__mro__])
