"""The levels of IR that a program passes through, and which of them a module is at."""

from enum import IntEnum, auto

from xdsl.ir import Operation

from ..dialect.op_kinds import ops_under


class Level(IntEnum):
    """A higher level is further from the hardware."""

    INSTRUCTIONS = auto()
    TILES = auto()
    MATMUL = auto()
    LINALG = auto()


_PREFIXES = {
    Level.LINALG: ("linalg.", "tensor."),
    Level.MATMUL: ("ascend.matmul", "ascend.map"),
    Level.TILES: ("ascend.tile.",),
}


def level_of(root: Operation) -> Level:
    """The highest level of any op in `root`. Going by names loads none of the dialects."""
    names = {op.name for op in ops_under(root)}
    held = (
        level for level, starts in _PREFIXES.items() if any(e.startswith(starts) for e in names)
    )
    return max(held, default=Level.INSTRUCTIONS)
