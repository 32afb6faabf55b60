"""The part of the prover that its proofs of loops and of cores in lockstep rely on."""

from collections.abc import Hashable
from functools import cache, partial

from ....dialect.analysis.affine import Value, unknown
from ....dialect.analysis.indices import IndexAnalysis
from ....dialect.kernel import KernelFunction
from .obligations import Obligations
from .recurrences import loaded_invariants
from .state import State
from .traits import traits_of
from .walker import Walker

_STEPS = 200_000


class SymbolicWalker(Walker[State]):
    """Walks a kernel on unknowns, and collects the proof obligations that it leaves open."""

    def __init__(self, kernel: KernelFunction) -> None:
        super().__init__(kernel, _STEPS)
        self.iterations: tuple[Value, ...] = ()
        """The iteration number of each loop around the op being walked."""
        self.traits = cache(traits_of)
        self.invariants = cache(partial(loaded_invariants, IndexAnalysis(kernel.function)))
        self.obligations = Obligations()
        self._unknowns: dict[Hashable, Value] = {}

    def fresh(self, key: Hashable, low: int, high: int, depth: int) -> Value:
        """The same unknown on each visit, or the state of the loops around would never repeat."""
        if (key := (key, low, high, depth)) not in self._unknowns:
            self._unknowns[key] = unknown(low, high, depth)
        return self._unknowns[key]
