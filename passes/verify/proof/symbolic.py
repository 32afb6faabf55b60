"""The part of the prover that its proofs of loops and of cores in lockstep rely on."""

from collections.abc import Hashable
from functools import cache, partial

from ....dialect.analysis.affine import Value, unknown, unknowns_of
from ....dialect.analysis.indices import IndexAnalysis
from ....dialect.kernel import KernelFunction
from .obligations import Obligations
from .recurrences import loaded_invariants
from .state import State
from .tiles import TileUses
from .traits import LoopTraits
from .walker import Walker

_STEPS = 300_000
"""For one attempt, with an op on one path as a step: some seconds."""
LONG_STEP = 30
"""What entering an iteration costs, and an access to GM that is analysed for one site alone."""


class SymbolicWalker(Walker[State]):
    """Walks a kernel on unknowns, and collects the proof obligations that it leaves open."""

    def __init__(self, kernel: KernelFunction) -> None:
        super().__init__(kernel, _STEPS)
        self.iterations: tuple[Value, ...] = ()
        """The iteration number of each loop around the op being walked."""
        self.traits = cache(LoopTraits)
        self.invariants = cache(partial(loaded_invariants, IndexAnalysis(kernel.function)))
        self.obligations = Obligations()
        self.tile_uses = TileUses()
        self.opaque_count = 0
        """How often the walk has taken a value as opaque."""
        self._unknowns: dict[Hashable, Value] = {}

    def fresh(self, key: Hashable, low: int, high: int, depth: int) -> Value:
        """The unknown for `key`: the same on each visit, so that a loop's state can repeat."""
        if (key := (key, low, high, depth)) not in self._unknowns:
            self._unknowns[key] = unknown(low, high, depth)
        return self._unknowns[key]

    def anything(self, key: Hashable, low: int, high: int, depth: int) -> Value:
        """An opaque value, which is another one for each chain of calls that leads to it."""
        number = self.fresh((key, self.calls), low, high, depth)
        self.obligations.opaque |= unknowns_of(number)
        self.opaque_count += 1
        return number
