"""Lazy tensors and memrefs: the term of an element is built only when it is asked for."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, cast

from xdsl.dialects import func, scf
from xdsl.ir import Operation

from ...dialect.analysis.affine import Affine, Value, minimum
from ...dialect.analysis.solver import at_most, equal
from ...dialect.upstream.scf import ForallOp
from .positions import Positions
from .terms import BAD_TILING, NO_MATMUL, Indices, Load, Node, Refusal, Source, Term, flattened

Elements = Callable[[Indices], Term]


class AxisRange(NamedTuple):
    start: Value
    size: Value


Window = tuple[AxisRange, ...]


class Layer(NamedTuple):
    """One write of `op` to an array. `at` takes indices of the array, not of the window."""

    window: Window
    at: Elements
    op: Operation


def whole(shape: Indices) -> Window:
    return tuple(AxisRange(0, size) for size in shape)


def refusing(refusal: Refusal) -> Elements:
    """Elements that raise `refusal` when read, so an unused array is no error."""

    def at(_: Indices) -> Term:
        raise refusal

    return at


def least(left: Value, right: Value) -> Value:
    """The minimum of two values, as the same expression however it was written."""
    gap = right - left
    if isinstance(gap, Affine) and gap.terms[-1][1] > 0:
        left, gap = right, -gap
    return left + minimum(0, gap)


def _covers(outer: Window, inner: Window) -> bool:
    return outer == inner or all(
        at_most(a.start, b.start) and at_most(b.start + b.size, a.start + a.size)
        for a, b in zip(outer, inner, strict=True)
    )


class Pieced(Exception):
    """An element of an array that was written in pieces is needed. Only memory can join those."""

    def __init__(self, node: Node, layers: tuple[Layer, ...]) -> None:
        self.node, self.layers = node, layers


class Array(Protocol):
    @property
    def shape(self) -> Indices: ...

    @property
    def root(self) -> "Buffer": ...

    def read(self, window: Window) -> Elements:
        """A snapshot of a window's elements, which later writes do not change."""
        ...

    def write(self, layer: Layer) -> None: ...


class Result(NamedTuple):
    target: Source | None
    """The argument that it is written to, if it is not returned."""
    array: Array


@dataclass(eq=False)
class Buffer:
    """An array as layers of writes. The first is whole, and each hides a part of those before."""

    shape: Indices
    layers: tuple[Layer, ...]
    _joined: dict[tuple[Layer, ...], Node] = field(default_factory=dict[tuple[Layer, ...], Node])

    @classmethod
    def of(cls, shape: Indices, at: Elements, op: Operation) -> "Buffer":
        return cls(shape, (Layer(whole(shape), at, op),))

    @property
    def root(self) -> "Buffer":
        return self

    @property
    def holds_argument(self) -> bool:
        """Whether this is an argument of the function that nothing has written."""
        return all(isinstance(each.op, func.FuncOp) for each in self.layers)

    def copy(self) -> "Buffer":
        return Buffer(self.shape, self.layers)

    def read(self, window: Window) -> Elements:
        top = self.layers[-1]
        if len(self.layers) == 1 or _covers(top.window, window):
            return top.at
        if pieces := self.pieces:
            return pieces.at
        message = f"{top.op.name} writes {_text(top.window)}, but {_text(window)} is needed"
        fix = "cover each axis with one loop from 0 to its size, and shorten the last tile"
        return refusing(Refusal(top.op, BAD_TILING, message, f"{fix} with affine.min"))

    @property
    def pieces(self) -> Node | None:
        """The array as it is now, if ops wrote parts of it. A loop that writes a part has a gap."""
        layers = self.layers
        if len(layers) == 1 or any(_is_in_a_loop(each.op) for each in layers[1:]):
            return None

        def compute(_: Indices) -> Term:
            raise Pieced(self._joined[layers], layers)

        return self._joined.setdefault(layers, Node(layers[-1].op, self.shape, compute))

    def write(self, layer: Layer) -> None:
        first, *others = self.layers
        if all(
            span.start == 0 and equal(span.size, size)
            for span, size in zip(layer.window, self.shape, strict=True)
        ):
            self.layers = (layer,)
        else:
            kept = (each for each in others if not _covers(layer.window, each.window))
            self.layers = (first, *kept, layer)


