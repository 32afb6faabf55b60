"""Replays the recorded calls of one block's cores, in an order that the chip could take."""

from collections import deque
from collections.abc import Hashable, Iterable
from functools import partial
from typing import cast

from xdsl.ir import Operation

from ....dialect import faults
from ....dialect.diagnostics import Kind, Note, Problem
from ....dialect.ops import location_of
from ....dialect.target import hazards
from ....dialect.target.effects import Window
from ....dialect.target.hardware import Pipe, Space
from ....dialect.target.hazards import Manner
from ....dialect.target.instruction import Instruction
from ....dialect.target.instructions import sync
from ....dialect.target.instructions.common import UnitFlag
from ....dialect.target.instructions.copy_out_settings import SetL0cCopyConfig
from ....dialect.target.operands import Undecided
from .barriers import joins_blocks
from .calls import Call, Touch, exit_problems
from .contents import Contents
from .evaluator import CoreId, MemrefValue
from .ordering import Found, Ledger, MemoryUse, Ordering, memory_of
from .overtaking import Signal, overtake, signal_of
from .passages import Passages
from .recorder import CallTrace, Event, Issued, Iteration, Loaded, Recorder

MAX_PAIRS = 200_000
_MISCOUNTS = faults.HANG, faults.EVENT_MISUSE, faults.FLAG_MISUSE
_OF_ORDER = faults.RACE, faults.UNCONFIRMED, faults.LEFT_SET, faults.HANG, faults.FLAG_MISUSE


class WitnessFindings:
    """What the blocks of one launch have shown so far."""

    def __init__(self) -> None:
        self.found: list[Found] = []
        self.is_whole = True
        self.has_bad_call = False
        self._muted: set[Kind] = set()

    def add(self, op: Operation, problems: Iterable[Problem]) -> None:
        self.found += ((op, each) for each in problems if each.kind not in self._muted)

    def mute(self, *kinds: Kind) -> None:
        """Stops reporting the kinds of fault that would only follow from one already found."""
        self._muted |= {
            faults.UNWRITTEN,
            faults.PITCH,
            faults.OVERLAP,
            faults.MISSING_SCALES,
            *kinds,
        }

    def mute_unwritten(self) -> None:
        self._muted.add(faults.UNWRITTEN)


