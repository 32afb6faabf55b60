"""Device memory and streams, as the acl calls and the kernels see them.

GM is one sparse file that both processes share. It grows with the allocations, and only the live
ones stay mapped. No address is given out twice, so a pointer to freed memory is known as one.
"""

import gc
import mmap
import os
from bisect import bisect_right
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ...dialect.diagnostics import Kind, Location, Note, Problem, Report, Severity
from ...dialect.target.hardware import Soc, round_up
from ..machine import Array, global_array
from ..machine.memory import Bytes

ACL_MISUSE = Kind("acl-misuse", Severity.ERROR, "An acl call fails, and returns an error status.")
BAD_POINTER = Kind("bad-pointer", Severity.ERROR, "A pointer is null, freed, or on the wrong side.")
NOT_SYNCHRONIZED = Kind(
    "not-synchronized", Severity.WARNING, "The host uses memory that a kernel may still be using."
)
UNWRITTEN_COPY = Kind(
    "unwritten-copy", Severity.WARNING, "The host copies back bytes that nothing wrote."
)

GM_BYTES = 1 << 36
"""The span of GM's addresses."""
_SEGMENT = 1 << 24
"""The least that is mapped at once. Small allocations share, as each mapping holds a descriptor."""
_MAX_FREED = 1 << 26
"""How many freed bytes may stay mapped."""
_GAP = 1 << 18
"""The gap between allocations, so that a pointer just outside one is still attributed to it."""
_FRESH = 0xCD
"""Fills the start of new memory, so that no result is right by luck. The rest stays sparse."""


class Misuse(Exception):
    """An acl call fails."""

    def __init__(self, reason: str, fix: str, *notes: Note) -> None:
        super().__init__(reason, fix, *notes)


class Direction(IntEnum):
    HOST_TO_HOST = 0
    HOST_TO_DEVICE = 1
    DEVICE_TO_HOST = 2
    DEVICE_TO_DEVICE = 3


@dataclass(eq=False)
class Allocation:
    start: int
    size: int
    array: Array | Location
    """The allocation's contents, or the location where it was freed."""
    user: tuple[int, Location] | None = None
    """The stream and the launch that use the allocation, until the host waits for them."""


