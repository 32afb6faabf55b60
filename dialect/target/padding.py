"""Finds padding along K that still holds an earlier tile, which an MX multiply would sum.

Padding that nothing ever wrote is undefined, and is followed like any undefined byte. In a buffer
that is used again it is defined, and only the order of the writes gives it away: the last 64 of K
begin with bytes of one load from GM, and end with bytes of an older one.
"""

from collections.abc import Iterable
from typing import NamedTuple

from .. import faults
from ..diagnostics import Location, Note, Problem
from .effects import Axis, overlap
from .hardware import BLOCK, FRACTAL, MX_PAIR
from .instruction import Instruction
from .instructions.loads_to_l0 import LoadFractals
from .instructions.loads_to_l1 import LoadToNz
from .instructions.multiply import MX_OPERAND_TYPES, MmadMx


class L1Write(NamedTuple):
    start: int
    run: int
    axes: tuple[Axis, ...]
    instruction: type[Instruction] | None
    location: Location


class Leftover(NamedTuple):
    """An operand in L0 whose last bytes along K are an earlier tile's."""

    depth: int
    """The elements along K that were loaded."""
    load: Location
    earlier_load: Location


class Tail(NamedTuple):
    """The addresses in L1 where the last 64 of K begin and end, in an operand's first line."""

    depth: int
    first: int
    last: int

    def leftover(self, newest_first: Iterable[L1Write]) -> Leftover | None:
        beginning: L1Write | None = None
        for write in newest_first:
            if _touches(write, self.last):
                if beginning and _is_load(beginning) and _is_load(write):
                    return Leftover(self.depth, beginning.location, write.location)
                return None
            if beginning is None and _touches(write, self.first):
                beginning = write
        return None


def tail_of(call: Instruction, source: int) -> Tail | None:
    """The tail of a load to L0 that may serve an MX multiply, and whose first byte is `source`."""
    if not isinstance(call, LoadFractals) or call.dst.element not in MX_OPERAND_TYPES:
        return None
    slabs, bits = call.result_shape[0], call.dst.element.bits
    depth = 8 * BLOCK * slabs // bits
    if depth % MX_PAIR:
        return None
    if call.transposes:
        return Tail(depth, source + BLOCK * (depth - MX_PAIR), source + BLOCK * (depth - 1))
    last = source + FRACTAL * call.src_stride * (slabs - 1)
    # A slab of fp4 is 64 deep, and the load from GM fills it with zeros.
    return Tail(depth, last - FRACTAL * call.src_stride, last) if bits == 8 else None


def padding_problem(call: Instruction, buffer: str, leftover: Leftover | None) -> Problem | None:
    if leftover is None or not isinstance(call, MmadMx) or call.k < leftover.depth:
        return None
    return faults.STALE_PADDING(
        f"{call.name} sums the padding of {buffer} along K, which holds an earlier tile",
        "zero L1 up to a multiple of 64 along K with fill_l1",
        Note(leftover.load, "this load ends before that"),
        Note(leftover.earlier_load, "the rest is from an earlier load, here"),
    )


def _touches(write: L1Write, address: int) -> bool:
    return overlap(address - write.start, write.run, write.axes, 1, ())


def _is_load(write: L1Write) -> bool:
    return write.instruction is not None and issubclass(write.instruction, LoadToNz)
