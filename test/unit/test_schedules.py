"""Pins, the search and tuning. Times are estimates of the timing model; nothing here is timed."""

import re
import runpy
from contextlib import nullcontext
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from linalg_layers import linalg_layer
from random_products import random_product

import xdsl_ascend as xa
from xdsl_ascend.passes.schedule import search

ROOT = Path(__file__).parents[2]
BENCH = runpy.run_path(str(ROOT / "bench/schedules.py"))
Case, F16, BF16, W8A8 = (BENCH[each] for each in ("Case", "F16", "BF16", "W8A8"))
pins = xa.Schedule.parse


def kinds_in(kernel):
    return {each.problem.kind.name for each in kernel.report.diagnostics}


@pytest.mark.parametrize(
    ("least", "case"), [*zip((0.99, 0.95, 0.95, *[0.85] * 5), BENCH["PEAKS"], strict=True)]
)
def test_large_products_are_near_the_peak(least, case):
    assert case.on_the_cube().kernel().profile().share_of_peak >= least


@pytest.mark.parametrize(
    ("sizes", "options"),
    [
        ((1, 4096, 6144), BF16 | {"b_layout": "kn"}),
        ((64, 14336, 4096), BF16 | {"b_layout": "nk"}),
        ((2048, 7168, 2112), W8A8 | {"b_layout": "nk"}),
        ((64, 7168, 4096), BENCH["SUMS"] | {"b_layout": "kn"}),
        ((2208, 1024, 2048), F16 | {"b_layout": "kn"}),
        ((197, 64, 197), F16 | {"b_layout": "nk", "batch": 12}),
    ],
)
def test_the_default_is_no_slower_than_the_vendors_common_case(sizes, options):
    case = Case("", *sizes, options).on_the_cube()
    vendor = case.kernel(schedule=BENCH["vendor_schedule"](case))
    time = case.kernel().profile().microseconds
    assert BENCH["floor"](case) < time <= vendor.profile().microseconds


def test_the_baseline_is_what_the_vendors_rules_give():
    chosen = BENCH["vendor_schedule"](Case("", 2208, 1024, 2048, F16 | {"b_layout": "nk"}))
    assert str(chosen) == (
        "tile=256x256,k_l0=64,k_l1=256,l1_buffers=2,l0_buffers=2,accumulators=1,"
        "order=bands,band=4,tail_split=2x2,resident=none,through_ub=false"
    )


@pytest.mark.parametrize("layer", BENCH["LAYERS"], ids=lambda each: each[0])
def test_real_layers_are_proved(layer):
    """Each route and each layout gets a decode size or a prefill size."""
    _, rows, k, n, options = layer
    options = {key: each for key, each in options.items() if key not in ("row_scale", "activation")}
    layouts = ("nk", "kn") if n % 3 else ("kn", "nk")
    for m, layout in zip((rows[0], rows[-1]), layouts, strict=True):
        built = xa.matmul(m, k, n, b_layout=layout, scales="nearest", **options)
        matched = xa.compile(linalg_layer(m, k, n, b_layout=layout, **options), scales="nearest")
        assert "unproved" not in kinds_in(built) | kinds_in(matched)
        assert built.schedule == matched.schedule


COLUMNS_ON_THE_CUBE = {"out": "f16", "scale": "column", "scales": "nearest"}
BASE = "tile=64x64,k_l0=32,k_l1=64,l1_buffers=2,l0_buffers=2,accumulators=1,cores=4"
PINS = [
    "tile=48x96",
    "k_l0=16",
    "k_l1=80",
    "k_l0=32,k_l1=48",
    "k_l1_a=128",
    "l1_buffers=3",
    "l0_buffers=1",
    "accumulators=3",
    "accumulators=2,unit_flag=true",
    "unit_flag=false",
    "order=columns",
    "band=2",
    "block=128x128",
    "tail_split=2x2",
    "resident=a",
    "resident=b",
    "through_ub=true",
    "cores=3",
    "serial=true",
]


@pytest.fixture(scope="module")
def layer():
    """How to compile it, its arguments, its result, and the IR of the schedule `BASE`."""

    def compiled(schedule):
        return xa.matmul(300, 150, 270, a="f16", schedule=schedule)

    rng = np.random.default_rng(0)
    a, b = (rng.integers(-9, 10, each).astype(np.float16) for each in ((300, 150), (150, 270)))
    base = pins(f"{BASE},order=rows,tail_split=1x1,resident=none,through_ub=false")
    return compiled, (a, b), a.astype(np.float32) @ b, base, compiled(base).ir


@pytest.mark.parametrize("text", PINS)
def test_each_pin_changes_the_kernel_and_not_its_result(layer, text):
    compiled, arguments, expected, base, base_ir = layer
    wanted = pins(text).pins
    kernel = compiled(xa.Schedule(**base.pins | wanted))
    assert kernel.schedule.pins.items() >= wanted.items() and not kinds_in(kernel)
    assert kernel.ir != base_ir
    assert np.array_equal(kernel(*arguments), expected)


