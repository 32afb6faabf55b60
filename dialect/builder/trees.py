"""The trees behind a kernel's run-time integers and conditions, and the ops that compute them.

A *key* is a hashable tree: an SSA value, a number, a `Node`, or a pair of a term and a constant
that is added to it.
"""

from collections.abc import Generator, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from xdsl.dialects import arith, memref
from xdsl.ir import Operation, SSAValue

from ..scalars import INDEX, index_constant
from .trace import current


@dataclass(frozen=True)
class Node:
    op: type[Operation] | str
    """A string is a comparison's predicate."""
    operands: tuple[Hashable, ...]
    """Each is a value, a number, or a term with its constant."""

    @cached_property
    def _hash(self) -> int:
        return hash((self.op, self.operands))

    def __hash__(self) -> int:
        # Kept, or a value that is used twice at each step would take exponential time.
        return self._hash


def leaves_of(key: Any, seen: set[Hashable]) -> Generator[SSAValue]:
    """The SSA values in a tree, but for those under the subtrees in `seen`."""
    if isinstance(key, SSAValue):
        yield key
    elif isinstance(key, Node | tuple) and key not in seen:
        seen.add(cast(Hashable, key))
        for each in key.operands if isinstance(key, Node) else cast("tuple[Any, ...]", key):
            yield from leaves_of(each, seen)


def is_minimum(term: object, constant: int) -> bool:
    return isinstance(term, Node) and term.op is arith.MinSIOp and constant == 0


def distance_between(start: Any, stop: Any) -> int | None:
    """The most that the key `stop` is past the key `start`, if their trees show it."""
    (base, first), (term, last) = ((None, e) if isinstance(e, int) else e for e in (start, stop))
    if base == term:
        return last - first
    if is_minimum(term, last):
        known = (distance_between(start, each) for each in cast(Node, term).operands)
        return min((each for each in known if each is not None), default=None)
    return None


def write_ops(key: Any, written: dict[Hashable, SSAValue]) -> SSAValue:
    """Appends the ops that compute a key. `written` has the subtrees that have theirs."""
    if isinstance(key, SSAValue):
        return cast(SSAValue, key)
    if key in written:
        return written[key]
    if isinstance(key, int):
        op = index_constant(key)
    elif not isinstance(key, Node):
        value = write_ops(Node(arith.AddiOp, key) if key[1] else key[0], written)
        value.name_hint = value.name_hint or current().names.get(key)
        return value
    else:
        op = _op_of(key, [write_ops(each, written) for each in key.operands])
    written[key] = current().append(op).results[0]
    return written[key]


def _op_of(node: Node, operands: list[SSAValue]) -> Operation:
    if isinstance(node.op, str):
        return arith.CmpiOp(operands[0], operands[1], node.op)
    if node.op is memref.LoadOp:
        return memref.LoadOp.get(operands[0], operands[1:])
    type_ = operands[0].type if node.op in (arith.AndIOp, arith.OrIOp) else INDEX
    return node.op.create(operands=operands, result_types=[type_])
