"""The ops of the instruction level: one for each description, and the core's queries."""

import re
from collections.abc import Generator, Mapping
from enum import IntEnum
from functools import cached_property
from typing import Any, ClassVar, Self, cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    ArrayAttr,
    FileLineColLoc,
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
from xdsl.ir import Attribute, Operation, OpTraits, SSAValue
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from . import faults
from .attributes import pointer_of
from .diagnostics import Location, Problem, Severity, choose_from
from .instruction import Instruction
from .instructions import INSTRUCTIONS
from .operands import REQUIRED, Choice, Flag, Integer, Operand, PointerOperand, Real
from .quant import float_bits, float_from_bits, float_text

Argument = SSAValue | int | float | str
"""A run-time value, or a literal. A `str` names a member of an enum."""

OFFSET = ".offset"
"""After a pointer's name, names the count of elements that is added to it."""
_NAMES = "operand_names"
_KEYWORD = re.compile(r"[A-Za-z_]\w*\s*=")
_WORD_TYPE = IntegerType(64, Signedness.UNSIGNED)


def location_of(op: Operation) -> Location:
    """Where the op was written. One that a pass made without a place takes its parent's."""
    if isinstance(place := op.location, FileLineColLoc):
        return Location(place.filename.data, place.line.data, place.column.data)
    parent = op.parent_op()
    return Location("<unknown>") if parent is None else location_of(parent)


def constant_of(value: Argument) -> int | float | str | None:
    """The literal itself, or the number that an `arith.constant` gives."""
    if not isinstance(value, SSAValue):
        return value
    return _literal(value.owner.value) if isinstance(value.owner, arith.ConstantOp) else None


def _literal(attribute: Attribute) -> int | float | str | None:
    if isinstance(attribute, IntegerAttr):
        number = cast(IntegerAttr, attribute)
        return bool(number.value.data) if number.type == i1 else number.value.data
    if isinstance(attribute, FloatAttr):
        return attribute.value.data
    return attribute.data if isinstance(attribute, StringAttr) else None


def _attribute(literal: int | float | str) -> Attribute:
    if isinstance(literal, IntEnum):
        return StringAttr(literal.name)
    if isinstance(literal, str):
        return StringAttr(literal)
    if isinstance(literal, bool):
        return IntegerAttr.from_bool(literal)
    if isinstance(literal, float):
        return FloatAttr(float_from_bits(float_bits(literal)), f32)
    return IntegerAttr(literal, i64 if literal < 2**63 else _WORD_TYPE)


def is_word(operand: Operand) -> bool:
    """Whether it is 64 bits of fields, and not a number."""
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


