"""The timing model: what each kind of call costs, and that skipping work changes nothing."""

import random
import re
from dataclasses import replace

import pytest
from timed_matmul import TimedMatmul, assert_equals_the_full_walk, unverified
from vector_kernels import cube_to_vector

import xdsl_ascend as xa
from xdsl_ascend.dialect.target import costs, rates
from xdsl_ascend.dialect.target.elements import Element
from xdsl_ascend.dialect.target.hardware import DEFAULT_SOC
from xdsl_ascend.interpreter.timing import Recorder
from xdsl_ascend.interpreter.timing.from_ir import estimate

SIGNAL = round(rates.FITTED.signal_latency)
MMAD = "ascend.mmad %c, %a, %b, m = 256, k = 64, n = 256"
LOAD = "ascend.copy_l12l0a %a, %l1, m_step = 16, k_step = 4, src_stride = 16, dst_stride = 16"
STORE = """ascend.copy_l0c %out, %c, n_size = 256, m_size = 256, dst_stride = 256,
           src_stride = 256, enable_nz2nd = true"""
TO_GM = "ascend.copy_ub2gm %out, %ub, burst_len = 65536"


def kernel(*lines, core="aic", blocks=1, arguments=""):
    body = "\n".join(lines)
    return unverified(f"""
func.func @k(%out: memref<256x256xf32>, %in: memref<65536x4096xf16>{arguments})
    attributes {{ascend.core = #ascend.core<{core}>, ascend.blocks = {blocks}}} {{
  %l1 = memref.alloc() : memref<65536xf16, #ascend.space<l1>>
  %a = memref.alloc() : memref<16384xf16, #ascend.space<l0a>>
  %b = memref.alloc() : memref<16384xf16, #ascend.space<l0b>>
  %c = memref.alloc() : memref<65536xf32, #ascend.space<l0c>>
  %ub = memref.alloc() : memref<16384xf32, #ascend.space<ub>>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  ascend.set_l0c_copy_nz_para
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 256
  {body}
  func.return
}}""")


def spans(*lines, **options):
    """The start and the end of each copy or multiply, in cycles."""
    activities = estimate(kernel(*lines, **options)).activities
    return [(each.start * DEFAULT_SOC.mhz, each.end * DEFAULT_SOC.mhz) for each in activities]


def gap(*lines, **options):
    """From the end of the first to the start of the second."""
    (_, end), (start, _) = spans(*lines, **options)
    return round(start - end)


def duration(*lines, **options):
    start, end = spans(*lines, **options)[0]
    return round(end - start)


def event(producer, consumer):
    return [f"ascend.sync_{each} {producer}, {consumer}, 0" for each in ("notify", "wait")]


def locked(pipe, mutex, line, mode="BLOCK"):
    operands = f"{pipe}, {mutex}, mode = {mode}"
    return f"ascend.lock {operands}", line, f"ascend.unlock {operands}"


def from_gm(row, pitch, at="%c0"):
    sizes = f"n_value = {65536 // row}, d_value = {row // 2}"
    return f"ascend.copy_gm2l1_nd2nz %l1, %in[{at}], loop1_src_stride = {pitch}, {sizes}"


def split(cube, vector):
    return "%cube = ascend.is_aic", "scf.if %cube {", *cube, "} else {", *vector, "}"


@pytest.mark.parametrize(
    ("element", "hf32", "cycles"),
    [("F16", False, 1024), ("INT8", False, 512), ("F32", False, 16384), ("F32", True, 2048)],
)
def test_the_cube_has_its_published_rates(element, hf32, cycles):
    assert costs.mmad(250, 64, 241, Element[element], hf32=hf32).cycles == cycles + rates.MMAD_GAP


def test_on_chip_copies_have_their_published_rates():
    assert duration(LOAD) == 32768 // 256
    assert duration(STORE) == 262144 // 128


