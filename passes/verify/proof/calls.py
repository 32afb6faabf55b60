"""One call with its operands and registers: what is wrong with it, and what it touches.

The operands may be `Number`s, so this serves symbolic and concrete runs alike.
"""

from collections.abc import Callable, Generator, Mapping
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Any, NamedTuple, cast

from xdsl.ir import Operation

from ....dialect.analysis.reaching import Reaching, Setters, reaching_settings, setters
from ....dialect.diagnostics import Note, Problem, Severity
from ....dialect.kernel import KernelFunction
from ....dialect.ops import OFFSET, InstructionOp, location_of
from ....dialect.target import hazards
from ....dialect.target.effects import Window
from ....dialect.target.hardware import MX_ADDRESS_RATIO, CoreKind, Cores, Space
from ....dialect.target.instruction import Instruction
from ....dialect.target.instructions.vector import VectorFunction
from ....dialect.target.operands import (
    Choice,
    Flag,
    Operand,
    Pointer,
    Undecided,
    is_word,
    operand_value,
)
from ....dialect.target.registers import CTRL_AT_LAUNCH, CTRL_FIELDS, Register, join_ctrl
from .evaluator import CoreId, Extent, MemrefValue, Path

FORGOTTEN = object()
"""In place of an operand that followed from an iteration of a loop that is over."""


class Template:
    """What an op's text fixes about its calls."""

    def __init__(self, op: InstructionOp, reaching: Callable[[CoreKind], Reaching]) -> None:
        self.op, self.known, self._reaching = op, op.known_call(), reaching
        self.instruction, self.arguments = type(self.known), op.arguments
        arguments, known = self.arguments, vars(self.known)
        self.open: list[Operand] = [
            each for name, each in self.instruction.operands.items() if name not in known
        ]
        self.open_arguments: list[Any] = [
            None if is_data(op, each.name) else arguments[each.name] for each in self.open
        ]
        self._pointers = [
            (arguments[each.name], arguments.get(each.name + OFFSET, 0))
            for each in self.instruction.pointers
        ]
        self._captured = [each.register for each in self.instruction.captures]
        self.evident = cache(self._evident)

    def _evident(self, core: CoreKind, kernel: Cores) -> list[Problem]:
        """The problems that the op's verifier and the placement check report."""
        return list(self.known.issued(core, kernel, {}).problems())

    def setters(self, register: Register, core: CoreKind) -> Setters:
        """The ops that may have set a register last, by control flow alone."""
        return setters(self._reaching(core).get(self.op, {}), register)

    def captured(self, registers: "Registers") -> "Registers":
        return {each: registers[each] for each in self._captured if each in registers}

    def operands(self, path: Path[Any]) -> tuple[Any, ...]:
        return tuple([path[each] for each in self.open_arguments])

    def references(self, path: Path[Any]) -> tuple[MemrefValue, ...]:
        bases = [(path[pointer], path[offset]) for pointer, offset in self._pointers]
        return tuple([MemrefValue(base.extent, base.offset + offset) for base, offset in bases])

    def call(self, operands: tuple[Any, ...], number: Callable[[Any], Any]) -> Instruction:
        values = dict(vars(self.known))
        for operand, value in zip(self.open, operands, strict=True):
            if isinstance(value, int | float):
                values[operand.name] = operand_value(operand, value)
            elif value not in (None, FORGOTTEN) and not is_word(operand):
                values[operand.name] = number(value)
        unknown = [each.name for each in self.open if each.name not in values]
        return self.known.partly_known(values, unknown)

    @cached_property
    def is_faulty(self) -> bool:
        return any(each.kind.severity is Severity.ERROR for each in self.known.problems())


def is_data(op: InstructionOp, operand: str) -> bool:
    """Whether an operand is a scalar input of a vector function, which no check depends on."""
    function = op.instruction
    return issubclass(function, VectorFunction) and any(e.name == operand for e in function.inputs)


def is_switch(operand: Operand) -> bool:
    """Whether an operand has to be a concrete number before its call can be described."""
    return isinstance(operand, Choice | Flag) or operand.name == "sub_blockid"


def templates_of(kernel: KernelFunction) -> Callable[[InstructionOp], Template]:
    return cache(partial(Template, reaching=cache(partial(reaching_settings, kernel))))


class Setting(NamedTuple):
    """What a register holds: the op that set it, and that op's open operands."""

    template: Template
    operands: tuple[Any, ...]


Registers = Mapping[Register, Setting]


def register_values(registers: Registers, number: Callable[[Any], Any]) -> dict[Register, object]:
    """Each register's value. A faulty setting is unknown, so that no second error follows."""
    values = dict(hazards.REGISTERS_AT_LAUNCH)
    for register, (template, operands) in registers.items():
        setter = template.call(operands, number)
        if template.is_faulty:
            setter = setter.partly_known({}, setter.operands)
        with suppress(Undecided):
            values[register] = setter.settings()[register]
    return values


def ctrl_of(registers: Registers) -> int:
    fields = {each: registers[each] for each in CTRL_FIELDS if each in registers}
    values = CTRL_AT_LAUNCH | register_values(fields, int)
    return join_ctrl(cast(dict[Register, int], {each: values[each] for each in CTRL_FIELDS}))


