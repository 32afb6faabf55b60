"""Runs a kernel symbolically, for all blocks and inputs at once, and lists its open obligations."""

import itertools
from collections.abc import Callable, Generator, Hashable, Iterable, Mapping
from functools import cache, partial
from typing import NamedTuple, cast

from xdsl.dialects import arith, memref, scf
from xdsl.dialects.builtin import i1
from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue

from ....dialect import ops
from ....dialect.analysis.affine import (
    Affine,
    Atom,
    Value,
    depth_of,
    exprs_in,
    unknown,
    unknowns_of,
)
from ....dialect.analysis.cases import assignments
from ....dialect.analysis.solver import Facts, assume, example, shown, value_in
from ....dialect.assertions import AssertInBoundsOp
from ....dialect.diagnostics import Problem
from ....dialect.kernel import KernelFunction
from ....dialect.ops import InstructionOp
from ....dialect.target import hazards
from ....dialect.target.hardware import Pipe, Space
from .analyses import Analyses
from .boxes import Box, Stripes, meet_across_blocks, meet_in_one_block
from .calls import ctrl_of, exit_problems
from .evaluator import CoreId, GiveUp, MemrefValue, Path
from .general import General
from .issuing import Issuer
from .liveness import buffers_read_after, last_uses
from .lockstep import Lockstep, must_interleave
from .loops import LoopProof
from .obligations import Status
from .ordering import Ledger, MemoryUse, Ordering, conflict
from .recurrences import Addresses
from .state import State
from .summaries import Summaries
from .symbolic import LONG_STEP, SymbolicWalker

_MAX_CONDITIONS = 4
_MAX_BRANCHES = 32
_MAX_APART = 32

Paths = list[Path[State]]
Input = SSAValue | int
"""An integer argument, a loaded integer, or the position of a run-time size."""


class Limit(NamedTuple):
    """The values that an input may have: the multiples of `step` from `low` to `high`."""

    low: int
    high: int
    step: int = 1


Limits = Mapping[Input, Limit]


