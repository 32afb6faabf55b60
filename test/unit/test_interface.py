"""Results, constants and prepared scales: through `Kernel`, the commands and the emitted C++."""

import re

import ml_dtypes
import numpy as np
import pytest
from small_matmul import K, M, N, matmul_ir

import xdsl_ascend as xa
from xdsl_ascend.dialect.constants import Pattern
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.dialect.target.hardware import SOCS
from xdsl_ascend.dialect.target.quant import QuantMode
from xdsl_ascend.interpreter.host import run_program
from xdsl_ascend.tools.api.binding import Binding
from xdsl_ascend.tools.cli import run
from xdsl_ascend.tools.crosscheck import check, checking_program, sample_arguments
from xdsl_ascend.tools.crosscheck.cases import Case
from xdsl_ascend.tools.crosscheck.emitted_reference import run_emitted

RANDOM = np.random.default_rng(0)
A, B = (RANDOM.integers(-128, 128, (rows, K), np.int8) for rows in (M, N))
PRODUCT = A.astype(np.int32) @ B.T.astype(np.int32)
GAINS = RANDOM.uniform(1, 2, N).astype(np.float16)
LOAD_WORDS = f"""
  %l1 = memref.alloc() : memref<{N}xi64, #ascend.space<l1>>
  %fb = memref.alloc() : memref<{N}xi64, #ascend.space<fb>>
  ascend.copy_gm2l1 %l1, %words, len_burst = {N // 4}
  ascend.sync_pipe ALL
  ascend.copy_l12fb %fb, %l1, len_burst = {N // 8}
  ascend.set_l0c_copy_config"""


def with_arguments(text, arguments):
    return re.sub(r"@matmul\(.*?\) attributes", f"@f({arguments}) attributes", text, flags=re.S)


def constant(array):
    return f'{{ascend.constant = "{array.tobytes().hex()}"}}'


PER_COLUMN = with_arguments(
    matmul_ir(QuantMode.VREQ8, "", prologue=LOAD_WORDS),
    f"""%a: memref<{M}x{K}xi8>, %sa: f16, %sb: memref<1x{N}xbf16>, %so: memref<f32>,
    %words: memref<{N + 16}xi64> {{ascend.prepared = {{times = [1, 2, 7], over = [3, 3.0 : f32],
      scales = "nearest", offset = -3, signed = true}}}},
    %b: memref<{N}x{K}xi8> {constant(B)}, %out: memref<{M}x{N}xi8> {{ascend.result}},
    %gains: memref<{N}xf16> {constant(GAINS)}""",
)
SCALAR = with_arguments(
    matmul_ir(QuantMode.DEQF16, "scale = %scale"),
    f"""%a: memref<{M}x{K}xi8>, %b: memref<{N}x{K}xi8>, %s: f32, %t: memref<1xf16>,
    %out: memref<{M}x{N}xf16> {{ascend.result}},
    %scale: f32 {{ascend.prepared = {{times = [2], over = [3], scales = "nearest"}}}}""",
)
TWO_RESULTS = """
func.func @copy(%x: memref<?xi8> {ascend.dims = ["n"]}, %w: memref<1xi8>,
    %y: memref<?xi8> {ascend.dims = ["n"], ascend.result}, %z: memref<2xi8> {ascend.result})
    attributes {ascend.core = #ascend.core<aiv>} {
  %ub = memref.alloc() : memref<1024xi8, #ascend.space<ub>>
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xi8>
  %c2 = arith.constant 2 : index
  %c1024 = arith.constant 1024 : index
  %enough = arith.cmpi sge, %n, %c2 : index
  %fits = arith.cmpi sle, %n, %c1024 : index
  ascend.require %enough, "n >= 2"
  ascend.require %fits, "n <= 1024"
  ascend.init
  ascend.copy_gm2ub %ub, %x, burst_len = %n
  ascend.sync_pipe ALL
  ascend.copy_ub2gm %y, %ub, burst_len = %n
  ascend.copy_ub2gm %z, %ub, burst_len = 2
  ascend.copy_ub2gm %w, %ub, burst_len = 1
  ascend.sync_pipe ALL
  func.return
}"""


def nearest(scales):
    fraction, exponent = np.frexp(np.float64(scales))
    return np.ldexp(np.rint(fraction * 2048) / 2048, exponent)


@pytest.fixture(scope="module")
def per_column():
    return xa.compile(PER_COLUMN)


