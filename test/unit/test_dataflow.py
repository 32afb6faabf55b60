"""A launch that runs from its recorded graph gives the bytes and diagnostics of a run on bytes."""

import gc
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import machine_kernels
import ml_dtypes
import numpy as np
import pytest
from legal_kernels import legal_kernel
from mutants import SOURCES, mutant
from reading import read_module
from threadpoolctl import threadpool_limits

import xdsl_ascend as xa
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.dialect.interface import Origin
from xdsl_ascend.dialect.kernel import kernels_of
from xdsl_ascend.interpreter import simulation
from xdsl_ascend.interpreter.dataflow import Recorder, schedule
from xdsl_ascend.interpreter.numerics import dtype_of
from xdsl_ascend.tools.api.binding import Binding


@pytest.fixture
def runs(monkeypatch):
    """Lists each run of the machine: "record" for one without bytes, else "bytes"."""
    seen, on_machine = [], simulation._Launch.on_machine

    def noted(launch, report, semantics, *more):
        seen.append("record" if isinstance(semantics, Recorder) else "bytes")
        on_machine(launch, report, semantics, *more)

    monkeypatch.setattr(simulation._Launch, "on_machine", noted)
    return seen


def outcome(function, arguments, *, on_bytes):
    binding, report = Binding(function, arguments), Report()
    with np.errstate(all="ignore"):
        simulation.run_kernel(function, binding.values, binding.sizes, report, on_bytes=on_bytes)
    return str(report), [np.asarray(each).tobytes() for each in binding.values]


def both_ways_agree(function, arguments):
    from_graph = outcome(function, arguments, on_bytes=False)
    return from_graph == outcome(function, arguments, on_bytes=True)


def drawn(kernel, seed=0):
    """Floats with all their bits in use, so that the order of a sum shows."""
    rng, arrays = np.random.default_rng(seed), []
    for each in kernel.function.parameters_from(Origin.OWN):
        dtype = dtype_of(each.element)
        if dtype == ml_dtypes.float8_e8m0fnu:
            arrays.append(rng.integers(120, 130, each.shape, np.uint8).view(dtype))
        elif each.name == "scale":
            arrays.append(rng.uniform(2**-9, 2**-8, each.shape).astype(dtype))
        elif each.element.is_float:
            arrays.append(rng.standard_normal(each.shape).astype(dtype))
        else:
            arrays.append(rng.integers(-128, 128, each.shape, dtype))
    return arrays


MATMULS = {
    "f16": ((130, 2077, 75), {"a": "f16"}),
    "bf16 with both transposed": (
        (70, 1100, 90),
        {"a": "bf16", "a_layout": "km", "b_layout": "nk"},
    ),
    "f32 with a bias": ((33, 1030, 47), {"a": "f32", "bias": True}),
    "a widened bias": ((33, 64, 47), {"a": "f16", "bias": "f16", "out": "f16"}),
    "one row": ((1, 1500, 300), {"a": "f16", "out": "f16"}),
    "one column": ((300, 1500, 1), {"a": "f16"}),
    "nz weights": ((40, 1100, 50), {"b_layout": "nz", "bias": True}),
    "tables": ((200, 96, 333), {"out": "i8", "scale": "column", "scales": "nearest"}),
    "int4 results": ((64, 64, 128), {"out": "i4", "scale": 2**-12}),
    "batches": ((20, 48, 36), {"a": "f16", "batch": 5}),
    "gelu": ((150, 200, 170), {"out": "f16", "scale": "column", "activation": "gelu"}),
    "mxfp8": ((100, 1200, 70), {"a": "e4m3", "mx": True}),
    "mxfp4": ((100, 1280, 70), {"a": "e2m1", "out": "bf16"}),
}


@pytest.mark.parametrize("name", MATMULS)
def test_a_matmul_needs_no_bytes_and_has_their_bits(name, runs):
    sizes, options = MATMULS[name]
    kernel = xa.matmul(*sizes, **options)
    assert both_ways_agree(kernel.function, drawn(kernel))
    assert runs == ["record", "bytes"]


def test_an_array_times_its_own_transpose_has_the_same_bits():
    @xa.kernel
    def gram(x: xa.f16[48, 128], out: xa.f32[48, 48]):
        acc = xa.alloc((48, 48), xa.f32)
        xa.mmad(acc, xa.load(x[:, :], "l0a"), xa.load(x[:, :].T, "l0b"), first=True)
        xa.store(out[:, :], acc)

    kernel = xa.compile(gram)
    assert both_ways_agree(kernel.function, drawn(kernel))


