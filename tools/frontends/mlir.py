"""From a user's file to a well-formed module whose ops know where they were written."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.dialects.builtin import FileLineColLoc, IntAttr, LocationAttr, ModuleOp, StringAttr
from xdsl.ir import AttributeInvT, Dialect, Operation, Region, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.utils.exceptions import ParseError

from ...dialect import faults, upstream
from ...dialect.definition import Ascend
from ...dialect.diagnostics import (
    CompileError,
    Location,
    Problem,
    Report,
    choose_from,
    collecting,
    decode,
    refuse,
)
from ...dialect.upstream.hexadecimal import abridged
from ...dialect.upstream.parser import UpstreamParser
from ...passes.verify.calls import MAX_NESTING
from ...passes.verify.ops import check_ops
from .files import FILE_ERROR, STANDARD_STREAM, name_of, read_bytes, require_text

MAX_SOURCE_BYTES = 2 << 30
MAX_CODE_LENGTH = 16 << 20
"""Of a file without its hexadecimal constants."""

_CODE = re.compile(r"^[^\S\n]*(?!//)\S", re.MULTILINE)
_COMMENT_OR_STRING = re.compile(r'//.*|"(?:[^"\\\n\v\f]|\\["nt\\]|\\[0-9a-fA-F]{2})*+(?P<end>"?)')
_FLOAT_WITHOUT_POINT = re.compile(r"(?<![\w.%@])(\d+)([eE][-+]?\d+)")
_FILE_LOCATION = re.compile(r'loc\("(?P<file>[^"\\\n]+)":[1-9]\d{0,8}:\d{1,9}\)')
_PIPE = name_of(STANDARD_STREAM)
_HIGHER_DIALECTS = (
    "tm_tensor",
    "chlo",
    "flow",
    "hal",
    "mhlo",
    "onnx",
    "stablehlo",
    "torch",
    "tosa",
    "util",
)
_OTHER_LINALG = re.compile(r"linalg\.((depthwise_)?conv_|pooling_|winograd_|(un)?pack)")


def new_context(dialects: Sequence[Dialect] = ()) -> Context:
    """A context that knows every dialect by name, and loads each on first use.

    `dialects` are a user's own. Each replaces any of xDSL's that has its name.
    """
    context = Context()
    added = {each.name: (lambda dialect=each: dialect) for each in dialects}
    known = get_all_dialects() | added | upstream.DIALECTS
    known.pop(Ascend.name, None)
    for name, load in known.items():
        context.register_dialect(name, load)
    context.load_dialect(Ascend)
    return context


def read_text(source: Path | str, report: Report) -> tuple[str, str]:
    """The name for diagnostics, and the text. A `Path` is read, and a `str` is IR text."""
    with collecting(report):
        if isinstance(source, str):
            name, text = "<text>", source.removeprefix("\ufeff")
        elif source.suffix.lower() == ".asc":
            fix = "run it with ascend-run, or build it with bisheng"
            raise refuse(Location(str(source)), FILE_ERROR("a .asc file is C++, and not IR", fix))
        else:
            name, text = name_of(source), decode(read_bytes(source, MAX_SOURCE_BYTES))
        require_text(name, text)
        code = abridged(text)
        if isinstance(source, Path) and len(code) > MAX_CODE_LENGTH:
            message = f"the file is larger than {MAX_CODE_LENGTH >> 20} MiB"
            fix = 'write weights as dense<"0x..."> or dense_resource, which do not count'
            raise refuse(Location(name), faults.LIMIT(message, fix))
    report.sources[name] = code
    return name, text


def is_python(source: Path | str) -> bool:
    return isinstance(source, Path) and source.suffix.lower() == ".py"


def has_code(text: str) -> bool:
    return _CODE.search(text) is not None


def parse_module(
    context: Context,
    name: str,
    text: str,
    report: Report,
    first_line: int = 1,
    origins: Sequence[Location] = (),
    *,
    added: Collection[str] = (),
    ignore_locations: bool = False,
) -> ModuleOp:
    """Parses and verifies. A malformed op raises `CompileError`; a bad value is only reported.

    Generated text has `origins`: for each line, the place in the user's file that it comes from.
    Piped text has no file to look at, so there a `loc("file":line:column)` gives an op's place,
    unless `ignore_locations` is set. `added` names the user's own dialects in `context`.
    """
    with collecting(report):
        if not has_code(text):
            fix = "write a func.func with the attribute ascend.core, or one in linalg"
            raise refuse(Location(name), faults.INVALID_IR("the file holds no ops", fix))
        _check_strings(code := abridged(text), _Lines(name, code, first_line, origins))
        lines = _Lines(name, text, first_line, origins)
        module = _parse(context, text, lines, added, name == _PIPE and not ignore_locations)
    if not check_ops(module, report):
        raise CompileError(report)
    return module


class _Lines:
    """Turns positions into locations. Counting on from the last one keeps parsing linear."""

    def __init__(self, name: str, text: str, first_line: int, origins: Sequence[Location]) -> None:
        self._name, self._text, self._origins = name, text, origins
        self._position, self._line, self._line_start = 0, first_line, 0

    def locate(self, position: int) -> Location:
        text, last = self._text, self._position
        crossed = text.count("\n", last, position) - text.count("\n", position, last)
        if crossed:
            self._line += crossed
            self._line_start = text.rfind("\n", 0, position) + 1
        self._position = position
        if self._origins:
            return self._origins[self._line - 1]
        return Location(self._name, self._line, position - self._line_start + 1)

    def attribute(self, position: int) -> FileLineColLoc:
        name, line, column = self.locate(position)
        return FileLineColLoc(StringAttr(name), IntAttr(line), IntAttr(column))


def _check_strings(text: str, lines: _Lines) -> None:
    """xDSL's lexer takes exponential time to give up on a string that does not end."""
    for token in _COMMENT_OR_STRING.finditer(text):
        if token["end"] == "":
            message = "this string has no closing quote, or a bad escape"
            raise refuse(
                lines.locate(token.start()),
                faults.INVALID_IR(
                    message, "close it on the same line, and write a backslash as two"
                ),
            )


