"""Vector functions agree between NumPy, the interpreter and the emitted source."""

import math

import numpy as np
import pytest
import vector_programs as programs
from reading import read_module
from vector_programs import Batch, Function, every_op, random_function

import xdsl_ascend as xa
from xdsl_ascend.dialect import VectorOp
from xdsl_ascend.dialect.constants import Pattern
from xdsl_ascend.dialect.diagnostics import CompileError, Report
from xdsl_ascend.dialect.target.instruction import Api
from xdsl_ascend.dialect.target.vector_costs import program_cost
from xdsl_ascend.dialect.vector.region import OPS
from xdsl_ascend.interpreter.numerics.lanes import ULP_VARIABLE
from xdsl_ascend.tools.api.kernel import Kernel
from xdsl_ascend.tools.crosscheck.cases import Case
from xdsl_ascend.tools.crosscheck.emitted_reference import run_emitted

ULPS = ["0", "1", "-1"]
ULP_BOUNDS = {"exp": 1.5, "sqrt": 1.5, "log": 2.5, "rsqrt": 4, "tanh": 3, "erf": 10}
"""As docs/vector.md states them."""
TRUE_FUNCTIONS = {"rsqrt": lambda x: 1 / np.sqrt(x), "erf": np.vectorize(math.erf)}


def unverified(text, api=Api.PORTABLE):
    """A kernel whose faults are left for the machine to find."""
    return Kernel(read_module(text, Report()), api, Report())


def interpreted(batch, kernel=None):
    arguments = batch.arguments()
    (kernel or unverified(batch.text))(*arguments)
    return arguments[-1]


def test_the_generator_knows_every_op():
    known = (*programs.FLOAT_OPS, *programs.INTEGER_OPS, *programs.OTHER_OPS)
    assert {*known, *programs.APPROXIMATE_OPS, "arith.constant"} == set(OPS)


@pytest.fixture(scope="module")
def exact_batch():
    batch = Batch([*every_op(), *map(random_function, range(1000, 1040))])
    return batch, unverified(batch.text)


@pytest.mark.parametrize("ulp", ULPS)
def test_exact_ops_give_numpys_bits(exact_batch, ulp, monkeypatch):
    monkeypatch.setenv(ULP_VARIABLE, ulp)
    batch, kernel = exact_batch
    assert batch.mismatches(interpreted(batch, kernel)) == []


def test_a_wrong_result_is_a_mismatch():
    batch = Batch([random_function(0, "arith.addi", "i32")])
    memory = interpreted(batch)
    memory[0] ^= 1
    assert len(batch.mismatches(memory)) == 1


@pytest.mark.parametrize(("api", "ulp"), [(Api.PORTABLE, "1"), (Api.TYPED, "-1")])
def test_the_emitted_source_gives_the_interpreters_bits(api, ulp, monkeypatch):
    monkeypatch.setenv(ULP_VARIABLE, ulp)
    functions = every_op()[api is Api.TYPED :: 7]
    functions += (random_function(seed + int(ulp) * 10, is_exact=False) for seed in range(20, 35))
    batch = Batch(functions)
    kernel = unverified(batch.text, api)
    data = Pattern(batch.data.tobytes(), batch.data.size)
    case = Case(None, [data, 0, Pattern(b"\0", batch.result_bytes)], {})
    (emitted,) = run_emitted(kernel, [case], Report())
    np.testing.assert_array_equal(emitted[2], interpreted(batch, kernel).view(np.uint8))


def one_row(columns):
    return Function(np.random.default_rng(1), 1, columns)


def any_floats(function):
    bits = function.random.integers(1 << 32, size=(1, function.columns))
    return bits.astype(np.uint32).view(np.float32)


@pytest.mark.parametrize("ulp", ULPS)
def test_division_is_correctly_rounded_at_every_magnitude(ulp, monkeypatch):
    monkeypatch.setenv(ULP_VARIABLE, ulp)
    function = one_row(12000)
    dividend, divisor = any_floats(function), any_floats(function)
    with np.errstate(all="ignore"):
        for each in (dividend, divisor):
            each[:, :3000] = function.random.uniform(-1, 1, 3000) * 2.0**-124
        operands = (function.input("f32", numbers=each) for each in (dividend, divisor))
        function.output(function.float_op("arith.divf", *operands))
    batch = Batch([function], pool_bytes=160_000)
    assert batch.mismatches(interpreted(batch)) == []


