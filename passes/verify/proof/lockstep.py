"""Walks the cube core's loop and the vector cores' together, where flags tie their passes."""

from typing import TYPE_CHECKING, NamedTuple, cast

from xdsl.dialects import scf
from xdsl.ir import Block, Operation

from ....dialect import ops
from ....dialect.instructions.sync import CrossCore
from .evaluator import CoreId, GiveUp, Path
from .issuing import NotArrived
from .loops import LoopProof
from .state import State
from .walker import arm_of, is_compound

if TYPE_CHECKING:
    from .prover import Prover

Paths = list[Path[State]]


class _Cursor(NamedTuple):
    core: CoreId
    done: tuple[Operation, ...]
    """The earlier ops whose results the rest may use."""
    left: tuple[Operation, ...]


def tied_loop(arm: Block | None) -> scf.ForOp | None:
    """The arm's one loop with flags, if all values around it can be computed again at any time."""
    loops = [
        loop
        for loop in (arm.ops if arm else ())
        if isinstance(loop, scf.ForOp)
        and any(
            isinstance(op, ops.InstructionOp) and issubclass(op.instruction, CrossCore)
            for op in loop.walk()
        )
    ]
    if arm is None or len(loops) != 1:
        return None
    with_results = (op for op in (*arm.ops, *loops[0].body.ops) if op.results)
    is_pure = not any(is_compound(op) or isinstance(op, ops.GetCtrlOp) for op in with_results)
    return loops[0] if is_pure else None


class Lockstep:
    """Both arms of the branch have a `tied_loop`. Each core runs until it has to wait."""

    def __init__(self, prover: "Prover", op: scf.IfOp, entry: Path[State]) -> None:
        self._prover, self._entry, self._cores = prover, entry, entry.cores
        self._loops = {core: cast(scf.ForOp, tied_loop(arm_of(op, core))) for core in entry.cores}
        self._leader = self._loops[entry.cores[0]]
        self._before: dict[CoreId, tuple[Operation, ...]] = {}
        self._after: dict[CoreId, tuple[Operation, ...]] = {}
        for core, loop in self._loops.items():
            arm = tuple(cast(Block, loop.parent).ops)
            self._before[core], self._after[core] = (
                arm[: arm.index(loop)],
                arm[arm.index(loop) + 1 :],
            )

    def exits(self) -> Paths:
        starts = [_Cursor(core, (), before) for core, before in self._before.items()]
        ends = [_Cursor(core, self._before[core], after) for core, after in self._after.items()]
        exits = (
            each for path in self._interleave(starts, self._entry) for each in self._loop(path)
        )
        return [end for path in exits for end in self._interleave(ends, path)]

    def _loop(self, path: Path[State]) -> Paths:
        bounds = set[tuple[object, ...]]()
        for core, loop in self._loops.items():
            self._resume(_Cursor(core, self._before[core], ()), path)
            self._prover.check_bounds(loop, path)
            bounds.add((path[loop.lb], path[loop.ub], path[loop.step]))
        if len(bounds) > 1:
            raise GiveUp(self._leader, "the other kind of core has other bounds for its loop")
        return LoopProof(self._prover, self._leader, path, self._pass).exits()

    def _pass(self, body: Block, paths: Paths) -> Paths:
        loops = self._loops.items()
        cursors = [_Cursor(core, self._before[core], tuple(loop.body.ops)) for core, loop in loops]
        for path in paths:
            path.values.update({loop.body.block.args[0]: path[body.args[0]] for _, loop in loops})
        return [end for path in paths for end in self._interleave(cursors, path)]

    def _resume(self, cursor: _Cursor, path: Path[State]) -> None:
        """The vector cores share their ops, but not the values of those."""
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
        """Up to a wait that has to stay, or until the path parts."""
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
