"""Adds tile ops to the kernel that is being written, and makes room for their tiles."""

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, cast

from xdsl.ir import SSAValue

from ..attributes import SpaceAttr
from ..diagnostics import choose_from
from ..mixed_fields import FieldError
from ..target.elements import Element
from ..tiles import AllocOp, Tile, TileOp
from .scalars import describe, integer
from .trace import current, misuse


def append(make: Callable[[], TileOp]) -> TileOp:
    """Adds a new op to the kernel. An operand of the wrong kind is the caller's mistake."""
    try:
        return current().append(make())
    except FieldError as error:
        raise misuse(error.message, error.fix) from None


def _setting(value: object, name: str) -> int | None:
    if value is None or isinstance(value, Integral):
        return None if value is None else int(value)
    raise misuse(f"{name}= cannot be {describe(value)}", "give a plain integer")


def allocate(
    name: str, shape: Sequence[int], kind: Element, memory: str, **options: Any
) -> SSAValue:
    """A new tile. In UB, one with no `buffers` is left to `ub_tiles.settle_ub_tiles`."""
    if not isinstance(cast(object, memory), str):
        raise misuse(f"the memory cannot be {describe(memory)}", 'give its name, such as "l1"')
    if memory not in SpaceAttr.keywords:
        raise misuse(f"there is no memory {memory!r}", choose_from(memory, SpaceAttr.keywords))
    sizes = [int(integer(e)) for e in shape] if isinstance(cast(object, shape), Sequence) else []
    if len(sizes) != 2 or min(sizes) < 1:
        raise misuse(f"a tile cannot have the shape {shape!r}", "give its rows and columns")
    options |= {each: _setting(options.get(each), each) for each in ("buffers", "mutex")}
    tile = Tile(sizes[0], sizes[1], kind, SpaceAttr.keywords[memory])
    result = append(lambda: AllocOp(tile, **options)).results[0]
    result.name_hint = name
    return result
