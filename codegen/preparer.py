"""The host function that writes a kernel's constants, scales and config words."""

import struct

from ..dialect.constants import Pattern
from ..dialect.interface import Origin
from ..dialect.kernel import Parameter
from ..dialect.target.elements import Element
from ..dialect.target.quant import SCALE_MASK, Scales, config_word, float_from_bits
from .data_file import DataFile
from .expressions import real
from .launcher import HostParameter, Launcher, declarations, host_type
from .names import Names
from .support import DATA_MISMATCHED, DATA_UNREADABLE
from .writer import WIDTH, Writer

_WIDENING = {Element.F16: "float_of_f16", Element.BF16: "float_of_bf16"}
_FITTING = {
    Scales.NEAREST: ", rounded to 10 mantissa bits",
    Scales.TRUNCATE: ", cut to 10 mantissa bits",
    Scales.EXACT: ", which must fit 10 mantissa bits",
    None: "",
}


def preparer_summary(launcher: Launcher) -> str:
    text = (
        f"{launcher.preparer} writes arguments of {launcher.name} into host memory. "
        f"Call it once{', and again only when an input changes' * bool(launcher.factors)}; "
        "not for each launch. It returns 0"
    )
    if any(each.origin is Origin.PREPARED for each in launcher.supplied):
        text += ", or 1 plus the first column whose scale is illegal: infinite, NaN or subnormal"
    if any(
        e.origin is Origin.PREPARED and e.host_expression.not_negative for e in launcher.supplied
    ):
        text += ", or made from a negative input that a ReLU follows"
    return f"{text}."


def loader_summary(launcher: Launcher, data: DataFile) -> str:
    return (
        f"{launcher.preparer} reads {data.literal} in the working directory; {launcher.loader} "
        f"does the same, and takes that file's path first. They return {DATA_UNREADABLE} if it "
        f"cannot be opened, and {DATA_MISMATCHED} if it is not the file of {data.size} bytes that "
        "was written with this source. It holds these, little-endian and in row order:"
    )


def preparer_parameters(launcher: Launcher) -> list[HostParameter]:
    return [
        *(_input(launcher, each) for each in launcher.factors),
        *(_output(launcher, each) for each in launcher.supplied),
    ]


def path_parameter(launcher: Launcher) -> HostParameter:
    """What the loader takes before the preparer's parameters."""
    return HostParameter(Names(launcher.names).fresh("path"), "const char*", "the data file")


def _input(launcher: Launcher, factor: Parameter) -> HostParameter:
    where, const = (" in host memory", "const ") if factor.pointer else ("", "")
    bits = ", as its bits" * (factor.element in _WIDENING)
    meaning = f"input: {launcher.array_type(factor)}{where}{bits}"
    return HostParameter(launcher.name_of(factor), const + host_type(factor), meaning)


def _output(launcher: Launcher, parameter: Parameter) -> HostParameter:
    name, size = launcher.name_of(parameter), parameter.element.bytes(parameter.length)
    what = "constants"
    if parameter.origin is Origin.PREPARED:
        expression = parameter.host_expression
        what = expression.formula(launcher.names) + _FITTING[expression.scales]
        what = what if parameter.element.is_float else f"config words with the scale {what}"
    if parameter.pointer is None:
        return HostParameter(name, "float*", f"output: one float, to pass by value; {what}")
    meaning = (
        f"output: {launcher.array_type(parameter)}, {size} bytes to copy to the device; {what}"
    )
    return HostParameter(name, host_type(parameter), meaning)


def write_preparer(launcher: Launcher, data: DataFile, out: Writer) -> None:
    parameters = preparer_parameters(launcher)
    has_loader = data.held(launcher.supplied)
    if has_loader:
        path = path_parameter(launcher)
        out.listing(f'extern "C" int {launcher.loader}(', declarations([path, *parameters]), ")")
        _write_body(launcher, data, path.name, Names([*launcher.names, path.name]), out)
    out.listing(f'extern "C" int {launcher.preparer}(', declarations(parameters), ")")
    if has_loader:
        with out.braces():
            given = [data.literal, *(each.name for each in parameters)]
            out.listing(f"return ::{launcher.loader}(", given, ");")
        out.blank()
    else:
        _write_body(launcher, data, "", Names(launcher.names), out)


