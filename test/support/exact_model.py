"""The copy-out's arithmetic for one element, in exact fractions. Shares no code with the product.

Python floats stand for infinities and NaN, and carry the sign of zero.
"""

import math
import struct
from fractions import Fraction

TWO = Fraction(2)
# Width, fraction bits, smallest normal exponent, overflow code, NaN code.
FORMATS = {
    "F32": (32, 23, -126, 0x7F800000, 0x7FFFFFFF),
    "BF16": (16, 7, -126, 0x7F80, 0x7FFF),
    "F16": (16, 10, -14, 0x7C00, 0x7FFF),
    "FP8": (8, 3, -6, 0x7F, 0x7F),
    "HIF8": (8, None, None, 0x6F, 0x80),
}


def as_float(bits):
    return struct.unpack("<f", struct.pack("<I", bits))[0]


def exponent_of(magnitude):
    guess = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
    return guess - (magnitude < TWO**guess)


def nearest_code(magnitude, name):
    _, fraction_bits, smallest, overflow, _ = FORMATS[name]
    exponent = max(exponent_of(magnitude), smallest) if magnitude else smallest
    steps = round(magnitude / TWO ** (exponent - fraction_bits))
    return min(((exponent - smallest) << fraction_bits) + steps, overflow)


def multiply(x, y):
    if not math.isfinite(x):
        return x * y
    return math.copysign(as_float(nearest_code(abs(Fraction(x) * Fraction(y)), "F32")), x * y)


def hif8_fraction_bits(exponent):
    return next(
        k for top, k in ((3, 3), (7, 2), (15, 1), (22, 0), (23, -1)) if abs(exponent) <= top
    )


def hif8_code(magnitude, hybrid):
    if magnitude < TWO**-23:
        return 0
    if magnitude >= 49152:
        return 0x6F
    exponent = exponent_of(magnitude)
    step = TWO ** (exponent - hif8_fraction_bits(exponent))
    steps, rest = divmod(magnitude / step, 1)
    threshold = nearest_code(magnitude, "F32") & 0x3FFF if hybrid and abs(exponent) > 3 else 0x2000
    rounded = (steps + (math.floor(rest * 0x4000) >= threshold)) * step
    if not rounded:
        return 0
    exponent = exponent_of(rounded)
    if exponent < -15:
        return exponent + 23
    kept = hif8_fraction_bits(exponent)
    prefix = ("0001", "001", "01", "10", "11")[abs(exponent).bit_length()]
    if exponent:
        prefix += str(int(exponent < 0)) + f"{abs(exponent):b}"[1:]
    return int(prefix, 2) << kept | int((rounded / TWO**exponent - 1) * 2**kept)


def integer_code(product, word, bits):
    offset = (word >> 37) % 256 - (word >> 45) % 2 * 256
    span = 2**bits
    low = -span // 2 if bits == 4 or word >> 46 & 1 else 0
    rounded = 0 if math.isnan(product) else round(Fraction(min(max(product, -span), span - 1)))
    return min(max(rounded + offset, low), low + span - 1) % span


def float_code(product, name, hybrid, saturate):
    width, _, _, overflow, nan = FORMATS[name]
    if math.isnan(product):
        return 0 if saturate else nan
    if math.isinf(product):
        code = overflow
    else:
        magnitude = abs(Fraction(product))
        code = hif8_code(magnitude, hybrid) if name == "HIF8" else nearest_code(magnitude, name)
    if saturate and code == overflow:
        code -= 1
    unsigned = (name, code) in (("HIF8", 0), ("FP8", nan))
    return code | (math.copysign(1, product) < 0 and not unsigned) << (width - 1)


def copy_out(acc, mode, word, relu, alpha_bits, saturate):
    """The result's bits for a Python int (int32) or float (float32) accumulator."""
    from_integer = isinstance(acc, int)
    if mode == "NoQuant" and from_integer:
        return (max(acc, 0) if relu else acc) % 2**32
    if mode == "NoQuant" and relu < 2:
        return 0 if relu and acc < 0 else int.from_bytes(struct.pack("<f", acc), "little")
    x = multiply(acc, 1.0)
    scale = 1.0 if mode in ("NoQuant", "F322F16", "F322BF16") else as_float(word & 0xFFFFE000)
    if x < 0 and relu:
        product = 0.0 if relu == 1 else multiply(x, as_float(alpha_bits & 0xFFFFE000))
    else:
        product = multiply(x, scale)
    if "REQ8" in mode or "B8" in mode:
        return integer_code(product, word, 8)
    if "4" in mode:
        return integer_code(product, word, 4)
    name = next((name for name in ("BF16", "F16", "FP8", "HIF8") if name in mode), "F32")
    return float_code(product, name, "HYBRID" in mode, (saturate or from_integer) and name != "F32")