def test_two_accumulators_have_the_unit_flag_only_if_it_is_pinned(layer):
    two = layer[3].pins | {"accumulators": 2}
    assert "unit_flag_mode" in layer[0](xa.Schedule(**two, unit_flag=True)).ir
    assert "unit_flag_mode" not in layer[0](xa.Schedule(**two)).ir


@pytest.mark.parametrize(
    ("sizes", "through_ub"),
    [((2048, 256, 2038), True), ((2048, 2176, 4480), False), ((20, 64, 50), False)],
)
@pytest.mark.parametrize("tune", [False, True])
def test_the_vector_cores_are_taken_only_for_a_clear_gain(sizes, through_ub, tune):
    kernel = xa.matmul(*sizes, a="f16", tune=tune)
    assert kernel.schedule.through_ub == through_ub == ("__mix__" in kernel.source)
    assert not kinds_in(kernel)


@pytest.mark.parametrize("n", [200, 212, 224, 9])
@pytest.mark.parametrize(("out", "scale"), [("i32", None), ("f16", 0.25), ("i8", 0.25)])
@pytest.mark.parametrize("b_layout", ["nk", "kn"])
def test_a_store_through_ub_has_the_unit_flag_wherever_it_can(n, out, scale, b_layout):
    schedule = pins(f"tile=32x{min(n, 64)},accumulators=1,cores=1,through_ub=true")
    kernel = xa.matmul(40, 32, n, out=out, scale=scale, b_layout=b_layout, schedule=schedule)
    rng = np.random.default_rng(n)
    a, b = rng.integers(-2, 3, (40, 32), np.int8), 4 * rng.integers(-1, 2, (32, n), np.int8)
    result = kernel(a, b if b_layout == "kn" else b.T.copy())
    assert np.array_equal(result, (a.astype(int) @ b) * (scale or 1))
    # A transposed 8-bit load and an 8-bit store each pad N to 32.
    differ = (b_layout == "kn") != (out == "i8") and 0 < n % 32 <= 16
    assert ("unit_flag_mode" in kernel.ir) != differ and not kinds_in(kernel)
    flagged = xa.Schedule(**schedule.pins, unit_flag=True)
    with pytest.raises(xa.CompileError, match="bad-schedule") if differ else nullcontext():
        xa.matmul(40, 32, n, out=out, scale=scale, b_layout=b_layout, schedule=flagged)


def test_an_8_bit_result_through_ub_is_proved_with_a_resident_operand_and_a_split_tail():
    schedule = pins("tile=96x134,tail_split=3x5,resident=b,through_ub=true")
    kernel = xa.matmul(15517, 863, 134, out="i8", scale=0.5, b_layout="nk", schedule=schedule)
    assert not kinds_in(kernel)


@pytest.mark.parametrize(
    "text",
    ["k_l0=1024", "k_l1=2048", "l1_buffers=8", "accumulators=8", "block=96x160", "tile=32x2048"],
)
def test_the_search_makes_room_for_a_lone_pin(text):
    kernel = xa.matmul(2048, 4096, 4096, a="f16", schedule=pins(text))
    assert kernel.schedule.pins.items() >= pins(text).pins.items()


@pytest.mark.parametrize("seed", range(1000, 1012))
def test_results_do_not_depend_on_the_schedule(seed):
    product = random_product(seed)
    for kernel in (product.compile(), product.compile(schedule=None)):
        assert product.matches(kernel(*product.arguments))


def test_what_was_chosen_can_be_pinned():
    kernel = xa.matmul(2208, 1024, 2048, a="f16", out="f16")
    again = xa.matmul(2208, 1024, 2048, a="f16", out="f16", schedule=pins(str(kernel.schedule)))
    assert again.source == kernel.source and not kinds_in(again)
    assert xa.compile(kernel.ir).schedule is None


