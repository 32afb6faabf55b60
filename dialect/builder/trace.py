"""The kernel that is being written: where the next op goes, and which line it comes from."""

from collections.abc import Generator, Hashable
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import TypeVar, cast

from xdsl.dialects import func
from xdsl.dialects.builtin import FileLineColLoc, IntAttr, StringAttr
from xdsl.ir import Block, Operation, SSAValue

from .. import faults
from ..diagnostics import CompileError, Kind, Location, Note, Severity, refuse
from ..ops import location_of
from ..target.hardware import Soc

TRACING = Kind("tracing", Severity.ERROR, "A Python function does what a kernel cannot.")

MAX_STEPS = 20_000
"""Ops written and iterations unrolled, for one kernel."""

Op = TypeVar("Op", bound=Operation)


class Trace:
    def __init__(self, function: func.FuncOp, soc: Soc, source: Operation) -> None:
        self.function, self.soc, self.location = function, soc, location_of(source)
        self.blocks: list[Block] = [function.body.block]
        """Those that are open, innermost last."""
        self.next_op = cast(Operation, function.body.block.last_op)
        """New ops go before it."""
        self.names: dict[Hashable, str] = {}
        """The variable that first held each run-time integer or tile."""
        self.written: dict[Hashable, SSAValue] = {}
        """Loads and divisions, which are written where they are met, and only once."""
        self.unread: dict[Hashable, tuple[Location, str]] = {}
        """The place and operator of each `window += x` whose result nothing has used yet."""
        self._steps_left = MAX_STEPS

    def spend(self) -> None:
        self._steps_left -= 1
        if self._steps_left < 0:
            message = f"the kernel unrolls to more than {MAX_STEPS} ops and iterations"
            fix = "use xa.range in place of Python's own loops, which are unrolled"
            raise refuse(self.location, faults.LIMIT(message, fix))

    def append(self, op: Op) -> Op:
        self.spend()
        for each in op.operands:
            self._require_in_scope(each)
        op.location = attribute_of(self.location)
        cast(Block, self.next_op.parent).insert_op_before(op, self.next_op)
        return op

    def require_updates_read(self) -> None:
        """`window += x` with no later use was meant to write the window, as it does in NumPy."""
        for place, symbol in self.unread.values():
            message = f"{symbol}= makes a new result, which nothing uses"
            fix = f"to change an array or a tile, slice it on the left: out[i : i + 64] {symbol}= x"
            raise refuse(place, TRACING(message, fix))

    def is_in_scope(self, value: SSAValue) -> bool:
        owner = value.owner
        return (owner if isinstance(owner, Block) else owner.parent) in self.blocks

    def _require_in_scope(self, value: SSAValue) -> None:
        if not self.is_in_scope(value):
            owner = value.owner
            maker = cast(Operation, owner.parent_op()) if isinstance(owner, Block) else owner
            raise misuse(
                "a value is used outside the loop or branch that made it",
                "allocate a tile before the loop that fills it, and keep an index in its loop",
                Note(location_of(maker), "made here"),
            )


_active: ContextVar[Trace | None] = ContextVar("trace", default=None)


@contextmanager
def tracing(function: func.FuncOp, soc: Soc, source: Operation | None = None) -> Generator[Trace]:
    """Ops go before the function's return. They start with the location of `source`."""
    token = _active.set(trace := Trace(function, soc, source or function))
    try:
        yield trace
    finally:
        _active.reset(token)


def is_tracing() -> bool:
    return _active.get() is not None


def current() -> Trace:
    if (trace := _active.get()) is None:
        raise RuntimeError("no kernel is being compiled, so there is nowhere to put this op")
    return trace


@lru_cache(256)
def attribute_of(place: Location) -> FileLineColLoc:
    return FileLineColLoc(StringAttr(place.file), IntAttr(place.line), IntAttr(place.column))


def misuse(message: str, fix: str, *notes: Note, note: str = "") -> CompileError:
    return refuse(current().location, TRACING(message, fix, *notes, note=note))
