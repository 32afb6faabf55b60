"""Runs a tile program's loops, branches and index arithmetic on numbers. No data is computed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

from xdsl.dialects import arith, memref, scf
from xdsl.ir import Block, Operation, OpResult, SSAValue

from ....dialect.analysis.slicing import closure
from ....dialect.arguments import Argument, constant_of
from ....dialect.assertions import ASSERTIONS, AssertInBoundsOp, RequireOp
from ....dialect.kernel import KernelFunction
from ....dialect.ops import BlockIdxOp, BlockNumOp
from ....dialect.scalars import BINARY, CASTS, binary_function, cast_function
from ....dialect.tiles import TileWindow, flattened_at

_STEPS = 100_000
"""The most ops that one evaluation executes. It counts work, so it is the same on every machine."""

_OBSERVER_STEPS = 8
"""An observer does about as much work as this many scalar ops."""

Step = Callable[[], None]


class Unknown:
    """A value that depends on data or on a scalar argument. It equals only itself."""


Number = int | Unknown
Reader = Callable[[], tuple[Number, ...]]


@dataclass(slots=True)
class _Cell:
    """Holds the present number of one SSA value, so that a step needs no look-up."""

    number: Any = field(default_factory=Unknown)


_NUMBER = attrgetter("number")


class TooLong(Exception):
    """The evaluation has used up its steps."""


class IllegalLaunch(Exception):
    """The sizes break a requirement, or lead to a fault that is for the proofs to report."""


class SampleLaunch(NamedTuple):
    """A kernel, with a number for each of its run-time sizes."""

    kernel: KernelFunction
    sizes: Mapping[str, int]

    @property
    def example(self) -> str:
        """The start of a message that holds for these sizes."""
        sizes = ", ".join(f"{name} = {size}" for name, size in self.sizes.items())
        return sizes and f"with {sizes}, "

    @property
    def requirement_advice(self) -> str:
        """The end of a fix for what only some sizes show."""
        return "; or rule such sizes out with xa.require or ascend.require" * bool(self.sizes)

    def shape(self, array: SSAValue) -> tuple[int, ...]:
        return next(e for e in self.kernel.parameters if e.value is array).shape_for(self.sizes)

    def extents(self, window: TileWindow) -> list[int]:
        """The sizes of a window's array as the op sees it, ending with its rows and columns."""
        sizes = window.rows_last(flattened_at(window.flatten, self.shape(window.base)))
        return [1] * (2 - len(sizes)) + sizes


