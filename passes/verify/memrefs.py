"""Allocations, views and loads. xDSL checks neither their types nor their bounds."""

from collections.abc import Generator, Sequence
from typing import cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.ir import BlockArgument, Operation, SSAValue

from ...dialect import faults
from ...dialect.analysis.views import offsets_of, sizes_of, steps_of
from ...dialect.arguments import constant_of
from ...dialect.attributes import IR_TYPES, pointer_of
from ...dialect.diagnostics import Problem, alternatives
from ...dialect.hardware_op import NeedsLowering
from ...dialect.kernel import ADDRESS, Allocation, integer_attribute, is_entry_point, shape_of
from ...dialect.target.hardware import Space
from ...dialect.target.operands import Pointer

MEMREF_OPS = (
    memref.AllocOp,
    memref.AllocaOp,
    memref.SubviewOp,
    memref.LoadOp,
    memref.DimOp,
    memref.CastOp,
)


def memref_type_problem(type_: MemRefType) -> Problem | None:
    if pointer_of(type_) is None:
        fix = f"use an #ascend.space or none, and one of {alternatives(IR_TYPES.values())}"
        return faults.WRONG_TYPE(f"the C API has no pointer for {type_}", fix)
    try:
        strides = type_.get_strides()
    except NotImplementedError:
        strides = None
    if strides is None or len(strides) != type_.get_num_dims():
        return faults.NOT_MODELLED(f"the layout of {type_} is not modelled", "use strided<[...]>")
    return None


def memref_problems(op: Operation) -> Generator[Problem]:
    """The faults of an allocation, view or load whose result types are legal."""
    if isinstance(op, Allocation):
        yield from _allocation_problems(op)
        return
    source = op.operands[0].type
    # A bad type is reported where its value is defined.
    if not isinstance(source, MemRefType) or memref_type_problem(cast(MemRefType, source)):
        return
    source = cast(MemRefType, source)
    if isinstance(op, memref.DimOp):
        yield from _dim_problems(op)
    elif isinstance(op, memref.CastOp):
        yield from _cast_problems(source, op.dest)
    elif None in _strides(source) and not _is_view_for_tiles(op):
        fix = "make every size but the first static, or add an offset to the pointer: %x[%offset]"
        yield faults.NOT_MODELLED(f"{op.name} needs static strides, which {source} lacks", fix)
    elif isinstance(op, memref.SubviewOp):
        yield from _subview_problems(op, source)
    else:
        yield from _load_problems(cast(memref.LoadOp, op), source)


def _is_view_for_tiles(op: Operation) -> bool:
    """Whether `op` is a view that the tile lowering folds away, so that it needs no address."""
    if not isinstance(op, memref.SubviewOp | memref.CastOp):
        return False
    users = (use.operation for use in op.results[0].uses)
    return all(
        e.has_trait(NeedsLowering) or isinstance(e, memref.DimOp) or _is_view_for_tiles(e)
        for e in users
    )


def _strides(type_: MemRefType) -> list[int | None]:
    return list(type_.get_strides() or ())


def _allocation_problems(op: Allocation) -> Generator[Problem]:
    type_ = cast(MemRefType, op.results[0].type)
    space = cast(Pointer, pointer_of(type_)).space
    if space is Space.GM:
        fix = "pass it as an argument, or name a memory such as #ascend.space<l1>"
        yield faults.NOT_MODELLED("a kernel cannot allocate in GM", fix)
    elif op.operands or min(type_.get_shape(), default=1) <= 0:
        message = f"an allocation needs static, positive sizes, got {type_}"
        yield faults.NOT_MODELLED(message, "allocate the largest size that is used")
    elif type_ != MemRefType(type_.element_type, type_.shape, memory_space=type_.memory_space):
        yield faults.NOT_MODELLED("an allocation cannot have a layout", "take a subview of it")
    if ADDRESS in op.attributes and space is not Space.GM:
        address = integer_attribute(op, ADDRESS)
        if address is None or not 0 <= address < space.capacity:
            message = f"{ADDRESS} cannot be {op.attributes[ADDRESS]} in {space}"
            yield faults.OUT_OF_RANGE(message, f"give bytes in [0, {space.capacity - 1}]")


