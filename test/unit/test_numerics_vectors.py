"""`quantize` against results that other people's code produced."""

import csv
from pathlib import Path

import numpy as np
import pytest

from xdsl_ascend.dialect.target.quant import QuantMode, Relu, float_from_bits
from xdsl_ascend.interpreter.numerics import quantize

VECTORS = Path(__file__).resolve().parents[3] / "shared" / "vectors"
ROWS = {
    "casts": 754,
    "catlass_hif8": 2690,
    "devkit_fork": 2337,
    "devkit_sample": 2294,
    "ops_nn": 5832,
    "pto_cpu_sim": 621,
}


def result_code(row):
    mode = QuantMode[row["mode"]]
    acc = np.array([int(row["acc"], 16)], np.uint32).view(mode.conversions[0][0].dtype_name)
    word = int(row["config"], 16)
    if mode is not mode.scalar_twin:
        word = np.array([word], np.uint64)
    alpha = float_from_bits(int(row["alpha"], 16))
    arguments = acc, mode, word, Relu(int(row["relu"])), alpha, row["saturate"] == "1"
    result = quantize(*arguments)
    return int.from_bytes(result.tobytes(), "little")


@pytest.mark.skipif(not VECTORS.is_dir(), reason="the outside test vectors are not here")
@pytest.mark.parametrize("name", ROWS)
def test_every_row(name):
    rows = list(csv.DictReader((VECTORS / f"{name}.csv").read_text().splitlines()))
    assert len(rows) == ROWS[name]
    assert [row for row in rows if result_code(row) != int(row["expected"], 16)] == []
