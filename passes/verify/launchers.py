"""Launchers: the ops that they may hold, and whether each launch suits its kernel."""

from collections.abc import Generator
from itertools import combinations
from random import Random
from typing import cast

from xdsl.dialects import arith, func, memref
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    I64,
    DenseArrayBase,
    MemRefType,
    ModuleOp,
    UnitAttr,
)
from xdsl.ir import BlockArgument, Operation, SSAValue
from xdsl.traits import SymbolTable
from xdsl.utils.hints import isa

from ...dialect import faults
from ...dialect.analysis.atomics import added_to
from ...dialect.analysis.slicing import backward_slice, roots
from ...dialect.arguments import constant_of
from ...dialect.assertions import RequireOp
from ...dialect.attributes import CORE, pointer_of
from ...dialect.diagnostics import Kind, Problem, Severity, choose_from
from ...dialect.interface import RESULT, Origin
from ...dialect.kernel import (
    KernelFunction,
    Parameter,
    kernels_of,
    memory_accesses,
    shape_of,
    strides_of,
)
from ...dialect.launch import HOLDS, LAUNCHER, TOP_BIT_FLIPPED, LaunchOp
from ...dialect.launch_plan import ELEMENT_COUNT, Stop, plan_launches
from ...dialect.launcher import LauncherFunction, launched_by
from ...dialect.scalars import DIVISIONS, INDEX, SCALAR_OPS, width_of, wrapped
from ...dialect.target.elements import Element
from ...dialect.target.hardware import Space
from .interface import BAD_ATTRIBUTE, overwritten_findings
from .ops import Findings, note

BAD_LAUNCH = Kind("bad-launch", Severity.ERROR, "A launch does not suit the kernel that it names.")
UNWRITTEN_ARRAY = Kind(
    "unwritten-array", Severity.ERROR, "No launch writes a temporary or a result before its use."
)

_HOST_OPS = (*SCALAR_OPS, memref.DimOp, memref.AllocOp, RequireOp, LaunchOp, func.ReturnOp)
_TRIAL_SIZES = (*range(1, 9), 16, 17, 32, 64, 100, 256)
_TRIALS = 64


def misplaced_problem(op: Operation) -> Problem | None:
    """The fault of an op that stands in a launcher and may not, or the other way round."""
    if LAUNCHER not in cast(Operation, op.parent_op()).attributes:
        fix = f"move it to the top level of a function with 'attributes {{{LAUNCHER}}}'"
        is_launch = isinstance(op, LaunchOp)
        return BAD_LAUNCH("only a launcher can launch a kernel", fix) if is_launch else None
    if isinstance(op, _HOST_OPS):
        return None
    message = f"{op.name} has no place in a launcher"
    if isinstance(op, memref.DeallocOp):
        note = "a temporary's bytes are free after the last launch that takes it"
        return faults.NOT_MODELLED(message, "remove it", note=note)
    note = (
        "a launcher holds only scalar arith, memref.dim, memref.alloc, ascend.require and "
        "ascend.launch"
    )
    return faults.NOT_MODELLED(message, "move it into a kernel", note=note)


def host_op_problems(op: Operation) -> Generator[Problem]:
    """The faults of one op of a launcher, beyond those that it would have in a kernel."""
    if isinstance(op, memref.AllocOp):
        yield from _allocation_problems(op)
    elif isinstance(op, DIVISIONS):
        if not isinstance(divisor := constant_of(op.operands[1]), int) or divisor < 1:
            fix = "divide by a positive constant, or take the size from an argument"
            yield faults.INVALID_IR("a launcher divides by what may be zero", fix)
    elif isinstance(op, arith.ShLIOp) and op.result.type == INDEX:
        message = "a launcher cannot shift an index left, which could overflow unseen"
        yield faults.NOT_MODELLED(message, "use arith.muli")
    elif isinstance(op, arith.SelectOp) and isinstance(op.result.type, MemRefType):
        message = "a launcher cannot choose between arrays"
        yield faults.NOT_MODELLED(message, "pass both, and choose in the kernel")


