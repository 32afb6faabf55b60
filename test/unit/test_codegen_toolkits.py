"""What an emitted file needs on a real toolkit: its words, its start, its names and its status."""

import io
import os
from pathlib import Path

import pytest

import xdsl_ascend as xa
from xdsl_ascend.dialect.diagnostics import CompileError, Report
from xdsl_ascend.interpreter.host import run_program
from xdsl_ascend.tools.crosscheck import checking_program
from xdsl_ascend.tools.crosscheck.device import build_with_bisheng

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/quantized_matmul.mlir"
ON_A_CUBE = "attributes {ascend.core = #ascend.core<aic>}"


@pytest.fixture
def run(tmp_path):
    def run(text):
        (source := tmp_path / "program.asc").write_text(text)
        output = io.BytesIO()
        status = run_program(source, Report(), stdout=output, portable=True)
        return status, output.getvalue().decode()

    return run


def test_words_hold_each_field_in_its_place(run):
    kernel = xa.compile(f"""func.func @f() {ON_A_CUBE} {{
      ascend.set_prequant scale = 1.0
      ascend.set_gm2l1_nz_para dst_nz_c0_stride = 16
      ascend.set_l0c_copy_channel_para
      func.return
    }}""")
    words = {
        "prequant_word(2.0f, 5, true)": 0x40A0_4000_0000,
        "prequant_word(-1.0001f, uint16_t(-1), false)": 0x3FE0_BF80_0000,
        "nz_para_word(0xfff, 0x4000, 0x3fff, 0xffff)": 0xFFFF_3FFF_4000_0FFF,
        "channel_para_word(0x8001)": 0x8001_0000_0000_0000,
    }
    shown = "".join(f'std::printf("%lu ", xdsl_ascend_f::{each});' for each in words)
    status, output = run(f"{kernel.source}\n#include <cstdio>\nint main() {{ {shown} }}")
    assert (status, list(map(int, output.split()))) == (0, list(words.values()))


@pytest.mark.parametrize("resets", [True, False])
def test_a_mode_that_asc_init_leaves_on_is_cleared(run, resets):
    program = checking_program(xa.compile(EXAMPLE))
    program = program.replace("asc_init();", "asc_set_atomic_add_int8();")
    status, _ = run(program if resets else program.replace("    reset_modes();", ""))
    assert (status == 0) == resets


def test_two_files_keep_their_helpers_apart(run):
    def source(name, pipe):
        return xa.compile(f"""
        func.func @step() {{
          ascend.sync_pipe {pipe}
          func.return
        }}
        func.func @{name}() {ON_A_CUBE} {{
          func.call @step() : () -> ()
          func.return
        }}""").source

    # In one translation unit the compiler reports a clash, which a linker would settle in silence.
    main = "int main() { return launch_f(nullptr) || launch_g(nullptr); }"
    assert run("\n".join([source("f", "M"), source("g", "FIX"), main]))[0] == 0


@pytest.mark.parametrize(("blocks", "printed"), [(1, "queued"), (0, "failed")])
def test_the_launcher_returns_the_status_of_its_own_launch(run, blocks, printed):
    source = xa.compile(f"func.func @f() {ON_A_CUBE} {{ return }}").source
    main = """#include <cstdio>
    int main() { std::puts(launch_f(nullptr) == ACL_SUCCESS ? "queued" : "failed"); }"""
    assert run(source.replace("<<<1,", f"<<<{blocks},") + "\n" + main)[1].strip() == printed


def put_bisheng_on_path(script, folder, monkeypatch):
    (bisheng := folder / "bisheng").write_text(f"#!/bin/sh\n{script}\n")
    bisheng.chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


def test_bisheng_gets_the_source_and_the_build_line(tmp_path, monkeypatch):
    kernel = xa.compile(EXAMPLE)
    script = f'echo "$@" > "{tmp_path}/words"; cp "$2" "{tmp_path}/source"'
    put_bisheng_on_path(script, tmp_path, monkeypatch)
    assert "bisheng compiles" in build_with_bisheng(kernel)
    assert (tmp_path / "words").read_text() == "-c kernel.asc -o kernel.o --npu-arch=dav-3510\n"
    assert (tmp_path / "source").read_text() == kernel.source


def test_a_failure_of_bisheng_is_an_error_with_its_words(tmp_path, monkeypatch):
    put_bisheng_on_path(r"printf 'no such call \377\n' >&2; exit 3", tmp_path, monkeypatch)
    with pytest.raises(CompileError, match=r"(?s)status 3.*no such call.*CANN 9\.1\.0 and later"):
        build_with_bisheng(xa.compile(EXAMPLE))


def test_nothing_is_claimed_without_bisheng(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert build_with_bisheng(xa.compile(EXAMPLE)) is None
