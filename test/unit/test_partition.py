"""Functions that take several kernels, against plain NumPy."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

import xdsl_ascend as xa

PROGRAMS = Path(__file__).parents[1] / "lit" / "match" / "partition.mlir"
RNG = np.random.default_rng(0)
A, B = RNG.integers(-128, 128, (2, 32, 32), np.int8)
X, Y = RNG.integers(-(2**20), 2**20, (2, 32, 32), np.int32)
ROWS = X.reshape(-1, 4)[:40]
# Of every length, and just off a tie, which two roundings would get wrong.
WIDE = np.array([((2**24 + 1 << 38) >> e) * (-1) ** e + e % 3 - 1 for e in range(63)] + [-(2**63)])
TALL = np.concatenate([A, B])
WITH_NANS = np.where(RNG.random((32, 32)) < np.arange(32)[:, None] / 20, np.nan, X).astype("f4")


def sums(a, b):
    return a.astype(np.int32) @ b.astype(np.int32)


CASES = {
    "wrapping_sum": ((A, B), sums(A, B).astype(np.int8)),
    "unsigned": ((A, B), sums(A.view(np.uint8), B.view(np.uint8))),
    "only_the_weights_are_quantised": ((A.astype("f4"), B), sums(A, B).astype("f4")),
    "zero_point_with_unknown_weights": ((A, B), sums(A.astype(int) - 2, B)),
    "part_of_an_argument": ((TALL, B), sums(TALL[8:40], B)),
    "rows_are_shuffled_before_they_merge": (
        (A.reshape(4, 8, 32), B),
        sums(A.reshape(4, 8, 32).transpose(1, 0, 2).reshape(32, 32), B),
    ),
    "chained": ((A, B), sums(sums(A, B), B)),
    "two_results": ((A, B), (sums(A, B), sums(B, A))),
    "no_product": ((X,), 2 * X),
    "transposed_residual": ((A, B, X), sums(A, B) + X.T),
    "two_of_its_sums": ((A, B), sums(A, B) + sums(A, B).T),
    "reshape_across_a_transpose": ((X[:6, :4],), X[:6, :4].T.reshape(6, 4)),
    "peaks_without_nan": ((WITH_NANS,), np.fmax.reduce(WITH_NANS, axis=1)),
    "column_sums_and_total": ((X,), (X.sum(0) + 1, X.sum() + 7)),
    "less_the_peak_of_its_row": ((A, B), sums(A, B) - sums(A, B).max(1, keepdims=True)),
    "depth_over_two_axes": (
        (A.reshape(32, 4, 8), B.reshape(32, 8, 4)),
        np.einsum("mhd,ndh->mn", A.reshape(32, 4, 8), B.reshape(32, 8, 4), dtype=np.int32),
    ),
    "weights_are_computed": ((A,), sums(A, np.outer(range(32), range(32)).astype(np.int8))),
    "joined_rows": ((X[:5], Y[:19]), np.concatenate([X[:5], Y[:19]])),
    "last_of_each_batch": ((X.reshape(4, 32, 8),), X.reshape(4, 32, 8)[:, -1]),
    "table_cut_to_length": ((X[:19], Y), X[:19] + Y[:19]),
    "split_window": (
        (ROWS,),
        np.concatenate([ROWS[32:], ROWS[:32].reshape(2, 16, 4).transpose(1, 0, 2).reshape(32, 4)]),
    ),
    "wide_integers": ((WIDE,), WIDE.astype("f4")),
    "odd_columns": ((X,), X[:, 1::2]),
    "signed_and_unsigned_pieces": ((A, np.ones((32, 32), "f4")), np.concatenate([A, A * 0 + 1])),
    "folded_extremes": (
        (np.ones(3, "f4"), np.ones(3, "i4")),
        ([-2, -np.inf, np.inf], [0, 2**24, 2**4]),
    ),
    "any_zero_point": ((A * 0, B, 2**24), np.tile(B.sum(0) * -(2.0**24), (32, 1))),
    "scales_that_cancel": ((A, B, 2.0**115, 2.0**-115), sums(A, B)),
}


@cache
def compiled():
    return xa.compile(PROGRAMS)


@pytest.mark.parametrize("name", CASES)
def test_results(name):
    arguments, expected = CASES[name]
    np.testing.assert_equal(compiled().select(name)(*arguments), expected)


def test_a_matmul_adds_to_its_argument_for_any_depth():
    compiled().select("dynamic_depth")(A[:, :21], B[:21], out := X.copy())
    np.testing.assert_equal(out, X + sums(A[:, :21], B[:21]))


def test_arguments_are_read_as_they_were_before_any_write():
    compiled().select("swapped_in_place")(x := X.copy(), y := Y.copy())
    np.testing.assert_equal((x, y), (Y.T, X + Y))


def test_the_rest_of_a_written_argument_is_kept():
    compiled().select("one_window_written")(X[:8], y := Y.copy())
    np.testing.assert_equal(y, np.concatenate([Y[:4], X[:8], Y[12:]]))
