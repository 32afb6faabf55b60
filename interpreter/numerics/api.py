"""`quantize`, `pack_config` and `unpack_config`: the arithmetic behind checked arguments."""

from difflib import get_close_matches
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...dialect.target.elements import Element
from ...dialect.target.quant import (
    OFFSET_RANGE,
    QuantMode,
    Relu,
    Scaling,
    coefficient_defect,
    config_fields,
    config_word,
    float_from_bits,
)
from .copy_out import Words, convert, word_fields
from .formats import Floats, as_array, dtype_of

_SMALLEST_NORMAL = np.finfo(np.float32).smallest_normal


class Config(NamedTuple):
    """The fields of a config word, or arrays of them for an array of words."""

    scale: float | Floats
    offset: int | NDArray[np.int64]
    signed: bool | NDArray[np.bool_]


def pack_config(scale: ArrayLike, offset: ArrayLike = 0, signed: ArrayLike = True) -> Words:
    """The 64-bit config word: an int, or one uint64 per column if any argument is an array.

    As on the chip, `scale` is cut to 10 fraction bits, and offsets 256..511 mean -256..-1.
    `signed` chooses int8 over uint8.
    """
    fields: list[Any] = [
        _coefficients(scale, "scale").view(np.uint32).astype(np.int64),
        _integers(offset, "offset", *OFFSET_RANGE).astype(np.int64),
        _integers(signed, "signed", 0, 1, kinds="biu").astype(np.int64),
    ]
    try:
        np.broadcast(*fields)
    except ValueError:
        shapes = ", ".join(str(field.shape) for field in fields)
        raise ValueError(
            f"scale, offset and signed have shapes {shapes}; give each one value or one per column"
        ) from None
    words = np.asarray(config_word(*fields), np.uint64)
    return words if words.ndim else int(words)


def unpack_config(word: ArrayLike) -> Config:
    """The scale, the offset (in -256..255) and the sign choice that the chip reads from a word."""
    bits, offset, signed = word_fields(_words(word))
    if bits.ndim:
        return Config(bits.view(np.float32), offset, signed.astype(np.bool_))
    return Config(float_from_bits(int(bits)), int(offset), bool(signed))


def quantize(
    acc: ArrayLike,
    mode: str | QuantMode,
    word: ArrayLike | None = None,
    relu: int = 0,
    alpha: ArrayLike = 0.0,
    saturate: bool = False,
) -> NDArray[Any]:
    """What the copy out of L0C writes for an int32 or float32 accumulator, bit for bit.

    `word` comes from `pack_config`; the casts and NoQuant ignore it. `relu` is 0 (none),
    1 (normal), or 2 or 3, where `alpha` replaces the scale for negative elements. `word` and
    `alpha` are one value, or one per column (the last axis). `saturate` is CTRL[48] = 0.

    The result has the shape of `acc`, and a NumPy or ml_dtypes type; HiF8 comes as uint8 codes.
    """
    mode, relu = _mode(mode), _relu(relu)
    if saturate not in (False, True):
        raise TypeError(f"saturate must be True or False, got {saturate!r}")
    results, scaled = _signature(mode)
    array = _accumulator(acc, mode)
    result = results[array.dtype]

    words: Words = 0
    if scaled:
        if word is None:
            raise ValueError(f"{mode.name} needs a config word; pass word=pack_config(scale)")
        words = _words(word)
        _check_columns(words, array, "word")
        signed = _check_words(words, one_sign=result is Element.INT8)
        if result is Element.INT8 and not signed:
            result = Element.UINT8

    slopes: float | Floats = 0.0
    if relu >= Relu.SCALAR:
        if result is Element.INT32:
            raise ValueError(
                f"relu={relu.value} on int32 with NoQuant is not modelled; "
                "use relu 0 or 1, or a mode with a scale"
            )
        slopes = _coefficients(alpha, "alpha")
        _check_columns(slopes, array, "alpha")

    codes = convert(np.atleast_1d(array), mode, words, relu, slopes, saturate)
    return codes.view(dtype_of(result)).reshape(array.shape)


def _mode(mode: object) -> QuantMode:
    if isinstance(mode, QuantMode):
        return mode
    if not isinstance(mode, str):
        raise TypeError(f"mode must be a name such as 'REQ8', or a QuantMode, got {mode!r}")
    try:
        return QuantMode[mode]
    except KeyError:
        names = {each.name.upper(): each.name for each in QuantMode}
        near = get_close_matches(mode.upper(), names, n=1)
        hint = f"did you mean {names[near[0]]!r}?" if near else f"use {', '.join(names.values())}"
        raise ValueError(f"unknown mode {mode!r}; {hint}") from None


def _relu(relu: int) -> Relu:
    try:
        return Relu(relu)
    except ValueError:
        legal = ", ".join(f"{each.value} ({each.name.lower()})" for each in Relu)
        raise ValueError(f"relu must be one of {legal}, got {relu!r}") from None


