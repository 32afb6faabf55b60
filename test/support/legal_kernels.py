"""Seeded instruction-level kernels that are sound, each with its inputs and its exact result."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np
from legal_kernels_data import Data
from legal_kernels_plan import Plan
from legal_kernels_program import Program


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

    def matches(self, result):
        return result.tobytes() == self.expected.tobytes()


def legal_kernel(seed):
    plan = Plan(seed)
    data = Data(plan, seed)
    arguments = tuple(value for _, value in data.arguments.values())
    return LegalKernel(Program(plan, data).text, arguments, data.expected, plan, data.overflows)
