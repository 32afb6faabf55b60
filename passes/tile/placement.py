"""Where an op on whole arrays may stand, so that its tile program can take its place."""

from xdsl.dialects import func
from xdsl.ir import Operation

from ...dialect import faults
from ...dialect.assertions import RequireOp
from ...dialect.kernel import CORE
from ...dialect.scalars import SCALAR_OPS
from ..verify.memrefs import MEMREF_OPS
from ..verify.ops import Findings, note
from ..verify.structure import function_problems

_BESIDE = (*SCALAR_OPS, *MEMREF_OPS, RequireOp, func.ReturnOp)
"""None of these writes to memory, so the tile program may follow them all."""


def placement_findings(whole: Operation) -> Findings:
    """An `ascend.matmul` or an `ascend.map` has a kernel to itself."""
    kernel, noun = whole.parent_op(), whole.name.removeprefix("ascend.")
    if not (isinstance(kernel, func.FuncOp) and CORE in kernel.attributes):
        message = f"{whole.name} stands only at the top level of a kernel"
        fix = f"put it directly in a function with {CORE} = #ascend.core<aic>"
        yield whole, faults.NOT_MODELLED(message, fix)
        return
    yield from ((kernel, each) for each in function_problems(kernel))
    for op in (each for block in kernel.body.blocks for each in block.ops):
        if op is not whole and not isinstance(op, _BESIDE):
            message = f"{op.name} cannot share a kernel with an {whole.name}"
            fix = f"give the {noun} a kernel of its own, or write both as one tile program"
            yield op, faults.NOT_MODELLED(message, fix, note(whole, f"the {noun} is here"))
