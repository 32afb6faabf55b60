"""Hand-written kernels with no main, and through them the copies between GM and UB."""

from pathlib import Path

import numpy as np
import pytest

import xdsl_ascend as xa
from xdsl_ascend.tools.cli.run import main

ROOT = Path(__file__).resolve().parents[2]
COPIES = ROOT / "test/lit/host/Inputs/ub_copies.asc"
SOURCE = np.arange(1, 1025, dtype=np.int16)
ROWS = """#include "c_api/asc_simd.h"
__global__ __vector__ void rows(__gm__ half* x, uint32_t bytes, __gm__ uint8_t* y) {
    __ubuf__ half ub[16];
    asc_init();
    asc_copy_gm2ub_sync(ub, x + 16 * block_idx, bytes);
    asc_copy_ub2gm_sync(y + 32 * block_idx, ub, bytes);
}
"""


def copies(name):
    return xa.load_asc(COPIES, kernel=name, portable=True)


@pytest.mark.parametrize(
    ("length", "left", "right", "constant"),
    [(19, 0, 0, False), (19, 0, 0, True), (16, 0, 0, True), (19, 3, 12, False), (5, 16, 0, True)],
)
def test_padded(length, left, right, constant):
    out, expected = np.zeros((2, 16, 64), np.int16)
    copies("padded")(SOURCE, out, length, left, right, constant)
    for burst in range(3):
        row = SOURCE[50 * burst :][:length]
        pad = -7 if constant or left or right else row[0]
        padded = np.pad(row, (left, right + -(left + length + right) % 16), constant_values=pad)
        expected[burst, : padded.size] = padded
    np.testing.assert_array_equal(out, expected)


def test_looped():
    kernel, out = copies("looped"), np.zeros((2, 3, 48), np.int16)
    kernel(SOURCE, out, True)
    np.testing.assert_array_equal(out, SOURCE[:288].reshape(3, 2, 48).transpose(1, 0, 2))
    assert not kernel.report.diagnostics
    kernel = xa.load_asc(COPIES, kernel="looped", werror=True)
    with pytest.raises(xa.CompileError, match="ends with the loop counts from GM to UB"):
        kernel(SOURCE, out, False)


@pytest.mark.parametrize("seed", range(6))
def test_ndim(seed):
    rng, constant = np.random.default_rng(seed), seed % 2
    sizes, margins = rng.integers(1, 3, 5), rng.integers(0, 2, (5, 2))
    margins[rng.integers(5)] = 0
    strides = rng.integers(0, 100, 5)
    view = np.lib.stride_tricks.as_strided(SOURCE, sizes, 2 * strides)
    expected = (
        np.pad(view, margins, constant_values=-7) if constant else np.pad(view, margins, "edge")
    )
    table = np.column_stack([sizes, margins, np.array(expected.copy().strides) // 2, strides])
    out = np.zeros(1024, np.int16)
    kernel = copies(f"copies::ndim<{constant}>")
    kernel(SOURCE, out, table[::-1].astype(np.int32))
    np.testing.assert_array_equal(out, np.pad(expected.ravel(), (0, 1024 - expected.size)))


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        (None, (), "the program has 3 kernels"),
        ("looped; int x", (), "no kernels named"),
        ("ndim", (), "ndim is a template"),
        ("looped", (SOURCE,), "takes 3 arguments, got 1"),
        ("looped", (SOURCE, SOURCE * 0.5, True), "'out' points to int16_t"),
        ("looped", (SOURCE, 3, True), "'out' is a pointer"),
        ("looped", (SOURCE, SOURCE.copy(), 2), "'restores' is bool"),
        ("looped", (SOURCE, SOURCE[:100].copy(), True), "writes bytes 0 to 575 of 'out'"),
        ("looped", (SOURCE, np.broadcast_to(np.int16(0), 288), True), "read-only"),
    ],
)
def test_bad_calls(name, arguments, message):
    with pytest.raises(xa.CompileError, match=message):
        copies(name)(*arguments)


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.asc").write_text(ROWS)
    np.save("x.npy", x := np.arange(48, dtype=np.float16).reshape(3, 16))
    return x


