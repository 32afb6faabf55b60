"""Collects the nodes and constants of a launch as it is recorded."""

from collections.abc import Hashable, Sequence

from .graph import Array, Gather, Node, Operand, Operation, Value


class GraphBuilder:
    def __init__(self) -> None:
        self.constants: dict[Value, Array] = {}
        self.checked: list[Node] = []
        """The nodes that look for faults in their data."""
        self._shared: dict[Hashable, list[Value]] = {}
        self._by_contents: dict[Hashable, Value] = {}

    def constant(self, array: Array) -> Value:
        value = self._by_contents.setdefault((array.dtype, array.shape, array.tobytes()), Value())
        self.constants[value] = array
        return value

    def add(
        self,
        operation: Operation,
        operands: Sequence[Operand],
        shape: Sequence[int],
        results: int = 1,
    ) -> list[Value]:
        node = Node(operation, operands, shape, results)
        if operation.is_checked:
            self.checked.append(node)
        return node.results

    def add_shared(
        self, operation: Operation, operands: Sequence[Gather], shape: Sequence[int]
    ) -> list[Value]:
        """Adds a node unless an equal one exists, as it does for the tiles of one row or column."""
        key = operation, *((each.shape, *each.pieces) for each in operands)
        if key not in self._shared:
            (value,) = self._shared[key] = self.add(operation, operands, shape)
            if node := value.node:
                node.is_shared = all(each.is_shared for each in node.producers)
        return self._shared[key]
