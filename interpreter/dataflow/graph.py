"""The nodes of a recorded launch, and the views through which they read each other's results."""

import itertools
import math
from collections.abc import Hashable, Iterable, MutableMapping, Sequence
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

    __slots__ = ("node", "phase")

    def __init__(self, node: "Node | None" = None, phase: int = 0) -> None:
        self.node, self.phase = node, phase

    @property
    def sources(self) -> "tuple[Value]":
        return (self,)

    def read(self, arrays: "Arrays") -> Array:
        return arrays[self]


Arrays = MutableMapping[Value, Array]


class Box(NamedTuple):
    """Some elements of an array, and where they lie in the bytes of a source."""

    corner: tuple[int, ...]
    shape: tuple[int, ...]
    offset: int
    strides: tuple[int, ...]

    @property
    def index(self) -> tuple[slice, ...]:  # pyright: ignore[reportIncompatibleMethodOverride]
        pairs = zip(self.corner, self.shape, strict=True)
        return tuple(slice(first, first + count) for first, count in pairs)


class Gather:
    """An array made of boxes of other arrays, with zeros between them."""

    __slots__ = ("_is_view", "dtype", "pieces", "shape")

    def __init__(
        self, shape: tuple[int, ...], dtype: np.dtype[Any], pieces: Sequence[tuple[Value, Box]]
    ) -> None:
        self.shape, self.dtype, self.pieces = shape, dtype, pieces
        self._is_view = len(pieces) == 1 and pieces[0][1].shape == shape

    @property
    def sources(self) -> list[Value]:
        return [source for source, _ in self.pieces]

    def read(self, arrays: Arrays) -> Array:
        views = [
            np.ndarray(box.shape, self.dtype, arrays[source], box.offset, box.strides)
            for source, box in self.pieces
        ]
        if self._is_view:
            return views[0]
        # Keeping the order of the source's axes saves transposing it here.
        like = views[0] if views else np.empty(0, self.dtype)
        gathered = np.zeros_like(like, shape=self.shape)
        for (_, box), view in zip(self.pieces, views, strict=True):
            gathered[box.index] = view
        return gathered


Operand = Value | Gather


class Operation(Hashable, Protocol):
    """A pure function. Nodes of equal operations may be computed as one batch."""

    @property
    def is_checked(self) -> bool:
        """Whether it looks for faults in its data, so that it must run though nothing reads it."""
        ...

    def __call__(self, batch: Sequence[Sequence[Array]], /) -> Iterable[Iterable[Array]]:
        """Takes the operands of each node, and gives the results of each."""
        ...


class Node:
    __slots__ = ("is_shared", "operands", "operation", "phase", "results", "serial", "size")

    def __init__(
        self,
        operation: Operation,
        operands: Sequence[Operand],
        shape: Sequence[int],
        results: int = 1,
    ) -> None:
        self.operation, self.operands, self.size = operation, operands, math.prod(shape)
        self.serial = next(_serials)
        self.phase = max((each.phase for each in self.sources), default=0)
        self.results = [Value(self, self.phase) for _ in range(results)]
        self.is_shared = False
        """Many tiles may read it, and it reads only arguments and other shared nodes."""

    @property
    def sources(self) -> list[Value]:
        return [source for operand in self.operands for source in operand.sources]

    @property
    def producers(self) -> "list[Node]":
        return [source.node for source in self.sources if source.node]
