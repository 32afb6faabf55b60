"""The ops, types and attributes that the backend and the interpreter take."""

from collections.abc import Generator, Mapping, Sequence
from functools import cache
from typing import cast

from xdsl.dialects import arith, func, memref, scf
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    MemRefType,
    ModuleOp,
    NoneAttr,
    StringAttr,
    UnitAttr,
    f32,
    i1,
)
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialect import faults
from ...dialect.analysis.slicing import backward_slice, callee_of
from ...dialect.arguments import constant_of
from ...dialect.assertions import ASSERTIONS, RequireOp
from ...dialect.attributes import CoreAttr, element_of, pointer_of
from ...dialect.diagnostics import Kind, Problem, Severity, alternatives, choose_from
from ...dialect.hardware_op import NeedsLowering
from ...dialect.interface import CONSTANT, PARTLY_WRITTEN, PREPARED, RESULT
from ...dialect.kernel import (
    ADDRESS,
    BLOCKS,
    CORE,
    DIMS,
    SOC,
    UNPROVED,
    Allocation,
    integer_attribute,
    is_entry_point,
    kernels_of,
    shape_of,
    strides_of,
)
from ...dialect.launch import HOLDS, LAUNCHER, TOP_BIT_FLIPPED, LaunchOp
from ...dialect.ops import InstructionOp, IsAicOp, IsAivOp, QueryOp, location_of
from ...dialect.scalars import DIVISIONS, SCALAR_OPS, SCALAR_TYPES
from ...dialect.target.elements import Element
from ...dialect.target.hardware import MAX_BLOCKS, Space
from ...dialect.vector.op import VectorOp
from ...dialect.vector.region import region_findings
from .calls import call_findings
from .interface import BAD_ATTRIBUTE, interface_problems, is_host_scalar, overwritten_findings
from .launchers import host_op_problems, launcher_findings, misplaced_problem
from .memrefs import MEMREF_OPS, memref_problems, memref_type_problem
from .ops import Findings, note

SIGNATURE = Kind("signature", Severity.ERROR, "A function cannot be launched or called as written.")

_CONTROL_OPS = (func.CallOp, func.ReturnOp, LaunchOp, scf.ForOp, scf.IfOp, scf.YieldOp)
_BODY_OPS = (InstructionOp, QueryOp, *ASSERTIONS, *_CONTROL_OPS, *SCALAR_OPS, *MEMREF_OPS)
_CHECKED_BY_TYPE = {*SCALAR_OPS, scf.YieldOp} - {arith.ConstantOp, arith.SelectOp, arith.CmpiOp}
_ON_ARGUMENTS = (DIMS, RESULT, CONSTANT, PREPARED, PARTLY_WRITTEN)
_HOMES = {
    SOC: "the module",
    CORE: "a function",
    LAUNCHER: "a function that is no kernel",
    BLOCKS: "a kernel",
    UNPROVED: "a kernel",
    **dict.fromkeys(_ON_ARGUMENTS, "a kernel's argument"),
    ADDRESS: "an allocation",
    **dict.fromkeys((HOLDS, TOP_BIT_FLIPPED), "a launcher's allocation"),
}


def needs_lowering(op: Operation) -> bool:
    return op.has_trait(NeedsLowering, value_if_unregistered=False)


def structure_findings(module: ModuleOp) -> Findings:
    """What the module holds that is not modelled. Its ops must have passed `check_ops`."""
    found = list(_module_findings(module))
    return found or [*overwritten_findings(kernels_of(module)), *launcher_findings(module)]


def _module_findings(module: ModuleOp) -> Findings:
    yield from ((module, each) for each in _stray_attributes(module.attributes, SOC))
    for op in module.ops:
        if isinstance(op, func.FuncOp):
            yield from ((op, each) for each in function_problems(op))
            for block in op.body.blocks:
                yield from _block_findings(block, set())
        else:
            message = f"{op.name} stands outside any function"
            yield op, faults.NOT_MODELLED(message, "move it into a func.func")
    yield from call_findings(module)


