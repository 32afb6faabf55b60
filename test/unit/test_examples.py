"""The kernels in examples/, against plain NumPy and through `ascend-check`."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import xdsl_ascend as xa
from xdsl_ascend.tools.cli import check

EXAMPLES = Path(__file__).parents[2] / "examples"
TILE_PROGRAMS = sorted(e for e in EXAMPLES.glob("*.py") if "\n@xa.kernel" in e.read_text())
KERNELS = [*sorted(EXAMPLES.glob("*.mlir")), *TILE_PROGRAMS]


def product(a, b):
    return a.astype(np.int64) @ b.astype(np.int64).T


def int8(values, offset=0):
    return np.clip(np.rint(values) + offset, -128, 127).astype(np.int8)


def two_layers(x, w1, w2):
    hidden = int8(np.maximum(product(x, w1), 0) * 2**-10)
    return int8(product(hidden, w2) * 2**-9, offset=-5)


FORMULAS = {
    "quantized_matmul": (
        [(48, 128), (80, 128)],
        lambda a, b: int8(product(a, b) * 2**-10, offset=3),
    ),
    "two_layers": ([(48, 128), (96, 128), (32, 96)], two_layers),
    "mixed_through_ub": (
        [(48, 128), (80, 128)],
        lambda a, b: (product(a, b) * 2**-8).astype(np.float16),
    ),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_example_computes_the_formula_in_its_header(name):
    shapes, formula = FORMULAS[name]
    rng = np.random.default_rng(0)
    inputs = [rng.integers(-128, 128, shape, np.int8) for shape in shapes]
    expected = formula(*inputs)
    assert np.unique(expected, return_counts=True)[1].max() < expected.size // 10
    out = np.zeros_like(expected)
    xa.compile(EXAMPLES / f"{name}.mlir")(*inputs, out)
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("path", KERNELS, ids=lambda path: path.stem)
def test_example_passes_the_cross_check_without_a_warning(path, capfd):
    status = check.main([str(path)])
    kinds = re.findall(r"\[([a-z-]+)\]$", capfd.readouterr().err, re.MULTILINE)
    assert (status, kinds) == (0, ["vector-scale"] * (path.stem == "w8a8_tiles"))


@pytest.mark.parametrize("path", TILE_PROGRAMS, ids=lambda path: path.stem)
def test_tile_program_agrees_with_its_own_numpy_formula(path, capsys):
    runpy.run_path(str(path), run_name="__main__")
    assert "agrees" in capsys.readouterr().out
