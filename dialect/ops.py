"""The ops of the instruction level: one for each description, and the core's queries."""

from collections.abc import Generator
from typing import Any, ClassVar, Self, cast

from xdsl.dialects.builtin import (
    FileLineColLoc,
    IndexType,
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
from .arguments import (
    Argument,
    NamedOperandsOp,
    constant_of,
    is_integer,
    keyword_follows,
    parse_argument,
    print_argument,
)
from .attributes import pointer_of
from .diagnostics import Location, Problem, Severity, choose_from
from .hardware_op import HardwareEffects, HardwareOp, OperandAccess
from .target.hardware import PIPES, CoreKind, Pipe
from .target.instruction import Instruction
from .target.instructions import INSTRUCTIONS
from .target.instructions.sync import Event, Synchronisation
from .target.operands import REQUIRED, Choice, Flag, Operand, PointerOperand, Real, operand_value
from .target.registers import Register

OFFSET = ".offset"
"""After a pointer's name, names the count of elements that is added to it."""


def location_of(op: Operation) -> Location:
    """Where the op was written. One that a pass made without a place takes its parent's."""
    if isinstance(place := op.location, FileLineColLoc):
        return Location(place.filename.data, place.line.data, place.column.data)
    parent = op.parent_op()
    return Location("<unknown>") if parent is None else location_of(parent)


class InstructionOp(NamedOperandsOp, HardwareOp):
    """A call of the C API. Pointers come first, then `name = value` in any order.

    Every operand but the static enums is a literal or an SSA value.
    """

    instruction: ClassVar[type[Instruction]]
    traits: ClassVar[OpTraits] = traits_def(HardwareEffects())

    @property
    def pipe(self) -> Pipe:
        if issubclass(self.instruction, Synchronisation):
            return cast(Event, self.known_call()).on
        return self.instruction.pipe

    @property
    def runs_on(self) -> tuple[CoreKind, ...]:
        """Synchronisation runs only on the kinds of core that have the pipes which it names."""
        named = {each for each in vars(self.known_call()).values() if isinstance(each, Pipe)}
        pipes = named - {Pipe.ALL}
        return tuple(core for core in self.instruction.runs_on if pipes.issubset(PIPES[core]))

    @property
    def accesses(self) -> list[OperandAccess]:
        # Every instruction names its destination first.
        arguments = self.arguments
        return [
            OperandAccess(each.name, cast(SSAValue, arguments[each.name]), writes=index == 0)
            for index, each in enumerate(self.instruction.pointers)
        ]

    @property
    def registers_read(self) -> list[Register]:
        return self.known_call().reads() if self.instruction.captures else []

    @property
    def registers_written(self) -> tuple[Register, ...]:
        return self.instruction.sets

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
        if self.results or self.regions:
            yield faults.INVALID_IR(f"{self.name} has no results or regions", "")
        yield from (strays := list(self.stray_problems(operands, offsets)))
        for name in offsets & arguments.keys():
            if not is_integer(arguments[name]):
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
            arguments[operand.name] = parse_argument(parser)
            if isinstance(operand, PointerOperand) and parser.parse_optional_punctuation("["):
                arguments[operand.name + OFFSET] = parse_argument(parser)
                parser.parse_punctuation("]", ": an offset is one count of elements")
        has_more = not positional and keyword_follows(parser)
        while has_more or (arguments and parser.parse_optional_punctuation(",")):
            start, has_more = parser.pos, False
            name = parser.parse_identifier(context_msg=" that names an operand")
            if name in arguments:
                parser.raise_error(f"'{name}' is given twice", start)
            parser.parse_punctuation("=")
            arguments[name] = parse_argument(parser, as_float=isinstance(operands.get(name), Real))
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
            print_argument(printer, arguments[operand.name], as_bits=operand.name == "config")
            if (offset := arguments.get(operand.name + OFFSET)) is not None:
                with printer.in_square_brackets():
                    print_argument(printer, offset)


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
            fits = type_ is not None and is_integer(argument) and not operand.static
            wanted = f"a name: {operand.legal}"
        case _:
            fits, wanted = is_integer(argument), "an integer"
    if fits:
        return None
    return faults.INVALID_IR(f"{operand.name} cannot be {type_ or argument}", f"give {wanted}")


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
