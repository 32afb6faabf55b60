"""The programs and the data that are timed."""

from pathlib import Path
from string import Template

import ml_dtypes
import numpy as np

INPUTS = Path(__file__).parent / "inputs"
EXAMPLES = Path(__file__).parents[2] / "examples"
DTYPES = {
    "i8": np.int8,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "e4m3": ml_dtypes.float8_e4m3fn,
}

rng = np.random.default_rng()


def filled(name, **values):
    return Template((INPUTS / name).read_text()).substitute(values)


def matrix(element, rows, columns):
    if element == "i8":
        return rng.integers(-128, 128, (rows, columns), np.int8)
    return rng.standard_normal((rows, columns), np.float32).astype(DTYPES[element], copy=False)


def operands(element, m, k, n):
    return matrix(element, m, k), matrix(element, k, n)


def fresh_scale():
    """Exact in the hardware's 10 bits, and small enough that few sums saturate."""
    return int(rng.integers(1024, 2048)) / 2**23


def w8a8_linalg(size):
    return filled("w8a8.mlir", size=size, scale=f"{fresh_scale():.16e}")


def pipelined_by_hand(steps):
    """An 8192 x 8192 matmul in instructions, with `steps` double-buffered steps of K unrolled."""
    body = "".join(
        filled("pipelined_step.mlir", step=step, slot=step % 2, start=64 * step, depth=128 * steps)
        for step in range(steps)
    )
    return filled("pipelined.mlir", steps=body.rstrip(), stride=64 * steps, depth=128 * steps)
