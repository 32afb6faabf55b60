"""Orders the graph of a launch into tasks for several threads, and runs them on its arguments."""

import threading
from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ..blas import limit_blas, one_blas_thread
from ..machine.memory import Bytes
from .batches import BATCH_ELEMENTS, Arrays, Batch, grouped
from .builder import GraphBuilder
from .contents import Memories
from .graph import NeedsBytes, Node, Value
from .operations import Multiply

_THREADED_ELEMENTS = 1 << 22
"""In a smaller launch, threads lose more to waiting for Python's lock than they gain."""


class _Task(NamedTuple):
    steps: list[tuple[Batch, list[Value]]]
    """Each batch, with the values that nothing reads after it."""
    waits_for: set[int]
    """Earlier tasks of the phase, by position."""
    borrows: list[Value]
    """The values of those tasks that it reads."""


class Schedule:
    """The tasks of each phase. Running them changes only the arguments, so threads may share it."""

    def __init__(self, memories: Memories, builder: GraphBuilder) -> None:
        self._loaded, self._stored = memories.loaded, memories.stored
        self._constants = builder.constants
        by_phase: dict[int, list[Node]] = defaultdict(list)
        for store in memories.stores:
            by_phase[store.phase].append(store)
        phases = [_jobs(by_phase[each]) for each in range(max(by_phase, default=-1) + 1)]
        self._phases = [*map(_tasks, phases)]
        nodes = {node for jobs in phases for job in jobs for node in job}
        self._is_worth_threads = sum(each.size for each in nodes) >= _THREADED_ELEMENTS
        if not nodes.issuperset(builder.checked):
            raise NeedsBytes("a result that is never stored may hold a fault")

    def run(self, arguments: Sequence[Bytes], threads: int) -> None:
        """If it raises `NeedsBytes`, a run on bytes finds all that it loads as it was."""
        arrays: Arrays = {value: arguments[at] for at, value in self._stored.items()}
        arrays |= self._constants
        in_place = {at for at, _ in self._loaded if at in self._stored}
        originals = {at: arguments[at].copy() for at in in_place}
        try:
            for phase, tasks in enumerate(self._phases):
                for (at, found_by), value in self._loaded.items():
                    if found_by == phase:
                        is_changed = phase > 0 and at in in_place
                        data = originals.get(at, arguments[at])
                        arrays[value] = arguments[at].copy() if is_changed else data
                _Run(tasks, arrays).on_threads(threads if self._is_worth_threads else 1)
        except NeedsBytes:
            for at, data in originals.items():
                arguments[at][...] = data
            raise


class _Run:
    """One run of a phase. Each thread takes the next task that no other has taken."""

    def __init__(self, tasks: Sequence[_Task], arrays: Arrays) -> None:
        self._arrays, self._untaken = arrays, enumerate(tasks)
        self._borrowers = Counter(value for task in tasks for value in task.borrows)
        self._lock, self._is_abandoned = threading.Lock(), False
        self._done = [threading.Event() for _ in tasks]

    def on_threads(self, count: int) -> None:
        helpers: list[Future[None]] = []
        with ThreadPoolExecutor(count) as pool:
            with suppress(RuntimeError):  # Once Python's main thread has ended, this one is alone.
                helpers += (pool.submit(self._help) for _ in range(count - 1))
            self._work()
        for each in helpers:
            each.result()

    def _help(self) -> None:
        with one_blas_thread():
            limit_blas()
            self._work()

    def _work(self) -> None:
        try:
            for position, task in self._untaken:
                for each in task.waits_for:
                    self._done[each].wait()
                if self._is_abandoned:
                    return
                self._run(task)
                self._done[position].set()
        except BaseException:
            self._is_abandoned = True
            for each in self._done:
                each.set()
            raise

    def _run(self, task: _Task) -> None:
        with np.errstate(all="ignore"):
            for batch, last_uses in task.steps:
                batch.run(self._arrays)
                for value in last_uses:
                    del self._arrays[value]
        with self._lock:
            self._borrowers.subtract(task.borrows)
            for value in task.borrows:
                if not self._borrowers[value]:
                    del self._arrays[value]


