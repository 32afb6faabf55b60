"""Errors, warnings and remarks: what is wrong, where, and what to do about it."""

import sys
from collections.abc import Generator, Iterable
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import StrEnum
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import ClassVar, NamedTuple


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    REMARK = "remark"


class Location(NamedTuple):
    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part)


class Note(NamedTuple):
    """A fact that helps to understand a problem."""

    location: Location | None
    """Another place that is involved, or None for a note on the problem's own line."""
    message: str


@dataclass(frozen=True)
class Kind:
    """A kind of diagnostic. Its name is stable, and the manual lists every one."""

    name: str
    severity: Severity
    meaning: str

    catalogue: ClassVar[dict[str, "Kind"]] = {}

    def __post_init__(self) -> None:
        assert Kind.catalogue.setdefault(self.name, self) is self, f"{self.name} is defined twice"

    def __call__(self, message: str, fix: str, *notes: Note, note: str = "") -> "Problem":
        """`fix` is a command to the user, or empty. An explanation belongs in `note`."""
        return Problem(self, message, fix, notes).with_note(note)


class Problem(NamedTuple):
    """A diagnostic that has no location yet."""

    kind: Kind
    message: str
    fix: str
    notes: tuple[Note, ...] = ()
    is_remark: bool = False
    """Whether to show the problem as a remark, whatever the severity of its kind."""

    @property
    def severity(self) -> Severity:
        return Severity.REMARK if self.is_remark else self.kind.severity

    def with_note(self, message: str) -> "Problem":
        """The problem with a note on its own line, unless `message` is empty."""
        return self._replace(notes=(*self.notes, Note(None, message))) if message else self


@dataclass
class Diagnostic:
    location: Location
    problem: Problem
    severity: Severity
    count: int = 1


CAUSES_OF_RACES = frozenset({"out-of-bounds", "lock-misuse", "event-misuse", "flag-misuse"})
"""The kinds of fault that bring races with them, whose own fixes would mislead."""


@dataclass
class Report:
    """Collects diagnostics. One that repeats at one place is kept once, with a count."""

    werror: bool = False
    sources: dict[str, str] = field(default_factory=dict[str, str])
    """The text of inputs by name. Other files are read when a line of theirs is shown."""
    _entries: dict[object, Diagnostic] = field(default_factory=dict[object, Diagnostic])

    def add(self, location: Location, problem: Problem, *, repeats: bool = False) -> None:
        """Adds a problem. `repeats` counts each occurrence; static checks may meet one twice."""
        # The advice tells faults at one place apart; the message has values that vary in a loop.
        notes = tuple(note.location or note.message for note in problem.notes)
        key = location, problem.kind, problem.fix, notes
        if known := self._entries.get(key):
            known.count += repeats
            return
        promoted = self.werror and problem.severity is Severity.WARNING
        severity = Severity.ERROR if promoted else problem.severity
        self._entries[key] = Diagnostic(location, problem, severity)

    def merge(self, other: "Report") -> "Report":
        """Take over the diagnostics of `other`. Returns those that are new here."""
        new = {key: each for key, each in other._entries.items() if key not in self._entries}
        self._entries |= new
        self.sources |= other.sources
        return Report(self.werror, self.sources, new)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """In the order of their places, but races come last if another fault may cause them."""
        found = sorted(self._entries.values(), key=lambda each: each.location)
        if any(each.problem.kind.name in CAUSES_OF_RACES for each in found):
            found.sort(key=lambda each: each.problem.kind.name == "race")
        return found

    @property
    def failed(self) -> bool:
        return any(each.severity is Severity.ERROR for each in self._entries.values())

    def raise_if_failed(self) -> None:
        if self.failed:
            raise CompileError(self)

    def __str__(self) -> str:
        return "".join(f"{line}\n" for each in self.diagnostics for line in self._lines(each))

    def _lines(self, diagnostic: Diagnostic) -> Generator[str]:
        location, problem = diagnostic.location, diagnostic.problem
        times = f" ({diagnostic.count} times)" if diagnostic.count > 1 else ""
        yield f"{location}: {diagnostic.severity}: {problem.message}{times} [{problem.kind.name}]"
        yield from self._excerpt(location)
        yield from (f"  note: {note.message}" for note in problem.notes if note.location is None)
        for place, message in problem.notes:
            if place is not None:
                yield f"{place}: note: {message}"
                yield from self._excerpt(place)
        if problem.fix:
            yield f"  fix: {problem.fix}"

    def _excerpt(self, location: Location) -> list[str]:
        if not location.line:
            return []
        if location.file not in self.sources:
            path = Path(location.file)
            self.sources[location.file] = decode(path.read_bytes()) if path.is_file() else ""
        lines = self.sources[location.file].split("\n", location.line)
        text = lines[location.line - 1].strip() if location.line <= len(lines) else ""
        shown = "".join(each if each.isprintable() else " " for each in text[:240])
        return [f"{location.line:>5} | {shown}"] if text else []


class CompileError(Exception):
    """A fault in a program or its data. Its text is the whole report."""

    def __init__(self, report: Report) -> None:
        super().__init__(str(report).rstrip("\n"))
        self.report = report


_active_report: ContextVar[Report | None] = ContextVar("report", default=None)


@contextmanager
def collecting(report: Report) -> Generator[Report]:
    """Make `report` the one that passes add to."""
    token = _active_report.set(report)
    try:
        yield report
    finally:
        _active_report.reset(token)


@contextmanager
def pass_report() -> Generator[Report]:
    """The report of a pass, which fails on errors. Under a foreign driver it prints the rest."""
    active = _active_report.get()
    report = active or Report()
    yield report
    report.raise_if_failed()
    if active is None:
        sys.stderr.write(str(report))


def refuse(location: Location, problem: Problem) -> CompileError:
    """The exception for a fault that ends the work at once."""
    report = _active_report.get() or Report()
    report.add(location, problem)
    return CompileError(report)


def decode(data: bytes) -> str:
    """A file's text. Only comments may be other than UTF-8, so bad bytes are replaced."""
    return TextIOWrapper(BytesIO(data), "utf-8-sig", errors="replace").read()


def choose_from(wrong: str, names: Iterable[str]) -> str:
    """Advice for a name that is not one of `names`."""
    import difflib  # Only a mistake needs it.

    by_lower_case = {name.lower(): name for name in names}
    if nearest := difflib.get_close_matches(wrong.lower(), by_lower_case, n=1):
        return f"did you mean '{by_lower_case[nearest[0]]}'?"
    return f"use one of {', '.join(by_lower_case.values())}" if by_lower_case else "remove it"


def alternatives(items: Iterable[object]) -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} or {last}" if others else last
