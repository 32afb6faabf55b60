import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import xdsl_ascend as xa
from xdsl_ascend.tools.api.binding import Binding
from xdsl_ascend.tools.cli import quant

LINALG = Path(__file__).parents[2] / "examples/w8a8_linalg.mlir"


def test_pack_shows_the_fields_and_the_error(call):
    assert call(quant, "pack", "0.0123", "--offset", "-3") == (
        0,
        "word     0x00007fa03c498000 = 140326182944768\n"
        "scale    bits 31..13  0 01111000 1001001100  0.012298583984375\n"
        "offset   bits 45..37  111111101              -3\n"
        "signed   bits 46      1                      int8\n"
        "error    -0.000115 of 0.0123, with --scales nearest\n",
        "",
    )


@pytest.mark.parametrize(
    ("scale", "policy", "used"),
    [
        (1 + 3 / 4096, "nearest", 1 + 1 / 1024),
        (1 + 3 / 4096, "truncate", 1.0),
        (1 + 1 / 2048, "nearest", 1.0),
        (1 + 3 / 2048, "nearest", 1 + 2 / 1024),
        (-0.75, "exact", -0.75),
        (0.0, "exact", 0.0),
    ],
)
def test_policies(call, scale, policy, used):
    status, text, _ = call(quant, "pack", scale, "--scales", policy, "--unsigned")
    assert status == 0 and xa.unpack_config(int(text.split()[1], 16)) == (used, 0, False)


def test_unpack_undoes_pack_config(call):
    word = xa.pack_config(2.0, 300, signed=False)
    status, text, _ = call(quant, "unpack", word + 2**63 + 1 - 2**64)
    values = [line.split()[-1] for line in text.splitlines()[1:]]
    assert (status, values) == (0, ["2.0", "-212", "uint8", "0x8000000000000001"])


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("pack 1 --offset 300", 0, "warning: offset 300 acts as -212"),
        ("pack 1 --offset 300 --werror", 1, "error: offset 300"),
        ("pack 1 --offset 512", 2, "not in [-256, 511]"),
        ("pack 0.1 --scales exact", 1, "not exact in 10 mantissa bits [inexact-scale]"),
        ("pack nan", 1, "is NaN"),
        ("pack 1e-60", 1, "is subnormal"),
        ("pack 3.4028e38", 1, "infinite once it is rounded"),
        ("unpack 2", 1, "looks like a number"),
        ("unpack 0x7f800000", 1, "is infinite"),
        ("unpack 0.5", 2, "expected an integer"),
        ("table absent.npy -o t.bin", 1, "cannot read the file"),
        ("table s.npy -o s.npy", 2, "would replace the input"),
        ("", 2, "required"),
    ],
)
def test_faults(call, words, status, message):
    result = call(quant, *words.split())
    assert result[0] == status and message in result[2]


@pytest.mark.parametrize("policy", ["nearest", "truncate"])
def test_the_table_is_the_one_that_a_compiled_kernel_reads(call, policy):
    scales = np.random.default_rng(0).uniform(1e-4, 1e-2, 256).astype(np.float32)
    kernel = xa.compile(LINALG, scales=policy)
    operands = np.zeros((64, 512), np.int8), np.zeros((256, 512), np.int8), np.zeros(256, np.int32)
    prepared = Binding(kernel.function, [*operands, scales]).values[-1]
    np.save("s.npy", scales.astype(">f4")[None])
    status, _, errors = call(quant, *f"table s.npy -o t.bin --unsigned --scales {policy}".split())
    assert (status, Path("t.bin").read_bytes()) == (0, prepared.tobytes())
    assert f"remark: --scales {policy} changes 256 of 256 scales" in errors


def test_a_table_is_padded_with_its_last_word(call):
    np.save("s.npy", [0.5, 2.0])
    assert call(quant, "table", "s.npy", "-o", "t.npy", "--offset=3", "--length=4") == (0, "", "")
    expected = xa.pack_config([0.5, 2.0, 2.0, 2.0], 3).astype(np.int64)
    np.testing.assert_array_equal(np.load("t.npy"), expected, strict=True)


@pytest.mark.parametrize(
    ("scales", "message"),
    [
        ([1.0, np.inf], "inf for column 1 is infinite"),
        ([1, 2], "holds int64"),
        (np.ones((2, 2)), "in the shape (2, 2)"),
        ([], "in the shape (0,)"),
        (np.ones(5), "--length is 4, and the file has 5"),
        ([{}], "pickled objects"),
    ],
)
def test_bad_tables(call, scales, message):
    np.save("s.npy", scales)
    status, _, errors = call(quant, "table", "s.npy", "-o", "t.bin", "--length=4")
    assert (status, Path("t.bin").exists()) == (1, False) and message in errors


def test_one_word_needs_no_slow_library():
    script = """
import sys
from xdsl_ascend.tools.cli import quant
assert quant.main(["pack", "2"]) == 0 and not {"xdsl", "numpy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_table_of_bf16_scales(call):
    np.save("scales.npy", np.array([0.5, 3.0], ml_dtypes.bfloat16))
    assert call(quant, "table", "scales.npy", "-o", "words.npy") == (0, "", "")
    assert np.load("words.npy").tolist() == [xa.pack_config(0.5), xa.pack_config(3.0)]
