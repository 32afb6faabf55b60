"""Which operand is A and which is B, and how each of the three arrays is stored."""

from collections.abc import Generator
from typing import NamedTuple

from xdsl.ir import Operation

from ...dialect.analysis.affine import Value, substitute, unknowns_of
from ...dialect.analysis.solver import equal
from ...dialect.matmul.attributes import SourceTiling
from .columns import Columns
from .operands import Contraction, Operand
from .terms import BAD_TILING, BeyondOneMatmul, Indices, Load, NoReading, Sum

Axis = tuple[Value, Value]
"""An index, and its size."""
UNIT: Axis = (0, 1)


class Axes(NamedTuple):
    a: Operand
    b: Operand
    a_transposed: bool
    b_transposed: bool
    out_transposed: bool
    rows: Axis
    columns: Axis
    batches: list[Axis]

    @property
    def batches_are_rows(self) -> bool:
        """Whether the batches share B, and their rows follow one another in A and the result."""
        sizes = [size for _, size in self.batches if size != 1]
        own = [size for size in self.a.load.source.shape[:-2] if size != 1]
        is_shared = all(size == 1 for size in self.b.load.source.shape[:-2])
        is_turned = self.a_transposed or self.out_transposed
        return len(own) == len(sizes) > 0 and is_shared and not is_turned

    def as_columns(self, total: Sum) -> Columns:
        index, count = self.columns
        if not isinstance(count, int) or not isinstance(total.size, int):
            raise BeyondOneMatmul
        return Columns(index, count)

    def tiling(self, total: Sum) -> tuple[SourceTiling, Operation] | None:
        """The source's own tiling, and its outermost loop. An axis's innermost loop is its tile."""
        wanted = (self.rows[0], self.columns[0], None)
        cuts = [[cut for cut in total.cuts if cut.along == index != 0] for index in wanted]
        if not any(cuts):
            return None
        m, n, k = (each[0].size if each else None for each in cuts)
        rows, columns, depth = ([total.cuts.index(cut) for cut in each] for each in cuts)
        outermost = total.cuts[max(rows + columns + depth)]
        k_innermost = max(depth, default=-1) < min(rows + columns, default=len(total.cuts))
        rows_outermost = max(rows, default=-1) >= max(columns, default=-1)
        return SourceTiling(m, n, k, rows_outermost, k_innermost), outermost.loop


def readings(contraction: Contraction, indices: Indices, shape: Indices) -> Generator[Axes]:
    """The ways to read a contraction as A times B, the closest to the source's op first."""
    out, total = list(zip(indices, shape, strict=True)), contraction.total
    depth: Axis = (contraction.k, total.size)
    *batches, rows, columns = [UNIT] * (2 - len(out)) + out
    turns = [False] if len(out) < 2 else [False, True]
    if total.column == rows[0] != columns[0]:
        turns.reverse()
    found = False
    for turned in turns:
        m, n = (columns, rows) if turned else (rows, columns)
        for first, second in (contraction.operands, contraction.operands[::-1]):
            a, b = _stored(first, m, depth, batches), _stored(second, n, depth, batches)
            if a is None or b is None:
                continue
            if not (found and turned and first is not contraction.operands[0]):
                found = True
                yield Axes(a[0], b[0], a[1], not b[1], turned, m, n, batches)
            break
    if found:
        return
    loops = [cut.loop for cut in total.cuts if cut.along is None]
    if loops and total.size not in contraction.operands[0].load.source.shape:
        message = f"this {loops[-1].name} does not sum over all of K, or goes past its end"
        raise NoReading(
            loops[-1], BAD_TILING, message, "loop from 0 to K, with a shorter last tile"
        )
    raise BeyondOneMatmul


def _stored(
    operand: Operand, side: Axis, depth: Axis, batches: list[Axis]
) -> tuple[Operand, bool] | None:
    """The operand's first view as a matrix over `side` and K, and whether K is its first axis."""
    views = ((each, _transposed(each.load, side, depth, batches)) for each in operand.views())
    return next(((each, turned) for each, turned in views if turned is not None), None)


def _transposed(load: Load, side: Axis, depth: Axis, batches: list[Axis]) -> bool | None:
    """Whether a load has K first and `side` second. `None` if it is no matrix over the two."""
    indices = load.indices
    if depth[1] == 1:
        only = dict.fromkeys(unknowns_of(depth[0]), 0)
        indices, depth = tuple(substitute(each, only) for each in indices), UNIT
    axes = list(zip(indices, load.source.shape, strict=True))
    *leading, first, second = [UNIT] * (2 - len(axes)) + axes
    padded = [UNIT] * len(leading) + batches
    if not axes or not all(
        own == UNIT or is_axis(own, wanted)
        for own, wanted in zip(leading[::-1], padded[::-1], strict=False)
    ):
        return None
    if is_axis(first, side) and is_axis(second, depth):
        return False
    return True if is_axis(first, depth) and is_axis(second, side) else None


def is_axis(axis: Axis, other: Axis) -> bool:
    return axis[0] == other[0] and equal(axis[1], other[1])
