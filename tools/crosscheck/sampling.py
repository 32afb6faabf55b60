"""Finds arguments that a kernel accepts and that test it well, by trying them out."""

import math
import time
from collections.abc import Callable, Generator, Iterable
from dataclasses import replace
from itertools import combinations, product
from typing import NamedTuple, cast

import numpy as np
from xdsl.dialects import arith, func
from xdsl.dialects.builtin import i1

from ...dialect.arguments import constant_of
from ...dialect.constants import Pattern
from ...dialect.diagnostics import CompileError, Kind, Note, Problem, Report, Severity
from ...dialect.interface import Origin
from ...dialect.kernel import EntryPoint, KernelFunction
from ...dialect.launch_plan import Stop, workspace_size
from ...dialect.ops import location_of
from ...interpreter.simulation import unmet_requirement
from ...passes.verify.requirements import launch_example
from .cases import (
    Case,
    CasePlan,
    Data,
    Outcome,
    Pins,
    Results,
    filled,
    has_infinity,
    interpret,
    make_case,
    sizes_of,
)
from .roles import Role, Roles
from .tied_sizes import ties_of
from .values import codes_of, extremes, numbers_of

WEAK_DATA = Kind(
    "weak-data", Severity.WARNING, "All data tried leaves a result mostly saturated or constant."
)
NOTHING_COMPARED = Kind("nothing-compared", Severity.ERROR, "A check has no result to compare.")

_RAGGED, _SMALL = range(17, 97, 2), range(1, 16)
_SIZES = (_RAGGED, *(range(step, 5 * step, step) for step in (16, 32, 64, 256)), _SMALL)
_INTEGERS = (range(2, 6), _RAGGED, range(16, 65, 16), range(64, 257, 64), range(1, 2), range(2))
_SEVERAL_TILES = range(513, 640, 2)
_MAX_ELEMENTS = 2**25
_MAX_ELEMENTS_AT_ONCE = 2**22
"""Beyond this, several sizes that are each large in turn test as much, in far less time."""
_MAX_LAUNCHER_ELEMENTS, _MAX_WORKSPACE = 2**19, 2**23
_WHOLE_TILES = range(768, 769)
"""The large size for a kernel that takes only multiples of its tile."""
_LARGE_IN_TURN = (_SEVERAL_TILES[0], _WHOLE_TILES[0], 145)
MANY_BATCHES = 67
"""More than the cores of any part, so that some core takes several."""
_DRAWS = 2
_MOST_SATURATED = 0.05
_LEAST_LIVELY = 0.3
"""The least acceptable `Quality.lively`. It is below one half, since ReLU zeroes half a result."""
_SAMPLED = 1 << 16
_USUAL_ACTIVATION, _LARGEST_ACTIVATION = 4, 16
"""Nine in ten of an activation's results aim to be below the first, and must be below the last."""


_OWN_DATA = "run the kernel on data of your own with ascend-run, and compare its results"
_SMALLER_SCALE = "make a constant scale smaller, or pass it as an argument for the check to choose"


class Weakness(NamedTuple):
    criterion: str
    """The one that a result fails."""
    fix: str


class Quality(NamedTuple):
    """What the written elements of one result are like."""

    written: int
    saturated: float
    lively: float
    """The share that is not saturated, and differs from what all-zero inputs give."""
    distinct: int
    enough_distinct: int
    excess: int
    """The powers of two by which an activation's results are too large for its curve to show."""

    def __str__(self) -> str:
        if not self.written:
            return "never written"
        return f"{self.saturated:.0%} saturated, {self.unaffected:.0%} unaffected by the inputs"

    @property
    def unaffected(self) -> float:
        return abs(1 - self.saturated - self.lively)

    @property
    def weakness(self) -> Weakness | None:
        if self.lively < _LEAST_LIVELY and self.saturated >= self.unaffected:
            return Weakness(f"{self.saturated:.0%} of it is saturated", _SMALLER_SCALE)
        if self.lively < _LEAST_LIVELY:
            return Weakness(f"{self.unaffected:.0%} of it is unaffected by the inputs", _OWN_DATA)
        if self.distinct < min(3, self.written):
            criterion = f"the inputs move it to only {self.distinct} of its type's values"
            return Weakness(criterion, _OWN_DATA)
        return None

    @property
    def score(self) -> float:
        return self.lively * min(1, self.distinct / self.enough_distinct) / (1 + self.excess)


