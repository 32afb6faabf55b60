"""Tile programs that one product's schedule never gives, each with its result in plain NumPy.

Each function takes a random generator and a count of rows. The last argument is the one written.
"""

from typing import NamedTuple

import numpy as np

import xdsl_ascend as xa


class Program(NamedTuple):
    kernel: object
    shapes: list
    """The shape and type of each argument."""
    formula: object


def _rows(m):
    return "m" if m is None else m


def _requantised(sums, scale, low=-128):
    return np.clip(np.rint(sums * scale), low, 127)


def _product(x, w, i, j, tile, depth, buffers, **bias):
    acc = xa.alloc(tile, xa.i32, buffers=buffers)
    for k in xa.range(0, x.shape[1], depth):
        a = xa.load(x[i : i + tile[0], k : k + depth], "l0a", buffers=buffers)
        b = xa.load(w[j : j + tile[1], k : k + depth].T, "l0b", buffers=buffers)
        xa.mmad(acc, a, b, first=k == 0, **bias)
    return acc


def chained(rng, m):
    k, hidden, n = rng.randint(1, 100), rng.randint(1, 200), rng.randint(1, 70)
    rows, part, buffers = rng.choice([16, 40, 64]), rng.choice([32, 64, 96]), rng.randint(1, 2)

    @xa.kernel
    def kernel(
        x: xa.i8[_rows(m), k],
        w1: xa.i8[hidden, k],
        scales: xa.f32[hidden],
        w2: xa.i8[hidden, n],
        out: xa.i32[_rows(m), n],
    ):
        for (i,) in xa.grid([x.shape[0]], [rows], blocks=3):
            kept = xa.alloc((rows, hidden), xa.i8, "l1", buffers=buffers)
            for j in xa.range(0, hidden, part):
                acc = _product(x, w1, i, j, (rows, part), 64, buffers)
                xa.store(kept[:, j : j + part], acc, scale=scales[j : j + part], relu=True)
            acc = xa.alloc((rows, n), xa.i32)
            for s in xa.range(0, hidden, 64):
                a, b = xa.load(kept[:, s : s + 64], "l0a"), xa.load(w2[s : s + 64], "l0b")
                xa.mmad(acc, a, b, first=s == 0)
            xa.store(out[i : i + rows], acc)

    shapes = [((m, k), "i1"), ((hidden, k), "i1"), ((hidden,), "f4"), ((hidden, n), "i1")]
    return Program(
        kernel,
        [*shapes, ((m, n), "i4")],
        lambda x, w1, scales, w2, _: _requantised(x @ w1.T, scales, 0) @ w2,
    )


def through_ub(rng, m):
    k, n, buffers = rng.randint(1, 100), rng.randint(1, 150), rng.randint(1, 2)
    tile = rng.choice([16, 40]), rng.choice([32, 48, 64])

    @xa.kernel
    def kernel(x: xa.i8[_rows(m), k], w: xa.i8[n, k], scales: xa.f32[n], out: xa.i8[_rows(m), n]):
        for i, j in xa.grid(out.shape, tile, blocks=2):
            acc = _product(x, w, i, j, tile, 64, buffers)
            staged = xa.alloc(tile, xa.i8, "ub", buffers=buffers)
            xa.store(staged, acc, scale=scales[j : j + tile[1]])
            xa.store(out[i : i + tile[0], j : j + tile[1]], staged)

    shapes = [((m, k), "i1"), ((n, k), "i1"), ((n,), "f4"), ((m, n), "i1")]
    return Program(kernel, shapes, lambda x, w, scales, _: _requantised(x @ w.T, scales))


def wider_than_fb(rng, m):
    k, n, width = rng.randint(1, 70), rng.randint(500, 1500), rng.choice([528, 800, 1024])

    @xa.kernel
    def kernel(
        x: xa.i8[_rows(m), k],
        w: xa.i8[n, k],
        bias: xa.i32[n],
        scales: xa.f32[n],
        out: xa.i8[_rows(m), n],
    ):
        for i, j in xa.grid(out.shape, (32, width), blocks=2):
            acc = _product(x, w, i, j, (32, width), 32, 2, bias=bias[j : j + width])
            xa.store(out[i : i + 32, j : j + width], acc, scale=scales[j : j + width])

    shapes = [((m, k), "i1"), ((n, k), "i1"), ((n,), "i4"), ((n,), "f4"), ((m, n), "i1")]
    return Program(kernel, shapes, lambda x, w, b, scales, _: _requantised(x @ w.T + b, scales))


