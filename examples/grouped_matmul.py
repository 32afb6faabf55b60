"""The W8A8 matmul of a mixture of experts: each group of rows of `x` has its own weights.

The rows are sorted by expert, with no padding, and `counts` says how many each expert has. The
kernel reads `counts` from device memory, so one launch serves any routing. Rows beyond the total
of the counts are not written.
"""

import numpy as np

import xdsl_ascend as xa

M, K, N, EXPERTS = "m", 512, 384, 8
TILE_M, TILE_N = 128, 256


def sums_of(x, w, expert, rows, columns):
    acc = xa.alloc((TILE_M, TILE_N), xa.i32, buffers=2)
    for k in xa.range(0, K, 256):
        x_l1 = xa.load(x[rows, k : k + 256], "l1", buffers=2)
        w_l1 = xa.load(w[expert, columns, k : k + 256], "l1", buffers=2)
        for s in xa.range(0, 256, 128):
            a = xa.load(x_l1[:, s : s + 128], "l0a", buffers=2)
            b = xa.load(w_l1[:, s : s + 128].T, "l0b", buffers=2)
            xa.mmad(acc, a, b, first=(k == 0) & (s == 0))
    return acc


@xa.kernel
def grouped_w8a8(
    x: xa.i8[M, K],
    w: xa.i8[EXPERTS, N, K],
    counts: xa.i64[EXPERTS],
    token_scales: xa.f32[M],
    column_scales: xa.f32[EXPERTS, N],
    out: xa.f16[M, N],
):
    # With ends=True, `counts` would hold the row at which each group ends.
    tiles = xa.grouped_tiles(counts, x.shape[0], N, (TILE_M, TILE_N))
    for expert, (top, bottom), (left, right) in tiles:
        rows, columns = slice(top, bottom), slice(left, right)
        sums = sums_of(x, w, expert, rows, columns).astype(xa.f32)
        by_token = token_scales[top : top + TILE_M, None]
        out[rows, columns] = sums * by_token * column_scales[expert, columns]


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    x, w = (rng.integers(-128, 128, shape, np.int8) for shape in ((300, K), (EXPERTS, N, K)))
    by_token = rng.uniform(2e-3, 4e-3, 300).astype(np.float32)
    by_column = rng.uniform(2e-3, 4e-3, (EXPERTS, N)).astype(np.float32)
    counts, out = np.int64([3, 0, 150, 1, 0, 64, 17, 40]), np.zeros((300, N), np.float16)
    xa.compile(grouped_w8a8)(x, w, counts, by_token, by_column, out)

    expected = np.zeros_like(out)
    for row, expert in enumerate(np.repeat(np.arange(EXPERTS), counts)):
        sums = (w[expert].astype(np.int32) @ x[row].astype(np.int32)).astype(np.float32)
        expected[row] = sums * by_token[row] * by_column[expert]
    np.testing.assert_array_equal(out, expected)
    print("the kernel agrees with NumPy")
