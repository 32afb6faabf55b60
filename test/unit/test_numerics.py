"""The copy-out's arithmetic, the number formats, and what the public functions refuse."""

import en_dtypes
import exact_model
import numpy as np
import pytest

from xdsl_ascend.dialect.target.elements import Element
from xdsl_ascend.dialect.target.quant import QuantMode, Relu
from xdsl_ascend.interpreter import numerics
from xdsl_ascend.interpreter.numerics import pack_config, quantize, unpack_config

ONE = pack_config(1.0)
INTS = np.arange(6, dtype=np.int32).reshape(2, 3)
SPECIALS = [0, -0.0, np.inf, -np.inf, np.nan, 464, -465, 65520, -40960, 32768, 3.4e38, 1e-40]
FLOATS = [Element.F16, Element.BF16, Element.E4M3, Element.E5M2, Element.HIF8]


def codes(array):
    return array.view(f"u{array.itemsize}")


def accumulators(rng, element, shape):
    """Short significands make ties and exact values; long ones make double rounding."""
    kept = rng.choice([2, 4, 5, 9, 12, 31], shape)
    values = rng.uniform(-1, 1, shape) * 2.0**kept // 1 / 2.0**kept
    if element is Element.INT32:
        return np.ldexp(values, rng.choice([3, 5, 8, 9, 12, 17, 25, 31], shape)).astype(np.int32)
    values = np.ldexp(values, rng.integers(-25, 19, shape)).astype(np.float32)
    values.flat[: len(SPECIALS)] = SPECIALS
    return values


@pytest.mark.parametrize("saturate", [False, True])
@pytest.mark.parametrize("relu", Relu)
@pytest.mark.parametrize("mode", QuantMode, ids=lambda mode: mode.name)
def test_against_exact_model(mode, relu, saturate):
    rng = np.random.default_rng([mode, relu, saturate])
    for source, result in mode.conversions:
        if result is Element.INT32 and relu >= Relu.SCALAR:
            continue
        acc = accumulators(rng, source, (40, 8))
        scales = rng.permutation([1, 0.5, -2, 0, 1e36, 1e-36, rng.normal(), rng.normal() / 999])
        offsets = rng.integers(-256, 256, 8) >> rng.integers(0, 7, 8)
        words = pack_config(scales, offsets, result is not Element.UINT8)
        words[scales != 0] |= 0x1F_0000_0ABC  # Ignored bits.
        alphas = rng.normal(size=8).astype(np.float32)
        if mode is mode.scalar_twin:
            columns = zip(acc.T, words.tolist(), alphas.tolist(), strict=True)
            got = np.stack([quantize(x, mode, w, relu, a, saturate) for x, w, a in columns], 1)
        else:
            got = quantize(acc, mode, words, relu, alphas, saturate)
        assert got.dtype.name == result.dtype_name
        assert codes(got).tolist() == [
            [
                exact_model.copy_out(x, mode.name, word, relu, alpha, saturate)
                for x, word, alpha in zip(row, words.tolist(), codes(alphas).tolist(), strict=True)
            ]
            for row in acc.tolist()
        ]


@pytest.mark.parametrize(
    ("mode", "acc", "word", "options", "expected"),
    [
        ("REQ8", 117015, 0x40003A816000, {}, 116),
        ("REQ8", 83886085, 0x400033000000, {}, 3),
        ("REQ8", 83886081, 0x400033000000, {}, 2),
        ("REQ8", 300, 0x33803F800000, {}, 155),
        ("REQ4", 18, 0x7E803F800000, {}, 3),
        ("REQ4", 1, 0x44003F800000, {}, 7),
        ("F322F16", 1e5, None, {}, 0x7C00),
        ("QF322F16_PRE", 40000.0, 0x40000000, {}, 0x7C00),
        ("DEQF16", 40000, 0x40000000, {}, 0x7BFF),
        ("QF322HIF8_PRE", 65536.0, ONE, {"saturate": True}, 0x6E),
        ("QF322HIF8_PRE_HYBRID", 16.0, ONE, {}, 0x41),
        ("QF322HIF8_PRE_HYBRID", exact_model.as_float(0x47203FFF), ONE, {}, 0x6E),
        ("REQ8", -8, 0x400040000000, {"relu": 2, "alpha": 0.5}, -4 % 256),
        ("REQ8", 5, 0x4000BF800000, {"relu": 1}, -5 % 256),
        ("F322F16", -1.0, None, {"relu": 1}, 0),
        ("DEQF16", 0, 0xBF800000, {}, 0x8000),
        ("QF322F16_PRE", 1.0, 0x35800000, {}, 0x10),
        ("QF322FP8_PRE", 456.0, ONE, {}, 0x7E),
        ("QF322F32_PRE", 1 + 2**-12, ONE, {}, 0x3F800800),
        ("QF322B8_PRE", np.nan, 0x40A03F800000, {}, 5),
        ("REQ4", 5, 0x40003F000000, {}, 2),
        ("REQ8", 10, 0x7FE03F800000, {}, 9),
    ],
)
def test_open_hardware_questions(mode, acc, word, options, expected):
    assert codes(quantize(acc, mode, word, **options)) == expected


