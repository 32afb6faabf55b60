"""Prints the steps of a lane program as register calls."""

from collections.abc import Sequence
from typing import NamedTuple

from ..dialect.scalars import wrapped
from ..dialect.target.elements import Element
from ..dialect.target.instruction import Api
from ..dialect.target.instructions.vector import Port
from ..dialect.target.lanes import COMPARISONS, LANES, REDUCTIONS, Primitive, Step
from ..dialect.target.quant import float_from_bits
from .expressions import real
from .names import Names
from .writer import Writer

P = Primitive
ALL = "all"
"""The mask of all arithmetic. Lanes past the end of a row compute too, but are never stored."""

_TAKE_SCALARS = (P.ADD, P.MUL, P.MAX, P.MIN, P.SHIFTLEFT, P.SHIFTRIGHT, *COMPARISONS)
_PORTABLE_NAMES = {
    "loadalign_brc_elem": "loadalign_brc",
    "loadalign_unpack4": "loadalign_unpack_v2",
    "storealign_pack_quarter": "storealign_pack_v2",
}
_LOADS = {32: "loadalign", 16: "loadalign_unpack", 8: "loadalign_unpack4", 4: "loadalign_unpack4"}
_STORES = {16: "storealign_pack", 8: "storealign_pack_quarter", 4: "storealign_pack_quarter"}
_CAST_NAMES = {
    Element.F32: "float",
    Element.F16: "half",
    Element.BF16: "bfloat16",
    Element.E4M3: "e4m3",
    Element.E5M2: "e5m2",
    Element.INT32: "int32",
    Element.INT4: "int4x2",
}


class VectorRegister(NamedTuple):
    name: str
    type: Element | None

    def read_as(self, type_: Element | None) -> str:
        if type_ is self.type:
            return self.name
        return f"reinterpret_cast<{_register_type(type_)}&>({self.name})"


def _register_type(type_: Element | None) -> str:
    return f"vector_{'bool' if type_ is None else 'int4x2_t' if type_ is Element.INT4 else type_}"


def takes_scalar(step: Step) -> bool:
    """Whether the step's second operand is a constant that needs no register."""
    return step.primitive in _TAKE_SCALARS and step.operands[1].primitive is P.CONSTANT


def _literal(bits: int, type_: Element | None) -> str:
    if type_ is Element.F32:
        return str(real(float_from_bits(bits)))
    if type_ is Element.UINT32:
        return f"{bits:#x}u"
    return "INT32_MIN" if bits == 1 << 31 else str(wrapped(bits, 32))


