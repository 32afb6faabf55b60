"""Writes `dialect/instruction_ops.pyi`, which shows the generated op classes to type checkers."""

import inspect
import textwrap
from collections import defaultdict
from collections.abc import Generator, Iterable
from enum import Enum

from ..dialect.ops import OPS, InstructionOp
from ..dialect.target.operands import REQUIRED, Choice, Flag, Operand, PointerOperand, Real

_LITERAL_TYPES: dict[type[Operand], str] = {Flag: "bool", Real: "float"}
_HEAD = """\
# Written by docs/generate.py. Change the instruction's description, then run that.

from typing import Final, Literal, TypeAlias

from xdsl.ir import Operation, SSAValue

from .ops import InstructionOp"""


def instruction_ops_stub() -> str:
    operands = (field.operand for op in OPS.values() for field in op.fields.values())
    enums = {each.enum.__name__: each.enum for each in operands if isinstance(each, Choice)}
    modules: dict[str, list[str]] = defaultdict(list)
    for name, enum in sorted(enums.items()):
        modules[enum.__module__.removeprefix("xdsl_ascend.dialect")].append(name)
    lines = [_HEAD]
    lines += (f"from {each} import {', '.join(modules[each])}" for each in sorted(modules))
    names = [op.__name__ for op in OPS.values()]
    lines += ["", *_listed("__all__ = [  # noqa: RUF022", names), ""]
    for name, enum in enums.items():
        lines += _listed(f"_{name}Name: TypeAlias = Literal[", enum.__members__)
    for op in OPS.values():
        lines += ["", *_class(op)]
    return "\n".join(lines) + "\n"


def _listed(opening: str, names: Iterable[str]) -> list[str]:
    return [opening, *(f'    "{each}",' for each in names), "]"]


def _class(op: type[InstructionOp]) -> Generator[str]:
    yield f"class {op.__name__}(InstructionOp):"
    doc = inspect.cleandoc(op.__doc__ or "")
    yield textwrap.indent(f'"""{doc}\n"""' if "\n" in doc else f'"""{doc}"""', "    ")
    yield ""
    operands = {name: field.operand for name, field in op.fields.items()}
    for name, operand in operands.items():
        yield f"    {name}: Final[{' | '.join(_types_read(operand))}]"
    if not operands:
        yield "    def __init__(self) -> None: ..."
        return
    parameters = [_parameter(name, operand) for name, operand in operands.items()]
    if (positional := sum(each.positional for each in operands.values())) < len(operands):
        parameters.insert(positional, "*")
    yield "    def __init__("
    yield from (f"        {each}," for each in ["self", *parameters])
    yield "    ) -> None: ..."


def _types_read(operand: Operand) -> list[str]:
    """What the operand's field can hold."""
    match operand:
        case PointerOperand():
            return ["SSAValue"]
        case Choice():
            return [operand.enum.__name__, *["SSAValue"] * (not operand.static)]
        case _:
            literal = _LITERAL_TYPES.get(type(operand), "int")
            return [literal, "SSAValue", *["None"] * (operand.default is None)]


def _parameter(name: str, operand: Operand) -> str:
    types = _types_read(operand)
    if "SSAValue" in types:
        types.insert(types.index("SSAValue") + 1, "Operation")
    if isinstance(operand, Choice):
        types.insert(1, f"_{operand.enum.__name__}Name")
    default = operand.default
    text = f'"{default.name}"' if isinstance(default, Enum) else repr(default)
    return f"{name}: {' | '.join(types)}" + ("" if default is REQUIRED else f" = {text}")
