"""Makes the arguments of one run from a few settings."""

import gc
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple, cast

import numpy as np
from xdsl.dialects.builtin import AnyFloat
from xdsl.ir import SSAValue

from ...codegen.program import Arguments
from ...dialect.constants import Pattern
from ...dialect.diagnostics import Report
from ...dialect.interface import Origin
from ...dialect.kernel import EntryPoint, Parameter
from ...dialect.launch import HOLDS
from ...dialect.launch_plan import Allocated, checked_sizes
from ...dialect.scalars import width_of, wrapped
from ...dialect.target.elements import FP4, Element
from ...dialect.target.quant import SCALE_MASK, Scales
from ...dialect.target.registers import CTRL_AT_LAUNCH, join_ctrl
from ...interpreter.numerics import dtype_of, pack_config
from ...interpreter.simulation import run_kernel
from ...interpreter.timing.given import integers_of
from ..api.arrays import BAD_DATA, check_known_sizes, from_bytes, without_gaps
from ..api.preparation import Value, factor_values, supplied_value
from .draws import drawn
from .magnitudes import Goal, Magnitude, nearest_exponents
from .purposes import Purpose
from .roles import USUAL_EXPONENT, Meaning, Role, Roles
from .tables import entries_within
from .tied_sizes import Ties
from .values import Bytes, Numbers, bytes_of, exponent_limits, extremes, numbers_of

Pins = Mapping[SSAValue | int, int]
"""Integer arguments, and dynamic sizes by position, that are not drawn."""
Results = dict[int, Bytes]
"""The bytes of each written argument after a run, by its position."""

# Arrays repeat, to keep a program small, after a prime count of elements that no stride shares.
_PERIOD, _RESULT_PERIOD = 65521, 251
_LARGE_RUN = 1 << 25
_BLOCK_SPREAD, _EXTREME_BLOCK_SPREAD = 1, 12
"""The powers of two by which MX scales stray from their middle. A small one keeps sums exact."""
_EXACT_SUM = 1 << 22
"""Sums of products up to this, and a bias, stay within the 24 bits of a float."""


class Data(Enum):
    RANDOM = "random"
    TIES = "ties"
    EXTREMES = "extremes"
    ZEROS = "zeros"
    INFINITIES = "infinities"


@dataclass(frozen=True)
class CasePlan:
    seed: int
    sizes: range
    integers: range
    """The ranges from which dynamic sizes and other integers are drawn."""
    draw: int = 0
    """Another number here draws other sizes and integers from the same ranges."""
    level: int = 0
    """The operands' amplitude: each step doubles their products."""
    exponent: int = USUAL_EXPONENT
    """Scales are near this power of two."""
    data: Data = Data.RANDOM
    empty: str | None = None
    """A dynamic size that is 0."""
    pinned: Pins = field(default_factory=dict[SSAValue | int, int])
    ties: Ties = field(default_factory=dict[str, str])


class Case(NamedTuple):
    plan: CasePlan
    arguments: Arguments
    """The value of each parameter."""
    sizes: dict[str, int]

    def fresh_arguments(self) -> list[Value]:
        return [self.value(index) for index in range(len(self.arguments))]

    def shape(self, parameter: Parameter) -> tuple[int, ...]:
        return parameter.shape_for(self.sizes)

    def value(self, index: int) -> Value:
        argument = self.arguments[index]
        return filled(argument) if isinstance(argument, Pattern) else argument

    def given(self, parameter: Parameter) -> Any:
        """The argument as a user would give it: a fresh, shaped and typed array, or a number."""
        value = self.value(parameter.position)
        return self.array(parameter, value) if isinstance(value, np.ndarray) else value

    def array(self, parameter: Parameter, memory: Bytes) -> Any:
        """The shaped and typed array that a parameter's memory holds."""
        shape = self.shape(parameter)
        return from_bytes(without_gaps(memory, parameter, shape), parameter, shape)

    def prepared(self, kernel: EntryPoint) -> Results:
        """The values that the emitted host code has to prepare."""
        indices = (each.position for each in kernel.parameters_from(Origin.PREPARED))
        values = {index: self.value(index) for index in indices}
        return {
            index: each if isinstance(each, np.ndarray) else np.array([each], "<f4").view(np.uint8)
            for index, each in values.items()
        }


