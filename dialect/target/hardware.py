"""Memories, pipes, cores and parts of the Ascend 950 (dav-3510)."""

from enum import Enum, IntEnum
from typing import NamedTuple

BLOCK = 32
"""Bytes in one row of a slab."""
FRACTAL_ROWS = 16
FRACTAL = FRACTAL_ROWS * BLOCK
L0C_ROW = 64
L0C_FRACTAL = FRACTAL_ROWS * L0C_ROW
RELU_AREA = 0x10000
"""Added to an FB address, selects the ReLU area."""
MAX_BLOCKS = 65535
UB_RESERVE = 1024
"""Bytes of UB that optional tiles leave free: a load of a register may read past a tile's end."""
MX_BLOCK = 32
"""Elements along K that share one scale."""
MX_PAIR = 2 * MX_BLOCK
"""Elements along K under one pair of scales. The hardware moves only pairs."""
MX_ADDRESS_RATIO = 16
"""An operand's scales lie at its address in L0A or L0B, divided by this."""


def ceil_div(value: int, divisor: int) -> int:
    return (value + (divisor - 1)) // divisor


def round_up(value: int, multiple: int) -> int:
    return ceil_div(value, multiple) * multiple


class Space(Enum):
    """A memory: its name in prose, its C qualifier, its bytes and its alignment."""

    GM = "GM", "__gm__", 1 << 48, 1
    L1 = "L1", "__cbuf__", 512 << 10, 32
    L0A = "L0A", "__ca__", 64 << 10, 512
    L0B = "L0B", "__cb__", 64 << 10, 512
    L0C = "L0C", "__cc__", 256 << 10, 64
    BT = "the bias table", "__biasbuf__", 4 << 10, 64
    FB = "FB", "__fbuf__", 4 << 10, 128
    FB_RELU = "the ReLU area of FB", "__fbuf__", 2 << 10, 64
    UB = "UB", "__ubuf__", 248 << 10, 32
    L0A_MX = "L0A_MX", "", 4 << 10, 32
    L0B_MX = "L0B_MX", "", 4 << 10, 32

    def __init__(self, label: str, qualifier: str, capacity: int, alignment: int) -> None:
        self.label = label
        self.qualifier = qualifier
        self.capacity = capacity
        self.alignment = alignment

    def __str__(self) -> str:
        return self.label

    __hash__ = object.__hash__  # Enum's is Python code, and the prover calls it very often.


SCALE_SPACES = {Space.L0A: Space.L0A_MX, Space.L0B: Space.L0B_MX}
"""The hidden memory that holds the MX scales of each operand. No pointer leads into one."""


class Pipe(IntEnum):
    """`pipe_t`."""

    S = 0
    V = 1
    M = 2
    MTE1 = 3
    MTE2 = 4
    MTE3 = 5
    ALL = 6
    FIX = 10


class CoreKind(Enum):
    AIC = "cube core"
    AIV = "vector core"

    __hash__ = object.__hash__


PIPES = {
    CoreKind.AIC: (Pipe.S, Pipe.MTE2, Pipe.MTE1, Pipe.M, Pipe.FIX),
    CoreKind.AIV: (Pipe.S, Pipe.MTE2, Pipe.V, Pipe.MTE3),
}

_UNCONNECTED = ({Pipe.S, Pipe.MTE1}, {Pipe.S, Pipe.M}, {Pipe.MTE2, Pipe.M})


def has_event(core: CoreKind, producer: Pipe, consumer: Pipe) -> bool:
    pair = {producer, consumer}
    return len(pair) == 2 and pair <= set(PIPES[core]) and pair not in _UNCONNECTED


class Cores(NamedTuple):
    """The cores of one block, as the kernel's qualifier asks for them."""

    cube: int
    vector: int
    mixed: bool

    @property
    def qualifier(self) -> str:
        if self.mixed:
            return f"__mix__({self.cube}, {self.vector})"
        return "__cube__" if self.cube else "__vector__"

    @property
    def members(self) -> list[tuple[CoreKind, int]]:
        """Each core's kind and sub-block id."""
        cubes = [(CoreKind.AIC, 0)] * self.cube
        return cubes + [(CoreKind.AIV, sub_block) for sub_block in range(self.vector)]


CUBE_KERNEL = Cores(1, 0, mixed=False)
VECTOR_KERNEL = Cores(0, 1, mixed=False)
MIXED_KERNEL = Cores(1, 2, mixed=True)


class Soc(NamedTuple):
    name: str
    cube_cores: int
    mhz: int
    l2_bytes: int
    hbm_rate: int
    """Bytes per cycle for the whole chip: the vendor's figure for one core, times the cores."""

    def count_cores(self, *, cube: bool) -> int:
        """The cube cores, or else the vector cores."""
        return self.cube_cores * (1 if cube else MIXED_KERNEL.vector)


# Cube cores, MHz, MiB of L2, and HBM bytes per cycle per core, from the vendor's platform files.
_PARTS = {
    (4, 1650, 16, 4): "950PR_950z",
    (8, 1650, 32, 19): "950DT_950x",
    (8, 1650, 32, 14): "950DT_950y",
    (28, 1650, 128, 31): "950PR_9579",
    (28, 1650, 112, 27): "950PR_957b 950PR_957bx 950PR_957c",
    (28, 1650, 96, 23): "950PR_957d",
    (28, 1650, 128, 80): "950DT_9571 950DT_9572",
    (28, 1650, 112, 70): "950DT_9573 950DT_9574",
    (28, 1650, 128, 61): "950DT_9575 950DT_9576",
    (28, 1650, 112, 54): "950DT_9577 950DT_9578",
    (32, 1650, 128, 31): "950PR_9589",
    (32, 1650, 112, 27): "950PR_958b",
    (32, 1650, 128, 80): "950DT_9581 950DT_9582",
    (32, 1650, 112, 70): "950DT_9583 950DT_9584",
    (32, 1650, 128, 61): "950DT_9585 950DT_9586",
    (32, 1650, 112, 54): "950DT_9587 950DT_9588",
    (36, 1800, 128, 31): "950PR_9599",
    (36, 1800, 128, 80): "950DT_9591 950DT_9592 950DT_95A1 950DT_95A2",
    (36, 1800, 128, 61): "950DT_9595 950DT_9596",
}
SOCS = {
    name: Soc(name, cores, mhz, l2 << 20, hbm * cores)
    for (cores, mhz, l2, hbm), names in _PARTS.items()
    for name in names.split()
}
PARTS_BY_BARE_NAME = {name.lower(): name for name in SOCS}
DEFAULT_SOC = SOCS["950PR_9589"]
NPU_ARCH = "dav-3510"


def buffer_alignment(space: Space) -> int:
    return L0C_FRACTAL if space is Space.L0C else space.alignment


def bare_part(name: str) -> str:
    return name.lower().removeprefix("ascend").lstrip(" _-")


def canonical_part(name: str) -> str:
    """A part in any letter case, with or without `Ascend`. Any other name stays as it is."""
    return PARTS_BY_BARE_NAME.get(bare_part(name), name)
