"""HiFloat8: a byte whose fraction narrows as its exponent moves away from zero."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

NAN = 0x80
INFINITY = 0x6F

# Rounding looks up a float32's sign, exponent and top four fraction bits.
_INDEX_SHIFT = 19
_SMALLEST_EXPONENT = -23


def _magnitude(code: int) -> float:
    """What seven bits stand for. The infinity reads as 49152, which is where it rounds from."""
    if code < 0x08:
        return 2.0 ** (code + _SMALLEST_EXPONENT) if code else 0.0
    if code < 0x10:
        return 1 + (code & 7) / 8
    exponent_bits = 0 if code < 0x20 else code >> 5
    fraction_bits = min(3, 4 - exponent_bits)
    negative, rest = divmod(code >> fraction_bits, 1 << exponent_bits)
    exponent = ((1 << exponent_bits) + rest) * (-1 if negative & 1 else 1)
    return 2.0**exponent * (1 + code % (1 << fraction_bits) / (1 << fraction_bits))


def value_table() -> NDArray[np.float32]:
    """The value of each code."""
    magnitudes = np.array([_magnitude(code) for code in range(128)], np.float32)
    magnitudes[INFINITY] = np.inf
    table = np.concatenate([magnitudes, -magnitudes])
    table[NAN] = np.nan
    return table


@cache
def _tables() -> tuple[NDArray[np.uint8], NDArray[np.uint32]]:
    """For each index: the half-away code, and the hybrid rule's `above, below, shift` bytes."""
    codes = np.array(sorted(range(128), key=_magnitude))
    grid = np.array([_magnitude(code) for code in codes.tolist()])
    index = np.arange(1 << (31 - _INDEX_SHIFT))
    exponent = (index >> 4) - 127
    value = np.ldexp(1 + (index & 15) / 16, exponent)

    floor = np.searchsorted(grid, value, side="right") - 1
    ceiling = np.minimum(floor + 1, 127)
    nearest = np.where(2 * value >= grid[floor] + grid[ceiling], ceiling, floor)
    tapered = (abs(exponent) > 3) & (exponent >= _SMALLEST_EXPONENT)
    kept_bits = 2 - np.digitize(abs(exponent), [8, 16, -_SMALLEST_EXPONENT])

    def signed(position: NDArray[np.intp]) -> NDArray[np.intp]:
        code = codes[position]
        return np.concatenate([code, np.where(code, code | 0x80, 0)])

    below = signed(np.where(tapered, floor, nearest))
    above = signed(np.where(tapered, ceiling, nearest))
    hybrid = above << 16 | below << 8 | np.tile(9 - kept_bits, 2)
    return signed(nearest).astype(np.uint8), hybrid.astype(np.uint32)


def round_half_away(values: NDArray[np.float32]) -> NDArray[np.uint8]:
    """The nearest codes, ties away from zero. NaNs are left to the caller."""
    return _tables()[0].take(values.view(np.uint32) >> _INDEX_SHIFT, mode="wrap")


def round_hybrid(values: NDArray[np.float32]) -> NDArray[np.uint8]:
    """Step up where the top 14 discarded bits reach the low 14. NaNs are left to the caller."""
    bits = values.view(np.uint32)
    entry = _tables()[1].take(bits >> _INDEX_SHIFT, mode="wrap")
    # Only the smallest binade discards its leading one. Bit 23 stands in for it, and is 0 there.
    discarded = bits | 1 << 23
    discarded >>= entry & 0xFF
    discarded &= 0x3FFF
    up = discarded >= bits & 0x3FFF
    entry >>= 8
    below = entry.astype(np.uint8)
    entry >>= 8
    return below + (entry.astype(np.uint8) - below) * up.view(np.uint8)
