"""The calls of a Python kernel, each carried out at once."""

import builtins
import itertools
import sys
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Real
from types import FrameType, TracebackType
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ....dialect.builder.types import element_named
from ....dialect.habits import OWN_FUNCTIONS, advised, instead_of_type, scale_rows
from ....dialect.target.elements import FP4, Element
from ....dialect.target.quant import QuantMode, Scales, Scaling, modes_for
from ..cube import Epilogue, added, anything, converted, microscaled, multiply_add
from ..enclosures import Enclosure
from . import elementwise
from .arrays import Storage, Tile, View, operand_of, tile_from
from .totals import Cut, Origin, along, merged, require_uncut


class Settings(NamedTuple):
    scales: Scales
    keeps_bounds: bool
    """Each value is an interval that covers every order of a float sum, as a check needs."""


_settings: ContextVar[Settings] = ContextVar("eager")


@contextmanager
def running(settings: Settings) -> Generator[None]:
    token = _settings.set(settings)
    try:
        yield
    finally:
        _settings.reset(token)


def is_running() -> bool:
    return _settings.get(None) is not None


def _view(value: object) -> View:
    if isinstance(window := value.window if isinstance(value, Tile) else value, View):
        return window
    error = TypeError(f"expected a tile or a window of an argument, got a {type(value).__name__!r}")
    raise advised(error, OWN_FUNCTIONS * isinstance(value, np.ndarray))


def _new_tile(name: str, shape: Sequence[int], element: Element) -> Tile:
    unknown = anything(element)
    ends = unknown.ends if _settings.get().keeps_bounds else [np.zeros((), unknown.low.dtype)]
    planes = tuple(np.full(tuple(shape), each) for each in ends)
    return Tile.of(Storage(name, element, planes, store))


def alloc(shape: Sequence[int], dtype: Any, memory: str = "l0c", **placement: object) -> Tile:
    if (element := element_named(dtype)) is None:
        raise advised(TypeError(f"{dtype!r} is no element type"), instead_of_type(dtype))
    tile = _new_tile(f"the tile in {memory}", shape, element)
    storage = _view(tile).storage
    # Bounds already hold any value that a new tile may have.
    storage.extent, storage.is_filled = (0, 0), _settings.get().keeps_bounds
    return tile


def load(source: object, memory: str, *, scales: object = None, **placement: object) -> Tile:
    window = _view(source)
    values = window.read()
    asked = window.matrix_shape
    tile = _new_tile(f"{window.storage.name} in {memory}", asked, window.storage.element)
    storage = _view(tile).storage
    storage.fill(values)
    storage.origins, storage.chunks = window.storage.origins, window.chunks
    if scales is not None:
        if memory not in ("l0a", "l0b") or _view(scales).storage.element is not Element.E8M0:
            raise TypeError('scales are a window of e8m0, for a load to "l0a" or "l0b"')
        storage.scaled = microscaled(values, _view(scales).read().low, k_axis=int(memory == "l0a"))
    return tile


def _factors(*operands: View) -> list[Enclosure]:
    """The values of a multiply's operands, which are MX if either has scales or is fp4."""
    tiles = [each.storage for each in operands]
    if not any(each.scaled is not None or each.element in FP4 for each in tiles):
        return [each.read() for each in operands]
    for name, tile in zip("ab", tiles, strict=True):
        if tile.scaled is None:
            raise TypeError(f"this is an MX multiply, but {name} has no scales; give its load some")
    return [each.scaled for each in tiles if each.scaled is not None]


