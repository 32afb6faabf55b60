"""Sums of products, through BLAS: exact for integers, and for floats with a bound on the error."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np
from xdsl.dialects.builtin import f32

from ..enclosures import Enclosure, Numbers, finite_sizes, grid_of, sum_error
from .formats import Float, Integer, format_of

F32 = cast(Float, format_of(f32))


def contract(left: Numbers, right: Numbers, summed: Sequence[int]) -> Numbers:
    """`(left * right).sum(summed, keepdims=True)`, where both have the axes `summed` in full."""
    kept = [axis for axis in range(left.ndim) if axis not in summed]
    rows = [axis for axis in kept if right.shape[axis] == 1]
    columns = [axis for axis in kept if left.shape[axis] == 1 and axis not in rows]
    batches = [axis for axis in kept if axis not in (*rows, *columns)]

    def stacked(array: Numbers, *groups: Sequence[int]) -> Numbers:
        order = [axis for group in groups for axis in group]
        sizes = [math.prod(array.shape[axis] for axis in group) for group in groups]
        return np.moveaxis(array, order, range(len(order))).reshape(sizes)

    matrices = stacked(left, batches, rows, summed) @ stacked(right, batches, summed, columns)
    sizes = [left.shape[x] for x in (*batches, *rows)] + [right.shape[x] for x in columns]
    order = [*batches, *rows, *columns, *summed]
    return matrices.reshape(sizes + [1] * len(summed)).transpose(np.argsort(order))


def largest_size(bounds: Enclosure) -> int:
    return max(-int(bounds.low.min(initial=0)), int(bounds.high.max(initial=0)))


def integer_products(
    left: Enclosure, right: Enclosure, summed: Sequence[int], type_: Integer
) -> Enclosure:
    count = math.prod(left.shape[axis] for axis in summed)
    most = count * largest_size(left) * largest_size(right)
    if not (left.is_point and right.is_point) and most <= 2**51:  # Midpoints may be halves.
        (a, a_radius), (b, b_radius) = left.centred(), right.centred()
        centre = contract(a, b, summed)
        radius = contract(abs(a) + a_radius, abs(b) + b_radius, summed)
        radius -= contract(abs(a), abs(b), summed)
        ends = Enclosure.of(np.ceil(centre - radius), np.floor(centre + radius))
        return ends.map(lambda each: each.astype(np.int64)).simplified()
    dtype = np.float32 if most <= 2**24 else np.float64 if most <= 2**53 else np.int64
    total = Enclosure.of(contract(left.low.astype(dtype), right.low.astype(dtype), summed))
    in_rows, in_columns = (
        each.is_inexact().any(tuple(summed), keepdims=True) for each in (left, right)
    )
    return type_.unknown(in_rows | in_columns, total)


def float_products(left: Enclosure, right: Enclosure, summed: Sequence[int]) -> Enclosure:
    """The sum of the products, still open to more terms."""
    (a, a_radius), (b, b_radius) = left.centred(), right.centred()
    a_sizes, b_sizes = finite_sizes(a), finite_sizes(b)
    total, mass = contract(a, b, summed), contract(a_sizes, b_sizes, summed)
    # One rounding for each sum, one for the products, and one to spare for float64's own.
    roundings = math.prod(a.shape[axis] for axis in summed) + 2.0
    if left.is_point and right.is_point:
        grids = (grid_of(x).min(tuple(summed), keepdims=True, initial=np.inf) for x in (a, b))
        return Enclosure.of(total, total, mass, roundings, np.multiply(*grids))
    most = contract(a_sizes + a_radius, b_sizes + b_radius, summed)
    bounds = Enclosure.of(total - (most - mass), total + (most - mass), most, roundings, 0.0)
    return F32.unknown(~np.isfinite(total + most), bounds)


def of_terms(terms: Enclosure, summed: Sequence[int]) -> Enclosure:
    """The sum of the terms along the axes `summed`, still open to more."""
    axes, (sizes, _, grids) = tuple(summed), terms.terms
    low, high, mass = (each.sum(axes, keepdims=True) for each in (*terms.ends, sizes))
    roundings = float(math.prod(terms.shape[axis] for axis in axes))
    bounds = Enclosure.of(low, high, mass, roundings, grids.min(axes, keepdims=True))
    return F32.unknown(terms.is_unknown().any(axes, keepdims=True), bounds)


def joined(first: Enclosure, second: Enclosure) -> Enclosure:
    """One sum with the terms of both."""
    one, other = first.terms, second.terms
    bounds = Enclosure.of(
        first.low + second.low,
        first.high + second.high,
        one.mass + other.mass,
        one.roundings + other.roundings + 1,
        np.minimum(one.grid, other.grid),
    )
    return F32.unknown(np.isnan(bounds.low) != np.isnan(bounds.high), bounds)


def negated(bounds: Enclosure) -> Enclosure:
    return Enclosure((*(np.negative(each) for each in bounds.planes[:2][::-1]), *bounds.planes[2:]))


def closed(total: Enclosure, type_: Float = F32) -> Enclosure:
    """Bounds on the sum in `type_`, over every order of summation."""
    if not total.is_sum:
        return total
    mass, roundings, grid = total.terms
    tiniest = type_.smallest_normal * 2 * type_.error
    is_exact = (grid >= tiniest) & (mass * type_.error <= grid)
    # The float64 arithmetic here is no better than that of an f64 sum, and doubles its error.
    error = max(type_.error, 2.0**-52)
    radius = np.where(is_exact, 0, sum_error(mass, roundings, error, tiniest))
    bounds = Enclosure.of(total.low - radius, total.high + radius).map(type_.rounded)
    may_overflow = (roundings > 0) & ~(mass + radius <= type_.largest)
    return type_.unknown(may_overflow, bounds).simplified()
