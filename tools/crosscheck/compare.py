"""Runs every leg on every case, and compares each byte with the interpreter's."""

import math
from collections.abc import Generator

import numpy as np

from ...codegen.program import Pattern
from ...dialect.diagnostics import Kind, Severity
from ...dialect.kernel import KernelFunction, Parameter
from ...dialect.ops import location_of
from ..api import Kernel
from ..arrays import element_in
from .cases import Case
from .legs import LEGS
from .tuning import Sampler
from .values import Bytes, codes_of, numbers_of

MISMATCH = Kind("mismatch", Severity.ERROR, "Two ways of running a kernel give different bytes.")


def cross_check(kernel: Kernel, sampler: Sampler) -> list[str]:
    """The lines that say what was compared. Raises `CompileError` unless all agrees."""
    function, report = kernel.function, sampler.report
    runs = sampler.cases()
    cases, wanted = [case for case, _ in runs], [results for _, results in runs]
    report.raise_if_failed()
    for leg, run in LEGS.items():
        for case, expected, got in zip(cases, wanted, run(kernel, cases, report), strict=True):
            for index, data in expected.items():
                parameter = function.parameters[index]
                if difference := _difference(parameter, case, data, got[index]):
                    problem = MISMATCH(
                        f"{leg} and the interpreter disagree on {case.recipe.data.value} data"
                        f"{_settings(function, case)}: {difference}",
                        f"do not trust %{parameter.name}; this is a fault in the compiler",
                    )
                    report.add(location_of(function.function), problem)
    report.raise_if_failed()
    compared = sum(data.size for each in wanted for data in each.values())
    return [
        f"@{function.name}: the interpreter agrees with {' and '.join(LEGS)} "
        f"on all {compared} bytes of {len(cases)} runs ({kernel.api} API)",
        *(f"  {each}" for each in _details(sampler, cases)),
    ]


def _difference(parameter: Parameter, case: Case, expected: Bytes, got: Bytes) -> str | None:
    if np.array_equal(expected, got):
        return None
    element, shape = element_in(parameter), case.shape(parameter)
    codes = [codes_of(each, element) for each in (got, expected)]
    wrong = np.flatnonzero(codes[0] != codes[1])
    first, second = (numbers_of(each[wrong[:1]], element)[0] for each in codes)
    # The last nibble of an odd count of int4 lies past the shape.
    where = np.unravel_index(min(int(wrong[0]), math.prod(shape) - 1), shape)
    return (
        f"{wrong.size} of {codes[0].size} elements of %{parameter.name} differ, the first at "
        f"[{', '.join(map(str, where))}], where they give {first!s} and {second!s}"
    )


def _settings(kernel: KernelFunction, case: Case) -> str:
    scalars = [
        f"%{parameter.name} = {value:{'#x' if isinstance(value, int) and value >> 24 > 0 else ''}}"
        for parameter, value in zip(kernel.parameters, case.arguments, strict=True)
        if not isinstance(value, Pattern)
    ]
    listed = [*(f"{name} = {size}" for name, size in case.sizes.items()), *scalars]
    return f" with {', '.join(listed)}" if listed else ""


def _details(sampler: Sampler, cases: list[Case]) -> Generator[str]:
    kernel, random = sampler.kernel, sampler.random
    kinds = dict.fromkeys(each.recipe.data.value for each in cases)
    yield f"data: {', '.join(kinds)} (seed {random.case.recipe.seed})"
    for case in cases:
        if case.recipe.data is random.case.recipe.data and (settings := _settings(kernel, case)):
            yield f"run{settings}"
    for index, quality in random.qualities.items():
        parameter = kernel.parameters[index]
        shape = "x".join(map(str, (*random.case.shape(parameter), element_in(parameter))))
        yield f"%{parameter.name}, {shape}, on random data: {quality}"
    for case, refusal in sampler.refusals[:1]:
        error = next(each for each in refusal.diagnostics if each.severity is Severity.ERROR)
        yield (
            f"left out: {len(sampler.refusals)} runs that the kernel does not take, "
            f"such as{_settings(kernel, case)}, where {error.location}: {error.problem.message}"
        )
