"""What the prover could not rule out, and how sure it is that each is a fault."""

from enum import Enum, auto
from typing import NamedTuple

from xdsl.ir import Operation

from ....dialect.diagnostics import Problem
from ...symbolic.solver import Facts


class Standing(Enum):
    REAL = auto()
    """An example shows the fault."""
    REAL_IF_ALWAYS = auto()
    """The path can be taken, but its state may be one that never occurs there."""
    OPEN = auto()
    """It may come from what the analysis leaves out."""
    ON_INPUTS = auto()
    """Some values of the kernel's inputs avoid it."""


class Doubt(NamedTuple):
    op: Operation
    problem: Problem
    standing: Standing
    facts: Facts
    """Where it arises. It is real only if these have an example."""
