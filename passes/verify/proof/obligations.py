"""What the prover could not rule out, and how sure it is that each is a fault."""

from enum import Enum, auto
from typing import NamedTuple

from xdsl.ir import Operation

from ....dialect.analysis.affine import Atom, exprs_in, unknowns_of
from ....dialect.analysis.solver import Facts, bearing_on
from ....dialect.diagnostics import Problem


class Status(Enum):
    REAL = auto()
    """An example shows the fault."""
    REAL_IF_ALWAYS = auto()
    """The path can be taken, but its state may be one that never occurs there."""
    OPEN = auto()
    """It may come from what the analysis leaves out."""
    ON_INPUTS = auto()
    """Some values of the integer arguments, or of the loaded integers, avoid it."""


class Obligation(NamedTuple):
    op: Operation
    problem: Problem
    status: Status
    facts: Facts
    """Where the fault arises. It is real only if these have an example."""
    reached: Facts | None
    """Those of `facts` that lead to the op at all, if the others say when it then faults."""


class Obligations(list[Obligation]):
    def __init__(self) -> None:
        self.clean_visits: list[Operation] = []
        """Each time that an op was reached and left no obligation open."""
        self.inputs: set[Atom] = set()
        """Integer arguments and loaded integers. Sizes are not among them."""
        self.loaded: set[Atom] = set()
        self.opaque: set[Atom] = set()
        self.data: set[Atom] = set()
        """The opaque results that are computed from inputs."""

    def add(
        self,
        op: Operation,
        problem: Problem,
        status: Status,
        facts: Facts = frozenset(),
        reached: Facts | None = None,
    ) -> None:
        self.append(Obligation(op, problem, status, facts, reached))

    def mark(self) -> tuple[int, int]:
        return len(self), len(self.clean_visits)

    def rewind(self, mark: tuple[int, int]) -> None:
        del self[mark[0] :], self.clean_visits[mark[1] :]

    def status(self, facts: Facts, values: object, *, always: bool, is_exact: bool) -> Status:
        """The status of a fault that follows from `values` alone, wherever `facts` hold."""
        unknowns = unknowns_of(*exprs_in(values))
        if not always and not self.inputs.isdisjoint(
            unknowns | unknowns_of(*bearing_on(facts, unknowns))
        ):
            return Status.ON_INPUTS
        is_known = self.opaque.isdisjoint(unknowns | unknowns_of(*facts))
        return Status.REAL if is_known and is_exact else Status.OPEN
