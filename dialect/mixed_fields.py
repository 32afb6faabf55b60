"""IRDL ops whose fields are each a literal or an SSA value, as in `%x[%i, 0], rows = 64`.

A field is declared once. That declaration gives the op its IRDL operand and property, a typed
accessor and its part of the custom syntax.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import Any, Generic, Self, TypeVar, cast, overload

from xdsl.dialects.builtin import DYNAMIC_INDEX, ArrayAttr, DenseArrayBase, StringAttr, i32, i64
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from .arguments import (
    Argument,
    attribute_of,
    keyword_follows,
    literal_of,
    parse_argument,
    print_argument,
)
from .dense_arrays import integer_array, integers_of, unpacked
from .diagnostics import choose_from

T = TypeVar("T")

_SEGMENTS = AttrSizedOperandSegments.attribute_name
_OPERAND_NAMES = "operand_names"


class FieldError(VerifyException):
    """An op was given something that its field cannot hold."""

    def __init__(self, message: str, fix: str) -> None:
        super().__init__(f"{message}; {fix}")
        self.message, self.fix = message, fix


@dataclass(frozen=True)
class Accepts:
    """What a field can hold."""

    description: str
    test: Callable[[Argument], object]
    operand: Any = None
    """The IRDL constraint on the type of an SSA value, if the field takes one."""
    literal: Any = None
    """The IRDL constraint on the property, if the field takes a literal."""
    is_float: bool = False
    """An integer in the text stands for a float."""

    def check(self, name: str, argument: Argument) -> None:
        if not self.test(argument):
            given = argument.type if isinstance(argument, SSAValue) else argument
            raise FieldError(f"{name} cannot be {given}", f"give {self.description}")


class Field(property, Generic[T]):
    """A field that reads as a `T`. Assigning to it changes the op, and `None` leaves it out.

    A literal is stored as the property of the field's name, and an SSA value as the operand
    `dynamic_<name>`. The class derives from `property` so that IRDL leaves it alone.
    """

    def __init__(self, accepts: Accepts, default: object = None, *, required: bool = False) -> None:
        self.accepts, self.default, self.required = accepts, default, required

    def __set_name__(self, owner: type["FieldsOp"], name: str) -> None:
        self.name = name
        earlier = takewhile(lambda each: each is not self, owner.fields().values())
        self.segment = sum(each.accepts.operand is not None for each in earlier)
        if self.accepts.operand is not None:
            setattr(owner, f"dynamic_{name}", self._operand_def())
        if self.accepts.literal is not None:
            setattr(owner, f"static_{name}", opt_prop_def(self.accepts.literal, prop_name=name))

    @overload
    def __get__(self, op: None, owner: type | None = None, /) -> Self: ...
    @overload
    def __get__(self, op: Operation, owner: type | None = None, /) -> T: ...
    def __get__(self, op: Operation | None, owner: type | None = None, /) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        if op is None:
            return self
        return self.default if (given := self.given(op)) is None else given

    def __set__(self, op: Operation, value: T | None) -> None:
        values, literal = self.encode(value)
        op.properties.pop(self.name, None)
        if literal is not None:
            op.properties[self.name] = literal
        if values or self.values(op):
            sizes, operands = list(_segment_sizes(op)), list(op.operands)
            start = sum(sizes[: self.segment])
            operands[start : start + sizes[self.segment]] = values
            sizes[self.segment] = len(values)
            op.operands, op.properties[_SEGMENTS] = operands, integer_array(i32, sizes)

    def _operand_def(self) -> object:
        return (operand_def if self.required else opt_operand_def)(self.accepts.operand)

    def values(self, op: Operation) -> Sequence[SSAValue]:
        """The field's operands."""
        if self.accepts.operand is None:
            return ()
        sizes = _segment_sizes(op)
        if not (count := sizes[self.segment]):
            return ()
        start = sum(sizes[: self.segment])
        return tuple(op.operands)[start : start + count]

    def given(self, op: Operation) -> Any:
        """What the op holds in the field, or `None`."""
        if (literal := op.properties.get(self.name)) is not None:
            return literal_of(literal)
        return values[0] if (values := self.values(op)) else None

    def encode(self, value: Any) -> tuple[list[SSAValue], Attribute | None]:
        """The operands and the property that store `value`."""
        if value is None:
            if self.required:
                raise FieldError(f"'{self.name}' is missing", f"give {self.accepts.description}")
            return [], None
        self.accepts.check(self.name, value)
        return ([value], None) if isinstance(value, SSAValue) else ([], attribute_of(value))

    def verify(self, op: Operation) -> None:
        if self.name in op.properties and self.values(op):
            raise FieldError(f"'{self.name}' is given twice", "give a literal or an operand")
        if (given := self.given(op)) is not None:
            self.accepts.check(self.name, given)