@pytest.mark.parametrize("name", machine_kernels.SOUND)
def test_a_kernel_by_hand_agrees(name):
    text = machine_kernels.expand(machine_kernels.SOUND[name].text)
    (function,) = kernels_of(read_module(text, Report()))
    _, arrays = machine_kernels.run(text)
    outcomes = []
    for on_bytes in (False, True):
        data, report = [each.flatten().view(np.uint8) for each in arrays], Report()
        for parameter, each in zip(function.parameters, data, strict=True):
            each *= not parameter.is_written
        simulation.run_kernel(function, data, {}, report, on_bytes=on_bytes)
        outcomes.append((str(report), [each.tobytes() for each in data]))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("seed", range(60))
def test_a_seeded_kernel_agrees(seed):
    case = legal_kernel(seed)
    (function,) = kernels_of(read_module(case.text, Report()))
    assert both_ways_agree(function, case.arguments)


@pytest.mark.parametrize("seed", range(1000, 1040))
def test_a_mutant_gets_the_same_diagnostics(seed):
    text, arguments = mutant(seed, SOURCES)
    (function,) = kernels_of(read_module(text, Report()))
    assert both_ways_agree(function, arguments), text


def random_copies(seed):
    """Copies in, out of and inside one buffer of UB, at addresses that often overlap."""
    rng = random.Random(seed)
    lines = ["%u = alloc 1024xf16 in ub"]
    lines += [f"ascend.copy_gm2ub %u, %a, burst_len = {rng.choice([2048, 1024, 320])}"]
    for kind in (*rng.choices(["in", "inside", "inside", "out"], k=rng.randint(1, 8)), "out"):
        # A copy inside UB spans at most 14 blocks, and may not reach its own source.
        blocks = rng.sample([rng.randint(0, 2), rng.randint(16, 18)], 2)
        ub, other = (f"%u[{16 * each}]" for each in blocks)
        ub = ub if kind == "inside" else f"%u[{16 * rng.randint(0, 16)}]"
        gm, length = f"%{rng.choice('ao')}[{rng.randint(0, 200)}]", rng.choice([32, 64, 50])
        bursts = f"burst_count = {rng.randint(1, 4)}, burst_len"
        gaps = f"src_gap = {rng.randint(0, 2)}, dst_gap = {rng.randint(0, 2)}"
        strides = f"{bursts} = {length}, src_stride = 96, dst_stride = 128"
        copies = {
            "in": f"gm2ub {ub}, {gm}, {strides}",
            "inside": f"ub2ub {ub}, {other}, {bursts} = {rng.randint(1, 2)}, {gaps}",
            "out": f"ub2gm {gm}, {ub}, {strides}",
        }
        lines.append(f"ascend.copy_{copies[kind]}")
    body = "".join(f"\n{each}\nascend.sync_pipe ALL\n" for each in lines)
    parameters = "%a: memref<1024xf16>, %o: memref<1024xf16>"
    return machine_kernels.expand(machine_kernels.kernel(parameters, body, core="aiv"))


def test_random_copies_agree(runs):
    arrays = np.random.default_rng(0).standard_normal((2, 1024)).astype(np.float16)
    for seed in range(count := 200):
        (function,) = kernels_of(read_module(text := random_copies(seed), Report()))
        assert both_ways_agree(function, [*arrays]), text
    assert count / 10 < runs.count("bytes") - count < count / 2


def test_two_nans_in_a_sum_give_the_same_nan():
    a, b = np.ones((17, 2048), np.float16), np.ones((2048, 33), np.float16)
    a[:, 0], a[:, -2:] = np.nan, (np.inf, -np.inf)
    assert both_ways_agree(xa.matmul(17, 2048, 33, a="f16").function, [a, b])


def test_an_atomic_add_needs_bytes_only_to_report_an_overflow(runs):
    @xa.kernel
    def added(a: xa.i8[16, 32], out: xa.i32[16, 16]):
        acc = xa.alloc((16, 16), xa.i32)
        xa.mmad(acc, xa.load(a[:, :], "l0a"), xa.load(a[:, :].T, "l0b"), first=True)
        xa.store(out[:, :], acc, accumulate=True)

    kernel, ones = xa.compile(added), np.ones((16, 32), np.int8)
    kernel(ones, out := np.full((16, 16), 5, np.int32))
    assert (out == 37).all() and runs == ["record"]
    kernel(ones, out := np.full((16, 16), 2**31 - 1, np.int32))
    assert (out == 31 - 2**31).all() and "atomic add overflows" in str(kernel.report)


def test_a_second_call_runs_no_machine_and_uses_its_own_data(runs):
    kernel = xa.matmul(None, 96, 80)
    rng = np.random.default_rng(0)
    for rows in (40, 40, 7, 40):
        a, b = (rng.integers(-128, 128, each, np.int8) for each in ((rows, 96), (96, 80)))
        assert np.array_equal(kernel(a, b), a.astype(np.int32) @ b)
    assert runs == ["record", "record"]


def test_a_scalar_argument_is_not_remembered():
    kernel = xa.matmul(16, 32, 16, out="f16", scale="scalar", scales="nearest")
    a, b = np.ones((16, 32), np.int8), np.ones((32, 16), np.int8)
    assert [kernel(a, b, each)[0, 0] for each in (0.5, 2.0, 0.5)] == [16, 64, 16]


