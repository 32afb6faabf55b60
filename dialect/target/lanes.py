"""The primitive operations of a vector core, and straight-line programs made of them.

A lane is 32 bits wide, so a register holds 64 elements of any type: narrow ones lie spread out in
the low bits of their lanes. The interpreter, the printer and the timing model read one program.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, IntEnum, auto

from .elements import Element

LANES = 64


class Primitive(Enum):
    """One register call. Most are named as in C, after `asc_`."""

    LOAD = auto()
    """An element of the input whose number is the literal. A narrow integer has any high bits."""
    SCALAR = auto()
    """The input whose number is the literal, in every lane."""
    CONSTANT = auto()
    """The literal is the bits of a lane."""
    ROW = auto()
    """The number of the row, in every lane."""
    COLUMN = auto()
    """The number of each lane's column."""
    BITCAST = auto()
    CONVERT = auto()
    """To nearest even without saturation, but from f32 to i32 toward zero with saturation."""
    ADD = auto()
    SUB = auto()
    MUL = auto()
    MULL = auto()
    """The high half of an integer product."""
    MADD = auto()
    MAX = auto()
    MIN = auto()
    ABS = auto()
    NEG = auto()
    DIV = auto()
    EXP = auto()
    LN = auto()
    SQRT = auto()
    RINT = auto()
    ROUND = auto()
    FLOOR = auto()
    CEIL = auto()
    TRUNC = auto()
    SHIFTLEFT = auto()
    SHIFTRIGHT = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    NOT = auto()
    EQ = auto()
    NE = auto()
    LT = auto()
    LE = auto()
    GT = auto()
    GE = auto()
    SELECT = auto()
    """The first operand where the third is on, else the second."""
    REDUCE_SUM = auto()
    """Each lane gathers every 64th element of a row in turn. Then neighbours are added pairwise."""
    REDUCE_MAX = auto()
    REDUCE_MIN = auto()


P = Primitive
APPROXIMATE = (P.DIV, P.EXP, P.LN, P.SQRT)
"""These are within one ulp, and flush subnormals. All others are exact or correctly rounded."""
ROUNDINGS = (P.RINT, P.ROUND, P.FLOOR, P.CEIL, P.TRUNC)
COMPARISONS = (P.EQ, P.NE, P.LT, P.LE, P.GT, P.GE)
REDUCTIONS = {P.REDUCE_SUM: P.ADD, P.REDUCE_MAX: P.MAX, P.REDUCE_MIN: P.MIN}
"""Each with the operation that gathers a row into one register."""


class Stage(IntEnum):
    """Where in the two loops of a vector function a step is computed."""

    ONCE = 0
    ROW_START = 1
    REGISTER = 2
    ROW_END = 3


@dataclass(frozen=True, eq=False)
class Step:
    """A primitive operation, and the register that holds its result."""

    primitive: Primitive
    type: Element | None
    """`None` for a mask."""
    operands: tuple["Step", ...]
    literal: int
    stage: Stage

    @property
    def identity(self) -> int:
        """For a reduction, the bits that the lanes past the end of a row hold."""
        lowest, highest = _EXTREMES[self.type]
        return {P.REDUCE_MAX: lowest, P.REDUCE_MIN: highest}.get(self.primitive, 0)


_EXTREMES: dict[Element | None, tuple[int, int]] = {
    Element.F32: (0xFF800000, 0x7F800000),
    Element.INT32: (0x80000000, 0x7FFFFFFF),
}


@dataclass(frozen=True, eq=False)
class LaneProgram:
    steps: Sequence[Step]
    """Those that some result needs, each after its operands."""
    results: Sequence[Step]
    """What is stored to each output. A narrow integer is the low bits of an i32."""
    corrections: Mapping[Step, Step]
    """Each step that rounds an approximate result correctly, and the estimate that it corrects."""

    def without_corrections(self) -> "LaneProgram":
        """An equal program, for a chip whose estimates are already correctly rounded."""
        copies: dict[Step, Step] = {}
        for step in self.steps:
            if step in self.corrections:
                copies[step] = copies[self.corrections[step]]
            else:
                copies[step] = replace(step, operands=tuple(copies[e] for e in step.operands))
        results = [copies[each] for each in self.results]
        return LaneProgram(needed(list(dict.fromkeys(copies.values())), results), results, {})

    def inputs_of(self, result: Step) -> set[int]:
        """The inputs in memory that a result is computed from."""
        return {each.literal for each in needed(self.steps, [result]) if each.primitive is P.LOAD}


def needed(steps: Sequence[Step], results: Iterable[Step]) -> list[Step]:
    """Those of the steps that the results depend on, in their order."""
    live = set(results)
    for step in reversed(steps):
        if step in live:
            live.update(step.operands)
    return [each for each in steps if each in live]
