"""What a vector function costs, from a lane program or from counts of instructions."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from .costs import Cost
from .elements import Element
from .hardware import ceil_div
from .lanes import APPROXIMATE, LANES, REDUCTIONS, ROUNDINGS, LaneProgram, P, Primitive, Stage, Step

START_CYCLES, DRAIN_CYCLES = 23, 12
_FORWARDING = 3
"""A dependent instruction can start this many cycles before the latency is over."""
_ACCESS_LATENCY, _SIMPLE_LATENCY = 9, 6
_LATENCIES = {
    **dict.fromkeys((P.ADD, P.SUB, P.CONVERT), 7),
    **dict.fromkeys((P.MUL, P.MULL, P.MADD, *ROUNDINGS), 8),
    **dict.fromkeys((P.EXP, P.LN, P.SQRT, P.REDUCE_MAX, P.REDUCE_MIN), 16),
    P.ABS: 5,
    P.DIV: 17,
    P.REDUCE_SUM: 22,
    P.LOAD: _ACCESS_LATENCY,
    P.BITCAST: _FORWARDING,
}
_FAST_CASTS = {Element.F32, Element.F16, Element.BF16}


class InstructionMix(NamedTuple):
    """Instructions that can overlap, such as those of one iteration of a loop."""

    occupancy: int
    """The sum of the cycles for which each holds one of the two arithmetic units."""
    loads: int
    stores: int
    recurrence: int = 0
    """The cycles that an iteration waits for a result of the one before."""

    @property
    def half_cycles(self) -> int:
        """A cycle starts two arithmetic instructions, and two loads or a load and a store."""
        return max(self.occupancy, self.loads + self.stores, 2 * self.stores, 2 * self.recurrence)


def function_cost(mixes: Iterable[tuple[int, InstructionMix]], chain: int = 0) -> Cost:
    """Each mix comes with how often it runs. `chain` is the latency from a load to its store."""
    running = ceil_div(sum(count * each.half_cycles for count, each in mixes), 2)
    return Cost(START_CYCLES + running + chain + DRAIN_CYCLES, 0)


def program_cost(program: LaneProgram, rows: int, columns: int) -> Cost:
    """The cost of a lane program on `rows` x `columns` elements."""
    if rows == 0 or columns == 0:
        return Cost(0, 0)
    counts = 1, rows, rows * ceil_div(columns, LANES), rows
    mixes, chain = _summary(program)
    return function_cost(zip(counts, mixes, strict=True), chain)


def _occupancy(step: Step) -> int:
    """A reduction cannot run beside another instruction, so it holds both units."""
    primitive, types = step.primitive, {step.type, *(each.type for each in step.operands)}
    if primitive in (P.LOAD, P.BITCAST):
        return 0
    if primitive in APPROXIMATE:
        return 4
    if primitive is P.CONVERT:
        return (1 if types <= _FAST_CASTS else 2) + (Element.INT4 in types)  # i4 also moves lanes.
    is_integer = primitive in (P.ADD, P.SUB, P.MUL, P.MULL) and Element.F32 not in types
    return 2 if is_integer or primitive in ROUNDINGS or primitive in REDUCTIONS else 1


def _delay(primitive: Primitive) -> int:
    return _LATENCIES.get(primitive, _SIMPLE_LATENCY) - _FORWARDING


@lru_cache(256)
def _summary(program: LaneProgram) -> tuple[list[InstructionMix], int]:
    """The mix of each stage, and the longest chain of dependent instructions."""
    gathers = [REDUCTIONS[each.primitive] for each in program.steps if each.primitive in REDUCTIONS]
    mixes: list[InstructionMix] = []
    for stage in Stage:
        steps = [each for each in program.steps if each.stage is stage]
        # In each iteration, a reduction also selects the row's lanes and gathers them.
        gathered = gathers if stage is Stage.REGISTER else []
        mixes.append(
            InstructionMix(
                occupancy=sum(map(_occupancy, steps)) + 2 * len(gathered),
                loads=sum(each.primitive is P.LOAD for each in steps),
                stores=sum(max(each.stage, Stage.REGISTER) is stage for each in program.results),
                recurrence=max(map(_delay, gathered), default=0),
            )
        )
    ready: dict[Step, int] = {}
    for step in program.steps:
        ready[step] = _delay(step.primitive) + max((ready[e] for e in step.operands), default=0)
    return mixes, max(ready[each] for each in program.results) + _ACCESS_LATENCY
