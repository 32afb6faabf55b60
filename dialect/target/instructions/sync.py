"""Events, barriers, locks and cross-core flags."""

from enum import IntEnum, StrEnum
from typing import Any, ClassVar, cast

from ... import faults
from ...diagnostics import Problem, alternatives
from ..hardware import MIXED_KERNEL, PIPES, CoreKind, Pipe, has_event
from ..instruction import AIV_ONLY, ANY_CORE, Instruction, rule
from ..operands import choice, integer

MAX_FLAG_COUNT = 15


def _pipe() -> Any:
    return choice(Pipe, "pipe_t", c_prefix="PIPE_", static=True, positional=True)


def ordering_between(core: CoreKind, producer: Pipe, consumer: Pipe) -> str:
    """What orders work on two pipes of one core."""
    if producer is consumer:
        return f"a barrier, sync_pipe({producer.name})"
    if has_event(core, producer, consumer):
        return f"an event from {producer.name} to {consumer.name}"
    relays = [
        each.name
        for each in PIPES[core]
        if has_event(core, producer, each) and has_event(core, each, consumer)
    ]
    return f"two events, from {producer.name} through {alternatives(relays)} to {consumer.name}"


class Synchronisation(Instruction, family=True):
    runs_on = ANY_CORE

    @property
    def named_pipe(self) -> Pipe:
        """The pipe that the call holds up, or signals from."""
        return cast(Event, self).on

    @property
    def possible_cores(self) -> tuple[CoreKind, ...]:
        """The kinds of core that have the pipes which the call names."""
        pipe = self.named_pipe
        return tuple(core for core in ANY_CORE if pipe is Pipe.ALL or pipe in PIPES[core])

    def missing_pipe(self, pipe: Pipe, legal: tuple[Pipe, ...]) -> Problem | None:
        if pipe in legal:
            return None
        return faults.PIPE_PAIR(
            f"on a {self.core.value}, {self.name} cannot use PIPE_{pipe.name}",
            f"use {alternatives(each.name for each in legal)}",
        )


class Event(Synchronisation, family=True):
    producer: Pipe = _pipe()
    consumer: Pipe = _pipe()
    id: int = integer("event_t", 0, 7, "one of the pair's own ids", positional=True)
    waits: ClassVar[bool] = False

    @property
    def on(self) -> Pipe:
        return self.consumer if self.waits else self.producer

    @property
    def possible_cores(self) -> tuple[CoreKind, ...]:
        return tuple(core for core in ANY_CORE if has_event(core, self.producer, self.consumer))

    @property
    def label(self) -> str:
        return f"{self.producer.name} to {self.consumer.name}, id {self.id}"

    @rule
    def pair_exists(self) -> Problem | None:
        producer, consumer = self.producer, self.consumer
        if has_event(self.core, producer, consumer):
            return None
        pipes = PIPES[self.core]
        fix = f"join two of its pipes: {alternatives(each.name for each in pipes)}"
        if producer in pipes and consumer in pipes:
            fix = f"use {ordering_between(self.core, producer, consumer)}"
        return faults.PIPE_PAIR(
            f"a {self.core.value} has no event from {producer.name} to {consumer.name}, "
            "so this call orders nothing",
            fix,
        )


class SyncNotify(Event):
    """Set an event once all earlier work on `producer` has finished."""


class SyncWait(Event):
    """Hold later work on `consumer` until the event is set, then clear it."""

    waits = True


class SyncPipe(Synchronisation):
    """Make later work on a pipe wait until its earlier work has finished. `ALL` joins all pipes."""

    on: Pipe = _pipe()

    @rule
    def pipe_exists(self) -> Problem | None:
        return self.missing_pipe(self.on, (*PIPES[self.core][1:], Pipe.ALL))


class LockMode(IntEnum):
    """A `NON_BLOCK` lock holds nothing up."""

    BLOCK = 0
    NON_BLOCK = 1


