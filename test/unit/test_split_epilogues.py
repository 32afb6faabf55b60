"""Epilogues that the copy-out cannot compute give the source's bits on the vector cores."""

import math

import ml_dtypes
import numpy as np
import pytest

import xdsl_ascend as xa
from xdsl_ascend.tools.crosscheck import check

INF, NAN = math.inf, math.nan


def layer(body, *extras, sizes=(1, 32, 2), batches=(), operands="i8", out="f32", maps=None):
    """A matmul, and `body` on its sum `%s` and on `%x0`...: the (type, indices) of `extras`."""
    total = "i32" if operands == "i8" else "f32"
    outer = [f"b{at}" for at in range(len(batches))]
    extents = dict(zip([*outer, *"mkn0"], [*batches, *sizes, 1], strict=True))
    a_axes, b_axes, out_axes = maps or ([*outer, "m", "k"], "kn", [*outer, "m", "n"])

    def tensor(element, axes):
        return f"tensor<{''.join(f'{extents[each]}x' for each in axes)}{element}>"

    def generic(loops, arrays, result):
        maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(e[2])})>" for e in arrays)
        kinds = ", ".join('"reduction"' if each == "k" else '"parallel"' for each in loops)
        names, types = ([e[0] for e in arrays], [tensor(*e[1:]) for e in arrays])
        return f"""{result} = linalg.generic
          {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
          ins({", ".join(names[:-1])} : {", ".join(types[:-1])}) outs({names[-1]} : {types[-1]})"""

    pair = [("%a", operands, a_axes), ("%b", operands, b_axes)]
    others = [(f"%e{at}", *each) for at, each in enumerate(extras)]
    elementwise = [("%sums", total, out_axes), *others, ("%empty", out, out_axes)]
    dims = [(at, f"%d{at}") for at, each in enumerate(a_axes) if extents[each] == "?"]
    a, sums, result = tensor(operands, a_axes), tensor(total, out_axes), tensor(out, out_axes)
    sized = "\n".join(
        f"%c{at} = arith.constant {at} : index {name} = tensor.dim %a, %c{at} : {a}"
        for at, name in dims
    )
    dynamic = ", ".join(name for _, name in dims)
    kind, widen = ("i", "extsi") if total == "i32" else ("f", "extf")
    return f"""
    func.func @layer({", ".join(f"{e[0]}: {tensor(*e[1:])}" for e in pair + others)}) -> {result} {{
      {sized}
      %zero = arith.constant {0 if total == "i32" else 0.0} : {total}
      %room = tensor.empty({dynamic}) : {sums}
      %zeros = linalg.fill ins(%zero : {total}) outs(%room : {sums}) -> {sums}
      {generic([*outer, *"mnk"], [*pair, ("%zeros", total, out_axes)], "%sums")} {{
      ^bb0(%left: {operands}, %right: {operands}, %so_far: {total}):
        %l = arith.{widen} %left : {operands} to {total}
        %t = arith.{widen} %right : {operands} to {total}
        %p = arith.mul{kind} %l, %t : {total}
        %next = arith.add{kind} %so_far, %p : {total}
        linalg.yield %next : {total}
      }} -> {sums}
      %empty = tensor.empty({dynamic}) : {result}
      {generic([*outer, *"mn"], elementwise, "%y")} {{
      ^bb0(%s: {total}, {"".join(f"%x{at}: {e[0]}, " for at, e in enumerate(extras))}%old: {out}):
        {body.replace(";", chr(10))}
        linalg.yield %r : {out}
      }} -> {result}
      return %y : {result}
    }}"""


def is_split(kernel):
    return "ascend.vector" in kernel.ir


def operands(rng, *shapes):
    return [rng.integers(-128, 128, shape, np.int8) for shape in shapes]


SCALED = "%f = arith.sitofp %s : i32 to f32; %r = arith.mulf %f, %x0 : f32"


