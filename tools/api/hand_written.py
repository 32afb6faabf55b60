"""`xa.load_asc`: a hand-written kernel that can be called on NumPy arrays."""

import operator
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ...dialect.diagnostics import CompileError, Location, Report, collecting, refuse
from ...dialect.target.elements import Element
from ...dialect.target.hardware import DEFAULT_SOC, SOCS, Soc, canonical_part
from ...interpreter.host import MAX_SOURCE_BYTES, run_program
from ...interpreter.host.entry import CParameter, Data, Entry
from ...interpreter.machine.inspection import Inspector
from ...interpreter.machine.snapshots import Snapshot
from ...interpreter.numerics import encode
from ..frontends.files import read_bytes
from .arrays import BAD_DATA, portable_dtype
from .inspection import snapshots_of
from .kernel import log_report

_UNTYPED = (None, Element.UINT8)
"""Kernels take `void*` and `uint8_t*` for arrays of any type."""


@dataclass(frozen=True, eq=False)
class AscKernel:
    """A `__global__` function. Call it with one array or number for each of its parameters."""

    sources: tuple[Path, ...]
    name: str | None
    options: tuple[str, ...]
    soc: Soc = field(repr=False)
    portable: bool
    report: Report = field(repr=False)
    """The warnings and remarks of every run so far."""

    def __call__(
        self, *arguments: object, blocks: int | None = None, inspector: Inspector | None = None
    ) -> None:
        """Run on the model. Written arrays change in place, unless the run faults."""
        arrays: dict[int, tuple[CParameter, NDArray[Any], Data]] = {}

        def bind(parameters: Sequence[CParameter], at: Location) -> list[Data]:
            if len(arguments) != len(parameters):
                message = f"the kernel takes {len(parameters)} arguments, got {len(arguments)}"
                names = ", ".join(each.name for each in parameters)
                raise refuse(at, BAD_DATA(message, f"give one for each of: {names}"))
            given: list[Data] = []
            for parameter, argument in zip(parameters, arguments, strict=True):
                data = argument_data(parameter, argument, at)
                if parameter.is_pointer and argument is not None:
                    array = cast(NDArray[Any], argument)
                    data = arrays.setdefault(id(array), (parameter, array, data))[2]
                given.append(data)
            return given

        here = Location(str(self.sources[0]))
        with collecting(Report(self.report.werror)) as report:
            status = run_program(
                self.sources[0],
                report,
                more_sources=self.sources[1:],
                options=self.options,
                soc=self.soc,
                portable=self.portable,
                inspector=inspector,
                entry=Entry(self.name, None if blocks is None else operator.index(blocks), bind),
            )
            report.raise_if_failed()
            assert status == 0, "a kernel that fails is reported"
            _write_back([*arrays.values()], here)
        log_report(self.report.merge(report))

    def inspect(
        self,
        *arguments: object,
        line: int,
        name: str | None = None,
        block: int = 0,
        file: str = "",
        blocks: int | None = None,
    ) -> list[Snapshot]:
        """Run on copies of the arguments, and return a snapshot of each visit to a source line."""

        def run(*copies: object, inspector: Inspector) -> None:
            self(*copies, blocks=blocks, inspector=inspector)

        place = Location(file or str(self.sources[0]), line)
        return snapshots_of(run, arguments, place, name, block, log_report)


def load_asc(
    source: str | PathLike[str],
    *more_sources: str | PathLike[str],
    kernel: str | None = None,
    defines: Mapping[str, object] | None = None,
    includes: Sequence[str | PathLike[str]] = (),
    soc: str | None = None,
    portable: bool = False,
    werror: bool = False,
) -> AscKernel:
    """A kernel of a `.asc` file. The host's C++ compiler builds it when it is first called.

    `kernel` is its name, with any template arguments, unless the files have only one. A `main` is
    not run. With `portable`, only the calls of every CANN release from 9.1.0 are accepted.
    """
    sources = tuple(map(Path, (source, *more_sources)))
    for each in sources:
        read_bytes(each, MAX_SOURCE_BYTES)
    if (part := canonical_part(soc or DEFAULT_SOC.name)) not in SOCS:
        raise ValueError(f"'{part}' is not an Ascend 950 part")
    options = [f"-D{name}={value}" for name, value in (defines or {}).items()]
    options += (f"-I{Path(each)}" for each in includes)
    return AscKernel(sources, kernel, tuple(options), SOCS[part], portable, Report(werror))


