"""Brings a chain of scalar ops to the copy-out's form, or raises `BeyondCopyOut`.

That form is `saturate(round(relu(sum + bias) * scale) + offset)`. Each step is folded into it
only where the two are equal, or differ by a rounding that `Roundings` then knows of.
"""

import math
from enum import Enum, auto
from typing import cast

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Operation

from ...dialect.attributes import element_of
from ...dialect.interface import FACTOR_ELEMENTS
from ...dialect.target.elements import Element
from .clamps import Clamp
from .columns import Columns, Factor, inverted, rounded
from .operands import WIDENINGS
from .precision import EXACT_IN_F32, Roundings
from .scale import Bias, Scale
from .steps import Step
from .terms import Apply, BeyondCopyOut, Term, bits_of

_MAX_OFFSET = 1 << 16
_EXACT_FRACTION_BITS = 14
"""An f32 holds any number below 1024 that has this many fraction bits."""


class Phase(Enum):
    SUM = auto()
    """The value is still an integer, with no scale."""
    REAL = auto()
    ROUNDED = auto()


class Epilogue:
    def __init__(
        self, accumulator: Element, largest_sum: float, columns: Columns, roundings: Roundings
    ) -> None:
        self.accumulator, self.columns, self.roundings = accumulator, columns, roundings
        self.bias, self.scale, self.bounds = Bias(), Scale(), Clamp()
        self.relu = False
        self.is_integer = accumulator is Element.INT32
        self._largest_sum = largest_sum
        self._phase = Phase.SUM if self.is_integer else Phase.REAL
        self._multiplications = 0
        self.rounding: Step | None = None
        self.early_offset: Step | None = None
        self._narrow: Term | None = None
        """A rounded value in a 16-bit float, which is exact only up to 256."""
        self.direct: Term | None = None
        """A conversion of the sum to bf16 with no f32 in between."""
        self.is_finite = False
        """Whether the source clamps a float result to the finite range of its type."""
        self.may_wrap = False
        """Whether an offset is added to an integer that has no clamp yet."""
        self.scalings: list[list[Factor]] = []
        """The scale so far, at each point where the source rounds the scaled sum."""
        self._later: list[Step] = []

    def follow(self, steps: list[Step]) -> None:
        for position, step in enumerate(steps):
            self._later = steps[position + 1 :]
            self._step(step)

    def start_as_float(self) -> None:
        self._phase = Phase.REAL

    @property
    def sum_is_exact(self) -> bool:
        """Whether f32 holds every sum."""
        return not self.is_integer or self.reach <= EXACT_IN_F32

    @property
    def reach(self) -> float:
        """The largest magnitude of an integer sum with its bias."""
        bias = self.bias.value or [0]
        largest: float = max(max(bias), -min(bias)) if isinstance(bias, list) else math.inf
        return self._largest_sum + largest

    def _step(self, step: Step) -> None:
        term, other = step.term, cast(Term, step.other)
        match step.name:
            case "add" | "sub":
                self._add(step, other, 1 if step.name == "add" else -1)
            case "mulf" | "divf":
                factors = self.columns.factors(other, self.roundings.regrouped)
                self.multiply(factors, term, step.name == "divf")
            case "negf":
                self.multiply([Factor([-1.0])], term, False)
            case "max" | "min" | "maxu" | "minu":
                self._clamp(step, other)
            case "convert":
                self._convert(term)
            case "roundeven":
                self._round(step)
            case "fptosi" | "fptoui" if self._phase is Phase.ROUNDED or self._is_whole:
                self._round(step)
                self._require_range(term, step.name == "fptosi")
            case "sitofp" | "uitofp" | "extsi" | "extui":
                self._require_range(step.input, "si" in step.name)
                if step.name.endswith("fp"):
                    self._to_float(term)
            case "trunci":
                self._truncate(step)
            case "retype" if all(isinstance(e.type, IntegerType) for e in (term, step.input)):
                if bits_of(term) != bits_of(step.input):
                    raise BeyondCopyOut
            case _:
                raise BeyondCopyOut

    @property
    def _is_whole(self) -> bool:
        return self.is_integer and all(e.value in ([1.0], [-1.0]) for e in self.scale.factors)

    @property
    def _rounds_next(self) -> bool:
        """Whether a rounding to integers comes before any further scale."""
        names = (each.name for each in self._later if each.name in ("roundeven", "mulf", "divf"))
        return next(names, None) == "roundeven"

    def _add(self, step: Step, other: Term, sign: int) -> None:
        term, number = step.term, self.columns.number(other)
        if number == 0:
            return
        if self._phase is Phase.ROUNDED or (self._phase is Phase.SUM and not self.bounds.is_open):
            self._round(step)
            self._shift(term, number and number * sign)
        elif (
            number is not None
            and (self.scale.factors or self.is_integer or not self.bounds.is_open)
            and self._rounds_next
            and self._phase is Phase.REAL
        ):
            self._shift_early(step, number * sign)
        else:
            self.add_bias(other, sign, term)

    def _shift(self, term: Term, offset: float | None) -> None:
        is_small = offset is not None and abs(offset) <= _MAX_OFFSET and offset % 1 == 0
        if not is_small or self._narrow:
            raise BeyondCopyOut
        end = self.bounds.high if cast(float, offset) > 0 else self.bounds.low
        self.may_wrap |= isinstance(term.type, IntegerType) and math.isinf(end)
        self.bounds.shift(int(cast(float, offset)))
        self._note_narrow(term)

    def _note_narrow(self, term: Term) -> None:
        if not isinstance(term.type, IntegerType) and bits_of(term) < 32:
            if bits_of(term) < 16:
                raise BeyondCopyOut
            self._narrow = term
            self.bounds.map(lambda each: rounded(each, term.type))

    def _shift_early(self, step: Step, offset: float) -> None:
        """Folds an offset that precedes the rounding, if it adds exactly and keeps ties."""
        is_exact = self.is_integer and not self.scale.arguments and bits_of(step.term) >= 32
        scales = self.scale.constant
        bits = 0 if offset % 2 else _EXACT_FRACTION_BITS
        if not (is_exact and offset % 1 == 0 and all(e * 2**bits % 1 == 0 for e in scales)):
            raise BeyondCopyOut
        self._shift(step.term, offset)
        self.early_offset = step

    def add_bias(self, bias: Term, sign: int, user: Term) -> None:
        op = user.op
        if self.columns.number(bias) == 0:
            return
        if self.relu or not self.bounds.is_open or self.early_offset:
            raise BeyondCopyOut
        if self._phase is Phase.REAL:
            if self.is_integer or self.scale.factors:
                bias = self._integer_bias(bias, op)
            self.roundings.skip_pending()
            self.roundings.add(user)
        if values := self.columns.numbers(bias):
            self.bias.add([each * sign for each in values], op)
            return
        while isinstance(bias, Apply) and (
            bias.name in WIDENINGS
            or (bias.name == "arith.subi" and self.columns.number(bias.operands[1]) == 0)
        ):
            bias = bias.operands[0]
        argument, per_column = self.columns.argument(bias)
        types = (Element.INT32,) if self.is_integer else FACTOR_ELEMENTS
        wraps = self._phase is Phase.SUM and bits_of(user) != 32
        if element_of(bias.type) not in types or not per_column or sign < 0 or wraps:
            raise BeyondCopyOut
        self.bias.add(argument, op)

    def _integer_bias(self, bias: Term, op: Operation) -> Term:
        """The integers of a bias that has the matmul's scale, so that they can join the sum."""
        parts: list[tuple[Term, Term | None]] = [(bias, None)]
        if isinstance(bias, Apply) and bias.name == "arith.mulf":
            parts = [(bias.operands[0], bias.operands[1]), (bias.operands[1], bias.operands[0])]
        for whole, factor in parts if self.is_integer else ():
            if isinstance(whole, Apply) and whole.name == "arith.sitofp":
                scale = Scale(self.columns.factors(factor, []) if factor else [])
                if scale.equals(self.scale):
                    what = "adds the bias as a float, where the kernel adds it to the integer sum"
                    self.roundings.skipped.setdefault(op, what)
                    return whole.operands[0]
        raise BeyondCopyOut

    def multiply(self, factors: list[Factor], term: Term, divides: bool) -> None:
        op, roundings = term.op, self.roundings
        if self._phase is Phase.ROUNDED or self.early_offset:
            raise BeyondCopyOut
        first, is_exact = factors[0].value, all(each.is_exact for each in factors)
        if len(factors) == 1 and isinstance(first, list) and len(first) == 1 and first[0] > 0:
            by = first[0]
            self.bounds.map(lambda each: rounded(each / by if divides else each * by, term.type))
        elif self.bounds.is_relu:
            self.take_relu()
            self.bounds = Clamp()
        elif not self.bounds.is_open:
            raise BeyondCopyOut
        # bf16 has the exponents of f32, so a power of two commutes with a rounding to it.
        if self.direct or not (is_exact and all(str(e.type) == "bf16" for e in roundings.pending)):
            roundings.skip_pending()
            self.direct = None
        if roundings.pending:
            self.scalings.append([*self.scale.factors])
        roundings.add(term)
        if not is_exact:
            self._multiplications += 1
            roundings.regrouped += [op] * (divides or self._multiplications > 1)
        if self.scale.source is None or (not is_exact and self._multiplications == 1):
            self.scale.source = op
        self.scale.factors += inverted(factors) if divides else factors
        self.scalings.append([*self.scale.factors])

    def _clamp(self, step: Step, other: Term) -> None:
        term, limit = step.term, self.columns.number(other)
        if limit is None or limit != limit:
            raise BeyondCopyOut
        if isinstance(term.type, IntegerType):
            self._require_range(term, not step.name.endswith("u"))
            limit = limit % (1 << bits_of(term)) if step.name.endswith("u") else limit
        (self.bounds.at_least if "max" in step.name else self.bounds.at_most)(limit)

    def _convert(self, term: Apply) -> None:
        if term.name == "arith.extf":
            return
        if self._phase is Phase.ROUNDED:
            self._note_narrow(term)
            return
        self.bounds.map(lambda each: rounded(each, term.type))
        self.roundings.add(term)

    def _to_float(self, term: Term) -> None:
        if self._phase is Phase.ROUNDED:
            self._note_narrow(term)
            return
        self._phase = Phase.REAL
        self.bounds.map(lambda each: rounded(float(each), term.type))
        self.roundings.add(term)
        if str(term.type) == "bf16" and not self.sum_is_exact:
            self.direct = term

    def _round(self, step: Step) -> None:
        if self._phase is not Phase.ROUNDED:
            self._phase, self.rounding = Phase.ROUNDED, step
            self.roundings.skip_pending()
            self.bounds.map(round)

    def _truncate(self, step: Step) -> None:
        if bits_of(step.term) < 32:
            self._round(step)
            self._require_range(step.term, self.bounds.high < 1 << bits_of(step.term) - 1)

    def _require_range(self, typed: Term, signed: bool) -> None:
        """Requires the value to fit its integer type. 32 bits are assumed not to overflow."""
        bounds, bits = self.bounds, bits_of(typed)
        low, high = (-(1 << bits - 1), (1 << bits - 1) - 1) if signed else (0, (1 << bits) - 1)
        if bits >= 32:
            low, high = -math.inf if signed else 0, math.inf
        if bounds.low < low:
            self.use_relu_as_bound()
        if bounds.low < low or bounds.high > high:
            raise BeyondCopyOut

    def take_relu(self) -> None:
        self.relu = True
        self.scale.require_not_negative()

    def use_relu_as_bound(self) -> None:
        if self.relu and min(self.scale.constant) >= 0:
            self.scale.require_not_negative()
            self.bounds.at_least(self.bounds.offset)

    @property
    def may_fit(self) -> bool:
        return bool(self.scale.arguments) or any(self.scale.fits())
