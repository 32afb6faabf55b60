"""The size of each index of an `ascend.map`, and what the launcher has to check of them."""

from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import SSAValue

from ....dialect.analysis.affine import Value
from ....dialect.analysis.indices import IndexAnalysis
from ....dialect.analysis.solver import NO_FACTS, implies
from ....dialect.analysis.views import kept_axes, offsets_of, sizes_of, subviews_to
from ....dialect.array_map import UNIT, ArrayMapOp
from ....dialect.builder import Index, Matrix, require
from ....dialect.builder.scalars import Integer, dimension, is_same
from ....dialect.builder.trace import current
from ....dialect.kernel import MAX_SIZE, shape_of


def checked_sizes(op: ArrayMapOp) -> dict[str, Integer]:
    """The size of each index. Adds the requirements under which all operands have those sizes."""
    indices = IndexAnalysis(current().function)
    found: dict[str, dict[Value, Integer]] = {}
    for array, axes in op.indexed_operands:
        for at, name in enumerate(axes):
            if name != UNIT:
                known = indices.size(array, at)
                size = known if isinstance(known, int) else _size(array, at)
                found.setdefault(name, {}).setdefault(known, size)
    sizes: dict[str, Integer] = {}
    for name, given in found.items():
        sizes[name], *others = sorted(given.values(), key=lambda each: not isinstance(each, int))
        for other in others:
            # The solver uses two bounds at once, where `==` would make it try cases.
            is_equal = (other >= sizes[name]) & (other <= sizes[name])
            require(is_equal, f"the operands of the map have one size along {name}")
    for view in dict.fromkeys(each for array in op.operands for each in subviews_to(array)[1]):
        _require_inside(view, indices)
    return {"n": 1} | sizes


def _integer(value: SSAValue | int) -> Integer:
    return value if isinstance(value, int) else Index(value)


def _size(array: SSAValue, axis: int) -> Integer:
    if (static := shape_of(array)[axis]) != DYNAMIC_INDEX:
        return static
    if isinstance(view := array.owner, memref.SubviewOp):
        return _integer(sizes_of(view)[kept_axes(view)[axis]])
    return _size(view.source, axis) if isinstance(view, memref.CastOp) else dimension(array, axis)


def _require_inside(view: memref.SubviewOp, indices: IndexAnalysis) -> None:
    """A window would silently end at the edge of a view's source, so the view must not pass it."""
    for axis, (start, size) in enumerate(zip(offsets_of(view), sizes_of(view), strict=True)):
        room = indices.size(view.source, axis) - indices.expr(start) - indices.expr(size)
        first, count = _integer(start), _integer(size)
        for known, holds in (
            (indices.expr(start), first >= 0),
            (indices.expr(size), count >= 0),
            (room, first + count <= _size(view.source, axis)),
        ):
            if not implies(NO_FACTS, known):
                source = view.source.name_hint or "its source"
                require(holds, f"the subview lies inside axis {axis} of {source}")


def require_short_pitch(array: SSAValue, axis: int) -> None:
    """A copy that steps along an axis takes the step in 40 bits, which one size alone fits."""
    root, views = subviews_to(array)
    for view in reversed(views):
        axis = kept_axes(view)[axis]
    inner = [each for each in Matrix.whole(root).shape[axis + 1 :] if not is_same(each, 1)]
    if len(inner) > 1 and not all(isinstance(each, int) for each in inner):
        why = f"the entries of axis {axis} of {root.name_hint or 'an array'} are under 2^31 apart"
        pitch: Integer = 1
        for at, each in enumerate(reversed(inner)):
            pitch = each * pitch
            # Each step is checked, so that the launcher's own product cannot overflow.
            if at and not isinstance(pitch, int):
                require(pitch <= MAX_SIZE, why)
