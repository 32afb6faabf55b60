"""Ops whose operands have names, and are each a literal or an SSA value."""

import re
from collections.abc import Collection, Container, Generator, Mapping
from enum import IntEnum
from typing import Self, cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    ArrayAttr,
    FloatAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    Signedness,
    StringAttr,
    f32,
    i1,
    i64,
)
from xdsl.ir import Attribute, Operation, OpResult, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer

from . import faults
from .diagnostics import Problem, choose_from
from .scalars import integer_attr
from .target.quant import float_bits, float_from_bits, float_text

Argument = SSAValue | int | float | str
"""A run-time value, or a literal. A `str` names a member of an enum."""

OFFSET = ".offset"
"""After a pointer's name, names the count of elements that is added to it."""

_NAMES = "operand_names"
_KEYWORD = re.compile(r"[A-Za-z_]\w*\s*=")
_WORD_TYPE = IntegerType(64, Signedness.UNSIGNED)


class NamedOperandsOp(Operation):
    """Literals are properties; the property `operand_names` names the SSA operands."""

    def __init__(self, arguments: Mapping[str, Argument]) -> None:
        values = {name: each for name, each in arguments.items() if isinstance(each, SSAValue)}
        properties = {
            name: attribute_of(each)
            for name, each in arguments.items()
            if not isinstance(each, SSAValue)
        }
        if values:
            properties[_NAMES] = ArrayAttr(map(StringAttr, values))
        super().__init__(operands=list(values.values()), properties=properties)

    @classmethod
    def of(cls, arguments: Mapping[str, Argument]) -> Self:
        """An op with these arguments, by their names in the IR. Only its verifier checks them."""
        op = cls.__new__(cls)
        NamedOperandsOp.__init__(op, arguments)
        return op

    @property
    def _operand_names(self) -> list[str]:
        # Cached by hand, since IRDL refuses a `cached_property` in a base class.
        if (kept := vars(self).get("_kept_names")) is None:
            names = self.properties.get(_NAMES)
            listed = cast(ArrayAttr, names).data if isinstance(names, ArrayAttr) else ()
            kept = vars(self)["_kept_names"] = [e.data for e in listed if isinstance(e, StringAttr)]
        return kept

    @property
    def arguments(self) -> dict[str, Argument]:
        """What the op was given, by name, without the defaults."""
        literals = {name: literal_of(each) for name, each in self.properties.items()}
        given = {name: each for name, each in literals.items() if each is not None}
        return given | dict(zip(self._operand_names, self.operands, strict=False))

    def argument(self, name: str) -> Argument | None:
        """One entry of `arguments`."""
        if name in self._operand_names:
            return self.operands[self._operand_names.index(name)]
        return literal_of(self.properties[name]) if name in self.properties else None

    def stray_problems(self, names: Collection[str], others: Container[str]) -> Generator[Problem]:
        """Whatever the op holds besides `names`, which users write, and `others`."""
        arguments, listed = self.arguments, self._operand_names
        if len(listed) != len(self.operands) or set(listed) & set(self.properties):
            yield faults.INVALID_IR(
                f"{_NAMES} must name each SSA operand once",
                "correct the list, or write the op's custom form",
            )
        strays = [name for name in self.properties if name not in arguments and name != _NAMES]
        strays += [name for name in arguments if name not in names and name not in others]
        for name in [*strays, *self.attributes]:
            fix = f"write '{name} = ...' among the operands" if name in names else ""
            message = f"{self.name} has no attribute '{name}'"
            yield faults.INVALID_IR(message, fix or choose_from(name, names))


def constant_of(value: Argument) -> int | float | str | None:
    """The literal itself, or the number that an `arith.constant` gives."""
    if type(value) is OpResult:  # Far quicker than `isinstance`, and nothing derives from these.
        return literal_of(value.op.value) if type(value.op) is arith.ConstantOp else None
    return None if isinstance(value, SSAValue) else value


def literal_of(attribute: Attribute) -> int | float | str | None:
    if (kind := type(attribute)) is IntegerAttr:
        number = cast(IntegerAttr, attribute)
        return bool(number.value.data) if number.type == i1 else number.value.data
    if kind is FloatAttr:
        return cast(FloatAttr, attribute).value.data
    return cast(StringAttr, attribute).data if kind is StringAttr else None


def attribute_of(literal: int | float | str) -> Attribute:
    if isinstance(literal, IntEnum):
        return StringAttr(literal.name)
    if isinstance(literal, str):
        return StringAttr(literal)
    if isinstance(literal, bool):
        return IntegerAttr.from_bool(literal)
    if isinstance(literal, float):
        return FloatAttr(float_from_bits(float_bits(literal)), f32)
    if not -(2**63) <= literal < 2**64:
        raise OverflowError("a number does not fit 64 bits")
    return integer_attr(literal, i64 if literal < 2**63 else _WORD_TYPE)


def is_integer(argument: Argument) -> bool:
    if isinstance(argument, SSAValue):
        return argument.type != i1 and isinstance(argument.type, IndexType | IntegerType)
    return type(argument) is int


def keyword_follows(parser: Parser) -> bool:
    return _KEYWORD.match(parser.lexer.input.content, parser.pos) is not None


def parse_argument(parser: Parser, *, as_float: bool = False) -> Argument:
    start = parser.pos
    if (use := parser.parse_optional_unresolved_operand()) is not None:
        # The syntax shows no types, so the value has to be known already.
        defined = parser.ssa_values.get(use.operand_name, ())
        if use.index >= len(defined):
            parser.raise_error(f"{use.span.text} is used before it is defined", start)
        return defined[use.index]
    if (truth := parser.parse_optional_boolean()) is not None:
        return truth
    if (name := parser.parse_optional_identifier()) is not None:
        return float(name) if as_float and name in ("inf", "nan") else name
    number = parser.parse_number(context_msg=", a name or a %value")
    if isinstance(number, int) and not -(2**63) <= number < 2**64:
        parser.raise_error("the number does not fit 64 bits", start)
    if as_float and isinstance(number, int):
        is_bits = parser.lexer.input.content.startswith("0x", start) and number < 2**32
        return float_from_bits(number) if is_bits else float(number)
    return number


def print_argument(printer: Printer, argument: Argument, *, as_bits: bool = False) -> None:
    if isinstance(argument, SSAValue):
        printer.print_ssa_value(argument)
    elif isinstance(argument, float):
        is_finite = argument - argument == 0
        printer.print_string(float_text(argument) if is_finite else f"{float_bits(argument):#x}")
    elif isinstance(argument, bool):
        printer.print_string(str(argument).lower())
    else:
        printer.print_string(f"{argument:#x}" if as_bits else str(argument))
