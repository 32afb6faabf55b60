"""The files of `-i` and `-o`, as the arguments of a hand-written kernel."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...dialect.diagnostics import Location, alternatives, refuse
from ...dialect.target.elements import Element
from ...interpreter.host.entry import CParameter, Data
from ..api.arrays import BAD_DATA, MAX_ARRAY_BYTES, portable_dtype
from ..api.hand_written import argument_data, bad_value
from .array_files import array_contents, number_in, read_untyped

_TYPES = {
    name: each
    for each in Element
    if each is not Element.VOID and each.bits != 4
    for name in (each.c_name, each.ir_name, each.dtype_name, each.name.lower())
} | {"u8": Element.UINT8, "uint8": Element.UINT8}
_SHAPE = re.compile(r"(\d{1,12}(?:[x,]\d{1,12})*)(?:[x:](\w+))?")


class Word(NamedTuple):
    """`[NAME=]VALUE[:SHAPE[xTYPE]]`."""

    name: str | None
    value: str
    shape: tuple[int, ...] | None
    type: str | None

    @classmethod
    def parse(cls, text: str) -> "Word":
        match = re.fullmatch(rf"(?:([A-Za-z_]\w*)=)?(.*?)(?::{_SHAPE.pattern})?", text, re.DOTALL)
        assert match
        shape = tuple(map(int, re.split("[x,]", match[3]))) if match[3] else None
        return cls(match[1], match[2], shape, match[4])


class _Output(NamedTuple):
    path: Path
    data: Data
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


class EntryFiles:
    """Numbers go to the scalars in order. Files go to the other parameters: -i's, then -o's."""

    def __init__(self, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        self._inputs, self._outputs = [*map(Word.parse, inputs)], [*map(Word.parse, outputs)]
        self._results: list[_Output] = []

    def arguments(self, parameters: Sequence[CParameter], at: Location) -> list[Data]:
        inputs, outputs = self._assign(parameters, at)
        return [self._data(e, inputs.get(e.name), outputs.get(e.name), at) for e in parameters]

    def contents(self) -> dict[Path, bytes]:
        """What to write to each output, once the kernel has run."""
        return {
            path: array_contents(path, data.contents.view(dtype).reshape(shape))
            for path, data, shape, dtype in self._results
        }

    def _assign(
        self, parameters: Sequence[CParameter], at: Location
    ) -> tuple[dict[str, Word], dict[str, Word]]:
        names = [each.name for each in parameters]
        fix = f"give one after -i or -o for each of {', '.join(names)}, in order or as NAME=VALUE"
        named = {each.name for each in (*self._inputs, *self._outputs)}
        free = [each for each in parameters if each.name not in named]
        inputs, outputs = dict[str, Word](), dict[str, Word]()
        for words, given in ((self._inputs, inputs), (self._outputs, outputs)):
            for word in words:
                is_number = given is inputs and number_in(word.value) is not None
                fits = (each for each in free if _takes_number(each) == is_number)
                if word.name is None and (parameter := next(fits, None)):
                    free.remove(parameter)
                    given[parameter.name] = word
                elif word.name in names and word.name not in given:
                    given[word.name] = word
                else:
                    message = f"no parameter is left for {word.name or word.value}"
                    raise refuse(at, BAD_DATA(message, fix))
        if free:
            raise bad_value(free[0], at, "has no argument", fix)
        return inputs, outputs

    def _data(
        self, parameter: CParameter, source: Word | None, result: Word | None, at: Location
    ) -> Data:
        if source and source.shape:
            raise bad_value(
                parameter, at, "is an input, so its file has its size", "drop the shape"
            )
        if result and not parameter.is_pointer:
            raise bad_value(parameter, at, "is no pointer, so it has no result", "give it after -i")
        value: Any = None
        if source and (value := number_in(source.value)) is None:
            value = _typed(read_untyped(Path(source.value)), parameter, at)
        if result is None:
            return argument_data(parameter, value, at)
        if source and result.shape is None:
            data = argument_data(parameter, value, at)
            self._results.append(_Output(Path(result.value), data, value.shape, value.dtype))
            return data
        shape, dtype = _result_type(parameter, result, at)
        size = math.prod(shape) * dtype.itemsize
        data = argument_data(parameter, value if source else np.zeros(shape, dtype), at)
        if data.contents.size != size:
            message = f"has {data.contents.size} bytes after -i, but {size} after -o"
            raise bad_value(parameter, at, message, "correct the shape, or leave it out")
        data = data._replace(is_written=source is not None)
        self._results.append(_Output(Path(result.value), data, shape, dtype))
        return data


def _takes_number(parameter: CParameter) -> bool:
    return not parameter.is_pointer and (parameter.dtype.kind != "V" or bool(parameter.element))


def _own_dtype(parameter: CParameter) -> np.dtype[Any]:
    if parameter.element and parameter.element.bits != 4:
        return portable_dtype(parameter.element)
    return np.dtype(np.uint8) if parameter.dtype.kind == "V" else parameter.dtype


def _typed(contents: Any, parameter: CParameter, at: Location) -> Any:
    """Raw bytes, and the opaque items as which NumPy saves narrow floats, get the kernel's type."""
    dtype = _own_dtype(parameter)
    if not isinstance(contents, bytes):
        is_opaque = contents.dtype.kind == "V" and contents.itemsize == dtype.itemsize
        return contents.view(dtype) if is_opaque else contents
    if len(contents) % dtype.itemsize:
        message = f"has elements of {dtype.itemsize} bytes, but the file has {len(contents)} bytes"
        raise bad_value(parameter, at, message, "give the files in the order of the parameters")
    return np.frombuffer(contents, dtype)


def _result_type(
    parameter: CParameter, word: Word, at: Location
) -> tuple[tuple[int, ...], np.dtype[Any]]:
    if word.shape is None:
        fix = f"give its shape, and its type if the pointer lacks it: -o {word.value}:64x128xf16"
        raise bad_value(parameter, at, "is an output of unknown size", fix)
    if word.type and word.type not in _TYPES:
        known = alternatives(dict.fromkeys(each.dtype_name for each in _TYPES.values()))
        raise bad_value(parameter, at, f"cannot have the type '{word.type}'", f"use {known}")
    dtype = portable_dtype(_TYPES[word.type]) if word.type else _own_dtype(parameter)
    if not 0 < math.prod(word.shape) * dtype.itemsize <= MAX_ARRAY_BYTES or len(word.shape) > 32:
        fix = f"give a shape of 1 byte to {MAX_ARRAY_BYTES >> 30} GiB"
        raise bad_value(parameter, at, "cannot have this shape", fix)
    return word.shape, dtype
