"""Orders the graph of a launch into tasks for several threads, and runs them on its arguments."""

import threading
from collections import Counter, defaultdict
from collections.abc import Generator, Hashable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ..machine.memory import Bytes
from .builder import GraphBuilder
from .contents import Memories
from .graph import Arrays, Gather, NeedsBytes, Node, Value

_BATCH = 1 << 17
"""Nodes with this many elements in all are worth a task, and still fit the processor's cache."""
_serial_of = attrgetter("serial")


class _Batch(NamedTuple):
    """Nodes with one operation and one shape, none of which reads another."""

    nodes: list[Node]
    last_uses: list[Value]


class _Task(NamedTuple):
    batches: list[_Batch]
    waits_for: list[int]
    """Earlier tasks of the phase, by position."""
    borrows: list[Value]
    """The values of other tasks that it reads."""


class Schedule:
    """The tasks of each phase. Running them changes only the arguments, so threads may share it."""

    def __init__(self, memories: Memories, builder: GraphBuilder) -> None:
        self._loaded, self._stored = memories.loaded, memories.stored
        self._constants = builder.constants
        by_phase: dict[int, list[Node]] = defaultdict(list)
        for store in memories.stores:
            by_phase[store.phase].append(store)
        self._phases = [_tasks(by_phase[each]) for each in range(max(by_phase, default=-1) + 1)]
        batches = (batch for tasks in self._phases for task in tasks for batch in task.batches)
        if not {node for batch in batches for node in batch.nodes}.issuperset(builder.checked):
            raise NeedsBytes("a result that is never stored may hold a fault")

    def run(self, arguments: Sequence[Bytes], threads: int) -> None:
        """If it raises `NeedsBytes`, a run on bytes finds all that it loads as it was."""
        arrays: Arrays = {value: arguments[at] for at, value in self._stored.items()}
        arrays |= self._constants
        try:
            for phase, tasks in enumerate(self._phases):
                for (position, found_by), value in self._loaded.items():
                    if found_by == phase:
                        data = arguments[position]
                        arrays[value] = data.copy() if position in self._stored else data
                _run_phase(tasks, arrays, threads)
        except NeedsBytes:
            for position in self._stored:
                if first := self._loaded.get((position, 0)):
                    arguments[position][...] = arrays[first]
            raise


def _run_phase(tasks: Sequence[_Task], arrays: Arrays, threads: int) -> None:
    borrowers, lock = Counter(value for task in tasks for value in task.borrows), threading.Lock()

    def run(task: _Task, earlier: Iterable[Future[None]] = ()) -> None:
        for each in earlier:
            each.result()
        with np.errstate(all="ignore"):
            for nodes, last_uses in task.batches:
                operands = [[each.read(arrays) for each in node.operands] for node in nodes]
                for node, results in zip(nodes, nodes[0].operation(operands), strict=True):
                    arrays.update(zip(node.results, results, strict=True))
                for value in last_uses:
                    del arrays[value]
        with lock:
            borrowers.subtract(task.borrows)
            for value in task.borrows:
                if not borrowers[value]:
                    del arrays[value]

    if threads == 1 or len(tasks) == 1:
        for task in tasks:
            run(task)
        return
    pool, futures = ThreadPoolExecutor(threads), list[Future[None]]()
    try:
        for task in tasks:
            futures.append(pool.submit(run, task, [futures[each] for each in task.waits_for]))
        for future in futures:
            future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _tasks(stores: Sequence[Node]) -> list[_Task]:
    """A task for each few tiles. What several of them share is computed by tasks ahead of them."""
    jobs = list(_joined(_connected(stores)))
    shared = [
        _closure(each for node in job for each in node.producers if each.is_shared) for job in jobs
    ]
    users = Counter(node for nodes in shared for node in nodes)
    ahead: list[list[Node]] = []
    planned: set[Node] = set()
    for job, nodes in zip(jobs, shared, strict=True):
        job += (each for each in nodes if users[each] == 1)
        ahead.append([each for each in nodes if users[each] > 1 and each not in planned])
        planned.update(ahead[-1])
    # One job's lead lets another thread decode the next operands while this one multiplies.
    ordered = ahead[:1]
    for job, following in zip(jobs, [*ahead[1:], []], strict=False):
        ordered += following, job
    ordered = [each for each in ordered if each]
    homes = {node: position for position, nodes in enumerate(ordered) for node in nodes}
    borrowed = [
        {e: homes[e.node] for node in nodes for e in node.sources if e.node and homes[e.node] != at}
        for at, nodes in enumerate(ordered)
    ]
    lent = set[Value]().union(*borrowed)
    return [
        _Task(_batches(sorted(nodes, key=_serial_of), lent), [*set(values.values())], [*values])
        for nodes, values in zip(ordered, borrowed, strict=True)
    ]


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
    for node in sorted((each for each in _closure(stores) if not each.is_shared), key=_serial_of):
        joined = {id(e): e for e in map(groups.get, node.producers) if e}
        group, *others = sorted(joined.values(), key=len, reverse=True) or [[]]
        for each in (*(member for other in others for member in other), node):
            group.append(each)
            groups[each] = group
    return sorted({id(each): each for each in groups.values()}.values(), key=_column_of)


def _column_of(group: Sequence[Node]) -> int:
    """Sorts the tiles that multiply by one part of B together, so that it is soon released."""
    for node in group:
        if shared := [each for each in node.producers if each.is_shared]:
            return shared[:2][-1].serial
    return 0


def _joined(groups: Iterable[list[Node]]) -> Generator[list[Node]]:
    """Small groups joined into jobs that are worth a task."""
    job: list[Node] = []
    size = 0
    for group in groups:
        job += group
        size += sum(each.size for each in group)
        if size >= 2 * _BATCH:
            yield job
            job, size = [], 0
    if job:
        yield job


def _batches(nodes: Sequence[Node], kept: set[Value]) -> list[_Batch]:
    """Batches like nodes that are near each other in the launch. Only `kept` outlives them."""
    batches: list[_Batch] = []
    positions: dict[Node, int] = {}
    latest: dict[Hashable, int] = {}
    for node in nodes:
        kind = node.operation, *(e.shape for e in node.operands if isinstance(e, Gather))
        position = latest.get(kind, -1)
        earliest = 1 + max((positions.get(each, -1) for each in node.producers), default=-1)
        if position < earliest or (len(batches[position].nodes) + 1) * node.size > _BATCH:
            position = latest[kind] = len(batches)
            batches.append(_Batch([], []))
        batches[position].nodes.append(node)
        positions[node] = position
    last_uses = {value: positions[node] for node in nodes for value in node.results}
    for node in nodes:
        for value in node.sources:
            if value in last_uses:
                last_uses[value] = max(last_uses[value], positions[node])
    for value, position in last_uses.items():
        if value not in kept:
            batches[position].last_uses.append(value)
    return batches