def argument_data(parameter: CParameter, argument: object, at: Location) -> Data:
    """A copy of an argument's bytes, after checking it against the parameter's type."""
    element, dtype = parameter.element, parameter.dtype
    if parameter.is_pointer:
        if argument is None:
            return Data(np.empty(0, np.uint8))
        if not isinstance(argument, np.ndarray) or cast(NDArray[Any], argument).dtype.hasobject:
            raise bad_value(parameter, at, "is a pointer", "give a NumPy array of numbers, or None")
        array = cast(NDArray[Any], argument)
        if element not in _UNTYPED and array.dtype.name not in _dtype_names(element):
            wanted = _dtype_names(element)[0]
            message = f"points to {element}, but the array holds {array.dtype.name}"
            packed = ", two elements to a byte" if element.bits == 4 else ""
            raise bad_value(parameter, at, message, f"give an array of {wanted}{packed}")
        return Data(
            np.array(array, array.dtype.newbyteorder("="), order="C").ravel().view(np.uint8)
        )
    if isinstance(argument, np.ndarray) and cast(NDArray[Any], argument).size == 1:
        argument = cast(NDArray[Any], argument).ravel()[0]
    if (data := _scalar_bytes(parameter, cast(object, argument))) is None:
        what = element or (f"a struct of {dtype.itemsize} bytes" if dtype.kind == "V" else dtype)
        fix = "give a number that it can hold, or for a struct its bytes"
        raise bad_value(parameter, at, f"is {what}, and cannot take this value", fix)
    return Data(np.frombuffer(data, np.uint8).copy())


def bad_value(parameter: CParameter, at: Location, message: str, fix: str) -> CompileError:
    return refuse(at, BAD_DATA(f"'{parameter.name}' {message}", fix))


def _dtype_names(element: Element) -> tuple[str, ...]:
    if element.bits == 4:
        return ("uint8",)
    return element.dtype_name, portable_dtype(element).name


def _scalar_bytes(parameter: CParameter, value: Any) -> bytes | None:
    element, dtype = parameter.element, parameter.dtype
    if isinstance(value, str):
        return None
    with suppress(TypeError, ValueError, OverflowError):
        if dtype.kind == "f":
            return np.array(float(value), dtype).tobytes()
        if element and element.is_float:
            return encode(np.array([float(value)], np.float32), element).tobytes()
        if dtype.kind == "V":
            is_numpy = isinstance(value, np.ndarray | np.generic)
            data: bytes = cast(Any, value).tobytes() if is_numpy else bytes(memoryview(value))
            return data if len(data) == dtype.itemsize else None
        number = operator.index(value is np.True_ if type(value) is np.bool_ else value)
        if dtype.kind != "b" or number in (0, 1):
            return number.to_bytes(dtype.itemsize, "little", signed=dtype.kind == "i")
    return None


def _write_back(arrays: list[tuple[CParameter, NDArray[Any], Data]], at: Location) -> None:
    changed: list[tuple[NDArray[Any], NDArray[Any]]] = []
    for parameter, array, data in arrays:
        if np.array_equal(data.contents, argument_data(parameter, array, at).contents):
            continue
        if not array.flags.writeable:
            raise bad_value(parameter, at, "is written, but the array is read-only", "pass a copy")
        if any(other is not array and np.shares_memory(other, array) for _, other, _ in arrays):
            fix = "pass the same array for both, or separate ones"
            raise bad_value(parameter, at, "is written, and overlaps another argument", fix)
        changed.append((array, data.contents.view(array.dtype.newbyteorder("="))))
    for array, values in changed:
        array[...] = values.reshape(array.shape)