class RegisterPrinter:
    """Gives each step a fresh variable, and leaves the choice of registers to the compiler."""

    def __init__(self, api: Api, names: Names, out: Writer) -> None:
        self._api, self._names, self._out = api, names, out
        self._registers: dict[Step, VectorRegister] = {}
        self._gathered: dict[Step, tuple[str, str]] = {}

    def call(self, function: str, *arguments: str) -> None:
        name = _PORTABLE_NAMES.get(function, function) if self._api is Api.PORTABLE else function
        self._out.listing(f"asc_{name}(", arguments, ");")

    def declare(self, hint: str, type_: Element | None) -> str:
        name = self._names.fresh(hint)
        self._out.line(f"{_register_type(type_)} {name};")
        return name

    def _define(self, step: Step, hint: str, type_: Element | None) -> str:
        self._registers[step] = VectorRegister(name := self.declare(hint, type_), type_)
        return name

    def _read(self, steps: Sequence[Step]) -> list[str]:
        return [self._registers[each].read_as(each.type) for each in steps]

    def load(self, step: Step, port: Port, hint: str, address: str) -> None:
        """`address` is a pointer, or the value of a scalar."""
        if port.axes is None:
            self.call("duplicate_scalar", self._define(step, hint, step.type), address, ALL)
            return
        function = _LOADS[port.element.bits] if port.spans_columns else "loadalign_brc_elem"
        if port.element is Element.INT4:
            address = _pointer(address, Element.INT4)
        self.call(function, self._define(step, hint, port.element), address)

    def store(self, step: Step, port: Port, address: str, mask: str) -> None:
        register, element = self._registers[step], port.element
        if not port.spans_columns:
            self.call("storealign_1st", address, register.read_as(element))
        elif element.bits == 32:
            self.call("storealign", address, register.read_as(element), mask)
        else:  # The lanes' width decides what a packing store keeps, not the element's.
            word = Element.UINT32
            self.call(_STORES[element.bits], _pointer(address, word), register.read_as(word), mask)

    def compute(self, step: Step) -> None:
        """Any step but an input. A reduction has been gathered by then."""
        primitive, name = step.primitive, step.primitive.name.lower()
        if primitive is P.BITCAST:
            self._registers[step] = self._registers[step.operands[0]]
            return
        if primitive is P.CONVERT:
            self._convert(step)
            return
        result = self._define(step, name, step.type)
        if primitive is P.CONSTANT:
            self.call("duplicate_scalar", result, _literal(step.literal, step.type), ALL)
        elif primitive is P.ROW:
            self.call("duplicate_scalar", result, "static_cast<int32_t>(row)", ALL)
        elif primitive is P.COLUMN:
            self.call("arange", result, f"static_cast<int32_t>(part * {LANES})")
        elif primitive in REDUCTIONS:
            self.call(name, result, self._gathered[step][0], ALL)
        elif takes_scalar(step):
            first, second = step.operands
            scalar = _literal(second.literal, second.type)
            self.call(f"{name}_scalar", result, *self._read([first]), scalar, ALL)
        elif primitive is P.MADD:  # It works in place.
            first, *others = self._read(step.operands)
            self._out.line(f"{result} = {first};")
            self.call(name, result, *others, ALL)
        elif primitive is P.MULL:
            self.call(name, self.declare("low", step.type), result, *self._read(step.operands), ALL)
        else:
            self.call(
                name, result, *self._read(step.operands), *[ALL] * (primitive is not P.SELECT)
            )

    def _convert(self, step: Step) -> None:
        source, target = step.operands[0].type, step.type
        assert source and target
        (value,), mask = self._read(step.operands), ALL
        is_exact = target.bits > source.bits
        rounding = "_rz_sat" if target is Element.INT32 else "" if is_exact else "_rn"
        function = f"{_CAST_NAMES[source]}2{_CAST_NAMES[target]}{rounding}"
        if Element.INT4 in (source, target):
            # int4 converts to and from halves that lie side by side, not one to a lane.
            mask = self._names.fresh("all_bytes")
            self._out.line(f"vector_bool {mask} = asc_create_mask_b8(PAT_ALL);")
            dense, spare = (self.declare(each, Element.F16) for each in ("dense", "spare"))
            if source is Element.INT4:
                self.call(function, dense, value, mask)
                self.call("intlv", self._define(step, "as_half", target), spare, dense, dense)
                return
            self.call("deintlv", dense, spare, value, value)
            value = dense
        self.call(function, self._define(step, f"as_{_CAST_NAMES[target]}", target), value, mask)

    def start_gathering(self, reduction: Step) -> None:
        gathered, neutral = (self.declare(e, reduction.type) for e in ("gathered", "neutral"))
        for each in (gathered, neutral):
            self.call("duplicate_scalar", each, _literal(reduction.identity, reduction.type), ALL)
        self._gathered[reduction] = gathered, neutral

    def gather(self, reduction: Step, mask: str) -> None:
        """Folds in one register of a row. A tail mask here would zero the other lanes."""
        (gathered, neutral), kept = self._gathered[reduction], self.declare("kept", reduction.type)
        self.call("select", kept, *self._read(reduction.operands), neutral, mask)
        self.call(REDUCTIONS[reduction.primitive].name.lower(), gathered, gathered, kept, ALL)


def _pointer(address: str, element: Element) -> str:
    return f"reinterpret_cast<__ubuf__ {element}*>({address})"
