"""Reads `memref.subview` and `memref.cast`: what a view is taken of, and which axes it keeps."""

from collections.abc import Iterable, Sequence

from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import SSAValue


def _mixed(static: Iterable[int], dynamic: Sequence[SSAValue]) -> list[SSAValue | int]:
    values = iter(dynamic)
    return [next(values) if each == DYNAMIC_INDEX else each for each in static]


def offsets_of(view: memref.SubviewOp) -> list[SSAValue | int]:
    return _mixed(view.static_offsets.get_values(), view.offsets)


def sizes_of(view: memref.SubviewOp) -> list[SSAValue | int]:
    return _mixed(view.static_sizes.get_values(), view.sizes)


def steps_of(view: memref.SubviewOp) -> list[SSAValue | int]:
    return _mixed(view.static_strides.get_values(), view.strides)


def kept_axes(view: memref.SubviewOp) -> list[int]:
    """The axis of the source that each axis of the view is. Of equal choices, the last ones."""
    shape, kept = list(view.result.type.get_shape()), list[int]()
    for axis, size in reversed(list(enumerate(view.static_sizes.get_values()))):
        if shape and shape[-1] == size:
            shape.pop()
            kept.insert(0, axis)
    return kept


def subviews_to(value: SSAValue) -> tuple[SSAValue, list[memref.SubviewOp]]:
    """The value that a view is taken of in the end, and the subviews from there to the view."""
    views: list[memref.SubviewOp] = []
    while isinstance(op := value.owner, memref.SubviewOp | memref.CastOp):
        if isinstance(op, memref.SubviewOp):
            views.insert(0, op)
        value = op.source
    return value, views
