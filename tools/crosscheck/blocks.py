"""Cuts a large linalg function into functions that each give one block of its results.

A reference takes about 100 bytes for each element of a tensor, which a real layer cannot afford.
"""

import math
from collections.abc import Generator, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from xdsl.dialects import arith, func, tensor
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    BytesAttr,
    DenseIntOrFPElementsAttr,
    MemRefType,
    TensorType,
)
from xdsl.ir import BlockArgument, Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr
from xdsl.rewriter import Rewriter

from ...dialect.kernel import shape_of
from ...dialect.upstream.structured import IndexOp, StructuredOp

BLOCK_ELEMENTS = 1 << 22

_Cuts = dict[SSAValue, int | None]
"""The axis along which each value is cut, or `None` if all of it is needed."""


class Block(NamedTuple):
    function: func.FuncOp
    arguments: Sequence[Any]
    window: tuple[slice, ...]
    """Indexes the part of each of the whole function's results that this one gives."""


def blocks_of(function: func.FuncOp, arguments: Sequence[Any]) -> Generator[Block]:
    """Blocks along the results' last axis that can be cut, or else the whole function."""
    returned = cast(Operation, function.body.block.last_op).operands
    longest = _longest_run_time_size(function, arguments)
    for axis in reversed(range(min((len(shape_of(each)) for each in returned), default=0))):
        if cuts := _cuts(function, axis):
            size = shape_of(returned[0])[axis]
            largest = max(math.prod(e if e >= 0 else longest for e in shape_of(x)) for x in cuts)
            if largest > BLOCK_ELEMENTS and size > 1:
                step = max(1, size * BLOCK_ELEMENTS // largest)
                for start in range(0, size, step):
                    part = slice(start, min(start + step, size))
                    yield Block(*_narrowed(function, arguments, cuts, part), _window(axis, part))
                return
    yield Block(function, arguments, ())


def _longest_run_time_size(function: func.FuncOp, arguments: Sequence[Any]) -> int:
    """It stands in for each `?` of a value inside the function."""
    arrays = zip(map(shape_of, function.args), arguments, strict=True)
    axes = (given.shape[at] for shape, given in arrays for at, size in enumerate(shape) if size < 0)
    return max(axes, default=1)


def _window(axis: int, part: slice) -> tuple[slice, ...]:
    return *[slice(None)] * axis, part


def _cuts(function: func.FuncOp, axis: int) -> dict[SSAValue, int] | None:
    """The values that are cut when the results are, or `None` if some op needs more of one."""
    *ops, end = function.body.block.ops
    cuts: _Cuts = dict.fromkeys(end.operands, axis)
    for op in reversed(ops):
        if (needs := _needs(op, cuts)) is None:
            return None
        if any(cuts.setdefault(value, along) != along for value, along in needs):
            return None
    found = {value: along for value, along in cuts.items() if along is not None}
    sizes = {shape_of(value)[along] for value, along in found.items()}
    has_memrefs = any(isinstance(each.type, MemRefType) for each in (*function.args, *cuts))
    return None if has_memrefs or len(sizes) > 1 or DYNAMIC_INDEX in sizes else found


def _needs(op: Operation, cuts: _Cuts) -> list[tuple[SSAValue, int | None]] | None:
    """How `op` needs the values that it uses, given how its results are cut."""
    if any(isinstance(each, func.CallOp) for each in op.walk()):
        return None  # A copy of the function is in no module.
    used = [each for inner in op.walk() for each in inner.operands]
    axes = [cuts.get(each) for each in op.results]
    if axes.count(None) == len(axes) or isinstance(op, tensor.EmptyOp | arith.ConstantOp):
        return [(each, None) for each in used]
    if not isinstance(op, StructuredOp) or len(axes) > 1:
        return None
    loop = op.indexing_maps[-1].results[cast(int, axes[0])]
    counted = {each.dim.value.data for each in op.walk() if isinstance(each, IndexOp)}
    if not isinstance(loop, AffineDimExpr) or loop.position in counted:
        return None
    needs: list[tuple[SSAValue, int | None]] = [(e, None) for e in used[len(op.operands) :]]
    for operand, map_ in zip(op.operands, op.indexing_maps, strict=True):
        along = [at for at, index in enumerate(map_.results) if loop.position in index.used_dims()]
        if [map_.results[each] for each in along] not in ([], [loop]):
            return None
        needs.append((operand, along[0] if along else None))
    return needs


def _narrowed(
    function: func.FuncOp, arguments: Sequence[Any], cuts: dict[SSAValue, int], part: slice
) -> tuple[func.FuncOp, list[Any]]:
    copies: dict[SSAValue, SSAValue] = {}
    narrow, given = function.clone(copies), list(arguments)
    for value, axis in cuts.items():
        shape, window = list(shape_of(value)), _window(axis, part)
        shape[axis] = part.stop - part.start
        type_ = TensorType(cast(Any, value.type).element_type, shape)
        if isinstance(value, BlockArgument):
            given[value.index] = given[value.index][window]
        elif isinstance(constant := copies[value].owner, arith.ConstantOp):
            dense = cast(Any, constant.value)
            data = dense.data.data
            if len(dense) > 1:
                data = np.frombuffer(data, np.uint8).reshape(*shape_of(value), -1)[window].tobytes()
            constant.properties["value"] = DenseIntOrFPElementsAttr(type_, BytesAttr(data))
        Rewriter.replace_value_with_new_type(copies[value], type_)
    return narrow, given