def test_pipes_overlap_until_something_orders_them():
    ordered = rates.ON_CHIP_LATENCY + SIGNAL
    assert gap(LOAD, MMAD) < 0
    assert gap(MMAD, MMAD) == 0
    assert gap(LOAD, *event("MTE1", "M"), MMAD) == ordered
    assert gap(*locked("MTE1", 3, LOAD), *locked("M", 3, MMAD)) == ordered
    assert gap(*locked("MTE1", 3, LOAD), *locked("M", 4, MMAD)) < 0
    assert gap(*locked("MTE1", 3, LOAD), *locked("M", 3, MMAD, "NON_BLOCK")) < 0
    assert gap(*locked("M", 3, MMAD), *locked("M", 3, MMAD)) == 0
    assert gap(MMAD, "ascend.sync_pipe M", MMAD) == rates.MMAD_LATENCY
    assert gap(LOAD, "ascend.sync_pipe MTE1", MMAD) < 0
    assert gap(LOAD, "ascend.sync_pipe ALL", MMAD) == ordered + rates.CALL_CYCLES
    assert gap(STORE, *event("FIX", "S"), MMAD) == ordered + rates.CALL_CYCLES


def test_a_wait_may_be_issued_before_its_notify():
    notify, wait = event("MTE1", "M")
    (start, _), (_, end) = spans(wait, MMAD, LOAD, notify)
    assert round(start - end) == rates.ON_CHIP_LATENCY + SIGNAL


def test_a_hang_has_no_estimate():
    for lines in (
        event("MTE1", "M")[1:],
        [*event("MTE1", "M")[1:], *event("M", "MTE1"), event("MTE1", "M")[0]],
    ):
        with pytest.raises(xa.CompileError, match="it may hang"):
            estimate(kernel(*lines))


def test_a_full_queue_stalls_the_calls_behind_it():
    for count, is_stalled in ((rates.QUEUE_DEPTH, False), (rates.QUEUE_DEPTH + 3, True)):
        first, *_, load = spans(*[MMAD] * count, LOAD)
        assert (load[0] > first[1]) == is_stalled


def test_a_flagged_store_follows_the_multiply_if_their_directions_match():
    mmad, store = (f"{each}, unit_flag_mode = ENABLE_UPDATE" for each in (MMAD, STORE))
    keep = f"{MMAD}, unit_flag_mode = ENABLE_KEEP"
    _, last, copy, following = spans("ascend.set_mmad_direction_n", keep, mmad, store, keep)
    assert last[0] < copy[0] < last[0] + 100
    assert following[0] < copy[1] < following[1] < copy[1] + 100
    _, last, copy, following = spans("ascend.set_mmad_direction_m", keep, mmad, store, keep)
    assert last[1] - 150 < copy[0] < last[1]
    assert following[1] > copy[1] + 800


def test_flags_order_the_cores_of_a_block():
    lines = split(
        [MMAD, "ascend.sync_block_arrive M, 0"], ["ascend.sync_block_wait MTE3, 0", TO_GM]
    )
    (_, end), *stores = spans(*lines, core="mix")
    assert [round(start - end) for start, _ in stores] == [rates.MMAD_LATENCY + SIGNAL] * 2


def test_a_wait_for_a_flag_holds_only_its_pipe():
    cube = ["ascend.sync_block_wait FIX, 1", STORE, MMAD, "ascend.sync_block_arrive M, 0"]
    vector = ["ascend.sync_block_wait MTE3, 0", TO_GM, "ascend.sync_block_arrive MTE3, 1"]
    store, mmad, first, second = spans(*split(cube, vector), core="mix")
    assert mmad[1] < first[0] == second[0] < first[1] < store[0]


def test_a_barrier_of_all_blocks_waits_for_the_slowest():
    def cycles(*between):
        first = ["scf.for %i = %c0 to %block step %c1 {", MMAD, "}"]
        second = ["scf.for %j = %block to %count step %c1 {", MMAD, "}"]
        lines = "%block = ascend.block_idx", "%count = ascend.block_num"
        body = split([*lines, *first, *between, *second], [])
        return estimate(kernel(*body, core="mix", blocks=4)).cycles

    barrier = "ascend.sync_inter_arrive M, 0", "ascend.sync_inter_wait M, 0"
    assert cycles(*barrier) - cycles() == 3 * 1026 + rates.MMAD_LATENCY + SIGNAL


