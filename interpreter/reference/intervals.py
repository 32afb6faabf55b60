"""What the evaluators of linalg and of tile programs both know about bounds.

They judge the machine's arithmetic, so this uses none of it, and the machine uses none of this.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[Any]
Mask = NDArray[np.bool_]


def centred(low: Numbers, high: Numbers) -> tuple[Numbers, Numbers]:
    """The middle in float64, and how far the bounds are from it: a single 0 if they are equal."""
    start = low.astype(np.float64, copy=False)
    if low is high or not (in_doubt := low < high).any():
        return start, np.zeros(())
    radius = np.where(in_doubt, (high - start) / 2, 0)
    return np.where(np.isinf(radius), 0, start + radius), radius


def sum_error(mass: Numbers, roundings: Numbers | int, error: float, tiniest: float) -> Numbers:
    """How far a float sum can be from the exact one, in any order, unless it overflows.

    `mass` is the sum of the terms' sizes. A rounding is off by the share `error`, or by `tiniest`.
    """
    growth = np.expm1(roundings * error)
    return growth * mass + (1 + growth) * roundings * tiniest
