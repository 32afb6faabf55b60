"""ascend-check: it passes right kernels on data that fits, and fails wrong ones."""

import os
import re
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from reading import read_module
from small_matmul import SCALAR_MODES, K, M, N, matmul_ir

from xdsl_ascend import Kernel, codegen
from xdsl_ascend.dialect.diagnostics import CompileError, Report
from xdsl_ascend.dialect.target.instruction import Api
from xdsl_ascend.dialect.target.instructions.copy_out import CopyL0c
from xdsl_ascend.dialect.target.quant import QuantMode
from xdsl_ascend.interpreter.host import run_program
from xdsl_ascend.interpreter.numerics import pack_config, quantize
from xdsl_ascend.tools.api.compile import compile
from xdsl_ascend.tools.cli.check import main
from xdsl_ascend.tools.crosscheck import (
    check,
    checking_program,
    compare,
    emitted_reference,
    sample_arguments,
)

EXAMPLE = Path(__file__).parents[2] / "examples/quantized_matmul.mlir"
REQ8 = matmul_ir(QuantMode.REQ8, "scale = 0.00048828125, offset = -3")


def saturated_share(summary):
    return int(re.search(r"(\d+)% saturated", summary)[1])


@pytest.mark.parametrize("mode", SCALAR_MODES, ids=lambda mode: mode.name)
def test_mode_passes_the_check_and_equals_numpy(mode):
    scale, offset = 0.01171875, -2 if mode.uses_offset else 0
    api = ("integer", "typed")[SCALAR_MODES.index(mode) % 2]
    kernel = compile(matmul_ir(mode, f"scale = {scale}, offset = {offset}"), api=api, werror=True)
    assert saturated_share(check(kernel)) <= 5

    a, b, out = sample_arguments(kernel, 1)
    assert (a.shape, b.shape) == ((M, K), (N, K))
    kernel(a, b, out)
    exact = a.astype(np.float64) @ b.astype(np.float64).T
    product = exact.astype(np.int32 if a.dtype == np.int8 else np.float32)
    assert np.array_equal(product, exact)
    assert out.tobytes() == quantize(product, mode, pack_config(scale, offset)).tobytes()
    assert len(np.unique(out.view(f"u{out.itemsize}"))) >= 6


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.00048828125f", "0.000488758087f"),
        ("-3 & 0x1ff", "-2 & 0x1ff"),
        ("/*loop1_src_stride=*/64", "/*loop1_src_stride=*/32"),
        ("/*dst_stride=*/48", "/*dst_stride=*/49"),
        ("/*k=*/64, /*n=*/48", "/*k=*/48, /*n=*/64"),
        ("/*n_size=*/48, /*m_size=*/24", "/*n_size=*/24, /*m_size=*/48"),
        ("/*m_size=*/24", "/*m_size=*/23"),
    ],
)
def test_tampered_source_fails(old, new):
    kernel = compile(REQ8)
    assert old in kernel.source
    vars(kernel)["source"] = kernel.source.replace(old, new)
    with pytest.raises(CompileError, match=r"\[(mismatch|out-of-bounds|pitch|unwritten)\]"):
        check(kernel)


def test_operands_swapped_in_a_description_fail(monkeypatch):
    right = CopyL0c.spelling

    def swapped(self, api):
        spelling = right(self, api)
        dst, src, n, m, *rest = spelling.parameters
        return spelling._replace(parameters=[dst, src, m, n, *rest])

    monkeypatch.setattr(CopyL0c, "spelling", swapped)
    with pytest.raises(CompileError, match=r"\[(mismatch|out-of-bounds|unwritten)\]"):
        check(compile(REQ8))


def table(name, element, count, space):
    size = count * int(element[1:]) // 8
    return f"""
  %{name}_l1 = memref.alloc() : memref<{count}x{element}, #ascend.space<l1>>
  %{name}_fb = memref.alloc() : memref<{count}x{element}, #ascend.space<{space}>>
  ascend.copy_gm2l1 %{name}_l1, %{name}, len_burst = {size // 32}
  ascend.sync_pipe ALL
  ascend.copy_l12fb %{name}_fb, %{name}_l1, len_burst = {size // 64}
"""


