"""What a leg of the cross-check is given, and what it answers.

A leg is a function `(kernel, runs, report) -> Verdict | None`, listed in `compare.LEGS`. It returns
`None` if it does not apply to the kernel. One that evaluates the source program reads it with
`kernel.original()`, gives it `run.arguments`, and judges `run.outputs` by any standard: bytes, or
a bound. `difference` words a disagreement. A leg may also raise `CompileError`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ...dialect.diagnostics import Report
from ...dialect.interface import Origin
from ...dialect.kernel import KernelFunction, Parameter
from ..api.arrays import from_bytes
from ..api.kernel import Kernel
from .cases import Case, Results
from .values import Numbers


@dataclass(frozen=True)
class Run:
    """One case, with what the interpreter made of it. Arrays have their shapes and own types."""

    function: KernelFunction
    case: Case
    results: Results

    @property
    def arguments(self) -> list[Any]:
        """The function's own, as they were before the run: fresh arrays, and Python numbers."""
        return [self.case.given(each) for each in self.function.parameters_from(Origin.OWN)]

    @property
    def outputs(self) -> dict[Parameter, NDArray[Any]]:
        """The function's results in order, then the written arguments, after the run."""
        return {
            each: from_bytes(self.results[each.value.index], each, self.case.shape(each))
            for each in self.function.outputs
        }


class Verdict(NamedTuple):
    subject: str
    """What the interpreter was compared with, such as "the emitted source"."""
    standard: str
    """Ends the sentence "the interpreter agrees with SUBJECT", such as "bit for bit"."""
    differences: list[tuple[Run, str]]


Reference = Callable[[Kernel, Sequence[Run], Report], Verdict | None]


class Limits(Protocol):
    @property
    def low(self) -> Numbers: ...
    @property
    def high(self) -> Numbers: ...
    def holds(self, numbers: Numbers, /) -> NDArray[np.bool_]: ...


class Tally:
    """Of a leg that gives limits for each element: how tight they were, and what lay outside."""

    def __init__(self) -> None:
        self.differences: list[tuple[Run, str]] = []
        self.exact = self.bounded = self.unbounded = 0

    def count(
        self, got: Numbers, in_doubt: NDArray[np.bool_], is_unbounded: NDArray[np.bool_]
    ) -> None:
        doubted, unbounded = map(np.count_nonzero, (in_doubt, is_unbounded))
        self.exact += got.size - doubted
        self.bounded += doubted - unbounded
        self.unbounded += unbounded

    def judge(self, run: Run, parameter: Parameter, limits: Limits, got: Numbers) -> None:
        if (wrong := ~limits.holds(got)).any():
            nearest = np.where(got > limits.high, limits.high, limits.low)
            self.differences.append((run, difference(parameter, wrong, nearest, got)))


def difference(
    parameter: Parameter, wrong: NDArray[np.bool_], theirs: Numbers, interpreted: Numbers
) -> str:
    """Where the leg's numbers and the interpreter's differ, and by how much. All have one shape."""
    first = tuple(np.argwhere(wrong)[0].tolist())
    with np.errstate(all="ignore"):
        errors = np.abs(theirs[wrong].astype(np.float64) - interpreted[wrong].astype(np.float64))
    largest = np.fmax.reduce(errors)
    return (
        f"{np.count_nonzero(wrong)} of {wrong.size} elements of %{parameter.name} differ"
        f"{f' by up to {largest:.9g}' if largest > 0 else ''}, the first at {list(first)}, "
        f"where they give {theirs[first]!s} and {interpreted[first]!s}"
    )