def _is_in_a_loop(op: Operation | None) -> bool:
    return op is not None and (
        isinstance(op, scf.ForOp | ForallOp) or _is_in_a_loop(op.parent_op())
    )


def _text(window: Window) -> str:
    ends = (
        [str(each) if isinstance(each, int) else "?" for each in (start, start + size)]
        for start, size in window
    )
    return f"[{', '.join(map(':'.join, ends))}]"


@dataclass(frozen=True)
class Slice:
    """A window of `parent`. Its axis i is the parent's `axes[i]`; the others have size 1."""

    parent: Array
    window: Window
    axes: tuple[int, ...]

    @property
    def shape(self) -> Indices:
        return tuple(self.window[axis].size for axis in self.axes)

    @property
    def root(self) -> Buffer:
        return self.parent.root

    def _outer(self, window: Window) -> Window:
        spans = list(self.window)
        for axis, (start, size) in zip(self.axes, window, strict=True):
            spans[axis] = AxisRange(spans[axis].start + start, size)
        return tuple(spans)

    def read(self, window: Window) -> Elements:
        outer = self.parent.read(self._outer(window))

        def at(indices: Indices) -> Term:
            moved = [span.start for span in self.window]
            for axis, index in zip(self.axes, indices, strict=True):
                moved[axis] += index
            return outer(tuple(moved))

        return at

    def write(self, layer: Layer) -> None:
        def at(indices: Indices) -> Term:
            return layer.at(tuple(indices[axis] - self.window[axis].start for axis in self.axes))

        self.parent.write(Layer(self._outer(layer.window), at, layer.op))


@dataclass(frozen=True)
class Reshape:
    """A reshape of `parent`: the same elements in the same order."""

    parent: Array
    shape: Indices
    groups: tuple[tuple[Sequence[int], Sequence[int]], ...]
    """Each group is some axes of the parent, and the axes of this array that they become."""
    op: Operation
    positions: Positions

    @property
    def root(self) -> Buffer:
        return self.parent.root

    def read(self, window: Window) -> Elements:
        outer = self.parent.read(whole(self.parent.shape))
        is_argument = isinstance(self.parent, Buffer) and self.parent.holds_argument
        node = Node(self.op, self.parent.shape, outer)

        def at(indices: Indices) -> Term:
            if node.stored:
                reshaped = Source(node.stored.origin, self.shape)
                return Load(self.op, reshaped.type, reshaped, indices)
            return outer(self._converted(indices, self.shape, node.shape, 1, node, is_argument))

        return at

    def write(self, layer: Layer) -> None:
        if layer.window != whole(self.shape):
            message = f"{layer.op.name} writes a part of a reshaped memref"
            raise Refusal(layer.op, NO_MATMUL, message, "take the tiles from the memref itself")

        def at(indices: Indices) -> Term:
            return layer.at(self._converted(indices, self.parent.shape, self.shape, 0))

        self.parent.write(Layer(whole(self.parent.shape), at, layer.op))

    def _converted(
        self,
        indices: Indices,
        old: Indices,
        new: Indices,
        side: int,
        node: Node | None = None,
        by_address: bool = False,
    ) -> Indices:
        result: list[Value] = [0] * len(new)
        for group in self.groups:
            given, wanted = group[side], [axis for axis in group[1 - side] if new[axis] != 1]
            if not wanted:
                continue
            position = flattened(tuple(indices[i] for i in given), [old[i] for i in given])
            kept = [axis for axis in given if old[axis] != 1]
            key = position, tuple(old[i] for i in kept)
            self.positions.merged[key] = tuple(indices[i] for i in kept)
            sizes = tuple(new[axis] for axis in wanted)
            parts = self.positions.split(position, sizes, self.op, node, by_address)
            for axis, index in zip(wanted, parts, strict=True):
                result[axis] = index
        return tuple(result)


def product_of(sizes: Sequence[Value]) -> Value:
    return cast(Value, math.prod(cast("Sequence[int]", sizes)))