RUN_TIME = {
    "fields": matmul_ir(
        QuantMode.REQ8,
        "scale = %s, offset = %o, signed = %sign",
        parameters=", %s: f32, %o: i32, %sign: i1",
    ),
    "word": matmul_ir(QuantMode.QF322S4_PRE, "config = %word", parameters=", %word: i64"),
    "loaded scale, leaky": matmul_ir(
        QuantMode.DEQF16,
        "scale = %s",
        parameters=", %scales: memref<1xf32>, %alpha: f32",
        prologue="""%c0 = arith.constant 0 : index
            %s = memref.load %scales[%c0] : memref<1xf32>
            ascend.set_l0c_copy_relu_alpha alpha = %alpha""",
        options=", relu_pre_mode = SCALAR",
    ),
    "tables": matmul_ir(
        QuantMode.VREQ8,
        "",
        parameters=f", %words: memref<{N}xi64>, %alphas: memref<{N}xf32>",
        prologue=table("words", "i64", N, "fb")
        + table("alphas", "f32", N, "fb_relu")
        + "ascend.set_l0c_copy_config",
        options=", relu_pre_mode = VECTOR",
    ),
    "bias": matmul_ir(
        QuantMode.QF322B8_PRE,
        "scale = 64.0",
        parameters=f", %bias: memref<{N}xf32>",
        prologue=f"""%bias_l1 = memref.alloc() : memref<{N}xf32, #ascend.space<l1>>
            %bt = memref.alloc() : memref<{N}xf32, #ascend.space<bt>>
            ascend.copy_gm2l1 %bias_l1, %bias, len_burst = 6
            ascend.sync_pipe ALL
            ascend.copy_l12bt %bt, %bias_l1, len_burst = 6
            ascend.sync_pipe ALL
            ascend.mmad %acc, %a_l0, %b_l0, m = {M}, k = {K}, n = {N}, c_matrix_source = true""",
    ),
}


@pytest.mark.parametrize("name", RUN_TIME)
def test_run_time_settings_get_values_that_fit(name):
    assert saturated_share(check(compile(RUN_TIME[name], werror=True))) <= 5


COPY = """
func.func @copy(%x: memref<?xi8> {ascend.dims = ["n"]}, %y: memref<?xi8> {ascend.dims = ["n"]})
    attributes {ascend.core = #ascend.core<aiv>} {
  %ub = memref.alloc() : memref<1024xi8, #ascend.space<ub>>
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xi8>
  %c1 = arith.constant 1 : index
  %c1024 = arith.constant 1024 : index
  %size_1 = memref.dim %y, %c0 : memref<?xi8>
  %any = arith.cmpi sge, %size_1, %c1 : index
  %fits = arith.cmpi sle, %size_1, %c1024 : index
  ascend.require %fits, "n <= 1024"
  ascend.require %any, "n >= 1"
  ascend.init
  ascend.copy_gm2ub %ub, %x, burst_len = %n
  ascend.sync_pipe ALL
  ascend.copy_ub2gm %y, %ub, burst_len = %n
  ascend.sync_pipe ALL
  func.return
}"""


def copy_of(count, condition):
    """Copies `count` bytes, an op on %size, if `condition` compares two values and holds."""
    prologue = f"""%c16 = arith.constant 16 : index
        %slabs = arith.ceildivsi %size, %c16 : index
        %n = {count} : index
        %some = arith.cmpi {condition} : index
        ascend.init
        scf.if %some {{"""
    text = COPY.replace("%n = memref.dim", "%size = memref.dim").replace("ascend.init", prologue)
    text = text.replace('ascend.require %any, "n >= 1"', "")
    return text.replace("func.return", "} func.return")


def sizes_run(kernel):
    return [int(each) for each in re.findall(r"run with n = (\d+)", check(kernel))]


def test_dynamic_sizes_are_ragged_where_the_kernel_takes_that():
    ragged, whole, single, large = sizes_run(compile(COPY))
    assert single == 1 and large > 512
    assert ragged % 2 == 1
    assert whole % 16 == 0


def test_a_proved_kernel_also_gets_empty_single_and_large_sizes():
    text = REQ8.replace(") attributes", ', %x: memref<?xi8> {ascend.dims = ["n"]}) attributes')
    *_, empty, single, large = sizes_run(compile(text))
    assert (empty, single) == (0, 1)
    assert large > 512


def unverified(text):
    """Stands for a kernel that was proved wrongly."""
    return Kernel(read_module(text, report := Report()), Api.INTEGER, report)


def test_a_fault_on_a_ragged_size_fails_the_check():
    text = copy_of("arith.muli %slabs, %c16", "sgt, %size, %c0")
    with pytest.raises(CompileError, match=r"\[out-of-bounds\]"):
        check(unverified(text))


def test_a_proved_kernel_may_not_fault_on_an_empty_array():
    text = copy_of("arith.constant 1", "sge, %size, %c0")
    with pytest.raises(CompileError, match=r"\[out-of-bounds\]"):
        check(unverified(text))


def test_a_kernel_that_writes_nothing_fails_the_check():
    assert "agrees" in check(compile(copy_of("arith.addi %size, %c0", "sgt, %size, %c0")))
    with pytest.raises(CompileError, match=r"wrote nothing .*\[nothing-compared\]"):
        check(compile(copy_of("arith.addi %size, %c0", "slt, %size, %c0")))