def mmad(acc: object, a: object, b: object, *, first: object, bias: object = None) -> None:
    total, (left, right) = _view(acc), _factors(_view(a), _view(b))
    (rows, depth), columns = (left.shape[0], min(left.shape[1], right.shape[0])), right.shape[1]
    left, right, element = (
        left.corner(rows, depth),
        right.corner(depth, columns),
        total.storage.element,
    )
    if holds(first) and rows and columns and not depth:
        raise IndexError("a sum starts with a window that has no element along K")
    total.storage.chunks = merged(along(_view(a).chunks, 0), along(_view(b).chunks, 1))
    if not holds(first):
        start = total.storage.read((slice(0, rows), slice(0, columns)))
    else:
        start = (
            Enclosure.of(np.zeros((1, 1)))
            if bias is None
            else _view(bias).read().corner(1, columns)
        )
    if _settings.get().keeps_bounds or not element.is_float:
        total.storage.fill(multiply_add(start, left, right, element))
        return
    with np.errstate(all="ignore"):
        sums = start.low + left.low.astype(np.float64) @ right.low.astype(np.float64)
        total.storage.fill(Enclosure.of(sums.astype(np.float32)))


def store(
    destination: object,
    source: object,
    *,
    scale: Any = None,
    offset: int | None = None,
    relu: bool = False,
    leaky_relu: float | None = None,
    mode: str | None = None,
    accumulate: bool = False,
) -> None:
    target = _view(destination)
    storage, element = target.storage, target.storage.element
    if isinstance(source, Real) or _view(source).storage.name != "the tile in l0c":
        if relu or accumulate or any(e is not None for e in (scale, offset, leaky_relu, mode)):
            raise TypeError("only an accumulator takes an epilogue; write it as arithmetic")
        source = _as_stored(source, target)
        if len(target.shape) == 1 and 1 not in source.shape:
            raise ValueError(f"a tile of shape {source.shape} is stored to a window of one axis")
        if target.is_whole and storage.name.endswith(" in ub"):
            _refill(storage, _view(source))
            return
        if len(target.shape) == 1 and _view(source).matrix_shape[1] == 1:
            target = View(storage, target.key, is_transposed=True)
    tile = _view(source)
    values = tile.T.read() if tile.is_transposed else tile.read()
    turned = target.is_transposed != tile.is_transposed
    key = target.cut(storage.planes[0].shape)
    room = np.atleast_2d(storage.planes[0][key]).shape
    room = room[:: -1 if turned else 1]
    require_uncut(tile.storage.origins, values.shape, room)
    values, storage.is_filled = values.corner(*room), True
    if not values.low.size:
        return
    if tile.storage.name == "the tile in l0c":
        is_row = isinstance(scale, View)
        if is_row and scale.matrix_shape[0] > 1:
            fix = scale_rows(tile.storage.element, element)
            raise advised(ValueError("scale= takes one entry for each column"), fix)
        factors = scale.read().low[0, : values.shape[1]] if is_row else scale
        chosen = (
            QuantMode[mode]
            if mode
            else _mode(tile.storage.element, element, scale is not None, is_row)
        )
        epilogue = Epilogue(chosen, factors, offset or 0, bool(relu), leaky_relu)
        values = converted(values, epilogue, element, _settings.get().scales)
    values = values.map(np.transpose) if turned else values
    sizes = iter(values.shape[-sum(isinstance(each, slice) for each in key) :])
    key = tuple(slice(e.start, e.start + next(sizes)) if isinstance(e, slice) else e for e in key)
    storage.write(
        key, added(storage.read(key).map(np.atleast_2d), values, element) if accumulate else values
    )
    ends = (each.stop if isinstance(each, slice) else each + 1 for each in key)
    storage.extent = tuple(map(max, storage.extent, ends))


def _refill(tile: Storage, source: View) -> None:
    """Replaces all that a tile in UB holds, and notes if that cuts a running total short."""
    before, origins = tile.extent, source.storage.origins
    tile.fill(source.read())
    tile.chunks = source.chunks
    if tile.origin not in origins:
        tile.origin = Origin()
    # Bounds are for checking a kernel that has compiled, whatever it leaves out.
    elif tile.extent != before and not _settings.get().keeps_bounds:
        tile.origin.cut = Cut(before, tile.extent, _variable_of(tile))
    tile.origins = origins and origins | {tile.origin}


def _variable_of(tile: Storage) -> str:
    """The outermost variable of the running calls that holds the tile, for a message."""
    for frame, _ in reversed([*traceback.walk_stack(None)]):
        for name, value in frame.f_locals.items():
            if (
                isinstance(value, Tile)
                and value.window is not None
                and value.window.storage is tile
            ):
                return f"'{name}'"
    return tile.name


