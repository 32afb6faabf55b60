"""Lays out C++ text: indentation, blank lines and line breaks."""

import textwrap
from collections.abc import Generator, Sequence
from contextlib import contextmanager

WIDTH = 120
_STEP = "    "


class Writer:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self._indent = ""

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in self._lines)

    def line(self, text: str) -> None:
        """Writes one statement. Any space may become a line break, so no string may hold one."""
        self._fill(text, self._indent, self._indent + _STEP)

    def comment(self, text: str, hang: int = 0) -> None:
        """Writes a comment. No line break, backslash or trigraph in a user's text escapes it."""
        if not text.isprintable():
            text = "".join(each if each.isprintable() else " " for each in text)
        text, start = text.replace("\\", " ").replace("??/", "?? /"), f"{self._indent}// "
        if text:
            self._fill(text, start, start + " " * hang)
        else:
            self._lines.append(start.rstrip())

    def table(self, rows: Sequence[tuple[str, str]]) -> None:
        """Writes a comment in two columns."""
        width = max((len(name) for name, _ in rows), default=0)
        for name, meaning in rows:
            self.comment(f"  {name:{width}}  {meaning}", hang=width + 4)

    def _fill(self, text: str, first: str, rest: str) -> None:
        if len(first) + len(text) <= WIDTH:
            self._lines.append(first + text)
            return
        self._lines += textwrap.wrap(
            text,
            WIDTH,
            initial_indent=first,
            subsequent_indent=rest,
            break_long_words=False,
            break_on_hyphens=False,
        )

    def listing(self, opening: str, items: Sequence[str], closing: str) -> None:
        """Writes a call or a signature, broken between its items."""
        pieces = [f"{each}," for each in items[:-1]] + ["".join(items[-1:]) + closing]
        indent, line, gap = self._indent, opening, ""
        for piece in pieces:
            if len(indent + line + gap + piece) > WIDTH:
                self._fill(line, indent, self._indent + _STEP)
                indent, line, gap = self._indent + _STEP, "", ""
            line, gap = line + gap + piece, " "
        self._fill(line, indent, self._indent + _STEP)

    @contextmanager
    def preceded_by(self, heading: "Writer") -> Generator[None]:
        """Puts what `heading` holds at the end of the block before what the block has written."""
        start = len(self._lines)
        yield
        self._lines[start:start] = heading._lines

    def blank(self) -> None:
        if self._lines and self._lines[-1] and not self._lines[-1].endswith("{"):
            self._lines.append("")

    @contextmanager
    def indented(self) -> Generator[None]:
        outer, self._indent = self._indent, self._indent + _STEP
        yield
        self._indent = outer
        if not self._lines[-1]:
            self._lines.pop()

    @contextmanager
    def braces(self, opening: str = "") -> Generator[None]:
        self.line(f"{opening} {{".lstrip())
        with self.indented():
            yield
        self.line("}")
