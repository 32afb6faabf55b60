"""Snapshots of a running kernel, against NumPy."""

from pathlib import Path

import numpy as np
import pytest

import xdsl_ascend as xa
from xdsl_ascend.tools.cli.run import main

EXAMPLES = Path(__file__).parents[2] / "examples"
INSTRUCTIONS, TILES = EXAMPLES / "quantized_matmul.mlir", EXAMPLES / "w8a8_tiles.py"


def line_with(path, text):
    return next(n for n, line in enumerate(path.read_text().splitlines(), 1) if text in line)


def int8(seed, *shape):
    return np.random.default_rng(seed).integers(-128, 128, shape, np.int8)


def test_instructions():
    a, b, out = int8(0, 48, 128), int8(1, 80, 128), np.zeros((48, 80), np.int8)
    kernel = xa.compile(INSTRUCTIONS)

    def at(text, name=None):
        return kernel.inspect(a, b, out, line=line_with(INSTRUCTIONS, text), name=name)

    assert at("nd2nz %a_l1")[0].values.tolist() == a.tolist()
    assert at("copy_l12l0b")[1].values.tolist() == b[:, 64:].tolist()
    sums = [(a[:, :k].astype(int) @ b[:, :k].T).tolist() for k in (64, 128)]
    assert [each.values.tolist() for each in at("ascend.mmad")] == sums
    assert at("sync_wait M, FIX", "acc")[0].values.tolist() == sums[1]
    (store,) = at("copy_l0c")
    assert store.registers["quant_pre"] == {"scale": 2**-10, "offset": 3, "signed": True}
    assert not out.any()
    kernel(a, b, out)
    assert store.values.tolist() == out.tolist()


def test_a_line_of_python_is_one_visit_for_each_iteration():
    x, w, bias = int8(0, 40, 1000), int8(1, 600, 1000), np.arange(600, dtype=np.int32)
    arguments = x, w, bias, np.ones(600, np.float32), np.zeros((40, 600), np.float16)
    visits = xa.compile(TILES).inspect(*arguments, line=line_with(TILES, "xa.mmad"), block=1)
    ends = [*range(128, 1000, 128), 1000]
    sums = [(x[:, :k].astype(int) @ w[256:512, :k].T + bias[256:512]).tolist() for k in ends]
    assert [each.values[:40].tolist() for each in visits[:8]] == sums


@pytest.mark.parametrize(
    ("place", "message"),
    [
        (["1"], "runs no call at this line"),
        (["29:ac"], "did you mean"),
        (["15:acc"], "nothing has written 'acc' by then"),
        (["29", "--visit", "2"], "choose a visit from 0 to 1"),
        (["29", "--block", "1"], "there is no block 1"),
    ],
)
def test_nothing_to_show(place, message, capsys):
    assert main([str(INSTRUCTIONS), "--show", *place]) == 1
    assert message in capsys.readouterr().err


def test_a_call_that_waits_is_seen_when_it_completes(tmp_path, capsys):
    """The cube core runs first, and its load waits for the vector core that fills half of L1."""
    (source := tmp_path / "late.asc").write_text("""#include "c_api/asc_simd.h"
        #include "acl/acl.h"
        __global__ __mix__(1, 2) void late(__gm__ int8_t* x) {
            __cbuf__ int8_t l1[512]; __ca__ int8_t l0[512]; __ubuf__ int8_t ub[256];
            asc_init();
            if ASC_IS_AIC {
                asc_sync_intra_wait(PIPE_MTE1, 0);
                asc_copy_l12l0a(l0, l1, 0, 0, 1, 1, 1, 1);
            } else if (asc_get_sub_block_id() == 0) {
                asc_copy_gm2ub_sync(ub, x, 256);
                asc_copy_ub2l1(l1, ub, 256);
                asc_sync_intra_arrive(PIPE_MTE3, 0);
            }
        }
        int main() {
            void* x;
            aclrtMalloc(&x, 256, ACL_MEM_MALLOC_HUGE_FIRST);
            aclrtMemset(x, 256, 7, 256);
            late<<<1>>>((int8_t*)x);
        }""")
    assert main([str(source), "--show", "8", "--save", str(tmp_path / "l0.npy")]) == 0
    assert "'l0' in L0A: 16 x 32 int8_t, 256 unwritten" in capsys.readouterr().out
    expected = np.repeat([7, np.nan], 256).reshape(16, 32)
    np.testing.assert_array_equal(np.load(tmp_path / "l0.npy"), expected)
