"""The proofs advise on instructions, which the author of a tile program did not write."""

from ...dialect import faults
from ...dialect.diagnostics import Report

_FOR_TILES = {
    faults.OUT_OF_RANGE: "skip a window that starts past the edge, with xa.when or scf.if",
    faults.RACE: "let no pass or block store to bytes that another stores to or loads",
}


def advise_on_tiles(report: Report) -> None:
    for each in report.diagnostics:
        if advice := _FOR_TILES.get(each.problem.kind):
            fix = f"{each.problem.fix}. In a tile program: {advice}"
            each.problem = each.problem._replace(fix=fix)
