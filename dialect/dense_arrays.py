"""`array<i32: ...>` attributes, whose few short values xDSL would convert at every use."""

import struct
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, cast

from xdsl.dialects.builtin import DenseArrayBase, IntegerType
from xdsl.ir import Attribute

_REMEMBERED = 1 << 12


def integers_of(array: Attribute) -> tuple[int, ...]:
    """The entries of a `DenseArrayBase` of integers."""
    dense = cast(Any, array)
    return unpacked(dense.data.data, dense.elt_type.format)


def integer_array(type_: IntegerType, entries: Iterable[int]) -> Attribute:
    return _packed(type_, tuple(entries))


@lru_cache(_REMEMBERED)
def unpacked(data: bytes, code: str) -> tuple[int, ...]:
    """The numbers in `data`, which each have the `struct` format `code`."""
    return tuple(each for (each,) in struct.iter_unpack(code, data))


@lru_cache(_REMEMBERED)
def _packed(type_: IntegerType, entries: tuple[int, ...]) -> Attribute:
    return DenseArrayBase.from_list(type_, entries)
