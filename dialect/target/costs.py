"""What each kind of instruction costs. The timing model and the scheduler both pay these prices."""

from typing import NamedTuple

from . import rates
from .elements import Element
from .hardware import BLOCK, FRACTAL_ROWS, Space, ceil_div, round_up


class Cost(NamedTuple):
    cycles: int
    """How long the instruction holds its pipe."""
    latency: int
    """How much longer an instruction that needs its result has to wait."""


def mmad(m: int, k: int, n: int, element: Element, *, hf32: bool = False) -> Cost:
    """The cost of one multiply of M x K by K x N."""
    steps = round_up(k, 8 * BLOCK // element.bits) // rates.cube_depth(element, hf32=hf32)
    fractals = ceil_div(m, FRACTAL_ROWS) * ceil_div(n, FRACTAL_ROWS)
    return Cost(fractals * steps + rates.MMAD_GAP, rates.MMAD_LATENCY)


def on_chip_copy(size: int, destination: Space) -> Cost:
    """The cost of copying `size` bytes between two on-chip memories, but not out of L0C."""
    rate = rates.L1_READ_RATES.get(destination, rates.COPY_RATE)
    return Cost(ceil_div(size, rate), rates.ON_CHIP_LATENCY)


def copy_out(elements: int, result: Element, *, is_strided_dn: bool = False) -> Cost:
    """The least that a copy out of L0C costs. The bandwidth to GM can make it slower."""
    converting = ceil_div(elements, rates.COPY_OUT_ELEMENTS)
    cycles = max(converting, ceil_div(result.bytes(elements), rates.COPY_RATE))
    slowdown = rates.STRIDED_DN_SLOWDOWN if is_strided_dn else 1
    return Cost(cycles * slowdown, rates.ON_CHIP_LATENCY)


def weighted_load(rows: int, row: int, pitch: int) -> float:
    """The bytes that a load from GM is charged for. `row` and `pitch` are in bytes."""
    return rows * row * rates.load_weight(row, pitch)
