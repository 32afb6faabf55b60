"""Gives a kernel its arguments in place of a `main`; include/asc_host/entry.h is the other end."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...dialect.diagnostics import Location, refuse
from ...dialect.target.elements import Element
from ..machine import Array
from ..machine.memory import Bytes, Memory
from .acl import ACL_MISUSE, Acl, Misuse
from .rewrite import KernelHead

_ELEMENTS = {each.c_name: each for each in Element if each is not Element.VOID}


class CParameter(NamedTuple):
    """A kernel's parameter, as the C++ compiler sees it."""

    name: str
    is_pointer: bool
    element: Element | None
    """The type of the value or of what it points to, if that is one of the C API's."""
    dtype: np.dtype[Any]
    """The same type in NumPy. It is opaque for a struct, and for `void`."""


class Data(NamedTuple):
    """The bytes of one argument. Those behind a pointer are updated when the kernel has run."""

    contents: Bytes
    is_written: bool = True
    """Whether the bytes have values before the kernel runs."""


class Entry:
    """A call of a kernel. Each public method with an `at` answers the request of that name."""

    def __init__(
        self,
        kernel: str | None,
        blocks: int | None,
        arguments: Callable[[Sequence[CParameter], Location], Sequence[Data]],
    ) -> None:
        """`arguments` gives one `Data` for each parameter, the same one where two are aliases."""
        self.kernel, self.blocks, self._arguments = kernel, blocks, arguments
        self._parameters: list[CParameter] = []
        self._addresses: list[int] = []
        self._arrays: list[tuple[Data, Array, Memory]] = []

    def connect(self, acl: Acl, head: KernelHead) -> None:
        self._acl, self._head = acl, head

    def parameter(self, at: Location, is_pointer: int, element: str, kind: str, size: int) -> None:
        index, names = len(self._parameters), self._head.parameters
        name = names[index] if index < len(names) else str(index)
        dtype = np.dtype(f"{kind}{size}")
        self._parameters.append(CParameter(name, bool(is_pointer), _ELEMENTS.get(element), dtype))

    def bind(self, at: Location) -> int:
        placed: dict[int, int] = {}
        for data in self._arguments(self._parameters, at):
            if id(data) not in placed:
                placed[id(data)] = self._place(data, at) if data.contents.size else 0
            self._addresses.append(placed[id(data)])
        return 1 if self.blocks is None else self.blocks

    def next_value(self, at: Location) -> int:
        return self._addresses.pop(0)

    def collect(self) -> list[tuple[Array, int]]:
        """Copies the results back. Gives each array that has unwritten bytes, and their count."""
        gaps: list[tuple[Array, int]] = []
        for data, array, memory in self._arrays:
            data.contents[...] = memory.data
            if array.unwritten(0, array.size):
                gaps.append((array, int(np.count_nonzero(memory.stale))))
            elif self._lacks_a_block(array.size, memory.written_end):
                gaps.append((array, array.size - memory.written_end))
        return gaps

    def _lacks_a_block(self, size: int, written_end: int) -> bool:
        """Whether an array that came with values has room at its end for another block's share."""
        blocks = self.blocks or 1
        return self._head.needs_blocks and 0 < written_end * (blocks + 1) <= size * blocks

    def _place(self, data: Data, at: Location) -> int:
        try:
            address, array = self._acl.allocate(at, data.contents.size)
        except Misuse as misuse:
            raise refuse(at, ACL_MISUSE(*misuse.args)) from None
        assert array.memory
        array.memory.data[...] = data.contents
        if data.is_written:
            array.mark_written(0, array.size)
        self._arrays.append((data, array, array.memory))
        return address