@pytest.mark.parametrize("shape", [(300, 500), (2, 70000), (3, 2, 200, 200), (0, 4)])
def test_any_size_strides_and_byte_order(shape):
    rng = np.random.default_rng(1)
    acc = rng.integers(-200, 200, shape[::-1]).astype(">i4").T
    scales, offsets = 2.0 ** rng.integers(-2, 1, shape[-1]), rng.integers(-9, 9, shape[-1])
    expected = np.clip(np.rint(acc * np.where(acc < 0, scales / 2, scales)) + offsets, -128, 127)
    for array in (acc, acc.astype(np.int32)):
        array.flags.writeable = False
        got = quantize(array, "VREQ8", pack_config(scales, offsets), 3, scales / 2)
        np.testing.assert_array_equal(got, expected)


def test_fp8_can_keep_nan_while_saturating():
    acc = np.float32([np.nan, -np.inf])
    got = numerics.convert(acc, QuantMode.QF322FP8_PRE, ONE, Relu.NONE, 0.0, True, True)
    assert got.tolist() == [0x7F, 0xFE]


@pytest.mark.parametrize("element", FLOATS)
def test_formats_against_libraries(element):
    dtype = en_dtypes.hifloat8 if element is Element.HIF8 else numerics.dtype_of(element)
    every = np.arange(1 << element.bits, dtype=numerics.code_dtype(element)).reshape(16, -1).T
    tops = np.arange(1 << 16, dtype=np.uint32)[:, None] << 16
    values = (tops | np.uint32([0, 1, 0x1000, 0x3000, 0x8000, 0xFFFF])).view(np.float32)
    values = values[~np.isnan(values)]
    with np.errstate(all="ignore"):
        decoded, encoded = every.view(dtype).astype(np.float32), values.astype(dtype)
    np.testing.assert_array_equal(numerics.decode(every, element), decoded)
    assert numerics.decode(every, element).flags.c_contiguous
    np.testing.assert_array_equal(numerics.encode(values, element), codes(encoded))


def test_int4_packing():
    nibbles = np.uint8([[1, 15, 8, 7]])
    assert numerics.pack_int4(nibbles).tolist() == [[0xF1, 0x78]]
    assert numerics.unpack_int4(np.uint8([[0xF1, 0x78]])).tolist() == nibbles.tolist()
    assert numerics.decode(nibbles, Element.INT4).tolist() == [[1, -1, -8, 7]]


def test_hf32_ties():
    values = np.float32([1 + 2**-11, -1 - 3 * 2**-11])
    assert numerics.round_hf32(values, False).tolist() == [1, -1 - 2**-9]
    assert numerics.round_hf32(values, True).tolist() == [1 + 2**-10, -1 - 2**-9]


def test_config_round_trip():
    assert pack_config(2.0, 3) == 0x406040000000
    assert unpack_config(pack_config(1 + 2**-11, 511, False)) == (1.0, -1, False)
    fields = unpack_config(pack_config([1, -2], [-256, 255]))
    assert [field.tolist() for field in fields] == [[1, -2], [-256, 255], [True, True]]


@pytest.mark.parametrize(
    ("function", "arguments", "error", "message"),
    [
        (quantize, (INTS.astype(np.int64), "REQ8", ONE), TypeError, "int32, got int64"),
        (quantize, ([2**31], "REQ8", ONE), ValueError, "got 2147483648"),
        (quantize, (INTS, "req8", ONE), ValueError, "did you mean 'REQ8'"),
        (quantize, (INTS, "REQ8"), ValueError, "needs a config word"),
        (quantize, (INTS, "REQ8", 2.0), TypeError, "pack_config"),
        (quantize, (INTS, "VREQ8", [ONE, 0x7F800000, ONE]), ValueError, r"word\[1\].*infinite"),
        (quantize, (INTS, "REQ8", 0x7F800000), ValueError, "infinite"),
        (quantize, (INTS, "VREQ8", [ONE, ONE]), ValueError, "one per column"),
        (quantize, (INTS, "VREQ8", pack_config(1, 0, [1, 0, 1])), ValueError, "for uint8"),
        (quantize, (INTS, "REQ8", ONE, 4), ValueError, "relu must be"),
        (quantize, (INTS, "REQ8", ONE, 2, np.nan), ValueError, "alpha = nan"),
        (quantize, (INTS, "NoQuant", None, 2), ValueError, "not modelled"),
        (pack_config, (1e-40,), ValueError, "subnormal"),
        (pack_config, ([1, 1e-60],), ValueError, r"scale\[1\].*too small"),
        (pack_config, ("2",), TypeError, "real number"),
        (pack_config, (1, 512), ValueError, r"\[-256, 511\], got 512"),
        (pack_config, (1, 0.5), TypeError, "integer"),
        (unpack_config, (-1,), ValueError, "word must be in"),
    ],
)
def test_bad_input(function, arguments, error, message):
    with pytest.raises(error, match=message):
        function(*arguments)


@pytest.mark.parametrize("extra", [0, 0x7C00, 0xFC00, 0x7C01, 0xFFFF])
def test_halves_decode_alike_with_and_without_an_infinity_or_nan_among_them(extra):
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    given = np.append(codes(halves[np.isfinite(halves)]), np.uint16(extra))
    expected = given.view(np.float16).astype(np.float32)
    values, is_nan = numerics.decode(given, Element.F16), np.isnan(expected)
    assert (np.isnan(values) == is_nan).all()
    assert (codes(values) == codes(expected))[~is_nan].all()