class InstructionOp(Operation):
    """A call of the C API. Pointers come first, then `name = value` in any order.

    Every operand but the static enums is a literal or an SSA value. Literals are properties; the
    property `operand_names` names the SSA operands.
    """

    instruction: ClassVar[type[Instruction]]
    traits: ClassVar[OpTraits] = traits_def()

    @classmethod
    def of(cls, arguments: Mapping[str, Argument]) -> Self:
        values = {name: each for name, each in arguments.items() if isinstance(each, SSAValue)}
        properties = {
            name: _attribute(each)
            for name, each in arguments.items()
            if not isinstance(each, SSAValue)
        }
        if values:
            properties[_NAMES] = ArrayAttr(map(StringAttr, values))
        return cls.create(operands=list(values.values()), properties=properties)

    @cached_property
    def _operand_names(self) -> list[str]:
        names = self.properties.get(_NAMES)
        listed = cast(ArrayAttr, names).data if isinstance(names, ArrayAttr) else ()
        return [each.data for each in listed if isinstance(each, StringAttr)]

    @property
    def arguments(self) -> dict[str, Argument]:
        """What the op was given, by name, without the defaults."""
        literals = {name: _literal(each) for name, each in self.properties.items()}
        given = {name: each for name, each in literals.items() if each is not None}
        return given | dict(zip(self._operand_names, self.operands, strict=False))

    def known_call(self) -> Instruction:
        """The call as far as constants tell. Needs a well-formed op."""
        values: dict[str, Any] = {}
        arguments = self.arguments
        for name, argument in arguments.items():
            operand = self.instruction.operands.get(name)
            if isinstance(operand, PointerOperand):
                values[name] = pointer_of(cast(SSAValue, argument).type)
            elif operand and (constant := constant_of(argument)) is not None:
                values[name] = operand_value(operand, constant)
        return self.instruction.partly_known(values, unknown=arguments.keys() - values.keys())

    def malformations(self) -> Generator[Problem]:
        """Operands that are unknown, missing or of the wrong kind."""
        arguments = self.arguments
        operands = {
            name: each for name, each in self.instruction.operands.items() if not each.reserved
        }
        offsets = {each.name + OFFSET for each in self.instruction.pointers}
        names = self._operand_names
        if len(names) != len(self.operands) or set(names) & set(self.properties):
            yield faults.INVALID_IR(f"{_NAMES} must name each SSA operand once", "")
        if self.results or self.regions:
            yield faults.INVALID_IR(f"{self.name} has no results or regions", "")
        strays = [name for name in self.properties if name not in arguments and name != _NAMES]
        strays += [name for name in arguments if name not in operands and name not in offsets]
        for name in [*strays, *self.attributes]:
            fix = f"write '{name} = ...' among the operands" if name in operands else ""
            message = f"{self.name} has no attribute '{name}'"
            yield faults.INVALID_IR(message, fix or choose_from(name, operands))
        for name in offsets & arguments.keys():
            if not _is_integer(arguments[name]):
                yield faults.INVALID_IR(f"{name} must be an integer", "give a count of elements")
        for name, operand in operands.items():
            if name in arguments:
                if problem := _kind_problem(operand, arguments[name]):
                    yield problem
            elif operand.default is REQUIRED and not strays:
                message = f"{self.name} needs '{name}'"
                yield faults.INVALID_IR(message, f"add {name}: {operand.doc or operand.legal}")

    def problems(self) -> list[Problem]:
        return list(self.malformations()) or list(self.known_call().problems())

    def verify_(self) -> None:
        for problem in self.problems():
            if problem.kind.severity is Severity.ERROR:
                raise VerifyException(f"{problem.message}; {problem.fix}")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        arguments: dict[str, Argument] = {}
        operands = cls.instruction.operands
        positional = [each for each in operands.values() if each.positional]
        for index, operand in enumerate(positional):
            if index:
                parser.parse_punctuation(",", f" before the operand '{operand.name}'")
            arguments[operand.name] = _parse_argument(parser, operand)
            if isinstance(operand, PointerOperand) and parser.parse_optional_punctuation("["):
                arguments[operand.name + OFFSET] = _parse_argument(parser, None)
                parser.parse_punctuation("]", ": an offset is one count of elements")
        has_more = not positional and _KEYWORD.match(parser.lexer.input.content, parser.pos)
        while has_more or (arguments and parser.parse_optional_punctuation(",")):
            start, has_more = parser.pos, False
            name = parser.parse_identifier(context_msg=" that names an operand")
            if name in arguments:
                parser.raise_error(f"'{name}' is given twice", start)
            parser.parse_punctuation("=")
            arguments[name] = _parse_argument(parser, operands.get(name))
        op = cls.of(arguments)
        op.attributes = parser.parse_optional_attr_dict()
        return op

    def print(self, printer: Printer) -> None:
        arguments = self.arguments
        operands = self.instruction.operands.values()
        given = sorted(
            (each for each in operands if each.name in arguments),
            key=lambda each: not each.positional,
        )
        for index, operand in enumerate(given):
            printer.print_string(", " if index else " ")
            if not operand.positional:
                printer.print_string(f"{operand.name} = ")
            _print_argument(printer, arguments[operand.name], as_bits=operand.name == "config")
            if (offset := arguments.get(operand.name + OFFSET)) is not None:
                with printer.in_square_brackets():
                    _print_argument(printer, offset)


def _is_integer(argument: Argument) -> bool:
    if isinstance(argument, SSAValue):
        return argument.type != i1 and isinstance(argument.type, IndexType | IntegerType)
    return type(argument) is int