@pytest.mark.parametrize(
    ("batches", "axes"),
    [
        *(((), each) for each in ([], "0", "00", "m", "m0", "0m", "n0", "0n", "mn")),
        *(
            ((3,), e)
            for e in (["b0"], ["b0", "m"], ["b0", "n"], ["b0", "m", "0"], ["m", "b0", "n"])
        ),
        *(((3,), each) for each in (["b0", "m", "n"], "mn", "m", ["n", "b0"])),
        ((2, 3), ["b0", "b1", "m"]),
        ((2, 3), ["b0", "0", "m", "n"]),
    ],
    ids=str,
)
def test_an_input_broadcasts_along_any_axes(batches, axes):
    rng, sizes = np.random.default_rng(0), {"m": 37, "n": 40, "0": 1}
    letters = {"b0": "x", "b1": "y", "m": "m", "n": "n"}
    sizes |= {f"b{at}": each for at, each in enumerate(batches)}
    source = layer(SCALED, ("f32", axes), sizes=(37, 32, 40), batches=batches)
    kernel = xa.compile(source, schedule=xa.Schedule(tile=(32, 32)))
    a, b = operands(rng, (*batches, 37, 32), (32, 40))
    factor = np.asarray(rng.uniform(-2, 2, [sizes[each] for each in axes]), np.float32)
    own, every = "".join(letters.get(each, "") for each in axes), "xy"[: len(batches)] + "mn"
    expected = np.einsum(f"{every},{own}->{every}", a.astype(np.float32) @ b, factor.squeeze())
    np.testing.assert_array_equal(kernel(a, b, factor), expected)


@pytest.mark.parametrize("axes", [["b0", "m", "0"], ["b0", "m"], ["b0", "m", "n"]], ids=str)
def test_an_input_follows_run_time_batches_and_rows(axes):
    rng = np.random.default_rng(1)
    kernel = xa.compile(layer(SCALED, ("f32", axes), sizes=("?", 32, 24), batches=["?"]))
    for batch, rows in ((1, 1), (3, 47)):
        a, b = operands(rng, (batch, rows, 32), (32, 24))
        factor = np.float32(rng.uniform(-2, 2, (batch, rows, 24 if "n" in axes else 1)))
        got = kernel(a, b, factor if len(axes) == 3 else factor[..., 0])
        np.testing.assert_array_equal(got, (a.astype(np.float32) @ b) * factor)


def test_a_narrow_array_with_no_axes_passes_every_leg_of_the_check():
    body = f"%w = arith.extf %x0 : bf16 to f32; {SCALED.replace('%x0', '%w')}"
    assert "agrees with the linalg source" in check(xa.compile(layer(body, ("bf16", []))))


def test_a_transposed_result_trades_the_operands():
    rng = np.random.default_rng(2)
    kernel = xa.compile(layer(SCALED, ("f32", "m"), sizes=(20, 32, 48), maps=("mk", "kn", "nm")))
    (a, b), factor = operands(rng, (20, 32), (32, 48)), np.float32(rng.uniform(-2, 2, 20))
    np.testing.assert_array_equal(kernel(a, b, factor), (a.astype(np.float32) @ b).T * factor)


@pytest.mark.parametrize(
    "pins",
    [
        "tile=32x32,cores=4,tail_split=1x1",
        "tile=64x64,cores=4,tail_split=2x2",
        "tile=32x32,order=blocks,block=64x64",
        "tile=48x32,cores=2,resident=b,accumulators=1,unit_flag=true",
        "tile=256x256",
    ],
)
def test_any_schedule_gives_the_same_bits(pins):
    rng = np.random.default_rng(3)
    source = layer(SCALED, ("f32", "m"), sizes=(161, 64, 190))
    kernel = xa.compile(source, schedule=xa.Schedule.parse(pins))
    assert {each.problem.kind.name for each in kernel.report.diagnostics} <= {"pin-reduced"}
    (a, b), factor = operands(rng, (161, 64), (64, 190)), np.float32(rng.uniform(-2, 2, 161))
    np.testing.assert_array_equal(kernel(a, b, factor), (a.astype("f4") @ b) * factor[:, None])


def test_a_large_layer_keeps_the_cube_busy_during_its_epilogue():
    options = {"out": "bf16", "b_layout": "nk", "scale": "column"}
    plain = xa.matmul(2048, 4096, 4096, scales="nearest", **options)
    split = xa.matmul(2048, 4096, 4096, row_scale=True, activation="silu", **options)
    assert split.profile().microseconds < 1.25 * plain.profile().microseconds


BIASED = "%t = arith.addi %s, %x0 : i32; %f = arith.sitofp %t : i32 to f32;"
TO_I8 = """%n = math.roundeven %m : f32; %low = arith.constant -128.0 : f32
  %high = arith.constant 127.0 : f32; %above = arith.maxnumf %n, %low : f32
  %within = arith.minnumf %above, %high : f32; %r = arith.fptosi %within : f32 to i8"""
