"""The `ins(...) outs(...)` of the ops whose region works on one element of each operand."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from xdsl.ir import Attribute, Block
from xdsl.parser import Parser
from xdsl.printer import Printer

from .. import faults
from ..diagnostics import Problem
from ..epilogue import YieldOp

Operand = TypeVar("Operand")


def parse_inputs(
    parser: Parser, parse_operand: Callable[[Parser], Operand]
) -> tuple[list[Parser.Argument], list[Operand]]:
    """Parses `ins(%e: f32 = OPERAND, ...)`, if present, to the block's arguments and the inputs."""
    arguments: list[Parser.Argument] = []

    def parse_input() -> Operand:
        arguments.append(parser.parse_argument())
        parser.parse_punctuation("=", " and the input that it is an element of")
        return parse_operand(parser)

    if not parser.parse_optional_keyword("ins"):
        return [], []
    return arguments, parser.parse_comma_separated_list(Parser.Delimiter.PAREN, parse_input)


def parse_outputs(parser: Parser, parse_operand: Callable[[Parser], Operand]) -> list[Operand]:
    parser.parse_keyword("outs")
    return parser.parse_comma_separated_list(Parser.Delimiter.PAREN, lambda: parse_operand(parser))


def print_operands(
    printer: Printer,
    block: Block,
    inputs: Sequence[Operand],
    outputs: Sequence[Operand],
    print_operand: Callable[[Printer, Operand], None],
) -> None:
    def print_input(at: int) -> None:
        printer.print_block_argument(block.args[at])
        printer.print_string(" = ")
        print_operand(printer, inputs[at])

    if inputs:
        printer.print_string(" ins")
        with printer.in_parens():
            printer.print_list(range(len(inputs)), print_input)
    printer.print_string(" outs")
    with printer.in_parens():
        printer.print_list(outputs, lambda each: print_operand(printer, each))


def signature_mismatch(
    block: Block, inputs: Sequence[Attribute], outputs: Sequence[Attribute]
) -> Problem | None:
    """An error, unless the block takes and yields elements of these types."""
    if not isinstance(end := block.last_op, YieldOp):
        return faults.INVALID_IR("the region does not end in ascend.yield", "add one")
    for verb, types, side, wanted in (
        ("takes", block.arg_types, "input", inputs),
        ("yields", end.operand_types, "output", outputs),
    ):
        if types != tuple(wanted):
            given, needed = (", ".join(map(str, each)) for each in (types, wanted))
            fix = f"make it ({needed}): an element of each {side}"
            return faults.INVALID_IR(f"the region {verb} ({given})", fix)
    return None