def test_a_call_takes_only_the_own_arguments(per_column):
    sb = RANDOM.uniform(1, 2, (1, N)).astype(ml_dtypes.bfloat16)
    sa, so = np.float16(0.013), np.float32(7.3)
    scales = np.float32(sa) * sb[0].astype(np.float32) * GAINS / so / np.float32(3)
    expected = xa.quantize(PRODUCT, "VREQ8", xa.pack_config(nearest(scales), -3))
    assert not np.array_equal(expected, xa.quantize(PRODUCT, "VREQ8", xa.pack_config(scales, -3)))
    np.testing.assert_array_equal(per_column(A, 0.013, sb, so), expected, strict=True)
    with pytest.raises(xa.CompileError, match="takes 4 arguments, got 5"):
        per_column(A, sa, sb, so, expected)


@pytest.mark.parametrize(
    ("value", "defect"), [(np.inf, "infinite"), (np.nan, "NaN"), (2e-38, "subnormal")]
)
def test_an_illegal_scale_names_its_arguments_and_column(per_column, value, defect):
    sb = np.ones((1, N), ml_dtypes.bfloat16)
    sb[0, 5] = value
    message = rf"%sa \* %sb \* %gains / %so / 3 = \S+ for column 5, which is {defect}"
    with pytest.raises(xa.CompileError, match=message):
        per_column(A, 1, sb, np.float32(8))


def test_results_come_in_order_and_before_written_arguments(tmp_path):
    x, w = np.arange(3, 8, dtype=np.int8), np.zeros(1, np.int8)
    y, z = xa.compile(TWO_RESULTS)(x, w)
    assert [each.tolist() for each in (y, z, w)] == [[3, 4, 5, 6, 7], [3, 4], [3]]

    source, x_file, *outputs = (tmp_path / each for each in ("k.mlir", "x", "y", "z", "w"))
    source.write_text(TWO_RESULTS)
    x.tofile(x_file)
    assert run.main([*map(str, (source, "-i", x_file, "-o", *outputs))]) == 0
    assert [list(each.read_bytes()) for each in outputs] == [[3, 4, 5, 6, 7], [3, 4], [3]]


def test_run_command_with_random_and_with_given_factors(tmp_path, capsys):
    source, a, b, t, out = (tmp_path / each for each in ("k.mlir", "a", "b", "t", "out.npy"))
    source.write_text(SCALAR)
    assert run.main([str(source)]) == 0
    assert capsys.readouterr().out.startswith(f"%out : memref<{M}x{N}xf16>")
    for array, path in ((A, a), (B, b), (np.float16([3]), t)):
        array.tofile(path)
    assert run.main([*map(str, (source, "-i", a, b, 0.1, t, "-o", out))]) == 0
    expected = xa.quantize(PRODUCT, "DEQF16", xa.pack_config(nearest(np.float32(0.1) / 3)))
    np.testing.assert_array_equal(np.load(out), expected, strict=True)


def test_inputs_are_not_copied(per_column):
    arguments = sample_arguments(per_column)
    assert np.shares_memory(Binding(per_column.function, arguments).values[0], arguments[0])


def test_a_size_of_2_to_the_31_is_refused():
    with pytest.raises(xa.CompileError, match=r"n = 2147483648, but .* below 2\^31"):
        xa.compile(TWO_RESULTS)(np.broadcast_to(np.int8(0), 2**31), np.zeros(1, np.int8))


@pytest.mark.parametrize("text", [PER_COLUMN, SCALAR], ids=["per column", "scalar"])
def test_the_check_tunes_factors_that_need_fitting(text):
    kernel = xa.compile(text)
    assert int(re.search(r"(\d+)% saturated", check(kernel))[1]) <= 5
    assert "weak-data" not in str(kernel.report)
    factor = np.float32(sample_arguments(kernel)[2 if text is SCALAR else 3])
    assert factor != nearest(factor)


@pytest.mark.parametrize(
    ("old", "new", "wrong"),
    [
        ("+ 0xfff +", "+", "words"),
        ("/= so[0]", "*= so[0]", "words"),
        ("sb[column]", "sb[0]", "words"),
        ("words[47];", "words[46];", "words"),
        (f"\\x{B.tobytes()[:1].hex()}", "\\x00", "out"),
    ],
)
def test_tampering_with_the_preparation_is_caught(old, new, wrong):
    kernel = xa.compile(PER_COLUMN)
    assert old in kernel.source
    vars(kernel)["source"] = kernel.source.replace(old, new, 1)
    with pytest.raises(xa.CompileError, match=rf"elements of %{wrong} differ.*\[mismatch\]"):
        check(kernel)


