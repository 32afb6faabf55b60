"""From the expression for one element of a result to a matmul and its epilogue."""

import math
from typing import Any, NamedTuple, cast

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Operation

from ...dialect import faults
from ...dialect.analysis.saturation import ColumnWeights, saturation_problem
from ...dialect.diagnostics import Problem
from ...dialect.target.elements import Element
from ...dialect.target.instructions.copy_out_settings import coefficient_problem
from ...dialect.target.quant import Scales, float_bits, float_text
from ..verify.ops import note
from .axes import Axes, readings
from .columns import Columns, Numbers
from .ending import result_element
from .epilogue import Epilogue
from .nans import nan_remarks
from .operands import Contraction, Operand, bits_of
from .precision import Roundings, precision_of
from .steps import Step, chain_of
from .terms import (
    ELSEWHERE,
    NO_EPILOGUE,
    NO_MATMUL,
    TILE_PROGRAM,
    Indices,
    Load,
    Refusal,
    Source,
    Sum,
    Term,
    flattened,
)

_INT8_LIMIT = 128


class Match(NamedTuple):
    total: Sum
    axes: Axes
    epilogue: Epilogue
    element: Element
    accumulate: bool
    remarks: list[tuple[Operation, Problem]]


def recognise(
    result: Term, indices: Indices, shape: Indices, target: Source | None, policy: Scales
) -> Match:
    """`target` is the argument that the result is written to, if it is not returned."""
    total, steps = chain_of(result)
    if total.start.has_sum:
        first = chain_of(total.start)[0].op
        message = f"{total.op.name} adds to the result of another matmul"
        fix = f"cover K with one loop whose last tile is shorter; or {TILE_PROGRAM}"
        raise Refusal(total.op, NO_MATMUL, message, fix, note(first, "the other is here"))
    contraction = Contraction.of(total)

    def is_target(term: Term | None) -> bool:
        return isinstance(term, Load) and (term.source, term.address) == (
            target,
            flattened(indices, shape),
        )

    accumulate, start = is_target(total.start), total.start
    if steps and not accumulate and steps[-1].name == "add" and is_target(steps[-1].other):
        accumulate, steps = True, steps[:-1]
    elif accumulate:
        start = None
    refusals: list[Refusal] = []
    for axes in readings(contraction, indices, shape):
        try:
            epilogue = _epilogue(contraction, axes, start, steps, policy)
            element = result_element(epilogue, result)
            if accumulate:
                _check_accumulation(total, epilogue, element)
            _check_scale(epilogue, element, policy)
            remarks = epilogue.roundings.remarks(epilogue.may_fit)
            if contraction.accumulator is Element.F32:
                remarks += nan_remarks(steps)
            elif problem := _saturation_problem(total, axes, epilogue):
                remarks.append((total.op, problem))
            return Match(total, axes, epilogue, element, accumulate, remarks)
        except Refusal as refusal:
            refusals.append(refusal)
    raise refusals[0]


def _epilogue(
    contraction: Contraction, axes: Axes, start: Term | None, steps: list[Step], policy: Scales
) -> Epilogue:
    total, columns, roundings = (
        contraction.total,
        axes.as_columns(contraction.total),
        Roundings(policy),
    )
    zero_point, other = (_zero_point(each, columns) for each in (axes.a, axes.b))
    if other or (zero_point and axes.b.load.source.argument):
        op = (axes.b if other else axes.a).shifts[0][0].op
        side, sums = ("B", "row sums of A") if other else ("A", "column sums of B")
        message = f"{side} has the zero point {other or zero_point}, which needs the {sums}"
        fix = f"make B a constant, or add {-zero_point} times its column sums to the bias"
        fix = "quantise the weights symmetrically, with a zero point of 0" if other else fix
        raise Refusal(op, NO_MATMUL, message, fix)
    largest = (_INT8_LIMIT + abs(zero_point)) * _INT8_LIMIT
    epilogue = Epilogue(
        contraction.accumulator, largest * cast(int, total.size), columns, roundings
    )
    is_integer = contraction.multiply.name == "arith.muli"
    if is_integer:
        _check_integers(contraction, largest)
    else:
        _start_in_floats(contraction, axes, epilogue)
    if start:
        epilogue.add_bias(start, 1, total)
    if not is_integer:
        roundings.add(total)
    if zero_point:
        sums = _column_sums(axes, total.op)
        epilogue.bias.add([-zero_point * each for each in sums], axes.a.shifts[0][0].op)
    epilogue.follow(steps)
    bias = epilogue.bias
    if isinstance(bias.value, list) and contraction.accumulator is Element.INT32:
        worst = max(bias.value, key=abs)
        if not -(2**31) <= worst < 2**31:
            message = f"the bias comes to {worst}, which does not fit i32"
            raise Refusal(bias.source or total.op, NO_EPILOGUE, message, f"add it {ELSEWHERE}")
    return epilogue


def _zero_point(operand: Operand, columns: Columns) -> int:
    total = 0
    for step, other, sign in operand.shifts:
        number = columns.number(other)
        if number is None or number % 1 or abs(total + sign * number) > _INT8_LIMIT:
            message = "the zero point of an operand is not one constant integer in [-128, 128]"
            fix = "make it a constant; for the weights, make it 0"
            raise Refusal(step.op, NO_MATMUL, message, fix)
        total += sign * int(number)
        if isinstance(step.type, IntegerType) and bits_of(step) < 16:
            raise Refusal(step.op, NO_MATMUL, f"{step.name} may wrap", "compute it in i32")
    return total


