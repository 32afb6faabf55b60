"""The kernel that is being traced, and the line of the user's that is running."""

import inspect
from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType
from typing import TypeVar, cast

from xdsl.dialects import func
from xdsl.dialects.builtin import FileLineColLoc, IntAttr, StringAttr
from xdsl.ir import Block, Operation, SSAValue

from .. import faults
from ..diagnostics import CompileError, Kind, Location, Note, Severity, refuse
from ..ops import location_of
from ..target.hardware import Soc

TRACING = Kind("tracing", Severity.ERROR, "A traced function does what a kernel cannot.")

MAX_TRACED_OPS = 20_000

_OURS = (str(__package__), "contextlib")

Op = TypeVar("Op", bound=Operation)


class Trace:
    def __init__(self, function: func.FuncOp, soc: Soc, source: Operation | None) -> None:
        self.function, self.soc, self.source = function, soc, source
        self.blocks: list[Block] = [function.body.block]
        """Those that are open, innermost last."""
        self.is_rehearsal = False
        """A loop's body is running a second time, to see whether it does the same."""
        self._ops_left = MAX_TRACED_OPS

    def append(self, op: Op) -> Op:
        self._ops_left -= 1
        if self._ops_left < 0:
            message = f"tracing the kernel writes more than {MAX_TRACED_OPS} ops"
            fix = "loop with xa.range: Python's own loops are unrolled"
            raise refuse(user_line(), faults.LIMIT(message, fix))
        for each in op.operands:
            self.require_in_scope(each)
        op.location = self.source.location if self.source else attribute_of(user_line())
        block = self.blocks[-1]
        block.insert_op_before(op, cast(Operation, block.last_op))
        return op

    def require_in_scope(self, value: SSAValue) -> None:
        owner = value.owner
        if (owner if isinstance(owner, Block) else owner.parent) not in self.blocks:
            maker = cast(Operation, owner.parent_op()) if isinstance(owner, Block) else owner
            raise misuse(
                "a value is used outside the loop or branch that made it",
                "allocate a tile before the loop that fills it; an index ends with its loop",
                Note(location_of(maker), "made here"),
            )


_active: ContextVar[Trace | None] = ContextVar("trace", default=None)


@contextmanager
def tracing(function: func.FuncOp, soc: Soc, source: Operation | None = None) -> Generator[Trace]:
    """Ops go before the function's return. With a `source` they all take its location."""
    token = _active.set(trace := Trace(function, soc, source))
    try:
        yield trace
    finally:
        _active.reset(token)


def current() -> Trace:
    if (trace := _active.get()) is None:
        raise misuse("no kernel is being traced", "call this inside an @xa.kernel function")
    return trace


def user_frame() -> FrameType:
    frame = cast(FrameType, inspect.currentframe())
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_OURS):
        frame = frame.f_back
    return frame


def user_line() -> Location:
    frame = user_frame()
    return Location(frame.f_code.co_filename, frame.f_lineno)


def attribute_of(place: Location) -> FileLineColLoc:
    return FileLineColLoc(StringAttr(place.file), IntAttr(place.line), IntAttr(place.column))


def misuse(message: str, fix: str, *notes: Note) -> CompileError:
    return refuse(user_line(), TRACING(message, fix, *notes))
