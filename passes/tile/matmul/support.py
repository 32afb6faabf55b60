"""Which matmuls can be scheduled and tiled today: where they stand, and what their epilogues do."""

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ....dialect import faults
from ....dialect.assertions import RequireOp
from ....dialect.diagnostics import pass_report, refuse
from ....dialect.epilogue import ConvertOp
from ....dialect.kernel import CORE
from ....dialect.matmul import MatmulOp
from ....dialect.ops import location_of
from ....dialect.scalars import SCALAR_OPS
from ...verify.memrefs import MEMREF_OPS
from ...verify.ops import Findings, add_findings, note
from ...verify.structure import function_problems
from ...verify.target import part_findings

_BESIDE_A_MATMUL = (*SCALAR_OPS, *MEMREF_OPS, RequireOp, func.ReturnOp)
"""None of these writes to memory, so the tile program may follow them all."""
_ONE_CONVERSION = "an epilogue is at most one ascend.convert of the sum, whose result it yields"


def matmuls_in(module: ModuleOp, pass_name: str, fix_for_linalg: str) -> list[MatmulOp]:
    """The module's matmuls. Raises `CompileError` if linalg is left, or if one is out of place."""
    ops = list(module.walk())
    matmuls = [op for op in ops if isinstance(op, MatmulOp)]
    with pass_report() as report:
        add_findings(part_findings(module), report)
        for op in ops:
            if op.dialect_name() == "linalg" and not _is_in_a_kernel(op):
                message = f"{pass_name} takes ascend.matmul, and not {op.name}"
                raise refuse(location_of(op), faults.NOT_MODELLED(message, fix_for_linalg))
        for matmul in matmuls:
            add_findings(_placement_findings(matmul), report)
    return matmuls


def _is_in_a_kernel(op: Operation | None) -> bool:
    return op is not None and (CORE in op.attributes or _is_in_a_kernel(op.parent_op()))


def _placement_findings(matmul: MatmulOp) -> Findings:
    kernel = matmul.parent_op()
    if not (isinstance(kernel, func.FuncOp) and CORE in kernel.attributes):
        message = "ascend.matmul stands only at the top level of a kernel"
        fix = f"put it directly in a function with {CORE} = #ascend.core<aic>"
        yield matmul, faults.NOT_MODELLED(message, fix)
        return
    yield from ((kernel, each) for each in function_problems(kernel))
    for op in (each for block in kernel.body.blocks for each in block.ops):
        if op is not matmul and not isinstance(op, _BESIDE_A_MATMUL):
            message = f"{op.name} cannot share a kernel with an ascend.matmul"
            fix = "give the matmul a kernel of its own, or write both as one tile program"
            yield op, faults.NOT_MODELLED(message, fix, note(matmul, "the matmul is here"))


def conversion_of(matmul: MatmulOp) -> ConvertOp | None:
    """The epilogue's one op, if it has one. Raises `CompileError` if it does more than convert."""
    for each in matmul.epilogue_inputs:
        if "m" in each.axes:
            message = f"an epilogue input indexed by [{', '.join(each.axes)}] is not modelled"
            fix = "the copy out of L0C takes a scalar, or one entry for each column, as in %s[n]"
            raise refuse(location_of(matmul), faults.NOT_MODELLED(message, fix))
    *steps, end = matmul.epilogue.ops
    value, *elements = matmul.epilogue.block.args
    convert = None
    for op in steps:
        if not isinstance(op, ConvertOp):
            message = f"{op.name} is not modelled in an epilogue"
            raise refuse(location_of(op), faults.NOT_MODELLED(message, _ONE_CONVERSION))
        if convert is not None or op.sum is not value or op.scale not in (None, *elements):
            message = "ascend.convert takes the sum itself, and a scale that is an epilogue input"
            raise refuse(location_of(op), faults.NOT_MODELLED(message, _ONE_CONVERSION))
        convert = op
    if end.operands[0] is not (value if convert is None else convert.result):
        message = "the epilogue yields neither the sum nor its conversion"
        raise refuse(location_of(end), faults.NOT_MODELLED(message, _ONE_CONVERSION))
    return convert