def test_the_program_prepares_for_itself(per_column, tmp_path):
    def output_of(text):
        (tmp_path / "program.asc").write_text(text)
        with (tmp_path / "output").open("wb") as output:
            run_program(tmp_path / "program.asc", Report(), stdout=output)
        return (tmp_path / "output").read_text()

    program = checking_program(per_column)
    assert max(map(len, program.splitlines())) <= 120
    assert output_of(program) == (
        f"words: all {N + 16} elements match\nout: all {M * N} elements match\n[Success]\n"
    )
    assert output_of(program.replace("+ 0xfff +", "+")).endswith("[Failed]\n")


def only_prepares(arguments):
    core = "attributes {ascend.core = #ascend.core<aic>}"
    return xa.compile(f"func.func @f({arguments}) {core} {{ return }}")


def test_the_launcher_refuses_sizes_outside_31_bits(tmp_path):
    source = only_prepares("%x: memref<?x0xi8>").source
    calls = [f"launch_f(nullptr, nullptr, {each}) == ACL_SUCCESS" for each in (-1, 2**31)]
    (tmp_path / "p.asc").write_text(f"{source}\nint main() {{ return {' || '.join(calls)}; }}")
    assert run_program(tmp_path / "p.asc", report := Report()) == 0
    assert not report.diagnostics


@pytest.mark.parametrize(("part", "launches"), [("950PR_9589", 1), ("950PR_9579", 0)])
def test_a_mixed_kernel_is_launched_only_on_a_part_with_its_cores(tmp_path, part, launches):
    attributes = "ascend.core = #ascend.core<mix>, ascend.blocks = 32"
    source = xa.compile(f"func.func @f() attributes {{{attributes}}} {{ return }}").source
    assert "fewer than 32 cube cores" in source
    main = """int main() {
        int64_t cubes = 0;
        aclrtGetDeviceInfo(0, ACL_DEV_ATTR_AICORE_CORE_NUM, &cubes);
        return launch_f(nullptr) != (cubes == 32 ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM);
    }"""
    (tmp_path / "p.asc").write_text(source + main)
    report, recordings = Report(), []
    assert run_program(tmp_path / "p.asc", report, soc=SOCS[part], recordings=recordings) == 0
    assert len(recordings) == launches and not report.diagnostics


def test_the_host_widens_and_fits_every_f16_as_pack_config_does():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    halves = halves[np.isfinite(halves)]
    # A factor of 1.5 puts half of the products on a tie.
    prepared = '{{ascend.prepared = {{times = [0, 1.5 : f32], scales = "{}"}}}}'
    kernel = only_prepares(
        f"%x: memref<{halves.size}xf16>, "
        f"%near: memref<{halves.size}xi64> {prepared.format('nearest')}, "
        f"%cut: memref<{halves.size}xf32> {prepared.format('truncate')}"
    )
    case = Case(None, [Pattern(halves.tobytes(), halves.nbytes), None, None], {})
    (got,) = run_emitted(kernel, [case], Report())
    scales = halves.astype(np.float32) * 1.5
    assert got[1].tobytes() == xa.pack_config(nearest(scales), signed=False).tobytes()
    assert got[2].tobytes() == xa.unpack_config(xa.pack_config(scales)).scale.tobytes()
    values = Binding(kernel.function, [halves]).values
    assert all(np.array_equal(got[index], values[index]) for index in (1, 2))


def test_the_host_refuses_the_scales_that_python_refuses(tmp_path):
    prepared = '{{ascend.prepared = {{times = [{}], scales = "{}"}}}}'
    kernel = only_prepares(
        f"%x: memref<3xf32>, %y: f32, %w: memref<3xi64> {prepared.format(0, 'nearest')}, "
        f"%s: f32 {prepared.format(1, 'exact')}"
    )
    bits = [0, 0x80000000, 0x800000, 0x7F7FEFFF, 1, 0x7FFFFF, 0x7F7FF000, 0xFF800000, 0xFFFFFFFF]
    pairs = [*((each, 1.0) for each in bits), (0, 0.1)]
    calls = "".join(
        f'x[2] = float_of_bits({x}u); std::printf("%d ", prepare_f(x, {y}f, w, &s));'
        for x, y in pairs
    )
    main = f"int main() {{ float x[3] = {{1, 1}}, s; int64_t w[3]; {calls} }}"
    (tmp_path / "p.asc").write_text(f"#include <cstdio>\n{kernel.source}\n{main}")
    with (tmp_path / "output").open("wb") as output:
        assert run_program(tmp_path / "p.asc", Report(), stdout=output) == 0
    assert (tmp_path / "output").read_text() == "0 0 0 0 3 3 3 3 3 1 "
    for index, (x, y) in enumerate(pairs):
        arguments = np.uint32([0, 0, x]).view(np.float32), y
        if index < 4:
            kernel(*arguments)
        else:
            with pytest.raises(xa.CompileError, match="illegal-scale"):
                kernel(*arguments)