@cache
def _is_modelled(kind: type[Operation]) -> bool:
    return issubclass(kind, _BODY_OPS)


def _block_findings(block: Block, defined: set[SSAValue]) -> Findings:
    defined.update(block.args)
    for op in block.ops:
        for value in op.operands:
            if value not in defined:
                yield op, _early_use(value)
        if problem := misplaced_problem(op):
            yield op, problem
        elif isinstance(op, VectorOp):
            yield from ((op, each) for each in _op_problems(op))
            yield from region_findings(op.body.block)
        elif _is_modelled(type(op)):
            yield from ((op, each) for each in _op_problems(op))
            for inner in (each for region in op.regions for each in region.blocks):
                yield from _block_findings(inner, defined)
        elif not needs_lowering(op):
            fix = "use func, scf.for, scf.if, scalar arith, memref views and the ascend ops"
            yield op, faults.NOT_MODELLED(f"{op.name} is not modelled in a kernel", fix)
        defined.update(op.results)
    defined.difference_update(block.args, *(op.results for op in block.ops))


def _early_use(value: SSAValue) -> Problem:
    owner = value.owner
    definition = owner if isinstance(owner, Operation) else cast(Operation, owner.parent_op())
    return faults.INVALID_IR(
        f"{f'%{value.name_hint}' if value.name_hint else 'a value'} is used before it is defined",
        "define it above its first use, in this region or one around it",
        note(definition, "defined here"),
    )


def function_problems(function: func.FuncOp) -> Generator[Problem]:
    name, is_kernel = f"@{function.sym_name.data}", CORE in function.attributes
    legal = (CORE, BLOCKS, UNPROVED) if is_kernel else (CORE, LAUNCHER)
    yield from _stray_attributes(function.attributes, *legal)
    is_entry = is_entry_point(function)
    if not isinstance(marker := function.attributes.get(LAUNCHER, UnitAttr()), UnitAttr):
        yield BAD_ATTRIBUTE(f"{LAUNCHER} cannot be {marker}", f"write {LAUNCHER} with no value")
    if len(function.body.blocks) != 1:
        yield SIGNATURE(f"{name} needs a body of one block", "define it here, and branch with scf")
        return
    results = len(function.function_type.outputs)
    if is_entry and results:
        message = f"the {'kernel' if is_kernel else 'launcher'} {name} returns a value"
        yield SIGNATURE(message, "write results to a memref argument")
    elif results > 1:
        yield SIGNATURE(f"{name} has {results} results", "return at most one")
    if is_kernel:
        yield from _launch_problems(function)
    for each in function.res_attrs or ():
        yield from _stray_attributes(each.data)
    attributes = [each.data for each in function.arg_attrs or ()]
    if attributes and len(attributes) != len(function.args):
        yield BAD_ATTRIBUTE("arg_attrs does not match the arguments", "give one entry for each")
        return
    problems: list[Problem] = []
    for value in function.args:
        own: Mapping[str, Attribute] = attributes[value.index] if attributes else {}
        problems += _stray_attributes(
            own, *(_ON_ARGUMENTS if is_kernel else (DIMS, RESULT, CONSTANT) * is_entry)
        )
        if (problem := _type_problem(value.type)) and not (is_entry and is_host_scalar(value)):
            problems.append(problem)
        elif is_entry:
            problems += _parameter_problems(value, own.get(DIMS))
    yield from problems or (interface_problems(function) if is_entry else ())


def _launch_problems(kernel: func.FuncOp) -> Generator[Problem]:
    if not isinstance(core := kernel.attributes[CORE], CoreAttr):
        yield BAD_ATTRIBUTE(f"{CORE} cannot be {core}", "write #ascend.core<aic>, <aiv> or <mix>")
    blocks = integer_attribute(kernel, BLOCKS) or 0
    if BLOCKS in kernel.attributes and not 1 <= blocks <= MAX_BLOCKS:
        message = f"{BLOCKS} cannot be {kernel.attributes[BLOCKS]}"
        yield BAD_ATTRIBUTE(message, f"give an integer in [1, {MAX_BLOCKS}]")


