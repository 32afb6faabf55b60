"""Libraries: their names, the files that they may replace, and a C program that uses one."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import xdsl_ascend as xa
from xdsl_ascend.interpreter.host.rewrite import INCLUDE, rewrite
from xdsl_ascend.tools.cli import compile as ascend_compile
from xdsl_ascend.tools.cli import run as ascend_run

EXAMPLES = Path(__file__).parents[2] / "examples"
FFN = EXAMPLES / "ffn_launcher.mlir"
EMPTY = "func.func @{}() attributes {{ascend.core = #ascend.core<aic>}} {{\n func.return\n}}\n"


@pytest.fixture(scope="module")
def small():
    return xa.matmul(16, 32, 16)


@pytest.fixture(scope="module")
def other():
    return xa.matmul(16, 64, 16)


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir() if each.is_file()}


def test_keys_name_the_kernels_and_a_list_keeps_their_own_names(tmp_path, small, other):
    long = "Model_layers_10_self_attn_q_proj_of_the_encoder"
    paths = xa.write_library({"up": small, long: other}, tmp_path / "a" / "b")
    assert [each.name for each in paths] == ["up.asc", f"{long}.asc", "kernels.h", "kernels.cmake"]
    assert f"int launch_{long}(void* stream," in paths[2].read_text()
    assert "launch_matmul" in small.source
    own, *_ = xa.write_library([small], tmp_path, "own")
    assert own.read_text() == small.source


def test_a_key_is_a_prefix_to_several_functions_and_select_leaves_the_others_out(tmp_path):
    both = xa.compile(EMPTY.format("f") + EMPTY.format("g"))
    xa.write_library({"all": both, "one": both.select("g")}, tmp_path)
    declared = [e for e in (tmp_path / "kernels.h").read_text().split("\n") if e.startswith("int")]
    assert declared == [f"int launch_{each}(void* stream);" for each in ("all_f", "all_g", "one")]
    assert (tmp_path / "one.asc").read_text().count("__global__") == 1


def test_a_clash_is_an_error_before_anything_is_written(tmp_path, small, other):
    alike = [xa.compile(EMPTY.format(name)) for name in ("a.b", "a_b")]
    for kernels in ([small, other], [small, small], alike, {"up": small, "Up": other}):
        with pytest.raises(xa.CompileError, match=r"(?s)\[name-clash\].*note: .*name each kernel"):
            xa.write_library(kernels, tmp_path / "library")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["", "../up", "a b", "1st", "a__b", "é", "up\n", "a" * 101, None])
def test_a_name_that_c_cannot_take_is_refused(tmp_path, small, name):
    with pytest.raises(ValueError, match="cannot be a name"):
        xa.write_library({name: small}, tmp_path)
    with pytest.raises(ValueError, match="cannot be a name"):
        xa.write_library([small], tmp_path, name)


def test_what_is_no_kernels_is_refused(tmp_path, small):
    with pytest.raises(ValueError, match="at least one"):
        xa.write_library([], tmp_path)
    for kernels in (small, [FFN]):
        with pytest.raises(TypeError, match=r"(?i)kernel"):
            xa.write_library(kernels, tmp_path)


def test_a_rewrite_replaces_and_removes_only_its_own_unchanged_files(tmp_path, small, other):
    xa.write_library(dict.fromkeys(["same", "changed", "stale", "edited"], small), tmp_path)
    for name in ("edited.asc", "mine.asc"):
        (tmp_path / name).write_text("mine")
    os.utime(tmp_path / "same.asc", (0, 0))
    before = contents(tmp_path)
    xa.write_library({"same": small, "changed": other}, tmp_path)
    after = contents(tmp_path)
    assert before.keys() - after.keys() == {"stale.asc"}
    assert after["changed.asc"] != before["changed.asc"]
    assert after["edited.asc"] == after["mine.asc"] == b"mine"
    assert (tmp_path / "same.asc").stat().st_mtime == 0


@pytest.mark.parametrize("name", ["up.asc", "kernels.h", "kernels.cmake", "kernels.sha256"])
@pytest.mark.parametrize("is_edit", [False, True])
def test_a_file_in_the_way_stops_the_whole_library(tmp_path, small, other, name, is_edit):
    if is_edit:
        xa.write_library({"up": small}, tmp_path)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(xa.CompileError, match=rf"{name}: error: .*\[foreign-file\]"):
        xa.write_library({"up": other, "down": small}, tmp_path)
    assert contents(tmp_path) == before


def test_links_and_files_of_another_library_are_left_alone(tmp_path, small, other):
    xa.write_library({"up": small}, tmp_path, "first")
    xa.write_library({"up": small}, tmp_path, "second")
    (tmp_path / "link.asc").symlink_to("nowhere")
    for kernels in ({"up": other}, {"link": small}):
        with pytest.raises(xa.CompileError, match="did not write"):
            xa.write_library(kernels, tmp_path, "second")
    xa.write_library({"down": small}, tmp_path, "second")
    assert (tmp_path / "up.asc").exists()
    with pytest.raises(xa.CompileError, match="cannot write the library"):
        xa.write_library([small], tmp_path / "up.asc")


def test_the_command_writes_what_python_does(tmp_path, capsys):
    words = ["--library", "layers", "-o", str(tmp_path / "command"), str(FFN)]
    assert ascend_compile.main([*words, str(FFN)]) == 1
    assert "[name-clash]" in capsys.readouterr().err
    assert ascend_compile.main([*words, f"again={FFN}"]) == 0
    xa.write_library(dict.fromkeys(["ffn", "again"], xa.compile(FFN)), tmp_path, "layers")
    assert contents(tmp_path / "command") == contents(tmp_path)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a.mlir b.mlir", "give --library"),
        ("--library l a.mlir", "folder with -o"),
        ("--library l a.mlir -o l --emit mlir", "leave out --emit"),
        ("--library l 2=a.mlir -o l", "cannot be a name"),
    ],
)
def test_misuse_of_the_command(words, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        ascend_compile.main(words.split())
    assert message in capsys.readouterr().err


C_PROGRAM = """
#include "layers.h"

