"""Two int8 layers. The first layer's result is requantised into L1, so it never leaves the core."""

import numpy as np

import xdsl_ascend as xa

M, K, HIDDEN, N = 1000, 200, 600, 100


@xa.kernel
def two_layers(x: xa.i8[M, K], w1: xa.i8[HIDDEN, K], w2: xa.i8[N, HIDDEN], out: xa.f16[M, N]):
    for (i,) in xa.grid([M], [128]):
        hidden = xa.alloc((128, HIDDEN), xa.i8, "l1")
        a = xa.load(x[i : i + 128], "l0a")
        for j in xa.range(0, HIDDEN, 128):
            acc = xa.alloc((128, 128), xa.i32, buffers=2)
            xa.mmad(acc, a, xa.load(w1[j : j + 128].T, "l0b", buffers=2), first=True)
            xa.store(hidden[:, j : j + 128], acc, scale=2**-10, relu=True)

        # The second layer's operands reuse the first layer's space in L0A and L0B.
        acc = xa.alloc((128, N), xa.i32)
        for k in xa.range(0, HIDDEN, 256):
            a = xa.load(hidden[:, k : k + 256], "l0a", buffers=2)
            b = xa.load(w2[:, k : k + 256].T, "l0b", buffers=2)
            xa.mmad(acc, a, b, first=k == 0)
        xa.store(out[i : i + 128], acc, scale=2**-12)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    x, w1, w2 = (rng.integers(-128, 128, e, np.int8) for e in ((M, K), (HIDDEN, K), (N, HIDDEN)))
    out = np.empty((M, N), np.float16)
    xa.compile(two_layers)(x, w1, w2, out)
    hidden = np.clip(np.rint(x.astype(int) @ w1.T / 2**10), 0, 127)
    np.testing.assert_array_equal(out, (hidden @ w2.T / 2**12).astype(np.float16))
    print("the kernel agrees with NumPy")
