"""The ops of the instruction level: one for each description, and the core's queries."""

from collections.abc import Generator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

from xdsl.dialects.builtin import (
    FileLineColLoc,
    IndexType,
    i1,
    i64,
)
from xdsl.ir import Attribute, Operation, OpResult, OpTraits, SSAValue
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import EffectInstance, MemoryEffect, MemoryEffectKind, Pure
from xdsl.utils.exceptions import VerifyException

from . import faults
from .arguments import (
    OFFSET,
    Argument,
    NamedOperandsOp,
    constant_of,
    is_integer,
    keyword_follows,
    parse_argument,
    print_argument,
)
from .attributes import pointer_of
from .diagnostics import Location, Problem, Severity
from .fields import OperandField, bind, fields_of, kind_problem, signature_of
from .hardware_op import HardwareEffects, HardwareOp, OperandAccess, RegisterResource
from .target.hardware import CoreKind, Pipe
from .target.instruction import Instruction
from .target.instructions import INSTRUCTIONS
from .target.instructions.sync import Synchronisation
from .target.operands import REQUIRED, PointerOperand, Real, operand_value
from .target.registers import CTRL_FIELDS, Register


def location_of(op: Operation) -> Location:
    """Where the op was written. An op without a location takes its parent's."""
    if isinstance(place := op.location, FileLineColLoc):
        return Location(place.filename.data, place.line.data, place.column.data)
    parent = op.parent_op()
    return Location("<unknown>") if parent is None else location_of(parent)


class InstructionOp(NamedOperandsOp, HardwareOp):
    """A call of the C API. Pointers come first, then `name = value` in any order.

    Every operand but the static enums is a literal or an SSA value. A subclass takes its operands
    as keywords, and has each as a read-only field. The constructor raises `TypeError` for an
    unknown or missing operand or one of the wrong kind; values are left to the verifier.
    """

    if TYPE_CHECKING:  # IRDL would take these for fields of `ascend.vector`.
        instruction: ClassVar[type[Instruction]]
        fields: ClassVar[Mapping[str, OperandField]]
    traits = traits_def(HardwareEffects())

    def __init__(self, *positional: object, **named: object) -> None:
        try:
            arguments = bind(self.fields, positional, named)
        except TypeError as error:
            raise TypeError(f"{type(self).__name__}: {error}") from None
        super().__init__(arguments)

    @property
    def pipe(self) -> Pipe:
        if issubclass(self.instruction, Synchronisation):
            return cast(Synchronisation, self.known_call()).named_pipe
        return self.instruction.pipe

    @property
    def runs_on(self) -> tuple[CoreKind, ...]:
        if issubclass(self.instruction, Synchronisation):
            return cast(Synchronisation, self.known_call()).possible_cores
        return self.instruction.runs_on

    @property
    def accesses(self) -> list[OperandAccess]:
        # Every instruction names its destination first.
        return [
            OperandAccess(each.name, cast(SSAValue, self.argument(each.name)), writes=index == 0)
            for index, each in enumerate(self.instruction.pointers)
        ]

    @property
    def reads_tables(self) -> bool:
        return self.instruction.reads_tables

    @property
    def registers_read(self) -> list[Register]:
        return self.known_call().reads() if self.instruction.captures else []

    @property
    def registers_written(self) -> tuple[Register, ...]:
        return self.instruction.sets

    def known_call(self) -> Instruction:
        """The op's description, with the operands that are constants. Needs a well-formed op."""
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
            yield faults.INVALID_IR(f"{self.name} has no results or regions", "remove them")
        yield from (strays := list(self.stray_problems(operands, offsets)))
        for name in offsets & arguments.keys():
            if not is_integer(arguments[name]):
                yield faults.INVALID_IR(f"{name} must be an integer", "give a count of elements")
        for name, operand in operands.items():
            if name in arguments:
                if problem := kind_problem(name, operand, arguments[name]):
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


def _op_class(instruction: type[Instruction]) -> type[InstructionOp]:
    fields = fields_of(instruction)
    members = {
        "__module__": f"{__package__}.instruction_ops",
        "__doc__": instruction.__doc__,
        "__signature__": signature_of(fields),
        "name": f"ascend.{instruction.name}",
        "instruction": instruction,
        "fields": fields,
    }
    return type(f"{instruction.__name__}Op", (InstructionOp,), members | fields)


OPS = {instruction: _op_class(instruction) for instruction in INSTRUCTIONS.values()}
"""The op class of each description. `instruction_ops` has the same classes by name."""


class QueryOp(Operation):
    """Asks the core for one value."""

    c_expression: ClassVar[str]
    result_type: ClassVar[Attribute] = IndexType()
    traits: ClassVar[OpTraits] = traits_def(Pure())

    def __init__(self) -> None:
        super().__init__(result_types=[self.result_type])

    @property
    def result(self) -> OpResult:
        return self.results[0]

    def verify_(self) -> None:
        if self.operands or self.properties or self.attributes or self.regions:
            raise VerifyException(f"{self.name} takes nothing")
        if tuple(self.result_types) != (self.result_type,):
            raise VerifyException(f"{self.name} gives one {self.result_type}")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cls()

    def print(self, printer: Printer) -> None:
        """A query has no operands, and its type is fixed."""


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


class ReadsCtrl(MemoryEffect):
    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance]:
        resources = map(RegisterResource, CTRL_FIELDS)
        return {EffectInstance(MemoryEffectKind.READ, resource=each) for each in resources}


class GetCtrlOp(QueryOp):
    """The CTRL register."""

    name = "ascend.get_ctrl"
    c_expression = "asc_get_ctrl()"
    result_type = i64
    traits = traits_def(ReadsCtrl())


QUERIES = (BlockIdxOp, BlockNumOp, SubBlockIdOp, IsAicOp, IsAivOp, GetCtrlOp)
