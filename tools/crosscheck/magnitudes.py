"""Estimates how large a kernel's values are, to choose the floats that its vector code takes.

Each value is estimated as a power of two times a product of the floats that are free to choose.
The inputs of exp, erf and tanh should be near 1, addends alike, and results well within their type.
Those goals are linear in the floats' exponents. A poor estimate only costs the search some trials.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np
from xdsl.dialects import memref
from xdsl.ir import Operation, OpResult, SSAValue

from ...dialect.analysis.slicing import roots
from ...dialect.arguments import constant_of
from ...dialect.kernel import EntryPoint, KernelFunction, Parameter
from ...dialect.ops import InstructionOp
from ...dialect.target.elements import Element
from ...dialect.target.instructions.copy_out import CopyL0c
from ...dialect.target.instructions.multiply import Mmad
from ...dialect.target.quant import Scaling
from ...dialect.vector.op import VectorOp
from .purposes import TYPICAL_SIZE

_CURVES = ("exp", "erf", "tanh")
"""Far from 1, each of these is as good as constant or linear."""
_POWERS = {"mulf": (1, 1), "muli": (1, 1), "divf": (1, -1), "sqrt": (0.5,), "rsqrt": (-0.5,)}
_ALIKE = ("add", "sub", "max", "min", "select", "clamp")
"""The ops whose result is about as large as each operand, by how their names start."""
_UNCHANGED = ("ext", "trunc", "sitofp", "uitofp", "fpto", "neg", "abs", "round", "ceil", "floor")
_RESULT_WEIGHT = 0.25
"""A result's size matters less than the other goals."""


class Magnitude(NamedTuple):
    """Two to the `exponent`, times a power of each free parameter, by its position."""

    exponent: float
    powers: Mapping[int, float] = {}


class Goal(NamedTuple):
    ratio: Magnitude
    """What should be near 1."""
    weight: float = 1


def _product(factors: Iterable[tuple[Magnitude | None, float]]) -> Magnitude | None:
    exponent, powers = 0.0, dict[int, float]()
    for factor, power in factors:
        if factor is None:
            return None
        exponent += power * factor.exponent
        for at, each in factor.powers.items():
            powers[at] = powers.get(at, 0) + power * each
    return Magnitude(exponent, {at: each for at, each in powers.items() if each})


def integer_exponent(element: Element) -> int:
    """The power of two of a typical integer. Those wider than 8 bits are taken for biases."""
    return min(element.bits - 2, 11)


