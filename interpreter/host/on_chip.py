"""Lays out a launch's on-chip arrays, and finds the array behind a pointer.

A pointer into an array is `_TAGGED + (index << 32) + address`. It keeps its array through casts
and helpers, and no memory is mapped there. FB and bias addresses stay plain, because programs
compute with them.
"""

from ...dialect.diagnostics import Kind, Location, Note, Problem, Severity
from ...dialect.target import hazards
from ...dialect.target.hardware import RELU_AREA, Space, buffer_alignment, round_up
from ..machine import Address, Array, on_chip_array

RAW_ADDRESS = Kind("raw-address", Severity.WARNING, "Raw addresses share a memory with arrays.")

_TAGGED = 1 << 44
_SLOT = 1 << 32
_PLAIN = (Space.FB, Space.BT)
_RAW_LIMIT = 1 << 24
"""No process has memory of its own this low, so a smaller number is an on-chip address."""


class OnChip:
    def __init__(self) -> None:
        self._arrays: list[Array] = []
        self._at_file_scope = 0
        self._whole = {
            space: on_chip_array("", space, 0, space.capacity, Location("")) for space in Space
        }
        self._raw_uses: dict[Space, Location] = {}

    def declare(self, name: str, space: Space, size: int, alignment: int, at: Location) -> int:
        """`alignment` is all the requested powers of two, joined with bitwise or."""
        step = max(buffer_alignment(space), 1 << alignment.bit_length() >> 1)
        end = max((each.start + each.size for each in self._arrays_in(space)), default=0)
        array = on_chip_array(name, space, round_up(end, step), size, at)
        self._arrays.append(array)
        if space in _PLAIN:
            return array.start
        return _TAGGED + (len(self._arrays) - 1) * _SLOT + array.start

    def keep_for_every_launch(self) -> None:
        self._at_file_scope = len(self._arrays)

    def end_launch(self) -> None:
        del self._arrays[self._at_file_scope :]
        self._raw_uses.clear()

    def tagged(self, pointer: int) -> Address | None:
        index = (pointer - _TAGGED + _SLOT // 2) // _SLOT
        if not 0 <= index < len(self._arrays):
            return None
        array = self._arrays[index]
        return array, pointer - _TAGGED - index * _SLOT - array.start

    def raw(self, pointer: int, space: Space, at: Location) -> Address | None:
        if space is Space.GM or not is_raw(pointer):
            return None
        if space is Space.FB and pointer >= RELU_AREA:
            return self._whole[Space.FB_RELU], pointer - RELU_AREA
        if space not in _PLAIN:
            self._raw_uses.setdefault(space, at)
            return self._whole[space], pointer
        for array in self._arrays_in(space):
            if 0 <= pointer - array.start < array.size:
                return array, pointer - array.start
        return self._whole[space], pointer

    @property
    def overflows(self) -> bool:
        return any(map(_sticks_out, self._arrays))

    def problems(self) -> list[tuple[Location, Problem]]:
        found: list[tuple[Location, Problem]] = []
        for space in Space:
            arrays = self._arrays_in(space)
            if culprit := next(filter(_sticks_out, arrays), None):
                sizes = ((each.name, each.size) for each in arrays)
                need = arrays[-1].start + arrays[-1].size
                found.append((culprit.location, hazards.capacity(space, need, sizes)))
            if arrays and space in self._raw_uses:
                problem = RAW_ADDRESS(
                    f"a raw address in {space} may overlap the arrays that the compiler puts there",
                    "in each memory, use only arrays or only raw addresses",
                    Note(arrays[0].location, f"'{arrays[0].name}' is declared here"),
                )
                found.append((self._raw_uses[space], problem))
        return found

    def _arrays_in(self, space: Space) -> list[Array]:
        return [each for each in self._arrays if each.space is space]


def is_raw(pointer: int) -> bool:
    return abs(pointer) < _RAW_LIMIT


def _sticks_out(array: Array) -> bool:
    return array.start + array.size > array.space.capacity
