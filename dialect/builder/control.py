"""Loops and branches of the kernel that is being written."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, NoReturn, cast

from xdsl.dialects import scf
from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.ir import Attribute, Block, Operation, Region

from ..assertions import RequireOp
from ..diagnostics import Note
from ..kernel import BLOCKS, integer_attribute
from ..ops import BlockIdxOp, BlockNumOp, location_of
from ..scalars import INDEX
from .scalars import (
    Index,
    Integer,
    Truth,
    bit_of,
    flag_of,
    integer,
    is_same,
    maximum,
    value_of,
)
from .trace import current, misuse
from .trees import Node

_BLOCK_COUNT = Index(Node(BlockNumOp, ()))


@contextmanager
def inside(block: Block, before: Operation | None = None) -> Generator[None]:
    """New ops go into this block: at its end, or before one of its ops."""
    trace = current()
    outer, trace.next_op = trace.next_op, before or cast(Operation, block.last_op)
    trace.blocks.append(block)
    yield
    trace.blocks.pop()
    trace.next_op = outer


def _region(*arguments: Attribute) -> Region:
    return Region(Block([scf.YieldOp()], arg_types=arguments))


def new_loop(*bounds: Integer, carried: Sequence[Integer] = ()) -> tuple[scf.ForOp, Index]:
    """A loop with an empty body. The caller yields the next values of those that are `carried`."""
    start, stop, step, *initial = (value_of(each) for each in (*bounds, *carried))
    body = _region(INDEX, *(each.type for each in initial))
    op = current().append(scf.ForOp(start, stop, step, initial, body))
    return op, Index(op.body.block.args[0])


class OpenLoop(NamedTuple):
    op: scf.ForOp
    item: Callable[[], Any]
    """Called inside the body, it gives Python's loop variable, or a nest's inner `Iterations`."""
    iteration: Integer
    """Counts from 0, in the order in which Python would run them."""
    iterations: Integer


class Iterations(ABC):
    """What a loop of the kernel runs over."""

    is_shared_out: ClassVar[bool] = False
    """Whether each block runs only its own share of the items."""

    @abstractmethod
    def open(self) -> OpenLoop:
        """Writes the loop, with an empty body."""

    def each(self) -> Generator[Any]:
        """For a pass that writes tile programs: one item, while ops go into the loop's body."""
        opened = self.open()
        with inside(opened.op.body.block):
            item = opened.item()
            yield from item.each() if isinstance(item, Iterations) else [item]

    def __iter__(self) -> NoReturn:
        raise misuse(
            "a loop of the kernel can only stand directly in a for statement of the kernel, "
            "of a helper, or of a generator that such a statement runs to its end",
            "leave out enumerate, zip, reversed, list and comprehensions; count in a variable",
        )

    __len__ = __reversed__ = __iter__


@dataclass(frozen=True)
class Range(Iterations):
    start: Integer
    stop: Integer
    step: Integer
    sign: int = 1
    """With -1 the items are the negated indices, so that they count down."""

    @classmethod
    def like_python(cls, start: object, stop: object = None, step: object = 1) -> "Range":
        """A loop of the kernel, with the arguments of `range`."""
        first, end = (0, integer(start)) if stop is None else (integer(start), integer(stop))
        if isinstance(stride := integer(step), int) and stride <= 0:
            if stride == 0:
                raise misuse("the step of a loop cannot be 0", "count up or down")
            return cls(-first, -end, -stride, -1)
        return cls(first, end, stride)

    def open(self) -> OpenLoop:
        op, index = new_loop(self.start, self.stop, self.step)
        iteration = _quotient(index - self.start, self.step)
        count = maximum(_quotient(self.stop - self.start + self.step - 1, self.step), 0)
        return OpenLoop(op, lambda: index if self.sign > 0 else -index, iteration, count)


def _quotient(value: Integer, divisor: Integer) -> Integer:
    """Unlike `//`, it writes nothing until it is used."""
    return value // divisor if isinstance(divisor, int) else Index.quotient(value, divisor)


class _Origin(Index):
    """The index of a grid of one axis. `for (i,) in ...` unpacks it as well."""

    __slots__ = ()

    def __iter__(self) -> Generator[Index]:  # pyright: ignore[reportIncompatibleMethodOverride]
        yield Index(self.term, self.constant)

    def __getitem__(self, axis: int) -> Index:
        return tuple(self)[axis]