def _kind_problem(operand: Operand, argument: Argument) -> Problem | None:
    type_ = argument.type if isinstance(argument, SSAValue) else None
    match operand:
        case PointerOperand():
            fits, wanted = type_ and pointer_of(type_), "a memref of one of the C API's types"
        case Flag():
            fits, wanted = type_ == i1 or isinstance(argument, bool), "true, false or an i1"
        case Real():
            fits, wanted = type_ == f32 or isinstance(argument, float), "a float or an f32"
        case Choice() if isinstance(argument, str):
            if argument in operand.enum.__members__:
                return None
            message = f"'{argument}' is no value of {operand.name}"
            return faults.INVALID_IR(message, choose_from(argument, operand.enum.__members__))
        case Choice():
            fits = type_ is not None and _is_integer(argument) and not operand.static
            wanted = f"a name: {operand.legal}"
        case _:
            fits, wanted = _is_integer(argument), "an integer"
    if fits:
        return None
    return faults.INVALID_IR(f"{operand.name} cannot be {type_ or argument}", f"give {wanted}")


def _parse_argument(parser: Parser, operand: Operand | None) -> Argument:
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
        return float(name) if isinstance(operand, Real) and name in ("inf", "nan") else name
    number = parser.parse_number(context_msg=", a name or a %value")
    if isinstance(number, int) and not -(2**63) <= number < 2**64:
        parser.raise_error("the number does not fit 64 bits", start)
    if isinstance(operand, Real) and isinstance(number, int):
        is_bits = parser.lexer.input.content.startswith("0x", start) and number < 2**32
        return float_from_bits(number) if is_bits else float(number)
    return number


def _print_argument(printer: Printer, argument: Argument, *, as_bits: bool = False) -> None:
    if isinstance(argument, SSAValue):
        printer.print_ssa_value(argument)
    elif isinstance(argument, float):
        is_finite = argument - argument == 0
        printer.print_string(float_text(argument) if is_finite else f"{float_bits(argument):#x}")
    elif isinstance(argument, bool):
        printer.print_string(str(argument).lower())
    else:
        printer.print_string(f"{argument:#x}" if as_bits else str(argument))


OPS: dict[type[Instruction], type[InstructionOp]] = {
    instruction: type(
        f"{instruction.__name__}Op",
        (InstructionOp,),
        {"name": f"ascend.{name}", "instruction": instruction, "__doc__": instruction.__doc__},
    )
    for name, instruction in INSTRUCTIONS.items()
}


class QueryOp(Operation):
    """Asks the core for one value."""

    c_expression: ClassVar[str]
    result_type: ClassVar[Attribute] = IndexType()
    traits: ClassVar[OpTraits] = traits_def(Pure())

    @classmethod
    def new(cls) -> Self:
        return cls.create(result_types=[cls.result_type])

    def verify_(self) -> None:
        if self.operands or self.properties or self.attributes or self.regions:
            raise VerifyException(f"{self.name} takes nothing")
        if tuple(self.result_types) != (self.result_type,):
            raise VerifyException(f"{self.name} gives one {self.result_type}")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cls.new()

    def print(self, printer: Printer) -> None:
        """Its name says it all."""


class BlockIdxOp(QueryOp):
    """The index of this block. A cube core and its vector cores see the same one."""

    name = "ascend.block_idx"
    c_expression = "block_idx"


class BlockNumOp(QueryOp):
    """The number of blocks in the launch."""

    name = "ascend.block_num"
    c_expression = "block_num"


class SubBlockIdOp(QueryOp):
    """0 or 1 on a vector core, and 0 on the cube core."""

    name = "ascend.get_sub_block_id"
    c_expression = "asc_get_sub_block_id()"


class IsAicOp(QueryOp):
    """Whether this is the cube core. It can only be the condition of an `scf.if`."""

    name = "ascend.is_aic"
    c_expression = "ASC_IS_AIC"
    result_type = i1


class IsAivOp(QueryOp):
    """Whether this is a vector core. It can only be the condition of an `scf.if`."""

    name = "ascend.is_aiv"
    c_expression = "ASC_IS_AIV"
    result_type = i1


class GetCtrlOp(QueryOp):
    """The CTRL register."""

    name = "ascend.get_ctrl"
    c_expression = "asc_get_ctrl()"
    result_type = i64
    traits = traits_def()


QUERIES = (BlockIdxOp, BlockNumOp, SubBlockIdOp, IsAicOp, IsAivOp, GetCtrlOp)
