"""Finds each function's results, and puts the kernels that compute them in its place."""

import sys
import threading
from collections.abc import Generator
from contextlib import contextmanager, suppress
from functools import partial
from typing import cast

from xdsl.dialects import func
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, ModuleOp, TensorType
from xdsl.ir import BlockArgument, Operation
from xdsl.rewriter import Rewriter
from xdsl.utils.hints import isa

from ...dialect import faults
from ...dialect.analysis.affine import Affine, high_of, unknown
from ...dialect.diagnostics import Report, pass_report
from ...dialect.kernel import CORE, shape_of
from ...dialect.ops import location_of
from ...dialect.target.quant import Scales
from ...dialect.tiles import flattened_at
from ...dialect.upstream.structured import element_of
from ..verify.ops import add_findings
from .arguments import check_layouts, layout_warnings, require_sizes
from .arrays import Array, Buffer, Pieced, Reshape, Result, whole
from .evaluation import Evaluation, Known
from .positions import Indivisible, Positions
from .recognition import Match, recognise
from .signature import kernel_and_matmul, named_axes
from .sizes import NARROWED, Sizes, SizesMerged
from .steps_left import StepsLeft
from .terms import (
    NO_MATMUL,
    BeyondOneMatmul,
    Indices,
    Load,
    NoReading,
    Refusal,
    Remarks,
    Source,
    Term,
)

_FRAMES = 10_000
"""An element is followed back through every layer, so a deep model needs a deep Python stack."""
_frames_lock = threading.Lock()


def match_functions(module: ModuleOp, scales: Scales) -> None:
    """Replaces each public function in linalg by a kernel, or by a launcher and its kernels.

    The helper functions and constants that only those functions used are erased.
    """
    found: dict[func.FuncOp, list[func.FuncOp]] = {}
    symbols = {_name(op): op for op in module.ops if _name(op)}
    functions = [op for op in module.ops if isinstance(op, func.FuncOp)]
    used = {each: _used_by(each, symbols) for each in functions}
    in_linalg = [
        each
        for each in functions
        if CORE not in each.attributes
        and any(
            op.dialect_name() in ("linalg", "tensor") for part in used[each] for op in part.walk()
        )
    ]
    with pass_report() as report:
        for function in in_linalg:
            if function.sym_visibility and function.sym_visibility.data != "public":
                continue
            try:
                with _deep_stack():
                    found[function] = _lowered(function, scales, report)
            except Refusal as refusal:
                report.add(refusal.location, refusal.problem)
            except RecursionError:
                message = "this function is recursive, or its chain of ops is too long to follow"
                fix = "remove the recursion, or compile fewer layers at a time"
                report.add(location_of(function), faults.LIMIT(message, fix))
        if in_linalg and not (found or report.failed):
            problem = NO_MATMUL("every function in linalg is private", "make one of them public")
            report.add(location_of(in_linalg[0]), problem)
    kept = {part for each in functions if CORE in each.attributes for part in used[each]}
    gone = {part for each in in_linalg for part in used[each]} - kept - found.keys()
    gone |= {op for op in module.ops if op.name in ("memref.global", "ml_program.global")}
    for function, made in found.items():
        Rewriter.replace_op(function, made)
    for op in gone:
        Rewriter.erase_op(op)


@contextmanager
def _deep_stack() -> Generator[None]:
    with _frames_lock:  # The limit is the whole process's.
        usual = sys.getrecursionlimit()
        sys.setrecursionlimit(max(usual, _FRAMES))
        try:
            yield
        finally:
            sys.setrecursionlimit(usual)


def _name(op: Operation) -> str | None:
    return getattr(op.get_attr_or_prop("sym_name"), "data", None)


def _used_by(function: Operation, symbols: dict[str | None, Operation]) -> list[Operation]:
    """The function and all that it calls, directly or not. The calls need not be verified."""
    reached = [function]
    for each in reached:
        calls = (op for op in each.walk() if isinstance(op, func.CallOp))
        callees = {symbols.get(op.callee.string_value()) for op in calls}
        reached += [callee for callee in callees if callee and callee not in reached]
    return reached


