"""The element types, as annotations and arguments of tile programs spell them."""

from dataclasses import dataclass

from ..target.elements import Element


@dataclass(frozen=True)
class DataType:
    """`xa.i8[128, 256]` annotates an array, and `xa.f32` alone a scalar."""

    element: Element
    shape: tuple[int | str, ...] | None = None

    def __getitem__(self, shape: int | str | tuple[int | str, ...]) -> "DataType":
        return DataType(self.element, shape if isinstance(shape, tuple) else (shape,))


i4 = DataType(Element.INT4)
i8 = DataType(Element.INT8)
u8 = DataType(Element.UINT8)
i32 = DataType(Element.INT32)
e4m3 = DataType(Element.E4M3)
e5m2 = DataType(Element.E5M2)
e2m1 = DataType(Element.E2M1)
e1m2 = DataType(Element.E1M2)
e8m0 = DataType(Element.E8M0)
hif8 = DataType(Element.HIF8)
f16 = DataType(Element.F16)
bf16 = DataType(Element.BF16)
f32 = DataType(Element.F32)

_TORCH_ELEMENTS = {each.dtype_name: each for each in Element} | {
    "uint8": Element.UINT8,
    "float4_e2m1fn_x2": Element.E2M1,
}


def element_named(given: object) -> Element | None:
    """The element of one of these types, or of a torch dtype, which is known by its name."""
    if isinstance(given, DataType):
        return given.element
    is_torch = (type(given).__module__, type(given).__name__) == ("torch", "dtype")
    return _TORCH_ELEMENTS.get(str(given).removeprefix("torch.")) if is_torch else None
