"""The programs of ../shared that real tools printed, with data and what each should give."""

import csv
from pathlib import Path

import ml_dtypes
import numpy as np
from reading import read_module
from xdsl.dialects import arith, func

from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.interpreter.reference.linalg.formats import format_of

PROGRAMS = Path(__file__).resolve().parents[3] / "shared/programs"
QUANTISERS = PROGRAMS / "quantisers"


def function_of(source):
    return next(op for op in read_module(source, Report()).walk() if isinstance(op, func.FuncOp))


def dtype_of(value):
    return format_of(value.type.element_type).dtype


def exact_arguments(path, random):
    """Arguments with so few bits that a float sum of their products is exact in any order."""
    arguments = []
    for each in function_of(path).args:
        shape = [size if size >= 0 else 7 for size in each.type.get_shape()]
        divisor = 1 if dtype_of(each).kind == "i" else 1024 if len(shape) == 1 else 64
        whole = random.integers(-128, 128, shape, dtype=np.int8)
        arguments.append((whole / divisor).astype(dtype_of(each)))
    return arguments


def quantiser_tolerances():
    """For each linalg program, the share of the largest result by which any result may be off."""
    if not QUANTISERS.is_dir():
        return {}
    rows = csv.DictReader((QUANTISERS / "index.csv").read_text().splitlines())
    return {e["name"]: float(e["tolerance"]) for e in rows if e["name"].endswith(".mlir")}


def stored_launches(path):
    """The arguments and results beside a quantiser's program, in the program's types."""
    function, data = function_of(path), np.load(path.with_suffix(".npz"))
    for launch in sorted({name.partition(".")[0] for name in data}):
        yield [
            [data[f"{launch}.{side}{at}"].view(dtype_of(each)) for at, each in enumerate(values)]
            for side, values in (("in", function.args), ("out", function.get_return_op().operands))
        ]


def _requantised(sums, scale, offset, divisor=1, low=-128):
    scaled = np.float32(sums) * np.float32(scale) / np.float32(divisor)
    return (np.rint(scaled) + offset).clip(low, low + 255).astype(np.int64).astype(np.int8)


def _product(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


def _bfloat(numbers):
    return np.float32(numbers).astype(ml_dtypes.bfloat16)


def _static_qdq(x):
    function = function_of(PROGRAMS / "08_ort_static_qdq.mlir")
    scales, bias_scales, _, weights, bias, _ = (
        np.array(op.value.get_values())
        for op in function.walk()
        if isinstance(op, arith.ConstantOp) and hasattr(op.value, "get_values")
    )
    step, out_step = np.float32([0.0290029962, 0.0118226092])
    codes = _requantised(x, 1, -12, step)
    real = _product((codes + 12.0) * step, weights.reshape(24, 48).T * scales) + bias * bias_scales
    return (_requantised(real, 1, -128, out_step) + np.float32(128)) * out_step


_CALIBRATED = 1.0010999482996767e-4
EXPECTED = {
    "01": lambda a, b: _requantised(_product(a, b), 3 / 2048, 3),
    "02": lambda a, b: _requantised(_product(a, b), _CALIBRATED, -5, 0.1187),
    "03": lambda a, b: _requantised(_product(a.view("u1") - 131.0, b), _CALIBRATED, 119, 0.1187, 0),
    "04": lambda a, b, bias, scale: np.float16(np.float32(_product(a, b.T) + bias) * scale),
    "05": lambda a, b, bias: np.maximum(np.float16(_product(a, b.T)) + bias, 0),
    "06": lambda a, b: _bfloat(_product(a, b)) / 8,
    "07": lambda a, b: _bfloat(_product(a, b.T) * 3 / 2048),
    "08": _static_qdq,
    "09": lambda a, b, columns, rows: _bfloat(np.float32(_product(a, b)) * columns * rows),
    "10": lambda a, b: (np.floor(_product(a, b) / 512 + 0.5) - 3).clip(-128, 127),
    "11": lambda a, b: _requantised(_product(a, b), 1 / 1024, 5),
    "12": lambda a, b, _: _product(a, b),
}
"""Each numbered program in NumPy. Only 08 has an inexact float sum, which a tie could show."""
