"""What a reference of the cross-check is given, and what it answers.

A reference is a function `(kernel, runs, report) -> Verdict | None`, listed in
`compare.REFERENCES`. It returns `None` if it does not apply to the kernel, and may raise
`CompileError`. One that evaluates the source program reads it with `kernel.original()`, gives it
`run.arguments`, and judges `run.outputs` by bytes or by bounds. `difference` words a disagreement.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ...dialect.diagnostics import Report
from ...dialect.interface import Origin
from ...dialect.kernel import EntryPoint, Parameter
from ...dialect.launch_plan import Allocated
from ...interpreter.reference.enclosures import Enclosure
from ..api.kernel import Kernel
from .cases import Case, Results
from .values import Bytes, Numbers

Awaited = Callable[[], Results | None]
"""Waits for the results of another process. They are `None` if it failed."""


@dataclass(frozen=True)
class Run:
    """One case, with what the interpreter made of it. Arrays have their shapes and own types."""

    function: EntryPoint
    case: Case
    results: Results
    temporaries: Mapping[Allocated, Bytes]
    emitted: Awaited | None = None
    """What the emitted source makes of the case, if that is already running."""

    @property
    def arguments(self) -> list[Any]:
        """The function's own arguments before the run: fresh arrays, and Python numbers."""
        return [self.case.given(each) for each in self.function.parameters_from(Origin.OWN)]

    @property
    def outputs(self) -> dict[Parameter, NDArray[Any]]:
        """The function's results in order, then the written arguments, after the run."""
        return {
            each: self.case.array(each, self.results[each.position])
            for each in self.function.outputs
        }


class Named(Protocol):
    """An array that a message can name: a parameter, or a temporary."""

    @property
    def name(self) -> str: ...


class Verdict(NamedTuple):
    subject: str
    """What the interpreter was compared with, such as "the emitted source"."""
    standard: str
    """Ends the sentence "the interpreter agrees with SUBJECT", such as "bit for bit"."""
    differences: list[tuple[Run, str]]


Reference = Callable[[Kernel, Sequence[Run], Report], Verdict | None]


class Tally:
    """Counts how tight a reference's enclosures were, and lists the results outside them."""

    def __init__(self) -> None:
        self.differences: list[tuple[Run, str]] = []
        self.exact = self.bounded = self.unbounded = 0

    @property
    def unjudged(self) -> str:
        """The end of the summary's line, if some elements had no bounds."""
        reason = "the source allows them any value, as after an overflow"
        return f"; {self.unbounded} more were not judged, since {reason}" * bool(self.unbounded)

    def count(
        self, got: Numbers, inexact: NDArray[np.bool_], is_unbounded: NDArray[np.bool_]
    ) -> None:
        inexact_count, unbounded = map(np.count_nonzero, (inexact, is_unbounded))
        self.exact += got.size - inexact_count
        self.bounded += inexact_count - unbounded
        self.unbounded += unbounded

    def judge(
        self,
        run: Run,
        array: Named,
        limits: Enclosure,
        got: Numbers,
        window: Sequence[slice] = (),
    ) -> None:
        """Judges the part of an output that `window` indexes."""
        if (wrong := ~limits.holds(got)).any():
            nearest = np.where(got > limits.high, limits.high, limits.low)
            self.differences.append((run, difference(array, wrong, nearest, got, window)))


def difference(
    array: Named,
    wrong: NDArray[np.bool_],
    theirs: Numbers,
    interpreted: Numbers,
    window: Sequence[slice] = (),
) -> str:
    """Says where and by how much a reference's numbers differ from the interpreter's."""
    first = tuple(map(int, np.unravel_index(np.argmax(wrong), wrong.shape)))
    ranges = ", ".join(f"{each.start or ''}:{each.stop or ''}" for each in window)
    name = f"%{array.name}[{ranges}]" if window else f"%{array.name}"
    with np.errstate(all="ignore"):
        errors = np.abs(theirs[wrong].astype(np.float64) - interpreted[wrong].astype(np.float64))
    largest = np.fmax.reduce(errors)
    return (
        f"{np.count_nonzero(wrong)} of {wrong.size} elements of {name} differ"
        f"{f' by up to {largest:.9g}' if largest > 0 else ''}, the first at {list(first)}, "
        f"where they give {theirs[first]!s} and {interpreted[first]!s}"
    )
