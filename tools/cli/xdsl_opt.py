"""Makes our passes and our target report well under stock `xdsl-opt`.

That driver has no diagnostic engine, and its parser records only explicit `loc(...)`.
"""

import sys
from collections.abc import Generator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from xdsl.context import Context
from xdsl.dialects.builtin import FileLineColLoc, IntAttr, ModuleOp, StringAttr, UnknownLoc
from xdsl.ir import Operation
from xdsl.utils.exceptions import DiagnosticException

from ...dialect.diagnostics import CompileError, Location, Report, collecting
from ..api.limits import within_limits

_Step = TypeVar("_Step")


class DriverError(CompileError, DiagnosticException, SystemExit):
    """`xdsl-opt --verify-diagnostics` prints a `DiagnosticException`. Without that option nothing
    catches it, and as a `SystemExit` it ends the process with its text, status 1 and no traceback.
    """

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.code = str(self)


def with_plain_errors(step: type[_Step], method: str) -> type[_Step]:
    """A subclass of a pass or target, whose `method` prints warnings and raises `DriverError`."""

    def run(self: _Step, context: Context, module: ModuleOp, *others: Any) -> None:
        report = Report()
        try:
            with collecting(report), within_limits(Location("<input>")), _ops_labelled(module):
                getattr(step, method)(self, context, module, *others)
        except CompileError as error:
            report.merge(error.report)
        if report.failed:
            raise DriverError(report)
        sys.stderr.write(str(report))

    return cast(type[_Step], type(step.__name__, (step,), {method: run, "__doc__": step.__doc__}))


@contextmanager
def _ops_labelled(module: ModuleOp) -> Generator[None]:
    """Meanwhile, an op without a line has a label such as `@f, op 07 (%c = memref.alloc)`."""
    labels: set[StringAttr] = set()
    for op, label in _labels(module):
        if not isinstance(op.location, FileLineColLoc):
            labels.add(name := StringAttr(label))
            op.location = FileLineColLoc(name, IntAttr(0), IntAttr(0))
    try:
        yield
    finally:
        for op in module.walk():
            if isinstance(op.location, FileLineColLoc) and op.location.filename in labels:
                op.location = UnknownLoc()


def _labels(module: ModuleOp) -> Generator[tuple[Operation, str]]:
    yield module, "<input>"
    for outer in module.ops:
        symbol = outer.get_attr_or_prop("sym_name")
        scope = f"@{symbol.data}" if isinstance(symbol, StringAttr) else outer.name
        yield outer, scope
        inner = list(outer.walk())[1:]
        for number, op in enumerate(inner, 1):
            hint = op.results[0].name_hint if op.results else None
            text = f"%{hint} = {op.name}" if hint else op.name
            # Diagnostics are sorted by their location's text, so the numbers have one width.
            yield op, f"{scope}, op {number:0{len(str(len(inner)))}} ({text})"
