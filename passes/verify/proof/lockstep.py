"""Walks the cube core's loop and the vector cores' together, where flags tie their iterations."""

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects import scf
from xdsl.ir import Block, Operation

from ....dialect import ops
from ....dialect.target.instructions.sync import Scope
from .evaluator import CoreId, GiveUp, Path
from .issuing import NotArrived
from .loops import LoopProof
from .state import State
from .symbolic import SymbolicWalker
from .traits import is_flag
from .walker import arm_of, is_compound

Paths = list[Path[State]]


class _Cursor(NamedTuple):
    core: CoreId
    done: tuple[Operation, ...]
    """The earlier ops whose results the rest may use."""
    left: tuple[Operation, ...]


def must_interleave(op: scf.IfOp, cores: Sequence[CoreId]) -> bool:
    """Whether the cores wait for each other in their arms, and can be walked in turns."""
    arms = [arm_of(op, core) for core in cores]
    are_tied = len(set(arms)) > 1 and all(map(_tied_loop, arms))
    shared = (each for arm in arms if arm and arms.count(arm) > 1 for each in arm.walk())
    has_barrier = any(is_flag(each, Scope.SUBBLOCK, Scope.INTER) for each in shared)
    return (are_tied or has_barrier) and not op.results and all(map(_can_be_resumed, arms))


def _tied_loop(arm: Block | None) -> scf.ForOp | None:
    """The arm's one loop with flags."""
    loops = [
        loop
        for loop in (arm.ops if arm else ())
        if isinstance(loop, scf.ForOp) and any(map(is_flag, loop.walk()))
    ]
    return loops[0] if len(loops) == 1 else None


def _can_be_resumed(arm: Block | None) -> bool:
    """Whether all values in it, and in its tied loop, can be computed again at any time."""
    loop = _tied_loop(arm)
    inside = *(arm.ops if arm else ()), *(loop.body.ops if loop else ())
    return not any(is_compound(op) or isinstance(op, ops.GetCtrlOp) for op in inside if op.results)


class Lockstep:
    """Each core runs until it has to wait. The cores' tied loops make their iterations together."""

    def __init__(self, prover: SymbolicWalker, op: scf.IfOp, entry: Path[State]) -> None:
        self._prover, self._entry, self._cores = prover, entry, entry.cores
        self._loops: dict[CoreId, scf.ForOp] = {}
        self._before: dict[CoreId, tuple[Operation, ...]] = {}
        self._after: dict[CoreId, tuple[Operation, ...]] = {}
        for core in entry.cores:
            arm = arm_of(op, core)
            self._before[core] = steps = tuple(arm.ops) if arm else ()
            if loop := _tied_loop(arm):
                self._loops[core], place = loop, steps.index(loop)
                self._before[core], self._after[core] = steps[:place], steps[place + 1 :]

    def exits(self) -> Paths:
        starts = [_Cursor(core, (), before) for core, before in self._before.items()]
        paths = self._interleave(starts, self._entry)
        if not self._loops:
            return paths
        ends = [_Cursor(core, self._before[core], after) for core, after in self._after.items()]
        exits = (each for path in paths for each in self._loop(path))
        return [end for path in exits for end in self._interleave(ends, path)]

    def _loop(self, path: Path[State]) -> Paths:
        leader, bounds = next(iter(self._loops.values())), set[tuple[object, ...]]()
        for core, loop in self._loops.items():
            self._resume(_Cursor(core, self._before[core], ()), path)
            self._prover.check_bounds(loop, path)
            bounds.add((path[loop.lb], path[loop.ub], path[loop.step]))
        if len(bounds) > 1:
            raise GiveUp(leader, "the other kind of core has other bounds for its loop")
        return LoopProof(self._prover, leader, path, self._iteration).exits()

    def _iteration(self, body: Block, paths: Paths) -> Paths:
        loops = self._loops.items()
        cursors = [_Cursor(core, self._before[core], tuple(loop.body.ops)) for core, loop in loops]
        for path in paths:
            path.values.update({loop.body.block.args[0]: path[body.args[0]] for _, loop in loops})
        return [end for path in paths for end in self._interleave(cursors, path)]

    def _resume(self, cursor: _Cursor, path: Path[State]) -> None:
        """Recomputes a core's values, since the vector cores share ops but not results."""
        path.cores = [cursor.core]
        self._prover.follow([(op, False) for op in cursor.done if op.results], [path])

    def _interleave(self, cursors: list[_Cursor], entry: Path[State]) -> Paths:
        pending, ends = [(cursors, entry, 0)], Paths()
        while pending:
            cursors, path, stuck = pending.pop()
            if not (cursors := [each for each in cursors if each.left]):
                path.cores = self._cores
                ends.append(path)
                continue
            cursor, *others = cursors
            paths, moved = self._advance(cursor, path)
            if moved is cursor and stuck == len(others):
                raise NotArrived(cursor.left[0])
            pending += (
                ([*others, moved], each, stuck + 1 if moved is cursor else 0) for each in paths
            )
        return ends

    def _advance(self, cursor: _Cursor, path: Path[State]) -> tuple[Paths, _Cursor]:
        """Runs one core until it blocks at a wait, or until the path forks."""
        self._resume(cursor, path)
        paths = [path]
        while cursor.left and len(paths) == 1:
            op = cursor.left[0]
            try:
                paths = self._prover.follow([(op, is_compound(op))], paths)
            except NotArrived as blocked:
                if blocked.op is not op:
                    raise
                break
            cursor = _Cursor(cursor.core, (*cursor.done, op), cursor.left[1:])
        return paths, cursor
