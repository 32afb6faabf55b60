"""`xa.fit_scales`: the scales that a kernel uses, for reference code."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...dialect.target.quant import Scales
from .options import one_of


def fit_scales(values: ArrayLike, scales: str = "exact") -> NDArray[np.float32]:
    """The float32 values that a kernel multiplies by in place of these, under a policy.

    "nearest" rounds each to 10 mantissa bits, "truncate" cuts it, and "exact" keeps it. A kernel
    fits a scale in several parts as one: give their product in float32.
    """
    policy = one_of("scales", scales, {each.value: each for each in Scales})
    numbers = np.array(values, np.float32)
    if policy is Scales.EXACT:
        return numbers
    fitted = policy.fitted_bits(numbers.reshape(-1).view(np.uint32)).view(np.float32)
    return np.where(np.isnan(numbers), numbers, fitted.reshape(numbers.shape))