def _dim_problems(op: memref.DimOp) -> Generator[Problem]:
    owner = op.source.block.parent_op() if isinstance(op.source, BlockArgument) else None
    axis, rank = constant_of(op.index), len(shape_of(op.source))
    has_tiles = any(use.operation.has_trait(NeedsLowering) for use in op.source.uses)
    if not is_entry_point(owner) and not has_tiles:
        fix = "take it of the argument, and pass the size on"
        yield faults.NOT_MODELLED("memref.dim works on a kernel's arguments only", fix)
    elif axis not in range(rank):
        message = f"the axis must be a constant below {rank}"
        yield faults.OUT_OF_RANGE(message, "name an axis with arith.constant")


def _agree(left: Sequence[int | None], right: Sequence[int | None]) -> bool:
    """Whether two lists are equal wherever both are static."""
    return len(left) == len(right) and all(
        a == b or not {a, b}.isdisjoint((None, DYNAMIC_INDEX))
        for a, b in zip(left, right, strict=True)
    )


def _cast_problems(source: MemRefType, result: SSAValue) -> Generator[Problem]:
    def numbers(type_: MemRefType) -> list[int | None]:
        return [*type_.get_shape(), *_strides(type_), type_.get_offset()]

    if pointer_of(source) != pointer_of(result.type) or not _agree(
        numbers(source), numbers(cast(MemRefType, result.type))
    ):
        fix = "change only sizes, strides and the offset, to '?' or back"
        yield faults.WRONG_TYPE(f"cannot cast {source} to {result.type}", fix)


def _subview_problems(op: memref.SubviewOp, source: MemRefType) -> Generator[Problem]:
    offsets, sizes, steps = offsets_of(op), sizes_of(op), steps_of(op)
    if {len(offsets), len(sizes), len(steps)} != {rank := source.get_num_dims()}:
        message = f"a subview of {source} needs {rank} offsets, sizes and strides"
        yield faults.INVALID_IR(message, "give one of each for every axis")
        return
    if op.strides or min(op.static_strides.get_values(), default=1) <= 0:
        yield faults.NOT_MODELLED("a subview needs static, positive strides", "write numbers")
        return
    if any(isinstance(size := constant_of(each), int) and size < 0 for each in sizes):
        yield faults.OUT_OF_RANGE("a subview cannot have a negative size", "give 0 or more")
        return
    for axis, (offset, size, step) in enumerate(zip(offsets, sizes, steps, strict=True)):
        first, count = constant_of(offset), constant_of(size)
        # What is not known yet is taken at its least.
        start = first if isinstance(first, int) else 0
        length = count if isinstance(count, int) else 0
        end = start + (length - 1) * cast(int, step) + 1 if length else start
        yield from _bounds_problems(source, axis, start, end)
    expected = memref.SubviewOp.infer_result_type(source, offsets, sizes, steps)
    if not _is_view(op.result.type, expected):
        message = f"this subview is not a {op.result.type}"
        yield faults.WRONG_TYPE(message, f"write its type as {expected}")


def _is_view(result: MemRefType, expected: MemRefType) -> bool:
    """Whether `result` is `expected`, perhaps without some axes of size 1."""
    kept = list(zip(result.get_shape(), _strides(result), strict=True))
    for size, stride in zip(expected.get_shape(), _strides(expected), strict=True):
        if kept and kept[0][0] == size and (size == 1 or kept[0][1] == stride):
            del kept[0]
        elif size != 1:
            return False
    same_start = result.get_offset() in (None, expected.get_offset())
    return not kept and same_start and pointer_of(result) == pointer_of(expected)


def _load_problems(op: memref.LoadOp, source: MemRefType) -> Generator[Problem]:
    if (space := cast(Pointer, pointer_of(source)).space) is not Space.GM:
        yield faults.NOT_MODELLED(f"a scalar load from {space} is not modelled", "load it from GM")
    for axis, index in enumerate(map(constant_of, op.indices)):
        if isinstance(index, int):
            yield from _bounds_problems(source, axis, index, index + 1)


def _bounds_problems(source: MemRefType, axis: int, start: int, end: int) -> Generator[Problem]:
    size = source.get_shape()[axis]
    if start < 0 or (size != DYNAMIC_INDEX and end > size):
        message = f"[{start}, {end}) is outside axis {axis} of {source}"
        yield faults.OUT_OF_BOUNDS(message, f"stay inside axis {axis}")