def filled(pattern: Pattern) -> Bytes:
    copies = -(-pattern.size // max(len(pattern.data), 1))
    return np.tile(np.frombuffer(pattern.data, np.uint8), copies)[: pattern.size]


class Outcome(NamedTuple):
    results: Results
    temporaries: Mapping[Allocated, Bytes]
    """Those of a launcher's temporaries that hold a value of its source."""


def interpret(kernel: EntryPoint, case: Case, report: Report) -> Outcome:
    arguments = case.fresh_arguments()
    temporaries = run_kernel(kernel, arguments, case.sizes, report)
    if sum(each.size for each in case.arguments if isinstance(each, Pattern)) > _LARGE_RUN:
        gc.collect()  # A finished run holds its arrays in reference cycles.
    results = {
        index: each
        for index, each in enumerate(arguments)
        if kernel.parameters[index].is_written and isinstance(each, np.ndarray)
    }
    held = {e: data for e, data in temporaries.items() if HOLDS in e.temporary.op.attributes}
    return Outcome(results, held)


def pins_for(kernel: EntryPoint, given: Mapping[str, object]) -> Pins:
    """Refuses an unknown name, and sizes that make an array too large to simulate."""
    own, names = kernel.parameters_from(Origin.OWN), kernel.dynamic_sizes
    integers = {each.name: each.value for each in integers_of(kernel) if each in own}
    sizes = checked_sizes(kernel, given, integers, BAD_DATA)
    check_known_sizes(kernel, sizes)
    return {names.index(e) if e in names else integers[e]: size for e, size in sizes.items()}


def sizes_of(kernel: EntryPoint, roles: Roles, plan: CasePlan) -> dict[str, int]:
    names = kernel.dynamic_sizes
    # Sizes differ where they can, so that mixing two up shows.
    order = np.random.default_rng([plan.seed, plan.draw]).permutation(plan.sizes)
    sizes = dict(zip(names, np.resize(order, len(names)).tolist(), strict=True))
    for at, name in enumerate(each for each in names if each in roles.batch_sizes):
        sizes[name] = min(sizes[name], 2 + (at + plan.draw) % 2)
    fixed = {names[at]: size for at, size in plan.pinned.items() if isinstance(at, int)}
    fixed |= {plan.empty: 0} if plan.empty else {}
    sizes |= {plan.ties.get(name, name): size for name, size in fixed.items()}
    return {each: sizes[plan.ties.get(each, each)] for each in names}


def make_case(kernel: EntryPoint, roles: Roles, plan: CasePlan) -> Case:
    return _Maker(kernel, roles, plan).case


class _Maker:
    def __init__(self, kernel: EntryPoint, roles: Roles, plan: CasePlan) -> None:
        self._kernel, self._roles, self._plan = kernel, roles, plan
        arguments: list[Pattern | int | float] = []
        self.case = Case(plan, arguments, sizes_of(kernel, roles, plan))
        self._counts = [each.span(self.case.shape(each)) for each in kernel.parameters]
        self._operands = {
            index: each.pointer.element
            for index, each in enumerate(kernel.parameters)
            if each.pointer and roles.meanings[index].role is Role.OPERAND
        }
        # No sum has more terms than an operand has elements.
        self._terms = max([1, *(self._counts[each] for each in self._operands)])
        self._exponents = self._factor_exponents()
        # One at a time, since a prepared argument is made from those before it.
        for index, parameter in enumerate(kernel.parameters):
            arguments.append(self._argument(index, parameter))

    def _argument(self, index: int, parameter: Parameter) -> Pattern | int | float:
        meaning, plan = self._roles.meanings[index], self._plan
        self._random = np.random.default_rng([plan.seed, plan.draw, index])
        self._exponent = self._roles.exponents.get(index)
        if parameter.origin is Origin.CONSTANT:
            return parameter.pattern
        if meaning.role is Role.SUPPLIED:
            supplied = supplied_value(self._kernel, parameter, self.case.value)
            is_array = isinstance(supplied, np.ndarray)
            return Pattern(supplied.tobytes(), supplied.size) if is_array else supplied
        if meaning.role is Role.FACTOR:
            factors = self._factors(parameter)
            return (
                Pattern(factors.tobytes(), factors.nbytes) if parameter.pointer else factors.item()
            )
        if parameter.pointer is None:
            value = plan.pinned.get(parameter.value, self._scalar(meaning, parameter))
            if isinstance(value, float):
                return value
            return wrapped(value, width_of(parameter.value.type))
        element = parameter.pointer.element
        size = element.bytes(self._counts[index])
        period = _RESULT_PERIOD if meaning.role is Role.RESULT else _PERIOD
        count = max(1, min(self._counts[index], period * (2 if element.bits == 4 else 1)))
        match meaning.role:
            case Role.OPERAND:
                data = bytes_of(self._operand(index, element, count), element)
            case Role.SETTING:
                data = bytes_of(self._drawn(meaning, element, count), element)
            case Role.BLOCK_SCALE:
                data = bytes_of(self._block_scales(count), element)
            case Role.BIAS:
                data = bytes_of(self._bias(element, count), element)
            case Role.RESULT:
                data = bytes_of(self._random.integers(1, 8, count), element)
            case Role.WORD | Role.SCALE:
                data = self._settings(meaning, count).tobytes()
            case _:
                data = bytes_of(self._settings(meaning, count), element)
        return Pattern(data[:size], size)

    def _scalar(self, meaning: Meaning, parameter: Parameter) -> int | float:
        if meaning.purpose is None:
            return self._settings(meaning, 1)[0].item()
        if isinstance(parameter.value.type, AnyFloat):
            return float(
                self._drawn(meaning, Element.F32, 1).astype(dtype_of(parameter.element))[0]
            )
        return self._drawn(meaning, Element.INT32, 1).item()

    def _drawn(self, meaning: Meaning, element: Element, count: int) -> Numbers:
        purpose, is_coarse = cast(Purpose, meaning.purpose), self._plan.data is Data.TIES
        level, exponent = self._plan.level, self._exponent or 0
        return drawn(purpose, element, count, self._random, level, is_coarse, exponent)

    def _settings(self, meaning: Meaning, count: int) -> Numbers:
        match meaning.role:
            case Role.SCALE:
                return self._scales(count, fitted=not self._roles.takes_any_scale)
            case Role.WORD:
                words = pack_config(
                    self._scales(count, fitted=True), self._offsets(count), self._roles.signed
                )
                return np.asarray(words)
            case Role.OFFSET:
                return self._offsets(count)
            case Role.SIGN:
                return np.full(count, int(self._roles.signed))
            case Role.CTRL:
                return np.full(count, join_ctrl(CTRL_AT_LAUNCH))
            case _:
                legal, wanted = meaning.legal, self._plan.integers
                if meaning.limits:
                    legal = entries_within(meaning.limits, self.case.sizes, wanted.stop)
                choices = [each for each in wanted if legal is None or each in legal]
                return self._random.choice(choices or list((legal or wanted)[:8]), count)

    def _scales(self, count: int, *, fitted: bool) -> Numbers:
        fractions = self._random.uniform(0.75, 1.5, count)
        if self._plan.data is Data.TIES:
            fractions = np.ones(count)
        exponent = self._plan.exponent if self._exponent is None else self._float_exponent()
        scales = np.ldexp(fractions, exponent).astype(np.float32)
        return (
            (scales.view(np.uint32) & np.uint32(SCALE_MASK)).view(np.float32) if fitted else scales
        )

    def _block_scales(self, count: int) -> Numbers:
        """Powers of two that differ from block to block. They give fp4 its amplitude."""
        plan = self._plan
        spread = _EXTREME_BLOCK_SPREAD if plan.data is Data.EXTREMES else _BLOCK_SPREAD
        middle = plan.level // 2 - 2 if set(FP4) & set(self._operands.values()) else 0
        return np.ldexp(1.0, middle + self._random.integers(-spread, spread + 1, count))

    def _factor_exponents(self) -> dict[int, int]:
        """The powers of two nearest 1 that bring each host expression to the planned exponent."""
        kernel = self._kernel
        own = [at for at, each in enumerate(self._roles.meanings) if each.role is Role.FACTOR]
        goals: list[Goal] = []
        for prepared in kernel.parameters_from(Origin.PREPARED) if own else ():
            expression = prepared.host_expression
            exponent, powers = -float(self._plan.exponent), dict.fromkeys(own, 0.0)
            for power, factors in ((1, expression.times), (-1, expression.over)):
                for factor in factors:
                    if isinstance(factor, int) and factor in own:
                        powers[factor] += power
                    else:
                        values = factor_values(kernel, factor, self.case.value)
                        exponent += power * float(np.median(np.frexp(values)[1] - 1))
            goals.append(Goal(Magnitude(exponent, powers)))
        limits = {at: exponent_limits(kernel.parameters[at].element) for at in own}
        return nearest_exponents(goals, limits)

    def _factors(self, parameter: Parameter) -> Numbers:
        """Factors with every mantissa bit in use, so that the scale has to be fitted."""
        prepared = self._kernel.parameters_from(Origin.PREPARED)
        is_exact = any(each.host_expression.scales is Scales.EXACT for each in prepared)
        fractions = self._random.uniform(0.75, 1.35, parameter.length)
        if is_exact or self._plan.data is Data.TIES:
            fractions = np.ones(parameter.length)
        factors = np.ldexp(fractions, self._exponents[parameter.position])
        return factors.astype(dtype_of(parameter.element))

    def _offsets(self, count: int) -> Numbers:
        offsets = self._random.choice([-3, -2, -1, 1, 2, 3], count)
        return (offsets + (0 if self._roles.signed else 128)) * self._roles.uses_offset

    def _grid(self, index: int) -> tuple[float, float]:
        """An operand is a whole number of steps. Gives the most steps, and the step."""
        element, plan = self._operands[index], self._plan
        exponent = (plan.level + list(self._operands).index(index) % 2) // 2
        is_coarse = plan.data is Data.TIES
        if not element.is_float:
            amplitude = max(0.6, math.ldexp(min(extremes(element)[1], 1 << 30), min(exponent, 0)))
            step = 1 << max(0, int(amplitude).bit_length() - 3) if is_coarse else 1
            return amplitude // step if step > 1 else amplitude, step
        steps = min(8 if is_coarse else 64, max(1, math.isqrt(_EXACT_SUM // self._terms)))
        low, high = exponent_limits(element)
        return steps, math.ldexp(1, min(max(exponent + 2, low), high) - steps.bit_length())

    def _operand(self, index: int, element: Element, count: int) -> Numbers:
        low, high = extremes(element)
        data = self._plan.data
        if data is Data.ZEROS:
            return np.zeros(count)
        if data is Data.EXTREMES and (element.is_float or element.bits < 64):
            numbers = self._random.choice([low, high], count)
            # Runs of one value give the largest sums.
            numbers[: count // 8], numbers[count - count // 8 :] = low, high
            return numbers
        if element in FP4:
            return numbers_of(self._random.integers(0, 16, count, np.uint8), element)
        if (meaning := self._roles.meanings[index]).purpose:
            numbers = self._drawn(meaning, element, count)
        elif meaning.bypasses_cube and element.is_float:
            numbers = self._vector_floats(element, count)
        elif meaning.bypasses_cube and self._roles.multiplies and element is Element.INT32:
            numbers = self._bias(element, count)  # Its full range would drown the sums.
        else:
            numbers = self._multiples(*self._grid(index), count)
        if data is Data.INFINITIES and has_infinity(element):
            numbers[self._random.integers(count, size=2)] = np.inf, -np.inf
            if meaning.purpose:  # A whole function may compare, and so drop or keep a NaN.
                numbers[self._random.integers(count)] = np.nan
        return numbers if low else np.abs(numbers)

    def _float_exponent(self) -> int:
        """The size of a float for vector code. A sum falls with the level, so its scales stay."""
        level = self._plan.level
        if self._exponent is not None and self._roles.multiplies:
            level = max(level, 0)
        return (self._exponent or 0) + level // 2

    def _vector_floats(self, element: Element, count: int) -> Numbers:
        """Floats of both signs, and never 0, which as a factor would hide all that it meets."""
        if self._plan.data is Data.TIES:
            sizes = self._random.integers(1, 8, count) / 4
        else:
            sizes = self._random.uniform(1 / 2 if self._roles.multiplies else 1 / 16, 2, count)
        low, high = exponent_limits(element)
        signs = self._random.choice([-1, 1], count)
        return np.ldexp(sizes * signs, min(max(self._float_exponent(), low), high - 1))

    def _bias(self, element: Element, count: int) -> Numbers:
        """A bias about as large as one term of the sum, and on the terms' grid."""
        factors = (e for e in self._operands if not self._roles.meanings[e].bypasses_cube)
        grids = [*map(self._grid, factors)] or [(8.0, 1.0)]
        (first, first_step), (second, second_step) = (grids * 2)[:2]
        steps = 0 if self._plan.data is Data.ZEROS else max(2, min(first * second, 1 << 20))
        numbers = self._multiples(steps, first_step * second_step, count)
        return numbers.clip(*extremes(element))

    def _multiples(self, steps: float, step: float, count: int) -> Numbers:
        # Adding zero turns -0 into 0.
        return np.rint(self._random.uniform(-steps, steps, count)) * step + 0.0


def has_infinity(element: Element) -> bool:
    return element.is_float and element is not Element.E4M3 and element not in FP4
