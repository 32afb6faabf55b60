"""The Python face of an instruction op: its constructor's keywords, and its named fields."""

from collections.abc import Mapping, Sequence
from enum import Enum
from inspect import Parameter, Signature
from typing import Any, NoReturn

from xdsl.dialects.builtin import f32, i1
from xdsl.ir import Operation, SSAValue

from . import faults
from .arguments import OFFSET, Argument, NamedOperandsOp, is_integer
from .attributes import pointer_of
from .diagnostics import Problem, choose_from
from .target.instruction import Instruction
from .target.operands import (
    REQUIRED,
    Choice,
    Flag,
    Integer,
    Operand,
    PointerOperand,
    Real,
    operand_value,
)


class OperandField:
    """An operand as an attribute of its op: the SSA value, else the literal, else the default."""

    def __init__(self, key: str, operand: Operand) -> None:
        self.key = key
        """The operand's name in the IR."""
        self.operand = operand

    def __get__(self, op: NamedOperandsOp | None, owner: type) -> Any:
        if op is None:
            return self
        argument = op.argument(self.key)
        if argument is None:
            if self.operand.default is REQUIRED:
                raise AttributeError(f"this {op.name} lacks '{self.key}'")
            return self.operand.default
        return argument if isinstance(argument, SSAValue) else operand_value(self.operand, argument)

    def __set__(self, op: NamedOperandsOp, value: object) -> NoReturn:
        raise AttributeError(f"the fields of {op.name} are read-only; replace the op by a new one")


def fields_of(instruction: type[Instruction]) -> dict[str, OperandField]:
    """The fields by their Python names, positional ones first. `dst_offset` goes with `dst`."""
    operands = (each for each in instruction.operands.values() if not each.reserved)
    ordered = sorted(operands, key=lambda each: not each.positional)
    fields = {each.name: OperandField(each.name, each) for each in ordered}
    for each in instruction.pointers:
        fields[f"{each.name}_offset"] = OperandField(each.name + OFFSET, _POINTER_OFFSET)
    return fields


_POINTER_OFFSET = Integer(
    c_type="int64_t", low=-(2**63), high=2**63 - 1, default=0, doc="elements added to the pointer"
)


def signature_of(fields: Mapping[str, OperandField]) -> Signature:
    """The constructor's parameters. What the IR writes without a name may be positional."""
    operands = ((name, field.operand) for name, field in fields.items())
    return Signature(
        [
            Parameter(
                name,
                Parameter.POSITIONAL_OR_KEYWORD if each.positional else Parameter.KEYWORD_ONLY,
                default=Parameter.empty if each.default is REQUIRED else each.default,
            )
            for name, each in operands
        ]
    )


def bind(
    fields: Mapping[str, OperandField], positional: Sequence[object], named: Mapping[str, object]
) -> dict[str, Argument]:
    """A constructor's arguments by their names in the IR. Raises `TypeError` for wrong ones."""
    for name in named:
        if name not in fields:
            advice = choose_from(name, fields) if fields else "it takes none"
            raise TypeError(f"there is no operand '{name}'; {advice}")
    arguments: dict[str, Argument] = {}
    given = signature_of(fields).bind(*positional, **named).arguments
    for name, value in given.items():
        operand = fields[name].operand
        if value is None and operand.default is None:
            continue
        argument = _as_argument(name, operand, value)
        if problem := kind_problem(name, operand, argument):
            raise TypeError(f"{problem.message}; {problem.fix}")
        if operand is not _POINTER_OFFSET or argument != 0:
            arguments[fields[name].key] = argument
    return arguments


def _as_argument(name: str, operand: Operand, value: Any) -> Argument:
    if isinstance(value, Operation):
        if len(value.results) != 1:
            count = len(value.results)
            raise TypeError(f"{name} cannot be {value.name}, which has {count} results; give one")
        return value.results[0]
    if isinstance(value, Enum):
        if not isinstance(operand, Choice) or not isinstance(value, operand.enum):
            raise TypeError(f"{name} cannot be {value!r}; it must be {operand.legal}")
        return value.name
    if getattr(value, "shape", None) == ():  # A NumPy scalar, told without importing NumPy.
        value = value.item()
    return float(value) if isinstance(operand, Real) and type(value) is int else value


def kind_problem(name: str, operand: Operand, argument: Argument) -> Problem | None:
    """Why the argument is the wrong kind of thing for the operand. Ranges are not checked here."""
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
            message = f"'{argument}' is no value of {name}"
            return faults.INVALID_IR(message, choose_from(argument, operand.enum.__members__))
        case Choice():
            fits = type_ is not None and is_integer(argument) and not operand.static
            wanted = f"a name: {operand.legal}"
        case _:
            fits, wanted = is_integer(argument), "an integer"
    if fits:
        return None
    return faults.INVALID_IR(f"{name} cannot be {type_ or argument}", f"give {wanted}")