def test_sizes_that_few_draws_meet_come_from_the_solver():
    text = COPY.replace("sge, %size_1, %c1", "eq, %size_1, %c1024")
    assert set(sizes_run(compile(text))) == {1024}


def test_a_scale_that_no_data_fits_is_said(caplog):
    kernel = compile(matmul_ir(QuantMode.REQ8, "scale = 1024.0"))
    sample_arguments(kernel)
    assert "[weak-data]" in str(kernel.report)
    assert caplog.text.count("[weak-data]") == 1


def test_a_fault_of_the_kernel_is_reported_at_its_line():
    text = REQ8.replace("ascend.sync_pipe ALL", "", 1)
    with pytest.raises(CompileError, match=r"\[race\]"):
        check(unverified(text))


def run_text(text, folder):
    (folder / "program.asc").write_text(text)
    with (folder / "output").open("wb") as output:
        status = run_program(folder / "program.asc", Report(), stdout=output)
    return status, (folder / "output").read_text()


@pytest.mark.parametrize("mode", ["REQ4", "DEQF16", "QF322HIF8_PRE"])
def test_program_checks_itself_and_shows_a_mismatch(mode, tmp_path):
    program = checking_program(compile(matmul_ir(QuantMode[mode], "scale = 0.125")))
    assert max(map(len, program.splitlines())) <= 120
    assert run_text(program, tmp_path) == (0, f"out: all {M * N} elements match\n[Success]\n")

    status, output = run_text(
        re.sub(r"(prequant_word\(\D*)0.125f", r"\1-0.125f", program), tmp_path
    )
    assert status == 1
    assert output.endswith("[Failed]\n")
    shown = re.findall(r"row 0, column \d+: got (\S+) .* expected (\S+) .* off by (\S+)", output)
    got, expected, error = np.array(shown, float).T
    np.testing.assert_allclose(got - expected, error)
    np.testing.assert_allclose(got, -expected, atol=mode == "REQ4")


def test_command(capsys):
    assert main([str(EXAMPLE), "--api", "typed", "--seed", "3"]) == 0
    assert "agrees with the emitted source on all 15360 bytes" in capsys.readouterr().out


def test_npu_without_bisheng(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main([str(EXAMPLE), "--npu"]) == 1
    assert "needs bisheng, which is not on PATH" in capsys.readouterr().err


RUN = Path(sys.executable).with_name("ascend-run")


@pytest.mark.parametrize(
    ("build", "status", "shown"),
    [
        (
            f"""printf '#!/bin/sh\\nexec "{RUN}" %s\\n' "$1" > "$3"; chmod +x "$3" """,
            0,
            "[Success]",
        ),
        ("""printf '#!/bin/sh\\nexit 1\\n' > "$3"; chmod +x "$3" """, 1, "device ended with"),
        ("""printf '#!/bin/sh\\n' > "$3"; chmod +x "$3" """, 1, "did not print [Success]"),
        ("exit 4", 1, "bisheng ended with status 4"),
        ("exit 4", 1, f"run ascend-compile {EXAMPLE} --function quantized_matmul --soc 950PR_9589"),
    ],
    ids=["agrees", "differs", "is silent", "does not build", "gives the command"],
)
def test_npu_with_a_stand_in(build, status, shown, tmp_path, monkeypatch, capfd):
    script = tmp_path / "bisheng"
    script.write_text(f'#!/bin/sh\n[ "$2 $4" = "-o --npu-arch=dav-3510" ] || exit 9\n{build}\n')
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(codegen, "kernel_source", generate := Mock(wraps=codegen.kernel_source))
    assert main([str(EXAMPLE), "--npu"]) == status
    assert generate.call_count == 1
    assert shown in "".join(capfd.readouterr())


@pytest.fixture
def in_this_process(monkeypatch):
    """Makes every check worth two more processes. Records the runs of the source in this one."""
    monkeypatch.setattr(compare, "_SECONDS_TO_START_A_PROCESS", 1e-9)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(emitted_reference, "run_program", runs := Mock(wraps=run_program))
    return runs


def test_other_processes_compare_the_same(request):
    alone = check(compile(REQ8))
    runs = request.getfixturevalue("in_this_process")
    assert check(compile(REQ8)) == alone
    assert not runs.called


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("-3 & 0x1ff", "-2 & 0x1ff", "mismatch"),
        ("/*dst_stride=*/48", "/*dst_stride=*/49", "out-of-bounds"),
    ],
)
def test_other_processes_hide_no_fault(old, new, fault, in_this_process):
    kernel = compile(REQ8)
    vars(kernel)["source"] = kernel.source.replace(old, new)
    with pytest.raises(CompileError, match=rf"\[{fault}\]"):
        check(kernel)
    assert in_this_process.called == (fault != "mismatch")
