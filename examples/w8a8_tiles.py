"""The tutorial's W8A8 layer, `out = f16((x @ w.T + bias) * scales)`, for any number of rows."""

import numpy as np

import xdsl_ascend as xa

M, K, N = "m", 1000, 600  # A string names a dynamic size.


@xa.kernel
def w8a8(x: xa.i8[M, K], w: xa.i8[N, K], bias: xa.i32[N], scales: xa.f32[N], out: xa.f16[M, N]):
    for i, j in xa.grid(out.shape, (256, 256)):
        acc = xa.alloc((256, 256), xa.i32)
        for k in xa.range(0, K, 384):
            x_l1 = xa.load(x[i : i + 256, k : k + 384], "l1", buffers=2)
            w_l1 = xa.load(w[j : j + 256, k : k + 384], "l1", buffers=2)
            for s in xa.range(0, 384, 128):
                a = xa.load(x_l1[:, s : s + 128], "l0a", buffers=2)
                b = xa.load(w_l1[:, s : s + 128].T, "l0b", buffers=2)
                xa.mmad(acc, a, b, first=(k == 0) & (s == 0), bias=bias[j : j + 256])
        xa.store(out[i : i + 256, j : j + 256], acc, scale=scales[j : j + 256])


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    x, w = (rng.integers(-128, 128, shape, np.int8) for shape in ((300, K), (N, K)))
    bias, scales = rng.integers(-9999, 9999, N, np.int32), rng.uniform(1e-4, 2e-4, N)
    scales, out = scales.astype(np.float32), np.empty((300, N), np.float16)
    xa.compile(w8a8)(x, w, bias, scales, out)
    sums = (x.astype(np.int32) @ w.T.astype(np.int32) + bias).astype(np.float32)
    np.testing.assert_array_equal(out, (sums * scales).astype(np.float16))
    print("the kernel agrees with NumPy")