def _allocation_problems(op: memref.AllocOp) -> Generator[Problem]:
    type_, pointer = op.memref.type, pointer_of(op.memref.type)
    if pointer and pointer.space is not Space.GM:
        fix = "leave the memory out, or allocate it in a kernel"
        yield faults.NOT_MODELLED(f"a launcher cannot allocate in {pointer.space}", fix)
    elif type_ != MemRefType(type_.element_type, type_.shape, memory_space=type_.memory_space):
        yield faults.NOT_MODELLED("a temporary cannot have a layout", "make it contiguous")
    elif len(op.operands) != type_.get_shape().count(DYNAMIC_INDEX):
        yield faults.INVALID_IR(f"{type_} has other sizes than are given", "give one for each '?'")
    used = (value for each in backward_slice([op]) for value in each.operands)
    if scalar := next((e for e in used if _is_argument(e) and not pointer_of(e.type)), None):
        message = f"the workspace cannot depend on {_name(scalar)}, which is no size of an array"
        yield faults.NOT_MODELLED(message, "compute the sizes from memref.dim and constants")
    holds, flipped = op.attributes.get(HOLDS), op.attributes.get(TOP_BIT_FLIPPED)
    pair = holds.get_values() if isa(holds, DenseArrayBase[I64]) else ()
    if holds is not None and (len(pair) != 2 or min(pair) < 0):
        fix = "give the position of an op and the number of its result: array<i64: 3, 0>"
        yield BAD_ATTRIBUTE(f"{HOLDS} cannot be {holds}", fix)
    if flipped is not None and (holds is None or not isinstance(flipped, UnitAttr)):
        fix = f"write it with no value, beside {HOLDS}"
        yield BAD_ATTRIBUTE(f"{TOP_BIT_FLIPPED} has no meaning like this", fix)


def launcher_findings(module: ModuleOp) -> Findings:
    """Faults between the launchers and their kernels. Each function must be sound in itself."""
    for function in module.ops:
        if isinstance(function, func.FuncOp) and LAUNCHER in function.attributes:
            ops = [op for op in function.body.block.ops if isinstance(op, LaunchOp)]
            if not ops:
                message = f"@{function.sym_name.data} launches no kernel"
                yield function, BAD_LAUNCH(message, "add an ascend.launch, or remove the function")
            elif found := [(op, each) for op in ops for each in _launch_problems(op, module)]:
                yield from found
            else:
                launcher = LauncherFunction(function)
                yield from overwritten_findings([launcher])
                yield from _flow_findings(launcher)
                yield from _count_findings(launcher)


def _launch_problems(op: LaunchOp, module: ModuleOp) -> Generator[Problem]:
    callee = None if op.callee.nested_references else SymbolTable.lookup_symbol(op, op.callee)
    if callee is None:
        names = [each.name for each in kernels_of(module)]
        fix = choose_from(op.callee.string_value(), names)
        yield BAD_LAUNCH(f"there is no kernel {op.callee}", fix)
        return
    defined = note(callee, f"{op.callee} is defined here")
    if CORE not in callee.attributes:
        yield BAD_LAUNCH(f"{op.callee} is no kernel", f"launch a function that has {CORE}", defined)
        return
    for problem in _signature_problems(op, KernelFunction(launched_by(op))):
        yield problem._replace(notes=(defined,))


def _signature_problems(op: LaunchOp, kernel: KernelFunction) -> Generator[Problem]:
    own, sizes = kernel.parameters_from(Origin.OWN), kernel.dynamic_sizes
    if results := kernel.parameters_from(Origin.RESULT):
        message = f"%{results[0].name} of {op.callee} has {RESULT}, so no launch can pass it"
        yield BAD_LAUNCH(message, "remove the attribute, and pass the array like any other")
        return
    if len(op.sizes) != len(sizes):
        message = f"{op.callee} has {len(sizes)} run-time sizes, got {len(op.sizes)}"
        yield BAD_LAUNCH(message, f"give sizes({', '.join(sizes)})" if sizes else "remove sizes")
    if len(op.arguments) != len(own):
        message = f"{op.callee} takes {len(own)} arguments, got {len(op.arguments)}"
        yield BAD_LAUNCH(message, f"give ({', '.join(f'%{each.name}' for each in own)})")
        return
    pairs = list(zip(op.arguments, own, strict=True))
    for value, parameter in pairs:
        receiver = f"%{parameter.name} of {op.callee}"
        if not _can_pass(value, parameter):
            message = f"{_name(value)} is of type {value.type}, but {receiver} takes "
            fix = f"pass {_what_suits(parameter)} for %{parameter.name}"
            yield BAD_LAUNCH(f"{message}{parameter.value.type}", fix)
        elif parameter.is_factor and not _is_known_to_the_host(value):
            yield BAD_LAUNCH(
                f"the host computes a scale from {receiver}, but cannot know {_name(value)}",
                "pass an argument of the launcher, of static shape, that no launch writes; or "
                "multiply by it with arith ops in the epilogue",
            )
    for (value, first), (other, second) in combinations(pairs, 2):
        if value is other and (first.is_written or second.is_written):
            written = first if first.is_written else second
            yield BAD_LAUNCH(
                f"{_name(value)} is passed for %{first.name} and for %{second.name}, and "
                f"{op.callee} writes %{written.name}",
                f"pass a temporary of its own for %{written.name}",
            )