@cache
def _signature(mode: QuantMode) -> tuple[dict[np.dtype[Any], Element], bool]:
    """The (signed) result for each accumulator type, and whether the mode reads a word."""
    results = {dtype_of(source): result for source, result in reversed(mode.conversions)}
    return results, mode.scaling is not Scaling.NONE


def _accumulator(acc: ArrayLike, mode: QuantMode) -> NDArray[Any]:
    legal = _signature(mode)[0]
    array = as_array(acc)
    if array.dtype in legal:
        return array
    if (native := array.dtype.newbyteorder("=")) in legal:
        return array.astype(native)
    if not hasattr(acc, "dtype"):  # Python's numbers have no width of their own.
        if np.dtype(np.int32) in legal and (array.dtype.kind in "iu" or not array.size):
            return _integers(array, "acc", -(2**31), 2**31 - 1).astype(np.int32)
        if np.dtype(np.float32) in legal and array.dtype.kind in "iuf":
            with np.errstate(all="ignore"):
                return array.astype(np.float32)
    names = [dtype.name for dtype in legal]
    raise TypeError(
        f"{mode.name} takes an accumulator of {' or '.join(names)}, got {array.dtype}; "
        f"choose a mode for that type, or convert it with .astype(np.{names[0]})"
    )


def _integers(value: object, name: str, low: int, high: int, kinds: str = "iu") -> NDArray[Any]:
    array = np.asarray(value)
    if array.size and array.dtype.kind not in kinds and type(value) is not int:
        raise TypeError(f"{name} must be an integer in [{low}, {high}], got {_shown(array)}")
    if (outside := array[(array < low) | (array > high)]).size:
        raise ValueError(f"{name} must be in [{low}, {high}], got {outside[0]}")
    return array


def _words(word: object) -> Words:
    if type(word) is int:
        if not 0 <= word < 2**64:
            raise ValueError(f"word must be in [0, 2**64), got {word}; make it with pack_config")
        return word
    if isinstance(word, list | tuple):
        # NumPy would read a list of small and large words as floats.
        items: list[Any] = np.array(word, object).tolist()
        if all(type(item) is int for item in items):
            return np.array([_words(item) for item in items], np.uint64)
        word = items
    array = np.asarray(word)
    if array.dtype.kind not in "iu":
        raise TypeError(
            f"word must be an int or an array of uint64, got {_shown(array)}; "
            "make it with pack_config(scale)"
        )
    return array.astype(np.uint64) if array.ndim else _words(int(array))


def _check_words(words: Words, one_sign: bool) -> bool:
    """Refuse words that the chip cannot use, and say whether they choose a signed result."""
    if isinstance(words, int):
        return _check_word(words, "word")
    bits, _, signed = word_fields(words)
    suspect = _abnormal(bits.view(np.float32)) & (bits != 0)
    for column in np.flatnonzero(suspect).tolist():
        _check_word(int(words[column]), f"word[{column}]")
    if one_sign and signed.any() and not signed.all():
        raise ValueError(
            f"word[{signed.argmax()}] asks for int8 but word[{signed.argmin()}] for uint8; "
            "a result has one type, so pack every column with the same `signed`"
        )
    return bool(signed.all())


def _check_word(word: int, name: str) -> bool:
    bits, _, signed = config_fields(word)
    if defect := coefficient_defect(bits):
        raise ValueError(
            f"the scale in {name} {word:#x} is {defect}; it must be zero or a normal float32, "
            "so make the word with pack_config(scale)"
        )
    return bool(signed)


def _coefficients(value: ArrayLike, name: str) -> Floats:
    array = as_array(value)
    if array.dtype.kind == "b" or not np.can_cast(array.dtype, np.float64, "same_kind"):
        raise TypeError(f"{name} must be a real number or an array of them, got {_shown(array)}")
    with np.errstate(all="ignore"):
        floats = array.astype(np.float32)
        illegal: list[int] = np.flatnonzero(_abnormal(floats) & (array != 0)).tolist()
    if illegal:
        first = illegal[0]
        defect = coefficient_defect(floats.view(np.uint32).item(first)) or "too small"
        where = f"{name}[{first}]" if array.ndim else name
        raise ValueError(
            f"{where} = {array.flat[first]} is {defect} as a float32; "
            "it must be zero, or between 1.18e-38 and 3.4e+38 in magnitude"
        )
    return floats


def _abnormal(values: Floats) -> NDArray[np.bool_]:
    """Where a value is zero, subnormal, infinite or NaN."""
    return ~np.isfinite(values) | (np.abs(values) < _SMALLEST_NORMAL)


def _check_columns(value: int | NDArray[Any], acc: NDArray[Any], name: str) -> None:
    if not isinstance(value, int) and value.shape not in ((), acc.shape[-1:]):
        raise ValueError(
            f"{name} has shape {value.shape} but acc has shape {acc.shape}; "
            "give one value, or a flat array with one per column (the last axis)"
        )


def _shown(array: NDArray[Any]) -> str:
    return f"an array of {array.dtype}" if array.ndim else repr(array.item())