def _parse(
    context: Context, text: str, lines: _Lines, added: Collection[str], reads_locations: bool
) -> ModuleOp:
    parser = None
    try:
        parser = _LocatingParser(context, text, lines, added, reads_locations)
        module = parser.parse_module()
    except CompileError:
        raise
    except ParseError as error:
        position, problem = _explain(error, text, parser)
    except RecursionError:
        position = parser.op_start if parser else 0
        problem = faults.LIMIT("a type or attribute is nested too deeply", "flatten it")
    except Exception as error:  # xDSL's parsers fail in many ways, most with no position.
        position = parser.op_start if parser else 0
        reason = _summary(str(error)) or type(error).__name__
        problem = faults.INVALID_IR(f"cannot parse this op: {reason}", "")
    else:
        if not isinstance(module.location, FileLineColLoc):
            module.location = lines.attribute(0)
        return module
    raise refuse(lines.locate(position), problem)


def _explain(error: ParseError, text: str, parser: "_LocatingParser | None") -> tuple[int, Problem]:
    position, message, fix = error.span.start, _summary(error.msg), ""
    if parser and message.startswith("values used but not defined"):
        name = next(iter(parser.forward_ssa_references))
        fix = "define it above its first use, in this region or one around it"
        return parser.early_uses[name], faults.INVALID_IR(f"%{name} is not defined", fix)
    if not has_code(text[position:]):
        position = len(text[:position].rstrip())
        message, fix = "the file ends in the middle of an op", "look for a missing '}'"
    elif message in ("Could not parse entire input!", "in block definition"):
        message = "expected an op"
    elif message.endswith("does not have a custom format."):
        fix = 'write the generic form: "dialect.op"(%operand) : (type) -> type'
    elif not text[position].isascii():
        fix = f"replace U+{ord(text[position]):04X} with ASCII"
    return position, faults.INVALID_IR(message, fix)


