"""Collects the nodes and constants of a launch as it is recorded."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, cast

import numpy as np

from .graph import Array, Box, Gather, Node, Operand, Operation, Value


class GraphBuilder:
    def __init__(self) -> None:
        self.constants: dict[Value, Array] = {}
        self.checked: list[Node] = []
        """The nodes that look for faults in their data."""
        self._shared: dict[Hashable, Value] = {}
        self._by_contents: dict[bytes, Value] = {}

    def constant(self, array: Array) -> Gather:
        value = self._by_contents.setdefault(array.tobytes(), Value())
        self.constants[value] = array
        return whole(value, array.shape, array.dtype)

    def add(
        self, operation: Operation, operands: Sequence[Operand], size: int, *results: int
    ) -> list[Value]:
        """Adds a node on `size` elements, whose results have these numbers of bytes."""
        node = Node(operation, operands, size, results)
        if operation.is_checked:
            self.checked.append(node)
        return node.results

    def add_shared(
        self, operation: Operation, operands: Sequence[Gather], size: int, result: int
    ) -> Value:
        """Adds a node unless an equal one exists, as it does for the tiles of one row or column."""
        key = operation, *operands
        if (value := self._shared.get(key)) is None:
            value = self._shared[key] = self.add(operation, operands, size, result)[0]
            node = cast(Node, value.node)
            node.is_shared = all(each.is_shared for each in node.producers)
        return value


def whole(value: Value, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Gather:
    """All of a value that is stored in row order."""
    strides = (dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    return Gather(shape, dtype, ((value, Box((0,) * len(shape), shape, 0, (*strides,))),))