def test_a_pin_that_the_product_cannot_use_gets_a_remark():
    kernel = xa.matmul(20, 64, 64, schedule=pins("tile=64x64,k_l1=128,cores=8"))
    said = "tile=64x64 becomes 20x64, k_l1=128 becomes 64, cores=8 becomes 1 [pin-reduced]"
    assert said in str(kernel.report)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tiles=1x1", "did you mean 'tile'"),
        ("tile=128", "tile cannot be 128; give two positive integers"),
        ("k_l0=0", "k_l0 cannot be 0"),
        ("k_l0=16,k_l0=32", "k_l0 is given twice"),
        ("l1_buffers=9", "give an integer in [1, 8]"),
        ("unit_flag=1", "give true or false"),
        ("order=row", "did you mean 'rows'"),
        ("order=rows,band=2", "band is for the order 'bands', not 'rows'"),
        ("band=2,block=64x64", "block is for the order 'blocks', not 'bands'"),
        ("order=blocks", "needs their size"),
        ("block=64x64,tail_split=2x2", "no last round to split"),
        ("k_l1_a=512,resident=a", "a resident A is loaded whole"),
        ("k_split=9", "give an integer in [1, 8]"),
        ("k_split=2,workspace=false", "a split K needs a workspace"),
        ("k_l0=128,k_l1=64", "k_l0 is 128, but a load brings only k_l1 = 64"),
    ],
)
def test_pins_that_contradict_themselves(text, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        pins(text)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("tile=256x256,accumulators=2", {}, "524288 bytes of L0C, which has 262144"),
        ("tile=256x64,k_l0=512", {}, "131072 bytes of L0A, which has 65536"),
        ("tile=16x2048", {"bias": True}, "8192 bytes of the bias table"),
        ("resident=b", {}, "bytes of L1, which has 524288"),
        ("resident=b", {"batch": 2}, "each batch has its own"),
        ("resident=a,tile=24x64", {}, "make its rows a multiple of 16"),
        ("resident=a,k_l1=48", {}, "make k_l1 a multiple of 32"),
        ("k_l1=48", {"b_layout": "nz"}, "make k_l1 a multiple of 32"),
        ("k_l1=48,k_l1_a=96", {}, "make k_l1 a multiple of 32"),
        ("k_l1_a=512", {"a": "e4m3", "mx": True}, "does not suit MX scales"),
        ("k_l0=48", {}, "make k_l0 a multiple of 32"),
        ("tile=64x64,block=96x64", {}, "no whole number of tiles"),
        ("tile=64x33", {"out": "i4", "scale": 1.0}, "even number of columns"),
        ("tile=64x48,unit_flag=true", {}, "pads N to a multiple of 32"),
        ("tile=64x24,unit_flag=true", {"n": 260}, "tile a multiple of 32"),
        ("tile=24x64,unit_flag=true", {"m": 216, "a_layout": "km"}, "tile a multiple of 32"),
        ("block=64x7", {"out": "i4", "scale": 1.0}, "no tile suits"),
        ("through_ub=true", {"out": "i4", "scale": 1.0}, "through UB, since it has 4 bits"),
        ("through_ub=true,tile=16x528", COLUMNS_ON_THE_CUBE, "more than 512 columns"),
        ("through_ub=true,tile=256x256", {}, "262144 bytes of UB, which has 253952"),
        ("unit_flag=true,tile=16x528", COLUMNS_ON_THE_CUBE, "more than 512 columns"),
        ("cores=33", {}, "950PR_9589 has 32 cube cores"),
        ("through_ub=false", {"out": "f16", "scale": "column"}, "'nearest'"),
        ("tile=256x256", {"a": "f16", "out": "f32", "scale": "column"}, "'nearest'"),
        ("order=columns", {"m": None}, "needs M to be known"),
        ("tail_split=2x2", {"m": None}, "needs M to be known"),
        ("resident=a", {"m": None}, "needs M to be known"),
    ],
)
def test_pins_that_do_not_suit_the_product(text, options, message):
    with pytest.raises(xa.CompileError, match=r"\[bad-schedule\]") as error:
        xa.matmul(**{"m": 256, "k": 1024, "n": 4096} | options, schedule=pins(text))
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("sizes", "options", "text"),
    [
        ((64, 15, 130), {"a_layout": "km", "b_layout": "nk"}, "unit_flag=true,resident=b"),
        ((85, 245, 90), {"a_layout": "km", "b_layout": "nk"}, "unit_flag=true,l1_buffers=2"),
        ((130, 1, 222), {"b_layout": "nk"}, "order=bands,resident=b,l0_buffers=1"),
        ((59, 97, 17), {"a": "f32", "a_layout": "km"}, "tile=7x64,cores=7,order=bands"),
    ],
)
def test_what_the_search_adds_to_pins_can_be_lowered(sizes, options, text):
    assert "unproved" not in kinds_in(xa.matmul(*sizes, **options, schedule=pins(text)))


ADDED = """func.func @f(%a: memref<2048x64xi8>, %b: memref<64x2038xi8>, %c: memref<2048x2038xi32>) {
  linalg.matmul ins(%a, %b : memref<2048x64xi8>, memref<64x2038xi8>)
    outs(%c : memref<2048x2038xi32>)
  return
}"""
TURNED = """!sums = tensor<2038x2048xi32>
!turned = tensor<2048x2038xi32>
func.func @f(%a: tensor<2038x64xi8>, %b: tensor<64x2048xi8>) -> !turned {
  %zeros = arith.constant dense<0> : !sums
  %0 = linalg.matmul ins(%a, %b : tensor<2038x64xi8>, tensor<64x2048xi8>)
    outs(%zeros : !sums) -> !sums
  %room = tensor.empty() : !turned
  %1 = linalg.transpose ins(%0 : !sums) outs(%room : !turned) permutation = [1, 0]
  return %1 : !turned
}"""


