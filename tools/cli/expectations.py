"""The `expected-error` comments of `ascend-opt --verify-diagnostics`, as `mlir-opt` reads them.

`expected-fix` is our addition: it matches the `fix:` line of a diagnostic, and is optional.
So is an `expected-note` for a note that has no place of its own.
"""

import difflib
import re
from collections.abc import Generator, Iterable
from typing import NamedTuple

from ...dialect.diagnostics import Diagnostic, Kind, Location, Report, Severity

EXPECTATION = Kind(
    "expectation",
    Severity.ERROR,
    "With --verify-diagnostics, the diagnostics differ from the file's expected-* comments.",
)

_SEVERITIES = ("error", "warning", "remark", "note", "fix")
_START = rf"expected-(?P<severity>{'|'.join(_SEVERITIES)})(?P<regex>-re)?\b"
_ATTEMPT = re.compile(rf"{_START}(?= *(@\S* *)?\{{)")
_COMMENT = re.compile(
    rf"{_START} *(@(?P<where>[+-]\d{{1,9}}|above|below|unknown))? *\{{\{{(?P<text>.*)\}}\}}\s*$"
)
_LOOKALIKE = re.compile(r"// *(?P<word>[\w-]{1,30}(?: [\w-]{1,30})?):? *(@|\{\{|\")")
"""A comment that has the form of an expectation, whatever its first word."""


class _Expectation(NamedTuple):
    comment: Location
    line: int
    """Of the diagnostic; 0 for one that has no line."""
    severity: str
    text: str
    pattern: re.Pattern[str]


class _Message(NamedTuple):
    location: Location
    severity: str
    text: str
    is_optional: bool = False


def has_expectations(text: str) -> bool:
    return any(_attempt_in(line) is not None for line in text.split("\n"))


def _attempt_in(line: str) -> int | None:
    """Where an expectation starts, or a near miss, which would otherwise check nothing."""
    if found := _ATTEMPT.search(line):
        return found.start()
    words = [f"expected-{each}" for each in _SEVERITIES]
    found = _LOOKALIKE.search(line)
    is_near = found and difflib.get_close_matches(found["word"], words, cutoff=0.8)
    return found.start("word") if found and is_near else None


def check_expectations(
    name: str, text: str, diagnostics: Iterable[Diagnostic], report: Report
) -> None:
    """Adds an error to `report` for each diagnostic that is missing or unexpected."""
    unmatched = [message for each in diagnostics for message in _messages(each)]
    unmatched.sort(key=lambda each: each.is_optional)  # A comment goes to what needs one first.
    for expected in _expectations(name, text, report):
        if found := next((each for each in unmatched if _matches(expected, each)), None):
            unmatched.remove(found)
        else:
            message = f'expected {expected.severity} "{expected.text}" was not produced'
            note = "without @below, @above or @+N, a comment is about its own line"
            report.add(expected.comment, EXPECTATION(message, "correct the comment", note=note))
    for location, severity, message, is_optional in unmatched:
        if not is_optional:
            fix = f"if it is right, add // expected-{severity} {{{{{message}}}}}"
            report.add(location, EXPECTATION(f"unexpected {severity}: {message}", fix))


def _messages(diagnostic: Diagnostic) -> Generator[_Message]:
    problem = diagnostic.problem
    text = f"{problem.message} [{problem.kind.name}]"
    yield _Message(diagnostic.location, diagnostic.severity.value, text)
    for place, message in problem.notes:
        yield _Message(place or diagnostic.location, "note", message, is_optional=place is None)
    if problem.fix:
        yield _Message(diagnostic.location, "fix", problem.fix, is_optional=True)


def _matches(expected: _Expectation, message: _Message) -> bool:
    return (
        (message.location.line, message.severity) == (expected.line, expected.severity)
        and (not expected.line or message.location.file == expected.comment.file)
        and expected.pattern.search(message.text) is not None
    )


def _expectations(name: str, text: str, report: Report) -> Generator[_Expectation]:
    lines = text.split("\n")
    starts = enumerate(map(_attempt_in, lines), 1)
    attempts = {number: start for number, start in starts if start is not None}

    def nearest_other_line(number: int, step: int) -> int:
        while number in attempts:
            number += step
        return number

    for number, start in attempts.items():
        comment = Location(name, number, start + 1)
        found = _COMMENT.match(lines[number - 1], start)
        if found is None:
            fix = "end the line with expected-error {{text}}, or with @below, @above, @+N or @-N"
            report.add(comment, EXPECTATION("this expectation is malformed", f"{fix} before {{{{"))
            continue
        try:
            pattern = _pattern(found["text"], is_regex=bool(found["regex"]))
        except re.error as error:
            fix = "put each regular expression between {{ and }}"
            report.add(comment, EXPECTATION(f"invalid regular expression: {error}", fix))
            continue
        match found["where"]:
            case "unknown":
                line = 0
            case "above" | "below" as direction:
                line = nearest_other_line(number, 1 if direction == "below" else -1)
            case offset:
                line = number + int(offset or 0)
        yield _Expectation(comment, line, found["severity"], found["text"], pattern)


def _pattern(text: str, *, is_regex: bool) -> re.Pattern[str]:
    """With `-re`, the parts between `{{` and `}}` are regular expressions. The rest is literal."""
    parts = re.split(r"\{\{(.*?)\}\}", text) if is_regex else [text]
    return re.compile("".join(f"(?:{x})" if i % 2 else re.escape(x) for i, x in enumerate(parts)))
