"""Which matmuls can be scheduled and tiled today: where they stand, and what their epilogues do."""

from xdsl.dialects.builtin import DYNAMIC_INDEX, ModuleOp
from xdsl.ir import Operation

from ....dialect import faults
from ....dialect.attributes import pointer_of
from ....dialect.diagnostics import alternatives, pass_report, refuse
from ....dialect.epilogue import ConvertOp, EpilogueInput, is_loadable, transposed
from ....dialect.kernel import CORE
from ....dialect.matmul import MatmulOp
from ....dialect.matmul.layouts import GROUP
from ....dialect.ops import location_of
from ....dialect.target.hardware import BLOCK
from ....dialect.vector.index import IndexOp
from ....dialect.vector.op import SCALAR_TYPES
from ....dialect.vector.region import ELEMENTS, region_findings
from ...verify.ops import Findings, add_findings
from ...verify.target import part_findings
from ..check import bias_type_problems
from ..placement import placement_findings

_SCALE_AXES = (("n",), (GROUP,), (GROUP, "n"))
_ONE_CONVERSION = "write one ascend.convert of the sum and yield it, or only arith and math ops"


def matmuls_in(module: ModuleOp, pass_name: str, fix: str) -> list[MatmulOp]:
    """The module's matmuls. Refuses one that cannot be tiled, and leftover linalg with `fix`."""
    ops = list(module.walk())
    matmuls = [op for op in ops if isinstance(op, MatmulOp)]
    with pass_report() as report:
        add_findings(part_findings(module), report)
        for op in ops:
            if op.dialect_name() == "linalg" and not _is_in_a_kernel(op):
                message = f"{pass_name} takes ascend.matmul, and not {op.name}"
                raise refuse(location_of(op), faults.NOT_MODELLED(message, fix))
        for matmul in matmuls:
            add_findings(placement_findings(matmul), report)
            check = _vector_findings if matmul.needs_vector_cores else _conversion_findings
            add_findings(check(matmul), report)
            add_findings(_packing_findings(matmul), report)
    return matmuls


def _is_in_a_kernel(op: Operation | None) -> bool:
    return op is not None and (CORE in op.attributes or _is_in_a_kernel(op.parent_op()))


def _packing_findings(matmul: MatmulOp) -> Findings:
    """A window has to start and end on a byte, and one of MX weights in Nz on a slab."""
    if matmul.element("out").bits == 4 and matmul.indexed("out").shape[-1] == DYNAMIC_INDEX:
        message = "the rows of a 4-bit result need a length that is known when compiling"
        yield matmul, faults.NOT_MODELLED(message, "give the last size of out, or store i8")
    slab = 8 * BLOCK // matmul.element("b").bits
    is_mx_in_nz = matmul.b_scales is not None and matmul.layout("b") == "nz"
    counts_rows_late = matmul.groups is not None or matmul.sizes["m"] == DYNAMIC_INDEX
    if is_mx_in_nz and matmul.sizes["k"] % slab:
        message = f"an MX multiply would sum the padding of a b in nz, whose slabs are {slab} deep"
        yield matmul, faults.NOT_MODELLED(message, "pad K in both operands, or use the layout nk")
    elif is_mx_in_nz and counts_rows_late and matmul.sizes["k"] % 64:
        message = "with rows that are counted at run time, the padding of a b in nz is unproved"
        fix = "pad K to a multiple of 64 in both operands, or use the layout nk"
        yield matmul, faults.NOT_MODELLED(message, fix)
    for role in ("a", "out") if matmul.groups is not None else ():
        if matmul.element(role).bits == 4 and matmul.indexed(role).indices[-1] == "m":
            message = f"a group could start inside a byte of {role}, which has m last"
            yield matmul, faults.NOT_MODELLED(message, f"leave {role}_layout out")


def _conversion_findings(matmul: MatmulOp) -> Findings:
    *steps, end = matmul.epilogue.ops
    value, *elements = matmul.epilogue.block.args
    inputs = dict(zip(elements, matmul.epilogue_inputs, strict=True))
    scales = [e for e, given in inputs.items() if given.axes in _SCALE_AXES or given.is_scalar]
    for op in steps:
        if not isinstance(op, ConvertOp):
            message = f"{op.name} cannot share an epilogue with ascend.convert"
        elif op is not steps[0] or op.sum is not value or op.scale not in (None, *scales):
            message = "ascend.convert takes the sum itself, and a scalar or an input %s[n] as scale"
        elif len(steps) == 1 and end.operands[0] is not op.result:
            message = "the epilogue does not yield this conversion"
        else:
            continue
        yield op, faults.NOT_MODELLED(message, _ONE_CONVERSION)
        return


def _vector_findings(matmul: MatmulOp) -> Findings:
    yield from region_findings(matmul.epilogue.block, also=(IndexOp,))
    if matmul.is_out_transposed:
        yield from _transposition_findings(matmul)
    if matmul.accumulate:
        message = "the vector cores, which compute this epilogue, do not accumulate"
        yield matmul, faults.NOT_MODELLED(message, "take out as an input, %out[m, n], and add it")
    for each in (EpilogueInput(matmul.out, "mn"), *matmul.epilogue_inputs):
        pointer = pointer_of(each.value.type)
        if pointer and pointer.element not in ELEMENTS:
            message = f"the vector cores cannot compute in {pointer.element}"
            yield matmul, faults.WRONG_TYPE(message, f"use {alternatives(ELEMENTS)}")
        elif each.is_scalar and each.element_type not in SCALAR_TYPES:
            message = f"the vector cores take no scalar of {each.element_type}"
            fix = f"give {alternatives(SCALAR_TYPES)}, or an array of one element"
            yield matmul, faults.WRONG_TYPE(message, fix)


def _transposition_findings(matmul: MatmulOp) -> Findings:
    """What keeps the operands from being swapped, as a transposed vector epilogue needs."""
    cause = "the vector cores compute this transposed result as b.T @ a.T"
    if matmul.groups is not None:
        yield matmul, faults.NOT_MODELLED(f"{cause}, and only rows have groups", "store it as mn")
    if matmul.layout("b") == "nz":
        yield matmul, faults.NOT_MODELLED(f"{cause}, and b is in nz", "use the layout nk")
    for position, each in enumerate(matmul.epilogue_inputs, 1):
        if not is_loadable(transposed(each.axes)):
            message = f"{cause}, and epilogue input {position} is not transposed"
            yield matmul, faults.NOT_MODELLED(message, "store it with m last, as out is")
    if matmul.bias is not None and (bias := pointer_of(matmul.bias.type)):
        yield from ((matmul, each) for each in bias_type_problems(matmul.accumulator, bias.element))


def conversion_of(matmul: MatmulOp) -> ConvertOp | None:
    """The epilogue's `ascend.convert`, if it has one."""
    first = matmul.epilogue.block.first_op
    return first if isinstance(first, ConvertOp) else None
