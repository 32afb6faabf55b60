"""How fast the pipes and memories are, in core cycles and bytes per cycle.

A rate is for one core unless it says "chip". docs/timing.md gives the source of each figure.
"""

import math
from typing import NamedTuple

from .elements import Element
from .hardware import BLOCK, Soc, Space

LAUNCH_MICROSECONDS = 1.7
CALL_CYCLES = 6
"""What the scalar unit spends on one call, with the arithmetic around it."""
QUEUE_DEPTH = 32
"""Copies or multiplies that can wait at one pipe before the scalar unit stalls."""

MMAD_GAP = 2
MMAD_LATENCY = 95
"""A latency delays whoever waits for the result, but not the pipe's next instruction."""
ON_CHIP_LATENCY = 30
L1_READ_RATES = {Space.L0A: 256, Space.L0B: 256} | dict.fromkeys(
    (Space.BT, Space.FB, Space.FB_RELU, Space.L0A_MX, Space.L0B_MX), 32
)
COPY_RATE = 128
"""The rate of a copy out of L0C, and of any other copy between on-chip memories."""
COPY_OUT_ELEMENTS = 64
STRIDED_DN_SLOWDOWN = 4
UNIT_FLAG_LAG = 1 / 16
"""The share of a tile by which a copy trails a multiply, or the next multiply the copy."""
CROSSED_UNIT_FLAG_LAG = 0.9
"""The same, when the multiply goes column by column and the copy row by row."""

SECTOR = 128
FULL_ROW = 512
ROW_OVERHEAD = 55
"""The cost of starting a row, in bytes. It makes 128-byte rows 29% slower than 512-byte ones."""
MISALIGNED_LOAD = 1.08
CORE_LOAD_RATE = 108
L2_RATE = 100
"""L2's read rate for each core of the part. The cores that are loading share the sum."""
LOAD_LATENCY = 560
"""What a load of A and one of B take on an idle pipe, beyond the time of their bytes."""
HIT_EXPOSURE = 0.8
"""The share of the time of L2 hits that does not hide behind HBM's."""


class Fitted(NamedTuple):
    """The constants that `bench/timing_model.py --fit` takes from published runs."""

    block_start: float = 2000
    """Cycles from a block's dispatch to its first call."""
    signal_latency: float = 9.2
    """Cycles from a notify or an unlock to the pipe that waits for it."""
    load_start: float = 230
    """Cycles of the latency of each load from GM during which it holds its pipe."""
    cold_latency: float = 280
    """Cycles added to the latency of a load of bytes that the launch has not touched before."""
    store_rate: float = 71
    """The rate of stores to GM, for each core of the part. Storing cores share the sum."""
    misaligned_row: float = 1600
    """A row from L0C to GM that is not whole sectors takes as long as this many more bytes."""


FITTED = Fitted()


def cube_depth(element: Element, *, hf32: bool = False) -> int:
    """The elements of K that the cube sums in one cycle, for 16 x 16 results."""
    return 1 if element is Element.F32 and not hf32 else 8 * BLOCK // element.bits


def is_in_sectors(element: Element, row: int, pitch: int) -> bool:
    """Whether stored rows start and end on sectors. Both sizes are in elements."""
    return math.gcd(row, pitch) * element.bits % (8 * SECTOR) == 0


def load_weight(row: int, pitch: int) -> float:
    """How much longer a load of rows of `row` bytes takes than its size suggests."""
    short = (max(row, SECTOR) + ROW_OVERHEAD) / row * FULL_ROW / (FULL_ROW + ROW_OVERHEAD)
    return max(short, 1) * (MISALIGNED_LOAD if pitch % SECTOR else 1)


MAX_HBM_WEIGHT = load_weight(SECTOR, 1)
"""A row shorter than a sector leaves the rest of the sector in L2, for the next load."""


def load_cycles_per_byte(soc: Soc, cores: float, miss_share: float) -> float:
    """The cost to each of `cores` that load at once, if `miss_share` of bytes come from HBM."""
    from_l2 = max(1 / CORE_LOAD_RATE, cores / (L2_RATE * soc.cube_cores))
    from_hbm = cores * miss_share / soc.hbm_rate
    return max(from_l2, from_hbm + HIT_EXPOSURE * max(0, 1 - miss_share) * from_l2)


def store_cycles_per_byte(
    soc: Soc, cores: float, spill_share: float, fitted: Fitted = FITTED
) -> float:
    """The cost to each of `cores` that store at once, if L2 spills `spill_share` as much to HBM."""
    to_l2 = max(1 / COPY_RATE, cores / (fitted.store_rate * soc.cube_cores))
    return max(to_l2, cores * spill_share / soc.hbm_rate)
