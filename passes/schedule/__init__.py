"""`ascend-schedule`: chooses how each matmul is cut into tiles, and how the cores share them."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ...dialect.diagnostics import collecting, pass_report, refuse
from ...dialect.faults import BAD_SCHEDULE
from ...dialect.matmul.attributes import ScheduleAttr
from ...dialect.ops import location_of
from ...dialect.schedule import Schedule
from ..policy import LoweringPass
from ..tile.matmul.support import matmuls_in
from ..tile.matmul.transposition import swapped_if_needed
from .search import Search


@dataclass(frozen=True)
class SchedulePass(LoweringPass):
    """Complete the schedule of each `ascend.matmul`, keeping what is pinned.

    A matmul's own `schedule` attribute holds its pins, and the option `pins` overrides those field
    by field. A `source_tiling` is kept where it fits and no pin overrides it, and is then removed.
    A matmul whose transposed result the vector cores compute first has its operands swapped.
    """

    name = "ascend-schedule"

    pins: str = ""
    """In the command line's form: `"tile=128x256,k_l1=512"`."""
    tune: bool = False
    """Whether to build the likeliest schedules, and rank them by the timing model."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with pass_report() as report, collecting(report):
            matmuls = matmuls_in(op, self.name, "run ascend-match first")
            if not matmuls and (self.pins or self.tune):
                message = "this program has its own loops, so there is no schedule to choose"
                report.add(location_of(op), BAD_SCHEDULE(message, "leave the option out"))
            for matmul in map(swapped_if_needed, matmuls):
                try:
                    pinned = Schedule(**matmul.pins.pins | Schedule.parse(self.pins).pins)
                except ValueError as error:
                    message, _, fix = str(error).partition("; ")
                    raise refuse(location_of(matmul), BAD_SCHEDULE(message, fix)) from None
                search = Search(matmul, pinned)
                if self.tune:
                    from .tuning import fastest_schedule  # It loads the timing model.

                    chosen = fastest_schedule(matmul, search, self.policy)
                else:
                    chosen = search.best()
                matmul.schedule = ScheduleAttr(chosen.as_pins())
                matmul.source_tiling = matmul.source_loop = None