def exit_problems(registers: Registers) -> Generator[tuple[Operation, Problem]]:
    modes = {each: value for each, value in registers.items() if each in hazards.LASTING_MODES}
    with suppress(Undecided):
        for register, problem in hazards.modes_left_on(register_values(modes, lambda _: None)):
            yield registers[register].template.op, problem


class Touch(NamedTuple):
    """A window at its address."""

    window: Window
    extent: Extent
    base: Any
    """The byte address in its memory that the window's offset counts from."""
    writes: bool


def with_scales(
    call: Instruction, places: dict[str, tuple[Extent, Any]]
) -> dict[str, tuple[Extent, Any]]:
    """The extent and the address of each pointer, and of the MX scales that they imply."""
    return places | {
        name: (places[pointer][0].scales, places[pointer][1] // MX_ADDRESS_RATIO)
        for name, pointer in call.scale_pointers.items()
    }


class Call:
    def __init__(
        self,
        template: Template,
        operands: tuple[Any, ...],
        registers: Registers,
        core: CoreId,
        kernel: Cores,
        number: Callable[[Any], Any] | None = None,
    ) -> None:
        """`number` wraps each operand that is an affine expression."""
        number = number or (lambda value: value)
        self.template, self._registers, self._number = template, registers, number
        self._context = core[0], kernel
        self._bare = template.call(operands, number)
        self._values = register_values(registers, number)
        self.issued = self._issued_with(self._values)

    def _issued_with(self, values: Mapping[Register, object]) -> Instruction:
        return self._bare.issued(*self._context, {**CTRL_AT_LAUNCH, **values})

    @property
    def evident(self) -> list[Problem]:
        return self.template.evident(*self._context)

    @cached_property
    def problems(self) -> list[Problem]:
        """The call's problems that are not evident, with a note at each setting involved."""
        if not (self.template.open or self.issued.captures):
            return []
        unset = [each for each in self.issued.reads() if each not in self._values]
        found = [self._unset(each) for each in unset if each is not Register.KEEP_INF_NAN]
        for problem in self.issued.problems():
            if problem in self.evident:
                continue
            notes = [
                Note(location_of(setting.template.op), f"this sets {register.holds}")
                for register, setting in self._registers.items()
                if problem not in self._problems_without(register)
            ]
            found.append(problem._replace(notes=tuple(notes)))
        return found

    @property
    def is_faulty(self) -> bool:
        found = (*self.evident, *self.problems)
        return any(each.kind.severity is Severity.ERROR for each in found)

    def _unset(self, register: Register) -> Problem:
        others = self.template.setters(register, self._context[0])
        return hazards.unset_register(self.issued, register, map(location_of, filter(None, others)))

    def _problems_without(self, register: Register) -> list[Problem]:
        values = {each: value for each, value in self._values.items() if each is not register}
        return list(self._issued_with(values).problems())

    def bases(self, references: tuple[MemrefValue, ...]) -> Generator[tuple[str, Extent, Any]]:
        """Each pointer's name, its extent, and its offset into that, in bits."""
        for operand, (extent, offset) in zip(self.issued.pointers, references, strict=True):
            element = cast(Pointer, getattr(self.issued, operand.name)).element
            yield operand.name, extent, self._number(offset) * element.bits

    @cached_property
    def effects(self) -> list[Any]:
        return self.issued.nonempty_effects()

    @cached_property
    def pitches(self) -> dict[str, int]:
        return self.issued.pitches() if self.effects else {}

    def touches(self, references: tuple[MemrefValue, ...]) -> list[list[Touch]]:
        """For each effect, its destination and then its sources."""
        starts = {name: (e, e.start + bits // 8) for name, e, bits in self.bases(references)}
        bases = with_scales(self.issued, starts)

        def touch(window: Window, writes: bool) -> Touch:
            if isinstance(space := window.base, Space):
                table = Extent(
                    self.template.op.operands[0], str(space), space, 0, space.capacity, True
                )
                return Touch(window, table, 0, writes)
            return Touch(window, *bases[window.base], writes)

        # A multiply that accumulates makes one access to its tile, not two.
        return [
            [touch(each, each is effect.dst) for each in (effect.dst, *effect.reads)]
            for effect in self.effects
        ]

    def address_problems(
        self, references: tuple[MemrefValue, ...], touches: list[list[Touch]]
    ) -> Generator[Problem]:
        call = self.issued
        for operand, (name, extent, bits) in zip(
            call.pointers, self.bases(references), strict=True
        ):
            address, alignment = extent.start + bits // 8, operand.alignment(extent.space)
            if bits % 8 != 0:
                yield hazards.half_byte(name)
            elif touches and address % alignment != 0:
                yield hazards.misaligned(name, extent.space, alignment, address)
        if touches:
            starts = {name: e.start + bits // 8 for name, e, bits in self.bases(references)}
            yield from call.address_problems(starts)
        for window, extent, base, writes in (touch for group in touches for touch in group):
            first, end = (base - extent.start + each for each in (window.offset, window.end))
            size = self._number(extent.size)
            if first < 0 or end > size:
                span = f"{first} to {end - 1}"
                yield hazards.out_of_bounds(call.name, writes, extent.label, span, size)