void* device_array(const void* host, int64_t bytes);
void* read_file(const char* path, int64_t bytes);
void write_file(const char* path, const void* device, int64_t bytes);

int use_library(void* stream)
{
    static int8_t weights[1024 * 1040];
    if (prepare_big(weights) != -1 || load_big("library/big.asc.data", weights)) return 1;
    int32_t* sums = device_array(0, 4 * 1040 * 4);
    if (launch_big(stream, read_file("x", 4096), sums, device_array(weights, sizeof weights))) {
        return 2;
    }
    write_file("big", sums, 4 * 1040 * 4);

    const int64_t bytes = workspace_size_ffn(2, 3);
    uint16_t* out = device_array(0, 6 * 32 * 2);
    const int8_t *x = read_file("x", 6 * 64), *w = read_file("x", 96 * 64);
    if (launch_ffn(stream, x, w, w, out, 2, 3, device_array(0, bytes), bytes)) return 3;
    write_file("ffn", out, 6 * 32 * 2);
    if (launch_twin(stream, x, w, w, out, 2, 3, 0, 0) != 100000) return 4;
    return 0;
}
"""
C_SUPPORT = """
#include <vector>
#include "acl/acl.h"
static aclrtStream stream;
extern "C" {
int use_library(void* stream);
void* device_array(const void* host, int64_t bytes) {
    void* device;
    aclrtMalloc(&device, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    if (host) aclrtMemcpy(device, bytes, host, bytes, ACL_MEMCPY_HOST_TO_DEVICE);
    return device;
}
void* read_file(const char* path, int64_t bytes) {
    std::vector<char> host(bytes);
    fread(host.data(), 1, bytes, fopen(path, "rb"));
    return device_array(host.data(), bytes);
}
void write_file(const char* path, const void* device, int64_t bytes) {
    std::vector<char> host(bytes);
    aclrtSynchronizeStream(stream);
    aclrtMemcpy(host.data(), bytes, device, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
    fwrite(host.data(), 1, bytes, fopen(path, "wb"));
}
}
int main() {
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtCreateStream(&stream);
    return use_library(stream);
}
"""


def shell(command, text=None):
    return subprocess.run(
        command, shell=True, input=text, stdout=subprocess.PIPE, check=True
    ).stdout


def test_a_c_program_with_only_the_header_uses_the_shared_object(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    x, w = rng.integers(-9, 9, 96 * 64, np.int8), rng.integers(-128, 128, (1024, 1040), np.int8)
    types = "tensor<4x1024xi8>", "tensor<1024x1040xi8>", "tensor<4x1040xi32>"
    big = xa.compile(
        """func.func @main(%x: {0}) -> {2} {{
          %w = arith.constant dense<"0x{3}"> : {1}
          %z = arith.constant dense<0> : {2}
          %y = linalg.matmul ins(%x, %w : {0}, {1}) outs(%z : {2}) -> {2}
          return %y : {2}
        }}""".format(*types, w.tobytes().hex())
    )
    ffn = xa.compile(FFN)
    paths = xa.write_library({"big": big, "ffn": ffn, "twin": ffn}, "library", "layers")

    # A definition that differs from the header's declaration does not compile.
    headers = f"-isystem '{INCLUDE}' -include asc_host/language.h -include library/layers.h"
    for source in (each for each in paths if each.suffix == ".asc"):
        text = shell(f"c++ -std=c++17 -E -DASC_HOST_PORTABLE {headers} -x c++ {source}")
        plain = rewrite(text.decode("latin-1")).encode("latin-1")
        shell(f"c++ -std=c++17 -w -fPIC -c -x c++-cpp-output - -o {source.stem}.o", plain)
    shell("c++ -shared big.o ffn.o twin.o -o liblayers.so")
    strict = "-Wall -Wextra -pedantic -Werror"
    shell(f"c++ {strict} -fsyntax-only -x c++ library/layers.h")
    in_c = f"cc -std=c99 {strict} -Wstrict-prototypes -fPIC -Ilibrary -c -x c - -o program.o"
    shell(in_c, C_PROGRAM.encode())

    x.tofile("x")
    Path("support.asc").write_text(C_SUPPORT)
    monkeypatch.setenv("CXX", "c++ program.o ./liblayers.so")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert ascend_run.main(["support.asc"]) == 0
    sums = x[:4096].reshape(4, 1024).astype(np.int32) @ w
    np.testing.assert_array_equal(np.fromfile("big", np.int32), sums.ravel())
    up, down = x.reshape(96, 64).astype(np.int32), x[: 32 * 96].reshape(32, 96)
    hidden = np.rint(up[:6] @ up.T / 16).clip(0, 127)
    expected = (hidden @ down.T / 64).astype(np.float16)
    np.testing.assert_array_equal(np.fromfile("ffn", np.float16), expected.ravel())
