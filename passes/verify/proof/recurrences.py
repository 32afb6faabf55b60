"""What the integers that a loop carries say about two of its iterations, in any two blocks.

An integer that starts alike in two blocks, and whose step depends only on what is alike in both,
is the same in both in each iteration. If it also never shrinks, then it is at least as large in any
later iteration as it is at the end of this one. So the rows from it up to its next value belong to
this iteration alone.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from xdsl.dialects import memref, scf
from xdsl.ir import SSAValue

from ....dialect.analysis.affine import Atom, Value, unknowns_of
from ....dialect.analysis.indices import IndexAnalysis
from ....dialect.analysis.induction import Invariant
from ....dialect.analysis.slicing import trace_backward

Addresses = Mapping[Atom, Value]
"""Where each loaded integer lies, in an array that the kernel does not write."""
Differs = Callable[[Atom], bool]
"""Whether an unknown may have two values in the two executions that are being compared."""


class CarriedInteger(NamedTuple):
    """An integer's value in an arbitrary iteration, in the first, and in the next."""

    value: Value
    initial: Value
    following: Value
    never_shrinks: bool


class Recurrence(NamedTuple):
    """A loop in an arbitrary iteration."""

    number: Value
    carried: tuple[CarriedInteger, ...]

    def within(self, differs: Differs, addresses: Addresses) -> Differs:
        """What may still differ between two executions in the same iteration."""
        same = set(unknowns_of(self.number, *(each.value for each in self.carried)))

        def still_differs(atom: Atom) -> bool:
            if atom in same or not differs(atom):
                return False
            return atom not in addresses or any(map(still_differs, unknowns_of(addresses[atom])))

        while unsteady := same & unknowns_of(
            *(
                each.value
                for each in self.carried
                if any(map(differs, unknowns_of(each.initial)))
                or any(map(still_differs, unknowns_of(each.following)))
            )
        ):
            same -= unsteady
        return still_differs


def loaded_invariants(indices: IndexAnalysis, loop: scf.ForOp) -> dict[SSAValue, Invariant]:
    """The bounds of the carried indices that depend on loaded integers, so follow no formula."""
    loaded = [
        argument
        for argument in loop.body.block.args[1:]
        if any(isinstance(each.owner, memref.LoadOp) for each in trace_backward([argument]))
    ]
    if not (loaded and indices.function.is_ancestor(loop)):
        return {}
    known = indices.invariants(loop)
    return {each: known[each] for each in loaded if each in known}