def _parameter_problems(value: SSAValue, dims: Attribute | None) -> Generator[Problem]:
    pointer = pointer_of(value.type)
    if pointer and pointer.space is not Space.GM:
        fix = "pass it in GM, and allocate on-chip memory in the kernel"
        yield SIGNATURE(f"a kernel cannot take {value.type}, which is in {pointer.space}", fix)
    elif pointer and not _has_launchable_layout(value):
        fix = (
            "give static, row-major strides that end in 1, no offset, and elements of whole bytes; "
            "use '?' only for the first size"
        )
        yield SIGNATURE(
            f"a kernel cannot take {value.type}, which has a layout that is not modelled", fix
        )
    if dims is not None:
        count = shape_of(value).count(DYNAMIC_INDEX) if pointer else 0
        names = cast(ArrayAttr, dims).data if isinstance(dims, ArrayAttr) else (dims,) * (count + 1)
        if len(names) != count or not all(isinstance(n, StringAttr) and n.data for n in names):
            fix = f"give a list of one name for each '?' of {value.type}"
            yield BAD_ATTRIBUTE(f"{DIMS} cannot be {dims}", fix)


def _has_launchable_layout(value: SSAValue) -> bool:
    """Whether an array is contiguous, or is so but for gaps between its rows and matrices."""
    type_ = cast(MemRefType, value.type)
    if isinstance(type_.layout, NoneAttr):
        return True
    strides, shape, pointer = strides_of(value), shape_of(value), pointer_of(type_)
    if not strides or strides[-1] != 1 or None in strides or type_.get_offset() != 0:
        return False
    steps = cast(Sequence[int], strides)
    inner = zip(steps, steps[1:], shape[1:], strict=False)
    return bool(pointer and pointer.element.bits >= 8) and all(
        size != DYNAMIC_INDEX and outer >= size * step for outer, step, size in inner
    )


def _stray_attributes(attributes: Mapping[str, Attribute], *legal: str) -> Generator[Problem]:
    for name in attributes:
        if name in _HOMES and name not in legal:
            yield BAD_ATTRIBUTE(f"{name} has no meaning here", f"put {name} on {_HOMES[name]}")
        elif name.startswith("ascend.") and name not in legal:
            yield BAD_ATTRIBUTE(f"there is no attribute {name}", choose_from(name, _HOMES))


def _type_problem(type_: Attribute) -> Problem | None:
    if type_ in SCALAR_TYPES:
        return None
    if isinstance(type_, MemRefType):
        return memref_type_problem(cast(MemRefType, type_))
    fix = f"use a memref, {alternatives(SCALAR_TYPES)}"
    return faults.NOT_MODELLED(f"a value of type {type_} is not modelled", fix)


def _loads_unsigned_byte(op: Operation) -> bool:
    """Scalars are signless, so a `ui8` may only be cast to an index, which extends its top bit."""
    return (
        op.name == "memref.load"
        and element_of(op.results[0].type) is Element.UINT8
        and all(use.operation.name == "arith.index_cast" for use in op.results[0].uses)
    )