def _lowered(function: func.FuncOp, scales: Scales, report: Report) -> list[func.FuncOp]:
    """One kernel, or a launcher and its kernels."""
    if len(function.body.blocks) != 1:
        message = f"@{function.sym_name.data} has branches"
        raise Refusal(function, NO_MATMUL, message, "write its loops with scf.for")
    check_layouts(function)
    sizes = Sizes()
    while True:
        try:
            own = [_source(each, sizes) for each in function.args]
            results = _results(function, own, sizes)
            break
        except SizesMerged:
            sizes.warnings[:] = (e for e in sizes.warnings if e[1].kind is NARROWED)
    try:
        kernel, remarks = _one_kernel(function, own, results, sizes, scales)
        made = [kernel]
    except (BeyondOneMatmul, Indivisible, Pieced):
        from .partition import partitioned

        made, remarks = partitioned(function, own, results, sizes)
    add_findings([*layout_warnings(function), *sizes.warnings, *remarks], report)
    return made


def _one_kernel(
    function: func.FuncOp, own: list[Source], results: list[Result], sizes: Sizes, scales: Scales
) -> tuple[func.FuncOp, Remarks]:
    """The kernel of a function that is one matmul of whole arguments, and elementwise work."""
    (target, result), *others = results
    named = {size for each in own for size in each.shape}
    if others or not result.shape or any(not isinstance(e, int) for e in {*result.shape} - named):
        raise BeyondOneMatmul
    try:
        match, flatten = recognise(*_element(result), result.shape, target, scales), None
    except (NoReading, BeyondOneMatmul):
        if not (found := _as_one_matrix(result, function, target, scales)):
            raise
        match, flatten = found
    if match.total.size == 0 or (target and any(each is target.origin for each in match.reads)):
        raise BeyondOneMatmul
    kernel, matmul = kernel_and_matmul(function, own, target, result.shape, match, flatten)
    require_sizes(kernel, own, sizes)
    kernel.body.block.insert_op_before(matmul, cast(Operation, kernel.body.block.last_op))
    return kernel, match.remarks


def _element(array: Array) -> tuple[Term, Indices]:
    """An arbitrary element of the array, and its indices."""
    indices = tuple(unknown(0, high_of(size) - 1) for size in array.shape)
    return array.read(whole(array.shape))(indices), indices


def _as_one_matrix(
    result: Array, function: func.FuncOp, target: Source | None, scales: Scales
) -> tuple[Match, int] | None:
    """The match of a result whose rows or columns take several axes, and how many the rows do."""
    rank = len(result.shape)
    for axis in range(rank - 1, 0, -1) if rank > 2 else ():
        groups = (range(axis), [0]), (range(axis, rank), [1])
        shape = tuple(flattened_at(axis, result.shape))
        matrix = Reshape(result, shape, groups, function, Positions())
        with suppress(NoReading, BeyondOneMatmul):
            return recognise(*_element(matrix), matrix.shape, target, scales), axis
    return None


def _source(argument: BlockArgument, sizes: Sizes) -> Source:
    names = named_axes(argument)
    shape = (
        sizes.of((argument, axis), names.get(axis, "")) if size == DYNAMIC_INDEX else size
        for axis, size in enumerate(shape_of(argument))
    )
    return Source(argument, tuple(shape))


def _results(function: func.FuncOp, own: list[Source], sizes: Sizes) -> list[Result]:
    """The arrays that the function writes, and then those that it returns."""
    arguments: list[Known] = []
    memory: dict[Buffer, Source] = {}
    for argument, source in zip(function.args, own, strict=True):
        at = partial(Load, function, element_of(argument), source)
        if isa(argument.type, TensorType | MemRefType):
            arguments.append(buffer := Buffer.of(source.shape, at, function))
            memory |= {buffer: source} if isa(argument.type, MemRefType) else {}
        else:
            arguments.append(partial(at, ()))
    before = {each: each.layers for each in memory}
    returned = Evaluation(sizes, list(memory), StepsLeft()).run(function.body.block, arguments)
    written = [each for each in memory if each.layers != before[each]]
    # Bufferization returns the argument that it has written.
    results = written + [each for each in returned if each not in written]
    end = function.body.block.last_op or function
    if not results:
        fix = "return a tensor, or write to a memref argument"
        raise Refusal(end, NO_MATMUL, "the function gives no result", fix)
    for result in results:
        if callable(result) or isinstance(result, int | Affine):
            raise Refusal(end, NO_MATMUL, "a result is a scalar", "return a tensor of rank 0")
        if min(map(high_of, result.shape), default=1) < 1:
            raise Refusal(end, NO_MATMUL, "a result has no elements", "leave it out")
    arrays = cast("list[Buffer]", results)
    for buffer in written:
        for span, size in zip(buffer.layers[-1].window, buffer.shape, strict=True):
            if span.start == 0 and sizes.is_dynamic(span.size) and sizes.is_dynamic(size):
                sizes.require_equal(span.size, size, buffer.layers[-1].op)
    return [Result(memory[each] if each in written else None, each) for each in arrays]
