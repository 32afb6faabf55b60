"""Cuts a function that is more than one matmul into kernels, and writes their launcher.

The planner asks for an element of each result. Whatever the kernel of that element cannot compute
in passing, such as an operand or a second matmul, is first stored by a kernel of its own.
"""

from xdsl.dialects import func

from ..arrays import Result
from ..sizes import Sizes
from ..terms import Remarks, Source
from .launcher import launcher_and_kernels
from .planner import Planner


def partitioned(
    function: func.FuncOp, own: list[Source], results: list[Result], sizes: Sizes
) -> tuple[list[func.FuncOp], Remarks]:
    """The launcher that takes the function's place, and then its kernels."""
    plan = Planner(function, sizes.positions).plan(results)
    return launcher_and_kernels(function, own, plan, sizes), plan.remarks