RELU = "%c = arith.constant 0.0 : f32; %q = arith.maximumf {}, %c : f32;"
TO_F16 = "%r = arith.truncf %m : f32 to f16"
# The body, its result type, the first element of A, the inputs, and the result. The sum is 32 for
# an A of ones.
EXTREMES = {
    "scale that does not fit": (
        f"{BIASED} %m = arith.mulf %f, %x1 : f32; {TO_I8}",
        *("i8", np.int8(1), [np.int32([-17, 3]), np.float32([0.1, 0.1])], [2, 4]),
    ),
    "division": (
        f"{BIASED} %m = arith.divf %f, %x1 : f32; {TO_I8}",
        *("i8", np.int8(1), [np.int32([-23, -11]), np.float32([6, 6])], [2, 4]),
    ),
    "overflow of f16": (
        f"%f = arith.sitofp %s : i32 to f32; %c = arith.constant 4096.0 : f32;"
        f"%m = arith.mulf %f, %c : f32; {TO_F16}",
        *("f16", np.int8(1), [], [INF, INF]),
    ),
    "bias that wraps": (
        "%r = arith.addi %s, %x0 : i32",
        *("i32", np.int8(1), [np.int32([2**31 - 1, 0])], [31 - 2**31, 32]),
    ),
    "NaN at a clamp": (TO_I8.replace("%m :", "%s :"), "i8", np.float16(NAN), [], [-128, -128]),
    "NaN at a ReLU": (
        "%c = arith.constant 0.0 : f32; %r = arith.maxnumf %s, %c : f32",
        *("f32", np.float16(NAN), [], [0, 0]),
    ),
    "division by f16": (
        f"{BIASED} %w = arith.extf %x1 : f16 to f32; %m = arith.divf %f, %w : f32; {TO_I8}",
        *("i8", np.int8(1), [np.int32([-23, -11]), np.float16([6, 6])], [2, 4]),
    ),
    "overflow of f16 with no scale": (
        f"{BIASED} %r = arith.truncf %f : f32 to f16",
        *("f16", np.int8(1), [np.int32([70000, -70000])], [INF, -INF]),
    ),
    "negative zero": (
        RELU.format("%s") + "%d = arith.constant -2.0 : f32; %r = arith.mulf %q, %d : f32",
        *("f32", np.float16(-100), [], [-0.0, -0.0]),
    ),
    "rounding on the way": (
        "%h = arith.truncf %s : f32 to f16; %c = arith.constant 0.25 : f16;"
        "%r = arith.mulf %h, %c : f16",
        *("f16", np.float16(65504), [], [INF, INF]),
    ),
    "overflow between two scales": (
        "%f = arith.sitofp %s : i32 to f32; %c = arith.constant 0x7E800000 : f32;"
        "%d = arith.constant 0x00800000 : f32; %g = arith.mulf %f, %c : f32;"
        "%r0 = arith.mulf %g, %d : f32; %r = arith.truncf %r0 : f32 to bf16",
        *("bf16", np.int8(1), [], [INF, INF]),
    ),
    "infinity times zero before a ReLU": (
        "%w = arith.extf %x0 : f16 to f32; %m = arith.mulf %s, %w : f32;"
        + RELU.format("%m")
        + "%r = arith.truncf %q : f32 to f16",
        *("f16", np.float16(-INF), [np.float16([0, 1])], [NAN, 0]),
    ),
}
NAMES = {"int8": "i8", "int32": "i32", "float16": "f16", "float32": "f32"}


@pytest.mark.parametrize("name", EXTREMES)
def test_the_default_keeps_what_nearest_lets_go(name):
    body, out, first, inputs, expected = EXTREMES[name]
    extras = [(NAMES[each.dtype.name], "n") for each in inputs]
    source = layer(body, *extras, operands=NAMES[first.dtype.name], out=out)
    a, b = np.ones((1, 32), first.dtype), np.ones((32, 2), first.dtype)
    a[0, 0] = first
    got = xa.compile(source)(a, b, *inputs)
    assert repr(got.astype(float).tolist()) == repr([[float(each) for each in expected]])
    assert not is_split(xa.compile(source, scales="nearest"))


def test_the_default_reaches_the_whole_range_after_a_negative_offset():
    a, b = np.ones((1, 30), np.int8), np.full((30, 2), 10, np.int8)
    options = {"out": "u8", "scale": 1.0, "offset": -100}
    assert xa.matmul(1, 30, 2, **options)(a, b).tolist() == [[200, 200]]
    assert xa.matmul(1, 30, 2, **options, scales="nearest")(a, b).tolist() == [[155, 155]]


def test_a_float_bias_is_free_only_in_the_order_of_the_sum():
    source = layer("%r = arith.addf %s, %x0 : f32", ("f32", "n"), operands="f32", out="f32")
    a, b, bias = np.zeros((1, 32), np.float32), np.ones((32, 2), np.float32), np.float32([1, 3])
    a[0, [0, -1]] = 1, -1
    kernel = xa.compile(source)
    assert kernel(a, b, bias).tolist() == [[1, 3]]
    # Next to terms of 1e8, the bias may be lost, by no more than a sum of 33 terms can be off.
    assert (abs(kernel(a, b * 1e8, bias) - bias) <= 33 * 2**-24 * 2e8).all()


