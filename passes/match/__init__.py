"""`ascend-match`: turns a function in linalg into matmuls and maps on whole arrays."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ...dialect.diagnostics import collecting, pass_report
from ...dialect.upstream import adopt
from ..policy import LoweringPass
from .functions import match_functions


@dataclass(frozen=True)
class MatchPass(LoweringPass):
    """Replace each public function in linalg by a kernel that holds one `ascend.matmul`.

    The matmul has no schedule yet. If the function has loops over tiles, their sizes and order
    become its `source_tiling`. Kernels, at any level, stay as they are. An epilogue becomes an
    `ascend.convert` if the copy-out computes it, as closely as `scales` asks. Any other is written
    op by op, for the vector cores. A function that is more than one matmul becomes a launcher,
    and a kernel for each `ascend.matmul` or `ascend.map` that it runs.
    """

    name = "ascend-match"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with pass_report() as report, collecting(report):
            adopt(op)
            match_functions(op, self.policy)
