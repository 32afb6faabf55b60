"""A vector function on whole arrays: batches, chunks, and each piece of work that it leaves out."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from reading import read_module
from vector_programs import FLOATS, Batch, Function, random_function, width

from xdsl_ascend.dialect import VectorOp
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.dialect.target.instructions.vector import describe
from xdsl_ascend.interpreter.numerics.lane_function import LaneFunction

NAN = 0x7FFFFFFF


@pytest.fixture(autouse=True)
def quiet_floats():
    with np.errstate(all="ignore"):
        yield


def description_of(function):
    module = read_module(Batch([function]).text, Report())
    return next(each for each in module.walk() if isinstance(each, VectorOp)).instruction


def small():
    return Function(np.random.default_rng(0), 2, 8)


def of_op(name, *axes, type_="f32", reduction=""):
    f = small()
    inputs = [f.input(type_, each) for each in axes]
    f.output(f.float_op(name, *inputs) if name else inputs[0], reduction)
    return description_of(f)


def computed(description, *inputs, ulp=0):
    shape = np.broadcast_shapes(*(each.shape for each in inputs))
    return LaneFunction(description)(inputs, shape, ulp)[0]


def floats(*codes):
    return np.array([codes], np.uint32).view(np.float32)


def batch_of(function, port, shape):
    spans = (True, "m" in (port.axes or ""), "n" in (port.axes or ""))
    type_ = port.type.removeprefix("u")
    numbers = function.data(type_, tuple(np.where(spans, shape, 1)))
    if type_ in FLOATS:
        return numbers
    bits = 32 if port.axes is None else width(type_)
    return (numbers % (1 << bits)).astype(f"u{max(bits // 8, 1)}")


@pytest.mark.parametrize("seed", range(30))
def test_a_batch_on_two_threads_equals_its_tiles(seed):
    source, shape = random_function(seed, is_exact=False), (3, 5, 70)
    function = LaneFunction(description_of(source))
    inputs = [batch_of(source, port, shape) for port in source.inputs]
    before = [each.tobytes() for each in inputs]
    tiles = [function([each[at] for each in inputs], shape[1:], 0) for at in range(3)]
    with ThreadPoolExecutor(2) as pool:
        for outputs in pool.map(lambda _: function(inputs, shape, 0), range(2)):
            for output, *parts in zip(outputs, *tiles, strict=True):
                np.testing.assert_array_equal(output, parts)
    assert [each.tobytes() for each in inputs] == before


def test_a_correctly_rounded_quotient_needs_no_correction():
    division = of_op("arith.divf", "mn", "mn")
    program = division.program()
    assert len(program.without_corrections().steps) < len(program.steps) / 2
    in_full = describe(division.inputs, division.outputs, lambda: replace(program, corrections={}))
    f = small()
    operands = [f.data("f32", (200, 500)) for _ in range(2)]
    np.testing.assert_array_equal(computed(division, *operands), computed(in_full, *operands))


def test_fma_rounds_a_subnormal_sum_once():
    """The products lie just under half a subnormal step, which float64 loses beside the addend."""
    step, odd = 2.0**-20, 2.0**-127 + 2.0**-149
    rows = [[2.0**-75 * (1 + step)], [2.0**-75 * (1 - step), -(2.0**-75) * (1 - step)], [odd]]
    got = computed(of_op("math.fma", "", "mn", ""), *(np.array([e], np.float32) for e in rows))
    assert got.view(np.float32).tolist() == [[odd, odd]]


@pytest.mark.parametrize("ulp", [0, 1])
@pytest.mark.parametrize("name", ["math.erf", "math.tanh", "math.exp"])
def test_a_table_of_an_f16_has_the_bits_of_the_computation(name, ulp):
    f = small()
    f.output(f.float_op(name, f.cast("arith.extf", f.input("f16"), "f32")))
    halves = np.arange(1 << 16, dtype=np.uint16)[::-1].reshape(256, 256).view(np.float16)
    direct = computed(of_op(name, "mn"), halves.astype(np.float32), ulp=ulp)
    is_number = ~np.isnan(halves)
    got = computed(description_of(f), halves, ulp=ulp)
    np.testing.assert_array_equal(got[is_number], direct[is_number])
    assert np.isnan(got.view(np.float32)[~is_number]).all()


def test_arithmetic_gives_one_nan_wherever_its_bits_show():
    f = small()
    negated = f.float_op("arith.negf", f.float_op("arith.addf", *[f.input("f32")] * 2))
    f.output(f.cast("arith.bitcast", negated, "i32"))
    got = computed(description_of(f), floats(0x7FC00001, 0x3F800000))
    assert got.tolist() == [[NAN | 1 << 31, 0xC0000000]]


@pytest.mark.parametrize(("name", "zero"), [("max", 0), ("min", 1 << 31)])
def test_extremes_choose_between_zeros_and_between_nans(name, zero):
    left, right = floats(0, 1 << 31, 0x7FC00001, 0x7FC00001), floats(1 << 31, 0, 0, 0xFFC00002)
    got = computed(of_op(f"arith.{name}imumf", "mn", "mn"), left, right)
    assert got.tolist() == [[zero, zero, 0x7FC00001, 0xFFC00002]]
    rows = np.full((2, 200), zero ^ 1 << 31, np.uint32)
    rows[0, 77] = zero
    rows[1, [3, 66, 130, 135]] = 0x7FC00001, 0x7FC00002, 0x7FC00003, 0x7FC00004
    assert computed(of_op("", "mn", reduction=name), rows).tolist() == [[zero], [0x7FC00003]]


def test_a_sum_gathers_each_lane_in_turn_and_then_adds_neighbours():
    x = np.random.default_rng(0).standard_normal((5, 64 * 40), np.float32)
    lanes = sum(np.split(x, 40, axis=1))
    while lanes.shape[1] > 1:
        lanes = lanes[:, 0::2] + lanes[:, 1::2]
    for laid_out in (x, np.asfortranarray(x)):
        got = computed(of_op("", "mn", reduction="sum"), laid_out)
        np.testing.assert_array_equal(got.view(np.float32), lanes)


def test_rounding_away_from_zero_beside_a_tie():
    x = np.array([[0.5, 0.5 - 2.0**-25, -2.5, 2**23 - 0.5, 2**23 + 1]], np.float32)
    got = computed(of_op("math.round", "mn"), x).view(np.float32)
    assert got.tolist() == [[1, 0, -3, 2**23, 2**23 + 1]]
