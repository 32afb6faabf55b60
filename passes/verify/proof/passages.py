"""The barriers between blocks that a concrete run passes, and the accesses that they order."""

from collections import Counter, defaultdict
from functools import cache

from xdsl.ir import Operation

from ....dialect.analysis.slicing import closure
from ....dialect.target.hardware import CoreKind
from ....dialect.target.instructions.sync import MAX_FLAG_COUNT, CrossCore
from .evaluator import CoreId
from .ordering import Ledger, MemoryUse, Ordering

Passage = tuple[CoreKind, int, int]
"""One use of a barrier: the kind of core, the flag, and the number of that use."""


class Passages:
    """The barriers that one block passes. Accesses go by their bits in the block's ledger."""

    def __init__(self, ledger: Ledger, ordering: Ordering) -> None:
        self._ledger, self._ordering = ledger, ordering
        self.calls: list[tuple[CoreId, int, bool]] = []
        """The core, the flag and whether it waits, in an order that the block can take."""
        self._counts: Counter[tuple[CoreId, int, bool]] = Counter()
        self._arrivals: dict[int, Passage] = {}
        self._entered = 0
        self._running: dict[int, int] = {}
        self.waits: dict[Passage, tuple[Operation, CrossCore]] = {}
        self.finished: dict[Passage, int] = {}
        """The accesses and arrivals that have ended when the block has arrived."""
        self.may_overflow = False
        """Whether it may run too far ahead of another block for the counter of a flag."""

    def add(self, op: Operation, call: CrossCore, core: CoreId) -> None:
        self.calls.append(step := (core, call.flag_id, call.waits))
        self._counts[step] += 1
        passage = core[0], call.flag_id, self._counts[step]
        if call.waits:
            self.waits[passage] = op, call
            return
        bit = self._ledger.bit((passage, core), None)
        ended = self._entered & ~self._ordering.mark_arrival(bit, call, core)
        self.finished[passage] = self.finished.get(passage, 0) | ended
        self._arrivals[bit] = passage
        self._entered |= bit
        # The other block's waits may lag as far behind its arrivals as this one's do.
        lead = 2 * self._ordering.lead(call, core)
        self.may_overflow |= min(lead, self._counts[step]) > MAX_FLAG_COUNT

    def access(self, bit: int, access: MemoryUse) -> None:
        """Notes an access. Of equal ones between two arrivals, the first has waited the least."""
        running = self._ordering.running[access.core, access.manner.pipe]
        self._running.setdefault(bit, running | ~self._entered)
        self._entered |= bit

    def awaited_by(self, bit: int) -> set[Passage]:
        return self.among(~self._running[bit])

    def among(self, bits: int) -> set[Passage]:
        return {passage for bit, passage in self._arrivals.items() if bit & bits}


class LaunchPassages:
    """The passages of all blocks that were walked."""

    def __init__(self, blocks: list[Passages]) -> None:
        self.has_barriers = any(each.calls for each in blocks)
        self.is_sure_to_pass = all(
            e.calls == blocks[0].calls and not e.may_overflow for e in blocks
        )
        self._earlier: dict[Passage, set[Passage]] = defaultdict(set)
        """Those that some block waits for before it arrives."""
        for block in blocks:
            for passage, ended in block.finished.items():
                self._earlier[passage] |= block.among(ended)
        self._awaited = cache(self._awaited_by)

    def may_meet(self, first: tuple[Passages, int], second: tuple[Passages, int]) -> bool:
        """Whether two accesses are shown to be in no order."""
        return not (self._may_follow(first, second) or self._may_follow(second, first))

    def _may_follow(self, later: tuple[Passages, int], earlier: tuple[Passages, int]) -> bool:
        block, bit = earlier
        # A walk that stops short of a barrier does not show what has ended there.
        return any(
            e not in block.waits or block.finished.get(e, 0) & bit for e in self._awaited(*later)
        )

    def _awaited_by(self, block: Passages, bit: int) -> set[Passage]:
        return set(closure(block.awaited_by(bit), self._earlier.__getitem__))
