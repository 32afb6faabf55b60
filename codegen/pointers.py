"""How a memref is held in C++."""

from xdsl.ir import Attribute

from ..dialect.attributes import pointer_of
from ..dialect.kernel import Buffer
from ..dialect.target.elements import Element
from ..dialect.target.hardware import MX_ADDRESS_RATIO, RELU_AREA, SCALE_SPACES, Space
from ..dialect.target.operands import CARRIER, Pointer, PointerOperand
from .arithmetic import linear, scalar_c_type
from .expressions import Expression, binary, cast, number

RAW_SPACES = {Space.BT: 0, Space.FB: 0, Space.FB_RELU: RELU_AREA}
"""The memories that have no array, with their first address. Calls name their bytes by number."""


def pointer_c_type(pointer: Pointer) -> str:
    if pointer.space in RAW_SPACES:
        return "uint64_t"
    # C++ cannot count in half bytes. A pointer to fp4 counts bytes as it is.
    element = Element.UINT8 if pointer.element is Element.INT4 else pointer.element
    return f"{pointer.space.qualifier} {element}*"


def c_type_of(type_: Attribute) -> str:
    pointer = pointer_of(type_)
    return pointer_c_type(pointer) if pointer else scalar_c_type(type_)


def host_element(element: Element) -> Element:
    """The element's C type on the host, where a non-standard type travels as its bits."""
    if element is Element.INT4 or (element.is_float and element.bits < 32):
        return Element.UINT16 if element.bits == 16 else Element.UINT8
    return element


def buffer_start(buffer: Buffer, arrays: dict[Space, Expression]) -> Expression:
    space = buffer.pointer.space
    if space in RAW_SPACES:
        return Expression(f"{RAW_SPACES[space] + buffer.address:#x}", "uint64_t")
    start = advanced(arrays[space], Pointer(space, Element.UINT8), number(buffer.address))
    return cast(start, pointer_c_type(buffer.pointer))


def advanced(start: Expression, pointer: Pointer, elements: Expression) -> Expression:
    step = elements
    if pointer.element.bits == 4:
        halved = binary(elements, "/", number(2), elements.c_type)
        step = halved if elements.constant is None else number(elements.constant // 2)
    elif pointer.space in RAW_SPACES:
        step = linear([(elements, pointer.element.bytes())])
    return start if step.constant == 0 else binary(start, "+", step, start.c_type)


def as_parameter(value: Expression, pointer: Pointer, operand: PointerOperand) -> Expression:
    if pointer.space in SCALE_SPACES and not operand.c_type.endswith("*"):
        address = Expression(f"reinterpret_cast<uint64_t>({value})", "uint64_t")
        return binary(address, "/", number(MX_ADDRESS_RATIO), "uint64_t")
    if not operand.c_type.endswith("*"):
        return value
    element = pointer.element
    c_types = {"T*": f"{element}*", CARRIER: f"{element.carrier}*"}
    return cast(value, f"{pointer.space.qualifier} {c_types.get(operand.c_type, operand.c_type)}")
