"""A vector function as an instruction: its operands, its footprint and the rules on addresses.

The operands depend on the function, so each `ascend.vector` has a description of its own.
"""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, NamedTuple, cast

from ... import faults
from ...diagnostics import Problem
from ..costs import Cost
from ..effects import BlockedMatrix, Compute, Matrices, Window
from ..elements import Element
from ..hardware import BLOCK, Pipe, Space, round_up
from ..instruction import AIV_ONLY, Instruction, rule
from ..lanes import LANES, LaneProgram
from ..operands import Operand, PointerOperand, integer, real, u16
from ..vector_costs import program_cost


class Port(NamedTuple):
    """An input or output of a vector function."""

    name: str
    """`in0`, `out0` and so on."""
    element: Element
    axes: str | None
    """Those of "mn" that it varies along, or `None` for a scalar that is passed by value."""
    pitch: int = 0
    """The elements from one row to the next."""

    @property
    def spans_columns(self) -> bool:
        return "n" in (self.axes or "")

    @property
    def spans_rows(self) -> bool:
        return "m" in (self.axes or "")

    @property
    def pitch_bytes(self) -> int:
        return self.element.bytes(self.pitch)


@dataclass(eq=False, kw_only=True)
class _ElementPointer(PointerOperand):
    """Broadcast loads and stores of one lane need only their element's alignment."""

    def alignment(self, space: Space) -> int:
        return self.min_alignment


@dataclass(eq=False, kw_only=True)
class _LaneInteger(Operand):
    """An integer that is only data to the function, so that every value is legal."""

    @property
    def legal(self) -> str:
        return "an integer"


class VectorFunction(Instruction, family=True):
    """One fused vector function over `rows` x `columns` elements. Its outputs come first."""

    name = "vector"
    pipe = Pipe.V
    runs_on = AIV_ONLY
    inputs: ClassVar[Sequence[Port]]
    outputs: ClassVar[Sequence[Port]]

    rows: int = u16("rows")
    columns: int = integer("uint32_t", 0, 2**20, "elements of a row")

    @staticmethod
    def program() -> LaneProgram:
        """The function's arithmetic. It may be asked for only once the region has been checked."""
        raise NotImplementedError

    @classmethod
    def ports_in_memory(cls) -> list[Port]:
        return [each for each in (*cls.outputs, *cls.inputs) if each.axes is not None]

    def window(self, port: Port) -> Window:
        """The bytes that the function uses. Loads read further, into lanes that are dropped."""
        length = port.element.bytes(self.columns if port.spans_columns else 1)
        axes = ((self.rows, port.pitch_bytes),) if port.spans_rows else ()
        return Window(port.name, 0, length, axes)

    def effects(self) -> Generator[Compute]:
        if self.rows == 0 or self.columns == 0:
            return
        sources = tuple(self.window(each) for each in self.inputs if each.axes is not None)
        for output in self.outputs:
            yield Compute(self.window(output), sources)

    def matrices(self) -> Matrices:
        matrices: Matrices = {}
        for port in self.ports_in_memory():
            width = self.window(port).item
            row, rows = (port.pitch_bytes, self.rows) if port.spans_rows else (width, 1)
            matrices[port.name] = BlockedMatrix(0, row, rows, width)
        return matrices

    def cost(self) -> Cost:
        return program_cost(self.program(), self.rows, self.columns)

    @rule
    def rows_are_aligned(self) -> Problem | None:
        for port in self.ports_in_memory():
            step = BLOCK * 8 // port.element.bits
            if port.axes == "mn" and port.pitch % step and self.rows > 1:
                message = f"the pitch of {port.name} is {port.pitch}, so its rows are misaligned"
                return faults.MISALIGNED(message, f"use a multiple of {step}, which is 32 bytes")
        return None

    @rule
    def rows_are_disjoint(self) -> Problem | None:
        for port in self.outputs:
            if self.rows > 1 and port.pitch < (self.columns if port.spans_columns else 1):
                message = f"the rows of {port.name} overlap, since its pitch is {port.pitch}"
                return faults.SELF_OVERLAP(message, "make the pitch at least as long as a row")
        return None

    @rule
    def stores_whole_bytes(self) -> Problem | None:
        for port in self.outputs:
            if port.element is Element.INT4 and self.columns % 2 != 0:
                message = f"{port.name} holds int4, and a store cannot write half a byte"
                return faults.ILLEGAL_OPERANDS(message, "make columns even")
        return None

    def address_problems(self, addresses: Mapping[str, int]) -> Generator[Problem]:
        inputs = {number: each for number, each in enumerate(self.inputs) if each.axes is not None}
        for port in inputs.values():
            if addresses[port.name] + self._reach(port) > Space.UB.capacity:
                yield faults.OUT_OF_BOUNDS(
                    f"the last load of {port.name} reads a whole register, past the end of UB",
                    "leave 256 bytes free at the end of UB",
                )
        program = self.program()
        for index, (output, result) in enumerate(zip(self.outputs, program.results, strict=True)):
            # Only a register dependence orders a store after a load of the same bytes.
            feeding = [inputs[each] for each in program.inputs_of(result)]
            for other in (*inputs.values(), *self.outputs[:index]):
                distance = addresses[other.name] - addresses[output.name]
                may_share = other in feeding and _layout(other) == _layout(output)
                if self._overlap(output, other, distance) and not (may_share and distance == 0):
                    yield faults.SELF_OVERLAP(
                        f"{output.name} overlaps {other.name}, and nothing orders the accesses "
                        "inside a vector function",
                        "give it other bytes, or exactly those of an input that it is computed "
                        "from, with the same pitch and element size",
                    )

    def _reach(self, port: Port) -> int:
        """The end of the last load of an input, in bytes from its start."""
        last_row = (self.rows - 1) * port.pitch_bytes if port.spans_rows else 0
        if not port.spans_columns:
            return last_row + BLOCK
        # A load of int4 reads twice what it needs.
        spare = BLOCK if port.element is Element.INT4 else 0
        return last_row + round_up(self.columns, LANES) * port.element.bits // 8 + spare

    def _overlap(self, first: Port, second: Port, distance: int) -> bool:
        """Whether two ports may share a byte, when the second starts `distance` bytes later."""
        one, other = self.window(first), self.window(second)
        if distance >= one.end or distance + other.end <= 0:
            return False
        pitch = first.pitch_bytes
        if pitch and pitch == second.pitch_bytes:  # They may be different columns of one matrix.
            return distance % pitch < one.item or distance % pitch + other.item > pitch
        return True


def _layout(port: Port) -> object:
    return port.axes, port.pitch, port.element.bits


def _operand(port: Port) -> Operand:
    if port.axes is None:
        is_float = port.element is Element.F32
        return real("a scalar input") if is_float else _LaneInteger(c_type="int32_t")
    kind = PointerOperand if port.spans_columns else _ElementPointer
    alignment = port.element.bytes()
    return kind(c_type="T*", spaces=(Space.UB,), elements=(port.element,), min_alignment=alignment)


def describe(
    inputs: Sequence[Port], outputs: Sequence[Port], program: Callable[[], LaneProgram]
) -> type[VectorFunction]:
    """The description of the vector function with these ports and this arithmetic."""
    members: dict[str, Any] = {each.name: _operand(each) for each in (*outputs, *inputs)}
    members |= {"inputs": inputs, "outputs": outputs, "program": staticmethod(cache(program))}
    return cast(type[VectorFunction], type("Vector", (VectorFunction,), members, family=True))