class IndicesField(Field[Sequence[SSAValue | int]]):
    """Indices in square brackets after the field `of`, stored as `memref.subview` stores its."""

    def __init__(self, accepts: Accepts, of: str) -> None:
        indices = Accepts(accepts.description, accepts.test, accepts.operand, DenseArrayBase)
        super().__init__(indices, ())
        self.of = of

    def _operand_def(self) -> object:
        return var_operand_def(self.accepts.operand)

    def _static(self, op: Operation) -> Sequence[int]:
        return () if (static := op.properties.get(self.name)) is None else integers_of(static)

    def given(self, op: Operation) -> Any:
        if not (static := self._static(op)):
            return None
        values = iter(self.values(op))
        return tuple(next(values) if each == DYNAMIC_INDEX else each for each in static)

    def encode(self, value: Any) -> tuple[list[SSAValue], Attribute | None]:
        if not value:
            return [], None
        for each in value:
            self.accepts.check(f"an index of {self.of}", each)
            if isinstance(each, int) and abs(each) >= 2**63:
                raise FieldError(f"an index of {self.of} cannot be {each}", "keep it below 2^63")
        static = [DYNAMIC_INDEX if isinstance(each, SSAValue) else each for each in value]
        values: list[SSAValue] = [each for each in value if isinstance(each, SSAValue)]
        return values, integer_array(i64, static)

    def verify(self, op: Operation) -> None:
        if self._static(op).count(DYNAMIC_INDEX) != len(self.values(op)):
            raise FieldError(f"'{self.name}' does not match its operands", "mark each one dynamic")
        for each in self.given(op) or ():
            self.accepts.check(f"an index of {self.of}", each)


def _segment_sizes(op: Operation) -> Sequence[int]:
    return unpacked(cast(Any, op.properties[_SEGMENTS]).data.data, "<i")


