"""The arguments of an instruction's C call, from its description alone."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any
from typing import cast as assume

from xdsl.ir import SSAValue

from ..dialect.ops import OFFSET, InstructionOp
from ..dialect.target.instruction import Api, Implied, Spelling
from ..dialect.target.operands import Choice, Flag, Integer, Operand, Pointer, PointerOperand, Real
from ..dialect.target.quant import float_bits
from .expressions import Expression, binary, cast, number, real, truth
from .pointers import advanced, as_parameter
from .support import support_call

_SHORT_CALL = 3
"""With more arguments than this, each is labelled."""
_SUFFIXES = {"uint32_t": "u", "uint64_t": "ull"}


class CallPrinter:
    def __init__(
        self, op: InstructionOp, api: Api, expression_of: Callable[[SSAValue], Expression]
    ) -> None:
        self.known = op.known_call()
        self._given = op.arguments
        self._api = api
        self._expression_of = expression_of

    def arguments(self, spelling: Spelling) -> list[str]:
        texts: list[str] = []
        after_reserved = False
        for operand in spelling.parameters:
            if isinstance(operand, Implied):
                texts.append(f"/*{operand.name}=*/{operand.text}")
                continue
            label = "reserved" if operand.reserved else operand.name
            is_plain = operand.positional or (operand.reserved and after_reserved)
            is_plain |= len(spelling.parameters) <= _SHORT_CALL and not spelling.packer
            text = self.argument(operand)
            if operand.name in spelling.exact and operand.name in vars(self.known):
                text = f"{operand.c_type}{{{text}}}"
            texts.append(text if is_plain else f"/*{label}=*/{text}")
            after_reserved = operand.reserved
        return texts

    def argument(self, operand: Operand) -> str:
        value = vars(self.known).get(operand.name)
        if isinstance(operand, PointerOperand):
            return str(self._pointer(operand, assume(Pointer, value)))
        if value is None:
            return str(self._run_time(operand, self._operand(operand.name)))
        return str(self._literal(operand, value))

    def _operand(self, name: str) -> Expression:
        given = self._given.get(name, 0)
        return self._expression_of(given) if isinstance(given, SSAValue) else number(int(given))

    def _pointer(self, operand: PointerOperand, pointer: Pointer) -> Expression:
        start, offset = self._operand(operand.name), self._operand(operand.name + OFFSET)
        return as_parameter(advanced(start, pointer, offset), pointer, operand)

    def _run_time(self, operand: Operand, value: Expression) -> Expression:
        match operand:
            case Real() if operand.c_type != "float":
                return support_call("float_bits", value)
            case Choice() if self._api is Api.TYPED:
                return cast(value, operand.c_enum)
            case Integer() if value.bounds.low < 0:
                value = _in_field(operand, value)
            case _:
                pass
        return cast(value, operand.c_type)

    def _literal(self, operand: Operand, value: Any) -> Expression | str:
        match operand:
            case Choice():
                return self._member(operand, value)
            case Real() if operand.c_type != "float":
                return f"{float_bits(value):#010x}{_SUFFIXES[operand.c_type]} /* {real(value)} */"
            case Real():
                return real(value)
            case Integer(c_type="event_t"):
                return f"EVENT_ID{value}"
            case Integer() if value < 0:
                return _in_field(operand, number(value))
            case Integer() if _is_whole_word(operand):
                # The type of such a word can choose the overload.
                is_bits = value >= 1 << 24 or operand.c_type == "uint64_t"
                return f"{value:{'#x' if is_bits else 'd'}}{_SUFFIXES[operand.c_type]}"
            case Flag() | Integer(c_type="bool"):
                return truth(value)
            case _:
                return str(value)

    def _member(self, operand: Choice, member: IntEnum) -> str:
        is_enum = operand.c_type == operand.c_enum
        if self._api is Api.TYPED and not is_enum:
            return f"{operand.c_enum}::{member.name}"
        if operand.c_prefix is None:
            return f"{member.value} /* {member.name} */" if member.value else "0"
        name = operand.c_prefix + member.name
        return name if is_enum else f"static_cast<{operand.c_type}>({name})"


def _in_field(operand: Integer, value: Expression) -> Expression:
    """An unsigned parameter takes a negative number as the two's complement of its field."""
    if operand.low >= 0 or not operand.c_type.startswith("u"):
        return value
    return binary(value, "&", Expression(f"{operand.high:#x}", "int32_t"), value.c_type)


def _is_whole_word(operand: Integer) -> bool:
    return operand.low == 0 and f"uint{operand.high.bit_length()}_t" == operand.c_type in _SUFFIXES