def _can_pass(value: SSAValue, parameter: Parameter) -> bool:
    given, taken = pointer_of(value.type), parameter.pointer
    if given is None or taken is None:
        return value.type == parameter.value.type
    if strides_of(value) or parameter.strides:
        layouts = ((strides_of(e), shape_of(e)[1:]) for e in (value, parameter.value))
        if len(set(layouts)) > 1:
            return False
    if (given.element, taken.element) == (Element.INT64, Element.INT32):
        return not parameter.strides
    return _as_bits(given.element) == _as_bits(taken.element)


def _as_bits(element: Element) -> Element | int:
    """The vector cores move the types that they lack as integers, whose sign means nothing."""
    is_code = element in (Element.E8M0, Element.E2M1, Element.E1M2)
    return element if element.is_float and not is_code else element.bits


def _what_suits(parameter: Parameter) -> str:
    if parameter.pointer is None:
        return f"an {parameter.value.type}"
    if parameter.strides:
        return "an argument of that type and layout"
    return f"a contiguous array of {parameter.element.ir_name}"


def _is_argument(value: SSAValue) -> bool:
    return isinstance(value, BlockArgument)


def _is_known_to_the_host(value: SSAValue) -> bool:
    """Whether the preparer, which runs before any kernel, can be given the value."""
    receivers = (
        parameter
        for use in value.uses
        if isinstance(op := use.operation, LaunchOp)
        and (callee := SymbolTable.lookup_symbol(op, op.callee)) is not None
        and CORE in callee.attributes
        for parameter in KernelFunction(launched_by(op)).parameters[use.index : use.index + 1]
    )
    is_static = DYNAMIC_INDEX not in shape_of(value)
    return _is_argument(value) and is_static and not any(each.is_written for each in receivers)


def _name(value: SSAValue) -> str:
    return f"%{value.name_hint}" if value.name_hint else "a value"


def _flow_findings(launcher: LauncherFunction) -> Findings:
    """Temporaries and results hold nothing until a launch writes them."""
    results = launcher.parameters_from(Origin.RESULT)
    arrays = (*launcher.temporaries, *(each.value for each in results))
    unwritten = {each for each in arrays if 0 not in shape_of(each)}
    for launch in launcher.launches:
        kernel = launch.kernel
        for value, parameter in zip(
            launch.op.operands, kernel.parameters_from(Origin.OWN), strict=False
        ):
            if value not in unwritten or not (parameter.is_read or parameter.is_written):
                continue
            unwritten.remove(value)
            if parameter.value in added_to(kernel) or not _is_overwritten(kernel, parameter):
                use = "adds to" if parameter.is_written else "reads"
                problem = UNWRITTEN_ARRAY(
                    f"@{kernel.name} {use} {_name(value)}, which no launch has written yet",
                    f"launch a kernel that writes {_name(value)} above this one",
                )
                yield launch.op, problem
    for each in results:
        if each.value in unwritten:
            message = f"no launch writes the result %{each.name}"
            fix = f"pass %{each.name} to a kernel that writes it, or remove it"
            yield launcher.function, UNWRITTEN_ARRAY(message, fix)


def _is_overwritten(kernel: KernelFunction, parameter: Parameter) -> bool:
    """Whether some op writes the array without reading it."""
    if not parameter.is_read:
        return True
    return any(
        {writes for value, writes in memory_accesses(op) if parameter.value in roots(value)}
        == {True}
        for op in kernel.walk()
    )


def _count_findings(launcher: LauncherFunction) -> Findings:
    """Looks for a call that the launcher's requirements admit, and in which counts differ.

    None need be found for the launcher to be safe: it checks those counts again in each call.
    """
    random, found = Random(0), dict[Operation, Problem]()
    for _ in range(_TRIALS if launcher.count_checks else 0):
        sizes = {each: random.choice(_TRIAL_SIZES) for each in launcher.dynamic_sizes}
        arguments = [
            wrapped(random.choice(_TRIAL_SIZES), width_of(each.value.type))
            for each in launcher.parameters
        ]
        try:
            plan_launches(launcher, arguments, sizes)
        except Stop as stop:
            if stop.problem.kind is ELEMENT_COUNT:
                found.setdefault(stop.op, stop.problem)
    return found.items()