def test_stores_through_ub_share_the_chip_only_with_those_of_their_round():
    schedule = xa.Schedule(tile=(128, 256), tail_split=(1, 1), through_ub=True)
    profile = xa.matmul(33 * 128, 256, 256, a="f16", schedule=schedule).profile()
    stores = [each for each in profile.activities if each.name == "copy_ub2gm_align"]
    cycles = [round((each.end - each.start) * DEFAULT_SOC.mhz) for each in stores]
    assert cycles == [round(131072 / rates.FITTED.store_rate), 131072 // rates.COPY_RATE]


def test_an_empty_kernel_takes_the_time_before_the_first_call():
    profile = estimate(kernel())
    settings = 2 * rates.CALL_CYCLES / DEFAULT_SOC.mhz
    assert profile.microseconds == pytest.approx(profile.first_call + settings)


def test_blocks_beyond_the_cores_take_another_turn():
    one, full, more = (estimate(kernel(MMAD, blocks=each)) for each in (1, 32, 33))
    launch = rates.LAUNCH_MICROSECONDS
    assert one.cycles == full.cycles
    assert more.microseconds - launch == pytest.approx(2 * (one.microseconds - launch))
    assert full.share_of_peak == pytest.approx(1024 / full.cycles)
    assert "48% of the cores have no work" in more.bottleneck


def test_short_rows_and_misaligned_pitches_are_slower():
    def moving(row, pitch):
        return duration(from_gm(row, pitch)) - rates.FITTED.load_start

    full = moving(512, 8192)
    assert moving(128, 8192) / full == pytest.approx(1.29, abs=0.01)
    assert moving(512, 8194) / full == pytest.approx(1.08, abs=0.01)
    assert moving(32, 8192) > 4 * full


@pytest.mark.parametrize(("row", "pitch"), [(256, 258), (240, 256), (240, 240)])
def test_rows_that_are_not_whole_sectors_are_slow_from_l0c_but_not_from_ub(row, pitch):
    moving = 256 * 4 * row / rates.COPY_RATE
    direct = STORE.replace("n_size = 256", f"n_size = {row}")
    direct = direct.replace("dst_stride = 256", f"dst_stride = {pitch}")
    assert duration(direct) == moving + 256 * rates.FITTED.misaligned_row / rates.COPY_RATE
    sizes = f"burst_len = {4 * row}, src_stride = 1024, dst_stride = {4 * pitch}"
    from_ub = f"ascend.copy_ub2gm %out, %ub, burst_count = 64, {sizes}"
    assert duration(from_ub, core="aiv") == moving / 4


def test_cores_share_hbm_but_fetch_common_data_once():
    own = "%block = ascend.block_idx", "%size = arith.constant 524288 : index"
    own += "%at = arith.muli %block, %size : index", from_gm(512, 8192, "%at")
    assert duration(*own, blocks=32) == round(32 * 65536 / DEFAULT_SOC.hbm_rate)
    assert estimate(kernel(*own, blocks=32)).hbm_bytes == 32 * 65536
    assert estimate(kernel(from_gm(512, 8192), blocks=32)).hbm_bytes == 65536


def test_l2_keeps_what_fits_and_writes_back_what_does_not():
    matmul = TimedMatmul(2048, 4096, 4096, blocks=4)
    a, b, out = 2048 * 4096 * 2, 4096 * 4096 * 2, 2048 * 4096 * 4
    assert estimate(matmul.kernel).hbm_bytes == a + b
    small = estimate(replace(matmul, soc="950PR_950z").kernel)
    assert small.missed_bytes == 16 * a + b
    assert out - (16 << 20) < small.hbm_bytes - small.missed_bytes < out


def test_a_missing_overlap_is_lost_time():
    fast = TimedMatmul(4096, 2048, 4096, unit_flag=True)
    variants = (
        replace(fast, unit_flag=False),
        replace(fast, direction="m"),
        replace(fast, buffers=1),
    )
    best, *others = (estimate(each.kernel) for each in (fast, *variants))
    assert best.bottleneck.startswith("The cube is the limit")
    assert all(each.microseconds > 1.03 * best.microseconds for each in others)
    assert others[-1].bottleneck.startswith("The pipes wait for each other")
    assert estimate(TimedMatmul(16, 4096, 32768).kernel).bottleneck.startswith("HBM is the limit")


@pytest.mark.parametrize("seed", range(12))
def test_skipping_repeats_equals_the_full_walk(seed):
    choose = random.Random(seed).choice
    matmul = TimedMatmul(
        m=choose([256, 700, 1024]),
        k=choose([64, 399, 1024]),
        n=choose([512, 1000]),
        tile=choose([128, 256]),
        k_l1=choose([64, 128]),
        buffers=choose([1, 2, 3]),
        blocks=choose([1, 3, 40]),
        unit_flag=choose([False, True]),
    )
    assert_equals_the_full_walk(matmul.kernel)


def test_one_odd_pass_of_a_loop_is_not_skipped():
    def cycles(odd):
        lines = [
            f"%odd = arith.constant {odd} : index",
            "%c9 = arith.constant 9 : index",
            "scf.for %i = %c0 to %c9 step %c1 { scf.for %j = %c0 to %c9 step %c1 {",
            "%product = arith.muli %i, %j : index",
            "%is_odd = arith.cmpi eq, %product, %odd : index",
            f"scf.if %is_odd {{ {MMAD} }}",
            f"{MMAD} }} }}",
        ]
        return estimate(kernel(*lines)).cycles

    assert cycles(25) - cycles(11) == 1026


def test_a_large_kernel_issues_few_calls(monkeypatch):
    calls, issue = [], Recorder.issue
    monkeypatch.setattr(Recorder, "issue", lambda *each: (calls.append(0), issue(*each)))
    profile = estimate(TimedMatmul(8192, 8192, 8192, unit_flag=True).kernel)
    assert len(calls) < 3000
    assert profile.loaded_bytes == 1024 * 2 * 256 * 8192 * 2
    assert profile.share_of_peak * profile.cycles == 32 * 128 * 1024


def test_sizes_are_given_by_name():
    static = TimedMatmul(700, 256, 512)
    dynamic = replace(static, dynamic_m=True).kernel
    assert estimate(dynamic, {"m": 700}).cycles == estimate(static.kernel).cycles
    assert estimate(dynamic, {"m": 0}).share_of_peak == 0
    faults = {
        r"depends on m .*\n.*profile\(m=N\)": {},
        "no size or integer argument 'M'.*\n.*did you mean 'm'": {"M": 1},
        "m cannot be -1": {"m": -1},
        "m cannot be 1.5": {"m": 1.5},
    }
    for message, sizes in faults.items():
        with pytest.raises(xa.CompileError, match=message.replace("\n", "(.|\n)")):
            estimate(dynamic, sizes)


def test_only_the_integers_that_matter_are_needed():
    lines = "ascend.set_prequant scale = %scale", "scf.for %i = %c0 to %n step %step {", MMAD, "}"
    function = kernel(*lines, arguments=", %n: index, %step: index, %scale: f32, %unused: i32")
    with pytest.raises(xa.CompileError, match=r"depends on n, step \["):
        estimate(function)
    assert len(estimate(function, {"n": 6, "step": 2}).activities) == 3
    with pytest.raises(xa.CompileError, match="more than 2000000 iterations"):
        estimate(function, {"n": 10**9, "step": 1})
    with pytest.raises(xa.CompileError, match="the loop's step is 0"):
        estimate(function, {"n": 6, "step": 0})


def test_a_time_that_depends_on_data_needs_that_data():
    lines = (
        "%word = memref.load %counts[%c0] : memref<1xi32>",
        "%n = arith.index_cast %word : i32 to index",
    )
    function = kernel(
        *lines, "scf.for %i = %c0 to %n step %c1 {", MMAD, "}", arguments=", %counts: memref<1xi32>"
    )
    with pytest.raises(xa.CompileError, match="depends on counts"):
        estimate(function)
    few, many = (estimate(function, {"counts": [each]}).microseconds for each in (1, 100))
    assert few < many


def vector(rows, columns, body, axes="mn pitch 128"):
    return f"""ascend.vector rows = {rows}, columns = {columns}
        ins(%x: f32 = %ub along mn pitch 128) outs(%ub[8192] along {axes}) {{
      {body}
      ascend.yield %y : f32
    }}"""


SQUARE = "%y = arith.mulf %x, %x : f32"
FOURTH_POWER = "%s = arith.mulf %x, %x : f32  %y = arith.mulf %s, %s : f32"
ROUNDED_THRICE = "%r = math.floor %x : f32  %s = math.ceil %r : f32  %y = math.trunc %s : f32"


@pytest.mark.parametrize(
    ("body", "axes", "cycles"),
    [
        (SQUARE, "mn pitch 128", 1),  # A load and a store.
        (ROUNDED_THRICE, "mn pitch 128", 3),  # Six cycles of the two arithmetic units.
        (SQUARE, "m reduce sum", 4),  # Each add waits for the one before.
    ],
)
def test_a_vector_function_costs_its_scarcest_resource_for_each_register(body, axes, cycles):
    one, two = (duration(vector(10, each, body, axes), core="aiv") for each in (64, 65))
    assert two - one == 10 * cycles


def test_a_short_vector_function_takes_the_latency_of_its_chain():
    load, multiply, store = 9 - 3, 8 - 3, 9
    assert duration(vector(1, 64, SQUARE), core="aiv") == 23 + 1 + load + multiply + store + 12
    assert duration(vector(1, 64, FOURTH_POWER), core="aiv") == 23 + 1 + load + 10 + store + 12
    assert spans(vector(0, 64, SQUARE), core="aiv") == []


def test_a_loaded_scalar_of_a_vector_function_is_not_needed():
    lines = (
        "%scale = memref.load %out[%c0, %c0] : memref<256x256xf32>",
        vector(1, 64, "%y = arith.mulf %x, %w : f32").replace("ins(", "ins(%w: f32 = %scale, "),
    )
    assert len(spans(*lines, core="aiv")) == 1


def test_both_vector_cores_copy_to_l1_at_the_published_rate():
    lines = split([], ["ascend.copy_ub2l1 %l1, %ub, burst_len = 1024"])
    profile = estimate(kernel(*lines, core="mix"))
    for each in ("AIV0 MTE3", "AIV1 MTE3"):
        assert round(profile.busy[each] * profile.cycles) == 32768 // 128


def test_a_load_to_ub_costs_what_one_to_l1_does():
    sizes = "burst_count = 128, burst_len = 512, src_stride = 8192, dst_stride = 512"
    to_ub = f"ascend.copy_gm2ub %ub, %in, {sizes}"
    assert duration(to_ub, core="aiv") == duration(from_gm(512, 8192))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"l1_buffers": 1}, r"'[ab]_l1' in L1 \(.*\) is a single buffer, so MTE2 waits until MTE1"),
        ({"l0_buffers": 1}, r"in L0[AB] \(.*\) is a single buffer, so MTE1 waits until M has"),
        ({"accumulators": 1, "unit_flag": False}, r"'acc' .* single buffer, so M waits until FIX"),
        ({"serial": True, "l1_buffers": 1, "l0_buffers": 1}, r": MTE2 waits for M\.$"),
    ],
)
def test_a_stall_is_named_with_its_cause(options, cause):
    def profile(**options):
        schedule = xa.Schedule(tile=(256, 256), **options)
        return xa.matmul(2048, 1024, 3072, a="f16", out="f16", schedule=schedule).profile()

    assert profile().stall is None
    assert re.search(cause, str(profile(**options)).splitlines()[-1])


