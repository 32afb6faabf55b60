"""The element types of the C API."""

from enum import Enum


class Element(Enum):
    """An element type, with its spelling in C, in IR, and in NumPy or ml_dtypes."""

    INT4 = "int4b_t", "i4", "int4", 4
    INT8 = "int8_t", "i8", "int8", 8
    UINT8 = "uint8_t", "ui8", "uint8", 8
    E4M3 = "fp8_e4m3fn_t", "f8E4M3FN", "float8_e4m3fn", 8
    E5M2 = "fp8_e5m2_t", "f8E5M2", "float8_e5m2", 8
    HIF8 = "hifloat8_t", "!ascend.hif8", "uint8", 8
    E2M1 = "fp4x2_e2m1_t", "f4E2M1FN", "float4_e2m1fn", 4
    E1M2 = "fp4x2_e1m2_t", "!ascend.e1m2", "uint8", 4
    E8M0 = "fp8_e8m0_t", "f8E8M0FNU", "float8_e8m0fnu", 8
    INT16 = "int16_t", "i16", "int16", 16
    UINT16 = "uint16_t", "ui16", "uint16", 16
    F16 = "half", "f16", "float16", 16
    BF16 = "bfloat16_t", "bf16", "bfloat16", 16
    INT32 = "int32_t", "i32", "int32", 32
    UINT32 = "uint32_t", "ui32", "uint32", 32
    F32 = "float", "f32", "float32", 32
    INT64 = "int64_t", "i64", "int64", 64
    UINT64 = "uint64_t", "ui64", "uint64", 64
    VOID = "void", "none", "uint8", 8

    def __init__(self, c_name: str, ir_name: str, dtype_name: str, bits: int) -> None:
        self.c_name = c_name
        self.ir_name = ir_name
        self.dtype_name = dtype_name
        self.bits = bits

    def __str__(self) -> str:
        return self.c_name

    @property
    def is_float(self) -> bool:
        return "float" in self.dtype_name or self in (Element.HIF8, Element.E1M2)

    @property
    def carrier(self) -> "Element":
        """The type in which `nd2nz` and `dn2nz` move it: fp4 as bytes, and scales in pairs."""
        return Element.F16 if self is Element.E8M0 else Element.UINT8 if self in FP4 else self

    def bytes(self, count: int = 1) -> int:
        """The bytes that `count` packed elements take."""
        return (count + 1) // 2 if self.bits == 4 else count * (self.bits // 8)


FP4 = (Element.E2M1, Element.E1M2)
FP8 = (Element.E4M3, Element.E5M2)
MX_ONLY = (*FP4, Element.E8M0)
"""The types that only the path of a microscaled (MX) multiply takes."""


def of_width(*widths: int) -> tuple[Element, ...]:
    """The general-purpose types of these widths."""
    others = (Element.VOID, *MX_ONLY)
    return tuple(each for each in Element if each.bits in widths and each not in others)