class Estimate:
    """Follows the `given` magnitudes of an entry point's parameters through all of its launches."""

    def __init__(self, entry: EntryPoint, given: Mapping[int, Magnitude | None]) -> None:
        self.goals: list[Goal] = []
        self._values: dict[SSAValue, Magnitude | None] = {
            entry.parameters[at].value: each for at, each in given.items()
        }
        self._curved: set[SSAValue] = set()
        for launch in entry.launches:
            outer = (e.value if isinstance(e, Parameter) else e for e in launch.arguments)
            pairs = [*zip((e.value for e in launch.kernel.parameters), outer, strict=True)]
            for inner, passed in pairs:
                self._copy([inner], [passed])
            self._follow(launch.kernel)
            for inner, passed in pairs:
                self._copy([passed], [inner])
        for each in entry.outputs:
            if each.element.is_float:
                self._want(self._values.get(each.value), weight=_RESULT_WEIGHT)
        self.activations = {e.position for e in entry.outputs if e.value in self._curved}
        """The results that come from exp, erf or tanh, with no matmul after it."""

    def _follow(self, kernel: KernelFunction) -> None:
        for op in kernel.walk():
            if isinstance(op, VectorOp):
                self._follow_vector(op)
            elif isinstance(op, InstructionOp):
                names = (each.name for each in op.instruction.pointers)
                arrays = [roots(cast(SSAValue, op.arguments[each])) for each in names]
                if issubclass(op.instruction, Mmad):
                    factors = [(self._held(each), 1.0) for each in arrays[1:3]]
                    terms = Magnitude(math.log2(_terms_of(kernel)))
                    self._store(arrays[0], _product([*factors, (terms, 0.5)]))
                elif op.instruction is CopyL0c and _is_scaled(op):
                    self._store(arrays[0], None)
                elif len(arrays) == 2:
                    self._copy(*arrays)

    def _follow_vector(self, op: VectorOp) -> None:
        block = op.body.block
        self._values.update(zip(block.args, map(self._of, op.input_values), strict=True))
        is_curved = any(_stem(each) in _CURVES for each in block.ops) or any(
            roots(each) & self._curved for each in op.input_values
        )
        *body, end = block.ops
        for each in body:
            self._values[each.results[0]] = self._result(each)
        for output, value in zip(op.outputs, end.operands, strict=True):
            magnitude = None if output.reduction == "sum" else self._of(value)
            element = cast(Element, output.element)
            if not element.is_float and element.bits <= 8:
                codes = Magnitude(integer_exponent(element) - 1)
                self._want(magnitude, codes, _RESULT_WEIGHT)
                magnitude = codes
            self._store(roots(output.value), magnitude, is_curved)

    def _of(self, value: SSAValue) -> Magnitude | None:
        """The magnitude of an array's elements or of a scalar, if there is an estimate."""
        if value in self._values:
            return self._values[value]
        if isinstance(number := constant_of(value), int | float):
            return Magnitude(math.log2(abs(number))) if 0 < abs(number) < math.inf else None
        if (origins := roots(value)) != {value}:
            return self._held(origins)
        return self._result(value.op) if isinstance(value, OpResult) else None

    def _result(self, op: Operation) -> Magnitude | None:
        if isinstance(op, memref.LoadOp):
            return self._of(op.memref)
        stem, operands = _stem(op), op.operands
        if stem == "constant":
            return self._of(op.results[0])
        if stem in _CURVES:
            self._want(self._of(operands[0]))
            return Magnitude(0)
        if stem in _POWERS:
            return _product(zip(map(self._of, operands), _POWERS[stem], strict=True))
        if stem == "fma":
            product = _product((self._of(each), 1) for each in operands[:2])
            return self._alike([product, self._of(operands[2])])
        if stem.startswith(_ALIKE):
            # A constant here is a bound, an epsilon or a fill, and says nothing about the others.
            addends = (e for e in operands[stem == "select" :] if constant_of(e) is None)
            return self._alike(map(self._of, addends))
        return self._of(operands[0]) if stem.startswith(_UNCHANGED) else None

    def _alike(self, addends: Iterable[Magnitude | None]) -> Magnitude | None:
        known = [each for each in addends if each is not None]
        if not (free := [each for each in known if each.powers]):
            return max(known, key=lambda each: each.exponent, default=None)
        first, *others = sorted(free, key=lambda each: sum(map(abs, each.powers.values())))
        for each in others:
            if each.powers.keys() != first.powers.keys():  # Else they are terms of a polynomial.
                self._want(each, first)
        return first

    def _want(
        self, magnitude: Magnitude | None, near: Magnitude | None = None, weight: float = 1
    ) -> None:
        ratio = _product([(magnitude, 1), (near or Magnitude(0), -1)])
        if ratio and ratio.powers and (goal := Goal(ratio, weight)) not in self.goals:
            self.goals.append(goal)

    def _held(self, arrays: Iterable[SSAValue]) -> Magnitude | None:
        """Of several arrays that a pointer may lead to, any one stands for all."""
        known = filter(None, map(self._values.get, arrays))
        return max(known, key=lambda each: (each.exponent, sorted(each.powers)), default=None)

    def _copy(self, targets: Iterable[SSAValue], sources: Collection[SSAValue]) -> None:
        self._store(targets, self._held(sources), not self._curved.isdisjoint(sources))

    def _store(
        self, targets: Iterable[SSAValue], magnitude: Magnitude | None, is_curved: bool = False
    ) -> None:
        for each in targets:
            self._values[each] = magnitude
            (self._curved.add if is_curved else self._curved.discard)(each)


def _stem(op: Operation) -> str:
    return op.name.rpartition(".")[2]


def _is_scaled(op: InstructionOp) -> bool:
    return cast(CopyL0c, op.known_call()).quant_pre_mode.scaling is not Scaling.NONE


def _terms_of(kernel: KernelFunction) -> float:
    """About K, since the two largest inputs have M K and K N elements, and the result M N."""

    def largest(parameters: Iterable[Parameter]) -> list[int]:
        shapes = ([e if isinstance(e, int) else TYPICAL_SIZE for e in p.shape] for p in parameters)
        return sorted((max(math.prod(each), 1) for each in shapes), reverse=True)

    inputs = largest(each for each in kernel.parameters if not each.is_written)
    outputs = largest(each for each in kernel.parameters if each.is_written)
    return max(1, math.sqrt(math.prod(inputs[:2]) / math.prod(outputs[:1])))


def nearest_exponents(
    goals: Sequence[Goal], limits: Mapping[int, tuple[int, int]]
) -> dict[int, int]:
    """The exponents nearest 0 that best meet the goals, for the parameters that have `limits`."""
    powers = np.array([[e.weight * e.ratio.powers.get(at, 0) for at in limits] for e in goals])
    powers = powers.reshape(len(goals), len(limits))
    wanted = np.array([-each.weight * each.ratio.exponent for each in goals], float)
    exponents: dict[int, int] = {}
    # Each takes up what the rounding and the range of those before it left over.
    for column, (index, (low, high)) in enumerate(limits.items()):
        best = np.linalg.lstsq(powers[:, column:], wanted, rcond=None)[0][0]
        exponents[index] = min(max(round(float(best)), low), high)
        wanted -= powers[:, column] * exponents[index]
    return exponents
