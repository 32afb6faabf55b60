"""Affine expressions and the solver, against trying every value of a few small unknowns."""

import itertools
import operator
import random
from collections import defaultdict

import pytest
from xdsl.dialects import arith
from xdsl.dialects.builtin import i64

from xdsl_ascend.dialect.analysis.affine import (
    choice,
    conjuncts,
    decided,
    high_of,
    low_of,
    minimum,
    residues,
    substitute,
    unknown,
)
from xdsl_ascend.dialect.analysis.arithmetic import least, result_in_a_proof
from xdsl_ascend.dialect.analysis.cases import explore, plain
from xdsl_ascend.dialect.analysis.injectivity import determines
from xdsl_ascend.dialect.analysis.solver import assume, example, implies, upper_bound, value_in

SEEDS = 150


class World:
    """Each random form comes with its value at every point, computed on plain integers."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        lows = [rng.choice([0, 0, 1, -3]) for _ in range(3)]
        ranges = [range(low, low + rng.randint(2, 6)) for low in lows]
        self.unknowns = [unknown(each[0], each[-1]) for each in ranges]
        self.atoms = [each.terms[0][0] for each in self.unknowns]
        self.points = list(itertools.product(*ranges))

    def at(self, point):
        return dict(zip(self.atoms, point, strict=True))

    def expr(self, depth=3):
        rng = self.rng
        if depth == 0:
            axis = rng.randrange(3)
            return self.unknowns[axis], [point[axis] for point in self.points]
        number, divisor = rng.randint(-6, 6), rng.randint(1, 5)
        on_forms, on_numbers, arity = rng.choice(
            [
                *((each, each, 2) for each in (operator.add, operator.sub, operator.mul)),
                (each := lambda x, y: number * x + y - divisor, each, 2),
                (each := lambda x: (x + number) // divisor, each, 1),
                (each := lambda x: (x + number) % divisor, each, 1),
                (minimum, min, 2),
                (choice, lambda test, x, y: x if test >= 0 else y, 3),
                (lambda x: choice(x - 1, 1, 0), lambda x: int(x >= 1), 1),
                (
                    lambda x, y: choice(x - 1, 1, 0) + choice(-y, divisor, 0) - divisor - 1,
                    lambda x, y: (x >= 1) + divisor * (y <= 0) - divisor - 1,
                    2,
                ),
            ]
        )
        exprs, tables = zip(*(self.expr(rng.randrange(depth)) for _ in range(arity)), strict=True)
        return on_forms(*exprs), list(map(on_numbers, *tables))

    def facts(self):
        """Some that have a solution, and the places of all their solutions."""
        anchor, facts, places = (
            self.rng.randrange(len(self.points)),
            frozenset(),
            range(len(self.points)),
        )
        for _ in range(self.rng.randint(0, 3)):
            expr, table = self.expr(2)
            facts = assume(facts, expr - table[anchor])
            assert facts is not None
            places = [each for each in places if table[each] >= table[anchor]]
        return facts, places


def worlds():
    return map(World, range(SEEDS))


def test_form_has_the_value_bounds_and_residues_of_its_formula():
    for world in worlds():
        expr, table = world.expr()
        assert [value_in(world.at(point), expr) for point in world.points] == table
        assert [substitute(expr, world.at(point)) for point in world.points[::7]] == table[::7]
        assert low_of(expr) <= min(table) <= max(table) <= high_of(expr)
        for modulus in (2, 3, 8):
            assert {each % modulus for each in table} <= residues(expr, modulus)


def test_rewritten_tests_and_choices_mean_the_same():
    for world in worlds():
        (test, signs), (first, firsts), (second, seconds) = (world.expr(2) for _ in range(3))
        chosen = 2 * choice(test, first, second) // 3
        for point, sign, *outcomes in zip(world.points, signs, firsts, seconds, strict=True):
            values, holds = world.at(point), sign >= 0
            assert all(value_in(values, each) >= 0 for each in conjuncts(test)) == holds
            assert value_in(values, decided(chosen, test, holds)) == 2 * outcomes[not holds] // 3


def test_solver_proves_only_what_is_true_and_nearly_all_of_it():
    proved = 0
    for world in worlds():
        (facts, places), (expr, table) = world.facts(), world.expr()
        values = [table[each] for each in places]
        assert not implies(facts, expr - min(values) - 1)
        assert not implies(facts, max(values) - 1 - expr)
        assert upper_bound(facts, expr) >= max(values)
        proved += implies(facts, expr - min(values))
    assert proved > 0.85 * SEEDS


def test_example_satisfies_its_facts():
    found = 0
    for world in worlds():
        facts, places = world.facts()
        if (values := example(facts)) is not None:
            point = tuple(value_in(values, each) for each in world.unknowns)
            assert world.points.index(point) in places
            found += 1
    assert found > 0.9 * SEEDS


def test_least_is_the_minimum_wherever_the_facts_hold():
    for world in worlds():
        (facts, places), (left, lefts), (right, rights) = world.facts(), world.expr(), world.expr()
        found = least(facts, left, right)
        for place in places:
            expected = min(lefts[place], rights[place])
            assert value_in(world.at(world.points[place]), found) == expected >= low_of(found)


@pytest.mark.parametrize(
    ("kind", "compute"), [(arith.DivSIOp, operator.floordiv), (arith.RemSIOp, operator.mod)]
)
def test_division_by_a_form_is_exact_and_proves_only_what_is_true(kind, compute):
    op = kind(*[arith.ConstantOp.from_int_and_width(1, i64)] * 2)
    divided = 0
    for world in worlds():
        (value, values), (size, sizes), (count, counts) = (world.expr(1) for _ in range(3))
        facts = assume(frozenset(), value, size - 1, count * size - 1 - value)
        places = [i for i, e in enumerate(values) if sizes[i] > 0 and 0 <= e < counts[i] * sizes[i]]
        if not places or isinstance(size, int):
            continue
        if min(sizes) < 1 or min(values) < 0:
            assert result_in_a_proof(op, [value, size], frozenset()) is None
        found = result_in_a_proof(op, [value, size], facts)
        table = [compute(values[each], sizes[each]) for each in places]
        assert [value_in(world.at(world.points[each]), found) for each in places] == table
        other, others = world.expr(1)
        address = found * size - other * size + count
        reached = [
            (e - others[i]) * sizes[i] + counts[i] for e, i in zip(table, places, strict=True)
        ]
        for expr, numbers in ((found, table), (address, reached)):
            assert not implies(facts, expr - min(numbers) - 1)
            assert not implies(facts, max(numbers) - 1 - expr)
        divided += 1
    assert divided > SEEDS / 4


def test_cases_cover_each_point_once_with_the_result_of_plain_integers():
    def compute(x, y):
        return x - y if x > y else max(x // 2, 1) if y % 2 else 7

    for world in worlds():
        (x, xs), (y, ys) = world.expr(1), world.expr(1)
        cases = explore(frozenset(), lambda e, x=x, y=y: plain(compute(e.number(x), e.number(y))))
        for point, expected in zip(world.points, map(compute, xs, ys), strict=True):
            values = world.at(point)
            taken = [
                result for facts, result in cases if all(value_in(values, e) >= 0 for e in facts)
            ]
            assert [value_in(values, each) for each in taken] == [expected]


def test_forms_determine_an_unknown_only_if_no_two_points_disagree():
    proved = 0
    for world in map(World, range(3 * SEEDS)):
        (facts, places), (high, highs), (low, lows) = world.facts(), world.expr(2), world.expr(2)
        radix, goal = world.rng.randint(2, 9), world.rng.randrange(3)
        shared = [each for each in range(3) if each != goal and world.rng.random() < 0.4]
        same = frozenset(world.atoms[each] for each in shared)
        if determines(facts, same, [radix * high + low], [[world.unknowns[goal]]]):
            seen = defaultdict(set)
            for place in places:
                point = world.points[place]
                key = radix * highs[place] + lows[place], *(point[each] for each in shared)
                seen[key].add(point[goal])
            assert all(len(each) == 1 for each in seen.values())
            proved += 1
    assert proved > SEEDS / 4


def _banded(number, height, last, columns, bands, pick):
    """A serpentine walk whose last band has `last` rows. `pick` chooses on a sign."""
    start = (bands - 1) * height * columns
    row = pick(
        number - start,
        (bands - 1) * height + (number - start) % last,
        number // (height * columns) * height + number % height,
    )
    band = pick(number - start, bands - 1, number // (height * columns))
    column = pick(number - start, (number - start) // last, number // height % columns)
    return row, pick(-(band % 2), column, columns - 1 - column)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("flaw", ["none", "wide tile", "short line", "extra tiles"])
def test_address_determines_its_tile_just_when_tiles_are_apart(seed, flaw):
    rng = random.Random(seed)
    height, columns, bands, blocks = (rng.randint(2, 5) for _ in range(4))
    last = height + rng.randrange(height)
    count = ((bands - 1) * height + last) * columns + last * (flaw == "extra tiles")
    width, line = 4 + (flaw == "wide tile"), 4 * columns - (flaw == "short line")

    def address(number, byte, pick):
        row, column = _banded(number, height, last, columns, bands, pick)
        return row * line + 4 * column + byte

    every = [
        address(number, byte, lambda test, x, y: x if test >= 0 else y)
        for number in range(count)
        for byte in range(width)
    ]
    block, turn = unknown(0, blocks - 1), unknown(0, count // blocks)
    number = block + blocks * turn
    expr = address(number, unknown(0, width - 1), choice)
    is_proved = determines(assume(frozenset(), count - 1 - number), frozenset(), [expr], [[number]])
    assert is_proved == (len(set(every)) == len(every)) == (flaw == "none")
