"""Rewords the proofs' advice, which is about instructions, for the source that they came from."""

from ...dialect import faults
from ...dialect.diagnostics import Report
from ...dialect.target import hazards
from ..verify.requirements import SIMPLIFY_INDICES

_FOR_TILES = {
    faults.RACE: (
        "let no iteration or block store to bytes that another stores to or loads, "
        "or put xa.barrier() (ascend.tile.barrier) between the two grids"
    ),
}
_SCATTER = (
    "if a store's address is loaded from an array, "
    "use one block, or give each its own part on another axis"
)
_NO_SUM = faults.UNWRITTEN(
    "this stores a tile that no multiply has filled",
    "store only where a multiply has run, as under xa.when(k > 0), "
    "or rule such launches out with xa.require",
)


def advise_on_pins(report: Report) -> None:
    """A pinned schedule may be harder to prove than the one that the search would choose."""
    for each in report.diagnostics:
        if each.problem.fix.startswith(SIMPLIFY_INDICES):
            fix = f"remove pins from the schedule; or {each.problem.fix}"
            each.problem = each.problem._replace(fix=fix)


def advise_on_tiles(report: Report) -> None:
    for each in report.diagnostics:
        if each.problem.fix == hazards.COPY_WITHOUT_MULTIPLY.fix:
            _, when, launch = each.problem.message.partition(", when ")
            message = f"{_NO_SUM.message}{when}{launch}"
            each.problem = _NO_SUM._replace(message=message, notes=each.problem.notes)
        elif each.problem.kind.name == "unproved" and "another block" in each.problem.message:
            fix = f"{each.problem.fix}; in a tile program, {_FOR_TILES[faults.RACE]}; {_SCATTER}"
            each.problem = each.problem._replace(fix=fix)
        elif advice := _FOR_TILES.get(each.problem.kind):
            fix = f"{each.problem.fix}; in a tile program, {advice}"
            each.problem = each.problem._replace(fix=fix)
