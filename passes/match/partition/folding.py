"""Computes, when compiling, the arrays that depend on no argument."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    BytesAttr,
    DenseIntOrFPElementsAttr,
    IndexType,
    IntegerType,
    TensorType,
    f64,
    i1,
    i32,
    i64,
)
from xdsl.ir import Attribute

from ....dialect.analysis.affine import Affine, Atom, Value, unknowns_of, value_of_atom
from ....dialect.analysis.polynomials import computed
from ....dialect.attributes import element_of
from ....dialect.epilogue import signless
from ....dialect.target.elements import Element
from ....interpreter.numerics import dtype_of
from ..positions import Positions
from ..synthetic import converted, from_halves, resized
from ..terms import LOOKUP, Apply, Constant, Load, Position, Source, Sum, Term, bits_of, sums_in

Values = NDArray[Any]
"""Floats are held as f64, and integers sign-extended to i64."""

_CHUNK = 1 << 20
"""The elements that are computed at a time, so that weights of any size take little memory."""


def _round_away(values: Values) -> Values:
    whole = np.trunc(values)
    return np.where(np.abs(values - whole) >= 0.5, whole + np.sign(values), whole)


def _extreme(pick: np.ufunc, zero: float) -> Callable[..., Values]:
    """A minimum or maximum that picks `zero` of two zeros, which NumPy leaves open."""

    def extreme(a: Values, b: Values) -> Values:
        return np.where(a == b, np.where(np.signbit(a) == np.signbit(zero), a, b), pick(a, b))

    return extreme


def _quotient(a: Values, b: Values) -> Values:
    return (a - np.fmod(a, b)) // b


def _inverse_root(values: Values) -> Values:
    return 1 / np.sqrt(values)


def _differ(a: Values, b: Values) -> Values:
    return (a < b) | (a > b)


def _same(values: Values) -> Values:
    return values


_FUNCTIONS: Mapping[str, Callable[..., Values]] = {
    **dict.fromkeys(("addf", "addi"), np.add),
    **dict.fromkeys(("subf", "subi"), np.subtract),
    **dict.fromkeys(("mulf", "muli"), np.multiply),
    **dict.fromkeys(("maxsi", "maxui"), np.maximum),
    **dict.fromkeys(("minsi", "minui"), np.minimum),
    **dict.fromkeys(("absf", "absi"), np.abs),
    **dict.fromkeys(("shrsi", "shrui"), np.right_shift),
    **dict.fromkeys(("powf", "fpowi"), np.power),
    **dict.fromkeys(("extf", "truncf", "extsi", "extui", "trunci", "index_cast"), _same),
    **dict.fromkeys(("sitofp", "uitofp", "fptosi", "fptoui"), _same),
    **{name: getattr(np, name) for name in ("floor", "ceil", "trunc", "copysign", "sqrt")},
    **{name: getattr(np, name) for name in ("exp", "log", "tanh", "sin", "cos")},
    "divf": np.divide,
    "negf": np.negative,
    "divsi": _quotient,
    "remsi": np.fmod,
    "andi": np.bitwise_and,
    "ori": np.bitwise_or,
    "xori": np.bitwise_xor,
    "shli": np.left_shift,
    "maximumf": _extreme(np.maximum, 0.0),
    "minimumf": _extreme(np.minimum, -0.0),
    "maxnumf": np.fmax,
    "minnumf": np.fmin,
    "roundeven": np.rint,
    "round": _round_away,
    "rsqrt": _inverse_root,
    "erf": np.vectorize(math.erf, otypes=[float]),
    "select": np.where,
}
_UNSIGNED = ("extui", "uitofp", "shrui", "maxui", "minui")
_ORDERS: Mapping[str, Callable[..., Values]] = {
    "eq": np.equal,
    "ne": _differ,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}


def _function(term: Apply) -> Callable[..., Values] | None:
    name, types = term.name.partition(".")[2], [term.type, *(each.type for each in term.operands)]
    if any(_dtype(each) is None for each in types):
        return None
    if isinstance(term.op, arith.CmpfOp):
        predicate = arith.CMPF_COMPARISON_OPERATIONS[term.op.predicate.value.data]
        order = _ORDERS.get(predicate[1:])
        return order and partial(_compared, order, predicate[0] == "u")
    if name == "unrealized_conversion_cast":
        return _same if len(set(map(signless, types))) == 1 else None
    compute, is_unsigned = _FUNCTIONS.get(name), name in _UNSIGNED
    if isinstance(term.op, arith.CmpiOp):
        predicate = arith.CMPI_COMPARISON_OPERATIONS[term.op.predicate.value.data]
        compute, is_unsigned = _ORDERS[predicate[-2:]], predicate[0] == "u"
    if compute is None or not is_unsigned:
        return compute
    return partial(_unsigned, compute, bits_of(term.operands[0]))


def _compared(order: Callable[..., Values], if_unordered: bool, a: Values, b: Values) -> Values:
    return np.where(np.isnan(a) | np.isnan(b), if_unordered, order(a, b))


def _unsigned(compute: Callable[..., Values], width: int, *operands: Values) -> Values:
    return compute(*(each.astype(np.uint64) & np.uint64(2**width - 1) for each in operands))


def _dtype(type_: Attribute) -> np.dtype[Any] | None:
    """How a dense attribute stores an element. `None` for a type that is not folded."""
    if isinstance(type_, IntegerType | IndexType):
        return np.dtype(f"<i{type_.compile_time_size if isinstance(type_, IntegerType) else 8}")
    element = element_of(type_)
    if type_ == f64 or element in (None, Element.HIF8):
        return np.dtype("<f8") if type_ == f64 else None
    return dtype_of(cast(Element, element))


def _as_type(values: Values, term: Term) -> Values:
    """Rounds or wraps to the term's type."""
    if not isinstance(term.type, IntegerType | IndexType):
        return values.astype(_dtype(term.type)).astype(np.float64)
    spare = 64 - bits_of(term)
    return values.astype(np.int64) << spare >> spare