@dataclass(frozen=True)
class Grid(Iterations):
    counts: Sequence[Integer]
    steps: Sequence[int]
    blocks: int | None
    turn: Integer = 0
    """Each block takes the tiles of the one that is this many further on. It is not negative."""

    is_shared_out = True

    @classmethod
    def over(
        cls,
        extents: Sequence[Integer] | Integer,
        steps: Sequence[int] | int,
        *,
        blocks: int | None = None,
    ) -> "Grid":
        """The origin of each tile of an array, row by row. The blocks take the tiles in turn.

        The kernel gets one block for each cube core, or `blocks`, but no more than there are tiles.
        """
        sizes = extents if isinstance(extents, Sequence) else [extents]
        strides = steps if isinstance(steps, Sequence) else [steps]
        if len(sizes) != len(strides) or any(type(e) is not int or e < 1 for e in strides):
            message = f"a grid of {len(sizes)} axes cannot have the steps {steps!r}"
            raise misuse(message, "give one positive number for each axis")
        pairs = zip(map(integer, sizes), strides, strict=True)
        # Two negative counts would make a positive number of tiles.
        return cls([maximum((size + step - 1) // step, 0) for size, step in pairs], strides, blocks)

    def open(self) -> OpenLoop:
        counts = self.counts
        count: Integer = math.prod(cast(list[int], counts))
        op, tile = _block_loop(count, self.blocks, self.turn)
        # A count that is known only at run time goes outermost, so that nothing divides by it.
        order = sorted(range(len(counts)), key=lambda axis: isinstance(counts[axis], int))
        digits = list[Integer](self.steps)
        rest: Integer = tile
        for axis in reversed(order):
            # A grid of no tiles has no iteration to divide in.
            size = maximum(counts[axis], 1) if isinstance(counts[axis], int) else counts[axis]
            quotient = _quotient(rest, size)
            digits[axis] = rest if axis == order[0] else Index.remainder(rest, quotient, size)
            rest = quotient
        iteration: Integer = tile
        if order != sorted(order):
            iteration = 0
            for digit, size in zip(digits, counts, strict=True):
                iteration = iteration * size + digit

        def item() -> Index | tuple[Index, ...]:
            origin = [
                value_of(digit * step) for digit, step in zip(digits, self.steps, strict=True)
            ]
            return _Origin(origin[0]) if len(origin) == 1 else tuple(map(Index, origin))

        return OpenLoop(op, item, iteration, count)


def _block_loop(count: Integer, blocks: int | None, turn: Integer = 0) -> tuple[scf.ForOp, Index]:
    trace = current()
    if outer := grid_around(trace.blocks[-1]):
        raise misuse(
            "a grid inside a grid would leave tiles out, since each block has only its own share",
            "give one grid both axes, or loop over the inner one with xa.range",
            Note(location_of(outer), "the outer grid"),
        )
    blocks = blocks or trace.soc.cube_cores
    wanted = max(1, min(blocks, count)) if isinstance(count, int) else blocks
    most = max(wanted, integer_attribute(trace.function, BLOCKS) or 1)
    trace.function.attributes[BLOCKS] = IntegerAttr(most, i64)
    block = Index(Node(BlockIdxOp, ()))
    first = block if is_same(turn, 0) else among_blocks(block + turn)
    op, tile = new_loop(first, count, _BLOCK_COUNT)
    op.body.block.args[0].name_hint = "tile"
    return op, tile


def among_blocks(value: Integer) -> Index:
    """`value` modulo the number of blocks, which a later grid of the kernel may still raise."""
    return Index.remainder(value, Index.quotient(value, _BLOCK_COUNT), _BLOCK_COUNT)


def block_loop(count: Integer, blocks: int | None = None) -> Generator[Index]:
    """The numbers below `count`, which the blocks take in turn."""
    op, tile = _block_loop(count, blocks)
    with inside(op.body.block):
        yield tile


def loop(start: Integer, stop: Integer, step: Integer) -> Generator[Index]:
    return Range(start, stop, step).each()


def is_grid(op: Operation) -> bool:
    return isinstance(op, scf.ForOp) and isinstance(op.step.owner, BlockNumOp)


def grid_around(inner: Block) -> Operation | None:
    op = inner.parent_op()
    while op and not is_grid(op):
        op = op.parent_op()
    return op


def when(condition: Truth) -> AbstractContextManager[None]:
    """For a pass that writes tile programs: new ops go into a branch."""
    return inside(current().append(scf.IfOp(bit_of(condition), [], _region())).true_region.block)


class When:
    """A branch of the kernel, like `if`: `with xa.when(i < rows): ...`."""

    def __init__(self, condition: object) -> None:
        self.condition = flag_of(condition)

    def __enter__(self) -> NoReturn:
        raise misuse(
            "xa.when can only stand directly in a with statement of the kernel or of a helper",
            "write it as an if statement there",
        )

    def __exit__(self, *_: object) -> None: ...


def require(condition: object, message: str = "") -> None:
    """Refuses each launch whose sizes or integers break the condition. The proofs assume it."""
    if len(current().blocks) > 1:
        raise misuse(
            "a requirement is checked before the launch, so it cannot be in a loop or branch",
            "move it to the kernel's first lines; for an index in a loop, use if or min",
        )
    current().append(RequireOp(bit_of(flag_of(condition)), str(message)))
