"""The attributes of `ascend.matmul`: its schedule, and the tiling of its source program."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from xdsl.ir import Data
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from ..diagnostics import choose_from
from ..schedule import Schedule, spelled


@irdl_attr_definition
class ScheduleAttr(Data[Schedule]):
    """Such as `#ascend.schedule<tile = 128x256, order = rows>`, with the fields of `Schedule`.

    It holds pins before `ascend-schedule`, and every choice after it.
    """

    name = "ascend.schedule"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Schedule:
        start, settings = parser.pos, _parse_settings(parser)
        try:
            return Schedule.parse(",".join(f"{name}={word}" for name, word in settings.items()))
        except ValueError as error:
            parser.raise_error(str(error), start)

    def print_parameter(self, printer: Printer) -> None:
        _print_settings(printer, self.data.pins)


class SourceTiling(NamedTuple):
    """The tile sizes and loop order of a source that is tiled already. `None` is an uncut axis."""

    m: int | None = None
    n: int | None = None
    k: int | None = None
    rows_outermost: bool = True
    k_innermost: bool = True


@irdl_attr_definition
class SourceTilingAttr(Data[SourceTiling]):
    """Such as `#ascend.source_tiling<m = 64, k = 128, rows_outermost = false>`.

    Unlike a pin it is a preference: `ascend-schedule` keeps what fits, and remarks on the rest.
    """

    name = "ascend.source_tiling"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> SourceTiling:
        start, values = parser.pos, dict[str, Any]()
        for name, word in _parse_settings(parser).items():
            if name not in SourceTiling._fields:
                advice = choose_from(name, SourceTiling._fields)
                parser.raise_error(f"a source tiling has no '{name}'; {advice}", start)
            is_size = name in ("m", "n", "k")
            if not re.fullmatch("[1-9][0-9]*" if is_size else "true|false", word):
                wanted = "a positive integer" if is_size else "true or false"
                parser.raise_error(f"{name} cannot be {word}; give {wanted}", start)
            values[name] = int(word) if is_size else word == "true"
        return SourceTiling(**values)

    def print_parameter(self, printer: Printer) -> None:
        fields = zip(SourceTiling._fields, self.data, SourceTiling(), strict=True)
        _print_settings(printer, {name: value for name, value, usual in fields if value != usual})


def _parse_settings(parser: AttrParser) -> dict[str, str]:
    """Parses `<name = word, ...>`, where a word is a keyword, an integer, or a pair like 64x32."""
    settings: dict[str, str] = {}

    def parse_setting() -> None:
        start, name = parser.pos, parser.parse_identifier()
        if name in settings:
            parser.raise_error(f"{name} is given twice; keep one", start)
        parser.parse_punctuation("=")
        number = parser.parse_optional_integer(allow_boolean=False)
        # The lexer reads 64x32 as the integer 64 and the identifier x32.
        rest = parser.parse_identifier() if number is None else parser.parse_optional_identifier()
        settings[name] = f"{'' if number is None else number}{rest or ''}"

    parser.parse_comma_separated_list(parser.Delimiter.ANGLE, parse_setting)
    return settings


def _print_settings(printer: Printer, settings: Mapping[str, object]) -> None:
    listed = ", ".join(f"{name} = {spelled(value)}" for name, value in settings.items())
    printer.print_string(f"<{listed}>")