def _beyond_linalg(name: str) -> Problem | None:
    """The error for a real op that no pass here can use, where a typo hint would mislead."""
    if name.partition(".")[0] in _HIGHER_DIALECTS:
        fix = "lower the program to linalg on tensors or memrefs, in a func.func"
    elif _OTHER_LINALG.match(name):
        fix = "write it as matmuls, elementwise steps and reductions, or run it elsewhere"
    else:
        return None
    return faults.NOT_MODELLED(f"{name[:80]} is not modelled", fix)


def _summary(message: str) -> str:
    return message.strip().partition("\n")[0][:300]


class _LocatingParser(UpstreamParser):
    def __init__(
        self,
        context: Context,
        text: str,
        lines: _Lines,
        added: Collection[str],
        reads_locations: bool,
    ) -> None:
        super().__init__(context, text)
        self.op_start = 0
        self.early_uses: dict[str, int] = {}
        self._text, self._lines, self._depth = text, lines, 0
        self._added, self._reads_locations = added, reads_locations

    def parse_operation(self) -> Operation:
        outer, self.op_start = self.op_start, self.pos
        here = self._lines.attribute(self.pos)
        op = super().parse_operation()
        if not isinstance(op.location, FileLineColLoc):
            op.location = here
        for inner in (x for region in op.regions for block in region.blocks for x in block.ops):
            if not isinstance(inner.location, FileLineColLoc):  # Implied, and not written.
                inner.location = op.location
        self.op_start = outer
        return op

    def parse_optional_location(self) -> LocationAttr | None:
        found = self._reads_locations and _FILE_LOCATION.match(self._text, self.pos)
        if found and found["file"] != _PIPE:  # That would be an earlier pipe, with other lines.
            return Parser.parse_optional_location(self)
        return super().parse_optional_location()

    def _is_added(self, name: str) -> bool:
        return name.partition(".")[0] in self._added

    def _is_known_attribute(self, name: str) -> bool:
        return self._is_added(name) or super()._is_known_attribute(name)

    def parse_optional_region(
        self, arguments: Sequence[Parser.Argument] | None = None
    ) -> Region | None:
        if self._depth > MAX_NESTING + 1:  # The module and the function do not count.
            message = f"regions are nested more than {MAX_NESTING} deep"
            raise self._refusal(self.op_start, faults.LIMIT(message, "flatten them"))
        self._depth += 1
        region = super().parse_optional_region(arguments)
        self._depth -= 1
        return region

    def resolve_operand(
        self, operand: UnresolvedOperand, type: AttributeInvT
    ) -> SSAValue[AttributeInvT]:
        name = operand.operand_name
        if name not in self.ssa_values and name not in self.forward_ssa_references:
            self.early_uses[name] = operand.span.start
        return super().resolve_operand(operand, type)

    def _get_op_by_name(self, name: str) -> type[Operation]:
        if not self._is_added(name) and (problem := _beyond_linalg(name)):
            raise self._refusal(self.op_start, problem)
        stack = self._parser_state.dialect_stack
        if op_type := self.ctx.get_optional_op(name, dialect_stack=stack):
            return op_type
        # xDSL reads 1e-3 as the integer 1, and what follows as the next op.
        line_start = self._text.rfind("\n", 0, self.op_start) + 1
        for number in _FLOAT_WITHOUT_POINT.finditer(self._text, line_start, self.op_start + 8):
            if number.start(2) == self.op_start:
                fix = f"write {number[1]}.0{number[2]}"
                problem = faults.INVALID_IR("a float needs a point", fix)
                raise self._refusal(number.start(), problem)
        prefix = name.partition(".")[0] + "."
        known = [op.name for op in self.ctx.loaded_ops]
        fix = choose_from(name, [each for each in known if each.startswith(prefix)] or known)
        if name.lower().endswith((".mlir", ".onnx", ".py")):
            fix = "to read a file, pass a pathlib.Path, since a str is IR text"
        problem = faults.INVALID_IR(f"there is no op '{name[:80]}'", fix if len(fix) < 200 else "")
        raise self._refusal(self.op_start, problem)

    def _refusal(self, position: int, problem: Problem) -> CompileError:
        return refuse(self._lines.locate(position), problem)
