"""The dialect's attributes and types, and how IR types map to the hardware's."""

from collections.abc import Mapping
from typing import Any, ClassVar, Generic, TypeVar, cast

from xdsl.dialects import builtin
from xdsl.dialects.builtin import MemRefType, NoneAttr, Signedness
from xdsl.ir import Attribute, Data, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from .diagnostics import choose_from
from .target.elements import Element
from .target.hardware import CUBE_KERNEL, MIXED_KERNEL, VECTOR_KERNEL, Cores, Space
from .target.operands import Pointer

Meaning = TypeVar("Meaning")

CORE = "ascend.core"
"""The attribute that makes a function a kernel."""
KERNEL_KINDS = {"aic": CUBE_KERNEL, "aiv": VECTOR_KERNEL, "mix": MIXED_KERNEL}


def require_type(name: str, given: object, wanted: type, example: str) -> None:
    """For constructors, where a value of another type would fail later and far from its cause."""
    if not isinstance(given, wanted):
        raise TypeError(f"{name} cannot be of type {type(given).__name__}; give {example}")


class KeywordAttr(Data[Meaning], Generic[Meaning]):
    """One keyword in angle brackets, held as what it stands for."""

    keywords: ClassVar[Mapping[str, Any]]

    def __init__(self, data: Meaning | str) -> None:
        """Takes the keyword, or what it stands for."""
        super().__init__(self.meaning_of(data))

    @classmethod
    def meaning_of(cls, given: object) -> Meaning:
        if given in cls.keywords.values():
            return cast(Meaning, given)
        if isinstance(given, str) and given in cls.keywords:
            return cls.keywords[given]
        advice = choose_from(given if isinstance(given, str) else "", cls.keywords)
        raise ValueError(f"#{cls.name} cannot be {given!r}; {advice}")

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Meaning:
        with parser.in_angle_brackets():
            start, keyword = parser.pos, parser.parse_identifier()
            try:
                return cls.meaning_of(keyword)
            except ValueError as error:
                parser.raise_error(str(error), start)

    def print_parameter(self, printer: Printer) -> None:
        keyword = next(each for each in self.keywords if self.keywords[each] == self.data)
        printer.print_string(f"<{keyword}>")


@irdl_attr_definition
class SpaceAttr(KeywordAttr[Space]):
    """The memory of a memref, such as `#ascend.space<l0c>`. A memref without one is in GM."""

    name = "ascend.space"
    keywords: ClassVar = {space.name.lower(): space for space in Space if space.qualifier}


@irdl_attr_definition
class CoreAttr(KeywordAttr[Cores]):
    """Makes a function a kernel: `ascend.core = #ascend.core<aic>`."""

    name = "ascend.core"
    keywords: ClassVar = KERNEL_KINDS


@irdl_attr_definition
class HiFloat8Type(ParametrizedAttribute, TypeAttribute):
    """Huawei's 8-bit float, HiF8, as an element type: `!ascend.hif8`."""

    name = "ascend.hif8"


@irdl_attr_definition
class Float4E1M2Type(ParametrizedAttribute, TypeAttribute):
    """The 4-bit float with one exponent bit, which MLIR lacks: `!ascend.e1m2`."""

    name = "ascend.e1m2"


def _integer(bits: int, signedness: Signedness = Signedness.SIGNLESS) -> Attribute:
    return builtin.IntegerType(bits, signedness)


IR_TYPES: dict[Element, Attribute] = {
    **{
        each: _integer(each.bits, Signedness.UNSIGNED if "U" in each.name else Signedness.SIGNLESS)
        for each in Element
        if "INT" in each.name
    },
    Element.E4M3: builtin.f8E4M3FN,
    Element.E5M2: builtin.f8E5M2,
    Element.HIF8: HiFloat8Type(),
    Element.E2M1: builtin.Float4E2M1FNType(),
    Element.E1M2: Float4E1M2Type(),
    Element.E8M0: builtin.Float8E8M0FNUType(),
    Element.F16: builtin.f16,
    Element.BF16: builtin.bf16,
    Element.F32: builtin.f32,
}
_ELEMENTS = {type_: element for element, type_ in IR_TYPES.items()} | {
    _integer(each.bits, Signedness.SIGNED): each for each in Element if each.name.startswith("INT")
}


def element_of(type_: Attribute) -> Element | None:
    return _ELEMENTS.get(type_)


def pointer_of(type_: Attribute) -> Pointer | None:
    """The C pointer that a memref is, if it is one."""
    if not isinstance(type_, MemRefType):
        return None
    memref = cast(MemRefType, type_)
    element, space = element_of(memref.element_type), memref.memory_space
    if element is None or not isinstance(space, SpaceAttr | NoneAttr):
        return None
    return Pointer(space.data if isinstance(space, SpaceAttr) else Space.GM, element)


def memref_type(space: Space, element: Element, *shape: int) -> MemRefType:
    memory = NoneAttr() if space is Space.GM else SpaceAttr(space)
    return MemRefType(IR_TYPES[element], shape, memory_space=memory)
