"""`ascend-match`: recognises a function in linalg as one matmul with the copy-out's epilogue."""

from dataclasses import dataclass
from typing import Literal

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialect.diagnostics import collecting, pass_report
from ...dialect.target.quant import Scales
from ...dialect.upstream import adopt
from .functions import match_functions


@dataclass(frozen=True)
class MatchPass(ModulePass):
    """Replace each public function in linalg by a kernel that holds one `ascend.matmul`.

    The matmul has no schedule yet. If the function has loops over tiles, their sizes and order
    become its `source_tiling`. Kernels, at any level, stay as they are.
    """

    name = "ascend-match"

    scales: Literal["nearest", "truncate", "exact"] = "nearest"
    """The policy that the scales will be fitted by, which decides what an epilogue may skip."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with pass_report() as report, collecting(report):
            adopt(op)
            match_functions(op, Scales(self.scales))