@pytest.mark.parametrize("name", ULP_BOUNDS)
def test_approximate_ops_keep_their_bounds(name, monkeypatch):
    function = one_row(16000)
    x = any_floats(function)
    x[:, 8000:] = function.random.uniform(-5, 5, 8000)
    x[:, :6] = 0, -0.0, np.inf, -np.inf, np.nan, 1e-42
    with np.errstate(all="ignore"):
        function.output(function.float_op(f"math.{name}", function.input("f32", numbers=x)))
        exact = (TRUE_FUNCTIONS.get(name) or getattr(np, name))(x.astype(float))
        nearest = exact.astype(np.float32)
    if name == "exp":
        exact[nearest < 2.0**-126] = 0
    batch, finite, seen = Batch([function], pool_bytes=170_000), np.isfinite(nearest), set()
    for ulp in ULPS:
        monkeypatch.setenv(ULP_VARIABLE, ulp)
        ((_, _, got),) = batch.results(interpreted(batch))
        np.testing.assert_array_equal(got[~finite], nearest[~finite])
        errors = np.abs(got[finite] - exact[finite]) / np.spacing(np.abs(nearest[finite]))
        assert errors.max() <= ULP_BOUNDS[name]
        seen.add(got.tobytes())
    assert len(seen) == len(ULPS)


def test_tosa_rescale_with_double_rounding():
    f = one_row(500)
    value, multiplier = f.input("i32"), f.input("i32")
    shifts = f.random.integers(2, 63, (1, 500)).astype(object)
    shift = f.cast("arith.extui", f.input("i8", numbers=shifts), "i64")
    product = f.integer_op(
        "arith.muli", *(f.cast("arith.extsi", e, "i64") for e in (value, multiplier))
    )
    one = f.constant("i64", 1)
    half = f.integer_op("arith.shrui", f.integer_op("arith.shli", one, shift), one)
    total = f.integer_op("arith.addi", product, half)
    is_positive = f.compare("sge", value, f.constant("i32", 0))
    nudge = f.select(is_positive, f.constant("i64", 1 << 30), f.constant("i64", -(1 << 30)))
    is_long = f.compare("sgt", shift, f.constant("i64", 31))
    total = f.select(is_long, f.integer_op("arith.addi", total, nudge), total)
    f.output(f.cast("arith.trunci", f.integer_op("arith.shrsi", total, shift), "i32"))
    batch = Batch([f])
    assert batch.mismatches(interpreted(batch)) == []


@pytest.mark.parametrize("name", ["arith.sitofp", "arith.uitofp"])
def test_a_large_integer_is_rounded_to_bf16_once(name):
    function = one_row(6)
    ties = [(1 << 30) + (1 << 22), -(1 << 30) - (3 << 22)]
    numbers = np.array([[tie + step for tie in ties for step in (-1, 0, 1)]], object)
    function.output(function.cast(name, function.input("i32", numbers=numbers), "bf16"))
    batch = Batch([function])
    assert batch.mismatches(interpreted(batch)) == []


def test_fma_rounds_once():
    """Each product lies so near a tie of the sum that float64 cannot tell the side."""
    function = one_row(2)
    step = 2.0**-20
    rows = [[1 + step] * 2, [2.0**-24 * (1 - step), -(2.0**-24) * (1 - step)], [1 + 2.0**-23] * 2]
    operands = (function.input("f32", numbers=np.array([each], np.float32)) for each in rows)
    function.output(function.float_op("math.fma", *operands))
    batch = Batch([function])
    ((_, _, got),) = batch.results(interpreted(batch))
    assert got.tolist() == [[1 + 2.0**-23] * 2]


