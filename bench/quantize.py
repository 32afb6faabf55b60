"""Time `quantize` beside the shortest plain NumPy formula for REQ8."""

from functools import partial
from timeit import repeat

import numpy as np

from xdsl_ascend.dialect.quant import QuantMode, Scaling
from xdsl_ascend.interpreter.numerics import pack_config, quantize

SIZES = (16, 256, 4096)
SCALE, OFFSET = np.float32(2**-7), 3


def plain(acc):
    return np.clip(np.rint(acc.astype(np.float32) * SCALE) + OFFSET, -128, 127).astype(np.int8)


def microseconds(call, size):
    number = max(1, 1024 // size)
    return min(repeat(call, number=number, repeat=3)) / number * 1e6


def main():
    rng = np.random.default_rng()
    rows = {}
    for size in SIZES:
        acc = rng.integers(-20000, 20000, (size, size), np.int32)
        inputs = {"int32": acc, "float32": acc.astype(np.float32)}
        calls = {"plain NumPy": partial(plain, acc)}
        for mode in QuantMode:
            scale = np.full(size, SCALE) if mode.scaling is Scaling.PER_COLUMN else SCALE
            source = inputs[mode.conversions[0][0].dtype_name]
            calls[mode.name] = partial(quantize, source, mode, pack_config(scale, OFFSET))
        for name, call in calls.items():
            rows.setdefault(name, []).append(microseconds(call, size))
    print(f"{'microseconds':22}", *(f"{size:>7}^2" for size in SIZES), " / plain  / REQ8")
    for name, times in rows.items():
        ratios = (f"{times[-1] / rows[base][-1]:7.2f}" for base in ("plain NumPy", "REQ8"))
        print(f"{name:22}", *(f"{time:9.0f}" for time in times), *ratios)


if __name__ == "__main__":
    main()