class Trial(NamedTuple):
    case: Case
    outcome: Outcome
    qualities: dict[int, Quality]

    @property
    def results(self) -> Results:
        return self.outcome.results

    @property
    def score(self) -> float:
        return sum(each.score for each in self.qualities.values())

    @property
    def excess(self) -> int:
        return max((each.excess for each in self.qualities.values()), default=0)

    @property
    def is_too_large(self) -> bool:
        return any(e.saturated > _MOST_SATURATED or e.excess for e in self.qualities.values())

    @property
    def is_good(self) -> bool:
        qualities = self.qualities.values()
        is_varied = all(not e.weakness and e.distinct >= e.enough_distinct for e in qualities)
        return is_varied and not self.is_too_large


class Sampler:
    """Tries only launches that meet the kernel's requirements. Any fault raises `CompileError`."""

    def __init__(
        self,
        kernel: EntryPoint,
        roles: Roles,
        seed: int,
        report: Report,
        source: func.FuncOp | None,
        chosen: Pins,
    ) -> None:
        """`chosen` holds in all runs but those that try empty, single and large sizes."""
        self.kernel, self._seed, self.report, self._chosen = kernel, seed, report, chosen
        self._roles, self._ties = roles, ties_of(kernel)
        types = source.function_type.outputs if source else ()
        results = zip(kernel.parameters_from(Origin.RESULT), types, strict=False)
        self._masks = {
            e.position for e, type_ in results if getattr(type_, "element_type", type_) == i1
        }
        """The results that can only be 0 or 1, so that no data makes them varied."""
        self._known: list[tuple[CasePlan, Outcome]] = []
        self.longest_seconds = 0.0
        """The processor time of the slowest run so far."""
        self._accepted = self._accepted_plans()
        self.random = self._tuned(*self._first_accepted())

    def weaknesses(self) -> Generator[Problem]:
        for index, quality in self.random.qualities.items():
            # The user may have chosen a size of 0.
            if (weakness := quality.weakness) and self.random.results[index].size:
                yield WEAK_DATA(
                    f"no data was found that tests %{self.kernel.parameters[index].name} well: "
                    f"on the best, {weakness.criterion}",
                    weakness.fix,
                    note="a result that is mostly saturated or constant proves little",
                )

    def cases(self) -> list[Case]:
        """The random case, one with other sizes and integers if there are any, and the edges."""
        kinds = [Data.TIES, Data.EXTREMES, Data.ZEROS]
        operands = zip(self.kernel.parameters, self._roles.meanings, strict=True)
        if any(
            each.pointer and meaning.role is Role.OPERAND and has_infinity(each.pointer.element)
            for each, meaning in operands
        ):
            kinds.append(Data.INFINITIES)
        plan = self.random.case.plan
        edges = [*filter(self._is_launchable, (self._make(replace(plan, data=e)) for e in kinds))]
        trials = [self.random]
        if other := next(self._accepted, None):
            trials.append(self._tuned(*other))
        self._known += [(each.case.plan, each.outcome) for each in trials]
        cases = [*(each.case for each in trials), *edges]
        for choices in self._edge_sizes(plan) if self.kernel.dynamic_sizes else ():
            tied = (replace(each, ties=ties) for each in choices for ties in self._ties)
            case = next(filter(self._is_launchable, map(self._make, tied)), None)
            if case and all(case.sizes != each.sizes for each in cases):
                cases.append(case)
        return cases

    def _edge_sizes(self, plan: CasePlan) -> Generator[list[CasePlan]]:
        """Groups of plans with empty, single and large sizes. One from each group is enough."""
        integers = {at: each for at, each in plan.pinned.items() if not isinstance(at, int)}
        drawn = replace(plan, pinned=integers)
        yield from ([replace(plan, empty=each)] for each in self.kernel.dynamic_sizes)
        yield [replace(each, sizes=range(1, 2)) for each in (drawn, plan)]
        yield from self._large(plan, drawn)

    def outcome(self, case: Case) -> Outcome:
        """What the interpreter makes of a case. The search may have run it already."""
        for plan, outcome in self._known:
            if plan == case.plan:
                return outcome
        start = time.process_time()
        outcome = interpret(self.kernel, case, self.report)
        self.longest_seconds = max(self.longest_seconds, time.process_time() - start)
        return outcome

    def _large(self, plan: CasePlan, drawn: CasePlan) -> list[list[CasePlan]]:
        """Sizes of several tiles: all at once, or else each in turn, if the arrays stay small."""
        names, usual = self.kernel.dynamic_sizes, self.random.case.sizes
        is_launcher = not isinstance(self.kernel, KernelFunction)

        def stays_small(sizes: dict[str, int], most: int = _MAX_ELEMENTS) -> bool:
            growing = (e for e in self.kernel.parameters if str in map(type, e.shape))
            if is_launcher:  # Its reference has many arrays to compute, and not one.
                most = _MAX_LAUNCHER_ELEMENTS
            try:
                is_roomy = workspace_size(self.kernel, sizes) <= _MAX_WORKSPACE
            except Stop:
                return False
            return is_roomy and all(math.prod(e.shape_for(sizes)) <= most for e in growing)

        def in_turn(name: str, sizes: Iterable[int], base: CasePlan) -> list[CasePlan]:
            plans = (replace(base, pinned={**plan.pinned, names.index(name): e}) for e in sizes)
            return [each for each in plans if stays_small(sizes_of(self.kernel, self._roles, each))]

        batches = [each for each in names if each in self._roles.batch_sizes]
        inner, short = [e for e in names if e not in batches], replace(plan, sizes=_SMALL)
        groups = [in_turn(name, [MANY_BATCHES], short) for name in batches]
        at_once = _MAX_ELEMENTS_AT_ONCE if len(set(self._ties[0].values())) > 1 else _MAX_ELEMENTS
        if inner and stays_small(usual | dict.fromkeys(inner, _SEVERAL_TILES[0]), at_once):
            choices = product((drawn, plan), (_SEVERAL_TILES, _WHOLE_TILES))
            return [*groups, [replace(each, sizes=sizes) for each, sizes in choices]]
        return groups + [in_turn(name, _LARGE_IN_TURN, plan) for name in inner]

    def _make(self, plan: CasePlan) -> Case:
        return make_case(self.kernel, self._roles, plan)

    def _has(self, *roles: Role) -> bool:
        """Whether a parameter has one of the roles, and has not had its size estimated."""
        meanings = enumerate(self._roles.meanings)
        return any(e.role in roles and at not in self._roles.exponents for at, e in meanings)

    def _is_launchable(self, case: Case) -> bool:
        return not unmet_requirement(self.kernel, case.arguments, case.sizes)

    def _is_as_chosen(self, case: Case) -> bool:
        """Of two chosen sizes that are tied to each other, a case takes only one."""
        sizes = [*case.sizes.values()]
        return all(sizes[at] == each for at, each in self._chosen.items() if isinstance(at, int))

    def _launches(self) -> Generator[Iterable[CasePlan]]:
        """Groups of plans, from each of which one is enough."""
        has_sizes, has_integers = bool(self.kernel.dynamic_sizes), self._has(Role.INTEGER)
        draws = _DRAWS * (4 if self.kernel.launch_checks else 1) if has_sizes or has_integers else 1
        for sizes, integers in product(
            _SIZES if has_sizes else _SIZES[:1], _INTEGERS if has_integers else _INTEGERS[:1]
        ):
            yield (
                CasePlan(self._seed, sizes, integers, draw, ties=ties)
                for ties, draw in product(self._ties, range(draws))
            )
        usual = CasePlan(self._seed, _SIZES[0], _INTEGERS[0], ties=self._ties[0])
        if not isinstance(self.kernel, KernelFunction):
            yield (replace(usual, pinned=each) for each in self._guesses())
            return
        for least in (17, 1, 0) if self.kernel.launch_checks else ():
            if (pinned := launch_example(self.kernel, least, self._chosen)) is not None:
                yield [replace(usual, pinned=pinned)]

    def _guesses(self) -> Generator[Pins]:
        """A launcher's requirements mostly tie a few sizes to each other, or to their constants."""
        checks = (op for each in (self.kernel, *self.kernel.kernels) for op in each.launch_checks)
        constants = (constant_of(op.result) for op in checks if isinstance(op, arith.ConstantOp))
        sizes = {1, _RAGGED[0]} | {e for e in constants if isinstance(e, int) and 0 < e <= 4096}
        positions = range(len(self.kernel.dynamic_sizes))
        for count in positions:
            for chosen in combinations(positions, count + 1 if count < 3 else len(positions)):
                for size in sorted(sizes, reverse=True):
                    yield dict.fromkeys(chosen, size)

    def _accepted_plans(self) -> Generator[tuple[CasePlan, Results]]:
        """The plans under which the kernel writes something, with its results for zeros."""
        idle: list[tuple[CasePlan, Results]] = []
        found = False
        for group in self._launches():
            for plan in (replace(e, pinned={**e.pinned, **self._chosen}) for e in group):
                case = self._make(replace(plan, data=Data.ZEROS))
                if not (self._is_as_chosen(case) and self._is_launchable(case)):
                    continue
                at_rest, _ = outcome = self.outcome(case)
                self.report.raise_if_failed()
                if all(np.array_equal(case.value(index), each) for index, each in at_rest.items()):
                    idle.append((plan, at_rest))
                    continue
                found = True
                self._known.append((case.plan, outcome))
                yield plan, at_rest
                break
        if not found:
            yield from idle[:1]

    def _first_accepted(self) -> tuple[CasePlan, Results]:
        if accepted := next(self._accepted, None):
            return accepted
        problem = NOTHING_COMPARED(
            "no sizes and integers were found that meet the kernel's requirements",
            "choose others with --size, or run it on arguments of your own with ascend-run",
            *self._what_the_chosen_break(),
        )
        self.report.add(location_of(self.kernel.function), problem)
        raise CompileError(self.report)

    def _what_the_chosen_break(self) -> Generator[Note]:
        """A requirement, if no size is left to the check, so that the choice alone is at fault."""
        if self._chosen and self._chosen.keys() >= set(range(len(self.kernel.dynamic_sizes))):
            case = self._make(CasePlan(self._seed, _SIZES[0], _INTEGERS[0], pinned=self._chosen))
            if stop := unmet_requirement(self.kernel, case.arguments, case.sizes):
                yield Note(location_of(stop.op), stop.problem.message)

    def _tuned(self, plan: CasePlan, at_rest: Results) -> Trial:
        """Moves the scales, where the kernel takes any, and then the operands' amplitude."""

        def attempt(plan: CasePlan) -> Trial:
            case = self._make(plan)
            results, _ = outcome = self.outcome(case)
            self.report.raise_if_failed()
            varied = (each for each in results if each not in self._masks)
            return Trial(
                case, outcome, {e: self._quality(case, e, results, at_rest) for e in varied}
            )

        best = attempt(plan)
        if self._has(Role.SCALE, Role.WORD, Role.FACTOR):
            best = _bisect(best, plan.exponent, lambda at: attempt(replace(plan, exponent=at)))
        scaled = best.case.plan
        return _bisect(best, scaled.level, lambda at: attempt(replace(scaled, level=at)))

    def _quality(self, case: Case, index: int, results: Results, at_rest: Results) -> Quality:
        element = self.kernel.parameters[index].element
        before = filled(cast(Pattern, case.arguments[index]))
        initial, rest, codes = (
            codes_of(each, element) for each in (before, at_rest[index], results[index])
        )
        written = (codes != initial) | (rest != initial)
        changed = written & (codes != rest)
        # Codes that differ may stand for one value, as those of the two zeros do.
        got, idle = (numbers_of(each[changed], element) for each in (codes, rest))
        moved = got[(got != idle) & ~(np.isnan(got) & np.isnan(idle))]
        low, high = extremes(element)
        lively = moved[(moved > low) & (moved < high)]
        count, excess = int(written.sum()), 0
        sample = lively
        if lively.size > _SAMPLED:
            sample = np.random.default_rng(0).choice(lively, _SAMPLED)
        if element.is_float and index in self._roles.activations and sample.size:
            size = float(np.quantile(np.abs(sample), 0.9))
            excess = round(math.log2(size / _USUAL_ACTIVATION)) if size > _LARGEST_ACTIVATION else 0
        return Quality(
            count,
            (moved.size - lively.size) / max(count, 1),
            lively.size / max(count, 1),
            np.unique(sample).size,
            max(1, min(6 if element.bits == 4 else 32, count // 4)),
            excess,
        )


def _bisect(first: Trial, start: int, attempt: Callable[[int], Trial]) -> Trial:
    """Strides out from `start` until the results flip, then halves the gap."""
    trials, at, stride = [first], start, 2
    low, high = start - 80, start + 80
    while not trials[-1].is_good:
        is_too_large = trials[-1].is_too_large
        low, high = (low, at) if is_too_large else (at, high)
        if high - low <= 1:
            return max(trials, key=lambda each: each.score)
        step = min(trials[-1].excess or stride, (high - low) // 2)
        at, stride = at - step if is_too_large else at + step, 2 * stride
        trials.append(attempt(at))
    return trials[-1]