def _tasks(jobs: Iterable[list[Node]]) -> list[_Task]:
    places: dict[Value, tuple[Value, int]] = {}
    batched = [[Batch(nodes, places) for nodes in grouped(job)] for job in jobs]
    homes = {e: at for at, batches in enumerate(batched) for each in batches for e in each.results}
    borrowed = [
        {value for each in batches for value in each.sources if homes.get(value, at) != at}
        for at, batches in enumerate(batched)
    ]
    lent = set[Value]().union(*borrowed)
    tasks: list[_Task] = []
    for batches, borrows in zip(batched, borrowed, strict=True):
        last_uses = {value: each for each in batches for value in (*each.results, *each.sources)}
        released: dict[Batch, list[Value]] = {each: [] for each in batches}
        for value, batch in last_uses.items():
            if value in homes and value not in lent:
                released[batch].append(value)
        tasks.append(_Task([*released.items()], {homes[each] for each in borrows}, [*borrows]))
    return tasks


def _jobs(stores: Sequence[Node]) -> list[list[Node]]:
    """A job for each few tiles. What several of them share is computed by jobs ahead of them."""
    jobs = list(_packed(_connected(stores)))
    shared = [
        _closure(each for node in job for each in node.producers if each.is_shared) for job in jobs
    ]
    users = Counter(node for nodes in shared for node in nodes)
    ahead: list[list[Node]] = []
    planned: set[Node] = set()
    for job, nodes in zip(jobs, shared, strict=True):
        # A large operand is decoded just before its only use, while that keeps it in the cache.
        own = {each for each in nodes if users[each] == 1 and each.size > BATCH_ELEMENTS}
        own -= _closure(nodes - own)
        job += own
        ahead.append([*(nodes - own - planned)])
        planned.update(ahead[-1])
    # One job's lead lets another thread decode the next operands while this one multiplies.
    ordered = ahead[:1]
    for job, following in zip(jobs, [*ahead[1:], []], strict=False):
        ordered += following, job
    return [each for each in ordered if each]


def _closure(nodes: Iterable[Node]) -> set[Node]:
    """The nodes, and all that they read."""
    found = set(nodes)
    pending = [*found]
    while pending:
        fresh = set(pending.pop().producers) - found
        found |= fresh
        pending += fresh
    return found


def _connected(stores: Sequence[Node]) -> list[list[Node]]:
    """The unshared nodes that the stores need, in groups that read nothing of each other."""
    groups: dict[Node, list[Node]] = {}
    for node in sorted(
        (each for each in _closure(stores) if not each.is_shared), key=attrgetter("serial")
    ):
        joined = {id(e): e for e in map(groups.get, node.producers) if e}
        group, *others = sorted(joined.values(), key=len, reverse=True) or [[]]
        for each in (*(member for other in others for member in other), node):
            group.append(each)
            groups[each] = group
    return sorted({id(each): each for each in groups.values()}.values(), key=_column_of)


def _column_of(group: Sequence[Node]) -> int:
    """Sorts the tiles that multiply by one part of B together, so that it is soon released."""
    multiplies = (each for each in group if isinstance(each.operation, Multiply))
    return next((each.producers[1].serial for each in multiplies), 0)


def _packed(groups: Iterable[list[Node]]) -> Generator[list[Node]]:
    """Small groups joined into jobs that are worth a task."""
    job: list[Node] = []
    sizes: Counter[object] = Counter()
    for group in groups:
        job += group
        for node in group:
            sizes[type(node.operation)] += node.size
        if max(sizes.values()) >= BATCH_ELEMENTS // 2:
            yield job
            job, sizes = [], Counter()
    if job:
        yield job
