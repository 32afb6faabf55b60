"""Records runs of multiplies into one tile of L0C as few long matmuls on views of their sources."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple, cast

import numpy as np

from ...dialect.target.effects import Multiply
from ...dialect.target.elements import Element
from ...dialect.target.hardware import BLOCK, FRACTAL_ROWS
from ...dialect.target.instructions.multiply import Mmad
from ..machine.cube import sum_format
from ..machine.memory import Region
from ..machine.moves import Site
from ..machine.scales import note_use, undefined_lines
from ..machine.sums import Factor, SumFormat
from ..machine.views import View
from . import operations
from .builder import GraphBuilder, whole
from .contents import Contents, Memories
from .graph import Box, Gather, NeedsBytes, Value
from .patterns import UNKNOWN, ZERO, Mask, Pattern, Tags


class _Slice(NamedTuple):
    """One multiply's part of an operand."""

    depth: int
    codes: Contents
    scales: Contents | None = None
    unscaled_lines: tuple[int, ...] = ()


@dataclass
class _OpenSum:
    form: SumFormat
    tile: View
    start: Gather | None
    """What the slices are added to."""
    known: Mask | None
    """Which elements are known, unless all are."""
    a: list[_Slice] = field(default_factory=list[_Slice])
    b: list[_Slice] = field(default_factory=list[_Slice])
    depth: int = 0


class Sums:
    """The open sums of a launch. Each is cut where the run on bytes cuts it, for the same bits."""

    def __init__(self, memories: Memories, builder: GraphBuilder) -> None:
        self._memories, self._builder = memories, builder
        self._open: dict[Region, _OpenSum] = {}
        self._operands: dict[Hashable, tuple[Value, Mask | None]] = {}
        self._whole_tile = cache(_tile_pattern)

    def bind(
        self, site: Site, effect: Multiply, c: View, a: View, b: View, *more: View
    ) -> Callable[[], None]:
        call, form, read = cast(Mmad, site.plan.call), sum_format(site, a, b), self._memories.read
        start, scales = more[-1] if effect.start else None, more[: len(effect.scales)]
        if form.assumes_saturation_bit:
            raise NeedsBytes("a sum may depend on CTRL[48]")

        def slice_of(codes: View, lines: int, scales: View | None = None) -> _Slice:
            if scales is None:
                return _Slice(call.k, read(codes))
            note_use(site, scales, lines)
            return _Slice(call.k, read(codes), read(scales), undefined_lines(scales, lines))

        def multiply() -> None:
            total = self._open.get(c.region)
            if total is None or start is not c or total.form != form:
                total = self._start(form, c, start)
            elif form.ends_before(total.depth, call.k):
                self._settle(total)
            total.a.append(slice_of(a, call.m, *scales[:1]))
            total.b.append(slice_of(b, call.n, *scales[1:]))
            total.depth += call.k

        return multiply

    def close(self, region: Region) -> None:
        """Completes the open sums in a region, so that a read of it finds them."""
        for each in region.neighbours:
            if each in self._open:
                self._close(self._open.pop(each))

    def close_all(self) -> None:
        while self._open:
            self._close(self._open.popitem()[1])

    def _start(self, form: SumFormat, c: View, start: View | None) -> _OpenSum:
        self.close(c.region)
        total = known = None
        if start is c:
            total, known = self._memories.read(c).gather(_sums, form.a.rows, form.b.rows)
        elif start:
            total, known = self._memories.read(start).gather(_bias, form.b.rows)
        self._open[c.region] = opened = _OpenSum(form, c, total, known)
        return opened

    def _settle(self, total: _OpenSum) -> Value:
        form = total.form
        a, rows = self._operand(form, "a", total.a)
        b, columns = self._operand(form, "b", total.b)
        for known in (rows if rows is None else rows[:, None], columns):
            if known is not None:
                total.known = known if total.known is None else total.known & known
        operands = [a, b] if total.start is None else [a, b, total.start]
        size = form.a.rows * form.b.rows
        may_saturate = total.start is not None and form.a.element is Element.INT8
        (sums,) = self._builder.add(
            operations.Multiply(form, may_saturate), operands, size, 4 * size
        )
        total.start = whole(sums, (form.a.rows, form.b.rows), np.dtype(np.uint32))
        total.a, total.b, total.depth = [], [], 0
        return sums

    def _close(self, total: _OpenSum) -> None:
        sums = self._settle(total)
        (slabs, _), (pitch, _) = total.tile.window.axes
        shape = total.form.a.rows, total.form.b.rows
        known = None if total.known is None else np.broadcast_to(total.known, shape).tobytes()
        pattern = self._whole_tile(*shape, slabs, pitch, known)
        self._memories.write(total.tile, Contents(pattern, ((sums, 0),)))

    def _operand(
        self, form: SumFormat, side: str, slices: Sequence[_Slice]
    ) -> tuple[Value, Mask | None]:
        """The decoded operand, and which of its lines are known unless all are."""
        key = form, side, *slices
        if key not in self._operands:
            self._operands[key] = self._decoded(form, side, slices)
        return self._operands[key]

    def _decoded(
        self, form: SumFormat, side: str, slices: Sequence[_Slice]
    ) -> tuple[Value, Mask | None]:
        factor: Factor = getattr(form, side)
        lines, element = factor.rows, factor.element
        known_lines = np.ones(lines, np.bool_)

        def joined(parts: Sequence[tuple[Gather, Mask | None]]) -> Gather:
            for _, known in parts:
                if known is not None:
                    known_lines[~known.all((1, 2))] = False
            return _joined_along_k([gather for gather, _ in parts])

        size = element.bytes()
        operands = [
            joined([e.codes.gather(_lines, lines, element.bytes(e.depth), size) for e in slices])
        ]
        if scales := [e.scales.gather(_scale_lines, lines) for e in slices if e.scales]:
            operands.append(joined(scales))
            known_lines[[line for each in slices for line in each.unscaled_lines]] = False
        unknown = (*np.flatnonzero(~known_lines).tolist(),)
        depth = sum(each.depth for each in slices)
        # An operand is the same for each partner, whatever that one's size.
        operation = operations.DecodeOperand(
            form._replace(a=factor, b=factor), side, depth, unknown
        )
        value = self._builder.add_shared(operation, operands, lines * depth, 4 * lines * depth)
        return value, known_lines if unknown else None


