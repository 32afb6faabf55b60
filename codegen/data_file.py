"""The file beside the source that holds large constants, and that the preparers read."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from xdsl.ir import SSAValue

from ..dialect.diagnostics import Kind, Problem, Severity
from ..dialect.interface import Origin
from ..dialect.kernel import Parameter
from ..dialect.target.hardware import round_up
from .launcher import Launcher
from .support import DATA_TAG_BYTES

NEEDS_DATA_FILE = Kind(
    "needs-data-file", Severity.ERROR, "Source with large constants has no place for its data file."
)

_ALIGNMENT = 64
_MOST_IN_SOURCE = 1 << 20
_ALWAYS_IN_SOURCE = 1 << 12


class DataFile:
    """A tag that ties the file to its source, and then each constant as the kernel reads it."""

    def __init__(self, launchers: Sequence[Launcher], source_name: str) -> None:
        self.name = f"{source_name}.data"
        # Several launchers may run one kernel, whose constants the file then holds once.
        self._constants: dict[SSAValue, Parameter] = {
            each.value: each
            for launcher in launchers
            for each in launcher.supplied
            if each.origin is Origin.CONSTANT
        }
        patterns = ((value, each.pattern) for value, each in self._constants.items())
        sizes = {value: pattern.size for value, pattern in patterns if not pattern.repeats}
        self.offsets: dict[SSAValue, int] = {}
        """Where each constant starts. It is empty if the source holds them all."""
        self.size = DATA_TAG_BYTES
        if sum(sizes.values()) > _MOST_IN_SOURCE:
            for each, size in sizes.items():
                if size > _ALWAYS_IN_SOURCE:
                    self.offsets[each] = round_up(self.size, _ALIGNMENT)
                    self.size = self.offsets[each] + size

    def __bool__(self) -> bool:
        return bool(self.offsets)

    def has_no_place(self, fix: str) -> Problem:
        """The error for source that goes to a stream."""
        message = f"{self.size} bytes of constants go to a data file, and a stream has no folder"
        return NEEDS_DATA_FILE(message, fix)

    def held(self, parameters: Iterable[Parameter]) -> list[Parameter]:
        return [each for each in parameters if each.value in self.offsets]

    @property
    def literal(self) -> str:
        """The name as a C++ string, which is also safe in a comment."""
        name = self.name.encode(errors="surrogateescape")
        escaped = re.sub(rb"[^\w.+-]", lambda found: b"\\%03o" % found[0][0], name)
        return f'"{escaped.decode()}"'

    @cached_property
    def tag(self) -> str:
        """The first bytes: a name, and a digest of the rest."""
        from hashlib import sha256  # Slow to load.

        digest = sha256()
        for piece in self._pieces():
            digest.update(piece)
        return f"xdsl-ascend data {digest.hexdigest()}"[:DATA_TAG_BYTES]

    def contents(self) -> bytes:
        return b"".join([self.tag.encode(), *self._pieces()])

    def _pieces(self) -> list[bytes]:
        pieces, end = list[bytes](), DATA_TAG_BYTES
        for each, offset in self.offsets.items():
            pieces += bytes(offset - end), self._constants[each].constant
            end = offset + len(pieces[-1])
        return pieces
