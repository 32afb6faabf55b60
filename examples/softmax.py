"""Softmax along each row, for any number of rows. It runs on the vector cores alone."""

import numpy as np

import xdsl_ascend as xa

M, N = "m", 1000


@xa.kernel
def softmax(x: xa.f16[M, N], out: xa.f16[M, N]):
    for i in xa.grid(x.shape[0], 32):
        scores = x[i : i + 32].astype(xa.f32)
        # The load keeps the exponentials in a tile. Without it, both uses would recompute them.
        powers = xa.load(xa.exp(scores - scores.max(axis=1)), "ub")
        out[i : i + 32] = powers * (1 / powers.sum(axis=1))


if __name__ == "__main__":
    x = np.random.default_rng(0).normal(0, 3, (101, N)).astype(np.float16)
    xa.compile(softmax)(x, out := np.empty_like(x))
    powers = np.exp(x.astype(float))
    np.testing.assert_allclose(out, powers / powers.sum(axis=1)[:, None], rtol=2**-10, atol=2**-24)
    print("the kernel agrees with NumPy")
