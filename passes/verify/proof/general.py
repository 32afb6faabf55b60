"""An op's operands in an arbitrary iteration, where the prover has them for one buffer slot.

What is proved of these holds for every visit, so it is proved once.
"""

from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple, NoReturn, cast

from xdsl.dialects import arith, scf
from xdsl.ir import Block, Operation, SSAValue

from ....dialect import ops
from ....dialect.analysis.affine import Affine, Value
from ....dialect.analysis.induction import Invariants, steps_of
from ....dialect.analysis.solver import Facts, assume, implies, upper_bound
from ....dialect.arguments import constant_of
from ....dialect.assertions import AssertInBoundsOp
from ....dialect.diagnostics import Problem
from ....dialect.kernel import KernelFunction
from ....dialect.scalars import INDEX
from .evaluator import CoreId, Evaluator, GiveUp, MemrefValue, Path
from .recurrences import CarriedInteger, Recurrence
from .walker import is_compound


class BlockFacts(NamedTuple):
    """What holds whenever a block runs."""

    path: Path[Any]
    iterations: tuple[Value, ...]


class _OnDemand(dict[SSAValue, Any]):
    def __init__(self, compute: Callable[[SSAValue], object]) -> None:
        self._compute = compute

    def __missing__(self, value: SSAValue) -> object:
        self[value] = found = self._compute(value)
        return found


def _assertions_before(block: Block) -> dict[Operation, tuple[AssertInBoundsOp, ...]]:
    found: dict[Operation, tuple[AssertInBoundsOp, ...]] = {}
    earlier: tuple[AssertInBoundsOp, ...] = ()
    for op in block.ops:
        found[op] = earlier
        if type(op) is AssertInBoundsOp:
            earlier += (op,)
    return found


