"""The nodes of a recorded launch, and the views through which they read each other's results."""

import itertools
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_serials = itertools.count()


class NeedsBytes(Exception):
    """Only a run on bytes can tell what the launch does, or what is wrong with it."""


class Value:
    """An array: a result of a node, a constant, or an argument as a phase of the launch finds it.

    A new phase begins where the launch goes back to bytes of GM that it has stored.
    """

    __slots__ = ("bytes", "node", "phase")

    def __init__(self, node: "Node | None" = None, phase: int = 0, size: int = 0) -> None:
        self.node, self.phase, self.bytes = node, phase, size


class Box(NamedTuple):
    """Some elements of an array, and where they lie in the bytes of a source."""

    corner: tuple[int, ...]
    shape: tuple[int, ...]
    offset: int
    strides: tuple[int, ...]

    @property
    def slices(self) -> tuple[slice, ...]:
        pairs = zip(self.corner, self.shape, strict=True)
        return tuple(slice(first, first + count) for first, count in pairs)


class Gather(NamedTuple):
    """An array made of boxes of other arrays, with zeros between them."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    pieces: tuple[tuple[Value, Box], ...]


Operand = Value | Gather


class Operation(Hashable, Protocol):
    """A pure function of several nodes at once. Nodes of equal operations may be batched."""

    @property
    def is_checked(self) -> bool:
        """Whether it looks for faults in its data, so that it must run though nothing reads it."""
        ...

    def __call__(self, count: int, /, *operands: Any, **_: Any) -> Sequence[Array]:
        """Each operand and result has an entry for each of `count` nodes."""
        ...


@dataclass(frozen=True)
class Store:
    """Writes a node's second operand to its first, which is a window of an argument."""


class Node:
    __slots__ = (
        *("operation", "operands", "size", "results"),
        *("serial", "phase", "producers", "is_shared"),
    )

    def __init__(
        self,
        operation: Operation | Store,
        operands: Sequence[Operand],
        size: int,
        results: Iterable[int],
    ) -> None:
        """`size` counts the elements that it works on, and `results` the bytes of each result."""
        self.operation, self.operands, self.size = operation, operands, size
        self.serial = next(_serials)
        sources = [each for each in operands if isinstance(each, Value)]
        sources += (value for e in operands if isinstance(e, Gather) for value, _ in e.pieces)
        self.producers = [each.node for each in sources if each.node]
        self.phase = max((each.phase for each in sources), default=0)
        self.results = [Value(self, self.phase, each) for each in results]
        self.is_shared = False
        """Many tiles may read it, and it reads only arguments and other shared nodes."""
