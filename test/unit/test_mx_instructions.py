"""The MX instructions: bytes, arithmetic, and faults in the proofs and on the machine."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest
from legal_kernels_bench import Bench
from mx_kernels import Operand, kernel_text, values
from reading import read_module

import xdsl_ascend as xa
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.dialect.kernel import kernels_of
from xdsl_ascend.dialect.target import costs
from xdsl_ascend.dialect.target.elements import Element
from xdsl_ascend.dialect.target.hardware import Space
from xdsl_ascend.dialect.target.instructions import loads_to_l0
from xdsl_ascend.dialect.target.instructions.multiply import MmadMx
from xdsl_ascend.dialect.target.operands import Pointer
from xdsl_ascend.interpreter.numerics import decode, encode
from xdsl_ascend.interpreter.simulation import run_kernel
from xdsl_ascend.passes.verify.proof import witness

FP8, FP4 = ("f8E4M3FN", "f8E5M2"), ("f4E2M1FN", "!ascend.e1m2")
PAIRS = [*itertools.product(FP8, FP8), *itertools.product(FP4, FP4)]
LARGEST = np.finfo(np.float32).max


def run(kernel, a, b, left, right):
    out = np.zeros((a.lines, b.lines), np.float32)
    kernel(*a.stored(*left), *b.stored(*right), out)
    return out


@pytest.mark.parametrize("seed", range(16))
def test_every_pair_of_types_by_both_routes_is_proved_and_exact(seed, monkeypatch):
    monkeypatch.delattr(witness, "Witness")  # The proof must not need a walk on numbers.
    random, (first, second) = np.random.default_rng(seed), PAIRS[seed % 8]
    m, k, n = (2 * random.integers(1, 70, 3)).tolist()
    a = Operand("a", first, m, k, transposed=seed >= 8, pair_major=bool(random.integers(2)))
    b = Operand("b", second, n, k, transposed=seed % 3 > 0, pair_major=bool(random.integers(2)))
    left, right = a.draw(random), b.draw(random)
    out = run(xa.compile(kernel_text(a, b)), a, b, left, right)
    assert np.array_equal(out, values(*left) @ values(*right).T)


@pytest.mark.parametrize("api", ["portable", "integer", "typed"])
def test_the_emitted_kernel_runs_through_the_host_header(api, tmp_path):
    a, b = Operand("a", FP4[0], 40, 70), Operand("b", FP4[1], 50, 70, True, True)
    (path := tmp_path / "mx.asc").write_text(xa.compile(kernel_text(a, b), api=api).source)
    random, out = np.random.default_rng(0), np.zeros((40, 50), np.float32)
    left, right = a.draw(random), b.draw(random)
    arrays = [each.view(np.uint8) for each in (*a.stored(*left), *b.stored(*right))]
    arrays[::2] = [each[:, ::2] | each[:, 1::2] << 4 for each in arrays[::2]]
    xa.load_asc(path, portable=api == "portable")(*arrays, out)
    assert np.array_equal(out, values(*left) @ values(*right).T)


@pytest.mark.parametrize(
    ("element", "dtype"),
    [(Element.E2M1, ml_dtypes.float4_e2m1fn), (Element.E8M0, ml_dtypes.float8_e8m0fnu)],
)
def test_codes_agree_with_ml_dtypes(element, dtype):
    codes = np.arange(1 << element.bits, dtype=np.uint8)
    numbers = decode(codes, element)
    assert np.array_equal(numbers, codes.view(dtype).astype(np.float32), equal_nan=True)
    assert np.array_equal(encode(numbers, element), codes)


def test_fp4_rounds_to_even_and_saturates():
    numbers = np.arange(-8, 8, 1 / 16, dtype=np.float32)
    assert np.array_equal(
        encode(numbers, Element.E2M1), numbers.astype(ml_dtypes.float4_e2m1fn).view(np.uint8)
    )
    rounded = decode(encode(numbers, Element.E1M2), Element.E1M2)
    assert np.array_equal(rounded, (np.rint(4 * numbers) / 4).clip(-1.75, 1.75))


def multiply(element, m, k, n, **flags):
    return MmadMx(
        c_matrix=Pointer(Space.L0C, Element.F32),
        a_matrix=Pointer(Space.L0A, element),
        b_matrix=Pointer(Space.L0B, element),
        m=m,
        k=k,
        n=n,
        **(flags or {"c_matrix_init_val": True}),
    )


def blank():
    """Zero operands, with scales of 1."""
    bench = Bench()
    for space in (Space.L0A, Space.L0B):
        bench.before[space][:] = 0
    for space in (Space.L0A_MX, Space.L0B_MX):
        bench.before[space][:] = 127
    return bench


def result(bench, m, n):
    i, j = np.indices((m, n))
    return bench.after[Space.L0C].view(np.float32)[(j // 16 * -(-m // 16) * 16 + i) * 16 + j % 16]


@pytest.mark.parametrize(
    ("element", "a", "b"),
    [(Element.E4M3, (3750, 0x38), (7333, 0x38)), (Element.E2M1, (2211, 0x02), (3250, 0x20))],
)
def test_where_an_element_and_its_scale_lie(element, a, b):
    """In 40 x 128 x 50, `a` is a 1 at row 21 and K 70, and `b` a 1 at column 37 and K 101."""
    for space, scales, (at, byte), scale, other in (
        (Space.L0A, Space.L0A_MX, a, 106, Space.L0B),
        (Space.L0B, Space.L0B_MX, b, 171, Space.L0A),
    ):
        bench, expected = blank(), np.zeros((40, 50))
        bench.before[space][at], bench.before[scales][scale] = byte, 130
        bench.before[other][:] = 0x38 if element is Element.E4M3 else 0x22
        expected[np.s_[21, :] if space is Space.L0A else np.s_[:, 37]] = 8
        assert np.array_equal(result(bench.run(multiply(element, 40, 128, 50)), 40, 50), expected)


def test_a_scale_load_lands_at_a_sixteenth_of_its_operands_address():
    load = loads_to_l0.CopyL12l0bMx(
        dst=Pointer(Space.L0B, Element.E4M3),
        src=Pointer(Space.L1, Element.E8M0),
        x_start_pos=1,
        y_start_pos=3,
        x_step=4,
        y_step=2,
        src_stride=7,
        dst_stride=3,
    )
    bench = Bench().run((load, 32768, 64))
    for i, j in np.ndindex(4, 2):
        source = 64 + 32 * ((1 + i) * 7 + 3 + j)
        bench.move(Space.L0B_MX, 2048 + 32 * (3 * i + j), Space.L1, source, 32)
    bench.check()


def one_product(a, a_scale, b, b_scale, **options):
    bench = blank()
    bench.before[Space.L0A][0], bench.before[Space.L0A_MX][0] = a, a_scale
    bench.before[Space.L0B][0], bench.before[Space.L0B_MX][0] = b, b_scale
    return result(bench.run(multiply(Element.E5M2, 1, 64, 1), **options), 1, 1).item()


def test_extreme_scales_and_special_values():
    one, largest, infinity, nan = 0x3C, 0x7B, 0x7C, 0x7F
    assert one_product(largest, 254, 1, 0) == 57344 * 2.0**-16
    assert one_product(largest, 254, one, 127) == np.inf
    assert one_product(largest, 254, one, 127, keep_inf_nan=False) == LARGEST
    assert one_product(infinity, 127, one, 126) == np.inf
    assert one_product(infinity, 127, one, 126, keep_inf_nan=False) == 57344 / 2
    assert np.isnan(one_product(nan, 127, one, 127))
    assert one_product(nan, 127, one, 127, keep_inf_nan=False) == 0


def test_a_nan_scale_is_reported_unless_its_line_is_unused():
    assert np.isnan(one_product(0x3C, 255, 0x3C, 127, diagnostics=["bad-scale"]))
    bench = blank()
    bench.before[Space.L0A_MX][2] = 255
    assert result(bench.run(multiply(Element.E5M2, 1, 64, 1)), 1, 1).item() == 0


def test_the_bias_is_added_unscaled():
    bench, bias = blank(), np.arange(16, dtype=np.float32)
    bench.before[Space.L0A_MX][:] = 140
    bench.put(Space.BT, bias)
    bench.run(multiply(Element.E2M1, 1, 64, 16, c_matrix_source=True))
    assert np.array_equal(result(bench, 1, 16)[0], bias)


def test_k_is_whole_pairs_and_only_fp8_needs_1024_bytes_of_alignment():
    blank().run(multiply(Element.E4M3, 16, 96, 16), diagnostics=["illegal-operands"])
    blank().run((multiply(Element.E4M3, 16, 64, 16), 0, 512, 0), diagnostics=["misaligned"])
    blank().run((multiply(Element.E4M3, 16, 64, 16), 0, 1024, 0))
    blank().run((multiply(Element.E2M1, 16, 64, 16), 0, 512, 0))


def test_rates():
    fp8, fp4 = costs.mmad(256, 128, 256, Element.E4M3), costs.mmad(256, 256, 256, Element.E2M1)
    assert fp8 == fp4 == costs.mmad(256, 128, 256, Element.INT8)
    assert costs.on_chip_copy(256 * 256 // 32, Space.L0A_MX).cycles == 64


def without(text, word, occurrence=0):
    lines = text.splitlines(keepends=True)
    del lines[[i for i, each in enumerate(lines) if word in each][occurrence]]
    return "".join(lines)


def twice(a, b):
    """Two multiplies through the same buffers. The second is of `a.k`, the first of all of K."""
    full = [Operand(e.name, e.type, e.lines, e.depth, e.transposed) for e in (a, b)]
    head, rest = kernel_text(*full).split("  ascend.sync_notify M, FIX")
    short = kernel_text(a, b)
    again = short[short.index("  %a_l1") : short.index("  ascend.sync_notify M, FIX")]
    again = "".join(e for e in again.splitlines(keepends=True) if "memref.alloc" not in e)
    return f"{head}  ascend.sync_pipe ALL\n{again}  ascend.sync_notify M, FIX{rest}"


def faulty_kernels():
    for name, type_, transposed in (("fp8", FP8[0], False), ("fp4-transposed", FP4[0], True)):
        a, b = (Operand(x, type_, lines, 70, transposed) for x, lines in (("a", 40), ("b", 50)))
        once, both = kernel_text(a, b), twice(a, b)
        cases = {
            "sound": (both, None),
            "forgotten": (without(once, "copy_l12l0b_mx"), "missing-scales"),
            "stale": (without(both, "copy_l12l0a_mx", 1), "missing-scales"),
            "too-few-lines": (once.replace("x_step = 3", "x_step = 2"), "unwritten"),
            "too-few-pairs": (once.replace("y_step = 2", "y_step = 1"), "unwritten"),
            "never-zeroed": (without(once, "fill_l1"), "unwritten"),
            "not-zeroed-again": (without(both, "fill_l1", 1), "stale-padding"),
            "pitch": (once.replace("k = 128", "k = 64"), "pitch"),
        }
        yield from (pytest.param(*each, id=f"{name}-{case}") for case, each in cases.items())


def kinds_in(report):
    return {each.problem.kind.name for each in report.diagnostics}


def found_by_the_proofs(text):
    try:
        return kinds_in(xa.compile(text).report)
    except xa.CompileError as error:
        return kinds_in(error.report)


def found_by_the_machine(text):
    report = Report()
    (kernel,) = kernels_of(read_module(text, report))
    sizes = (each.element.bytes(math.prod(each.shape)) for each in kernel.parameters)
    run_kernel(kernel, [np.zeros(size, np.uint8) for size in sizes], {}, report)
    return kinds_in(report)


@pytest.mark.parametrize(("text", "kind"), [*faulty_kernels()])
def test_the_proofs_and_the_machine_find_the_same_fault(text, kind):
    assert found_by_the_proofs(text) == found_by_the_machine(text) == {kind} - {None}


@pytest.mark.parametrize("sizes", [(710, 4166, 886), (4100, 4112, 4100)])
def test_padding_and_ragged_scales_are_proved_in_loops(sizes, monkeypatch):
    monkeypatch.delattr(witness, "Witness")
    kernel = xa.matmul(*sizes, a="e5m2", mx=True, a_layout="km", b_layout="nk")
    assert "ascend.fill_l1" in kernel.ir
