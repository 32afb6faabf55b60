"""The conversion modes of the copy out of L0C, and the 64-bit word that configures them."""

import math
import struct
from enum import Enum, IntEnum, StrEnum
from typing import Any, NamedTuple

from .elements import Element

SCALE_MASK = 0xFFFFE000
OFFSET_SHIFT = 37
OFFSET_MASK = 0x1FF
SIGNED_SHIFT = 46
OFFSET_RANGE = (-256, 511)


class Scaling(Enum):
    """Where a mode takes its config word from."""

    NONE = "none"
    SCALAR = "scalar"
    PER_COLUMN = "per-column"


class Relu(IntEnum):
    """Negative results stay, become zero, or leak by one coefficient or by one for each column."""

    NONE = 0
    NORMAL = 1
    SCALAR = 2
    VECTOR = 3


class QuantMode(IntEnum):
    """`QuantMode_t`, with the vendor's names and numbers."""

    NoQuant = 0
    F322F16 = 1
    VQF322HIF8_PRE = 2
    QF322HIF8_PRE = 3
    VQF322HIF8_PRE_HYBRID = 4
    QF322HIF8_PRE_HYBRID = 5
    VREQ8 = 8
    REQ8 = 9
    VDEQF16 = 10
    DEQF16 = 11
    VQF322FP8_PRE = 12
    QF322FP8_PRE = 13
    VQF322F32_PRE = 14
    QF322F32_PRE = 15
    F322BF16 = 16
    VREQ4 = 21
    REQ4 = 22
    VQF322B8_PRE = 23
    QF322B8_PRE = 24
    VQF322S4_PRE = 25
    QF322S4_PRE = 26
    VQF322F16_PRE = 31
    QF322F16_PRE = 32
    VQF322BF16_PRE = 33
    QF322BF16_PRE = 34
    VQS322BF16_PRE = 35
    QS322BF16_PRE = 36

    @property
    def scaling(self) -> Scaling:
        if self in (QuantMode.NoQuant, QuantMode.F322F16, QuantMode.F322BF16):
            return Scaling.NONE
        return Scaling.PER_COLUMN if self.name.startswith("V") else Scaling.SCALAR

    @property
    def scalar_twin(self) -> "QuantMode":
        """The mode with the same arithmetic and one word for all columns."""
        return QuantMode[self.name.removeprefix("V")]

    @property
    def conversions(self) -> tuple[tuple[Element, Element], ...]:
        """The legal (accumulator, result) pairs."""
        return _CONVERSIONS[self.scalar_twin]

    @property
    def uses_offset(self) -> bool:
        return self.conversions[0][1] in (Element.INT8, Element.INT4)

    @property
    def uses_sign(self) -> bool:
        return self.conversions[0][1] is Element.INT8


_CONVERSIONS = {
    QuantMode.NoQuant: ((Element.INT32, Element.INT32), (Element.F32, Element.F32)),
    QuantMode.F322F16: ((Element.F32, Element.F16),),
    QuantMode.F322BF16: ((Element.F32, Element.BF16),),
    QuantMode.REQ8: ((Element.INT32, Element.INT8), (Element.INT32, Element.UINT8)),
    QuantMode.REQ4: ((Element.INT32, Element.INT4),),
    QuantMode.DEQF16: ((Element.INT32, Element.F16),),
    QuantMode.QS322BF16_PRE: ((Element.INT32, Element.BF16),),
    QuantMode.QF322B8_PRE: ((Element.F32, Element.INT8), (Element.F32, Element.UINT8)),
    QuantMode.QF322S4_PRE: ((Element.F32, Element.INT4),),
    QuantMode.QF322F16_PRE: ((Element.F32, Element.F16),),
    QuantMode.QF322BF16_PRE: ((Element.F32, Element.BF16),),
    QuantMode.QF322FP8_PRE: ((Element.F32, Element.E4M3),),
    QuantMode.QF322HIF8_PRE: ((Element.F32, Element.HIF8),),
    QuantMode.QF322HIF8_PRE_HYBRID: ((Element.F32, Element.HIF8),),
    QuantMode.QF322F32_PRE: ((Element.F32, Element.F32),),
}