class Prover(SymbolicWalker):
    def __init__(
        self,
        kernel: KernelFunction,
        limits: Limits,
        aliases: Mapping[Input, Input] = {},
        *,
        generalises: bool = True,
    ) -> None:
        """The proof covers launches whose inputs lie within `limits` and equal their `aliases`.

        With `generalises`, an op that is sound in all iterations at once is analysed only once.
        """
        super().__init__(kernel)
        self.limits, self.aliases = limits, aliases
        self.opaque_values: dict[Atom, SSAValue] = {}
        self.required: Facts = frozenset()
        self.inputs: dict[Input, Value] = {}
        self._block = unknown(0, kernel.blocks - 1)
        self._addresses: dict[Atom, Value] = {}
        self._ledger = Ledger(partial(_may_overlap, self._addresses))
        self._last_uses, self._conditions = cache(last_uses), cache(_conditions_of)
        self._read_after = cache(partial(buffers_read_after, kernel))
        self._branches: dict[tuple[scf.ForOp, Value, Facts, Value], None] = {}
        """Each with the loop around it, that loop's index, what is known, and its condition."""
        self._uniform: set[Atom] = set()
        self.analyses = Analyses(kernel.cores, cache(self._general) if generalises else None)
        self._issuer = Issuer(kernel, self._ledger, self.analyses, self.obligations, self.tile_uses)
        self._summaries = Summaries(self, self._site_uses)
        self._loops_around = cache(_loops_around)

    def _site_uses(self) -> int:
        return self.opaque_count + self.analyses.told_apart + self._issuer.barriers.arrivals

    @property
    def launch_inputs(self) -> dict[Input, Value]:
        """The sizes and integer arguments: what the host knows."""
        return {k: v for k, v in self.inputs.items() if isinstance(k, int | BlockArgument)}

    @property
    def accesses(self) -> Iterable[MemoryUse]:
        return self._ledger.accesses.values()

    def turning_points(self) -> dict[Operation, set[int]]:
        """For each loop, indices at which a branch in it goes one way and the other."""
        points: dict[Operation, set[int]] = {}
        for loop, index, facts, condition in itertools.islice(self._branches, _MAX_BRANCHES):
            for arm in (assume(facts, condition - 1), assume(facts, -condition)):
                if arm is not None and (values := example(arm)) is not None:
                    points.setdefault(loop, set()).add(value_in(values, index))
        return points

    def _general(self, core: CoreId) -> General:
        return General(
            self.kernel, core, self._block, self.input, self.fresh, self.invariants, self.required
        )

    def enter(self) -> Path[State]:
        """Makes the unknowns of the launch, and assumes the kernel's requirements."""
        cores = self.kernel.cores.members
        ordering = Ordering(self._ledger, self.kernel.cores, flag_depth=1)
        start = self.launch(cores, State(self._ledger, ordering, cores))
        self.required = start.facts
        return start

    def prove(self) -> None:
        ends = self.run(self.enter())
        found = [list(self._leftovers(end.state)) for end in ends]
        for end, problems in zip(ends, found, strict=True):
            for op, problem in problems:
                always = all(any(each[1] == problem for each in others) for others in found)
                self.obligations.add(op, problem, Status.REAL if always else Status.OPEN, end.facts)
        for registers in (each for end in ends for each in end.state.registers.values()):
            modes = {e: registers[e] for e in hazards.LASTING_MODES if e in registers}
            self._issuer.check_forgotten(self.kernel.function, modes)
        if self.kernel.blocks > 1:
            self._compare_blocks()

    def _leftovers(self, state: State) -> Generator[tuple[Operation, Problem]]:
        yield from state.ordering.leftovers()
        yield from ((op, hazards.unit_flags_left()) for op in state.full.values())
        for registers in state.registers.values():
            yield from exit_problems(registers)

    def _compare_blocks(self) -> None:
        shared = [e for e in self._ledger.accesses.items() if e[1].extent.space is Space.GM]
        for (bit, first), (other_bit, second) in itertools.combinations_with_replacement(shared, 2):
            if first.memory is second.memory and (
                found := conflict(first, second, same_block=False)
            ):
                if self._issuer.barriers.keep_in_order(bit, other_bit):
                    continue
                boxes = cast(Box, first.expr), cast(Box, second.expr)
                if meet_across_blocks(*boxes, self._block, self._uniform, self._addresses):
                    self.obligations.add(*found, Status.OPEN)

    def input(self, value: SSAValue | int, low: int, high: int, at: MemrefValue | None) -> Value:
        name = self.aliases.get(value, value)
        low, high, step = self.limits.get(name, Limit(low, high))
        count = self.fresh(at or name, -(-low // step), high // step, depth_of(at and at.offset))
        self.inputs[value] = number = step * count
        if isinstance(value, SSAValue):
            self.obligations.inputs |= unknowns_of(number)
        if at is not None:
            self.obligations.loaded |= unknowns_of(number)
            self._addresses.update(dict.fromkeys(unknowns_of(number), at.offset))
        if at is None or unknowns_of(at.offset) <= self._uniform:
            self._uniform |= unknowns_of(number)
        return number

    def opaque(self, value: SSAValue, path: Path[State], low: int, high: int) -> Value:
        number = self.anything((value, *path.cores), low, high, len(self.iterations))
        self.opaque_values.update(dict.fromkeys(unknowns_of(number), value))
        sources = value.op.operands if isinstance(value, OpResult) else ()
        operands = unknowns_of(*exprs_in(tuple(path[each] for each in sources)))
        if not operands.isdisjoint(self.obligations.inputs | self.obligations.data):
            self.obligations.data |= unknowns_of(number)
        return number

    def query(self, op: ops.QueryOp, path: Path[State]) -> Value:
        if isinstance(op, ops.BlockIdxOp):
            return self._block
        first, *others = {ctrl_of(path.state.registers[core]) for core in path.cores}
        if others:
            raise GiveUp(op, "it differs between the cores")
        return first

    def loop(self, op: scf.ForOp, path: Path[State]) -> list[Path[State]]:
        return LoopProof(self, op, path, self.block).exits()

    def by_core(self, op: scf.IfOp, path: Path[State]) -> Paths:
        if must_interleave(op, path.cores):
            return Lockstep(self, op, path).exits()
        return super().by_core(op, path)

    def each_way(
        self, op: Operation, path: Path[State], run: Callable[[Operation, Path[State]], Paths]
    ) -> Paths:
        """Decides the conditions that stay the same through a loop, or that choose a scale."""
        if type(op) is scf.IfOp:
            if isinstance(condition := path[op.operands[0]], Affine):
                for loop, index in self._loops_around(op):
                    self._branches[loop, path[index], path.facts, condition] = None
            return run(op, path)
        run = partial(self._summaries.exits, run)
        exprs = {
            each: path[each] for each in self._conditions(op) if isinstance(path[each], Affine)
        }
        if not exprs or len(exprs) > _MAX_CONDITIONS:
            return run(op, path)
        ends: Paths = []
        for facts, numbers in assignments(path.facts, list(dict.fromkeys(exprs.values()))):
            (fork := path.fork(facts)).values.update(
                {v: numbers[expr] for v, expr in exprs.items()}
            )
            ends += run(op, fork)
        for end in ends:
            end.values.update(exprs)
        return ends

    def merge(self, paths: list[Path[State]], after: Operation) -> list[Path[State]]:
        places, spans = self._last_uses(cast(Block, after.parent))
        place = places[after]
        live = [value for value, (first, last) in spans.items() if first <= place < last]
        merged: dict[Hashable, Path[State]] = {}
        for path in paths:
            held = self._sums(path), len(paths) <= _MAX_APART and self._vector_data(path, after)
            key = path.state.key(), tuple(path.values[each] for each in live), held
            if (known := merged.setdefault(key, path)) is not path:
                known.state.absorb(path.state)
                known.facts &= path.facts
        # Unless all came together, the facts that two share may also admit a third.
        for path in merged.values() if 1 < len(merged) < len(paths) else ():
            path.state.is_exact = False
        return list(merged.values())

    def _sums(self, path: Path[State]) -> Hashable:
        """The accumulators that hold a sum, where an integer argument may be what decides that.

        Paths that differ in them stay apart, so that a requirement can be inferred from one.
        """
        if self.obligations.inputs <= self.obligations.loaded:
            return None
        return frozenset(e.extent for e in path.state.tiles if e.extent.space is Space.L0C)

    def _vector_data(self, path: Path[State], after: Operation) -> Hashable:
        """What the vector cores hold, and have written to L1, that is yet to be read.

        Paths that differ in it stay apart, since a core with no rows skips each step on its own.
        So do those on which a fill has padded a matrix, and those on which it needed none.
        """
        return frozenset(
            tile[:4]
            for tile, writer in path.state.tiles.items()
            if (
                tile.is_padded
                or tile.extent.space is Space.UB
                or cast(InstructionOp, writer).pipe is Pipe.MTE3
            )
            and tile.extent.value in self._read_after(after)
        )

    def require(self, op: Operation, path: Path[State], holds: Value, problem: Problem) -> None:
        if (facts := assume(path.facts, -holds - 1)) is not None:
            always = assume(path.facts, holds) is None
            self.obligations.add(
                op,
                problem,
                self.obligations.status(facts, holds, always=always, is_exact=path.state.is_exact),
                facts,
                path.facts,
            )

    def assert_in_bounds(self, op: AssertInBoundsOp, path: Path[State]) -> Paths:
        """Checks an index and then assumes it is in bounds, so one fault is one obligation."""
        index, size = path[op.index], path[op.size]
        for holds in (index, size - 1 - index):
            if (facts := assume(path.facts, -holds - 1)) is None:
                continue
            self.require(op, path, holds, op.violation(*shown(facts, index, size)))
            if (facts := assume(path.facts, holds)) is None:
                return []
            path.facts = facts
        return [path]

    def load(self, op: memref.LoadOp, at: MemrefValue, size: int, path: Path[State]) -> None:
        extent, start = at
        for holds in (start, extent.size - start - size):
            if (facts := assume(path.facts, -holds - 1)) is not None:
                first, last, total = shown(facts, start, start + size - 1, extent.size)
                span = f"{first} to {last}"
                problem = hazards.out_of_bounds("load", False, extent.label, span, total)
                self.require(op, path, holds, problem)
        if extent.is_written:
            raise GiveUp(op, "the kernel also writes this array")

    def issue(self, op: InstructionOp, path: Path[State]) -> list[Path[State]]:
        told_apart = self.analyses.told_apart
        paths = self._issuer.issue(op, path, (self.calls, self.iterations))
        self.steps_left -= LONG_STEP * (self.analyses.told_apart - told_apart)
        return paths


def _loops_around(op: Operation) -> list[tuple[scf.ForOp, SSAValue]]:
    """The loops around an op, each with its index, innermost first."""
    if (parent := op.parent_op()) is None:
        return []
    own = [(parent, parent.body.block.args[0])] if isinstance(parent, scf.ForOp) else []
    return [*own, *_loops_around(parent)]


def _conditions_of(op: Operation) -> list[SSAValue]:
    if not isinstance(op, scf.ForOp):
        return [op.cond] if isinstance(op, arith.SelectOp) else []
    used = (value for each in op.body.walk() for value in each.operands if value.type == i1)
    return [each for each in dict.fromkeys(used) if not op.is_ancestor(each.owner)]


def _may_overlap(addresses: Addresses, first: MemoryUse, second: MemoryUse) -> bool:
    if not first.may_overlap(second):
        return False
    if isinstance(first.expr, Stripes) and isinstance(second.expr, Stripes):
        return not first.expr.is_apart_from(second.expr)
    if not isinstance(first.expr, Box) or not isinstance(second.expr, Box):
        return True
    same_op = (first.op, first.core) == (second.op, second.core)
    return meet_in_one_block(first.expr, second.expr, addresses, same_op=same_op)
