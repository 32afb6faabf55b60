"""Run-time sizes in an FX graph, computed from the sizes of the graph's inputs."""

import operator
from typing import Any, cast

import torch
from torch.fx import Graph, Node

Size = int | torch.SymInt


def expression_of(size: Size) -> Any:
    """A size as an integer or a SymPy expression. Comparing these adds no guard to the graph."""
    return cast(Any, size).node.expr if isinstance(size, torch.SymInt) else size


def symbolic_shape(tensor: torch.Tensor) -> list[Any]:
    return [expression_of(each) for each in tensor.shape]


def _example_of(size: Size) -> int:
    """A size's value in the call that is being compiled, or 0 if it depends on data."""
    return int(cast(Any, size).node.hint or 0) if isinstance(size, torch.SymInt) else size


def example_shape(tensor: torch.Tensor) -> tuple[int, ...]:
    return tuple(_example_of(each) for each in tensor.shape)


def axis_order(tensor: torch.Tensor) -> list[int]:
    """The axes of a dense tensor, from the outermost in memory to the innermost."""
    shape, strides = example_shape(tensor), [_example_of(each) for each in tensor.stride()]
    return sorted(range(tensor.ndim), key=lambda axis: (-strides[axis], -shape[axis]))


class InputSizes:
    """Adds the nodes that compute a size from a graph's inputs, at the graph's insertion point."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._axes: dict[Any, tuple[Node, int]] = {}
        for node in graph.find_nodes(op="placeholder"):
            if isinstance(value := node.meta.get("val"), torch.Tensor):
                for axis, size in enumerate(symbolic_shape(value)):
                    if not _is_constant(size):
                        self._axes.setdefault(size, (node, axis))

    def build(self, size: Any) -> Node | int | None:
        """The value of an expression, or `None` if it is no sum of products of input sizes."""
        if _is_constant(size):
            return int(size)
        if size in self._axes:
            node, axis = self._axes[size]
            value = node.meta["val"].shape[axis]
            return self._add(torch.ops.aten.sym_size.int, (node, axis), value)
        if size.is_Add:
            return self._combine(operator.add, *size.as_two_terms())
        for factor in self._axes:
            if (rest := size / factor).as_numer_denom()[1] == 1:
                return self._combine(operator.mul, factor, rest)
        return None

    def _combine(self, operation: Any, *sizes: Any) -> Node | None:
        operands = tuple(self.build(each) for each in sizes)
        if None in operands:
            return None
        values = (each.meta["val"] if isinstance(each, Node) else each for each in operands)
        return self._add(operation, operands, operation(*values))

    def _add(self, target: Any, operands: tuple[Any, ...], value: Size) -> Node:
        node = self._graph.call_function(target, operands)
        node.meta["val"] = value
        return node


def _is_constant(size: Any) -> bool:
    return isinstance(size, int) or size.is_Integer


def read_sizes_from_inputs(graph: Graph) -> None:
    """Rewrites each read of a tensor's size, which would force a kernel to store that tensor."""
    sizes = InputSizes(graph)
    for node in graph.find_nodes(op="call_function", target=torch.ops.aten.sym_size.int):
        with graph.inserting_before(node):
            size = sizes.build(expression_of(node.meta["val"]))
        if isinstance(size, Node):
            node.replace_all_uses_with(size)
            graph.erase_node(node)
