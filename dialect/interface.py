"""How a kernel's arguments differ from those of the function that its user wrote.

An argument with one of these attributes is not the caller's to give. The others are the function's
own, in its order. One that only a host expression uses stays on the host.
"""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple, cast

from xdsl.dialects import func
from xdsl.dialects.builtin import (
    ArrayAttr,
    ContainerType,
    DictionaryAttr,
    FloatAttr,
    FunctionType,
    IntegerAttr,
    StringAttr,
    bf16,
    f16,
    f32,
    i64,
)
from xdsl.ir import Attribute, BlockArgument, SSAValue
from xdsl.rewriter import Rewriter
from xdsl.utils.hints import isa

from .target.elements import Element
from .target.quant import Scales

RESULT = "ascend.result"
"""A unit attribute: the argument receives a result of the function."""
PARTLY_WRITTEN = "ascend.partly_written"
"""On a kernel's argument: a launch may leave some of its elements as they were."""
CONSTANT = "ascend.constant"
"""The argument's bytes, little-endian and in row order: hexadecimal digits, or `dense<...>`."""
PREPARED = "ascend.prepared"
"""The host computes the argument, once, by a `HostExpression`."""

FACTOR_ELEMENTS = (Element.F32, Element.F16, Element.BF16)


class Origin(Enum):
    """Where the value of an argument comes from, by the attribute that says so."""

    OWN = None
    RESULT = RESULT
    CONSTANT = CONSTANT
    PREPARED = PREPARED

    @classmethod
    def of(cls, attributes: Mapping[str, Attribute]) -> "Origin":
        return next((each for each in cls if each.value in attributes), cls.OWN)


class HostExpression(NamedTuple):
    """A scale: 1, multiplied by each of `times` and then divided by each of `over`, in float32.

    An `int` is the position of an argument with one element, or with one for each column. The
    result is an f32, an array of them, or an array of config words (i64) in which the last one
    repeats to the end.
    """

    times: tuple[int | float, ...]
    over: tuple[int | float, ...] = ()
    scales: Scales | None = None
    """How the scale is then fitted. `None` until the lowering has applied its policy."""
    offset: int = 0
    signed: bool = False
    """The sign bit. It and `offset` go into config words."""
    not_negative: tuple[int, ...] = ()
    """Factors that the host refuses if they are below zero: a ReLU was moved in front of them."""

    @property
    def positions(self) -> list[int]:
        """The positions of the factors that are arguments."""
        return [each for each in (*self.times, *self.over) if isinstance(each, int)]

    def renumbered(self, positions: Mapping[int, int]) -> "HostExpression":
        """The same expression, for a function that has the factors at other positions."""

        def moved(factors: tuple[Any, ...]) -> tuple[Any, ...]:
            return tuple(positions[each] if isinstance(each, int) else each for each in factors)

        times, over, checked = map(moved, (self.times, self.over, self.not_negative))
        return self._replace(times=times, over=over, not_negative=checked)

    def formula(self, names: Sequence[str]) -> str:
        """The expression as text, given the name of each argument."""

        def shown(factor: int | float) -> str:
            return names[factor] if isinstance(factor, int) else f"{factor:.9g}"

        return " / ".join([" * ".join(map(shown, self.times)) or "1", *map(shown, self.over)])

    @property
    def attribute(self) -> DictionaryAttr:
        def factors(values: tuple[int | float, ...]) -> Attribute:
            return ArrayAttr(
                IntegerAttr(each, i64) if isinstance(each, int) else FloatAttr(each, f32)
                for each in values
            )

        fields: dict[str, Attribute] = {
            "times": factors(self.times),
            "over": factors(self.over),
            "scales": StringAttr(str(self.scales)),
            "offset": IntegerAttr(self.offset, i64),
            "signed": IntegerAttr.from_bool(self.signed),
            "not_negative": factors(self.not_negative),
        }
        return DictionaryAttr({name: each for name, each in fields.items() if getattr(self, name)})

    @classmethod
    def of(cls, attribute: Attribute) -> "HostExpression":
        """Reads a verified `ascend.prepared` attribute."""
        fields = cast(Mapping[str, Any], cast(DictionaryAttr, attribute).data)
        lists = ("times", "over", "not_negative")
        times, over, checked = (tuple(e.value.data for e in fields.get(n, ())) for n in lists)
        scales = Scales(fields["scales"].data) if "scales" in fields else None
        offset, signed = (fields[n].value.data if n in fields else 0 for n in ("offset", "signed"))
        return cls(times, over, scales, offset, bool(signed), checked)


def attributes_of(argument: BlockArgument) -> Mapping[str, Attribute]:
    listed = cast(func.FuncOp, argument.block.parent_op()).arg_attrs
    return listed.data[argument.index].data if listed else {}


def add_argument(
    function: func.FuncOp, name: str | None, type_: Attribute, attributes: Mapping[str, Attribute]
) -> BlockArgument:
    """Appends an argument to a kernel."""
    block = function.body.block
    listed = [*map(attributes_of, block.args), attributes]
    argument = block.insert_arg(type_, len(block.args))
    argument.name_hint = name
    _describe(function, listed)
    return argument


def replace_argument(
    argument: BlockArgument, type_: Attribute, attributes: Mapping[str, Attribute]
) -> BlockArgument:
    """Gives an argument another type and other attributes, in its place."""
    function = cast(func.FuncOp, argument.block.parent_op())
    listed = [attributes if each is argument else attributes_of(each) for each in function.args]
    new = cast(BlockArgument, Rewriter.replace_value_with_new_type(argument, type_))
    _describe(function, listed)
    return new


def set_attribute(argument: BlockArgument, name: str, value: Attribute) -> None:
    function = cast(func.FuncOp, argument.block.parent_op())
    listed = [*map(attributes_of, function.args)]
    listed[argument.index] = {**listed[argument.index], name: value}
    _describe(function, listed)


def _describe(function: func.FuncOp, attributes: list[Mapping[str, Attribute]]) -> None:
    function.function_type = FunctionType.from_lists(function.body.block.arg_types, [])
    listed = ArrayAttr(DictionaryAttr(dict(each)) for each in attributes)
    function.arg_attrs = listed if any(attributes) else None


def always_fits(factor: SSAValue) -> bool:
    """A 16-bit float has at most the 10 mantissa bits of a scale, even if it is subnormal."""
    type_ = factor.type
    return (type_.get_element_type() if isa(type_, ContainerType) else type_) in (f16, bf16)
