"""The arithmetic on strided windows, against listing their bytes."""

import random
from collections import Counter
from itertools import product

from xdsl_ascend.dialect.target.effects import Window, collides, overlap, runs_of

TRIALS = 3000


def addresses(run, axes, start=0):
    steps = [[index * stride for index in range(count)] for count, stride in axes]
    return [start + sum(each) for each in product(range(run), *steps)]


def draw(rng, least=1):
    """A run and its axes. Strides repeat and nest often, as they do in kernels."""
    strides = [0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 48, rng.randint(1, 70)]
    axes = tuple((rng.randint(least, 4), rng.choice(strides)) for _ in range(rng.randint(0, 3)))
    return rng.randint(least, 4), axes


def test_a_footprint_has_the_bytes_of_its_window():
    rng, merges = random.Random(0), 0
    for _ in range(TRIALS):
        item, axes = draw(rng)
        window = Window("dst", 5, item, axes)
        run, fewer = window.footprint()
        listed = set(addresses(item, axes, 5))
        assert {start + each for start in runs_of(5, fewer) for each in range(run)} == listed
        assert window.end == max(listed) + 1
        assert [stride for _, stride in fewer] == sorted(stride for _, stride in fewer)
        merges += run > item
    assert merges > 100


def test_collides():
    rng, answers = random.Random(1), Counter()
    for _ in range(TRIALS):
        run, axes = draw(rng, least=0)
        listed = addresses(run, axes)
        expected = len(set(listed)) < len(listed)
        assert collides(run, *axes) == expected, (run, axes)
        assert Window("dst", 0, run, axes).is_empty == (not listed)
        answers[expected] += 1
    assert min(answers[True], answers[False]) > 200


def test_overlap():
    rng, answers = random.Random(2), Counter()
    for _ in range(TRIALS):
        first, second, distance = draw(rng), draw(rng), rng.randint(-30, 30)
        expected = not set(addresses(*first)).isdisjoint(addresses(*second, distance))
        assert overlap(distance, *first, *second) == expected, (distance, first, second)
        answers[expected] += 1
    assert min(answers[True], answers[False]) > 200
