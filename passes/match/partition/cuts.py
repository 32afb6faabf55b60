"""Chooses the values that go through memory, where a kernel cannot compute all of a term."""

from collections.abc import Callable
from functools import cache

from xdsl.ir import SSAValue

from ....dialect.analysis.affine import Atom
from ....dialect.upstream.structured import StructuredOp
from ..region import is_storable
from ..terms import Apply, Sum, Term, bits_of, operands_of, subterms, unknowns_in

_VIEWS = ("tensor.collapse_shape", "tensor.expand_shape", "tensor.reshape", "tensor.cast")


def outermost_cut(
    root: Term, is_foreign: Callable[[Term], bool], must_stay: Callable[[Term], bool]
) -> Term | None:
    """A largest part of `root` that holds a foreign term, and none that must stay in the kernel.

    It has no more elements than its foreign terms: a row's peak is stored, and not the scaled row.
    """
    holds_foreign, stays = holding(is_foreign), holding(must_stay)

    def can_cut(term: Term) -> bool:
        is_array = term.place is not None or is_foreign(term)
        if term is root or not is_array or not is_storable(term.type) or stays(term):
            return False
        foreign = filter(is_foreign, subterms(term, holds_foreign))
        return unknowns_in(term) <= frozenset[Atom]().union(*map(unknowns_in, foreign))

    parts = subterms(root, lambda each: holds_foreign(each) and not can_cut(each))
    found = next((each for each in parts if holds_foreign(each) and can_cut(each)), None)
    return narrowest(found, holds_foreign) if found else next(filter(is_foreign, parts), None)


def narrowest(term: Term, holds_foreign: Callable[[Term], bool]) -> Term:
    """Passes over steps that widen a value, such as dequantising it: they are cheap to redo."""
    best = term
    while isinstance(term, Apply) and len(inner := {*filter(holds_foreign, term.operands)}) == 1:
        (term,) = inner
        if term.place and is_storable(term.type) and bits_of(term) < bits_of(best):
            best = term
    return best


def shared_cut(root: Term, matmul: Sum) -> Term | None:
    """Where to end the epilogue of a matmul that `root` reduces.

    That is the last value that several ops use, so that none of them needs the matmul again.
    """
    holds_it = holding(lambda each: each is matmul)
    parts = [e for e in subterms(root, holds_it) if e.place and holds_it(e) and is_storable(e.type)]
    found = next((each for each in parts if _is_shared(each)), parts[0] if parts else None)
    return found and narrowest(found, lambda each: each.has_sum)


def holding(is_wanted: Callable[[Term], bool]) -> Callable[[Term], bool]:
    @cache
    def holds(term: Term) -> bool:
        return is_wanted(term) or any(map(holds, operands_of(term)))

    return holds


def _is_shared(term: Term) -> bool:
    value = term.place and term.place.node.value
    return value is not None and _readers(value) > 1


def _readers(value: SSAValue) -> int:
    count = 0
    for op in {use.operation for use in value.uses}:
        if op.name in _VIEWS:
            count += _readers(op.results[0])
        else:
            count += value in op.inputs if isinstance(op, StructuredOp) else op.name != "tensor.dim"
    return count