def test_a_chain_of_refills_is_blamed_on_its_single_buffer():
    """The refill of L1 waits for the last load to L0, which itself waits for a multiply."""
    schedule = xa.Schedule(tile=(256, 256), k_l1=256, l1_buffers=1, l0_buffers=2)
    stall = xa.matmul(2048, 1024, 3072, a="f16", out="f16", schedule=schedule).profile().stall
    assert re.search(r"'[ab]_l1' in L1 \(.*\) is a single buffer, so MTE2 waits until MTE1", stall)


def test_a_single_buffer_in_ub_is_named_with_its_line():
    text = cube_to_vector(10_000, 32)
    line = text[: text.index("%row_ub =")].count("\n") + 1
    stall = xa.compile(text).profile().stall
    assert f"'row_ub' in UB (<text>:{line}) is a single buffer, so AIV MTE2 waits" in stall


def test_a_buffer_with_several_slots_is_not_called_single():
    stall = estimate(kernel(*_refills("%a[%slot]"))).stall
    assert "MTE1 waits to refill 'a' in L0A" in stall
    assert "is a single buffer" in estimate(kernel(*_refills("%a"))).stall


def _refills(place):
    load = LOAD.replace("%a", place)
    slot = "%slot = arith.andi %i, %c1 : index"
    loop = "%n = arith.constant 99 : index", "scf.for %i = %c0 to %n step %c1 {", slot
    return *loop, *locked("MTE1", 0, load), *locked("M", 0, MMAD), "}"
