"""Random small graphs with integer sums give the bits of their op-by-op evaluation."""

import numpy as np
import pytest
from linalg_graphs import random_graph
from reading import read_module

import xdsl_ascend as xa
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.interpreter.reference.linalg import Announced, promised


def launches(graph, seed):
    """Arguments and their results, for two sets of run-time sizes."""
    rng = np.random.default_rng(seed)
    for batch, rows in ((2, 19), (1, 1)):
        arguments = graph.draw(rng, batch, rows)
        yield arguments, graph.evaluate(arguments)


@pytest.mark.parametrize("seed", range(24))
def test_a_compiled_graph_gives_the_same_bits(seed):
    graph = random_graph(seed)
    kernel = xa.compile(graph.source)
    for arguments, expected in launches(graph, seed):
        for got, wanted in zip(kernel.trace(*arguments)[0], expected, strict=True):
            got = got.view(np.int8) if got.dtype == np.uint8 else got
            np.testing.assert_array_equal(got, wanted, strict=True)


@pytest.mark.parametrize("seed", range(24))
def test_the_reference_allows_only_those_bits(seed):
    graph = random_graph(seed)
    function = read_module(graph.source, Report()).ops.first
    for arguments, expected in launches(graph, seed):
        results = promised(function, arguments, Announced(saturates=False)).values()
        for bounds, wanted in zip(results, expected, strict=True):
            np.testing.assert_array_equal(bounds.low, wanted)
            np.testing.assert_array_equal(bounds.high, wanted)
