"""Finds the parts of a term that depend on no argument and on no run-time size."""

from collections.abc import Generator

from xdsl.dialects import func
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Operation, SSAValue

from ....dialect.analysis.affine import Atom, Value, unknowns_of
from ..positions import Positions
from ..region import is_storable
from ..terms import Apply, Constant, Load, Position, Sum, Term, unknowns_in
from .accesses import in_order, size_of
from .folding import can_fold, folded

_MAX_SUMMANDS = 1 << 30
"""A larger constant matmul is left to the cube."""


class Constants:
    def __init__(self, function: func.FuncOp, positions: Positions) -> None:
        self._positions, self._ops = positions, set(_constant_ops(function))
        self._known: dict[Term, bool] = {}

    def is_constant(self, term: Term) -> bool:
        if term not in self._known:
            self._known[term] = can_fold(term) and self._has_constant_parts(term)
        return self._known[term]

    def _has_constant_parts(self, term: Term) -> bool:
        match term:
            case Apply():
                return all(map(self.is_constant, term.operands))
            case Load() | Position():
                return all(map(self._is_static, unknowns_in(term)))
            case Sum():
                # Asking the IR saves following each sum back to the function's arguments.
                if term.place and term.op not in self._ops:
                    return False
                k = self._positions.index(term.size)
                parts = term.start, term.summand(k)
                return all(map(self.is_constant, parts)) and self._count(term, k) <= _MAX_SUMMANDS
            case _:
                return True

    def _is_static(self, index: Atom) -> bool:
        extent = self._positions.extents.get(index)
        return extent is not None and isinstance(extent.value, int)

    def _count(self, total: Sum, k: Value) -> int:
        indices = unknowns_in(total) | unknowns_of(k)
        return size_of(filter(self._is_static, indices), self._positions).magnitude

    def array(self, term: Term, indices: list[Atom]) -> Term:
        """A constant term's values, as an array with an axis for each of the indices."""
        return folded(term, indices, self._positions)

    def simplified(self, term: Term) -> Term | None:
        """One number or one load in place of a constant term."""
        if isinstance(term, Constant) or not self.is_constant(term):
            return None
        if isinstance(term, Load) and is_storable(term.type) and self._is_plain(term):
            return term
        return self.array(term, in_order(unknowns_in(term)))

    def _is_plain(self, load: Load) -> bool:
        """Whether the load takes each element of its array once."""
        used = [each for each in zip(load.indices, load.source.shape, strict=True) if each[1] != 1]
        atoms = [getattr(index, "atom", None) for index, _ in used]
        extents = (self._positions.extents.get(each) for each in atoms if each)
        sizes = [each and each.value for each in extents]
        return len(set(atoms)) == len(used) > 0 and sizes == [size for _, size in used]


def _constant_ops(function: func.FuncOp) -> Generator[Operation]:
    """The ops of the function's own block that use no argument, directly or not."""
    varying: set[SSAValue] = set(function.args)
    for op in function.body.block.ops:
        operands = (each for inner in op.walk() for each in inner.operands)
        if any(each in varying or isinstance(each.type, MemRefType) for each in operands):
            varying.update(op.results)
        else:
            yield op