@pytest.mark.parametrize(("text", "reason"), [(ADDED, "added to an array"), (TURNED, "transposed")])
def test_results_that_cannot_go_through_ub_are_stored_directly(text, reason):
    assert xa.compile(text).schedule.through_ub is False
    with pytest.raises(xa.CompileError, match=f"cannot go through UB, since it is .*{reason}"):
        xa.compile(text, schedule=pins("through_ub=true"))


def test_the_batch_size_may_be_dynamic():
    text = linalg_layer(40, 48, 72, "f16", "f16", "kn", batch="?")
    kernel = xa.compile(text, schedule=pins("tile=16x32,band=2,cores=5"))
    rng = np.random.default_rng(0)
    for batch in (0, 1, 7):
        a, b = (rng.integers(-4, 5, (batch, *e)).astype(np.float16) for e in ((40, 48), (48, 72)))
        assert np.array_equal(kernel(a, b), a @ b)
    with pytest.raises(xa.CompileError, match="needs the batch size to be known"):
        xa.compile(text, schedule=pins("tail_split=2x2"))


def test_the_manuals_recipe_for_nz_weights():
    manual = (ROOT / "docs/schedules.md").read_text()
    names = {}
    exec(re.search(r"## Weights in Nz.*?```python\n(.*?)```", manual, re.DOTALL)[1], names)
    assert np.array_equal(names["y"], names["x"].astype(np.int32) @ names["w"].T)


def test_tuning_keeps_the_pins_and_beats_a_default_that_is_off(monkeypatch):
    monkeypatch.setattr(search, "_FOR_THE_UNUSUAL", 100)  # So the default has one large tile.
    options = BF16 | {"schedule": pins("l1_buffers=2")}
    default, tuned = (xa.matmul(256, 1024, 256, **options, tune=each) for each in (False, True))
    assert tuned.profile().microseconds < default.profile().microseconds
    assert tuned.schedule.l1_buffers == 2


def test_tuning_keeps_a_default_that_ties():
    assert xa.matmul(16, 32, 16, tune=True).schedule == xa.matmul(16, 32, 16).schedule


def test_matmul_takes_numpy_types_and_integers():
    plain = xa.matmul(200, 64, 48, a="bf16", out="f16", bias="f32", scale=2.0, batch=2)
    schedule = xa.Schedule(tile=[np.int32(each) for each in plain.schedule.tile])
    options = {"a": ml_dtypes.bfloat16, "out": np.dtype("f2"), "bias": xa.f32, "batch": np.int8(2)}
    sizes = np.uint8(200), np.int64(64), np.int16(48)
    assert xa.matmul(*sizes, **options, scale=np.float32(2), schedule=schedule).ir == plain.ir


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"m": 8.0}, TypeError, "m must be an integer, got 8.0"),
        ({"k": None}, TypeError, "k must be an integer, got None"),
        ({"batch": True}, TypeError, "batch must be an integer, got True"),
        ({"n": 0}, ValueError, "n must be in [1, 2^31), got 0"),
        ({"a": float}, ValueError, "did you mean 'float32'"),
        ({"b": "f16"}, ValueError, "cannot multiply int8 by f16"),
        ({"b_layout": ["kn"]}, ValueError, "use one of kn, nk, nz"),
        ({"scale": np.ones(8)}, TypeError, 'give "column" here'),
        ({"mode": "REQ"}, ValueError, "did you mean 'REQ8'"),
        ({"relu": "no"}, TypeError, "relu must be True or False"),
        ({"schedule": "tile=8x8"}, TypeError, "use xa.Schedule.parse"),
    ],
)
def test_matmul_refuses_bad_arguments(options, error, message):
    with pytest.raises(error, match=re.escape(message)):
        xa.matmul(**{"m": 8, "k": 8, "n": 8} | options)


def test_the_benchmark_prints_only_the_tables_asked_for(monkeypatch, capsys):
    layers = [
        ("long", (1,), 4096, 6144, BF16),
        ("short", (8,), 64, 64, F16 | {"activation": "gelu"}),
    ]
    monkeypatch.setitem(BENCH["main"].__globals__, "LAYERS", layers)
    monkeypatch.setattr("sys.argv", ["schedules.py", "--only", "layers"])
    monkeypatch.setattr("logging.disable", lambda: None)
    BENCH["main"]()
    output = capsys.readouterr().out
    assert "| tile, resident |" in output and "Speed-up of 4 kernels" in output
    assert "2 kernels of at least 30 µs" in output and "Types" not in output
