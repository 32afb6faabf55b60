"""Explains the program's memory faults: its kernels' scalar accesses to GM, and its crashes."""

from enum import IntEnum
from signal import SIGABRT, SIGBUS, SIGFPE, SIGSEGV, Signals, strsignal

from ...dialect import faults
from ...dialect.diagnostics import Kind, Location, Problem, Report, Severity
from ..machine import Array
from .acl import BAD_POINTER, Acl
from .launches import Launches
from .on_chip import is_raw
from .rewrite import own_code
from .toolchain import Program

CRASH = Kind("crash", Severity.ERROR, "The program's own code crashes.")
SCALAR_STORE = Kind("scalar-store", Severity.WARNING, "A kernel stores to GM through a pointer.")


class _Verdict(IntEnum):
    REFUSE = 0
    READ = 1
    WRITE = 2
    WRITE_AND_EXPLAIN = 3


class SignalHandler:
    """Each public method with an `at` answers the request of that name in runtime.cpp."""

    def __init__(
        self, program: Program, source: Location, acl: Acl, launches: Launches, report: Report
    ) -> None:
        self._program, self._source, self._report = program, source, report
        self._acl, self._launches = acl, launches
        self._readable_pages: set[int] = set()
        self._stored_to: set[Array] = set()
        self._frames: list[int] = []

    def touch(self, at: Location, address: int, page_size: int, all_closed: int) -> int:
        """A page is opened for reading first, so a second fault on it is a store."""
        if all_closed:
            self._readable_pages.clear()
        allocation = self._acl.find(address)
        if not (self._launches.core and allocation and isinstance(allocation.array, Array)):
            return _Verdict.REFUSE
        if not 0 <= address - allocation.start < allocation.size:
            return _Verdict.REFUSE
        page = address - address % page_size
        if page not in self._readable_pages:
            self._readable_pages.add(page)
            return _Verdict.READ
        array, offset = allocation.array, max(0, page - allocation.start)
        array.mark_written(offset, min(page_size, array.size - offset))
        if array in self._stored_to:
            return _Verdict.WRITE
        self._stored_to.add(array)
        return _Verdict.WRITE_AND_EXPLAIN

    def frame(self, at: Location, offset: int) -> None:
        self._frames.append(offset)

    def scalar_store(self, at: Location) -> None:
        problem = SCALAR_STORE(
            "a scalar store to GM goes through a cache that is not coherent, and is not checked",
            "write results with a copy call",
        )
        self._add(problem)

    def crash(self, at: Location, signal: int, address: int) -> None:
        self._add(self._crash_problem(signal, address))

    def _add(self, problem: Problem) -> None:
        self._report.add(self._program.line_of(self._frames) or self._source, problem)
        self._frames.clear()

    def _crash_problem(self, signal: int, address: int) -> Problem:
        if signal not in (SIGSEGV, SIGBUS):
            return killed_by(signal)
        in_kernel = self._launches.core is not None
        if on_chip := self._launches.on_chip.tagged(address):
            return faults.NOT_MODELLED(
                f"dereferencing on-chip memory ({on_chip[0]}) is not modelled",
                "move the data with copy calls",
                note="on the chip, only UB can be dereferenced at all",
            )
        if allocation := self._acl.find(address):
            if problem := self._acl.pointer_problem("the pointer", address):
                return problem
            if not in_kernel:
                message = "host code dereferences device memory"
                return BAD_POINTER(message, "copy it to or from the host with aclrtMemcpy")
            return faults.OUT_OF_BOUNDS(
                f"a scalar access touches byte {address - allocation.start} "
                f"of {allocation.array}, which has {allocation.size}",
                "check the index, or allocate more",
            )
        if in_kernel and is_raw(address) and "__ssbuf__" in own_code(self._program.preprocessed):
            return faults.NOT_MODELLED(
                f"the kernel dereferences {address:#x}, and __ssbuf__ memory is not modelled",
                "pass values between cores through GM",
            )
        if in_kernel and is_raw(address):
            return CRASH(
                f"the kernel dereferences {address:#x}: a null pointer, or on-chip memory",
                "check the launch's arguments",
                note="dereferencing on-chip memory is not modelled",
            )
        return CRASH(
            f"the program crashed: it accessed the invalid address {address:#x}",
            "look for a bad pointer or index, or for an array too large for the stack",
        )


def killed_by(signal: int) -> Problem:
    fixes: dict[int, str] = {
        SIGABRT: "look for a failed assertion or an uncaught exception in the program's output",
        SIGFPE: "look for an integer division by zero",
    }
    name = next((each.name for each in Signals if each == signal), f"signal {signal}")
    message = f"the program crashed with {name} ({strsignal(signal)})"
    return CRASH(message, fixes.get(signal, ""))
