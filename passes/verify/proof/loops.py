"""Runs a loop on an unknown iteration number until the state at its head repeats.

The first iteration is taken alone. Later ones are `period * u + phase` for an unknown `u`, so that
a buffer slot such as `i % 2` is a number. Nothing here depends on the trip count.
"""

from collections.abc import Callable, Hashable
from functools import cache
from typing import Any, NamedTuple, cast

from xdsl.dialects import scf
from xdsl.dialects.builtin import IndexType, IntegerType, i1
from xdsl.ir import Block, BlockArgument

from ....dialect.analysis.affine import Affine, Value, depth_of
from ....dialect.analysis.slicing import closure
from ....dialect.analysis.solver import Facts, assume, implies, upper_bound
from .evaluator import GiveUp, Path, range_of
from .state import State
from .symbolic import LONG_STEP, SymbolicWalker
from .tiles import Tiles
from .walker import yielded

_MAX_HEADS = 64
_MAX_PARTS, _MAX_RUN_TIME_PARTS = 64, 4
_LOOKAHEAD = (1, 2)


class _NotACounter(Exception):
    def __init__(self, argument: BlockArgument) -> None:
        self.argument = argument


class _Head(NamedTuple):
    phase: int
    iterations_left: tuple[bool | None, ...]
    """Whether there are more than one, and more than two, where that is known."""
    carried: tuple[Any, ...]
    state: Hashable