def test_a_loaded_count_is_not_remembered(runs):
    kernel = xa.matmul(None, 32, 16, groups=2)
    a, b = np.ones((20, 32), np.int8), np.int8([1, 2]).repeat(512).reshape(2, 32, 16)
    for counts in ([5, 15], [12, 8], [5, 15]):
        assert np.array_equal(kernel(a, b, np.int64(counts))[:, 0], np.repeat([32, 64], counts))
    assert runs == ["record", "record"]


def test_a_later_call_reports_a_sum_that_saturates():
    kernel = xa.matmul(16, 32, 16, bias=True)
    a, b = np.ones((16, 32), np.int8), np.ones((32, 16), np.int8)
    assert (kernel(a, b, np.zeros(16, np.int32)) == 32).all()
    assert (kernel(a, b, np.full(16, 2**31 - 33, np.int32)) == 2**31 - 1).all()
    with pytest.raises(xa.CompileError, match="saturates it to int32"):
        kernel(a, b, np.full(16, 2**31 - 32, np.int32))


def test_a_later_call_reports_a_nan_scale_and_keeps_an_extreme_one():
    kernel = xa.matmul(16, 64, 16, a="e4m3", mx=True, b_layout="nk")
    ones = np.ones((16, 64), ml_dtypes.float8_e4m3fn)

    def run(a_scale, b_scale):
        scales = (np.full((16, 2), each, np.uint8) for each in (a_scale, b_scale))
        return kernel(ones * ones.dtype.type(4), ones, *scales)

    assert (run(127, 127) == 256).all() and (run(254, 0) == 256).all()
    with pytest.raises(xa.CompileError, match="is NaN"):
        run(255, 127)


def test_a_later_call_reports_a_bad_table():
    kernel = xa.compile(machine_kernels.expand(machine_kernels.PER_COLUMN.text))
    a, b, out = np.ones((16, 64), np.int8), np.ones((32, 64), np.int8), np.zeros((32, 32), np.int8)
    words = np.full(32, machine_kernels.SIGNED | 0x3F800000, np.int64)
    kernel(a, b, words, out)
    assert (out == 64).all()
    with pytest.raises(xa.CompileError, match="sign-bit"):
        kernel(a, b, words ^ machine_kernels.SIGNED, out)


@pytest.mark.parametrize("cleared", [0, 16])
def test_a_run_on_bytes_that_takes_over_finds_the_arrays_as_they_were(cleared, runs):
    @xa.kernel
    def counting(a: xa.i8[16, 32], bias: xa.i32[16], count: xa.i32[16, 32], out: xa.i32[16, 16]):
        if cleared:
            for _ in xa.grid(1, 1):
                count[:, :cleared] = 0
            xa.barrier()
        for _ in xa.grid(1, 1):
            count[:, :] = count[:, :] + 1
        xa.barrier()
        for _ in xa.grid(1, 1):
            acc = xa.alloc((16, 16), xa.i32)
            left, right = xa.load(a[:, :], "l0a"), xa.load(a[:, :].T, "l0b")
            xa.mmad(acc, left, right, first=True, bias=bias[:])
            out[:, :] = acc + count[:, :16]

    count, out = np.zeros((16, 32), np.int32), np.zeros((16, 16), np.int32)
    xa.compile(counting)(np.ones((16, 32), np.int8), np.full(16, 2**31 - 99, np.int32), count, out)
    assert runs == ["record", "bytes"]
    assert (count == 1).all() and (out == 2**31 - 66).all()


def test_a_kernel_runs_while_python_exits():
    script = """if True:
        import atexit, numpy as np, xdsl_ascend as xa
        kernel, ones = xa.matmul(2048, 32, 2048), np.ones((2048, 32), np.int8)
        kernel(ones, ones.T)
        atexit.register(lambda: print(kernel(ones, ones.T).min()))"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("32\n", "")


def test_threads_change_no_bit(monkeypatch):
    monkeypatch.setattr(schedule, "_THREADED_ELEMENTS", 0)
    kernel = xa.matmul(300, 1100, 700, a="f16", activation="silu")
    data = [drawn(kernel, seed) for seed in range(3)]
    with threadpool_limits(1, "blas"):
        alone = [kernel(*each).tobytes() for each in data]
    with ThreadPoolExecutor(3) as callers:
        assert [each.tobytes() for each in callers.map(lambda e: kernel(*e), data)] == alone


def test_recordings_go_with_their_kernel_and_stay_out_of_its_pickle():
    kernel = xa.matmul(16, 32, 16)
    size = len(pickle.dumps(kernel))
    kernel(*drawn(kernel))
    key = id(kernel.function)
    assert key in simulation._recordings and len(pickle.dumps(kernel)) == size
    del kernel
    gc.collect()
    assert key not in simulation._recordings
