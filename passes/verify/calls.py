"""The call graph: no recursion, and a bounded depth."""

from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dialect import faults
from ...dialect.analysis.slicing import callee_of
from .ops import Findings, note

MAX_NESTING = 64
"""Of loops, branches and calls together. Every later walk may recurse this deep."""


def call_findings(module: ModuleOp) -> Findings:
    calls = {
        function: {callee_of(op): op for op in function.walk() if isinstance(op, func.CallOp)}
        for function in module.walk()
        if isinstance(function, func.FuncOp)
    }
    is_recursive = False
    while True:
        try:
            order = list(TopologicalSorter(calls).static_order())
            break
        except CycleError as error:
            cycle: list[func.FuncOp] = error.args[1][::-1]
        is_recursive = True
        first, *rest = (calls[caller].pop(callee) for caller, callee in pairwise(cycle))
        notes = (note(call, f"{call.callee} is called here") for call in rest)
        message = f"@{cycle[0].sym_name.data} is recursive, which is not modelled"
        yield first, faults.NOT_MODELLED(message, "use scf.for", *notes)
    if not is_recursive:
        yield from _depth_findings(order)


def _depth_findings(callees_first: list[func.FuncOp]) -> Findings:
    depths: dict[func.FuncOp, int] = {}
    for function in callees_first:
        levels: dict[Operation | None, int] = {function: -1}
        depths[function] = 0
        for op in function.body.walk():
            depth = levels[op] = levels[op.parent_op()] + 1
            if isinstance(op, func.CallOp):
                depth += 1 + depths[callee_of(op)]
            if depth > MAX_NESTING:
                message = f"loops, branches and calls are nested more than {MAX_NESTING} deep"
                yield op, faults.LIMIT(message, "flatten them")
                return
            depths[function] = max(depths[function], depth)