def can_fold(term: Term) -> bool:
    """Whether the term's own step can be computed, once its parts have been."""
    if isinstance(term, Apply):
        return term.name == LOOKUP or _function(term) is not None
    if isinstance(term, Sum):
        name = term.combiner.name.partition(".")[2]
        return isinstance(term.size, int) and isinstance(_FUNCTIONS.get(name), np.ufunc)
    if isinstance(term, Load):
        return not term.source.argument and _dtype(term.type) is not None
    return isinstance(term, Constant | Position)


def folded(term: Term, indices: Sequence[Atom], positions: Positions) -> Term:
    """A constant, or a load of a new dense array with an axis for each of the indices."""
    shape = tuple(cast(int, positions.extents[each].value) for each in indices)
    result = np.empty(shape, _dtype(term.type))
    rows = max(_CHUNK // max(math.prod(shape[1:]) * _depth(term), 1), 1)
    with np.errstate(all="ignore"):
        for start in range(0, shape[0] if shape else 1, rows):
            part = result[start : start + rows] if shape else result
            grid = [*np.indices(part.shape, sparse=True)]
            grid[:1] = [each + start for each in grid[:1]]
            part[...] = _values(term, dict(zip(indices, grid, strict=True)), positions)
    if not shape:
        is_integer = result.dtype.kind == "i"
        return Constant(term.op, term.type, int(result) if is_integer else float(result))
    if result.dtype != np.int64:
        return _dense(result & 1 if term.type == i1 else result, term.type, term, indices)
    # The vector cores load no i64, so it comes in halves.
    op, low = term.op, _dense(result.astype(np.int32), i32, term, indices)
    wide = resized(low, i64, op)
    if not np.array_equal(result.astype(np.int32), result):
        wide = from_halves(low, _dense((result >> 32).astype(np.int32), i32, term, indices), op)
    return wide if term.type == i64 else converted(arith.IndexCastOp, wide, term.type, op)


def _dense(values: Values, type_: Any, term: Term, indices: Sequence[Atom]) -> Load:
    dense: Any = DenseIntOrFPElementsAttr(
        TensorType(type_, values.shape), BytesAttr(values.tobytes())
    )
    return Load(term.op, type_, Source(dense, values.shape), tuple(map(value_of_atom, indices)))


def _depth(term: Term) -> int:
    """How many summands an element takes at most, short of nested sums."""
    return max((cast(int, each.size) for each in sums_in(term)), default=1)


def _values(root: Term, grid: Mapping[Atom, Values], positions: Positions) -> Values:
    @cache
    def visit(term: Term) -> Values:
        match term:
            case Constant():
                values = np.asarray(term.value)
            case Position():
                values = _positions(term.value, grid)
            case Load():
                values = _elements(term, _positions(term.address, grid))
            case Apply() if term.name == LOOKUP:
                table, *indices = term.operands
                shape = cast("tuple[int, ...]", cast(Load, table).source.shape)
                address = np.ravel_multi_index(list(map(visit, indices)), shape, mode="clip")
                values = _elements(cast(Load, table), address)
            case Sum():
                join = cast(np.ufunc, _FUNCTIONS[term.combiner.name.partition(".")[2]])
                values = join(visit(term.start), _reduced(term, join, grid, positions))
            case _:
                step = cast(Apply, term)
                values = cast(Any, _function(step))(*map(visit, step.operands))
        return _as_type(np.asarray(values), term)

    return visit(root)


def _elements(load: Load, addresses: Any) -> Values:
    elements = np.frombuffer(cast(Any, load.source.origin).data.data, _dtype(load.type))
    return elements[0 if elements.size == 1 else addresses]


def _reduced(
    total: Sum, join: np.ufunc, grid: Mapping[Atom, Values], positions: Positions
) -> Values:
    k, size = positions.index(total.size), cast(int, total.size)
    inner = {index: each[..., None] for index, each in grid.items()}
    inner |= dict.fromkeys(unknowns_of(k), np.arange(size))
    parts = _values(total.summand(k), inner, positions)
    return join.reduce(np.broadcast_to(parts, (*parts.shape[:-1], size)), axis=-1)


def _positions(value: Value, grid: Mapping[Atom, Values]) -> Values:
    if not isinstance(value, Affine):
        return np.asarray(value)
    total = np.asarray(value.constant)
    for atom, factor in value.terms:
        parts = [_positions(each, grid) for each in atom.parts]
        own = computed(atom, parts, np.minimum, np.where) if parts else grid[atom]
        total = total + factor * own
    return total