class General(Evaluator[Any]):
    """Evaluates what follows from the arguments, the block, loop indices and loaded integers."""

    def __init__(
        self,
        kernel: KernelFunction,
        core: CoreId,
        block: Value,
        argument: Callable[[SSAValue | int, int, int, MemrefValue | None], Value],
        fresh: Callable[[Hashable, int, int, int], Value],
        invariants: Callable[[scf.ForOp], Invariants],
        required: Facts,
    ) -> None:
        """`required` is what the kernel's requirements say.

        `fresh` gives all cores one unknown for a loop's iteration, so their addresses look alike.
        """
        super().__init__(kernel)
        self._core, self._block, self._argument = core, block, argument
        self._fresh, self._invariants, self._required = fresh, invariants, required
        self._takes_remainders = any(
            type(op) is arith.RemSIOp and constant_of(op.rhs) is None for op in kernel.walk()
        )
        self._values = _OnDemand(self._value)
        self._values.update(self.arguments())
        self.scope, self.before = cache(self._scope), cache(self._before)
        self._assertions_before = cache(_assertions_before)
        self.recurrences = cache(self._recurrences)

    def _value(self, value: SSAValue) -> object:
        owner = value.owner
        if isinstance(owner, Block):
            self.scope(owner)
            if value in self._values:
                return self._values[value]
            self._unknown(cast(Operation, owner.parent_op()))
        if is_compound(owner):
            self._unknown(owner)
        if self._is_in_an_address(owner):
            left, right = (self._values[each] for each in owner.operands)
            if isinstance(left, Affine) and isinstance(right, Affine):
                return left.times(right)
        return self.evaluate(owner, self.scope(cast(Block, owner.parent)).path)

    def _is_in_an_address(self, op: Operation) -> bool:
        """Whether `op` multiplies a digit by a size, so that the two should stay apart.

        Without `remsi`, or in a subtraction, the product may be part of `x - x // d * d`.
        """
        if not (self._takes_remainders and type(op) is arith.MuliOp and op.result.type == INDEX):
            return False
        return not any(isinstance(use.operation, arith.SubiOp) for use in op.result.uses)

    def _scope(self, block: Block) -> BlockFacts:
        op = cast(Operation, block.parent_op())
        if op is self.kernel.function:
            return self._with(self._required, ())
        if not isinstance(op, scf.ForOp | scf.IfOp):
            self._unknown(op)
        outer, iterations = self.before(op)
        if isinstance(op, scf.IfOp):
            return self._with(self._guarded(op, block, outer), iterations)
        start, stop, step = (self.exact(each, outer) for each in (op.lb, op.ub, op.step))
        if not isinstance(step, int) or step <= 0:
            self._unknown(op)
        reach = stop - 1 - start
        last = max(upper_bound(outer.facts, reach // step), 0)
        number = self._fresh((General, op), 0, last, len(iterations) + 1)
        self._values[block.args[0]] = start + step * number
        holds = [reach - step * number]
        for argument, (high, limits) in self._invariants(op).items():
            carried = self._fresh((General, argument), 0, high, len(iterations) + 1)
            self._values[argument] = carried
            holds += (self.exact(each, outer) - carried for each in limits)
        return self._with(assume(outer.facts, *holds), (*iterations, number))

    def _recurrences(self, block: Block) -> tuple[Recurrence, ...]:
        """The loops around a block, outermost first, down to the last that carries a known step."""
        around = block.parent_op()
        while around and not (isinstance(around, scf.ForOp) and self._invariants(around)):
            around = around.parent_op()
        found: list[Recurrence] = []
        while around:
            if isinstance(around, scf.ForOp):
                found.insert(0, self._recurrence(around))
            around = around.parent_op()
        return tuple(found)

    def _recurrence(self, loop: scf.ForOp) -> Recurrence:
        (path, iterations), carried = self.scope(loop.body.block), list[CarriedInteger]()
        for argument, step in steps_of(loop).items():
            with suppress(GiveUp):
                value, initial, following = (self.exact(e, path) for e in (argument, *step))
                grows = implies(path.facts, following - value)
                carried.append(CarriedInteger(value, initial, following, grows))
        return Recurrence(iterations[-1], tuple(carried))

    def _before(self, op: Operation) -> BlockFacts:
        """What holds at an op. The prover checks the assertions before it on their own."""
        path, iterations = self.scope(cast(Block, op.parent))
        facts: Facts | None = path.facts
        for each in self._assertions_before(cast(Block, op.parent))[op]:
            if facts is not None:
                with suppress(GiveUp):
                    index = path[each.index]
                    facts = assume(facts, index, path[each.size] - 1 - index)
        return self._with(facts, iterations)

    def _guarded(self, op: scf.IfOp, arm: Block, outer: Path[Any]) -> Facts | None:
        if isinstance(op.cond.owner, ops.IsAicOp | ops.IsAivOp):
            return outer.facts
        condition = outer[op.cond]
        return assume(outer.facts, condition - 1 if arm.parent is op.true_region else -condition)

    def _with(self, facts: Facts | None, iterations: tuple[Value, ...]) -> BlockFacts:
        if facts is None:
            self._unknown(self.kernel.function)
        return BlockFacts(Path[Any](self._values, facts, [self._core], None), iterations)

    def _unknown(self, op: Operation) -> NoReturn:
        raise GiveUp(op, "it has no general expression")

    def input(self, value: SSAValue | int, low: int, high: int, at: MemrefValue | None) -> Value:
        return self._argument(value, low, high, at)

    def query(self, op: ops.QueryOp, path: Path[Any]) -> Value:
        return self._block if isinstance(op, ops.BlockIdxOp) else self._unknown(op)

    def opaque(self, value: SSAValue, path: Path[Any], low: int, high: int) -> Value:
        self._unknown(self.kernel.function)

    def load(self, op: Operation, at: MemrefValue, size: int, path: Path[Any]) -> None:
        """Checks nothing: the prover checks the address, and that nothing writes there."""

    def require(self, op: Operation, path: Path[Any], holds: Value, problem: Problem) -> None:
        if assume(path.facts, -holds - 1) is not None:
            self._unknown(op)
