"""The kinds of field that an instruction's description is made of."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple, NoReturn

from .. import faults
from ..diagnostics import Problem, alternatives
from .elements import Element
from .hardware import Space
from .registers import Register

REQUIRED: Any = object()
CARRIER = "Carrier*"
"""The C type of a pointer that is passed as one to its element's `carrier`."""


class Undecided(Exception):
    """A description asked for a value that is not known yet."""


class Pointer(NamedTuple):
    """The type of a pointer. Its address is not part of a call, so that calls repeat."""

    space: Space
    element: Element


@dataclass(eq=False)
class Field:
    name: str = field(init=False, default="")

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, call: object, owner: type) -> NoReturn:
        # Reached only when the call holds no value under this name.
        raise Undecided(self.name)


@dataclass(eq=False)
class Captured(Field):
    """A register that the call reads, as it stands when the call is issued."""

    register: Register
    when: Callable[[Any], object]


@dataclass(eq=False, kw_only=True)
class Operand(Field):
    c_type: str
    doc: str = ""
    default: Any = REQUIRED
    positional: bool = False
    """Whether the IR writes the operand without its name."""
    reserved: bool = False
    """Whether the operand appears in C only."""

    @property
    def legal(self) -> str:
        raise NotImplementedError

    def problem(self, value: Any) -> Problem | None:
        return None


@dataclass(eq=False, kw_only=True)
class PointerOperand(Operand):
    """A pointer. Its `c_type` is `T*`, `CARRIER`, `void*`, or `uint64_t` for a bare address."""

    spaces: tuple[Space, ...]
    elements: Collection[Element]
    min_alignment: int

    @property
    def legal(self) -> str:
        return f"in {alternatives(self.spaces)}"

    def alignment(self, space: Space) -> int:
        return max(self.min_alignment, space.alignment)

    def problem(self, value: Pointer) -> Problem | None:
        if value.space not in self.spaces:
            message = f"{self.name} is in {value.space}"
            return faults.WRONG_TYPE(message, f"pass an array {self.legal}")
        if value.element not in self.elements:
            message = f"{self.name} holds {value.element}"
            return faults.WRONG_TYPE(message, f"use {alternatives(self.elements)}")
        return None


@dataclass(eq=False, kw_only=True)
class Integer(Operand):
    low: int
    high: int

    @property
    def legal(self) -> str:
        return str(self.low) if self.low == self.high else f"in [{self.low}, {self.high}]"

    def problem(self, value: int) -> Problem | None:
        if self.low <= value <= self.high:
            return None
        message = f"{self.name} must be {self.legal}, got {value}"
        if self.reserved:
            return faults.OUT_OF_RANGE(message, "pass 0", note=f"{self.name} is reserved")
        fits = type(value) is int and 0 <= value < 1 << self.high.bit_length()
        note = "" if fits else "the chip would silently truncate it to the width of its field"
        return faults.OUT_OF_RANGE(message, f"keep {self.name} {self.legal}", note=note)


@dataclass(eq=False, kw_only=True)
class Flag(Operand):
    @property
    def legal(self) -> str:
        return "true or false"


@dataclass(eq=False, kw_only=True)
class Real(Operand):
    @property
    def legal(self) -> str:
        return "a normal float32, or zero"


@dataclass(eq=False, kw_only=True)
class Choice(Operand):
    """An enum. It is a `c_type` in the integer API and a `c_enum` in the typed one."""

    enum: type[IntEnum]
    c_enum: str
    c_prefix: str | None
    """Where the integer API has names too, what stands before each."""
    static: bool
    """Whether the operand selects an overload or a pipe, and so cannot be a run-time value."""

    @property
    def legal(self) -> str:
        return alternatives(each.name for each in self.enum)

    def problem(self, value: int) -> Problem | None:
        if any(value == each for each in self.enum):
            return None
        values = alternatives(f"{each.value} ({each.name})" for each in self.enum)
        return faults.OUT_OF_RANGE(f"{self.name} cannot be {value}", f"use {values}")


def pointer(
    *spaces: Space,
    of: Collection[Element] = tuple(Element),
    alignment: int = 1,
    c_type: str = "T*",
) -> Any:
    return PointerOperand(
        c_type=c_type, spaces=spaces, elements=of, min_alignment=alignment, positional=True
    )


def integer(
    c_type: str,
    low: int,
    high: int,
    unit: str,
    *,
    default: Any = REQUIRED,
    positional: bool = False,
) -> Any:
    return Integer(
        c_type=c_type, low=low, high=high, doc=unit, default=default, positional=positional
    )


def u16(unit: str, low: int = 0, high: int = 0xFFFF, *, default: Any = REQUIRED) -> Any:
    return integer("uint16_t", low, high, unit, default=default)


def reserved(c_type: str, *, default: int = 0) -> Any:
    return Integer(c_type=c_type, low=0, high=0, default=default, reserved=True)


def flag(doc: str, *, default: Any = REQUIRED, c_type: str = "bool") -> Any:
    return Flag(c_type=c_type, doc=doc, default=default)


def real(doc: str, *, default: Any = REQUIRED) -> Any:
    return Real(c_type="float", doc=doc, default=default)


def choice(
    enum: type[IntEnum],
    c_type: str,
    c_enum: str = "",
    *,
    default: Any = REQUIRED,
    c_prefix: str | None = None,
    static: bool = False,
    positional: bool = False,
) -> Any:
    return Choice(
        c_type=c_type,
        enum=enum,
        c_enum=c_enum or c_type,
        c_prefix=c_prefix,
        static=static,
        default=default,
        positional=positional,
    )


def captured(
    register: Register, when: Callable[[Any], object] = lambda _: True, *, init: bool = False
) -> Any:
    """A register that the call reads. `init` tells type checkers that it is no argument."""
    return Captured(register, when)


def is_word(operand: Operand) -> bool:
    """Whether the operand is 64 bits of fields, and not a number."""
    return isinstance(operand, Integer) and operand.high == 2**64 - 1


def operand_value(operand: Operand, value: Any) -> Any:
    """A number or a name as the description takes it. An illegal number stays as it is."""
    if isinstance(operand, Choice):
        if isinstance(value, str):
            return operand.enum[value]
        return next((each for each in operand.enum if each == value), value)
    if is_word(operand):
        return value % 2**64  # IR integers have no sign, and a word uses its top bit.
    return value
