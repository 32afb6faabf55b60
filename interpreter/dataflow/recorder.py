"""Semantics for the machine that move no bytes, and build the launch's graph instead."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial, reduce
from typing import cast

import numpy as np

from ...dialect.target import effects
from ...dialect.target.effects import Effect, Window
from ...dialect.target.elements import Element
from ...dialect.target.hardware import SCALE_SPACES
from ...dialect.target.instructions.copy_out import CopyL0c
from ...dialect.target.instructions.vector import VectorFunction
from ...dialect.target.lanes import REDUCTIONS
from ..machine.copy_out import Conversion, entries_of
from ..machine.memory import Memory
from ..machine.moves import Site, atomic_type
from ..machine.semantics import Semantics, Step
from ..machine.sums import Accumulators
from ..machine.views import View, geometry_of
from . import operations
from .builder import GraphBuilder
from .contents import Contents, Memories, by_byte, by_item, bytes_of
from .graph import NeedsBytes, Operand, Value
from .patterns import UNKNOWN, ZERO, Mask, Pattern, Tags
from .schedule import Schedule
from .sums import Sums


class Recorder(Semantics):
    def __init__(self, arguments: Sequence[Memory]) -> None:
        self._memories, self._builder = Memories(arguments), GraphBuilder()
        self._sums = Sums(self._memories, self._builder)
        self._patterns: dict[Hashable, Pattern] = {}

    def schedule(self) -> Schedule:
        """The graph of a launch that has ended."""
        return Schedule(self._memories, self._builder)

    def bind(self, site: Site, effect: Effect, dst: View, *reads: View) -> Step:
        if isinstance(effect, effects.Multiply):
            return self._sums.bind(site, effect, dst, *reads)
        compute = self._result_of(site, effect, dst, *reads)
        if dst.manner.atomic:
            compute = partial(self._added, atomic_type(site), dst, compute)
        return lambda: self._write(dst, compute())

    def _result_of(
        self, site: Site, effect: Effect, dst: View, *reads: View
    ) -> Callable[[], Contents]:
        match effect:
            case effects.Copy():
                return partial(self._memories.read, *reads)
            case effects.Fill():
                return partial(self._filling, effect)
            case effects.Widen():
                return partial(self._widen, effect.element, dst, *reads)
            case effects.TransposeNibbles():
                return partial(self._transpose_nibbles, dst, *reads)
            case _:
                if site.plan.assumes_saturation_bit:
                    raise NeedsBytes("a result may depend on CTRL[48]")
                conversion = Conversion.of(cast(CopyL0c, site.plan.call))
                return partial(
                    self._convert, operations.Convert(conversion, len(reads) > 1), dst, *reads
                )

    def bind_function(self, site: Site, views: Mapping[str, View]) -> Step:
        return partial(self._run_function, cast(VectorFunction, site.plan.call), views)

    def complete_sums(self, accumulators: Accumulators) -> None:
        self._sums.close_all()

    def _write(self, dst: View, contents: Contents) -> None:
        self._memories.write(dst, contents)
        if dst.array.space in SCALE_SPACES.values():
            dst.set_defined()  # The machine follows the expiry of scales by their marks.

    def _added(self, element: Element, dst: View, compute: Callable[[], Contents]) -> Contents:
        held, added = (
            e.known(_elements, dst.window, element.bytes())
            for e in (self._memories.read(dst), compute())
        )
        size, operation = math.prod(held.shape), operations.AtomicAdd(element)
        (value,) = self._builder.add(operation, [held, added], size, bytes_of(dst.window))
        return self._result(dst, value, None)

    def _filling(self, fill: effects.Fill) -> Contents:
        item = b"" if fill.value is None else fill.value.to_bytes(8, "little")[: fill.width]
        key = fill.dst, fill.value, fill.width
        if key not in self._patterns:
            pattern = Pattern.filled(fill.dst, ZERO if item else UNKNOWN)
            if any(item):
                repeated = np.resize(np.arange(len(item), dtype=np.int32), pattern.tags.shape)
                pattern = Pattern(repeated, (len(item),))
            self._patterns[key] = pattern
        if not any(item):
            return Contents(self._patterns[key])
        ((constant, _),) = self._builder.constant(np.frombuffer(item, np.uint8)).pieces
        return Contents(self._patterns[key], ((constant, 0),))

    def _widen(self, element: Element, dst: View, src: View) -> Contents:
        codes, known = self._memories.read(src).gather(by_item)
        size = math.prod(codes.shape)
        value = self._builder.add_shared(operations.Widen(element), [codes], size, 4 * size)
        return self._result(dst, value, known)

    def _transpose_nibbles(self, dst: View, src: View) -> Contents:
        squares, known = self._memories.read(src).gather(by_byte)
        if known is not None:
            known = (known[..., 0::2, :] & known[..., 1::2, :]).swapaxes(-1, -2).repeat(2, axis=-2)
        size = math.prod(squares.shape)
        value = self._builder.add_shared(operations.TransposeNibbles(), [squares], size, size)
        return self._result(dst, value, known)

    def _convert(
        self, operation: operations.Convert, dst: View, src: View, *tables: View
    ) -> Contents:
        self._sums.close(src.region)
        read = self._memories.read
        sums, known = read(src).gather(by_item)
        entries = [read(each).known(_table_entries, each.window) for each in tables]
        if known is not None and operation.conversion.result is Element.INT4:
            known = known[..., 0] & known[..., 1]
        size = math.prod(sums.shape)
        (value,) = self._builder.add(operation, [sums, *entries], size, bytes_of(dst.window))
        return self._result(dst, value, known)

    def _run_function(self, call: VectorFunction, views: Mapping[str, View]) -> None:
        operands: list[Operand] = []
        partly_known: dict[int, Mask] = {}
        for number, port in enumerate(call.inputs):
            if port.axes is None:
                scalar = np.array([[getattr(call, port.name)]]).astype(port.element.dtype_name)
                operands.append(self._builder.constant(scalar))
                continue
            lanes, known = self._memories.read(views[port.name]).gather(_rows, port.element.bytes())
            operands.append(lanes)
            if known is not None:
                partly_known[number] = known
        program = call.program()
        if partly_known and (
            any(step.primitive in REDUCTIONS for step in program.steps)
            or any(port.element is Element.INT4 for port in call.ports_in_memory())
        ):
            raise NeedsBytes("a vector function mixes lanes, of which some may be undefined")
        operation = operations.RunVectorFunction(type(call), call.rows, call.columns)
        sizes = (bytes_of(views[port.name].window) for port in call.outputs)
        values = self._builder.add(operation, operands, call.rows * call.columns, *sizes)
        for port, result, value in zip(call.outputs, program.results, values, strict=True):
            known = None
            if partly_known and (feeding := program.inputs_of(result) & partly_known.keys()):
                known = reduce(np.logical_and, (partly_known[each] for each in feeding))
                known = np.broadcast_to(
                    known, (call.rows, call.columns if port.spans_columns else 1)
                )
            self._write(view := views[port.name], self._result(view, value, known))

    def _result(self, dst: View, value: Value, known: Mask | None) -> Contents:
        """An array that has the window's bytes in order. `known` covers all its elements."""
        key = dst.window, None if known is None else known.tobytes()
        if key not in self._patterns:
            shape = *geometry_of(dst.window).shape, dst.window.item
            if known is not None:
                known = known.repeat(value.bytes // known.size).reshape(shape)
            self._patterns[key] = Pattern.dense(shape, known)
        return Contents(self._patterns[key], ((value, 0),))


def _table_entries(tags: Tags, table: Window) -> Tags:
    return tags[entries_of(table)]


def _elements(tags: Tags, window: Window, size: int) -> Tags:
    return tags.reshape(*geometry_of(window).shape, -1, size)


def _rows(tags: Tags, size: int) -> Tags:
    """A port's window with the axes (row, lane)."""
    return tags.reshape(-1, tags.shape[-1] // size, size)
