"""Loaded indices, windows on any axis, chosen scales, leaky ReLU and barriers, against NumPy."""

import numpy as np
import pytest

import xdsl_ascend as xa
from xdsl_ascend.tools.crosscheck import check

RANDOM = np.random.default_rng(0)
ROWS = "m"


def small(*shape, dtype=np.int8):
    return RANDOM.integers(-4, 5, shape).astype(dtype)


def product(a, b):
    return a.astype(np.int32) @ b.astype(np.int32).T


def multiplied(a, b, dtype=xa.i32, **options):
    acc = xa.alloc((a.shape[0], b.shape[0]), dtype)
    xa.mmad(acc, xa.load(a, "l0a"), xa.load(b.T, "l0b"), first=True, **options)
    return acc


def assert_gives(kernel, inputs, expected):
    """The last argument is the output. Both the compiled kernel and the eager run must fill it."""
    for run in (xa.compile(kernel), kernel):
        out = np.zeros_like(expected)
        run(*inputs, out)
        np.testing.assert_array_equal(out, expected)


def refusal(kernel):
    with pytest.raises(xa.CompileError) as caught:
        xa.compile(kernel)
    return str(caught.value)


def paged(entry, pages):
    @xa.kernel
    def kernel(q: xa.i8[16, 32], kv: xa.i8[pages, 16, 32], table: entry[4], out: xa.i32[16, 64]):
        for j in xa.range(4):
            out[:, j * 16 : j * 16 + 16] = multiplied(q, kv[table[j], ...])

    return kernel


@pytest.mark.parametrize(
    ("entry", "dtype", "pages", "last"),
    [(xa.i32, np.int32, "pages", 200), (xa.i8, np.int8, 201, 127), (xa.u8, np.uint8, 201, 200)],
)
def test_page_table(entry, dtype, pages, last):
    q, kv, table = small(16, 32), small(201, 16, 32), np.array([last, 0, 3, 3], dtype)
    assert_gives(paged(entry, pages), (q, kv, table), product(q, kv[table].reshape(64, 32)))


@pytest.mark.parametrize("page", [-1, 8])
def test_page_outside_is_reported_and_named_in_the_header(page):
    compiled = xa.compile(paged(xa.i32, 8))
    table, out = np.array([0, page, 0, 0], np.int32), np.zeros((16, 64), np.int32)
    with pytest.raises(Exception, match=f"axis 0 of 'kv' is {page}, on an axis of size 8"):
        compiled(small(16, 32), small(8, 16, 32), table, out)
    assert "first index on axis 0 of 'kv'" in compiled.source


@xa.kernel
def experts(x: xa.i8[ROWS, 32], w: xa.i8[3, 64, 32], starts: xa.i32[4], out: xa.i32[ROWS, 64]):
    for j in xa.grid(64, 32):
        for e in xa.range(3):
            for i in xa.range(starts[e], starts[e + 1], 16):
                end = min(i + 16, starts[e + 1])
                out[i:end, j : j + 32] = multiplied(x[i:end, :], w[e, j : j + 32, :])


def test_expert_offsets():
    x, w, starts = small(50, 32), small(3, 64, 32), np.array([0, 21, 21, 50], np.int32)
    assert_gives(experts, (x, w, starts), np.vstack([product(x[:21], w[0]), product(x[21:], w[2])]))


@xa.kernel
def lengths(x: xa.i8[32, 32], w: xa.i8[16, 32], count: xa.i32[1], out: xa.i32[32, 16]):
    rows = min(32, count[0])
    out[0:rows, :] = multiplied(x[0:rows, :], w)


def test_loaded_extent():
    x, w = small(32, 32), small(16, 32)
    expected = product(x, w) * (np.arange(32) < 5)[:, None]
    assert_gives(lengths, (x, w, np.int32([5])), expected)
    with pytest.raises(Exception, match="the last row of the window of 'x' is -1"):
        xa.compile(lengths)(x, w, np.int32([0]), expected)