class Mutex(Synchronisation, family=True):
    on: Pipe = _pipe()
    mutex_id: int = integer("uint8_t", 0, 31, "one for each buffer", positional=True)
    mode: LockMode = choice(
        LockMode,
        "ascMutexExecuteMode",
        c_prefix="ASC_LOCK_",
        static=True,
        default=LockMode.BLOCK,
    )

    @rule
    def pipe_exists(self) -> Problem | None:
        return self.missing_pipe(self.on, PIPES[self.core])


class Lock(Mutex):
    """Hold a pipe until every earlier unlock of the id, on other pipes, has completed."""


class Unlock(Mutex):
    """Release the id once all earlier work on the pipe has finished."""


class Scope(StrEnum):
    """Which cores a cross-core flag joins."""

    BLOCK = "block"
    INTRA = "intra"
    SUBBLOCK = "subblock"
    INTER = "inter"


class CrossCore(Synchronisation, family=True):
    scope: ClassVar[Scope]
    waits: ClassVar[bool] = False
    on: Pipe = _pipe()
    flag_id: int = integer("int64_t", 0, 15, "a counter", positional=True)

    @property
    def possible_cores(self) -> tuple[CoreKind, ...]:
        return AIV_ONLY if self.scope is Scope.SUBBLOCK else super().possible_cores

    @rule
    def pipe_exists(self) -> Problem | None:
        pipes = PIPES[self.core]
        takes_scalar = self.waits or self.scope is Scope.INTRA
        return self.missing_pipe(self.on, pipes if takes_scalar else pipes[1:])

    @rule
    def kernel_has_the_partners(self) -> Problem | None:
        kernel = self.kernel
        works = {
            Scope.BLOCK: kernel.cube and kernel.vector,
            Scope.INTRA: kernel == MIXED_KERNEL,
            Scope.SUBBLOCK: kernel.mixed and self.core is CoreKind.AIV,
            Scope.INTER: kernel.mixed,
        }
        if works[self.scope]:
            return None
        return faults.WRONG_CORE(
            f"{self.name} does not work on a {self.core.value} of a {kernel.qualifier} kernel",
            "use it in a __mix__(1, 2) kernel (#ascend.core<mix>), on the cores that it joins",
        )


class SyncBlockArrive(CrossCore):
    """Signal from the cube core to both vector cores, or from both of those to the cube core."""

    scope = Scope.BLOCK


class SyncBlockWait(SyncBlockArrive):
    """Hold a pipe until the other kind of core has made a `sync_block_arrive`."""

    waits = True


class SyncIntraArrive(CrossCore):
    """Signal between the cube core and one vector core. The cube adds 16 for vector core 1."""

    scope = Scope.INTRA
    flag_id: int = integer("uint64_t", 0, 31, "a counter", positional=True)

    @rule
    def id_fits_core(self) -> Problem | None:
        if self.core is CoreKind.AIC or self.flag_id < 16:
            return None
        message = f"on a vector core flag_id must be in [0, 15], got {self.flag_id}"
        return faults.OUT_OF_RANGE(
            message, "use an id below 16", note="only the cube core adds 16, to name vector core 1"
        )


class SyncIntraWait(SyncIntraArrive):
    """Hold a pipe until the other core has made a `sync_intra_arrive`."""

    waits = True


class SyncSubblockArrive(CrossCore):
    """Arrive at a barrier of the block's two vector cores."""

    scope = Scope.SUBBLOCK


class SyncSubblockWait(SyncSubblockArrive):
    """Hold a pipe until both vector cores of the block have arrived."""

    waits = True


class SyncInterArrive(CrossCore):
    """Arrive at a barrier of all cores of this kind, in all blocks."""

    scope = Scope.INTER


class SyncInterWait(SyncInterArrive):
    """Hold a pipe until all cores of this kind have arrived."""

    waits = True
