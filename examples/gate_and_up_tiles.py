"""Two matmuls that share their left operand, as the gate and up projections of an MLP do."""

import numpy as np

import xdsl_ascend as xa

M, K, N = 200, 700, 900


@xa.kernel
def gate_and_up(
    x: xa.f16[M, K], w_gate: xa.f16[K, N], w_up: xa.f16[K, N], gate: xa.f32[M, N], up: xa.f32[M, N]
):
    for i, j in xa.grid((M, N), (128, 128)):
        sums = [xa.alloc((128, 128), xa.f32, buffers=2) for _ in range(2)]
        for k in xa.range(0, K, 64):
            # The compiler stages a load from an array to L0A or L0B through L1.
            a = xa.load(x[i : i + 128, k : k + 64], "l0a", buffers=2)
            for acc, w in zip(sums, (w_gate, w_up), strict=True):
                b = xa.load(w[k : k + 64, j : j + 128], "l0b", buffers=2)
                xa.mmad(acc, a, b, first=k == 0)
        for acc, out in zip(sums, (gate, up), strict=True):
            xa.store(out[i : i + 128, j : j + 128], acc)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    x, *weights = (rng.integers(-8, 9, e).astype(np.float16) for e in ((M, K), (K, N), (K, N)))
    results = [np.empty((M, N), np.float32) for _ in weights]
    xa.compile(gate_and_up)(x, *weights, *results)
    for w, result in zip(weights, results, strict=True):
        np.testing.assert_array_equal(result, x.astype(np.float32) @ w.astype(np.float32))
    print("the kernel agrees with NumPy")
