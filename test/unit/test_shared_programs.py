"""Programs as real tools print them compile, come out proved, and give their expected results."""

import numpy as np
import pytest
from shared_programs import (
    EXPECTED,
    PROGRAMS,
    QUANTISERS,
    exact_arguments,
    quantiser_tolerances,
    stored_launches,
)

import xdsl_ascend as xa

TOLERANCES = quantiser_tolerances()
SAME_BITS = ("04", "05", "06", "17")
"""Quantisers whose stored results we meet exactly, though they allow a tolerance."""


@pytest.mark.parametrize("name", TOLERANCES)
def test_a_quantisers_program_gives_its_stored_results(name):
    kernel = xa.compile(QUANTISERS / name)
    tolerance = 0 if name.startswith(SAME_BITS) else TOLERANCES[name]
    for arguments, results in stored_launches(QUANTISERS / name):
        for got, expected in zip(kernel.trace(*arguments)[0], results, strict=True):
            # An i8 result may come as ui8.
            assert got.dtype in (expected.dtype, np.uint8)
            assert got.shape == expected.shape
            if not tolerance:
                assert got.tobytes() == expected.tobytes()
            got, expected = got.astype(float), expected.view(got.dtype).astype(float)
            assert np.abs(got - expected).max() <= tolerance * np.abs(expected).max()


@pytest.mark.parametrize("path", sorted(PROGRAMS.glob("*.mlir")), ids=lambda path: path.stem)
def test_a_numbered_program_computes_its_formula(path):
    arguments = exact_arguments(path, np.random.default_rng(0))
    expected = EXPECTED[path.name[:2]](*arguments)
    results, _ = xa.compile(path).trace(*arguments)
    got = (results or arguments)[-1]
    got = got.view(np.int8) if got.dtype == np.uint8 else got
    np.testing.assert_array_equal(got.astype(float), expected.astype(float))
