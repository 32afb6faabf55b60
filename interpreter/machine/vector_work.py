"""Work on the vector pipe whose footprint is known only once it runs, as hand-written code's is."""

from collections.abc import Callable

from ...dialect.diagnostics import Location, Problem
from ...dialect.target import hazards
from ...dialect.target.effects import Window
from ...dialect.target.hardware import Pipe
from ...dialect.target.layouts import Written
from .findings import Findings
from .memory import Address, Memory
from .pipes import PipeState, Task
from .transfer import check_races, note_write, record
from .views import View


class VectorWork(Task):
    """One piece of `PIPE_V` work. Its action runs when the pipe reaches it, and is given this.

    The action works on `ub.data` and on `ub.stale`, the marks of undefined bytes, which it carries
    from its loads to its stores. It calls `access` for each window that it has used.
    """

    def __init__(
        self,
        name: str,
        action: Callable[["VectorWork"], None],
        location: Location,
        ub: Memory,
        findings: Findings,
    ) -> None:
        self.name, self.location, self.ub, self.findings = name, location, ub, findings
        self._action = action
        self._views: list[View] = []

    def access(self, address: Address, window: Window, *, writes: bool) -> View | None:
        """Declares a window, counted from `address`. One that leaves UB has no view."""
        array, offset = address
        first, end = offset + window.offset, offset + window.end
        if first < 0 or end > array.size:
            span = f"{first} to {end - 1}"
            self.report(hazards.out_of_bounds(self.name, writes, str(array), span, array.size))
            self.findings.array_was_left()
        if array.start + first < 0 or array.start + end > self.ub.data.size:
            return None
        manner = hazards.Manner(self.name, Pipe.V, writes)
        self._views.append(view := View(window, array, self.ub, array.start + first, manner))
        return view

    @property
    def written(self) -> list[View]:
        return [view for view in self._views if view.writes]

    def report(self, problem: Problem, location: Location | None = None) -> None:
        self.findings.add(location or self.location, problem)

    def run(self, pipe: PipeState) -> None:
        self.findings.in_this_call = set()
        pipe.serial += 1
        self._action(self)
        for view in self._views:
            check_races(self.findings, self.location, pipe, view)
        for view in self._views:
            record(self.location, pipe, view)
            if view.writes:
                note_write(view.region, Written(view.array.place, None, self.location))
                for region in view.region.neighbours:
                    region.is_defined = False  # The action may have changed their marks.
        self.findings.in_this_call = None