def modes_for(accumulator: Element, result: Element) -> list[QuantMode]:
    return [mode for mode in QuantMode if (accumulator, result) in mode.conversions]


LARGEST_FLOATS = {Element.F16: 65504.0, Element.BF16: 2.0**128 - 2.0**120}
"""Where the copy-out saturates a scaled int32 sum."""


def stays_finite(product: float, result: Element) -> bool:
    """Whether a scaled int32 sum of this size is clear of the saturation of a float result."""
    return result not in LARGEST_FLOATS or product <= LARGEST_FLOATS[result]


def float_bits(value: float) -> int:
    """The bits of the nearest float32."""
    try:
        return int.from_bytes(struct.pack("<f", value), "little")
    except OverflowError:
        return float_bits(math.copysign(math.inf, value))


def float_from_bits(bits: int) -> float:
    return struct.unpack("<f", bits.to_bytes(4, "little"))[0]


def float_text(value: float) -> str:
    """The shortest decimal, with a point, that reads back as the same finite float32."""
    texts = (repr(float(f"{value:.{digits}g}")) for digits in range(1, 10))
    text = next(text for text in texts if float_bits(float(text)) == float_bits(value))
    return text if "." in text else text.replace("e", ".0e")


def coefficient_defect(bits: int) -> str | None:
    """Why the float32 with these bits may not be a scale or a ReLU coefficient."""
    exponent, fraction = (bits >> 23) & 0xFF, bits & 0x7FFFFF
    if exponent == 0xFF:
        return "NaN" if fraction else "infinite"
    return "subnormal" if exponent == 0 and fraction else None


def config_word(scale_bits: int, offset: int, signed: int) -> int:
    """The word as the three-argument call packs it. Works on uint64 arrays too."""
    return scale_bits & SCALE_MASK | (offset & OFFSET_MASK) << OFFSET_SHIFT | signed << SIGNED_SHIFT


def config_fields(word: int) -> tuple[int, int, int]:
    """Scale bits, signed offset and sign bit. Works on int64 arrays too."""
    offset = ((word >> OFFSET_SHIFT & OFFSET_MASK) ^ 0x100) - 0x100
    return word & SCALE_MASK, offset, word >> SIGNED_SHIFT & 1


class Saturation(NamedTuple):
    low: int
    high: int
    first_clamp: int
    """Before the offset, the chip clamps to [-first_clamp, first_clamp - 1]."""

    def of(self, value: float, offset: int) -> float:
        shifted = min(max(value, -self.first_clamp), self.first_clamp - 1) + offset
        return min(max(shifted, self.low), self.high)


SATURATIONS = {
    Element.INT8: Saturation(-128, 127, 256),
    Element.UINT8: Saturation(0, 255, 256),
    Element.INT4: Saturation(-8, 7, 16),
}


class Scales(StrEnum):
    """How the lowering fits a scale into the hardware's 10 mantissa bits."""

    NEAREST = "nearest"
    TRUNCATE = "truncate"
    EXACT = "exact"

    def fitted(self, scale: float) -> float:
        return float_from_bits(self.fitted_bits(float_bits(scale)))

    def fitted_bits(self, bits: Any) -> Any:
        """The float32 with 10 mantissa bits; ties go to even. Works on uint32 arrays too."""
        return (bits + 0xFFF + (bits >> 13 & 1) if self is Scales.NEAREST else bits) & SCALE_MASK

    def defect(self, bits: int) -> tuple[str, str] | None:
        """Why the float32 with these bits is refused, and the way out."""
        fix = "keep it zero, or between 1.18e-38 and 3.4e+38 in magnitude"
        if defect := coefficient_defect(bits):
            return defect, fix
        if coefficient_defect(self.fitted_bits(bits)):
            return "infinite once it is rounded to 10 mantissa bits", fix
        if self is Scales.EXACT and self.fitted_bits(bits) != bits:
            fix = "use the scales policy nearest, or truncate if the result is f32"
            return "not exact in 10 mantissa bits", fix
        return None