def _op_problems(op: Operation) -> Generator[Problem]:
    is_on_host = LAUNCHER in cast(Operation, op.parent_op()).attributes
    legal = (HOLDS, TOP_BIT_FLIPPED) if is_on_host else (ADDRESS,)
    yield from _stray_attributes(op.attributes, *legal * isinstance(op, Allocation))
    types = () if _loads_unsigned_byte(op) else op.result_types
    if problems := [problem for each in types if (problem := _type_problem(each))]:
        yield from problems
        return
    if is_on_host:
        yield from host_op_problems(op)
    if type(op) in _CHECKED_BY_TYPE or isinstance(op, InstructionOp):
        return
    match op:
        case IsAicOp() | IsAivOp():
            for use in op.results[0].uses:
                if not isinstance(use.operation, scf.IfOp):
                    message = f"{op.name} can only be the condition of an scf.if"
                    used = note(use.operation, "used here")
                    yield faults.NOT_MODELLED(message, "branch on it directly", used)
        case func.CallOp() if CORE in callee_of(op).attributes:
            fix = "move the shared code to a function without ascend.core"
            yield SIGNATURE(f"{op.callee} is a kernel, which only the host can launch", fix)
        case func.CallOp() if LAUNCHER in callee_of(op).attributes:
            fix = "move the shared code to a function without ascend.launcher"
            yield SIGNATURE(f"{op.callee} is a launcher, which only the host can call", fix)
        case memref.AllocOp() if is_on_host:
            pass
        case RequireOp():
            yield from _requirement_problems(op)
        case scf.ForOp():
            yield from _loop_problems(op)
        case scf.IfOp():
            yield from _branch_problems(op)
        case arith.ConstantOp() if (
            op.value.get_type() != op.result.type or constant_of(op.result) is None
        ):
            yield faults.INVALID_IR(f"{op.value} is no {op.result.type}", "give a plain number")
        case arith.ConstantOp() if isinstance(number := constant_of(op.result), int) and not (
            -(2**63) <= number < 2**63
        ):
            yield faults.INVALID_IR(f"{number} does not fit 64 bits", "give a smaller number")
        case arith.SelectOp() if op.lhs.type != op.result.type or op.rhs.type != op.result.type:
            yield faults.INVALID_IR("the arms and the result differ in type", "use one type")
        case arith.CmpiOp() if op.lhs.type == f32 or op.lhs.type != op.rhs.type:
            yield faults.INVALID_IR("arith.cmpi compares integers of one type", "cast them first")
        case _ if isinstance(op, MEMREF_OPS):
            yield from memref_problems(op)
        case _:
            pass


def _requirement_problems(op: RequireOp) -> Generator[Problem]:
    """The host has to evaluate the condition, and must not trap while it does."""
    holder = cast(Operation, op.parent_op())
    if not is_entry_point(holder):
        fix = "move it to the top level of the kernel's body"
        yield faults.INVALID_IR(
            f"{op.name} is checked before the launch, not inside the kernel", fix
        )
        return
    for each in sorted(backward_slice([op]) - {op}, key=location_of):
        divisor = constant_of(each.operands[1]) if isinstance(each, DIVISIONS) else 1
        if not isinstance(each, (*SCALAR_OPS, memref.DimOp)):
            message = f"the launcher cannot check a condition that depends on {each.name}"
            fix = "require only sizes and integer arguments; clamp or test other values"
            yield faults.INVALID_IR(message, fix, note(each, "it is here"))
        elif not isinstance(divisor, int) or divisor < 1:
            fix = "divide by a positive constant, or multiply the other side"
            yield faults.INVALID_IR("a requirement divides by what may be zero", fix)


def _loop_problems(loop: scf.ForOp) -> Generator[Problem]:
    if isinstance(step := constant_of(loop.step), int) and step <= 0:
        yield faults.INVALID_IR(f"the step must be positive, got {step}", "count upwards")
    if loop.step.type == i1:
        yield faults.NOT_MODELLED("a loop cannot count in i1", "use index")
    if loop.iter_args.types != loop.result_types:
        yield faults.INVALID_IR("the results do not match iter_args", "give both the same types")


def _branch_problems(branch: scf.IfOp) -> Generator[Problem]:
    blocks = [block for region in branch.regions for block in region.blocks]
    if len(blocks) > 2 or any(block.args for block in blocks):
        yield faults.INVALID_IR(
            "each arm of scf.if is one block with no arguments",
            "remove the other blocks, and any arguments",
        )
    elif branch.results and len(blocks) < 2:
        yield faults.INVALID_IR("this scf.if has results but no else", "yield them in both arms")
    elif any(
        block.ops.last and block.ops.last.operand_types != branch.result_types for block in blocks
    ):
        fix = f"yield ({', '.join(map(str, branch.result_types))}) in each arm"
        yield faults.INVALID_IR("an arm yields other types than the scf.if has", fix)
