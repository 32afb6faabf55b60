"""The size of each index of an `ascend.map`, and what the launcher has to check of them."""

from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import SSAValue

from ....dialect.analysis.affine import Value
from ....dialect.analysis.indices import IndexAnalysis
from ....dialect.analysis.views import kept_axes, sizes_of
from ....dialect.array_map import UNIT, ArrayMapOp
from ....dialect.builder import Index, require
from ....dialect.builder.scalars import Integer, dimension
from ....dialect.builder.trace import current
from ....dialect.kernel import shape_of
from ..requirements import require_views_inside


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
    require_views_inside(indices, op.operands)
    return {"n": 1} | sizes


def _integer(value: SSAValue | int) -> Integer:
    return value if isinstance(value, int) else Index(value)


def _size(array: SSAValue, axis: int) -> Integer:
    if (static := shape_of(array)[axis]) != DYNAMIC_INDEX:
        return static
    if isinstance(view := array.owner, memref.SubviewOp):
        return _integer(sizes_of(view)[kept_axes(view)[axis]])
    return _size(view.source, axis) if isinstance(view, memref.CastOp) else dimension(array, axis)
