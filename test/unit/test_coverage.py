"""The warnings on what a tile program covers, against counting every element."""

import random
import re
from collections import Counter
from itertools import product

import pytest

import xdsl_ascend as xa
from xdsl_ascend.passes.tile.coverage import CheckCoveragePass
from xdsl_ascend.passes.tile.coverage.boxes import Interval, factors_of

KINDS = ("unwritten-output", "k-overlap", "k-gap", "split-k-epilogue")


@pytest.fixture
def warnings_of(caplog):
    def compiled(kernel):
        caplog.clear()
        xa.compile(kernel)
        found = re.findall(r"warning: (.*) \[([\w-]+)\]", caplog.text)
        return {kind: message for message, kind in found if kind in KINDS}

    return compiled


def stretch_in(message):
    return set(range(*map(int, re.search(r"(\d+):(\d+)", message).groups())))


@pytest.mark.parametrize("seed", range(4))
def test_factors_of_boxes_agree_with_their_points(seed):
    rng, products = random.Random(seed), 0
    for _ in range(200):
        rank = rng.randint(1, 3)
        boxes = [
            tuple(Interval(*sorted(rng.sample(range(5), 2))) for _ in range(rank))
            for _ in range(rng.randint(1, 5))
        ]
        points = {point for box in boxes for point in product(*(range(*each) for each in box))}
        shadows = [{point[axis] for point in points} for axis in range(rank)]
        factors = factors_of(boxes)
        assert (factors is not None) == (points == set(product(*shadows)))
        if factors is not None:
            products += 1
            assert [{at for each in axis for at in range(*each)} for axis in factors] == shadows
    assert 0 < products < 200


@pytest.mark.parametrize("seed", range(24))
def test_warnings_agree_with_counting(seed, warnings_of):
    rng = random.Random(seed)
    m, depth = rng.choice([70, 90]), rng.choice([330, 350])
    m_end, m_step = rng.choice([(m, 16), (m, 16), (m // 16 * 16, 16), (m, 32)])
    parts, stride, length = rng.choice(
        [(1, 0, depth), (1, 0, 320), (2, 192, 192), (2, 192, 128), (2, 128, 192), (3, 128, 128)]
    )
    k_step, relu = rng.choice([64, 64, 64, 32, 128]), rng.random() < 0.3
    length = min(length, depth - (parts - 1) * stride)

    @xa.kernel
    def kernel(x: xa.i8[m, depth], w: xa.i8[depth, 32], out: xa.i32[m, 32]):
        for i, part in xa.grid((m_end, parts), (m_step, 1)):
            acc = xa.alloc((16, 32), xa.i32)
            for step in xa.range(0, length, k_step):
                k = part * stride + step
                a, b = xa.load(x[i : i + 16, k : k + 64], "l0a"), xa.load(w[k : k + 64], "l0b")
                xa.mmad(acc, a, b, first=step == 0)
            xa.store(out[i : i + 16], acc, relu=relu, accumulate=parts > 1)

    unwritten = set(range(m)) - {i + row for i in range(0, m_end, m_step) for row in range(16)}
    starts = [part * stride + step for part in range(parts) for step in range(0, length, k_step)]
    counts = Counter(k for start in starts for k in range(start, min(start + 64, depth)))
    faults = {
        "unwritten-output": unwritten,
        "k-gap": set(range(depth)) - set(counts),
        "k-overlap": {k for k, count in counts.items() if count > 1},
        "split-k-epilogue": set(counts) if relu and parts > 1 else set(),
    }
    warnings = warnings_of(kernel)
    assert set(warnings) == {kind for kind, elements in faults.items() if elements}
    for kind, message in warnings.items():
        assert stretch_in(message) <= faults[kind]


def multiply(acc, a, b, first):
    xa.mmad(acc, xa.load(a, "l0a"), xa.load(b, "l0b"), first=first)


@xa.kernel
def causal_scores(q: xa.i8[96, 64], k: xa.i8[96, 64], out: xa.i32[96, 96]):
    for i in xa.range(0, 96, 32):
        for j in xa.range(0, i + 32, 32):
            acc = xa.alloc((32, 32), xa.i32)
            multiply(acc, q[i : i + 32], k[j : j + 32].T, True)
            xa.store(out[i : i + 32, j : j + 32], acc)


@xa.kernel
def causal_values(p: xa.i8[160, 160], v: xa.i8[160, 32], out: xa.i32[160, 32]):
    for i in xa.range(0, 160, 32):
        acc = xa.alloc((32, 32), xa.i32)
        for k in xa.range(0, i + 32, 32):
            multiply(acc, p[i : i + 32, k : k + 32], v[k : k + 32], k == 0)
        xa.store(out[i : i + 32], acc)


@xa.kernel
def parts_of_heads(q: xa.i8[32, 288], k: xa.i8[32, 288], out: xa.i32[3, 32, 32]):
    for h in xa.range(3):
        acc = xa.alloc((32, 32), xa.i32)
        multiply(acc, q[:, h * 96 : h * 96 + 64], k[:, h * 96 : h * 96 + 64].T, True)
        xa.store(out[h], acc)


@xa.kernel
def sum_of_rectified_heads(q: xa.i8[32, 192], k: xa.i8[64, 32], out: xa.i32[32, 32]):
    for h in xa.range(3):
        acc = xa.alloc((32, 32), xa.i32)
        multiply(acc, q[:, h * 64 : h * 64 + 64], k, True)
        xa.store(out, acc, relu=True, accumulate=True)


@xa.kernel
def masked_by_data(x: xa.i8[64, 192], w: xa.i8[192, 32], mask: xa.i32[4], out: xa.i32[64, 32]):
    for i in xa.range(4):
        if mask[i] > 0:
            acc = xa.alloc((16, 32), xa.i32)
            for k in xa.range(3):
                if k == 0 or mask[k] > 1:
                    depth = slice(k * 64, k * 64 + 64)
                    multiply(acc, x[i * 16 : i * 16 + 16, depth], w[depth], k == 0)
            xa.store(out[i * 16 : i * 16 + 16], acc)


@pytest.mark.parametrize(
    "kernel", [causal_scores, causal_values, parts_of_heads, sum_of_rectified_heads, masked_by_data]
)
def test_a_deliberate_window_gets_no_warning(kernel, warnings_of):
    assert warnings_of(kernel) == {}


def test_a_large_kernel_is_judged_by_a_sample_of_its_tiles(warnings_of):
    @xa.kernel
    def kernel(x: xa.i8[8192, 4100], w: xa.i8[4100, 8192], out: xa.i32[8192, 8192]):
        for i, j in xa.grid((8192, 8192), (128, 128)):
            acc = xa.alloc((128, 128), xa.i32)
            for k in xa.range(0, 4096, 128):
                multiply(acc, x[i : i + 128, k : k + 128], w[k : k + 128, j : j + 128], k == 0)
            xa.store(out[i : i + 128, j : j + 128], acc)

    assert stretch_in(warnings_of(kernel)["k-gap"]) == set(range(4096, 4100))


def test_only_programs_that_someone_wrote_are_examined(monkeypatch):
    examined = []
    monkeypatch.setattr(
        CheckCoveragePass, "lower", lambda _, lowering: examined.append(lowering.function)
    )
    xa.matmul(48, 64, 80)
    assert not examined
    xa.compile(causal_scores)
    assert len(examined) == 1