class Evaluation:
    """One run of every block of a launch, which executes only what the observed ops depend on.

    A loop or branch that an `Unknown` controls is *guessed*: each of its bodies runs once.
    """

    def __init__(self, launch: SampleLaunch) -> None:
        self.launch = launch
        self.guesses: list[Operation] = []
        """The guessed loops and branches around the op that is running."""
        self.is_exhaustive = True
        """Whether nothing has been guessed, and no iteration skipped."""
        self._cells = defaultdict[SSAValue, _Cell](_Cell)
        self._block, self._steps = 0, _STEPS
        self._needed: set[Operation] = set()
        self._observers: Mapping[Operation, Step] = {}
        self._abridged: set[Operation] = set()

    def reader(self, *fields: Argument | None) -> Reader:
        """Gives the present values of an op's fields. One that is left out counts as 0."""
        cells = [self._cells[e] if isinstance(e, SSAValue) else _Cell(int(e or 0)) for e in fields]
        return lambda: tuple(map(_NUMBER, cells))

    def origin_reader(self, window: TileWindow) -> Reader:
        """Gives where a window starts, in the order of `SampleLaunch.extents`."""
        return self.reader(*[0] * (2 - len(window.origin)), *window.rows_last(window.origin))

    def run(self, observers: Mapping[Operation, Step], abridged: Iterable[Operation] = ()) -> None:
        """Calls each op's observer wherever the op runs.

        Of the loops in `abridged`, only the first and the last iteration run.
        """
        kernel = self.launch.kernel
        ops = list(kernel.function.walk())
        blocks = {op.parent for op in observers} | {kernel.function.body.block}
        assertions = (op for op in ops if isinstance(op, ASSERTIONS) and op.parent in blocks)
        self._needed = set(closure([*observers, *assertions], _prerequisites))
        self._observers, self._abridged = observers, set(abridged)
        body = self._compile_block(kernel.function.body.block)
        for block in range(kernel.blocks):
            self._block = block
            try:
                body()
            except ZeroDivisionError:
                raise IllegalLaunch from None

    def _compile_block(self, block: Block) -> Step:
        steps = [step for op in block.ops if op in self._needed and (step := self._compile(op))]

        cost = 1 + len(steps) + _OBSERVER_STEPS * sum(op in self._observers for op in block.ops)

        def run_block() -> None:
            self._steps -= cost
            if self._steps < 0:
                raise TooLong
            for step in steps:
                step()

        return run_block

    def _compile(self, op: Operation) -> Step | None:
        """What executing the op does. A value that never changes is set here, once."""
        match op:
            case _ if op in self._observers:
                return self._observers[op]
            case scf.ForOp():
                return self._compile_loop(op)
            case scf.IfOp():
                return self._compile_branch(op)
            case arith.ConstantOp() if isinstance(constant := constant_of(op.result), int):
                self._cells[op.result].number = constant
            case BlockNumOp():
                self._cells[op.result].number = self.launch.kernel.blocks
            case memref.DimOp() if op.source in self.launch.kernel.function.args:
                axis: int = self._cells[op.index].number
                self._cells[op.result].number = self.launch.shape(op.source)[axis]
            case BlockIdxOp():
                write = self._writer(op.results)
                return lambda: write([self._block])
            case RequireOp():
                return self._compile_assertion(op, bool)
            case AssertInBoundsOp():
                return self._compile_assertion(op, _is_in_bounds)
            case arith.SelectOp():
                return self._compile_scalar(op, _select)
            case _ if isinstance(op, CASTS):
                return self._compile_scalar(op, cast_function(op))
            case _ if isinstance(op, arith.CmpiOp) or type(op) in BINARY:
                return self._compile_scalar(op, binary_function(op))
            case _ if op.results:
                return self._forgetting(op.results)
            case _:
                pass
        return None

    def _compile_scalar(self, op: Operation, compute: Callable[..., int]) -> Step:
        read, result = self.reader(*op.operands), self._cells[op.results[0]]

        def run_scalar() -> None:
            inputs = read()
            result.number = Unknown() if Unknown in map(type, inputs) else compute(*inputs)

        return run_scalar

    def _compile_assertion(self, op: Operation, holds: Callable[..., bool]) -> Step:
        read = self.reader(*op.operands)

        def run_assertion() -> None:
            if (
                not self.guesses
                and Unknown not in map(type, inputs := read())
                and not holds(*inputs)
            ):
                raise IllegalLaunch

        return run_assertion

    def _compile_loop(self, loop: scf.ForOp) -> Step:
        block = loop.body.block
        body, operands = self._compile_block(block), self.reader(*loop.operands)
        yielded, guess = self.reader(*_yielded(block)), self._guessing(loop, [body])
        enter, leave = self._writer(block.args), self._writer(loop.results)

        def run_loop() -> None:
            start, stop, step, *carried = operands()
            if not (isinstance(start, int) and isinstance(stop, int) and isinstance(step, int)):
                guess()
                return
            if step <= 0:
                raise IllegalLaunch
            counters: Sequence[int] = range(start, stop, step)
            if loop in self._abridged and not carried and counters[2:]:
                counters, self.is_exhaustive = (counters[0], counters[-1]), False
            for counter in counters:
                enter((counter, *carried))
                body()
                carried = yielded()
            leave(carried)

        return run_loop

    def _compile_branch(self, branch: scf.IfOp) -> Step:
        blocks = [block for region in branch.regions for block in region.blocks]
        arms = [self._compile_block(each) for each in blocks]
        yielded, leave = [self.reader(*_yielded(e)) for e in blocks], self._writer(branch.results)
        test, guess = self._cells[branch.cond], self._guessing(branch, arms)

        def run_branch() -> None:
            if isinstance(condition := test.number, Unknown):
                guess()
            elif (taken := int(not condition)) < len(arms):
                arms[taken]()
                leave(yielded[taken]())

        return run_branch

    def _guessing(self, op: Operation, bodies: Sequence[Step]) -> Step:
        arguments = (each for region in op.regions for b in region.blocks for each in b.args)
        forget = self._forgetting([*arguments, *op.results])

        def guess() -> None:
            forget()
            self.is_exhaustive = False
            self.guesses.append(op)
            for body in bodies:
                body()
            self.guesses.pop()

        return guess

    def _writer(self, values: Sequence[SSAValue]) -> Callable[[Sequence[Number]], None]:
        cells = [self._cells[each] for each in values]

        def write(numbers: Sequence[Number]) -> None:
            for cell, number in zip(cells, numbers, strict=True):
                cell.number = number

        return write

    def _forgetting(self, values: Sequence[SSAValue]) -> Step:
        write, count = self._writer(values), range(len(values))
        return lambda: write([Unknown() for _ in count])


def _is_in_bounds(index: int, size: int) -> bool:
    return 0 <= index < size


def _select(condition: int, chosen: int, otherwise: int) -> int:
    return chosen if condition else otherwise


def _yielded(block: Block) -> Sequence[SSAValue]:
    return tuple(block.last_op.operands) if block.last_op else ()


def _prerequisites(op: Operation) -> list[Operation]:
    """The ops that decide whether `op` runs, and what it is given."""
    needed = [each.op for each in op.operands if isinstance(each, OpResult)]
    needed += filter(None, (block.last_op for region in op.regions for block in region.blocks))
    return (
        [*needed, parent] if isinstance(parent := op.parent_op(), scf.ForOp | scf.IfOp) else needed
    )
