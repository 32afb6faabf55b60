"""`ascend-tile-sums`: whether each sum starts once."""

from dataclasses import dataclass

from xdsl.dialects import scf
from xdsl.ir import Operation, SSAValue

from ...dialect.analysis.affine import Affine, substitute
from ...dialect.analysis.solver import NO_FACTS, implies
from ...dialect.diagnostics import Kind, Severity
from ...dialect.tiles import MmadOp, StoreOp, alloc_of
from ..verify.ops import note
from .context import BAD_TILE, Lowering, influenced_by, loops_around, users_of
from .guards import Guards
from .tile_pass import TilePass

RESTARTED_SUM = Kind("restarted-sum", Severity.WARNING, "A sum starts anew before it is stored.")


@dataclass(frozen=True)
class CheckSumsPass(TilePass):
    """Check that `first` holds in the first multiply into each accumulator, and only then.

    A wrong `first` gives a kernel that passes every proof and computes the wrong sum.
    """

    name = "ascend-tile-sums"

    def lower(self, lowering: Lowering) -> None:
        _check_sums(lowering)


def _check_sums(lowering: Lowering) -> None:
    indices, started = lowering.indices, set[SSAValue]()
    # What loops carry and branches yield has no expression. The proofs follow those values.
    carried = [arg for loop in lowering.ops(scf.ForOp) for arg in loop.body.block.args[1:]]
    yielded = [each for op in lowering.ops(Operation) if op.regions for each in op.results]
    merged = influenced_by([*carried, *yielded])
    for op in lowering.ops(MmadOp):
        acc = op.acc
        loops, first = loops_around(op, alloc_of(acc).parent), Guards(indices).truth(op.starts_sum)
        # A loop that the clean-up has left as it was does not count from 0.
        if op.first in merged or any(indices.expr(each.lb) != 0 for each in loops):
            started.add(acc)
            continue
        counters = {each: indices.expr(each.body.block.args[0]) for each in loops}
        atoms = {loop: e.terms[0][0] for loop, e in counters.items() if isinstance(e, Affine)}
        at_start = dict.fromkeys(atoms.values(), 0)
        is_unconditional = op.parent is (loops[0].body.block if loops else alloc_of(acc).parent)
        if (
            acc not in started
            and is_unconditional
            and not implies(NO_FACTS, substitute(first, at_start) - 1)
        ):
            message = "the first multiply into this accumulator may not start the sum"
            lowering.add(
                op, BAD_TILE(message, "make 'first' hold in the first iteration of K's loops")
            )
        started.add(acc)
        stores = [each for each in users_of(acc) if isinstance(each, StoreOp)]
        for loop, atom in atoms.items():
            is_stored = any(loop.is_ancestor(each) for each in stores)
            if not is_stored and is_unconditional and substitute(first, at_start | {atom: 1}) == 1:
                problem = RESTARTED_SUM(
                    "'first' holds again in a loop's second iteration, so the sum so far is lost",
                    "test every loop over K in it, as in (k == 0) & (s == 0)",
                    note(loop, "this loop"),
                )
                lowering.add(op, problem)
