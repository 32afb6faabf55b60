"""What a core held at one moment: tiles with their layouts undone, and decoded registers."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...dialect.diagnostics import Location
from ...dialect.target.effects import BlockedMatrix, Window, runs_of
from ...dialect.target.elements import FP4, Element
from ...dialect.target.hardware import Space
from ...dialect.target.instruction import Instruction
from ...dialect.target.instructions.copy_out_settings import SetPrequant
from ...dialect.target.operands import PointerOperand
from ...dialect.target.registers import ATOMIC_TYPES, Register
from ..numerics import code_dtype, decode, unpack_config, unpack_int4
from .memory import Array, Memory

Values = np.ma.MaskedArray[Any, np.dtype[Any]]

_EDGE_ITEMS = 4
_SHOWN_WHOLE = 16


class Placement(NamedTuple):
    """Where a call takes a matrix to be."""

    array: Array
    memory: Memory
    offset: int
    layout: BlockedMatrix[int] | Window
    """A window stands in where the call describes no matrix; its innermost run is a row."""
    element: Element
    is_written: bool = True

    def whole_array(self) -> "Placement":
        """The whole array, in this layout."""
        layout, size = self.layout, self.array.size
        if isinstance(layout, Window) or layout.row == 0:
            layout = BlockedMatrix(0, size, 1, size)
        elif layout.pitch:
            width = size // layout.pitch * layout.row
            layout = layout._replace(rows=layout.pitch // layout.row, width=width)
        else:
            layout = layout._replace(rows=size // layout.row)
        return self._replace(offset=0, layout=layout)

    def addresses(self) -> NDArray[np.int64]:
        """The address of each byte, by row and column."""
        layout, start = self.layout, self.array.start + self.offset
        if isinstance(layout, Window):
            starts = runs_of(start + layout.offset, layout.axes[::-1])
            runs = np.add.outer(np.array(starts, np.int64), np.arange(layout.item))
            by_element = layout.axes and layout.item == self.element.bytes()
            return runs.reshape(-1, layout.axes[-1][0] * layout.item) if by_element else runs
        columns = np.arange(layout.width, dtype=np.int64)
        if layout.pitch:
            columns = columns // layout.row * layout.pitch + columns % layout.row
        return np.add.outer(start + layout.row * np.arange(layout.rows), columns)


@dataclass(frozen=True, eq=False)
class Tile:
    """A matrix in one buffer."""

    name: str
    space: Space
    offset: int
    """Bytes from the start of the buffer."""
    element: Element
    values: Values
    """Rows and columns, with undefined elements masked. Narrow floats are given as float32."""

    @classmethod
    def read(cls, placement: Placement) -> "Tile":
        array, memory, offset, _, element, _ = placement
        addresses = placement.addresses()
        addresses = addresses[:, : addresses.shape[1] // element.bytes() * element.bytes()]
        inside = addresses.clip(0, memory.data.size - 1)
        data, stale = np.ascontiguousarray(memory.data[inside]), inside != addresses
        if not memory.is_defined:
            stale |= memory.stale[inside] != 0
        if element is Element.INT4:
            values, mask = unpack_int4(data).view(np.int8) << 4 >> 4, stale.repeat(2, axis=1)
        elif element in FP4:
            values, mask = decode(unpack_int4(data), element), stale.repeat(2, axis=1)
        else:
            codes = data.view(code_dtype(element))
            is_native = element is not Element.HIF8 and hasattr(np, element.dtype_name)
            values = codes.view(element.dtype_name) if is_native else decode(codes, element)
            mask = stale.reshape(*codes.shape, element.bytes()).any(-1)
        return cls(array.name, array.space, offset, element, np.ma.MaskedArray(values, mask))

    def __str__(self) -> str:
        rows, columns = self.values.shape
        text = f"'{self.name}' in {self.space}" if self.name else str(self.space)
        text += f" from byte {self.offset}" if self.offset else ""
        text += f": {rows} x {columns} {self.element}"
        text += ", as [N, K]" if self.space is Space.L0B else ""
        if unwritten := np.count_nonzero(self.values.mask):
            text += f", {unwritten} unwritten (--)"
        if self.space is not Space.FB:
            return f"{text}\n{_table(self.values)}"
        config = unpack_config(np.asarray(self.values))
        for name, values in config._asdict().items():
            text += f"\n{name}:\n{_table(np.ma.MaskedArray(values, self.values.mask))}"
        return text


@dataclass(eq=False)
class Snapshot:
    """One visit to a line, as of the completion of its calls."""

    location: Location
    core: str
    visit: int
    call: str = ""
    """The last call of the visit that is shown, with its operands."""
    tiles: list[Tile] = field(default_factory=list[Tile])
    """One tile, or several if the line moves its data in pieces."""
    registers: dict[str, dict[str, object]] = field(default_factory=dict[str, dict[str, object]])
    """The fields of each register, decoded."""

    @property
    def values(self) -> Values:
        """The values of the only tile."""
        if len(self.tiles) != 1:
            raise ValueError(f"this visit has {len(self.tiles)} tiles, not one; see `tiles`")
        return self.tiles[0].values

    def __str__(self) -> str:
        lines = [f"{self.location}: {self.core}, visit {self.visit}", f"after {self.call}"]
        lines += (f"register {name}: {_listed(each)}" for name, each in self.registers.items())
        return "\n".join([*lines, *map(str, self.tiles)])

    __repr__ = __str__


def call_text(call: Instruction) -> str:
    return f"{call.name}({_listed(_numbers_of(call))})"


def register_fields(register: Register, held: object) -> dict[str, object]:
    """The fields of a register, as the hardware uses them."""
    if isinstance(held, SetPrequant):
        return unpack_config(held.word)._asdict()
    if isinstance(held, Instruction):
        return _numbers_of(held)
    if not isinstance(held, int):
        return {"value": "refused"}
    if register is Register.ATOMIC:
        return {"add": str(ATOMIC_TYPES.get(held, held or "off"))}
    return {"on": bool(held)}


def _numbers_of(call: Instruction) -> dict[str, object]:
    return {
        name: value.name if isinstance(value, Enum) else value
        for name, operand in call.operands.items()
        if not (operand.reserved or isinstance(operand, PointerOperand))
        if (value := vars(call).get(name)) is not None
    }


def _listed(fields: dict[str, object]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in fields.items())


def _table(values: Values) -> str:
    """Aligned rows and columns. A large matrix shows its corners."""

    def shown(count: int) -> list[int | None]:
        if max(values.shape) <= _SHOWN_WHOLE or count <= 2 * _EDGE_ITEMS:
            return [*range(count)]
        return [*range(_EDGE_ITEMS), None, *range(count - _EDGE_ITEMS, count)]

    rows, columns = map(shown, values.shape)
    cells = [
        ["..." if row is None or column is None else str(values[row, column]) for column in columns]
        for row in rows
    ]
    width = max((len(cell) for row in cells for cell in row), default=0)
    return "\n".join("  " + " ".join(cell.rjust(width) for cell in row) for row in cells)
