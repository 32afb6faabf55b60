"""Seeded instruction-level kernels that are sound, each with its inputs and its exact result."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np
from legal_kernels_data import Data
from legal_kernels_plan import Plan
from legal_kernels_program import Program

from xdsl_ascend.dialect.constants import Pattern
from xdsl_ascend.tools.api.arrays import from_bytes, to_bytes
from xdsl_ascend.tools.crosscheck.cases import Case
from xdsl_ascend.tools.crosscheck.emitted_reference import run_emitted


class LegalKernel(NamedTuple):
    text: str
    arguments: tuple
    """The last one is the only one written."""
    expected: np.ndarray
    """What the last argument holds afterwards."""
    plan: Plan
    """What was drawn. `plan.apis` names the forms of the C API that can spell it."""
    overflows: bool
    """Whether the result depends on the saturation bit."""

    def run(self, kernel):
        """The result of a compiled kernel, on a copy of the arguments."""
        arguments = deepcopy(self.arguments)
        kernel(*arguments)
        return arguments[-1]

    def run_source(self, kernel):
        """The same through its emitted source, which the host's C++ compiler builds."""
        parameters, arguments = kernel.function.parameters, []
        for parameter, value in zip(parameters, self.arguments, strict=True):
            if parameter.pointer:
                data = to_bytes(value, parameter).tobytes()
                value = Pattern(data, len(data))
            arguments.append(value)
        (results,) = run_emitted(kernel, [Case(None, arguments, {})], kernel.report)
        (data,) = results.values()
        return from_bytes(data, parameters[-1], dtype=self.expected.dtype)

    def matches(self, result):
        return result.tobytes() == self.expected.tobytes()


def legal_kernel(seed):
    plan = Plan(seed)
    data = Data(plan, seed)
    arguments = tuple(value for _, value in data.arguments.values())
    return LegalKernel(Program(plan, data).text, arguments, data.expected, plan, data.overflows)
