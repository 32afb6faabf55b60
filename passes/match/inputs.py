"""How an epilogue's input is indexed by the rows, the columns and the batches of the result."""

from xdsl.dialects.builtin import i64

from ...dialect.epilogue import is_loadable
from .arrays import product_of
from .axes import UNIT, Axes, Axis, is_axis
from .terms import Load, flattened

InputAxes = tuple[str, ...]
"""The `axes` of an `EpilogueInput`."""


def input_axes(load: Load, axes: Axes) -> InputAxes | None:
    """The axes of an epilogue's input. `None` if it is loaded in part, or in another order."""
    # Only a launcher can pass an array as another type.
    if load.type != load.source.type or (load.type == i64 and not load.source.is_scalar):
        return None
    named = {"0": UNIT, "m": axes.rows, "n": axes.columns}
    named |= {f"b{at}": each for at, each in enumerate(axes.batches)}

    def name_of(axis: Axis) -> str:
        return next((name for name, each in named.items() if is_axis(axis, each)), "")

    indices, shape = load.indices, load.source.shape
    readings = [tuple(map(name_of, zip(indices, shape, strict=True)))]
    for cut in range(len(shape) + 1):  # As one matrix, with this many axes for its rows.
        rows, columns = (
            name_of((flattened(indices[part], shape[part]), product_of(shape[part])))
            for part in (slice(cut), slice(cut, None))
        )
        if rows in ("m", "0") and columns in ("n", "0"):
            names = (rows,) * cut + (columns,) * (len(shape) - cut)
            readings.append(tuple("0" if e == 1 else n for n, e in zip(names, shape, strict=True)))
    return next((each for each in readings if all(each) and is_loadable(each)), None)


def with_batches_as_rows(indices: InputAxes, axes: Axes) -> InputAxes | None:
    """The indices once M counts the rows of all batches, if the input allows that."""
    outer = [f"b{at}" for at, each in enumerate(axes.batches) if each[1] != 1]
    outer += ["m"] * (axes.rows[1] != 1)
    merged = tuple("m" if each in outer else each for each in indices)
    is_whole = [each for each in indices if each in outer] in ([], outer)
    return merged if is_whole and is_loadable(merged) else None
