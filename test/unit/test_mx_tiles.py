"""MX in Python kernels: compiled, proved and run, and run eagerly, against plain NumPy."""

import itertools

import ml_dtypes
import numpy as np
import pytest

import xdsl_ascend as xa

K = "k"
E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
FP4 = {xa.e2m1: np.append(E2M1, -E2M1), xa.e1m2: np.append(np.arange(8), -np.arange(8)) / 4}
FP8 = {xa.e4m3: ml_dtypes.float8_e4m3fn, xa.e5m2: ml_dtypes.float8_e5m2}
PAIRS = [*itertools.product(FP8, repeat=2), *itertools.product(FP4, repeat=2)]


def matmul_kernel(types, sizes, transposed, pair_major, *, staged=True):
    """Tiles of 64 x 64, chunks of 128 and steps of 64. The scales are loaded for two chunks."""
    m, k, n, pairs = sizes
    blocks = "blocks" if isinstance(pairs, str) else 2 * pairs
    a_type, b_type = (
        dtype[(k, lines) if turned else (lines, k)]
        for dtype, lines, turned in zip(types, (m, n), transposed, strict=True)
    )
    sa_type, sb_type = (
        xa.e8m0[(pairs, lines, 2) if by_pair else (lines, blocks)]
        for lines, by_pair in zip((m, n), pair_major, strict=True)
    )

    def window(array, turned, line, start):
        if turned:
            return array[start : start + 128, line : line + 64]
        return array[line : line + 64, start : start + 128]

    @xa.kernel
    def mx(a: a_type, sa: sa_type, b: b_type, sb: sb_type, out: xa.f32[m, n]):
        depth = a.shape[0 if transposed[0] else 1]
        a_scales = sa.pair_major if pair_major[0] else sa
        b_scales = sb.pair_major if pair_major[1] else sb
        xa.require(depth >= 1, "K is not empty")
        xa.require(32 * a_scales.shape[1] >= depth, "a scale for each block of A")
        xa.require(32 * b_scales.shape[1] >= depth, "a scale for each block of B")
        for i, j in xa.grid(out.shape, (64, 64), blocks=2):
            acc = xa.alloc((64, 64), xa.f32)
            if staged:
                for p in xa.range(0, depth, 256):
                    sa_l1 = xa.load(a_scales[i : i + 64, p // 32 : p // 32 + 8], "l1", buffers=2)
                    sb_l1 = xa.load(b_scales[j : j + 64, p // 32 : p // 32 + 8], "l1", buffers=2)
                    for c in xa.range(0, min(256, depth - p), 128):
                        a_l1 = xa.load(window(a, transposed[0], i, p + c), "l1", buffers=2)
                        b_l1 = xa.load(window(b, transposed[1], j, p + c), "l1", buffers=2)
                        for s in xa.range(0, min(128, depth - p - c), 64):
                            q = (c + s) // 32
                            x = a_l1[s : s + 64, :].T if transposed[0] else a_l1[:, s : s + 64]
                            w = b_l1[s : s + 64, :] if transposed[1] else b_l1[:, s : s + 64].T
                            x = xa.load(x, "l0a", buffers=2, scales=sa_l1[:, q : q + 2])
                            w = xa.load(w, "l0b", buffers=2, scales=sb_l1[:, q : q + 2])
                            xa.mmad(acc, x, w, first=(p == 0) & (c == 0) & (s == 0))
            else:
                for p in xa.range(0, depth, 128):
                    x, w = window(a, transposed[0], i, p), window(b, transposed[1], j, p)
                    x, w = x.T if transposed[0] else x, w if transposed[1] else w.T
                    x = xa.load(x, "l0a", scales=a_scales[i : i + 64, p // 32 : p // 32 + 4])
                    w = xa.load(w, "l0b", scales=b_scales[j : j + 64, p // 32 : p // 32 + 4])
                    xa.mmad(acc, x, w, first=p == 0)
            xa.store(out[i : i + 64, j : j + 64], acc)

    return mx


def operand(random, dtype, lines, k, turned, by_pair):
    """The two arguments, and the values that they stand for. Their sums are exact in float32."""
    if dtype in FP4:
        codes = random.integers(0, 16, (lines, k), np.uint8)
        values = FP4[dtype][codes]
        elements = codes.view(ml_dtypes.float4_e2m1fn) if dtype == xa.e2m1 else codes
    else:
        values = random.integers(-7, 8, (lines, k)) / 2
        elements = values.astype(FP8[dtype])
    exponents = random.integers(-1, 2, (lines, 2 * -(-k // 64)))
    scales = (exponents + 127).astype(np.uint8).view(ml_dtypes.float8_e8m0fnu)
    arguments = (
        elements.T if turned else elements,
        scales.reshape(lines, -1, 2).swapaxes(0, 1) if by_pair else scales,
    )
    return [each.copy() for each in arguments], values * 2.0 ** exponents.repeat(32, 1)[:, :k]


def assert_agrees(runs, random, types, shape, transposed, pair_major):
    m, k, n = shape
    (a, a_values), (b, b_values) = (
        operand(random, dtype, lines, k, turned, by_pair)
        for dtype, lines, turned, by_pair in zip(types, (m, n), transposed, pair_major, strict=True)
    )
    for run in runs:
        out = np.full((m, n), np.nan, np.float32)
        run(*a, *b, out)
        np.testing.assert_array_equal(out, a_values @ b_values.T)


@pytest.mark.parametrize("seed", range(16))
def test_static_sizes_agree_with_numpy(seed):
    """Each pair of types takes each route on each side."""
    random, types = np.random.default_rng(seed), PAIRS[seed % 8]
    transposed = seed >= 8, (seed >= 8) != bool(seed % 2)
    pair_major = tuple(map(bool, random.integers(0, 2, 2)))
    step = 2 if types[0] in FP4 else 1
    m, k, n = (step * int(random.integers(1, most // step)) for most in (100, 420, 100))
    kernel = matmul_kernel(
        types, (m, k, n, -(-k // 64)), transposed, pair_major, staged=bool(seed % 3)
    )
    assert_agrees([kernel, xa.compile(kernel)], random, types, (m, k, n), transposed, pair_major)


@pytest.mark.parametrize("transposed", [(False, True), (True, False)], ids=["kn", "km"])
def test_fp8_with_every_size_at_run_time(transposed):
    random, types = np.random.default_rng(0), (xa.e4m3, xa.e5m2)
    sizes = "m", "k", "n", "pairs"
    kernel = matmul_kernel(types, sizes, transposed, transposed, staged=transposed[1])
    runs = [kernel, xa.compile(kernel)]
    for shape in (1, 1, 1), (40, 70, 50), (66, 290, 18), (16, 128, 64), (33, 97, 70):
        assert_agrees(runs, random, types, shape, transposed, transposed)


@pytest.mark.parametrize(
    ("sizes", "shapes"),
    [
        (("m", 198, "n", 4), [(1, 198, 2), (70, 198, 66)]),
        ((33, "k", 70, "pairs"), [(33, 2, 70), (33, 128, 70), (33, 226, 70)]),
        (("m", "k", "n", "pairs"), [(1, 2, 2), (70, 226, 66)]),
    ],
    ids=["m and n", "k", "all"],
)
def test_fp4_with_sizes_at_run_time(sizes, shapes):
    random, types, kn = np.random.default_rng(0), (xa.e1m2, xa.e2m1), (False, True)
    kernel = matmul_kernel(types, sizes, kn, kn, staged=False)
    runs = [kernel, xa.compile(kernel)]
    for shape in shapes:
        assert_agrees(runs, random, types, shape, kn, kn)
    m, k, n = shapes[-1]
    odd = (m, k, n + 1) if sizes[2] == "n" else (m, k + 1, n)
    with pytest.raises(xa.CompileError, match=r"[nk] is even \(a byte holds two"):
        assert_agrees(runs[1:], random, types, odd, kn, kn)


def test_a_tile_that_is_read_both_ways_is_padded_both_ways():
    @xa.kernel
    def square(x: xa.e4m3[K, K], sa: xa.e8m0[K, 4], sb: xa.e8m0[K, 4], out: xa.f32[K, K]):
        xa.require((x.shape[0] >= 1) & (x.shape[0] <= 128), "one tile")
        acc, x_l1 = xa.alloc((128, 128), xa.f32), xa.load(x[:128, :128], "l1")
        a, b = xa.load(x_l1, "l0a", scales=sa[:128]), xa.load(x_l1, "l0b", scales=sb[:128])
        xa.mmad(acc, a, b, first=True)
        xa.store(out[:128, :128], acc)

    (x, _), _ = operand(np.random.default_rng(0), xa.e4m3, 70, 70, False, False)
    twos, out = np.full((70, 4), 2, ml_dtypes.float8_e8m0fnu), np.empty((70, 70), np.float32)
    xa.compile(square)(x, twos, twos, out)
    np.testing.assert_array_equal(out, 4 * x.astype(np.float32) @ x.astype(np.float32))


@pytest.mark.parametrize("dtype", [xa.e4m3, xa.e2m1], ids=["fp8", "fp4"])
def test_an_operand_without_scales_is_refused_at_its_line(dtype):
    @xa.kernel
    def forgetful(x: dtype[16, 64], s: xa.e8m0[16, 2], out: xa.f32[16, 16]):
        acc = xa.alloc((16, 16), xa.f32)
        xa.mmad(acc, xa.load(x, "l0a", scales=s), xa.load(x.T, "l0b"), first=True)
        xa.store(out, acc)

    with pytest.raises(xa.CompileError, match=r"(?s)\[no-scales\]\n +\d+ \| xa.mmad.*fix: give"):
        xa.compile(forgetful)
    with pytest.raises(TypeError, match="b has no scales"):
        forgetful(*xa.quantize_mx(np.ones((16, 64)), dtype), np.empty((16, 16), np.float32))


def test_fp4_takes_an_odd_k_along_the_rows():
    types, both = (xa.e2m1, xa.e2m1), (True, True)
    kernel = matmul_kernel(types, (20, 71, 50, 2), both, both)
    assert_agrees([xa.compile(kernel)], np.random.default_rng(0), types, (20, 71, 50), both, both)


def test_fp4_weights_in_nz_with_a_bias_and_arithmetic():
    @xa.kernel
    def layer(
        x: xa.e2m1[24, 128],
        xs: xa.e8m0[24, 4],
        w: xa.e2m1[2, 48, 64],
        ws: xa.e8m0[48, 4],
        bias: xa.f32[48],
        out: xa.f32[24, 48],
    ):
        acc = xa.alloc((24, 48), xa.f32)
        a, b = xa.load(x, "l0a", scales=xs), xa.load(w.nz.T, "l0b", scales=ws)
        xa.mmad(acc, a, b, first=True, bias=bias)
        out[:, :] = xa.maximum(acc, 1.0)

    random = np.random.default_rng(0)
    (x, a), ((w, ws), b) = (operand(random, xa.e2m1, e, 128, False, False) for e in (24, 48))
    bias, out = np.arange(48, dtype=np.float32), np.empty((24, 48), np.float32)
    xa.compile(layer)(*x, w.reshape(48, 2, 64).swapaxes(0, 1).copy(), ws, bias, out)
    np.testing.assert_array_equal(out, np.maximum(a @ b.T + bias, 1))
