"""Long hexadecimal strings, which may be nearly all of a file: found and decoded in place."""

import re
from io import BytesIO

from xdsl.utils.lexer import Position, Span, Token
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRToken, MLIRTokenKind

_START = re.compile(r'"(?:0x)?[0-9a-fA-F]{256}')
_PIECE = 1 << 22


def _closing_quote(text: str, start: int) -> int | None:
    """Where a string ends, if it has no escape. `str.find` is far faster than a pattern."""
    end = text.find('"', start)
    return end if end >= 0 and all(text.find(x, start, end) < 0 for x in "\n\\\v\f") else None


def abridged(text: str) -> str:
    """The text with only the start of each long hexadecimal string. Lines keep their numbers."""
    pieces: list[str] = []
    kept = position = 0
    while found := _START.search(text, position):
        position = found.end()
        if (end := _closing_quote(text, position)) is not None:
            pieces.append(text[kept:position])
            kept, position = end, end + 1
    return "".join([*pieces, text[kept:]])


def decoded(text: str, start: int, end: int) -> bytes:
    """`bytes.fromhex(text[start:end])` with no copy of the digits."""
    data = BytesIO()
    for at in range(start, end, _PIECE):
        data.write(bytes.fromhex(text[at : min(at + _PIECE, end)]))
    return data.getvalue()


class HexadecimalLexer(MLIRLexer):
    """xDSL's lexer copies each string four times."""

    def _lex_string_literal(self, start_pos: Position) -> MLIRToken:
        found = _START.match(self.input.content, start_pos)
        if not (end := found and _closing_quote(self.input.content, found.end())):
            return super()._lex_string_literal(start_pos)
        self.pos = end + 1
        return Token(MLIRTokenKind.STRING_LIT, Span(start_pos, self.pos, self.input))
