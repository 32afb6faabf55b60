"""What one launch has found, without the faults that only follow from an earlier one."""

from ...dialect import faults
from ...dialect.diagnostics import Kind, Location, Note, Problem, Report
from .memory import NEVER_WRITTEN

_MISREADS = (
    faults.PITCH,
    faults.GEMV_LAYOUT,
    faults.OUT_OF_BOUNDS,
    faults.OVERLAP,
    faults.MISSING_SCALES,
)
_ABOUT_CONTENTS = {
    faults.UNWRITTEN,
    faults.PITCH,
    faults.GEMV_LAYOUT,
    faults.OVERLAP,
    faults.MISSING_SCALES,
    faults.STALE_PADDING,
}
_ABOUT_ORDER = {faults.RACE, faults.UNCONFIRMED, faults.LEFT_SET, faults.FLAG_MISUSE}


class Findings:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._muted: set[Kind] = set()
        self._origins: dict[Note, int] = {}
        self._hangs: dict[str, Location] = {}
        self.in_this_call: set[object] | None = None
        """The faults of the running call, so that each counts once for all of its pieces."""
        self.misreaders: set[Location] = set()
        """Calls already reported for reading wrong bytes. Their stale reads are not reported."""

    def add(self, location: Location, problem: Problem) -> None:
        if problem.kind in _MISREADS:
            self.misreaders.add(location)
        if problem.kind in self._muted:
            return
        seen, key = self.in_this_call, (location, problem.kind, problem.fix, problem.notes)
        self._report.add(location, problem, repeats=seen is None or key not in seen)
        if seen is not None:
            seen.add(key)

    def add_hang(self, location: Location, problem: Problem) -> None:
        """Reports a hang. The wait is then forced, so later waits are one signal short."""
        if self._hangs.setdefault(problem.message, location) == location:
            self.add(location, problem)
        self._muted |= _ABOUT_CONTENTS | _ABOUT_ORDER

    def call_was_dropped(self, *, synchronises: bool) -> None:
        self._muted |= _ABOUT_CONTENTS
        if synchronises:
            self._muted |= _ABOUT_ORDER | {faults.HANG, faults.EVENT_MISUSE, faults.LOCK_MISUSE}

    def array_was_left(self) -> None:
        self._muted.add(faults.OVERLAP)

    def mark_for(self, origin: Note) -> int:
        """The byte that stands for an origin of stale data. Past 254 origins, they go unnamed."""
        mark = self._origins.setdefault(origin, NEVER_WRITTEN + 1 + len(self._origins))
        return mark if mark <= 0xFF else NEVER_WRITTEN

    def origin_of(self, mark: int) -> Note | None:
        return next((origin for origin, each in self._origins.items() if each == mark), None)