def two_biased_sums(rng, m):
    """Two accumulators in one K loop, each with a bias, added into what the array holds."""
    k, n, buffers = rng.randint(1, 150), rng.randint(1, 100), rng.randint(1, 3)

    @xa.kernel
    def kernel(
        x: xa.i8[_rows(m), k], w: xa.i8[2, k, n], bias: xa.i32[2, n], out: xa.i32[_rows(m), n]
    ):
        for i, j in xa.grid(out.shape, (48, 64), blocks=2):
            sums = [xa.alloc((48, 64), xa.i32) for _ in range(2)]
            for s in xa.range(0, k, 32):
                a = xa.load(x[i : i + 48, s : s + 32], "l0a", buffers=buffers)
                for half, acc in enumerate(sums):
                    b = xa.load(w[half, s : s + 32, j : j + 64], "l0b", buffers=buffers)
                    xa.mmad(acc, a, b, first=s == 0, bias=bias[half, j : j + 64])
            for acc in sums:
                xa.store(out[i : i + 48, j : j + 64], acc, accumulate=True)

    shapes = [((m, k), "i1"), ((2, k, n), "i1"), ((2, n), "i4"), ((m, n), "i4")]
    return Program(kernel, shapes, lambda x, w, bias, out: out + x @ w.sum(0) + bias.sum(0))


def reusing_every_memory(rng, m):
    """Two products in turn, each of which takes more than half of L1, L0A, L0B and L0C."""
    k, n = rng.randint(1, 700), rng.randint(1, 256)

    @xa.kernel
    def kernel(x: xa.i8[_rows(m), k], w: xa.i8[2, n, k], out: xa.i32[_rows(m), 2 * n]):
        for (i,) in xa.grid([x.shape[0]], [160], blocks=1):
            for half in range(2):
                x_l1 = xa.load(x[i : i + 160, :768], "l1")
                w_l1 = xa.load(w[half, :256, :768], "l1")
                acc = xa.alloc((160, 256), xa.i32)
                for s in xa.range(0, 768, 256):
                    a = xa.load(x_l1[:, s : s + 256], "l0a")
                    xa.mmad(acc, a, xa.load(w_l1[:, s : s + 256].T, "l0b"), first=s == 0)
                xa.store(out[i : i + 160, half * n : half * n + 256], acc)

    shapes = [((m, k), "i1"), ((2, n, k), "i1"), ((m, 2 * n), "i4")]
    return Program(kernel, shapes, lambda x, w, _: np.hstack([x @ each.T for each in w]))


def transposed_ends(rng, m):
    """A is turned on the way into L1, and the result on the way out."""
    m, k, n = m or 50, rng.randint(1, 60), rng.randint(1, 90)

    @xa.kernel
    def kernel(x: xa.i8[k, m], w: xa.i8[n, k], out: xa.i32[n, m]):
        b = xa.load(w.T, "l0b")
        for (i,) in xa.grid([m], [24]):
            acc = xa.alloc((24, n), xa.i32)
            xa.mmad(acc, xa.load(xa.load(x[:, i : i + 24].T, "l1"), "l0a"), b, first=True)
            xa.store(out[:, i : i + 24], acc.T)

    return Program(kernel, [((k, m), "i1"), ((n, k), "i1"), ((n, m), "i4")], lambda x, w, _: w @ x)


def through_an_array(rng, m):
    """The first result goes to GM, and the same block reads it back."""
    k, n = rng.randint(1, 64), rng.randint(1, 64)

    @xa.kernel
    def kernel(
        x: xa.i8[_rows(m), k],
        w: xa.i8[k, k],
        v: xa.i8[n, k],
        work: xa.i8[_rows(m), k],
        out: xa.i32[_rows(m), n],
    ):
        for (i,) in xa.grid([x.shape[0]], [32], blocks=2):
            xa.store(work[i : i + 32, :64], _product(x, w, i, 0, (32, 64), 64, 1), scale=0.125)
            xa.store(out[i : i + 32, :64], _product(work, v, i, 0, (32, 64), 64, 1))

    shapes = [((m, k), "i1"), ((k, k), "i1"), ((n, k), "i1"), ((m, k), "i1"), ((m, n), "i4")]
    return Program(kernel, shapes, lambda x, w, v, *_: _requantised(x @ w.T, 0.125) @ v.T)


PROGRAMS = [
    chained,
    through_ub,
    wider_than_fb,
    two_biased_sums,
    reusing_every_memory,
    transposed_ends,
    through_an_array,
]


def arguments_for(program, seed, rows):
    """`rows` stands in for a run-time count."""
    data, arrays = np.random.default_rng(seed), []
    for shape, dtype in program.shapes:
        sizes = [rows if each is None else each for each in shape]
        numbers = (
            data.integers(512, 1024, sizes) / 2048 if dtype == "f4" else data.integers(-4, 5, sizes)
        )
        arrays.append(numbers.astype(dtype))
    return arrays
