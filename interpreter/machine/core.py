"""One core: its registers, and the scalar pipe that hands each call to the others."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, cast

import numpy as np

from ...dialect.diagnostics import Location, Problem
from ...dialect.target import hazards
from ...dialect.target.effects import Window
from ...dialect.target.hardware import PIPES, CoreKind, Cores, Pipe, Space
from ...dialect.target.instruction import Instruction
from ...dialect.target.instructions.copy_out_settings import SetL0cCopyConfig
from ...dialect.target.instructions.sync import (
    CrossCore,
    Lock,
    SyncNotify,
    SyncPipe,
    SyncWait,
    Unlock,
)
from ...dialect.target.registers import CTRL_AT_LAUNCH, Register, join_ctrl
from ..progress import Stage
from .findings import Findings
from .memory import Address, Array, Bytes, Memory
from .moves import Site
from .pipes import Broadcast, FullBarrier, Issue, PipeBarrier, PipeState, Task
from .plan import CallPlan
from .semantics import Semantics
from .signals import CoreSignals, Flags
from .sums import Accumulators
from .transfer import Transfer, check_races, record
from .unit_flags import ClearUnitFlags, FlaggedTransfer, UnitFlags
from .vector_work import VectorWork
from .views import View

_CACHE_ENTRIES = 1 << 13
_FIRST_TRANSFERS = 1 << 10


class Chip:
    """The on-chip memories of one block."""

    def __init__(self) -> None:
        self._memories: dict[tuple[Space, int], Memory] = {}
        self.unit_flags = UnitFlags()
        self.accumulators = Accumulators(self.memory(Space.L0C, 0).data)

    def memory(self, space: Space, sub_block: int) -> Memory:
        key = space, sub_block if space is Space.UB else 0
        if key not in self._memories:
            self._memories[key] = Memory(np.zeros(space.capacity, np.uint8), written=False)
        return self._memories[key]

    def power_on(self) -> None:
        self.unit_flags.clear()
        for memory in self._memories.values():
            memory.power_on()


class Use(NamedTuple):
    """A call in the source. One line of a helper may serve several pipes."""

    location: Location
    name: str
    pipes: tuple[Pipe, ...]


class Shared:
    """What the cores of one launch have in common."""

    def __init__(
        self, findings: Findings, kernel: Cores, progress: Stage, semantics: Semantics
    ) -> None:
        self.findings, self.kernel, self.progress = findings, kernel, progress
        self.semantics = semantics
        self.flags = Flags(findings, progress.blocks)
        self.global_memories: set[Memory] = set()
        self.reached: set[Use] = set()
        """The calls that some core could run."""
        self.ignored: dict[Use, list[Problem]] = {}
        """The calls that some core skipped, since they are for the other kind."""


class Core:
    """One core. It runs one block after another, so that its call plans are reused."""

    def __init__(self, shared: Shared, chip: Chip, kind: CoreKind, sub_block: int) -> None:
        self.kind, self.sub_block, self.chip = kind, sub_block, chip
        self._shared, self._findings = shared, shared.findings
        self._plans: dict[object, CallPlan] = {}
        self._transfers: dict[object, Transfer] = {}
        self._seen_once: set[int] = set()
        self.start(0)

    def start(self, block: int) -> None:
        self.block = block
        self.pipes = {
            each: PipeState(block, self.kind, self.sub_block, each) for each in PIPES[self.kind]
        }
        self._scalar, *self._others = self.pipes.values()
        self._registers = dict(hazards.REGISTERS_AT_LAUNCH)
        self._set_at: dict[Register, Location] = {}
        self._signals = CoreSignals(self._findings)

    def finish(self) -> None:
        self._shared.semantics.complete_sums(self.chip.accumulators)
        self._signals.report_leftovers()
        for register, problem in hazards.modes_left_on(self._registers):
            self._findings.add(self._set_at[register], problem)

    @property
    def ctrl(self) -> int:
        fields = {each: self._registers.get(each, value) for each, value in CTRL_AT_LAUNCH.items()}
        return join_ctrl(cast(dict[Register, int], fields))

    def issue(self, call: Instruction, addresses: tuple[Address, ...], location: Location) -> bool:
        """Issues a call, and returns whether the core accepted it."""
        key = call, location
        if call.captures:
            key += tuple(map(self._registers.get, _CAPTURED[type(call)]))
        plan = self._plans.get(key) or self._plan(key, call, location)
        if not plan.is_sound and not self._admit(plan, location):
            return False
        if plan.effects:
            self._transfer(plan, addresses, location)
        elif synchronise := _SYNCHRONISERS.get(type(call)):
            synchronise(self, plan.call, location)
        elif plan.settings:
            self._set(plan, location)
        return True

    def perhaps_set(self, settings: Mapping[Register, object]) -> None:
        """For a call that some toolkits ignore: a register that it would change becomes unset."""
        for register, value in settings.items():
            if self._registers.get(register, value) != value:
                del self._registers[register]

    def issue_vector_work(
        self, name: str, action: Callable[[VectorWork], None], location: Location
    ) -> None:
        """Queues an action on the vector pipe of this core, which must be a vector core."""
        ub = self.chip.memory(Space.UB, self.sub_block)
        self._shared.progress.transfers += 1
        self._submit(Pipe.V, VectorWork(name, action, location, ub, self._findings))

    def read_scalar(self, address: Address, size: int, location: Location) -> Bytes:
        """Bytes of GM that the host wrote."""
        array, offset = address
        if not 0 <= offset <= array.size - size:
            span = f"{offset} to {offset + size - 1}"
            problem = hazards.out_of_bounds("load", False, str(array), span, array.size)
            self._findings.add(location, problem)
            return np.zeros(size, np.uint8)
        manner = hazards.Manner("load", Pipe.S, writes=False)
        view = View(Window("", 0, size), array, self._memory_of(array, None), offset, manner)
        # No event makes the cache coherent, so the read stands on a pipe that nothing orders.
        cache = PipeState(self.block, self.kind, self.sub_block, Pipe.S)
        cache.serial = 1
        check_races(self._findings, location, cache, view)
        if not any(pipe.pipe is Pipe.S for pipe, *_ in view.region.reads.values()):
            record(location, cache, view)
        return view.memory.data[offset : offset + size]

    def _plan(self, key: object, call: Instruction, location: Location) -> CallPlan:
        if len(self._plans) >= _CACHE_ENTRIES:
            self._plans.clear()
        plan = self._plans[key] = CallPlan(call, self.kind, self._shared.kernel, self._registers)
        pipes = tuple(each for each in vars(call).values() if isinstance(each, Pipe))
        use = Use(location, call.name, pipes)
        if plan.is_for_another_core:
            self._shared.ignored[use] = plan.problems
        else:
            self._shared.reached.add(use)
        return plan

    def _admit(self, plan: CallPlan, location: Location) -> bool:
        if plan.is_for_another_core:
            return False
        for problem in plan.problems:
            self._findings.add(location, problem)
        if not plan.runs and (plan.call.pointers or plan.synchronises):
            self._findings.call_was_dropped(synchronises=plan.synchronises)
        return plan.runs or bool(plan.settings)

    def _set(self, plan: CallPlan, location: Location) -> None:
        self._registers.update(plan.settings)
        self._set_at.update(dict.fromkeys(plan.settings, location))
        if isinstance(plan.call, SetL0cCopyConfig) and plan.call.is_clean_unit_flag:
            self._scalar.submit(ClearUnitFlags(self.chip.unit_flags))

    def _transfer(self, plan: CallPlan, addresses: tuple[Address, ...], location: Location) -> None:
        transfer = self._transfers.get((plan, addresses))
        if transfer is None:
            site = Site(plan, location, self._findings, self.chip.accumulators)
            transfer = Transfer(site, addresses, self._memory_of, self._shared.semantics)
            self._remember((plan, addresses), transfer)
        if transfer.problems:
            self._findings.in_this_call = set()
            for problem in transfer.problems:
                self._findings.add(location, problem)
            self._findings.in_this_call = None
        if not transfer.runs:
            self._findings.call_was_dropped(synchronises=plan.synchronises)
        self._shared.progress.transfers += 1
        task: Task = transfer
        if transfer.unit_flag_mask:
            task = FlaggedTransfer(transfer, self.chip.unit_flags)
        self._submit(plan.call.pipe, task)

    def _remember(self, key: object, transfer: Transfer) -> None:
        """Caches an entry. A large cache keeps only recurring ones, to spare the collector."""
        if len(self._transfers) < _FIRST_TRANSFERS or hash(key) in self._seen_once:
            self._transfers[key] = transfer
        else:
            self._seen_once.add(hash(key))
        for cache in (self._transfers, self._seen_once):
            if len(cache) > _CACHE_ENTRIES:
                cache.clear()

    def _memory_of(self, array: Array, sub_block: int | None) -> Memory:
        if array.memory:
            self._shared.global_memories.add(array.memory)
            return array.memory
        return self.chip.memory(array.space, self.sub_block if sub_block is None else sub_block)

    def _submit(self, on: Pipe, task: Task) -> None:
        scalar = self._scalar
        if on is scalar.pipe:
            scalar.submit(task)
            scalar.submit(Broadcast(self._others))
        elif scalar.queue:
            scalar.queue.append(Issue(self.pipes[on], task))
        else:
            self.pipes[on].submit(task)

    def notify(self, call: SyncNotify, location: Location) -> None:
        self._submit(call.producer, self._signals.notify(call, location))

    def wait(self, call: SyncWait, location: Location) -> None:
        self._submit(call.consumer, self._signals.wait(call, location))

    def barrier(self, call: SyncPipe, _: Location) -> None:
        if call.on is Pipe.ALL:
            self._scalar.submit(FullBarrier(self._others))
        else:
            self._submit(call.on, PipeBarrier())

    def lock(self, call: Lock, location: Location) -> None:
        self._submit(call.on, self._signals.lock(call, location))

    def unlock(self, call: Unlock, location: Location) -> None:
        self._submit(call.on, self._signals.unlock(call, location))

    def flag(self, call: CrossCore, location: Location) -> None:
        core = self.block, self.kind, self.sub_block
        for task in self._shared.flags.tasks(call, core, location):
            self._submit(call.on, task)


_CAPTURED = {
    instruction: tuple(each.register for each in instruction.captures)
    for instruction in Instruction.by_name.values()
}
_FAMILIES: dict[type[Instruction], Callable[..., None]] = {
    SyncNotify: Core.notify,
    SyncWait: Core.wait,
    SyncPipe: Core.barrier,
    Lock: Core.lock,
    Unlock: Core.unlock,
    CrossCore: Core.flag,
}
_SYNCHRONISERS = {
    instruction: method
    for family, method in _FAMILIES.items()
    for instruction in Instruction.by_name.values()
    if issubclass(instruction, family)
}
