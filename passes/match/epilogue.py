"""Brings a chain of scalar ops to the copy-out's form, or says which op stands in the way.

That form is `saturate(round(relu(sum + bias) * scale) + offset)`. Each step is folded into it
only where the two are equal, or differ by a rounding that `Roundings` then knows of.
"""

import math
from enum import Enum, auto
from typing import cast

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Operation

from ...dialect.attributes import element_of
from ...dialect.diagnostics import alternatives
from ...dialect.interface import FACTOR_ELEMENTS
from ...dialect.target.elements import Element
from .bounds import Clamp
from .columns import Columns, Factor, inverted, rounded
from .operands import WIDENINGS, bits_of
from .precision import Roundings
from .scale import Bias, Scale
from .steps import Step, unfit
from .terms import ELSEWHERE, NO_EPILOGUE, Apply, Refusal, Term

_MAX_OFFSET = 1 << 16
_EXACT_IN_F32 = 1 << 24
_EXACT_FRACTION_BITS = 14
"""An f32 holds any number below 1024 that has this many fraction bits."""
_OTHER_ROUNDINGS = {
    "round": "ties away from zero",
    "floor": "down",
    "ceil": "up",
    "trunc": "toward zero",
    "fptosi": "toward zero",
    "fptoui": "toward zero",
    "shrsi": "down (ties up, after adding a half)",
    "shrui": "down (ties up, after adding a half)",
    "divsi": "toward zero",
}
_AFTER_A_HALF = {
    "floor": "ties up",
    "ceil": "ties down",
    **dict.fromkeys(("trunc", "fptosi", "fptoui"), "positive ties up"),
}


