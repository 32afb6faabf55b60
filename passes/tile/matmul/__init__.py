"""`ascend-tile`: replaces each scheduled `ascend.matmul` by a tile program."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from ....dialect.analysis.saturation import saturation_problem
from ....dialect.diagnostics import Problem, collecting, pass_report, refuse
from ....dialect.faults import BAD_SCHEDULE
from ....dialect.interface import CONSTANT, attributes_of
from ....dialect.matmul import MatmulOp
from ....dialect.ops import location_of
from ....dialect.target.elements import Element
from ..array_map.program import write_map_tiles
from ..array_map.support import maps_in
from ..inputs import require_structure
from .legality import conflicts
from .program import write_tiles
from .support import conversion_of, matmuls_in
from .transposition import swapped_if_needed
from .workload import Workload, workload_of


@dataclass(frozen=True)
class TileMatmulPass(ModulePass):
    """Replace each `ascend.matmul` by the loops and tile ops that its schedule describes.

    The schedule has to be complete, as `ascend-schedule` leaves it. An `ascend.convert` in the
    epilogue becomes part of the store. Any other epilogue becomes an `ascend.tile.map` on the sums,
    which go to UB for it. With a split K they go to a workspace instead, so a kernel that no
    launcher ran gets one, under its own name.

    Each `ascend.map` becomes a tile program too. It has no schedule: this pass chooses its tiles.
    """

    name = "ascend-tile"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with pass_report() as report, collecting(report):
            matmuls = matmuls_in(op, self.name, "run ascend-match and ascend-schedule first")
            require_structure(op, report)
            for each in maps_in(op):
                write_map_tiles(each)
                Rewriter.erase_op(each)
            for matmul in map(swapped_if_needed, matmuls):
                convert, work = conversion_of(matmul), workload_of(matmul)
                if problem := _schedule_problem(matmul, work):
                    raise refuse(location_of(matmul), problem)
                if warning := _saturation_warning(matmul, work):
                    report.add(location_of(matmul), warning)
                write_tiles(matmul, work, convert)
                Rewriter.erase_op(matmul)


def _schedule_problem(matmul: MatmulOp, work: Workload) -> Problem | None:
    if missing := matmul.pins.open_fields:
        lack = "has none" if matmul.schedule is None else f"leaves {', '.join(missing)} open"
        message = f"ascend-tile needs a complete schedule, and this matmul {lack}"
        return BAD_SCHEDULE(message, "run ascend-schedule first")
    return next(conflicts(work, matmul.pins), None)


def _saturation_warning(matmul: MatmulOp, work: Workload) -> Problem | None:
    """Warns of a K so long that unknown operands can saturate. Matching judges constant weights."""
    is_constant = isinstance(matmul.b, BlockArgument) and CONSTANT in attributes_of(matmul.b)
    if work.accumulator is not Element.INT32 or is_constant:
        return None
    return saturation_problem(work.on_the_cube(matmul.pins.k_split or 1).k)