def test_blocks_that_scatter_are_refused():
    @xa.kernel
    def kernel(x: xa.i8[16, 32], table: xa.i32[2], out: xa.i32[4, 16, 16]):
        for i in xa.grid(2, 1):
            out[table[i]] = multiplied(x, x)

    assert "address is loaded" in refusal(kernel)


@xa.kernel
def heads(q: xa.i8[2, 40, 3, 32], k: xa.i8[2, 16, 3, 32], out: xa.i32[2, 40, 3, 16]):
    for b, i, h in xa.grid((2, 40, 3), (1, 32, 1)):
        out[b, i : i + 32, h, :] = multiplied(q[b, i : i + 32, h, :], k[b, :, h, :])


@xa.kernel
def heads_turned(q: xa.i8[2, 40, 3, 32], k: xa.i8[2, 16, 3, 32], out: xa.i32[2, 16, 3, 40]):
    for b, i, h in xa.grid((2, 40, 3), (1, 32, 1)):
        out[b, :, h, i : i + 32] = multiplied(q[b, i : i + 32, h, :], k[b, :, h, :]).T


@pytest.mark.parametrize(("kernel", "result"), [(heads, "bihj"), (heads_turned, "bjhi")])
def test_rows_on_an_outer_axis(kernel, result):
    q, k = small(2, 40, 3, 32), small(2, 16, 3, 32)
    expected = np.einsum(f"bihd,bjhd->{result}", q, k, dtype=np.int32, order="C")
    assert_gives(kernel, (q, k), np.ascontiguousarray(expected))


@xa.kernel
def chosen_rows(
    x: xa.i8[16, 32],
    w: xa.i8[42, 32],
    bias: xa.i32[3, 42],
    s: xa.f32[3, 42],
    ids: xa.i32[2],
    out: xa.f16[2, 16, 42],
):
    for g, j in xa.grid((2, 42), (1, 32)):
        acc = multiplied(x, w[j : j + 32, :], bias=bias[ids[g], j : j + 32])
        xa.store(out[g, :, j : j + 32], acc, scale=s[ids[g], j : j + 32])


def test_rows_of_scales_and_biases():
    x, w, bias, ids = small(16, 32), small(42, 32), small(3, 42, dtype=np.int32), np.int32([2, 1])
    s = np.float32(2.0 ** small(3, 42))
    expected = (product(x, w) + bias[ids, None]) * s[ids, None]
    assert_gives(chosen_rows, (x, w, bias, s, ids), expected.astype(np.float16))


@xa.kernel
def leaky(x: xa.i8[16, 32], s: xa.f32[2], slope: xa.f32, out: xa.f16[4, 16, 16]):
    acc = multiplied(x, x)
    for e in xa.range(2):
        xa.store(out[e], acc, scale=s[e], leaky_relu=slope)
    xa.store(out[2], acc, scale=0.5, leaky_relu=-0.25)
    xa.store(out[3], acc, leaky_relu=slope)


def test_leaky_relu_and_chosen_scale():
    x, s = small(16, 32), np.float32([2, 0.25])
    sums = product(x, x)
    pairs = (0.125, 2), (0.125, 0.25), (-0.25, 0.5), (0.125, 1)
    expected = [np.where(sums >= 0, sums, slope * sums) * scale for slope, scale in pairs]
    assert_gives(leaky, (x, s, 0.125), np.float16(expected))


def layers(has_barrier, rounds=1, through_ub=False):
    @xa.kernel
    def kernel(x: xa.i8[64, 64], w: xa.i8[64, 64], h: xa.i8[64, 64], out: xa.i32[64, 64]):
        for _ in xa.range(rounds):
            for j in xa.grid(64, 32):
                acc = multiplied(x, w[j : j + 32, :])
                if through_ub:
                    staged = xa.alloc((64, 32), xa.i8, "ub")
                    xa.store(staged, acc, scale=1.0)
                    acc = staged
                h[:, j : j + 32] = acc
            if has_barrier:
                xa.barrier()
            for i in xa.grid(64, 32):
                out[i : i + 32, :] = multiplied(h[i : i + 32, :], w)
            if rounds > 1:
                xa.barrier()

    return kernel