def _other_rounding(op: Operation, how: str, fix: str) -> Refusal:
    message = f"{op.name} rounds {how}, but the cube rounds to nearest, ties to even"
    return Refusal(op, NO_EPILOGUE, message, fix)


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
        self.relu: Operation | None = None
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
        bias = self.bias.value or [0]
        largest: float = max(max(bias), -min(bias)) if isinstance(bias, list) else math.inf
        return not self.is_integer or self._largest_sum + largest <= _EXACT_IN_F32

    def _step(self, step: Step) -> None:
        term, other = step.term, cast(Term, step.other)
        match step.name:
            case "add" | "sub":
                self._add(step, other, 1 if step.name == "add" else -1)
            case "mulf" | "divf":
                factors = self.columns.factors(other, term.op, self.roundings.regrouped)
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
                self._require_range(term, term, step.name == "fptosi")
            case "sitofp" | "uitofp" | "extsi" | "extui":
                self._require_range(term, step.input, "si" in step.name)
                if step.name.endswith("fp"):
                    self._to_float(term)
            case "trunci":
                self._truncate(step)
            case "retype" if all(isinstance(e.type, IntegerType) for e in (term, step.input)):
                if bits_of(term) != bits_of(step.input):
                    raise unfit(term)
            case _:
                raise self._unfit(step)

    def _unfit(self, step: Step) -> Refusal:
        if step.name == "muli":  # A fixed-point scale, whose shift is what rounds.
            step = next((each for each in self._later if each.name.startswith("shr")), step)
        if how := _OTHER_ROUNDINGS.get(step.name):
            fix = "multiply by an f32 scale and apply math.roundeven, if that rounding will do"
            return _other_rounding(step.term.op, how, fix)
        return unfit(step.term)

    def _refuse_other_rounding(self, added: float) -> None:
        """A constant that is added just before such a rounding belongs to it, and is no bias."""
        skipped = ("max", "min", "convert", "add", "sub")
        step = next((each for each in self._later if each.name not in skipped), None)
        if step is None or step.name not in _OTHER_ROUNDINGS:
            return
        if step.name.startswith("fpto") and self._is_whole and added % 1 == 0:
            return
        if added % 1 != 0.5 or step.name not in _AFTER_A_HALF:
            raise self._unfit(step)
        fix = "write math.roundeven in place of the half and this op, if ties to even will do"
        how = f"{_AFTER_A_HALF[step.name]} after the addition of {added:g}"
        raise _other_rounding(step.term.op, how, fix)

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
        if number is not None and self._phase is Phase.REAL:
            self._refuse_other_rounding(number * sign)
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
        if offset is None or not abs(offset) <= _MAX_OFFSET or offset != int(offset):
            message = f"{term.op.name} adds an offset that is not one small constant integer"
            fix = "make the zero point a constant in [-256, 255]; add a bias before the ReLU"
            raise Refusal(term.op, NO_EPILOGUE, message, fix)
        if self._narrow:
            message = f"{self._narrow.op.name} may round in {self._narrow.type} before the offset"
            raise Refusal(self._narrow.op, NO_EPILOGUE, message, "add the offset in f32")
        self.bounds.shift(int(offset), term.op)
        self._note_narrow(term)

    def _note_narrow(self, term: Term) -> None:
        if not isinstance(term.type, IntegerType) and bits_of(term) < 32:
            if bits_of(term) < 16:
                raise unfit(term)
            self._narrow = term
            self.bounds.map(lambda each: rounded(each, term.type))

    def _shift_early(self, step: Step, offset: float) -> None:
        """Rounding after an offset is the same only if the addition is exact, and keeps ties."""
        is_exact = self.is_integer and not self.scale.arguments and bits_of(step.term) >= 32
        scales = self.scale.constant
        bits = 0 if offset % 2 else _EXACT_FRACTION_BITS
        if not (is_exact and offset % 1 == 0 and all(e * 2**bits % 1 == 0 for e in scales)):
            message = f"{step.term.name} adds an offset before the rounding; the cube adds it after"
            fix = "move it behind math.roundeven; that changes results at and near ties"
            raise Refusal(step.term.op, NO_EPILOGUE, message, fix)
        self._shift(step.term, offset)
        self.early_offset = step

    def add_bias(self, bias: Term, sign: int, user: Term) -> None:
        op = user.op
        if self.columns.number(bias) == 0:
            return
        if self.relu or not self.bounds.is_open or self.early_offset:
            message = f"{op.name} adds a bias after a ReLU or a clamp; the cube adds it first"
            raise Refusal(op, NO_EPILOGUE, message, f"add it before, or {ELSEWHERE}")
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
        argument, per_column = self.columns.argument(bias, op, "bias")
        types = (Element.INT32,) if self.is_integer else FACTOR_ELEMENTS
        wraps = self._phase is Phase.SUM and bits_of(user) != 32
        if element_of(bias.type) not in types or not per_column or sign < 0 or wraps:
            kinds = alternatives(each.ir_name for each in types)
            message = f"the cube cannot start its sums from this bias of {op.name}"
            fix = f"pass {self.columns.count} elements of {kinds}, and add them in the sum's type"
            raise Refusal(op, NO_EPILOGUE, message, fix)
        self.bias.add(argument, op)

    def _integer_bias(self, bias: Term, op: Operation) -> Term:
        """A bias that was dequantised with the matmul's scale can join the integer sum."""
        parts: list[tuple[Term, Term | None]] = [(bias, None)]
        if isinstance(bias, Apply) and bias.name == "arith.mulf":
            parts = [(bias.operands[0], bias.operands[1]), (bias.operands[1], bias.operands[0])]
        for whole, factor in parts if self.is_integer else ():
            if isinstance(whole, Apply) and whole.name == "arith.sitofp":
                scale = Scale(self.columns.factors(factor, op, []) if factor else [])
                if scale.equals(self.scale):
                    what = "adds the bias as a float, where the kernel adds it to the integer sum"
                    self.roundings.skipped.setdefault(op, what)
                    return whole.operands[0]
        if not self.columns.numbers(bias):
            self.columns.require_per_column(bias, op, "bias")
        where = "after the scale" if self.scale.factors else "to an integer sum"
        message = f"{op.name} adds a float bias {where}; the cube starts its sums from the bias"
        kind = "round it to i32, " * self.is_integer
        fix = f"divide the bias by the scale, {kind}and add it first; or add it {ELSEWHERE}"
        raise Refusal(op, NO_EPILOGUE, message, fix)

    def multiply(self, factors: list[Factor], term: Term, divides: bool) -> None:
        op, roundings = term.op, self.roundings
        if self._phase is Phase.ROUNDED or self.early_offset:
            message = f"{op.name} scales a value that is already rounded, and the cube scales once"
            raise Refusal(op, NO_EPILOGUE, message, f"return the integers; dequantise {ELSEWHERE}")
        first, is_exact = factors[0].value, all(each.is_exact for each in factors)
        if len(factors) == 1 and isinstance(first, list) and len(first) == 1 and first[0] > 0:
            by = first[0]
            self.bounds.map(lambda each: rounded(each / by if divides else each * by, term.type))
        elif self.bounds.is_relu:
            self.take_relu()
            self.bounds = Clamp()
        elif not self.bounds.is_open:
            raise self.bounds.clamp_refusal(op, "has only a ReLU before such a scale")
        # bf16 has the exponents of f32, so a power of two commutes with a rounding to it.
        if self.direct or not (is_exact and all(str(e.type) == "bf16" for e in roundings.pending)):
            roundings.skip_pending()
            self.direct = None
        roundings.add(term)
        if not is_exact:
            self._multiplications += 1
            roundings.regrouped += [op] * (divides or self._multiplications > 1)
        if self.scale.source is None or (not is_exact and self._multiplications == 1):
            self.scale.source = op
        self.scale.factors += inverted(factors) if divides else factors

    def _clamp(self, step: Step, other: Term) -> None:
        term, limit = step.term, self.columns.number(other)
        if limit is None or limit != limit:
            message = f"{term.name} clamps to something other than one constant number"
            raise Refusal(term.op, NO_EPILOGUE, message, f"do this step {ELSEWHERE}")
        if isinstance(term.type, IntegerType):
            self._require_range(term, term, not step.name.endswith("u"))
            limit = limit % (1 << bits_of(term)) if step.name.endswith("u") else limit
        (self.bounds.at_least if "max" in step.name else self.bounds.at_most)(limit, term.op)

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
            self._require_range(
                step.term, step.term, self.bounds.high < 1 << bits_of(step.term) - 1
            )

    def _require_range(self, user: Term, typed: Term, signed: bool) -> None:
        """Integer steps are assumed not to overflow 32 bits."""
        bounds, bits = self.bounds, bits_of(typed)
        low, high = (-(1 << bits - 1), (1 << bits - 1) - 1) if signed else (0, (1 << bits) - 1)
        if bits >= 32:
            low, high = -math.inf if signed else 0, math.inf
        if bounds.low < low:
            self.use_relu_as_bound()
        if bounds.low < low or bounds.high > high:
            kind = f"{'i' if signed else 'ui'}{bits}"
            message = f"{user.op.name} may wrap: it takes values in {bounds.text} as {kind}"
            fix = "clamp to the range of the result's type first, as the cube always does"
            raise Refusal(user.op, NO_EPILOGUE, message, fix)

    def take_relu(self) -> None:
        self.relu = cast(Operation, self.bounds.low_op)
        self.scale.require_not_negative(self.relu)

    def use_relu_as_bound(self) -> None:
        if self.relu and min(self.scale.constant) >= 0:
            self.scale.require_not_negative(self.relu)
            self.bounds.at_least(self.bounds.offset, self.relu)

    @property
    def may_fit(self) -> bool:
        return bool(self.scale.arguments) or any(self.scale.fits())
