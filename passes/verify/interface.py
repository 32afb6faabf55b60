"""The attributes that make a kernel's argument a result, a constant or a prepared value."""

import math
import re
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from typing import Any, cast

from xdsl.dialects import func
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    DenseIntOrFPElementsAttr,
    DictionaryAttr,
    FloatAttr,
    IntegerAttr,
    MemRefType,
    StringAttr,
    UnitAttr,
    f32,
    i1,
)
from xdsl.ir import Attribute, BlockArgument

from ...dialect.attributes import element_of, pointer_of
from ...dialect.constants import dense_type
from ...dialect.diagnostics import Kind, Problem, Severity, alternatives, choose_from
from ...dialect.interface import (
    CONSTANT,
    FACTOR_ELEMENTS,
    PREPARED,
    RESULT,
    HostExpression,
    Origin,
    Scales,
    attributes_of,
)
from ...dialect.kernel import DIMS, EntryPoint, shape_of, strides_of
from ...dialect.launch import LAUNCHER, LaunchOp
from ...dialect.size_formulas import parse_formula
from ...dialect.target.elements import Element
from ...dialect.target.quant import OFFSET_RANGE
from .ops import Findings

BAD_ATTRIBUTE = Kind("bad-attribute", Severity.ERROR, "An ascend.* attribute is unknown or wrong.")

_Faults = Generator[tuple[str, str]]
"""What is wrong with one argument, and the way out."""


def _is_integer(attribute: Any) -> bool:
    return isinstance(attribute, IntegerAttr) and cast(Any, attribute).type != i1


def _are_factors(attribute: Any) -> bool:
    return isinstance(attribute, ArrayAttr) and all(
        _is_integer(each) or (isinstance(each, FloatAttr) and cast(Any, each).type == f32)
        for each in cast(Any, attribute)
    )


_FACTORS = _are_factors, "a list of positions of arguments and of f32 numbers: [2, 0.5 : f32]"
_FIELDS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "times": _FACTORS,
    "over": _FACTORS,
    "not_negative": _FACTORS,
    "scales": (
        lambda each: isinstance(each, StringAttr) and each.data in tuple(Scales),
        alternatives(f'"{each}"' for each in Scales),
    ),
    "offset": (
        lambda each: _is_integer(each) and OFFSET_RANGE[0] <= each.value.data <= OFFSET_RANGE[1],
        f"an integer in {list(OFFSET_RANGE)}",
    ),
    "signed": (
        lambda each: isinstance(each, IntegerAttr) and not _is_integer(each),
        "true or false",
    ),
}


def is_host_scalar(argument: BlockArgument) -> bool:
    """A factor that stays on the host may be an f16 or a bf16, which other scalars may not."""
    if element_of(argument.type) not in FACTOR_ELEMENTS:
        return False
    if argument.uses:  # A launcher may pass one on.
        return all(isinstance(use.operation, LaunchOp) for use in argument.uses)
    expressions = filter(None, (attributes_of(each).get(PREPARED) for each in argument.block.args))
    # A host expression that cannot be read has an error of its own.
    return any(
        any(_syntax_faults(e)) or argument.index in HostExpression.of(e).positions
        for e in expressions
    )


def interface_problems(kernel: func.FuncOp) -> Generator[Problem]:
    """Faults in the arguments' attributes. Their types and `ascend.dims` must be sound."""
    for argument in kernel.args:
        for message, fix in _faults(argument, kernel.args):
            yield BAD_ATTRIBUTE(f"{_name(argument)} {message}", fix)


def overwritten_findings(entry_points: Iterable[EntryPoint]) -> Findings:
    """Writes to constant or prepared data, which must last. Needs sound structure."""
    for entry in entry_points:
        if any(_origin(each) is not Origin.OWN for each in entry.function.args):
            writer = "a launch" if LAUNCHER in entry.function.attributes else "the kernel"
            for each in entry.parameters[: len(entry.function.args)]:
                if each.is_supplied and each.is_written:
                    message = f"%{each.name} has {each.origin.value}, but {writer} writes it"
                    yield entry.function, BAD_ATTRIBUTE(message, "write to another argument")


def _name(argument: BlockArgument) -> str:
    return f"%{argument.name_hint}" if argument.name_hint else f"argument {argument.index}"


def _origin(argument: BlockArgument) -> Origin:
    return Origin.of(attributes_of(argument))


def _length(argument: BlockArgument) -> int | None:
    """The number of elements, or `None` if that is known only at run time."""
    shape = shape_of(argument) if pointer_of(argument.type) else ()
    return None if DYNAMIC_INDEX in shape else math.prod(shape)


def _faults(argument: BlockArgument, arguments: Sequence[BlockArgument]) -> _Faults:
    attributes = attributes_of(argument)
    named = [each for each in (RESULT, CONSTANT, PREPARED) if each in attributes]
    if named and strides_of(argument):
        yield f"an argument with {named[0]} cannot be strided", "make it contiguous"
    elif len(named) > 1:
        yield f"has both {named[0]} and {named[1]}", "keep one of them"
    elif RESULT in named:
        yield from _result_faults(argument, attributes, arguments)
    elif CONSTANT in named:
        yield from _constant_faults(argument, attributes[CONSTANT])
    elif PREPARED in named:
        expression = attributes[PREPARED]
        yield from list(_syntax_faults(expression)) or _expression_faults(
            argument, HostExpression.of(expression)
        )
    elif argument.index and _origin(before := arguments[argument.index - 1]) is not Origin.OWN:
        message = f"is the function's own, but follows {_name(before)}, which is not"
        yield message, "put the function's own arguments first"