def _check_integers(contraction: Contraction, largest: int) -> None:
    total = contraction.total
    for term, limit in ((contraction.multiply, largest), (total, largest * cast(int, total.size))):
        overflows = limit >= 1 << min(bits_of(term), 32) - 1
        if overflows and bits_of(term) != 32:
            message = f"{term.op.name} may overflow in {term.type} where the cube's i32 differs"
            raise Refusal(term.op, NO_MATMUL, message, "multiply and sum in i32")


def _start_in_floats(contraction: Contraction, axes: Axes, epilogue: Epilogue) -> None:
    """Starts a float epilogue, with the operands' scales moved behind the sum."""
    total, roundings = contraction.total, epilogue.roundings
    epilogue.start_as_float()
    scales = [each for operand in (axes.a, axes.b) for each in operand.scales]
    for step, other in scales:
        factors = epilogue.columns.factors(other, step.op, roundings.regrouped)
        epilogue.multiply(factors, step, step.name == "arith.divf")
    roundings.pending.clear()
    is_exact = all(each.is_exact for each in epilogue.scale.factors)
    narrow = [*axes.a.narrowings, *axes.b.narrowings]
    narrow = [each for each in narrow if not isinstance(each.type, IntegerType)]
    # 16 bits hold an int8, and bf16 also holds a power of two times what it held.
    rounding = [
        each
        for each in narrow
        if not precision_of(each) or (scales and not (is_exact and str(each.type) == "bf16"))
    ]
    rounding += [each for each in (total, contraction.multiply) if bits_of(each) < 32]
    if bits_of(total) > 32:
        roundings.add(total)
    if contraction.accumulator is Element.INT32:
        for each in (each for each in rounding if not precision_of(each)):
            roundings.skip(each)
        if rounding or not (is_exact and epilogue.sum_is_exact):
            what = "sums dequantised operands as floats, where the kernel sums exact integers"
            roundings.skipped[total.op] = what
        return
    for each in rounding:
        roundings.skip(each)
    if not is_exact:
        roundings.skipped.setdefault(
            scales[0][0].op, "rounds an operand; the kernel scales the sum"
        )


def _column_sums(axes: Axes, op: Operation) -> Numbers:
    if math.prod(cast("tuple[int, ...]", axes.b.load.source.shape[:-2])) > 1:
        message = "the zero point of A would need a bias for each batch of B"
        raise Refusal(op, NO_MATMUL, message, "quantise A with a zero point of 0")
    return [each.positive + each.negative for each in _column_weights(axes)]


def _column_weights(axes: Axes) -> list[ColumnWeights]:
    """The column sums of a constant B. With batches, each is the most extreme among them."""
    import numpy as np  # Only here: compiling is otherwise without it.

    source = axes.b.load.source
    matrix = (1, *cast("tuple[int, ...]", source.shape))[-2:]
    weights = np.frombuffer(cast(Any, source.origin).data.data, np.int8).reshape(-1, *matrix)
    along_k = 1 + axes.b_transposed
    positive = weights.clip(min=0).sum(along_k, dtype=np.int64).max(0)
    negative = weights.clip(max=0).sum(along_k, dtype=np.int64).min(0)
    return list(map(ColumnWeights, positive.tolist(), negative.tolist()))


def _saturation_problem(total: Sum, axes: Axes, epilogue: Epilogue) -> Problem | None:
    """A bias that is an argument counts as 0: only a run can tell more."""
    bias, k = epilogue.bias.value, cast(int, total.size)
    biases = [int(each) for each in bias] if isinstance(bias, list) else [0]
    problem = saturation_problem(k, biases)
    if problem is None or axes.b.load.source.argument:
        return problem
    biases *= epilogue.columns.count // len(biases)
    return saturation_problem(k, biases, _column_weights(axes))


def _check_accumulation(total: Sum, epilogue: Epilogue, element: Element) -> None:
    if element is not epilogue.accumulator or epilogue.scale.factors or epilogue.relu:
        message = "the cube adds to what a memref holds only a plain sum in i32 or f32"
        fix = "fill the memref with zero first, or leave the epilogue out and make it 32 bits wide"
        raise Refusal(total.op, NO_EPILOGUE, message, fix)


def _check_scale(epilogue: Epilogue, element: Element, policy: Scales) -> None:
    scale = epilogue.scale
    if (op := scale.source) is None:
        return
    for each in scale.constant:
        if problem := coefficient_problem("the scale", float_bits(each)):
            raise Refusal(op, problem.kind, problem.message, problem.fix)
    if element is not Element.F32 or policy is not Scales.NEAREST:
        return
    unfit = [each for each, fits in zip(scale.constant, scale.fits(), strict=True) if not fits]
    if unfit or (scale.arguments and not scale.is_short_argument):
        what = (
            "a run-time scale may" if scale.arguments else f"the scale {float_text(unfit[0])} does"
        )
        message = f"{what} not fit 10 mantissa bits, which an f32 result would show"
        fix = "return f16 or bf16, use a constant that fits, or accept the policy 'truncate'"
        raise Refusal(op, faults.INEXACT_SCALE, message, fix)