class FieldsOp(IRDLOperation):
    """An op made of `Field`s. Its syntax is the required ones in order, then `name = value`."""

    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    def __init__(self, given: Mapping[str, object], *result_types: Attribute) -> None:
        operands, properties = self._encode(given)
        Operation.__init__(
            self, operands=operands, properties=properties, result_types=result_types
        )

    @classmethod
    @cache
    def fields(cls) -> Mapping[str, Field[Any]]:
        """The op's fields by name, in the order of their declarations."""
        members = vars(cls).items()
        return {name: cast(Field[Any], each) for name, each in members if isinstance(each, Field)}

    @classmethod
    def _encode(cls, given: Mapping[str, object]) -> tuple[list[SSAValue], dict[str, Attribute]]:
        for name in given:
            if name not in cls.fields():
                raise cls._no_field(name)
        operands, sizes, properties = list[SSAValue](), list[int](), dict[str, Attribute]()
        for name, field in cls.fields().items():
            values, literal = field.encode(given.get(name))
            operands += values
            if field.accepts.operand is not None:
                sizes.append(len(values))
            if literal is not None:
                properties[name] = literal
        return operands, properties | {_SEGMENTS: integer_array(i32, sizes)}

    @classmethod
    def _named_fields(cls) -> dict[str, Field[Any]]:
        return {name: e for name, e in cls.fields().items() if not isinstance(e, IndicesField)}

    @classmethod
    def _no_field(cls, name: str) -> FieldError:
        fix = choose_from(name, cls._named_fields())
        if name in cls.fields():
            fix = f"write '{name} = ...' among the operands"
        return FieldError(f"{cls.name} has no attribute '{name}'", fix)

    @classmethod
    def _indices_of(cls, name: str) -> IndicesField | None:
        fields = (each for each in cls.fields().values() if isinstance(each, IndicesField))
        return next((each for each in fields if each.of == name), None)

    @classmethod
    def create(cls, **parts: Any) -> Self:  # pyright: ignore[reportIncompatibleMethodOverride]
        """Also takes the generic form of release 0.1.0, which had no operand segments."""
        if _SEGMENTS not in (properties := parts.get("properties", {})):
            given = cls._fields_of_format_1(parts.get("operands", ()), properties)
            parts["operands"], parts["properties"] = cls._encode(given)
        return super().create(**parts)

    @classmethod
    def _fields_of_format_1(
        cls, operands: Sequence[SSAValue], properties: Mapping[str, Attribute]
    ) -> dict[str, object]:
        """There, a property named the operands, and `src.0` was the first index of `src`."""
        listed = properties.get(_OPERAND_NAMES)
        entries = cast(ArrayAttr, listed).data if isinstance(listed, ArrayAttr) else ()
        names = [each.data for each in entries if isinstance(each, StringAttr)]
        if len({*names} - {*properties}) != len(operands):
            message = f"{cls.name} does not say which operand is which"
            raise FieldError(message, f"give it {_SEGMENTS}, or write its custom form")
        given: dict[str, object] = dict(zip(names, operands, strict=False))
        for name, attribute in properties.items():
            if name != _OPERAND_NAMES:
                given[name] = attribute if (value := literal_of(attribute)) is None else value
        for field in cls.fields().values():
            if isinstance(field, IndicesField):
                indices: list[object] = []
                while (key := f"{field.of}.{len(indices)}") in given:
                    indices.append(given.pop(key))
                given[field.name] = indices
        return given

    def verify_(self) -> None:
        for name in self.attributes:
            raise self._no_field(name)
        for field in self.fields().values():
            field.verify(self)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start, fields, given = parser.pos, cls._named_fields(), dict[str, object]()

        def parse_field(name: str) -> None:
            given[name] = parse_argument(parser, as_float=fields[name].accepts.is_float)
            indices = parser.parse_optional_comma_separated_list(
                Parser.Delimiter.SQUARE, lambda: parse_argument(parser)
            )
            if indices:
                if (field := cls._indices_of(name)) is None:
                    raise FieldError(f"{name} takes no indices", "leave them out")
                given[field.name] = indices

        try:
            for name in (name for name, each in fields.items() if each.required):
                if given:
                    parser.parse_punctuation(",", f" before the operand '{name}'")
                parse_field(name)
            while parser.parse_optional_punctuation(",") if given else keyword_follows(parser):
                at, name = parser.pos, parser.parse_identifier(context_msg=" that names an operand")
                if name in given:
                    parser.raise_error(f"'{name}' is given twice", at)
                if name not in fields:
                    raise FieldError(cls._no_field(name).message, choose_from(name, fields))
                parser.parse_punctuation("=")
                parse_field(name)
            operands, properties = cls._encode(given)
        except FieldError as error:
            parser.raise_error(str(error), start)
        types: list[Attribute] = []
        if cls.get_irdl_definition().results:
            parser.parse_punctuation(":", " and the result's type")
            types.append(parser.parse_type())
        return cls.create(operands=operands, properties=properties, result_types=types)

    def print(self, printer: Printer) -> None:
        separator = " "
        for name, field in self._named_fields().items():
            if (argument := field.given(self)) is None:
                continue
            printer.print_string(separator if field.required else f"{separator}{name} = ")
            print_argument(printer, argument)
            separator = ", "
            if (origin := self._indices_of(name)) and (indices := origin.given(self)):
                with printer.in_square_brackets():
                    printer.print_list(indices, lambda each: print_argument(printer, each))
        for type_ in self.result_types:
            printer.print_string(" : ")
            printer.print_attribute(type_)