@pytest.mark.parametrize(
    "words", ["-i x.npy 32 -o y.npy:3x16xf16", "-i bytes=32 x=x.npy -o y=y.npy:3,16:float16"]
)
def test_files(rows, words, capsys):
    assert main(["rows.asc", "--blocks", "3", *words.split()]) == 0
    assert not capsys.readouterr().err
    np.testing.assert_array_equal(np.load("y.npy"), rows, strict=True)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("-i x.npy 32 -o y.npy:96", 1, "give it with --blocks"),
        ("-i x.npy 32 -o y.npy:96 --blocks 2", 0, "32 of the 96 bytes of 'y' were never written"),
        ("-i x.npy 32 -o y.npy --blocks 3", 1, "'y' is an output of unknown size"),
        ("-i x.npy -o y.npy:96 --blocks 3", 1, "'bytes' has no argument"),
        ("-i x.npy -1 -o y.npy:96 --blocks 3", 1, "'bytes' is uint32_t"),
        ("-i x.npy 32 -o y.npy:96xf17 --blocks 3", 1, "cannot have the type 'f17'"),
    ],
)
def test_faulty_files(rows, words, status, message, capsys):
    assert main(["rows.asc", *words.split()]) == status
    assert message in capsys.readouterr().err
    assert Path("y.npy").exists() == (status == 0)


def test_inspect(rows):
    (visit,) = xa.load_asc("rows.asc").inspect(rows, 32, rows * 0, line=5, block=2, blocks=3)[:1]
    assert visit.values.tolist() == rows[2:].tolist()


def test_several_sources(rows, capsys):
    Path("host.cpp").write_text("""#include "acl/acl.h"
        __global__ __vector__ void rows(__gm__ half*, uint32_t, __gm__ uint8_t*);
        int main(int count, char**) {
            void *x, *y;
            for (void** each : {&x, &y}) aclrtMalloc(each, 64, ACL_MEM_MALLOC_HUGE_FIRST);
            aclrtMemset(x, 64, 0, 64);
            rows<<<1 + count>>>((half*)x, 32, (uint8_t*)y);
        }""")
    assert main(["host.cpp", "rows.asc"]) == 0
    assert main(["rows.asc", "host.cpp", "--", "one more block"]) == 1
    assert "rows.asc:5: error: copy_gm2ub reads bytes 64 to 95" in capsys.readouterr().err
    xa.load_asc("host.cpp", "rows.asc")(rows, 32, y := rows * 0, blocks=3)
    np.testing.assert_array_equal(y, rows)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("if (reached) asc_set_atomic_max_float();", "asc_set_atomic_max_float is not modelled"),
        ("if (reached) n = asc_get_system_cycle() - 1;", "asc_get_system_cycle is not modelled"),
        ("if (reached) *(__ssbuf__ int*)64 = 1;", "__ssbuf__ memory is not modelled"),
        (
            "asc_set_gm2l1_nz_para(0); if (!reached) asc_set_gm2l1_nz_para(1, 1, 16, 0);"
            "__cbuf__ int16_t l1[256]; asc_copy_gm2l1_nd2nz(l1, x, 32, 0, 16, 16, 0, false);",
            "dst_nz_n_stride must be in",
        ),
    ],
)
def test_an_error_only_when_reached(body, message, tmp_path):
    head = "__global__ __cube__ void k(__gm__ int16_t* x, bool reached, int n)"
    (source := tmp_path / "k.asc").write_text(f'#include "c_api/asc_simd.h"\n{head} {{ {body} }}')
    kernel = xa.load_asc(source, werror=True)
    kernel(SOURCE, False, 0)
    with pytest.raises(xa.CompileError, match=f"k.asc:2: error: .*{message}"):
        kernel(SOURCE, True, 0)


def test_the_pad_element_is_needed_only_where_there_is_padding(tmp_path):
    (source := tmp_path / "k.asc").write_text("""#include "c_api/asc_simd.h"
        __global__ __vector__ void k(__gm__ int16_t* x, int bytes) {
            __ubuf__ int16_t ub[32];
            asc_copy_gm2ub_align(ub, x, 1, bytes, 0, 0, true, 0, 0, 0);
        }""")
    xa.load_asc(source)(SOURCE, 64)
    with pytest.raises(xa.CompileError, match="put an asc_set_copy_pad_val before it"):
        xa.load_asc(source)(SOURCE, 62)


def test_spilling_transposes_are_unconfirmed_and_equal_ones_race(tmp_path):
    (source := tmp_path / "k.asc").write_text("""#include "c_api/asc_simd.h"
        __global__ __cube__ void k(int step) {
            __cbuf__ int8_t l1[4096]; __ca__ int8_t l0[3584];
            for (int i : {0, 1}) asc_copy_l12l0a_transpose(l0 + i * step, l1, 2 * i, 0, 2, 2, 4, 3);
        }""")
    kernel = xa.load_asc(source)
    kernel(1536)
    assert [each.problem.kind.name for each in kernel.report.diagnostics] == ["unconfirmed"]
    with pytest.raises(xa.CompileError, match=r"\[race\]"):
        kernel(0)
