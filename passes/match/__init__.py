"""`ascend-match`: turns a function in linalg into matmuls and maps on whole arrays.

The pass does not look for patterns of ops. It evaluates the function symbolically, which gives a
term for an arbitrary element of each result, and then recognises a matmul in that term. Start at
`functions`, which runs these steps:

1. `evaluation` builds the `terms`, with `arrays`, `views`, `structured` (linalg ops), `loops`
   (tiled loops) and `sizes` (dynamic sizes).
2. `recognition` finds the matmul, with `operands`, `axes` and `cube_matmul`.
3. `fusion` folds the epilogue into the copy-out, with `steps`, `epilogue`, `scale`, `clamps` and
   `ending`. Failing that, `split` has `region` write it for the vector cores.
4. `signature` builds the kernel, and `arguments` its launch requirements.

A function that is more than one matmul goes to `partition` after the first step.
"""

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
