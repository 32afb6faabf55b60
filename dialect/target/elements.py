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
        return "float" in self.dtype_name or self is Element.HIF8

    def bytes(self, count: int = 1) -> int:
        """The bytes that `count` packed elements take."""
        return (count + 1) // 2 if self.bits == 4 else count * (self.bits // 8)


def of_width(*widths: int) -> tuple[Element, ...]:
    return tuple(each for each in Element if each.bits in widths and each is not Element.VOID)
