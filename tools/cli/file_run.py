"""Running a kernel on the files of a command line."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ...dialect.diagnostics import CompileError, refuse
from ...dialect.interface import Origin
from ...dialect.kernel import EntryPoint, Parameter
from ...dialect.ops import location_of
from ...interpreter.machine.inspection import Inspector
from ...interpreter.numerics import code_dtype, decode
from ..api.arrays import (
    BAD_DATA,
    bad_argument,
    check_known_sizes,
    check_size,
    match_shape,
    portable_dtype,
)
from ..api.kernel import Kernel
from .array_files import file_contents, read_argument


def run_on_files(
    kernel: Kernel,
    inputs: Sequence[str],
    outputs: Sequence[Path],
    chosen: Mapping[str, object],
    inspector: Inspector | None,
) -> tuple[list[object], dict[Path, bytes]]:
    """Runs a kernel. Without `inputs` the data is seeded, and has the `chosen` sizes.

    Without `outputs` the results are shown. Gives the arguments that it ran with, and what to
    write to each output.
    """
    function = kernel.function
    written = function.outputs
    if outputs and len(outputs) != len(written):
        raise _miscounted(function, "-o", written, len(outputs))
    check_known_sizes(function, {})
    arguments = _read_arguments(function, inputs) if inputs else _random_arguments(kernel, chosen)
    if returned := function.parameters_from(Origin.RESULT):
        sizes: dict[str, int] = {}
        for parameter, argument in arguments.items():
            match_shape(
                parameter, np.shape(cast(Any, argument)) if parameter.pointer else (), sizes
            )
        for parameter in returned:
            check_size(parameter, parameter.shape_for(sizes))
    given = list(arguments.values())
    value = kernel(*given, inspector=inspector)
    arguments.update(zip(returned, value if len(returned) > 1 else [value], strict=False))
    results: list[tuple[Any, Parameter]] = [(arguments[each], each) for each in written]
    if not outputs and not inspector:
        print("\n".join(_view(*each) for each in results) or f"@{function.name} writes no argument")
    pairs = zip(outputs, results, strict=False)
    return given, {path: file_contents(path, *result) for path, result in pairs}


def _is_input(parameter: Parameter) -> bool:
    return parameter.is_read or not parameter.is_written


def _miscounted(
    function: EntryPoint, option: str, wanted: Sequence[Parameter], given: int
) -> CompileError:
    names = ", ".join(f"%{each.name}" for each in wanted)
    message = f"@{function.name} takes {len(wanted)} after {option}, got {given}"
    fix = f"give one for each of {names}" if wanted else f"leave {option} out"
    return refuse(location_of(function.function), BAD_DATA(message, fix))


def _random_arguments(kernel: Kernel, sizes: Mapping[str, object]) -> dict[Parameter, object]:
    from ..crosscheck import sample_arguments

    own = kernel.function.parameters_from(Origin.OWN)
    samples = zip(own, sample_arguments(kernel, sizes=sizes), strict=True)
    return {each: data if _is_input(each) else np.zeros_like(data) for each, data in samples}


def _read_arguments(function: EntryPoint, texts: Sequence[str]) -> dict[Parameter, object]:
    parameters = function.parameters_from(Origin.OWN)
    inputs = parameters if len(texts) == len(parameters) else list(filter(_is_input, parameters))
    if len(texts) != len(inputs):
        raise _miscounted(function, "-i", inputs, len(texts))
    sizes: dict[str, int] = {}
    given: dict[Parameter, object] = {}
    for parameter, text in zip(inputs, texts, strict=True):
        given[parameter] = value = read_argument(text, parameter, sizes)
        if parameter.pointer:
            array = np.require(value, requirements=["W"] if parameter.is_written else [])
            given[parameter] = array
            match_shape(parameter, array.shape, sizes)
    return {each: given[each] if each in given else _zeros(each, sizes) for each in parameters}


def _zeros(parameter: Parameter, sizes: dict[str, int]) -> NDArray[Any]:
    if unknown := [each for each in parameter.shape if isinstance(each, str) and each not in sizes]:
        fix = "share the size's name through ascend.dims, or give -i for every argument"
        raise bad_argument(parameter, f"has the size {unknown[0]}, which no input tells", fix)
    shape = parameter.shape_for(sizes)
    check_size(parameter, shape)
    return np.zeros(shape, portable_dtype(parameter.element))


def _view(array: NDArray[Any], parameter: Parameter) -> str:
    element = parameter.element
    if element.is_float:
        array = decode(array.view(code_dtype(element)), element)
    rows = np.array2string(array, max_line_width=100, threshold=128, edgeitems=4)
    return f"%{parameter.name} : {parameter.value.type}\n{rows}"