class Acl:
    """Each public method with an `at` answers the request of that name in runtime.cpp."""

    def __init__(self, gm_file: int, report: Report, soc: Soc) -> None:
        self._report, self._soc = report, soc
        self._gm_file = gm_file
        self._segment_offset, self._segment = 0, np.empty(0, np.uint8)
        self._freed_since_collection = 0
        self._base = 0
        self._allocations: list[Allocation] = []
        self._starts: list[int] = []
        self._host_sizes: dict[int, int] = {}
        self._streams = {0: True}
        self._busy: set[Allocation] = set()

    def find(self, pointer: int) -> Allocation | None:
        index = bisect_right(self._starts, pointer + _GAP // 2)
        if index == 0 or pointer - self._base >= GM_BYTES:
            return None
        return self._allocations[index - 1]

    def pointer_problem(self, name: str, pointer: int) -> Problem | None:
        """Why `pointer` cannot stand for GM."""
        allocation = self.find(pointer)
        if allocation is None:
            return BAD_POINTER(
                f"{name} is {'a host pointer' if pointer else 'null'}, where GM belongs",
                "pass memory from aclrtMalloc, and fill it with aclrtMemcpy",
            )
        if isinstance(allocation.array, Location):
            note = Note(allocation.array, "freed here")
            return BAD_POINTER(f"{name} points to freed memory", "free it after its last use", note)
        return None

    def mark_busy(self, allocation: Allocation, stream: int, launch: Location) -> None:
        allocation.user = stream, launch
        self._busy.add(allocation)

    def check_stream(self, stream: int) -> None:
        if not self._streams.get(stream):
            state = "destroyed" if stream in self._streams else "not from aclrtCreateStream"
            raise Misuse(f"the stream is {state}", "pass a live stream, or nullptr")

    def start(self, at: Location, gm: int) -> None:
        self._base = gm

    def use_device(self, at: Location, device: int) -> None:
        if device != 0:
            raise Misuse(f"there is no device {device}", "use device 0, the only one")

    def count_cores(self, at: Location, device: int, are_vector: int, result: int) -> int:
        self.use_device(at, device)
        _check_result(result)
        return self._soc.count_cores(cube=not are_vector)

    def create_stream(self, at: Location, result: int) -> int:
        _check_result(result)
        stream = len(self._streams) << 12
        self._streams[stream] = True
        return stream

    def destroy_stream(self, at: Location, stream: int) -> None:
        if stream == 0:
            raise Misuse("the stream is null", "destroy only what aclrtCreateStream made")
        self.synchronize_stream(at, stream)
        self._streams[stream] = False

    def synchronize_stream(self, at: Location, stream: int) -> None:
        self.check_stream(stream)
        self._busy = {each for each in self._busy if each.user and each.user[0] != stream}

    def synchronize_device(self, at: Location) -> None:
        self._busy.clear()

    def malloc(self, at: Location, result: int, size: int) -> int:
        _check_result(result)
        return self.allocate(at, size)[0]

    def allocate(self, at: Location, size: int) -> tuple[int, Array]:
        last = self._allocations[-1] if self._allocations else None
        offset = round_up(last.start + last.size - self._base if last else 0, _GAP) + _GAP
        if not 0 < size <= GM_BYTES - offset:
            message = f"cannot allocate {size % 2**64} bytes"
            raise Misuse(message, f"ask for at least 1 byte, and {GM_BYTES >> 30} GiB in all")
        try:
            data = self._map(offset, size)
        except OSError as error:
            fix = "free other allocations, or raise this process's limits (see ulimit -a)"
            raise Misuse(f"cannot allocate {size} bytes: {error.strerror}", fix) from None
        data[:_GAP] = _FRESH
        array = global_array(f"the allocation of line {at.line}", data, at, written=False)
        self._allocations.append(Allocation(self._base + offset, size, array))
        self._starts.append(self._base + offset)
        return self._base + offset, array

    def free(self, at: Location, pointer: int) -> None:
        # Clean-up code often frees pointers that it never set, and ignores the status.
        if pointer == 0:
            return
        allocation, _ = self._device("the pointer", pointer)
        if pointer != allocation.start:
            message = f"the pointer is {pointer - allocation.start} bytes into an allocation"
            raise Misuse(message, "pass what aclrtMalloc gave")
        allocation.array = at
        # A finished launch holds its arrays in reference cycles, which Python may keep for long.
        self._freed_since_collection += allocation.size
        if self._freed_since_collection >= _MAX_FREED:
            self._freed_since_collection = 0
            gc.collect()

    def malloc_host(self, at: Location, pointer: int, size: int) -> int:
        if pointer == 0:
            message = f"cannot allocate {size % 2**64} bytes"
            raise Misuse(message, "pass a pointer's address, and a size of at least 1")
        self._host_sizes[pointer] = size
        return pointer

    def free_host(self, at: Location, pointer: int) -> None:
        if pointer and self._host_sizes.pop(pointer, None) is None:
            message = "the pointer is not from aclrtMallocHost, or is freed already"
            raise Misuse(message, "free each allocation once, with the call that matches it")

    def memcpy(
        self,
        at: Location,
        dst: int,
        capacity: int,
        src: int,
        count: int,
        kind: int,
        queued: int,
        stream: int,
    ) -> None:
        self.check_stream(stream)
        if count == 0:
            return
        _check_capacity(count, capacity)
        target, source = self._span("dst", dst, count), self._span("src", src, count)
        actual = Direction(2 * (source is not None) + (target is not None))
        if kind < len(Direction) and kind != actual:
            raise Misuse(
                f"the kind is ACL_MEMCPY_{Direction(kind).name}, "
                f"but the pointers go from {actual.name.lower().replace('_', ' ')}",
                f"swap the pointers so that dst comes first, or pass ACL_MEMCPY_{actual.name}",
            )
        for pointer in dst, src:
            self._check_idle(at, pointer, stream if queued else None)
        # After an error, missing results are no news.
        if source and not target and not self._report.failed and source[0].unwritten(*source[1:]):
            problem = UNWRITTEN_COPY(
                f"some of the {count} bytes copied from '{source[0].name}' were never written",
                "if they are only padding, clear the allocation with aclrtMemset",
            )
            self._report.add(at, problem, repeats=True)
        if target:
            target[0].mark_written(*target[1:])

    def memset(
        self, at: Location, dst: int, capacity: int, count: int, queued: int, stream: int
    ) -> None:
        self.check_stream(stream)
        _check_capacity(count, capacity)
        if count and (target := self._span("dst", dst, count)):
            self._check_idle(at, dst, stream if queued else None)
            target[0].mark_written(*target[1:])

    def _map(self, offset: int, size: int) -> Bytes:
        """The bytes of a new allocation. A mapping ends when its last allocation is freed."""
        start = offset - self._segment_offset
        if start + size <= self._segment.size:
            return self._segment[start : start + size]
        length = max(size, _SEGMENT)
        os.ftruncate(self._gm_file, offset + length)
        data = np.frombuffer(mmap.mmap(self._gm_file, length, offset=offset), np.uint8)
        if size < _SEGMENT:
            self._segment_offset, self._segment = offset, data
        return data[:size]

    def _device(self, name: str, pointer: int) -> tuple[Allocation, Array]:
        if problem := self.pointer_problem(name, pointer):
            raise Misuse(problem.message, problem.fix, *problem.notes)
        allocation = self.find(pointer)
        assert allocation and isinstance(allocation.array, Array)
        return allocation, allocation.array

    def _span(self, name: str, pointer: int, count: int) -> tuple[Array, int, int] | None:
        """Checks one side of a copy, and gives its array, offset and size if it is in GM."""
        if pointer == 0:
            raise Misuse(f"{name} is null", "allocate it first, and check that call's status")
        if self.find(pointer) is None:
            for start, size in self._host_sizes.items():
                if start <= pointer < start + size:
                    _check_bounds(name, pointer - start, count, size)
            return None
        allocation, array = self._device(name, pointer)
        _check_bounds(name, pointer - allocation.start, count, allocation.size)
        return array, pointer - allocation.start, count

    def _check_idle(self, at: Location, pointer: int, stream: int | None) -> None:
        allocation = self.find(pointer)
        if allocation in self._busy and allocation.user and allocation.user[0] != stream:
            problem = NOT_SYNCHRONIZED(
                "a launch returns before its kernel ends, and nothing has waited for this one",
                "call aclrtSynchronizeStream or aclrtSynchronizeDevice first",
                Note(allocation.user[1], "launched here"),
            )
            self._report.add(at, problem, repeats=True)


def _check_result(result: int) -> None:
    if result == 0:
        raise Misuse("the place for the result is null", "pass the address of your variable")


def _check_capacity(count: int, capacity: int) -> None:
    if count % 2**64 > capacity % 2**64:
        message = f"the count of {count % 2**64} bytes is above the capacity of {capacity}"
        raise Misuse(message, "pass the size of dst as the second argument")


def _check_bounds(name: str, offset: int, count: int, size: int) -> None:
    if offset < 0 or count < 0 or offset + count > size:
        message = f"{name} covers bytes {offset} to {offset + count - 1} of an allocation of {size}"
        raise Misuse(message, "count bytes, not elements, in the copy and in the allocation")