class LoopProof:
    def __init__(
        self,
        prover: SymbolicWalker,
        op: scf.ForOp,
        entry: Path[State],
        walk: Callable[[Block, list[Path[State]]], list[Path[State]]],
    ) -> None:
        """`walk` takes paths through the loop's body."""
        self._walk = walk
        self._prover, self._op, self._entry = prover, op, entry
        self._block, self._depth = op.body.block, len(prover.iterations)
        self._traits = prover.traits(op)
        self._start, stop, step = entry[op.lb], entry[op.ub], entry[op.step]
        if not isinstance(step, int) or step <= 0:
            raise GiveUp(op, "its step is not a positive constant")
        self._step, self._reach = step, stop - 1 - self._start
        self._trips = self._reach // step + 1
        self._initial = [entry[each] for each in op.iter_args]
        self._invariants = prover.invariants(op)
        self._limits = [
            (argument, prover.exact(limit, entry))
            for argument, invariant in self._invariants.items()
            for limit in invariant.limits
        ]
        self._listed = {each for each in self._block.args if each in self._invariants}
        """Carried values that do not grow evenly. Their values are listed one by one."""
        self._opaque = set(self._listed)
        """Carried integers that neither grow evenly nor repeat. Only their bounds are known."""
        self._counter = cache(self._new_counter)

    def exits(self) -> list[Path[State]]:
        if self._traits.fills_in_parts:
            most = upper_bound(self._entry.facts, self._trips)
            if most <= (_MAX_PARTS if isinstance(self._trips, int) else _MAX_RUN_TIME_PARTS):
                return self._unrolled(most)
        mark = self._prover.obligations.mark()
        while True:
            try:
                return self._run()
            except _NotACounter as refuted:
                self._listed.add(refuted.argument)
            except GiveUp:
                # A slot that swaps looks like a counter after one iteration.
                if guessed := {each for each, growth in self._growth.items() if growth}:
                    self._listed |= guessed
                elif not self._give_up_on_integers():
                    raise
            self._prover.obligations.rewind(mark)

    def _give_up_on_integers(self) -> bool:
        """Takes listed integers for opaque, flags last. Says whether there were any."""
        left = [
            e for e in self._listed - self._opaque if isinstance(e.type, IndexType | IntegerType)
        ]
        self._opaque.update([each for each in left if each.type != i1] or left)
        return bool(left)

    def _unrolled(self, most: int) -> list[Path[State]]:
        """Walks the iterations one by one. The memory's size bounds how many there can be."""
        paths, exits = [self._entry], list[Path[State]]()
        self._entry.assign(self._op.results, self._initial)
        for number in range(most):
            exists = self._exists(number)
            exits += (e.fork(f) for e in paths if (f := assume(e.facts, -exists - 1)) is not None)
            paths = [each for each in paths if assume(each.facts, exists) is not None]
            for path in paths:
                path.facts = cast(Facts, assume(path.facts, exists))
                carried = (path[each] for each in self._op.results)
                path.assign(self._block.args, [self._start + self._step * number, *carried])
            paths = self._body(paths, number)
            for path in paths:
                path.assign(self._op.results, yielded(path, self._block))
                path.state.leave_iteration(self._depth)
                path.facts = self._outer(path.facts)
            paths = self._prover.merge(paths, self._op)
        return exits + paths

    def _body(self, paths: list[Path[State]], number: Value) -> list[Path[State]]:
        prover = self._prover
        prover.steps_left -= LONG_STEP
        outer, prover.iterations = prover.iterations, (*prover.iterations, number)
        try:
            return self._walk(self._block, paths)
        finally:
            prover.iterations = outer

    def _exists(self, number: Value) -> Value:
        """A value that is not negative if the loop makes this iteration."""
        return self._reach - self._step * number

    def _new_counter(self, phase: int) -> Value:
        last = upper_bound(self._entry.facts, self._trips) - 1
        period = self._traits.period
        key, most = (self._op, self._prover.calls, phase), max(last - phase, 0) // period
        return period * self._prover.fresh(key, 0, most, self._depth + 1) + phase

    def _run(self) -> list[Path[State]]:
        entry = self._entry
        self._exits: list[Path[State]] = []
        self._heads: dict[_Head, Path[State]] = {}
        self._pending: dict[_Head, None] = {}
        self._growth: dict[BlockArgument, int] = {}
        self._successors: dict[Path[State], list[Path[State]]] = {}
        """For each head, the ends of its iterations, and the heads and exits that they lead to."""
        self._reached: list[Path[State]] = []
        """Those of the head that is being walked."""
        self._first_done = self._prover.tile_uses.now
        if (facts := assume(entry.facts, -self._exists(0) - 1)) is not None:
            self._exits.append(skipped := entry.fork(facts))
            skipped.assign(self._op.results, self._initial)
        if (facts := assume(entry.facts, self._exists(0))) is not None:
            self._iteration(entry.fork(facts), 0, 0, self._initial)
        self._first_done = self._prover.tile_uses.now
        while self._pending:
            del self._pending[head := next(iter(self._pending))]
            number, path = self._counter(head.phase), self._heads[head]
            self._reached = self._successors.setdefault(path, [])
            ahead = [
                self._exists(number + step) if exists else -self._exists(number + step) - 1
                for step, exists in zip(_LOOKAHEAD, head.iterations_left, strict=False)
                if exists is not None
            ]
            if (facts := assume(path.facts, self._exists(number), *ahead)) is not None:
                self._iteration(
                    path.fork(facts), number, head.phase, self._at(number, head.carried)
                )
        return self._exits

    def _at(self, number: Value, listed: tuple[Any, ...]) -> list[Any]:
        """The carried values at the start of an iteration, or after the last."""
        is_last = number is self._trips

        def value_of(argument: BlockArgument, first: Any, value: Any) -> Any:
            if argument in self._opaque:
                key = argument, is_last, *self._entry.cores
                known = self._invariants.get(argument)
                bounds = (0, known.high) if known else range_of(argument)
                return self._prover.anything(key, *bounds, self._depth + (not is_last))
            return first + self._growth[argument] * number if argument in self._growth else value

        return list(map(value_of, self._block.args[1:], self._initial, listed))

    def _iteration(self, path: Path[State], number: Value, phase: int, carried: list[Any]) -> None:
        block = self._block
        path.assign(block.args, [self._start + self._step * number, *carried])
        gaps = (limit - path[argument] for argument, limit in self._limits)
        path.facts = assume(path.facts, *gaps) or path.facts
        self._reached += (ends := self._body([path], number))
        for end in ends:
            listed = self._carried_on(carried, yielded(end, block))
            end.state.leave_iteration(self._depth)
            if depth_of((listed, tuple(end.state.full))) > self._depth:
                raise GiveUp(self._op, "it carries a value that does not grow evenly or repeat")
            end.state.is_exact &= not self._listed
            if assume(end.facts, -self._exists(number + 1) - 1) is not None:
                self._exit(end, phase, listed)
            if (facts := assume(end.facts, self._exists(number + 1))) is not None:
                self._continue(end, facts, number + 1, phase % self._traits.period + 1, listed)

    def _carried_on(self, before: list[Any], after: list[Any]) -> tuple[Any, ...]:
        """What the next iteration gets, but for counters, which follow from its number."""
        listed: list[Any] = []
        for argument, old, new in zip(self._block.args[1:], before, after, strict=True):
            if is_counter := argument not in self._listed and isinstance(old, int | Affine):
                growth = new - old if isinstance(new, int | Affine) else None
                if (
                    not isinstance(growth, int)
                    or self._growth.setdefault(argument, growth) != growth
                ):
                    raise _NotACounter(argument)
            elif old != new and argument not in self._listed:
                raise _NotACounter(argument)
            listed.append(None if is_counter or argument in self._opaque else new)
        return tuple(listed)

    def _outer(self, facts: Facts) -> Facts:
        return frozenset(each for each in facts if each.depth <= self._depth)

    def _exit(self, end: Path[State], phase: int, listed: tuple[Any, ...]) -> None:
        parity = (self._trips - phase - 1) % self._traits.period
        single = self._exists(1) if phase else -self._exists(1) - 1
        if (facts := assume(self._outer(end.facts), -parity, single)) is not None:
            self._exits.append(path := end.fork(facts))
            self._reached.append(path)
            path.assign(self._op.results, self._at(self._trips, listed))

    def _continue(
        self, end: Path[State], facts: Facts, number: Value, phase: int, listed: tuple[Any, ...]
    ) -> None:
        def exists(step: int) -> bool | None:
            value = self._exists(number + step)
            return True if implies(facts, value) else False if implies(facts, -value - 1) else None

        looks_ahead = self._traits.synchronises_conditionally
        iterations_left = tuple(map(exists, _LOOKAHEAD)) if looks_ahead else ()
        head, outer = _Head(phase, iterations_left, listed, end.state.key()), self._outer(end.facts)
        if (known := self._heads.get(head)) is None:
            if len(self._heads) >= _MAX_HEADS:
                raise GiveUp(self._op, "its state does not repeat")
            known = self._heads[head] = end.fork(outer)
            self._pending[head] = None
        else:
            self._drop_idle_tiles(known, end.state.tiles)
            if known.state.absorb(end.state) | (not known.facts <= outer):
                known.facts &= outer
                self._pending[head] = None
        self._reached.append(known)

    def _drop_idle_tiles(self, head: Path[State], kept: Tiles) -> None:
        """Drops the tiles that the loop's head loses and that no iteration from a head uses.

        Walking on from it again would then only show that all it leads to loses them too.
        """
        uses, places = self._prover.tile_uses, {tile[:4] for tile in kept}
        idle = {
            tile[:4]
            for tile in head.state.tiles
            if tile[:4] not in places and not uses.is_used_after(self._first_done, tile)
        }
        for path in closure([head], lambda each: self._successors.get(each, ())) if idle else ():
            path.state.drop([tile for tile in path.state.tiles if tile[:4] in idle])