@pytest.mark.parametrize(("scale", "splits"), [(3 / 2048, False), (0.001, True)])
def test_a_scale_that_fits_stays_on_the_cube(scale, splits):
    body = f"%f = arith.sitofp %s : i32 to f32; %c = arith.constant {scale:e} : f32;"
    body = body.replace(f"{scale:e}", repr(scale)) + f"%m = arith.mulf %f, %c : f32; {TO_I8}"
    kernel = xa.compile(layer(body, sizes=(16, 32, 32), out="i8"), scales="exact")
    assert (is_split(kernel), "ascend.set_prequant" in kernel.ir) == (splits, not splits)
    assert not kernel.report.diagnostics
    assert "agrees with the linalg source on plain arrays exactly" in check(kernel)


def layer_data(rng, batch=()):
    a, b = operands(rng, (*batch, 21, 64), (*batch, 64, 40))
    columns, rows = (np.float32(rng.uniform(0.002, 0.02, each)) for each in (40, (*batch, 21)))
    bias = np.float32(rng.uniform(-2, 2, 40))
    return (a, b, columns, rows, bias), (a.astype("f4") @ b) * columns * rows[..., None] + bias


OPTIONS = {"scale": "column", "row_scale": True, "float_bias": True}


@pytest.mark.parametrize(("m", "batch"), [(21, None), (None, None), (21, 2)])
def test_matmul_applies_row_scales_and_a_float_bias(m, batch):
    arguments, expected = layer_data(np.random.default_rng(4), (batch,) * bool(batch))
    kernel = xa.matmul(m, 64, 40, out="bf16", batch=batch, name="up_proj", **OPTIONS)
    assert kernel.function.name == "up_proj"
    assert kernel(*arguments).tobytes() == expected.astype(ml_dtypes.bfloat16).tobytes()


ACTIVATIONS = {
    "relu": lambda x: np.maximum(x, 0),
    "gelu": lambda x: x / 2 * (1 + np.vectorize(math.erf)(x / 2**0.5)),
    "gelu_tanh": lambda x: x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))),
    "silu": lambda x: x / (1 + np.exp(-x)),
}


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_matmul_applies_an_activation(name):
    arguments, x = layer_data(np.random.default_rng(5))
    got = xa.matmul(21, 64, 40, out="f32", activation=name, **OPTIONS)(*arguments)
    assert np.all(np.abs(got - ACTIVATIONS[name](x.astype(float))) <= 2**-20 * np.abs(x))


@pytest.mark.parametrize(
    ("out", "scale", "offset", "splits"),
    [
        ("i8", 2**-9, 3, False),
        ("i8", 0.0021, 3, True),
        ("i4", 0.0001, -2, True),
        ("u8", 2**-7, -100, True),
        ("f16", 2**-5, 0, False),
        ("f16", 1.0, 0, True),
        ("f32", 0.1, 0, True),
    ],
)
def test_matmul_is_exact_on_either_kind_of_core(out, scale, offset, splits):
    a, b = operands(np.random.default_rng(6), (21, 64), (64, 40))
    kernel = xa.matmul(21, 64, 40, out=out, scale=scale, offset=offset, scales="exact")
    expected = (a.astype("f4") @ b) * np.float32(scale)
    if limits := {"i8": (-128, 127), "u8": (0, 255), "i4": (-8, 7)}.get(out):
        expected = np.clip(np.rint(expected) + offset, *limits)
    got = kernel(a, b)
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(got, expected.astype(got.dtype))
    assert is_split(kernel) == splits


@pytest.mark.parametrize(
    "options", [{"out": "i32"}, {"out": "f16", "offset": 1}, {"out": "i8", "mode": "REQ8"}]
)
def test_matmul_refuses_what_the_vector_cores_cannot_end_in(options):
    with pytest.raises(ValueError, match="with row_scale, float_bias or activation"):
        xa.matmul(16, 32, 16, row_scale=True, **options)


@pytest.mark.parametrize("policy", ["nearest", "truncate", "exact"])
def test_fit_scales_gives_the_scales_that_a_kernel_uses(policy):
    (a, b, scales, *_), _ = layer_data(np.random.default_rng(7))
    got = xa.matmul(21, 64, 40, out="f16", scale="column", scales=policy)(a, b, scales)
    expected = (a.astype("f4") @ b) * xa.fit_scales(scales, policy)
    np.testing.assert_array_equal(got, expected.astype(np.float16))