chained = layers(True)


@pytest.mark.parametrize(("rounds", "through_ub"), [(1, False), (2, False), (1, True)])
def test_barrier_chains_two_layers(rounds, through_ub):
    x, w = small(64, 64), small(64, 64)
    expected = product(product(x, w).clip(-128, 127), w)
    assert_gives(layers(True, rounds, through_ub), (x, w, np.zeros_like(x)), expected)


def test_barrier_is_asked_for_between_grids_and_refused_inside_one():
    assert "xa.barrier()" in refusal(layers(False))

    @xa.kernel
    def inside(x: xa.i8[16, 32], out: xa.i32[32, 16]):
        for i in xa.grid(32, 16):
            out[i : i + 16, :] = multiplied(x, x)
            xa.barrier()

    assert "not every block would reach" in refusal(inside)


@xa.kernel
def carried(x: xa.i8[16, 128], skip: xa.i32[4], out: xa.i32[16, 16]):
    acc, first = xa.alloc((16, 16), xa.i32), True
    for k in xa.range(0, 128, 32):
        if first or skip[k // 32] == 0:
            a = xa.load(x[:, k : k + 32], "l0a", buffers=2)
            xa.mmad(acc, a, xa.load(x[:, k : k + 32].T, "l0b", buffers=2), first=first)
            first = False
    out[...] = acc


def test_first_is_carried_through_a_branch():
    x, skip = small(16, 128), np.int32([0, 1, 0, 1])
    kept = x * np.repeat(1 - skip, 32)
    assert_gives(carried, (x, skip), product(kept, kept))


@pytest.mark.parametrize(
    "kernel", [paged(xa.i32, 8), experts, heads_turned, chosen_rows, leaky, chained, carried]
)
def test_references_agree(kernel):
    assert "agrees with" in check(xa.compile(kernel), 0)


MISUSES = {
    "apply @ to a tile in L0C (16 x 16 i32)": lambda x, acc, n: acc @ acc,
    "do arithmetic on": lambda x, acc, n: 2 * acc,
    "has no 'astype'": lambda x, acc, n: acc.astype(np.int8),
    "has no 'reshape'": lambda x, acc, n: x.reshape(2, -1),
    "the values of": lambda x, acc, n: np.asarray(acc),
    "iterate over the array 'x'": lambda x, acc, n: list(x),
    "cannot compare": lambda x, acc, n: acc == 0,
    "single entries only": lambda x, acc, n: acc[0, 0],
    "the memory cannot be": lambda x, acc, n: xa.load(x, ["l1"]),
    "relu= has to be known": lambda x, acc, n: xa.store(x[:, :16], acc, relu=n > 0),
    "accumulate= has to be known": lambda x, acc, n: xa.store(x[:, :16], acc, accumulate=n > 0),
    "scale= cannot be a run-time integer": lambda x, acc, n: xa.store(x[:, :16], acc, scale=n),
    "not both": lambda x, acc, n: xa.store(x[:, :16], acc, relu=True, leaky_relu=0.5),
    "'rellu'": lambda x, acc, n: xa.store(x[:, :16], acc, rellu=True),
    "'first'": lambda x, acc, n: xa.mmad(acc, acc, acc),
    "expected a condition": lambda x, acc, n: xa.mmad(acc, acc, acc, first=n),
}


@pytest.mark.parametrize("message", MISUSES)
def test_misuse_gets_our_message(message):
    misuse = MISUSES[message]

    @xa.kernel
    def kernel(x: xa.i8[16, 32], n: xa.i32):
        assert (len(x), x.ndim, x.dtype) == (16, 2, xa.i8)
        misuse(x, multiplied(x, x), n)

    text = refusal(kernel)
    assert message in text
    assert "TypeError" not in text
