"""A `main` that runs an emitted kernel: on data in files, or checking itself."""

import math
import shlex
import struct
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, cast

from xdsl.dialects.builtin import ModuleOp

from ..dialect.constants import Pattern
from ..dialect.interface import Origin
from ..dialect.kernel import EntryPoint, Parameter
from ..dialect.target.elements import Element
from ..dialect.target.quant import float_bits
from .expressions import number, real
from .launcher import Launcher, host_type, launchers_of
from .source import build_command, file_names
from .writer import WIDTH, Writer

SUCCESS = "[Success]"
"""The line that a self-checking program prints if all its results are right."""

_FRACTION_BITS = {Element.F16: 10, Element.BF16: 7, Element.F32: 23}


class Expected(NamedTuple):
    """What a written or prepared argument must hold after the run."""

    data: bytes
    element: Element
    shape: tuple[int, ...]
    values: Sequence[float]
    """For an 8-bit float, the value of each code. Otherwise empty."""


Arguments = Sequence[Pattern | int | float]
"""A value for each parameter of a kernel, then its dynamic sizes.

A program leaves out the constant and prepared ones: it has to get them from the emitted source.
"""


def data_file(run: int, parameter: int) -> str:
    return f"run{run}_argument{parameter}.bin"


def runner_source(source: str, kernel: EntryPoint, runs: Sequence[Arguments]) -> str:
    """`source` with a `main` that reads each array's pattern from its `data_file`.

    After each run it stores the written and the prepared arguments, whole, in the same files.
    """
    launcher, out = _launcher(kernel), Writer()
    out.line("int main()")
    with out.braces():
        out.line("check::Device device;")
        for run, arguments in enumerate(runs):
            with out.braces():
                paths = [f'"{data_file(run, index)}"' for index in range(len(arguments))]
                _write_run(launcher, arguments, paths, out)
                for index, parameter in enumerate(kernel.parameters):
                    if parameter.is_written or parameter.origin is Origin.PREPARED:
                        out.line(f"check::store({_array(launcher, index)}, {paths[index]});")
    return "\n".join([source, _included("runtime"), _included("files"), str(out)])


def program_source(
    source: str,
    kernel: EntryPoint,
    arguments: Arguments,
    expected: dict[int, Expected],
    file: str,
) -> str:
    """`source` with a `main` that holds the data, and the expected arrays by parameter."""
    launcher = _launcher(kernel)
    head, out, data = Writer(), Writer(), Writer()
    head.comment(f"Runs {launcher.name} on device 0, and compares with the interpreter's results.")
    name, stem = file_names([launcher], file)
    command = shlex.join(build_command(name, stem))
    head.comment(f"Build and run: {command} && ./{shlex.quote(stem)}", hang=4)

    names = launcher.names
    for name, parameter, argument in zip(names, kernel.parameters, arguments, strict=False):
        if isinstance(argument, Pattern) and not parameter.is_supplied:
            _write_bytes(f"initial_{name}", argument.data, data)
    out.line("int main()")
    with out.braces():
        out.line("check::Device device;")
        _write_run(launcher, arguments, [f"check_data::initial_{each}" for each in names], out)
        out.blank()
        out.line("bool passed = true;")
        for index, result in expected.items():
            name, shape = names[index], result.shape
            _write_bytes(f"expected_{name}", result.data, data)
            described = [f'"{name}"', _array(launcher, index), _format(name, result, data)]
            described += [str(math.prod(shape[:-1])), str(math.prod(shape[-1:]))]
            described.append(f"check_data::expected_{name}")
            out.listing("passed &= check::matches(", described, ");")
        out.line(f'std::puts(passed ? "{SUCCESS}" : "[Failed]");')
        out.line("return passed ? 0 : 1;")
    held = f"namespace check_data {{\n\n{data}}} // namespace check_data\n"
    return "\n".join(
        [str(head), source, _included("runtime"), _included("compare"), held, str(out)]
    )


def _launcher(kernel: EntryPoint) -> Launcher:
    module = cast(ModuleOp, kernel.function.get_toplevel_object())
    return next(each for each in launchers_of(module) if each.function == kernel)


def _included(name: str) -> str:
    return Path(__file__).with_name(f"{name}.inc").read_text(encoding="utf-8")


def _array(launcher: Launcher, index: int) -> str:
    return f"array_{launcher.names[index]}"


def _write_run(
    launcher: Launcher, arguments: Arguments, sources: Sequence[str], out: Writer
) -> None:
    parameters = launcher.function.parameters

    def passed(parameter: Parameter, side: str) -> str:
        index, c_type = parameter.position, host_type(parameter)
        if parameter.pointer:
            return f"reinterpret_cast<{c_type}>({_array(launcher, index)}.{side})"
        if parameter.is_supplied:
            address = f"reinterpret_cast<{c_type}*>({_array(launcher, index)}.host)"
            return address if side == "host" else f"*{address}"
        return _literal(cast(int | float, arguments[index]), parameter)

    for index, (parameter, argument) in enumerate(zip(parameters, arguments, strict=False)):
        array = _array(launcher, index)
        if parameter in launcher.supplied:
            out.line(f"check::Array {array}({parameter.element.bytes(parameter.length)});")
        elif isinstance(argument, Pattern) and not parameter.is_supplied:
            out.line(f"check::Array {array}({argument.size});")
            out.line(f"check::load({array}, {sources[index]});")
    if launcher.supplied:
        given = [passed(each, "host") for each in (*launcher.factors, *launcher.supplied)]
        out.listing(f"check::require_prepared({launcher.preparer}(", given, "));")
        for each in launcher.supplied:
            out.line(f"{_array(launcher, each.position)}.upload();")
    given = [passed(each, "device") for each in launcher.passed]
    sizes, workspace = [*map(str, arguments[len(parameters) :])], list[str]()
    if launcher.has_workspace:
        out.listing(f"check::Array workspace({launcher.workspace_size}(", sizes, "));")
        workspace = ["workspace.device", "int64_t(workspace.size)"]
    out.listing(
        f"check::require_launched({launcher.name}(",
        ["device.stream", *given, *sizes, *workspace],
        "));",
    )
    out.line("ACL_CHECK(aclrtSynchronizeStream(device.stream));")


def _literal(value: int | float, parameter: Parameter) -> str:
    if not isinstance(value, float):
        return str(number(value))
    match parameter.element:
        case Element.F16:
            return f"{int.from_bytes(struct.pack('<e', value), 'little'):#x}"
        case Element.BF16:
            return f"{float_bits(value) >> 16:#x}"
        case _:
            return str(real(value))


def _write_bytes(name: str, data: bytes, out: Writer) -> None:
    """Writes data as a base64 string, which compiles far faster than a list of numbers."""
    text, width = b64encode(data).decode(), WIDTH - 8
    out.line(f"const char {name}[] =")
    with out.indented():
        for start in range(0, max(len(text), 1), width):
            out.line(f'"{text[start : start + width]}"{";" * (start + width >= len(text))}')
    out.blank()


def _format(name: str, result: Expected, data: Writer) -> str:
    element, table = result.element, "nullptr"
    if result.values:
        values = [str(real(each)) for each in result.values]
        data.listing(f"const float values_{name}[] = {{", values, "};")
        data.blank()
        table = f"check_data::values_{name}"
    is_signed = str(not element.name.startswith("UINT")).lower()
    return f"{{{element.bits}, {is_signed}, {_FRACTION_BITS.get(element, 0)}, {table}}}"
