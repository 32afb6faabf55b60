"""One number for what a kernel computes, the same in every release."""

import hashlib

import numpy as np


def digest(kernel):
    """Of its results on small fixed integers, whose float sums are exact in any order."""
    arguments = []
    for each in kernel.function.parameters:
        if each.origin.name != "OWN":
            continue
        shape = [37 if isinstance(size, str) else size for size in each.shape]
        numbers = (np.arange(np.prod(shape, dtype=int)) ** 2 + len(arguments)) % 11 - 5
        if each.element.dtype_name == "float32" and len(shape) < 2:
            numbers = (numbers + 6) / 256
        arguments.append(numbers.astype(each.element.dtype_name).reshape(shape))
    result = kernel(*arguments)
    arrays = arguments if result is None else [*arguments, result]
    return hashlib.sha256(b"".join(each.tobytes() for each in arrays)).hexdigest()[:16]
