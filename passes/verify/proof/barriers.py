"""Which accesses of different blocks a barrier between blocks keeps in order.

One block stands for all, since all must arrive at the same barriers in the same order. So an access
is placed by the barrier that came last before it. Two accesses are in order if every way from the
place of one to that of the other leads through a barrier that the first has finished at, and that
the second waits for.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TypeGuard

from xdsl.dialects import func, scf
from xdsl.ir import Operation, SSAValue

from ....dialect import ops
from ....dialect.analysis.slicing import callee_of, closure, trace_forward
from ....dialect.kernel import KernelFunction
from ....dialect.target.hardware import CoreKind
from ....dialect.target.instructions.sync import CrossCore, Scope
from .evaluator import CoreId, GiveUp
from .ordering import Ledger
from .traits import is_flag

Barrier = tuple[Operation, ...]
"""An arrival, after the calls that lead to it. The empty one stands for the kernel's entry."""


class Barriers:
    """What all paths through one kernel have shown. Accesses go by their bits in the ledger."""

    def __init__(self, kernel: KernelFunction, ledger: Ledger) -> None:
        self._kernel, self._ledger = kernel, ledger
        self._kinds = {kind for kind, _ in kernel.cores.members}
        self._next: dict[tuple[CoreKind, Barrier], set[Barrier]] = defaultdict(set)
        self._unfinished: dict[tuple[Barrier, CoreId], int] = defaultdict(int)
        """The accesses that may be running when a core arrives."""
        self.arrivals = 0
        self._places: dict[tuple[int, CoreKind], set[Barrier]] = defaultdict(set)
        self._not_awaited: dict[int, int] = defaultdict(int)
        """For each access, the arrivals whose waits it may start ahead of."""

    def bit(self, barrier: Barrier, core: CoreId) -> int:
        """The ledger's bit for an arrival, which counts as running until a wait has taken it."""
        return self._ledger.bit((barrier, core), None)

    def arrive(self, barrier: Barrier, core: CoreId, previous: Barrier, unfinished: int) -> None:
        if barrier[-1] in self._divergent:
            raise GiveUp(barrier[-1], "some blocks or cores may not arrive here")
        self.arrivals += 1
        self._next[core[0], previous].add(barrier)
        self._unfinished[barrier, core] |= unfinished
        # With barriers of both kinds of core, flags decide which of two comes first.
        if len({kind for kind, _ in self._next}) > 1 and self._divergent:
            raise GiveUp(barrier[-1], "the blocks may pass their barriers in different orders")

    def access(self, bit: int, latest: Mapping[CoreId, Barrier], running: int) -> None:
        self._not_awaited[bit] |= running
        for kind in self._kinds:
            self._places[bit, kind].add(latest.get(self._placing_core(bit, kind), ()))

    def keep_in_order(self, first: int, second: int) -> bool:
        return any(
            not self._may_overtake(first, second, kind)
            and not self._may_overtake(second, first, kind)
            for kind in {kind for kind, _ in self._next}
        )

    def _placing_core(self, bit: int, kind: CoreKind) -> CoreId:
        """The core of this kind by whose arrivals an access is placed."""
        own = self._ledger.accesses[bit].core
        return own if own[0] is kind else (kind, 0)

    def _may_overtake(self, later: int, earlier: int, kind: CoreKind) -> bool:
        sender, receiver = (self._placing_core(each, kind) for each in (earlier, later))

        def lets_through(barrier: Barrier) -> bool:
            is_running = self._unfinished[barrier, sender] & earlier
            return bool(is_running or self._not_awaited[later] & self.bit(barrier, receiver))

        reached = closure(
            self._places[earlier, kind],
            lambda place: filter(lets_through, self._next.get((kind, place), ())),
        )
        return not set(reached).isdisjoint(self._places[later, kind])

    @cached_property
    def _divergent(self) -> set[Operation]:
        """The flags that are not sure to be reached alike, with the same id, by all partners."""
        everything = list(self._kernel.function.get_toplevel_object().walk())
        of_block, of_core = (
            set(trace_forward(op.results[0] for op in everything if isinstance(op, sources)))
            for sources in (ops.BlockIdxOp | ops.GetCtrlOp, ops.SubBlockIdOp)
        )
        return {op for op in _steered_by(of_block, everything) if is_flag(op)} | {
            op for op in _steered_by(of_core, everything) if is_flag(op, Scope.INTER)
        }


def joins_blocks(call: object) -> TypeGuard[CrossCore]:
    return isinstance(call, CrossCore) and call.scope is Scope.INTER


def _steered_by(values: set[SSAValue], everything: list[Operation]) -> set[Operation]:
    """The ops that take one of the values, or that run as often as one of them says."""

    def is_steered(op: Operation) -> bool:
        if isinstance(op, scf.ForOp):
            return not values.isdisjoint((op.lb, op.ub, op.step))
        return not isinstance(op, func.CallOp) and not values.isdisjoint(op.operands)

    def inside(op: Operation) -> Iterable[Operation]:
        return (callee_of(op) if isinstance(op, func.CallOp) else op).walk()

    return set(closure(filter(is_steered, everything), inside))
