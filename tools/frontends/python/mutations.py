"""Finds Python objects that a loop or branch of the kernel changes.

Such a body is translated once, whereas the kernel runs it any number of times. So it may change
only objects that it has made itself.
"""

import random
from collections.abc import Iterable, Iterator, Mapping, MutableSequence, Set
from dataclasses import is_dataclass
from types import BuiltinMethodType, CellType, FunctionType, MethodType, ModuleType
from typing import Any, cast

from ....dialect.builder.trace import misuse
from ....dialect.diagnostics import CompileError, Location, Note
from .source import NOT_TRANSLATED, is_library

_ATOMS = (int, float, str, bytes, range, type(None))
_MAX_COMPARED_BYTES = 1 << 16
"""A larger array is watched only for assignments to its elements."""


def _contents(value: Any) -> list[Any]:
    """What it holds directly. It has changed if these have."""
    if isinstance(value, Mapping):
        return [part for item in cast(Mapping[Any, Any], value).items() for part in item]
    if isinstance(value, MutableSequence | Set | tuple):
        return list(cast(Iterable[Any], value))
    if isinstance(value, MethodType | BuiltinMethodType):
        return [value.__self__]
    if isinstance(value, FunctionType):
        defaults = *(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()
        return [] if is_library(value) else [*defaults, *(value.__closure__ or ())]
    if isinstance(value, CellType):
        return [] if value == CellType() else [value.cell_contents]
    if hasattr(value, "nbytes") and not isinstance(value, ModuleType | type):
        return [value.tobytes()] if value.nbytes <= _MAX_COMPARED_BYTES else []
    if isinstance(value, ModuleType) and not _is_the_users(value):
        return []
    if isinstance(value, ModuleType | type):
        return [each for name, each in vars(value).items() if not name.startswith("_")]
    slots = (getattr(value, each, None) for each in getattr(value, "__slots__", ()))
    return [
        *getattr(value, "__dict__", {}).values(),
        *slots,
        *[type(value)] * (not is_dataclass(value)),
    ]


def _is_the_users(module: ModuleType) -> bool:
    package, file = module.__name__.partition(".")[0], str(getattr(module, "__file__", ""))
    return package not in NOT_TRANSLATED and "-packages" not in file


def _is_same(before: list[Any], after: list[Any]) -> bool:
    return len(before) == len(after) and all(
        old is new or (isinstance(old, _ATOMS) and type(old) is type(new) and old == new)
        for old, new in zip(before, after, strict=True)
    )


def _is_stateful(value: object) -> bool:
    """Whether using it changes it, in a way that its contents do not show."""
    is_numpy_random = type(value).__module__.startswith("numpy.random")
    return isinstance(value, Iterator | random.Random) or is_numpy_random


class Watch:
    """The objects that existed when a loop or branch of the kernel began."""

    def __init__(self, values: Iterable[object], origin: Location) -> None:
        self._origin = origin
        self._objects: dict[int, tuple[object, list[Any]]] = {}
        self.add(values)

    def add(self, values: Iterable[object]) -> None:
        pending = list(values)
        while pending:
            value = pending.pop()
            is_ours = type(value).__module__.startswith(("logging", "xdsl.", "xdsl_ascend."))
            if not (isinstance(value, _ATOMS) or is_ours or id(value) in self._objects):
                self._objects[id(value)] = value, (contents := _contents(value))
                pending += contents

    def require_unchanged(self) -> None:
        for value, before in self._objects.values():
            if not _is_same(before, _contents(value)):
                raise self._refusal(value)

    def require_own(self, value: object) -> None:
        """For an object that is about to be changed."""
        if id(value) in self._objects:
            raise self._refusal(value)

    def require_no_outer_state(self, values: Iterable[object]) -> None:
        """For the objects that a call or a loop is about to use."""
        for each in filter(_is_stateful, values):
            if not isinstance(each, Iterator):
                raise self._refusal(each)
            self.require_own(cast(object, each))

    def _refusal(self, value: object) -> CompileError:
        return misuse(
            f"this changes a Python {type(value).__name__} inside a loop or branch of the kernel",
            "keep what changes in an integer variable, or unroll the loop with Python's range",
            Note(self._origin, "it runs here, at run time"),
        )
