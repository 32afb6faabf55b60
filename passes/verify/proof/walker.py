"""Follows a kernel's control flow, on numbers or on affine expressions."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cache
from typing import Any, cast

from xdsl.dialects import arith, func, scf
from xdsl.dialects.builtin import f32
from xdsl.ir import Block, Operation

from ....dialect import ops
from ....dialect.analysis.affine import exprs_in, high_of
from ....dialect.analysis.slicing import callee_of
from ....dialect.analysis.solver import assume
from ....dialect.assertions import AssertInBoundsOp
from ....dialect.kernel import KernelFunction
from ....dialect.ops import InstructionOp
from ....dialect.target import hazards
from ....dialect.target.hardware import CoreKind
from .evaluator import CoreId, Evaluator, GiveUp, Path, S, TooLong

_MAX_PATHS = 128
_MAX_COUNTER = 2**63 - 1
"""The emitted code counts every loop in `int64_t`."""


def yielded(path: Path[Any], block: Block) -> list[Any]:
    return [path[each] for each in cast(Operation, block.last_op).operands]


class Walker(Evaluator[S]):
    def __init__(self, kernel: KernelFunction, steps: int) -> None:
        super().__init__(kernel)
        self.steps_left = steps
        self.calls: tuple[Operation, ...] = ()
        self._ops = cache(_ops_of)

    @abstractmethod
    def issue(self, op: InstructionOp, path: Path[S]) -> list[Path[S]]: ...

    @abstractmethod
    def loop(self, op: scf.ForOp, path: Path[S]) -> list[Path[S]]: ...

    @abstractmethod
    def assert_in_bounds(self, op: AssertInBoundsOp, path: Path[S]) -> list[Path[S]]: ...

    def each_way(
        self, op: Operation, path: Path[S], run: Callable[[Operation, Path[S]], list[Path[S]]]
    ) -> list[Path[S]]:
        return run(op, path)

    def merge(self, paths: list[Path[S]], after: Operation) -> list[Path[S]]:
        return paths

    def run(self, start: Path[S]) -> list[Path[S]]:
        return self.block(self.kernel.function.body.block, [start])

    def block(self, block: Block, paths: list[Path[S]]) -> list[Path[S]]:
        return self.follow(self._ops(block), paths)

    def follow(self, steps: list[tuple[Operation, bool]], paths: list[Path[S]]) -> list[Path[S]]:
        """Takes the paths through the ops. Each op comes with whether it `is_compound`."""
        for op, parts_paths in steps:
            self.steps_left -= len(paths)
            if self.steps_left < 0:
                raise TooLong(op)
            if parts_paths:
                paths = [each for path in paths for each in self.each_way(op, path, self._compound)]
                paths = self.merge(paths, op) if len(paths) > 1 else paths
                if len(paths) > _MAX_PATHS:
                    raise GiveUp(op, "it has too many paths")
            elif op.results:
                for path in paths:
                    path.values[op.results[0]] = self.evaluate(op, path)
            elif _is_an_instruction(type(op)):
                issued = cast(InstructionOp, op)
                paths = [each for path in paths for each in self.issue(issued, path)]
            elif type(op) is AssertInBoundsOp:
                paths = [each for path in paths for each in self.assert_in_bounds(op, path)]
        return paths

    def check_bounds(self, op: scf.ForOp, path: Path[S]) -> None:
        """Checks that a loop's step is positive, and that no bound or counter overflows."""
        self.require(op, path, path[op.step] - 1, hazards.bad_step("not positive"))
        written = path[op.lb], path[op.ub]
        start, stop, step = (self.exact(each, path) for each in (op.lb, op.ub, op.step))
        # Where a count of tiles may have wrapped, nothing in the loop can be proved.
        if (start, stop) != written and any(each.sizes() for each in exprs_in(written)):
            raise GiveUp(op, "its bounds may overflow")
        if high_of(stop) - 1 + high_of(step) > _MAX_COUNTER:
            last = stop - 1 - ((stop - 1 - start) % step if isinstance(step, int) else 0)
            self.require(op, path, _MAX_COUNTER - step - last, hazards.counter_overflow())

    def _compound(self, op: Operation, path: Path[S]) -> list[Path[S]]:
        if type(op) is scf.ForOp:
            self.check_bounds(op, path)
            return self.loop(op, path)
        if type(op) is arith.SelectOp:
            path.values[op.result] = path[op.lhs if path[op.cond] else op.rhs]
            return [path]
        if type(op) is func.CallOp:
            body, outer = callee_of(op).body.block, self.calls
            path.assign(body.args, (path[each] for each in op.arguments))
            self.calls = (*outer, op)
            paths = self._arm(op, body, [path])
            self.calls = outer
            return paths
        op = cast(scf.IfOp, op)
        if isinstance(op.cond.owner, ops.IsAicOp | ops.IsAivOp):
            return self.by_core(op, path)
        condition = path[op.cond]
        arms = (
            (op.true_region, assume(path.facts, condition - 1)),
            (op.false_region, assume(path.facts, -condition)),
        )
        taken = [(arm.first_block, facts) for arm, facts in arms if facts is not None]
        starts = [path.fork(facts) for _, facts in taken] if len(taken) > 1 else [path]
        pairs = zip(taken, starts, strict=False)
        return [each for (arm, _), start in pairs for each in self._arm(op, arm, [start])]

    def by_core(self, op: scf.IfOp, path: Path[S]) -> list[Path[S]]:
        """Walks a branch on the kind of core. The cores take their arms one after another."""
        cores, paths = path.cores, [path]
        if op.results and len(cores) > 1:
            raise GiveUp(op, "its result differs between the cores")
        for core in cores:
            for each in paths:
                each.cores = [core]
            paths = [end for each in paths for end in self._arm(op, arm_of(op, core), [each])]
        for each in paths:
            each.cores = cores
        return paths

    def _arm(self, op: Operation, block: Block | None, paths: list[Path[S]]) -> list[Path[S]]:
        if block is not None:
            paths = self.block(block, paths)
            for path in paths if op.results else ():
                path.assign(op.results, yielded(path, block))
        return paths


def arm_of(op: scf.IfOp, core: CoreId) -> Block | None:
    """The arm that `core` takes, of a branch on the kind of core."""
    holds = isinstance(op.cond.owner, ops.IsAicOp) == (core[0] is CoreKind.AIC)
    return (op.true_region if holds else op.false_region).first_block


@cache
def _is_an_instruction(kind: type[Operation]) -> bool:
    return issubclass(kind, InstructionOp)


def _ops_of(block: Block) -> list[tuple[Operation, bool]]:
    return [(op, is_compound(op)) for op in block.ops]


def is_compound(op: Operation) -> bool:
    """Whether paths may part at `op`. They do at a select of floats, which are not affine."""
    chooses_a_float = type(op) is arith.SelectOp and op.result.type == f32
    return chooses_a_float or type(op) in (scf.ForOp, scf.IfOp, func.CallOp)
