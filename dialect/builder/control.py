"""Loops and branches of the kernel. Python runs each body to record it, not once per iteration."""

import math
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from typing import cast

from xdsl.dialects import func, scf
from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ..assertions import RequireOp
from ..diagnostics import Note, refuse
from ..kernel import BLOCKS, integer_attribute
from ..ops import BlockIdxOp, BlockNumOp, location_of
from ..scalars import INDEX
from ..tiles import StoreOp
from .scalars import Condition, Index, Integer, Node, integer, value_of
from .trace import TRACING, Trace, current, misuse, user_frame
from .variables import assigned_and_read_next


def loop(start: Integer, stop: Integer | None = None, step: Integer = 1) -> Generator[Index]:
    """A loop of the kernel, with the arguments of `range`. The step is positive."""
    start, stop = (0, start) if stop is None else (start, stop)
    if isinstance(step := integer(step), int) and step <= 0:
        raise misuse(f"the step must be positive, got {step}", "count upwards")
    trace = current()
    bounds = [value_of(integer(each)) for each in (start, stop, step)]
    op = trace.append(scf.ForOp(bounds[0], bounds[1], bounds[2], [], _region(INDEX)))
    with _inside(trace, op.body.block):
        yield (index := Index(op.body.block.args[0]))
        _take_name(index)
    if trace.source is None and not trace.is_rehearsal:
        yield from _rehearse(trace, op)


def _take_name(index: Index) -> None:
    """The emitted code takes its names from the user's variables."""
    value = cast(SSAValue, index.term)
    names = (name for name, held in user_frame().f_locals.items() if held is index)
    value.name_hint = value.name_hint or next(filter(str.isascii, names), None)


def _rehearse(trace: Trace, op: scf.ForOp) -> Generator[Index]:
    """Python state that one iteration leaves to the next would be lost silently: look for it."""
    double = scf.ForOp(op.lb, op.ub, op.step, [], _region(INDEX))
    again, double.location, trace.is_rehearsal = double.body.block, op.location, True
    with _inside(trace, again):
        yield Index(again.args[0])
    trace.is_rehearsal = False
    if not op.body.block.is_structurally_equivalent(again):
        raise misuse(
            "this loop's body does something else the second time, through a Python variable",
            "compute all that varies from the loop's index, as in first=(k == 0)",
        )
    for each in double.walk():
        each.operands = ()


def grid(
    extents: Sequence[Integer], steps: Sequence[int], *, blocks: int | None = None
) -> Generator[tuple[Index, ...]]:
    """The origin of each tile of an array, row by row, dealt to the blocks in turn.

    The kernel gets one block for each cube core, or `blocks`, but no more than there are tiles.
    """
    if len(extents) != len(steps) or any(type(each) is not int or each < 1 for each in steps):
        message = f"a grid of {len(extents)} axes cannot have the steps {steps!r}"
        raise misuse(message, "give one positive number for each axis")
    pairs = zip(map(integer, extents), steps, strict=True)
    counts = [(extent + step - 1) // step for extent, step in pairs]
    # A count that is known only at run time goes outermost, so that nothing divides by it.
    order = sorted(range(len(counts)), key=lambda axis: isinstance(counts[axis], int))
    for tile in block_loop(math.prod(cast(list[int], counts)), blocks):
        origin, rest = list[Integer](steps), tile
        for axis in reversed(order):
            origin[axis] *= rest if axis == order[0] else rest % counts[axis]
            rest = rest // counts[axis]
        yield (indices := tuple(Index(value_of(each)) for each in origin))
        for each in indices:
            _take_name(each)


def block_loop(count: Integer, blocks: int | None = None) -> Generator[Index]:
    """The numbers below `count`, dealt to the blocks in turn."""
    trace = current()
    if outer := _grid_around(trace.blocks[-1]):
        raise misuse(
            "a grid inside a grid would leave tiles out, since each block has only its own share",
            "give one grid both axes, or loop over the inner one with xa.range",
            Note(location_of(outer), "the outer grid"),
        )
    blocks = blocks or trace.soc.cube_cores
    wanted = max(1, min(blocks, count)) if isinstance(count, int) else blocks
    most = max(wanted, integer_attribute(trace.function, BLOCKS) or 1)
    trace.function.attributes[BLOCKS] = IntegerAttr(most, i64)
    for number in loop(Index(Node(BlockIdxOp, ())), count, Index(Node(BlockNumOp, ()))):
        trace.blocks[-1].args[0].name_hint = "tile"
        yield number


def _grid_around(inner: Block) -> Operation | None:
    op = inner.parent_op()
    while op and not (isinstance(op, scf.ForOp) and isinstance(op.lb.owner, BlockIdxOp)):
        op = op.parent_op()
    return op


def require_single_sums(function: func.FuncOp) -> None:
    """What stands outside a grid runs on every block."""
    blocks = integer_attribute(function, BLOCKS) or 1
    for op in function.walk() if blocks > 1 else ():
        is_sum = isinstance(op, StoreOp) and op.accumulate
        if is_sum and not _grid_around(cast(Block, op.parent)):
            problem = TRACING(
                f"outside a grid, each of the {blocks} blocks would add this to the array",
                "put it under 'for _ in xa.grid([1], [1])', which runs once",
            )
            raise refuse(location_of(op), problem)


@contextmanager
def when(condition: Condition | bool) -> Generator[None]:
    """A branch of the kernel: `with xa.when(i < rows): ...`."""
    trace = current()
    op = trace.append(scf.IfOp(_truth(condition), [], _region()))
    frame = user_frame()
    before = dict(frame.f_locals)
    with _inside(trace, op.true_region.block):
        yield
    if trace.source is None and (name := next(assigned_and_read_next(frame, before), None)):
        raise misuse(
            f"'{name}' is assigned under xa.when and read after it; Python assigns it either way",
            "choose it with xa.select, or put all that reads it in the branch",
        )


def require(condition: Condition | bool, message: str = "") -> None:
    """Refuses each launch whose sizes or integers break the condition. The proofs assume it."""
    current().append(RequireOp(_truth(condition), str(message)))


def _truth(condition: Condition | bool) -> SSAValue:
    if not isinstance(condition, Condition):
        condition = Condition(Node("ne", (int(bool(condition)), 0)))
    return value_of(condition)


def _region(*arguments: Attribute) -> Region:
    return Region(Block([scf.YieldOp()], arg_types=arguments))


@contextmanager
def _inside(trace: Trace, block: Block) -> Generator[None]:
    """A loop that is left early stays open, which the next end of a block then finds."""
    trace.blocks.append(block)
    yield
    require_closed(trace, block)
    trace.blocks.pop()


def require_closed(trace: Trace, block: Block) -> None:
    if (innermost := trace.blocks[-1]) is not block:
        left = location_of(cast(Operation, innermost.parent_op() or trace.function))
        raise misuse(
            "a loop of the kernel was left with break or return",
            "give it the bound at which it ends, or put its body under xa.when",
            Note(left, "this loop"),
        )