def _joined_along_k(parts: Sequence[Gather]) -> Gather:
    """Arrays joined along their second axis. Boxes that continue each other become one."""
    pieces: list[tuple[Value, Box]] = []
    by_end: dict[Hashable, int] = {}
    length = 0
    for part in parts:
        for source, ((line, first, code), shape, offset, strides) in part.pieces:
            box = Box((line, length + first, code), shape, offset, strides)
            across = source, line, code, shape[::2], strides[::2]
            at = by_end.pop((across, length + first), len(pieces))
            if at < len(pieces) and (longer := _continued(pieces[at][1], box)):
                pieces[at] = source, longer
            else:
                at = len(pieces)
                pieces.append((source, box))
            by_end[across, length + first + shape[1]] = at
        length += part.shape[1]
    lines, _, codes = parts[0].shape
    return Gather((lines, length, codes), parts[0].dtype, (*pieces,))


def _continued(box: Box, following: Box) -> Box | None:
    """Two boxes that meet along their second axis as one, if their steps along it are even."""
    stride, rest = divmod(following.offset - box.offset, box.shape[1])
    if (
        rest
        or stride < 0
        or any(e.shape[1] > 1 and e.strides[1] != stride for e in (box, following))
    ):
        return None
    shape = box.shape[0], box.shape[1] + following.shape[1], box.shape[2]
    return box._replace(shape=shape, strides=(box.strides[0], stride, box.strides[2]))


def _lines(tags: Tags, lines: int, width: int, size: int) -> Tags:
    """An operand with the axes (line, slab, code). Nothing past `width` bytes of a line counts."""
    by_line = tags[:, :lines].transpose(1, 0, 2).copy()
    by_line.reshape(lines, -1)[:, width:] = ZERO
    return by_line.reshape(lines, -1, BLOCK // size, size)


def _scale_lines(tags: Tags, lines: int) -> Tags:
    """MX scales with the axes (line, pair, scale)."""
    return tags.transpose(0, 2, 1, 3).reshape(-1, tags.shape[1], 2, 1)[:lines]


def _sums(tags: Tags, rows: int, columns: int) -> Tags:
    return tags[:, :rows].transpose(1, 0, 2).reshape(rows, -1, 4)[:, :columns]


def _bias(tags: Tags, columns: int) -> Tags:
    return tags.reshape(1, -1, 4)[:, :columns]


def _tile_pattern(rows: int, columns: int, slabs: int, pitch: int, known: bytes | None) -> Pattern:
    """A matrix of sums in the layout of L0C, whose padding is undefined."""
    mask = None if known is None else np.frombuffer(known, np.bool_).reshape(rows, columns, 1)
    dense = Pattern.dense((rows, columns, 4), mask)
    tags = np.full((pitch, slabs * FRACTAL_ROWS, 4), UNKNOWN, np.int32)
    tags[:rows, :columns] = dense.tags
    return Pattern(tags.reshape(pitch, slabs, -1).transpose(1, 0, 2).copy(), dense.ends)