def _write_body(launcher: Launcher, data: DataFile, path: str, names: Names, out: Writer) -> None:
    with out.braces():
        tables: dict[int, str] = {}
        for each in launcher.function.parameters_from(Origin.CONSTANT):
            if each.is_factor:
                table = tables[each.position] = names.fresh(each.name, "_values")
                values = [str(real(value)) for value in _floats(each)]
                out.listing(f"static const float {table}[] = {{", values, "};")
        for each in launcher.supplied:
            out.blank()
            if each.value in data.offsets:
                status = names.inner().fresh("status")
                place = [
                    str(data.offsets[each.value]),
                    launcher.name_of(each),
                    str(each.pattern.size),
                ]
                given = [path, str(data.size), f'"{data.tag}"', *place]
                out.listing(f"if (int {status} = read_data_file(", given, f")) return {status};")
            elif each.origin is Origin.CONSTANT:
                _write_constant(launcher.name_of(each), each.pattern, names, out)
            else:
                _write_scales(launcher, each, tables, names.inner(), out)
        out.line("return 0;")
    out.blank()


def _floats(constant: Parameter) -> list[float]:
    code = {Element.F32: "<f", Element.F16: "<e", Element.BF16: "<H"}[constant.element]
    values = [each for (each,) in struct.iter_unpack(code, constant.constant)]
    return [float_from_bits(each << 16) for each in values] if code == "<H" else values


def _write_constant(name: str, pattern: Pattern, names: Names, out: Writer) -> None:
    """Writes a constant as a string, which compiles far faster than a list of numbers."""
    data = pattern.data
    table, step = names.fresh(name, "_bytes"), (WIDTH - 11) // 4
    out.line(f"static const char {table}[] =")
    with out.indented():
        for start in range(0, max(len(data), 1), step):
            escaped = f" {data[start : start + step].hex(' ')}".rstrip().replace(" ", "\\x")
            out.line(f'"{escaped}"{";" * (start + step >= len(data))}')
    if not pattern.repeats:
        out.line(f"__builtin_memcpy({name}, {table}, {len(data)});")
        return
    at = names.inner().fresh("offset")
    with out.braces(f"for (int64_t {at} = 0; {at} < {pattern.size}; {at} += {len(data)})"):
        out.line(f"__builtin_memcpy(reinterpret_cast<char*>({name}) + {at}, {table}, {len(data)});")


def _write_scales(
    launcher: Launcher, parameter: Parameter, tables: dict[int, str], names: Names, out: Writer
) -> None:
    expression, parameters = parameter.host_expression, launcher.function.parameters
    columns = max((parameters[each].length for each in expression.positions), default=1)
    column, scale, bits, index = map(names.fresh, ("column", "product", "bits", "index"))

    def factor_text(factor: int | float) -> str:
        if isinstance(factor, float):
            return str(real(factor))
        source = parameters[factor]
        text = tables.get(factor, launcher.names[factor])
        text += f"[{column if source.length > 1 else 0}]" if source.pointer else ""
        widening = None if factor in tables else _WIDENING.get(source.element)
        return f"{widening}({text})" if widening else text

    target, is_row = launcher.name_of(parameter), columns > 1
    with out.braces(f"for (int {column} = 0; {column} < {columns}; ++{column})" * is_row):
        refusal = f"return 1 + {column};" if is_row else "return 1;"
        for each in expression.not_negative:
            out.line(f"if ({factor_text(each)} < 0) {refusal}")
        out.line(f"float {scale} = {factor_text((*expression.times, 1.0)[0])};")
        for symbol, factors in (("*", expression.times[1:]), ("/", expression.over)):
            for each in factors:
                out.line(f"{scale} {symbol}= {factor_text(each)};")
        out.line(f"uint32_t {bits} = bits_of_float({scale});")
        out.line(check := f"if (!is_legal_scale({bits})) {refusal}")
        if expression.scales is Scales.NEAREST:
            out.line(f"{bits} = ({bits} + 0xfff + (({bits} >> 13) & 1)) & {SCALE_MASK:#x};")
            out.line(check)
        elif expression.scales is Scales.EXACT:
            out.line(f"if ({bits} & ~{SCALE_MASK:#x}) {refusal}")
        elif expression.scales or not parameter.element.is_float:
            out.line(f"{bits} &= {SCALE_MASK:#x};")
        fields = config_word(0, expression.offset, expression.signed)
        word = f"{bits} | {fields:#x}" if fields else bits
        result = f"float_of_bits({bits})" if parameter.element.is_float else word
        out.line(f"{target}[{column if is_row else 0}] = {result};")
    if parameter.length > columns:
        padding = f"for (int {index} = {columns}; {index} < {parameter.length}; ++{index})"
        out.line(f"{padding} {target}[{index}] = {target}[{columns - 1}];")