class Replay:
    def __init__(
        self, recorder: Recorder, traces: dict[CoreId, CallTrace], findings: WitnessFindings
    ) -> None:
        self._recorder = recorder
        self._findings, self._ledger = findings, Ledger(MemoryUse.may_overlap)
        self._ordering = Ordering(self._ledger, recorder.kernel.cores, sync.MAX_FLAG_COUNT)
        self.passages = Passages(self._ledger, self._ordering)
        self._iterations: dict[CoreId, dict[Operation, int | None]] = {core: {} for core in traces}
        self._contents = Contents()
        self._handovers: dict[Hashable, int] = {}
        self._overtaken: set[tuple[int, Hashable]] = set()
        self._full, self._filled_by = 0, cast(Operation, recorder.kernel.function)
        is_whole = all(each.is_whole for each in traces.values())
        queues = {core: deque(trace.events) for core, trace in traces.items()}
        while any(queues.values()):
            moved = sum(self._advance(core, queue) for core, queue in queues.items())
            if not moved:
                if not (is_whole := is_whole and self._ledger.pairs < MAX_PAIRS):
                    break
                self._break_deadlock(queues)
        leftovers = [trace.fault for trace in traces.values() if trace.fault]
        findings.has_bad_call |= bool(leftovers)
        if is_whole:
            leftovers += self._ordering.leftovers()
            leftovers += (
                each for trace in traces.values() for each in exit_problems(trace.registers)
            )
            leftovers += [(self._filled_by, hazards.unit_flags_left())] if self._full else []
        for op, problem in leftovers:
            findings.add(op, [problem])
        findings.is_whole &= is_whole
        self.is_whole = is_whole
        self.shared = [e for e in self._ledger.accesses.items() if e[1].extent.space is Space.GM]

    def _advance(self, core: CoreId, queue: deque[Event]) -> bool:
        before = len(queue)
        while queue and not self._is_stuck(queue[0], core) and self._ledger.pairs < MAX_PAIRS:
            self._step(queue.popleft(), core)
        return len(queue) < before

    def _is_stuck(self, event: Event, core: CoreId) -> bool:
        call = signal_of(event)
        return call is not None and call.waits and not self._ordering.is_ready(call, core)

    def _break_deadlock(self, queues: dict[CoreId, deque[Event]]) -> None:
        """Every core is at a wait. Pipes that do not wait may yet release one; else it hangs."""
        stuck = {core: queue for core, queue in queues.items() if queue}
        channels = self._ordering.channels
        waits = {
            channel: queue[0]
            for core, queue in stuck.items()
            for channel in channels(cast(Signal, signal_of(queue[0])), core)
            if (id(queue[0]), channel) not in self._overtaken
        }
        for core, queue in stuck.items():
            if found := overtake(queue, partial(channels, core=core), waits):
                channel, sender = found
                wait = cast(Issued, waits[channel])
                self._overtaken.add((id(wait), channel))
                if isinstance(call := wait.call.issued, sync.Event):
                    problem = hazards.wait_before_notify(call, location_of(sender))
                    self._findings.add(wait.call.template.op, [problem])
                return
        core = next(iter(stuck))
        self._step(stuck[core].popleft(), core)

    def _step(self, event: Event, core: CoreId) -> None:
        if isinstance(event, Loaded):
            self._load(event, core)
            return
        if isinstance(event, Iteration):
            self._iterations[core][event.loop] = event.position
            if event.follows_a_gap:
                # The iterations that were left out may have waited for anything.
                self._ordering.forget()
            return
        findings, call = self._findings, event.call
        op, issued = call.template.op, call.issued
        findings.add(op, call.problems)
        if call.is_faulty:
            self._drop(call)
        elif issued.pointers:
            try:
                self._transfer(call, event.references, core)
            except Undecided:
                self._drop(call)
        elif isinstance(issued, SetL0cCopyConfig) and issued.is_clean_unit_flag:
            self._full = 0
        else:
            self._report_sync(op, self._ordering.synchronise(op, issued, core))
            if joins_blocks(issued):
                self.passages.add(op, issued, core)

    def _drop(self, call: Call) -> None:
        is_path_fault = all(each.kind is faults.UNSET_REGISTER for each in call.problems)
        self._findings.has_bad_call |= not is_path_fault
        if isinstance(call.issued, sync.Synchronisation) or vars(call.issued).get("unit_flag_mode"):
            self._findings.mute(*_OF_ORDER)
        elif call.issued.pointers:
            self._findings.mute()

    def _report_sync(self, op: Operation, problems: list[Problem]) -> None:
        self._findings.add(op, problems)
        if any(each.kind in _MISCOUNTS for each in problems):
            self._findings.mute(*_OF_ORDER)

    def _load(self, event: Loaded, core: CoreId) -> None:
        op, (extent, start), size = event
        first, total = cast(int, start), cast(int, extent.size)
        if not 0 <= first <= total - size:
            span = f"{first} to {first + size - 1}"
            self._findings.add(
                op, [hazards.out_of_bounds("load", False, extent.label, span, total)]
            )
            self._findings.has_bad_call = True
        touch = Touch(Window("", 0, size), extent, first, writes=False)
        self._order([_access(op, core, Manner("load", Pipe.S, writes=False), touch)])

    def _order(self, accesses: list[MemoryUse]) -> None:
        # Where inputs say where to write in GM, keeping that apart is the caller's duty.
        ignored = Space.GM if self._recorder.used_scalars else None
        counted = (e for e in accesses if e.extent.is_written and e.extent.space is not ignored)
        # To another block, the same bytes on either side of a barrier are different accesses.
        stage = len(self.passages.calls)
        staged = (e._replace(expr=stage) if e.extent.space is Space.GM else e for e in counted)
        entered = [(self._ledger.enter(each), each) for each in staged]
        for bit, access in entered:
            if access.extent.space is Space.GM:
                self.passages.access(bit, access)
        for op, problem in self._ordering.access(entered):
            notes = [
                Note(location_of(loop), f"in the iteration of this loop with index {index}")
                for loop, index in self._iterations[accesses[0].core].items()
                if index is not None
            ]
            self._findings.add(op, [problem._replace(notes=(*problem.notes, *notes))])

    def _transfer(self, call: Call, references: tuple[MemrefValue, ...], core: CoreId) -> None:
        findings, op, issued = self._findings, call.template.op, call.issued
        groups = call.touches(references)
        touches = [touch for group in groups for touch in group]
        problems = list(call.address_problems(references, groups))
        findings.add(op, problems)
        if problems or any(
            each.base + each.window.end > each.extent.space.capacity for each in touches
        ):
            findings.has_bad_call = True
            self._drop(call)
            return
        accesses = [
            (
                each,
                _access(
                    op, core, hazards.manner_of(issued, each.extent.space, writes=each.writes), each
                ),
            )
            for each in touches
        ]
        awaited = self._pass_unit_flags(op, issued, touches, core)
        self._order([access for _, access in accesses])
        for handover in awaited[-1:]:
            self._ordering.take_over(handover, (core, issued.pipe))
        if problem := self._contents.layout_problem(call, accesses):
            findings.add(op, [problem])
            findings.mute_unwritten()
        findings.add(op, self._contents.apply(call, groups, core))

    def _pass_unit_flags(
        self, op: Operation, call: Instruction, touches: list[Touch], core: CoreId
    ) -> list[Hashable]:
        """Gives the handovers that the call waits for, oldest first."""
        if not (mode := vars(call).get("unit_flag_mode")):
            return []
        mask = 0
        for each in touches:
            if each.extent.space is Space.L0C:
                mask |= hazards.unit_flag_mask(each.base, [each.window])
        fills = call.pipe is Pipe.M
        if self._full & mask != (0 if fills else mask):
            self._report_sync(op, [hazards.unit_flag_hang(call)])
        awaited: list[Hashable] = [each for each, bits in self._handovers.items() if bits & mask]
        # A copy has nothing to write until its first block is full. A multiply may read at once.
        if awaited and not fills:
            self._ordering.take_over(awaited[0], (core, call.pipe))
        if mode == UnitFlag.ENABLE_UPDATE:
            self._handovers = {
                e: bits & ~mask for e, bits in self._handovers.items() if bits & ~mask
            }
            self._handovers[mask, fills] = mask
            self._ordering.hand_over((mask, fills), (core, call.pipe))
            self._full = self._full | mask if fills else self._full & ~mask
            self._filled_by = op if fills else self._filled_by
        return awaited


def _access(op: Operation, core: CoreId, manner: Manner, touch: Touch) -> MemoryUse:
    window, extent, base, _ = touch
    memory, low = memory_of(extent, core, window.sub_block), base + window.offset
    return MemoryUse(op, core, manner, extent, memory, low, base + window.end, window.footprint())