def test_a_float_sum_is_within_its_bound():
    function = Function(np.random.default_rng(2), 3, 1000)
    x = function.random.normal(size=(3, 1000)).astype(np.float32)
    function.output(function.input("f32", numbers=x), "sum")
    batch = Batch([function])
    ((_, _, got),) = batch.results(interpreted(batch))
    bound = (1000 // 64 + 7) * 2.0**-24 * np.abs(x).sum(1)
    assert (np.abs(got[:, 0] - x.astype(float).sum(1)) <= bound).all()


def test_random_functions_pass_the_verifier():
    batch = Batch([random_function(seed) for seed in range(8)])
    assert batch.mismatches(interpreted(batch, xa.compile(batch.text))) == []


KERNEL = """
func.func @double(%x: memref<4x64xf32>, %y: memref<4x64xf32>, %rows: index)
    attributes {{ascend.core = #ascend.core<aiv>}} {{
  ascend.init
  %a = memref.alloc() {{ascend.address = {address}}} : memref<256xf32, #ascend.space<ub>>
  %b = memref.alloc() {{ascend.address = 0}} : memref<256xf32, #ascend.space<ub>>
  ascend.copy_gm2ub_align %a, %x, burst_count = 4, burst_len = {loaded}, src_stride = 256,
      dst_stride = 256
  {before}
  ascend.vector rows = {rows}, columns = {columns} ins(%v: f32 = {input}) outs({output}) {{
    %w = arith.addf %v, %v : f32
    ascend.yield %w : f32
  }}
  {after}
  ascend.copy_ub2gm_align %y, {stored}
  func.return
}}
"""
SOUND = {
    "address": 1024,
    "loaded": 256,
    "before": "ascend.sync_notify MTE2, V, 0\nascend.sync_wait MTE2, V, 0",
    "rows": 4,
    "columns": 64,
    "input": "%a along mn pitch 64",
    "output": "%b along mn pitch 64",
    "after": "ascend.sync_notify V, MTE3, 0\nascend.sync_wait V, MTE3, 0",
    "stored": "%b, burst_len = 1024",
}
ROW_SUMS = {"output": "%b along m reduce sum", "stored": "%b, burst_len = 16"}
ONE_ROW = {"rows": 1, "columns": 8, "stored": "%b, burst_len = 32"}
TOP_OF_UB = {"address": (248 << 10) - 1024, **ONE_ROW}
CASES = {
    "sound": ({}, None),
    "in place": ({"output": "%a along mn pitch 64", "stored": "%a, burst_len = 1024"}, None),
    "other columns": (
        {"columns": 32, "output": "%a[32] along mn pitch 64", "stored": "%a, burst_len = 1024"},
        None,
    ),
    "shifted in place": (
        {"columns": 32, "output": "%a[8] along mn pitch 64", "stored": "%a, burst_len = 1024"},
        "self-overlap",
    ),
    "no event from the load": ({"before": ""}, "race"),
    "no event to the store": ({"after": ""}, "race"),
    "unwritten lanes reach GM": ({"loaded": 128}, "unwritten"),
    "unwritten lanes stay in UB": ({"loaded": 128, "stored": "%b, burst_len = 128"}, None),
    "unwritten lanes are reduced": ({"loaded": 128, **ROW_SUMS}, "unwritten"),
    "unwritten lanes are past the row": ({"loaded": 128, "columns": 32, **ROW_SUMS}, None),
    "no columns write nothing": ({"columns": 0, **ROW_SUMS}, "unwritten"),
    "misaligned row": ({"input": "%a[4] along n", **ONE_ROW}, "misaligned"),
    "a broadcast at any element": ({"input": "%a[3] along m"}, None),
    "past the array": ({"rows": "%rows"}, "out-of-bounds"),
    "a load past UB": ({"input": "%a[200] along n", **TOP_OF_UB}, "out-of-bounds"),
    "a load up to the end of UB": ({"input": "%a[192] along n", **TOP_OF_UB}, None),
}


@pytest.mark.parametrize("case", CASES)
def test_the_machine_finds_each_fault_and_passes_its_twin(case):
    changes, fault = CASES[case]
    kernel = unverified(KERNEL.format(**SOUND | changes))
    x = np.arange(256, dtype=np.float32).reshape(4, 64)
    try:
        kernel(x, np.zeros_like(x), 5)
        found = []
    except CompileError as error:
        found = [each.problem.kind.name for each in error.report.diagnostics]
    assert found[:1] == [fault] * bool(fault)


def test_an_unknown_ulp_setting_is_refused(monkeypatch):
    monkeypatch.setenv(ULP_VARIABLE, "2")
    x = np.zeros((4, 64), np.float32)
    with pytest.raises(CompileError, match="ASCEND_VECTOR_ULP cannot be '2'"):
        unverified(KERNEL.format(**SOUND))(x, x.copy(), 0)


def test_the_description_follows_a_change_to_the_region():
    (op,) = (e for e in unverified(KERNEL.format(**SOUND)).module.walk() if isinstance(e, VectorOp))
    assert len(op.instruction.program().steps) == 2
    block = op.body.block
    block.last_op.operands = block.args
    assert len(op.instruction.program().steps) == 1


def test_the_cost_of_a_dequantising_epilogue():
    """Its two conversions, two multiplies and add take 6 of the two units' cycles."""
    f = Function(np.random.default_rng(0), 2, 256)
    with np.errstate(all="ignore"):
        value = f.cast("arith.sitofp", f.input("i32"), "f32")
        for name, axes in (("arith.mulf", "n"), ("arith.mulf", "m"), ("arith.addf", "n")):
            value = f.float_op(name, value, f.input("f32", axes))
        f.output(f.cast("arith.truncf", value, "bf16"))
    (op,) = (
        each for each in unverified(Batch([f]).text).module.walk() if isinstance(each, VectorOp)
    )
    program = op.instruction.program()
    assert program_cost(program, 1, 128).cycles - program_cost(program, 1, 64).cycles == 3
