"""An MXFP8 matmul for any number of rows. Its scales go to L1 for 2048 elements of K at a time."""

import numpy as np

import xdsl_ascend as xa

M, K, N = "m", 2200, 300
S = 2 * -(-K // 64)  # One scale per 32 elements of K, rounded up to whole pairs.


@xa.kernel
def mxfp8(
    x: xa.e4m3[M, K], xs: xa.e8m0[M, S], w: xa.e4m3[N, K], ws: xa.e8m0[N, S], out: xa.bf16[M, N]
):
    for i, j in xa.grid(out.shape, (256, 256)):
        acc = xa.alloc((256, 256), xa.f32)
        for p in xa.range(0, K, 2048):
            xs_l1 = xa.load(xs[i : i + 256, p // 32 : p // 32 + 64], "l1", buffers=2)
            ws_l1 = xa.load(ws[j : j + 256, p // 32 : p // 32 + 64], "l1", buffers=2)
            for k in xa.range(p, min(p + 2048, K), 256):
                x_l1 = xa.load(x[i : i + 256, k : k + 256], "l1", buffers=2)
                w_l1 = xa.load(w[j : j + 256, k : k + 256], "l1", buffers=2)
                for s in xa.range(0, min(256, K - k), 128):
                    q = (k - p + s) // 32
                    a = xa.load(x_l1[:, s : s + 128], "l0a", buffers=2, scales=xs_l1[:, q : q + 4])
                    b = xa.load(
                        w_l1[:, s : s + 128].T, "l0b", buffers=2, scales=ws_l1[:, q : q + 4]
                    )
                    xa.mmad(acc, a, b, first=(k == 0) & (s == 0))
        xa.store(out[i : i + 256, j : j + 256], acc)


def dequantized(elements, scales):
    return elements.astype(np.float64) * scales.astype(np.float64).repeat(32, axis=1)[:, :K]


if __name__ == "__main__":
    from ml_dtypes import bfloat16

    rng = np.random.default_rng(0)
    x, w = (xa.quantize_mx(rng.normal(size=(rows, K)), xa.e4m3) for rows in (40, N))
    out = np.empty((40, N), bfloat16)
    xa.compile(mxfp8)(*x, *w, out)
    expected = dequantized(*x) @ dequantized(*w).T
    np.testing.assert_allclose(out.astype(np.float64), expected, rtol=2**-8, atol=1e-4)
    print("the kernel agrees with NumPy")
