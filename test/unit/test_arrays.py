import ml_dtypes
import numpy as np
import pytest

import xdsl_ascend as xa
from xdsl_ascend.tools.api.arrays import from_bytes, to_bytes
from xdsl_ascend.tools.cli.array_files import file_contents, read_argument


def parameter(type_):
    text = f"func.func @f(%x: {type_}) attributes {{ascend.core = #ascend.core<aic>}} {{ return }}"
    return xa.compile(text).function.parameters[0]


@pytest.mark.parametrize(
    ("element", "dtype", "raw"),
    [
        ("i4", ml_dtypes.int4, "e1 43"),
        ("i4", np.int8, "e1 43"),
        ("i16", ">i2", "0100 feff 0300 0400"),
        ("f16", ">f2", "003c 00c0 0042 0044"),
        ("bf16", ml_dtypes.bfloat16, "803f 00c0 4040 8040"),
        ("f8E4M3FN", ml_dtypes.float8_e4m3fn, "38 c0 44 48"),
        ("f8E5M2", ml_dtypes.float8_e5m2, "3c c0 42 44"),
    ],
)
def test_every_form_gives_the_same_bytes(tmp_path, element, dtype, raw):
    x, raw = parameter(f"memref<2x2x{element}>"), bytes.fromhex(raw)
    array = np.asfortranarray(np.array([[1, -2], [3, 4]]).astype(dtype))
    assert to_bytes(array, x).tobytes() == raw
    assert from_bytes(to_bytes(array, x), x).astype(float).tolist() == [[1, -2], [3, 4]]
    np.save(tmp_path / "theirs.npy", array)
    for name in ("ours.NPY", "ours.bin"):
        (tmp_path / name).write_bytes(file_contents(tmp_path / name, array, x))
    assert (tmp_path / "ours.bin").read_bytes() == raw
    assert np.load(tmp_path / "ours.NPY").shape == (2, 2)
    for path in tmp_path.iterdir():
        assert to_bytes(read_argument(str(path), x, {}), x).tobytes() == raw


def test_int4_values_must_fit():
    with pytest.raises(xa.CompileError, match="values from 0 to 8"):
        to_bytes(np.array([0, 8], np.int8), parameter("memref<2xi4>"))


def test_raw_files_tell_one_size(tmp_path):
    path = tmp_path / "x.bin"
    path.write_bytes(bytes(24))
    assert read_argument(str(path), parameter("memref<?x4xf16>"), {}).shape == (3, 4)
    for type_, message in [
        ("memref<?x5xf16>", "has 24 bytes, but %x takes a multiple of 10"),
        ("memref<4x4xf16>", "has 24 bytes, but %x takes 32"),
        ("memref<?x?xf16>", "several unknown sizes"),
        ("f32", "has 24 bytes, but %x is an f32 of 4"),
    ]:
        with pytest.raises(xa.CompileError, match=message):
            read_argument(str(path), parameter(type_), {})


def test_scalars_are_numbers_or_files(tmp_path):
    np.save(tmp_path / "s.npy", np.float32([0.5]))
    np.float32(0.5).tofile(tmp_path / "s.bin")
    for text in ("0.5", "5e-1", tmp_path / "s.npy", tmp_path / "s.bin"):
        assert read_argument(str(text), parameter("f32"), {}) == 0.5
    assert read_argument("0x10", parameter("i64"), {}) == 16


def test_pickles_and_damaged_files_are_refused(tmp_path):
    path, x = tmp_path / "x.npy", parameter("memref<4xf32>")
    np.save(path, np.array([{}], object))
    with pytest.raises(xa.CompileError, match="pickled objects"):
        read_argument(str(path), x, {})
    np.save(path, np.zeros(4, np.float32))
    whole = path.read_bytes()
    for length in (0, 5, 40, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(xa.CompileError, match="not a whole"):
            read_argument(str(path), x, {})


@pytest.mark.parametrize(
    ("element", "values", "fix"),
    [
        ("i64", np.float32([0.25, 0.5]), "xa.pack_config or ascend-quant table"),
        ("i64", np.float32([1, 2]), "xa.pack_config or ascend-quant table"),
        ("i64", np.uint64([1, 2**63]), "quantise"),
        ("i64", np.int32([1, 2]), "astype(int64)"),
        ("i8", np.float32([0.25, 1]), "quantise"),
        ("i8", np.float32([np.nan, 1]), "quantise"),
        ("i8", np.int32([128, 1]), "quantise"),
        ("i8", np.float32([-128, 127]), "astype(int8)"),
        ("i4", np.int32([8, 1]), "quantise"),
        ("ui8", np.int8([-1, 1]), "quantise"),
        ("!ascend.hif8", np.float32([1, 2]), "code of each element"),
        ("f32", np.complex64([1j, 2]), "give an array of float32"),
        ("f16", np.float64([0.1, 2]), "astype(float16)"),
        ("f16", np.float32([1e5, 2]), "clamp or scale"),
        ("f16", np.float32([np.inf, 2]), "astype(float16)"),
        ("f32", np.float64([1e50, 2]), "clamp or scale"),
        ("bf16", np.float32([1e5, 2]), "astype(bfloat16)"),
    ],
)
def test_astype_is_advised_only_where_it_keeps_the_values(element, values, fix):
    with pytest.raises(xa.CompileError) as raised:
        to_bytes(values, parameter(f"memref<2x{element}>"))
    advice = str(raised.value).rpartition("fix:")[2]
    assert fix in advice and ("astype" in advice) == ("astype" in fix)


def test_an_i64_table_takes_config_words():
    words = xa.pack_config(np.float32([0.25, -3]), offset=-1)
    assert to_bytes(words, parameter("memref<2xi64>")).tobytes() == words.tobytes()