def _as_stored(source: object, target: View) -> Tile:
    """A tile, a window or a number, in the destination's type."""
    element = target.storage.element
    if not isinstance(source, Real):
        return tile_from(elementwise.converted(operand_of(_view(source)), element))
    number, shape = elementwise.scalar(source, element), target.matrix_shape
    values = number.values.map(lambda each: np.broadcast_to(each, shape))
    return tile_from(number._replace(values=values, shape=shape))


def function(name: str, *operands: object) -> Tile:
    """`xa.exp`, `xa.maximum` or another function of each element."""
    return tile_from(elementwise.apply(name, *map(operand_of, operands)))


def in_f32(name: str, formula: Callable[[Any], Any], x: object) -> Tile:
    given = operand_of(_view(x))
    if not given.element.is_float:
        raise TypeError(f"xa.{name} takes floats; convert the tile with .astype")
    result = formula(tile_from(elementwise.converted(given, Element.F32)))
    return tile_from(elementwise.converted(operand_of(result), given.element))


def where(mask: object, chosen: object, otherwise: object) -> Tile:
    return tile_from(elementwise.where(*map(operand_of, (mask, chosen, otherwise))))


def _mode(source: Element, result: Element, has_scale: bool, is_row: bool) -> QuantMode:
    wanted = [Scaling.NONE] * (not has_scale) + [Scaling.PER_COLUMN if is_row else Scaling.SCALAR]
    found = (mode for each in wanted for mode in modes_for(source, result) if mode.scaling is each)
    if (mode := next(found, None)) is None:
        raise TypeError(f"no store {'scales' if has_scale else 'converts'} {source} to {result}")
    return mode


def barrier() -> None:
    """One thread runs all tiles in order, so there is nothing to wait for."""


def require(condition: object, message: str = "") -> None:
    if not holds(condition):
        raise ValueError(f"the arguments break a requirement{f': {message}' if message else ''}")


def holds(condition: object) -> bool:
    """Python's `~` makes -2 of True and -1 of False, and `&` and `|` keep their low bit right."""
    return bool(condition) and condition != -2


def range(start: int, stop: int | None = None, step: int = 1) -> builtins.range:
    return builtins.range(0, start, step) if stop is None else builtins.range(start, stop, step)


class _Origin(int):
    """The index of a grid of one axis. `for (i,) in ...` unpacks it as well."""

    def __iter__(self) -> Iterator[int]:
        yield int(self)

    def __getitem__(self, axis: int) -> int:
        return tuple(self)[axis]


def grid(extents: Any, steps: Any, *, blocks: int | None = None) -> Iterator[Any]:
    axes = zip(*(np.atleast_1d(each).tolist() for each in (extents, steps)), strict=True)
    for origin in itertools.product(*(builtins.range(0, size, step) for size, step in axes)):
        yield _Origin(*origin) if len(origin) == 1 else origin


class _Skip(BaseException):
    pass


class when:
    """A `with` block cannot decline to run, so a trace function raises at its first opcode."""

    def __init__(self, condition: object) -> None:
        self._holds = holds(condition)

    def __enter__(self) -> None:
        if self._holds:
            return
        self._frame = frame = sys._getframe(1)  # pyright: ignore[reportPrivateUsage]
        self._debugger = sys.gettrace(), frame.f_trace, frame.f_trace_opcodes
        frame.f_trace, frame.f_trace_opcodes = _skip, True
        sys.settrace(_ignore_calls)

    def __exit__(
        self, kind: type[BaseException] | None, error: object, stack: TracebackType | None
    ) -> bool:
        if not self._holds:
            tracer, self._frame.f_trace, self._frame.f_trace_opcodes = self._debugger
            sys.settrace(tracer)
        return kind is _Skip


def _ignore_calls(frame: FrameType, event: str, argument: object) -> None: ...


def _skip(frame: FrameType, event: str, argument: object) -> NoReturn:
    raise _Skip
