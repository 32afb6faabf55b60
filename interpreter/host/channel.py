"""The machine's end of the channel to a running program; runtime.cpp is the other."""

import os
import struct
from collections.abc import Generator
from enum import IntEnum
from functools import cache
from typing import IO, Any, NamedTuple

from ...dialect.diagnostics import Location
from ...dialect.target.hardware import Space
from ...dialect.target.quant import float_from_bits

_HEADER = struct.Struct("=IIII3q")
_ENTRY = struct.Struct("=IIq")
_ANSWER = struct.Struct("=Q")

_TEXT, _INSTRUCTION = 0, 1


class _Type(IntEnum):
    INTEGER = 0
    FLOAT_BITS = 1
    TEXT = 2
    ADDRESS = 3


class PointerField(NamedTuple):
    slot: int
    """Which of the message's addresses is its value."""
    space: Space
    """The memory that the C function asks for."""
    element: str


Message = tuple[bool, Location, bytes, list[int]]
"""Whether it is an instruction rather than a request, its place, its body and its addresses."""


class Channel:
    def __init__(self, incoming: IO[bytes], answers: int) -> None:
        self._incoming, self._answers = incoming, answers
        self._texts: list[str] = []

    def messages(self) -> Generator[Message]:
        read, texts = self._incoming.read, self._texts

        @cache
        def location(file: int, line: int) -> Location:
            return Location(texts[file], line)

        while len(header := read(_HEADER.size)) == _HEADER.size:
            kind, size, file, line, *addresses = _HEADER.unpack(header)
            if len(body := read(size)) < size:
                return
            if kind == _TEXT:
                texts.append(os.fsdecode(body))
            else:
                yield kind == _INSTRUCTION, location(file, line), body, addresses

    def decode(self, body: bytes) -> tuple[str, dict[str, Any]]:
        """The name of the instruction or request, and its values by name."""
        texts = self._texts
        entries: list[tuple[int, int, int]] = list(_ENTRY.iter_unpack(body))
        values: dict[str, Any] = {}
        slot = 0
        for name, kind, value in entries[1:]:
            if kind == _Type.FLOAT_BITS:
                value = float_from_bits(value)
            elif kind == _Type.TEXT:
                value = texts[value]
            elif kind == _Type.ADDRESS:
                value = PointerField(slot, Space[texts[value >> 32]], texts[value & 0xFFFFFFFF])
                slot += 1
            values[texts[name]] = value
        return texts[entries[0][0]], values

    def answer(self, value: int) -> None:
        os.write(self._answers, _ANSWER.pack(value % 2**64))
