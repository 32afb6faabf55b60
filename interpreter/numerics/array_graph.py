"""A graph of elementwise NumPy functions, evaluated with few fresh arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]

_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4)}


@dataclass(frozen=True, eq=False)
class Node:
    """An input, a constant, or a function of other nodes."""

    axes: frozenset[str] = frozenset()
    """Those of "mn" that it varies along."""
    function: Callable[..., Any] | None = None
    operands: tuple["Node", ...] = ()
    value: Any = None
    """A constant's value."""

    @property
    def is_full(self) -> bool:
        """Other nodes are as small as a row or a column."""
        return len(self.axes) == 2


class Graph:
    """Builds nodes, each after its operands. Equal ones are shared, and constants are folded."""

    def __init__(self) -> None:
        self._nodes: dict[object, Node] = {}

    def __call__(self, function: Callable[..., Any], *arguments: object) -> Node:
        """A pure function, which may return an operand. An argument that is no node is hashable."""
        if (key := (function, *arguments)) not in self._nodes:
            operands = tuple(e if isinstance(e, Node) else Node(value=e) for e in arguments)
            if all(each.value is not None for each in operands):
                with np.errstate(all="ignore"):
                    self._nodes[key] = Node(value=function(*(each.value for each in operands)))
            else:
                axes = frozenset(axis for each in operands for axis in each.axes)
                self._nodes[key] = Node(axes, function, operands)
        return self._nodes[key]

    def needed(self, results: Sequence[Node]) -> list[Node]:
        """The functions that the results depend on, in order."""
        nodes, live = [each for each in self._nodes.values() if each.function], set(results)
        for node in reversed(nodes):
            if node in live:
                live.update(node.operands)
        return [each for each in nodes if each in live]


class _Call(NamedTuple):
    """A node's function. The other fields are positions in the list of values."""

    function: Callable[..., Any]
    result: int
    operands: tuple[int, ...]
    dying: tuple[int, ...]
    """The operands that nothing reads later. The allocator hands out their cached memory next."""
    overwritten: int | None
    """One of those that can take the result."""


class Evaluation:
    """Computes some nodes of a graph from its inputs. It keeps no state between calls."""

    def __init__(self, graph: Graph, inputs: Sequence[Node], results: Sequence[Node]) -> None:
        nodes = graph.needed(results)
        users: dict[Node, list[Node]] = {each: [] for each in (*inputs, *results, *nodes)}
        for node in nodes:
            for operand in node.operands:
                users.setdefault(operand, []).append(node)
        at = {node: position for position, node in enumerate(users)}

        def call_of(node: Node) -> _Call:
            assert node.function
            dying = [
                each
                for each in node.operands
                if each.is_full and users[each][-1] is node and each not in results
            ]
            owned = (each for each in dying if all(map(_is_fresh, (each, *users[each]))))
            overwritten = next(map(at.get, owned), None) if _keeps_type(node.function) else None
            positions = (tuple(at[e] for e in each) for each in (node.operands, dying))
            return _Call(node.function, at[node], next(positions), next(positions), overwritten)

        self._constants = [each.value for each in users][len(inputs) :]
        self._calls = [*map(call_of, nodes)]
        self._results = [at[each] for each in results]

    def __call__(self, inputs: Sequence[Array], shape: Shape, out: Sequence[Array]) -> None:
        """Stores the low bits of each result's elements in its array of `out`."""
        values = [*inputs, *self._constants]
        with np.errstate(all="ignore"):
            _run(self._calls, values, shape)
        for array, position in zip(out, self._results, strict=True):
            _bits(array)[...] = _bits(values[position])


def _is_fresh(node: Node) -> bool:
    """Whether the node's array is sure to share no memory with an operand."""
    return isinstance(node.function, np.ufunc) or node.function is np.ndarray.astype


def _keeps_type(function: Callable[..., Any]) -> bool:
    """Whether the function can take `out`, and gives the type of its operands."""
    return isinstance(function, np.ufunc) and "ff->?" not in function.types


def _run(calls: Sequence[_Call], values: list[Any], shape: Shape) -> None:
    for function, result, operands, dying, overwritten in calls:
        arguments = [values[each] for each in operands]
        if overwritten is not None and values[overwritten].shape == shape:
            values[result] = function(*arguments, out=values[overwritten])
        else:
            values[result] = function(*arguments)
        for each in dying:
            values[each] = None


def _bits(array: Array) -> Array:
    return array.view(_UNSIGNED[array.itemsize])
