"""What one launch has found, without the faults that only follow from an earlier one."""

from ...dialect import faults
from ...dialect.diagnostics import Kind, Location, Note, Problem, Report
from .memory import NEVER_WRITTEN


class Findings:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._muted: set[Kind] = set()
        self._origins: dict[Note, int] = {}

    def add(self, location: Location, problem: Problem) -> None:
        if problem.kind not in self._muted:
            self._report.add(location, problem, repeats=True)

    def call_was_dropped(self) -> None:
        self._muted |= {faults.UNWRITTEN, faults.PITCH, faults.OVERLAP}

    def array_was_left(self) -> None:
        self._muted.add(faults.OVERLAP)

    def wait_was_forced(self) -> None:
        self.call_was_dropped()
        self._muted |= {faults.RACE, faults.UNCONFIRMED, faults.LEFT_SET}

    def mark_for(self, origin: Note) -> int:
        """The byte that stands for an origin of stale data. Past 254 origins, they go unnamed."""
        mark = self._origins.setdefault(origin, NEVER_WRITTEN + 1 + len(self._origins))
        return mark if mark <= 0xFF else NEVER_WRITTEN

    def origin_of(self, mark: int) -> Note | None:
        return next((origin for origin, each in self._origins.items() if each == mark), None)