def _size_names(argument: BlockArgument) -> list[str]:
    return [each.data for each in cast(Any, attributes_of(argument).get(DIMS, ()))]


def _result_faults(
    argument: BlockArgument, attributes: Mapping[str, Attribute], arguments: Sequence[BlockArgument]
) -> _Faults:
    if not isinstance(attributes[RESULT], UnitAttr):
        yield f"has {RESULT} = {attributes[RESULT]}", f"write {RESULT} with no value"
    if pointer_of(argument.type) is None:
        yield f"is an {argument.type}, which cannot receive a result", "make it a memref"
    elif _length(argument) is None:
        own = (each for each in arguments if _origin(each) is Origin.OWN)
        told = {name for each in own for name in _size_names(each)}
        unknown = [each for each in _size_names(argument) or ["?"] if each not in told]
        if LAUNCHER in cast(func.FuncOp, argument.block.parent_op()).attributes:
            factors = (e for each in unknown for term in parse_formula(each) for e in term)
            unknown = [each for each in factors if isinstance(each, str) and each not in told]
        if unknown:
            message = f"is a result with the size '{unknown[0]}', which no argument tells"
            yield message, f"give it the name of an argument's size, with {DIMS} on both"


def _constant_faults(argument: BlockArgument, text: Attribute) -> _Faults:
    pointer, length = pointer_of(argument.type), _length(argument)
    if pointer is None or length is None:
        fix = "make it a memref of static shape, or use arith.constant"
        yield f"cannot be a constant of type {argument.type}", fix
    elif isinstance(text, DenseIntOrFPElementsAttr):
        given, wanted = cast(Any, text).type, dense_type(cast(MemRefType, argument.type))
        if given != wanted:
            yield f"has an {CONSTANT} of type {given}", f"give it the type {wanted}"
    elif not isinstance(text, StringAttr) or re.search("[^0-9a-fA-F]", text.data):
        fix = 'give its bytes in hexadecimal, such as "0000803f" for an f32 of 1'
        yield f"has an {CONSTANT} that is not a string of hexadecimal digits", fix
    elif len(text.data) != (digits := 2 * pointer.element.bytes(length)):
        message = f"takes {digits} hexadecimal digits, but its {CONSTANT} has {len(text.data)}"
        yield message, f"give two for each byte of a {argument.type}"


def _syntax_faults(expression: Attribute) -> _Faults:
    if not isinstance(expression, DictionaryAttr):
        yield (
            f"has {PREPARED} = {expression}",
            'give a host expression: {times = [2], scales = "nearest"}',
        )
        return
    for name, value in expression.data.items():
        if name not in _FIELDS:
            yield (
                f"has a host expression with the unknown field '{name}'",
                choose_from(name, _FIELDS),
            )
        elif not _FIELDS[name][0](value):
            yield (
                f"has a host expression whose '{name}' cannot be {value}",
                f"give {_FIELDS[name][1]}",
            )


def _expression_faults(argument: BlockArgument, expression: HostExpression) -> _Faults:
    pointer, length = pointer_of(argument.type), _length(argument)
    is_row = pointer is not None and len(shape_of(argument)) == 1
    element = pointer.element if pointer and is_row else None
    is_words = element in (Element.INT64, Element.UINT64)
    if not length or not (is_words or element is Element.F32 or argument.type == f32):
        fix = "make it an f32, a memref<Nxf32>, or a memref<Nxi64> of config words"
        yield f"cannot be prepared as {argument.type}", fix
        return
    if not is_words and (expression.offset or expression.signed):
        fix = "remove 'offset' and 'signed', or make it a memref<Nxi64>"
        yield (
            "holds no config words, so its host expression has no place for an offset or a sign",
            fix,
        )
    if any(
        type(each) is not int or each not in expression.positions
        for each in expression.not_negative
    ):
        message = (
            "has a host expression whose 'not_negative' names something other than its factors"
        )
        yield message, "list only positions that are in 'times' or 'over'"
    arguments = argument.block.args
    if outside := [each for each in expression.positions if not 0 <= each < len(arguments)]:
        message = f"has a host expression that names argument {outside[0]}, of {len(arguments)}"
        yield message, "count the arguments from 0, and write a number as 2.0 : f32"
        return
    factors = [arguments[each] for each in expression.positions]
    if faults := [fault for each in factors for fault in _factor_faults(each)]:
        yield from faults
        return
    columns = sorted({cast(int, _length(each)) for each in factors} - {1})
    if len(columns) > 1:
        message = f"has factors of {columns[0]} and of {columns[1]} elements"
        yield message, "give each one element, or one for each column"
    elif columns and (length < columns[0] if is_words else length != columns[0]):
        message = f"is of type {argument.type}, but its host expression gives {columns[0]} scales"
        yield message, f"give it {'at least ' * is_words}{columns[0]} elements"


def _factor_faults(factor: BlockArgument) -> _Faults:
    pointer, start = pointer_of(factor.type), f"has the factor {_name(factor)}"
    if _origin(factor) in (Origin.RESULT, Origin.PREPARED):
        fix = "name a constant, or one of the function's own arguments"
        yield f"{start}, which has {_origin(factor).value}", fix
    elif (pointer.element if pointer else element_of(factor.type)) not in FACTOR_ELEMENTS:
        yield f"{start} of type {factor.type}", "give it elements of f32, f16 or bf16"
    elif not _length(factor):
        yield f"{start} of type {factor.type}", "give it a static shape with at least one element"
