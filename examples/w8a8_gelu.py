"""A W8A8 layer with per-token and per-column scales, a float bias and GELU, for any row count."""

import math

import ml_dtypes
import numpy as np

import xdsl_ascend as xa

M, K, N = "m", 1000, 600


@xa.kernel
def w8a8_gelu(
    x: xa.i8[M, K],
    w: xa.i8[N, K],
    token_scales: xa.f32[M],
    column_scales: xa.f32[N],
    bias: xa.f32[N],
    out: xa.bf16[M, N],
):
    for i, j in xa.grid(out.shape, (128, 256)):
        rows, columns = slice(i, i + 128), slice(j, j + 256)
        acc = xa.alloc((128, 256), xa.i32, buffers=2)
        for k in xa.range(0, K, 384):
            x_l1 = xa.load(x[rows, k : k + 384], "l1", buffers=2)
            w_l1 = xa.load(w[columns, k : k + 384], "l1", buffers=2)
            for s in xa.range(0, 384, 128):
                a = xa.load(x_l1[:, s : s + 128], "l0a", buffers=2)
                b = xa.load(w_l1[:, s : s + 128].T, "l0b", buffers=2)
                xa.mmad(acc, a, b, first=(k == 0) & (s == 0))
        # This fused epilogue runs on the vector cores while the cube core starts the next tile.
        y = acc.astype(xa.f32) * token_scales[rows, None] * column_scales[columns] + bias[columns]
        out[rows, columns] = xa.gelu(y)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    x, w = (rng.integers(-128, 128, shape, np.int8) for shape in ((300, K), (N, K)))
    by_token, by_column = (rng.uniform(2e-3, 4e-3, size).astype(np.float32) for size in (300, N))
    bias, out = rng.normal(size=N).astype(np.float32), np.empty((300, N), ml_dtypes.bfloat16)
    xa.compile(w8a8_gelu)(x, w, by_token, by_column, bias, out)
    y = (x.astype(float) @ w.T.astype(float)) * by_token[:, None] * by_column + bias
    exact = y / 2 * (1 + np.vectorize(math.erf)(y / math.sqrt(2)))
    np.testing.assert_allclose(out.astype(float), exact, rtol=2**-8, atol=2e-6)
    print("the kernel agrees with NumPy")
