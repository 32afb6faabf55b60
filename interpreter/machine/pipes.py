"""Pipes as queues of work, and happens-before as a vector clock for each."""

from collections import deque
from collections.abc import Iterable

from ...dialect.diagnostics import Location, Problem
from ...dialect.target.hardware import CoreKind, Pipe

Clock = dict["PipeState", int]
"""For each pipe, how many of its instructions are known to have finished."""


class Task:
    """Work for one pipe."""

    __slots__ = ()

    def is_ready(self) -> bool:
        return True

    def run(self, pipe: "PipeState") -> None:
        raise NotImplementedError

    def hang(self) -> tuple[int, Location, Problem] | None:
        """How unlikely this stuck task is to be a hang's cause, and what to report."""
        return None


class PipeState:
    __slots__ = ("block", "clock", "core", "is_retired", "pipe", "queue", "serial", "sub_block")

    def __init__(self, block: int, core: CoreKind, sub_block: int, pipe: Pipe) -> None:
        self.block, self.core, self.sub_block, self.pipe = block, core, sub_block, pipe
        self.serial = 0
        self.clock: Clock = {}
        """What has finished before any later work on this pipe starts."""
        self.queue: deque[Task] = deque()
        self.is_retired = False
        """The pipe's block has ended."""

    def submit(self, task: Task) -> None:
        if self.queue or not task.is_ready():
            self.queue.append(task)
        else:
            task.run(self)

    def advance(self) -> bool:
        """Run queued work as far as it goes, and say whether any ran."""
        queue, before = self.queue, len(self.queue)
        while queue and queue[0].is_ready():
            queue.popleft().run(self)
        return len(queue) < before

    def finished(self) -> Clock:
        """What is known once all earlier work on this pipe has finished."""
        clock = self.clock.copy()
        clock[self] = self.serial
        return clock

    def learn(self, other: Clock) -> None:
        clock = self.clock
        for pipe, serial in other.items():
            if clock.get(pipe, 0) < serial:
                clock[pipe] = serial


class Issue(Task):
    """A call that the scalar pipe has yet to hand to its pipe."""

    __slots__ = ("target", "task")

    def __init__(self, target: PipeState, task: Task) -> None:
        self.target, self.task = target, task

    def run(self, pipe: PipeState) -> None:
        self.target.submit(self.task)


class Learn(Task):
    __slots__ = ("clock",)

    def __init__(self, clock: Clock) -> None:
        self.clock = clock

    def run(self, pipe: PipeState) -> None:
        pipe.learn(self.clock)


class Broadcast(Task):
    """Whatever the scalar pipe has waited for precedes all that it issues later."""

    __slots__ = ("others",)

    def __init__(self, others: Iterable[PipeState]) -> None:
        self.others = tuple(others)

    def run(self, pipe: PipeState) -> None:
        lesson = Learn(pipe.finished())
        for other in self.others:
            other.submit(lesson)


class FullBarrier(Broadcast):
    __slots__ = ()

    def is_ready(self) -> bool:
        return not any(other.queue for other in self.others)

    def run(self, pipe: PipeState) -> None:
        for other in self.others:
            pipe.learn(other.finished())
        super().run(pipe)


class PipeBarrier(Task):
    __slots__ = ()

    def run(self, pipe: PipeState) -> None:
        pipe.clock[pipe] = pipe.serial
