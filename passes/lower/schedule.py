"""How a product is cut into tiles, and how those are dealt to the cores."""

import re
from dataclasses import dataclass, fields
from typing import Any, Literal, cast, get_args

from ...dialect.diagnostics import choose_from

Order = Literal["rows", "columns", "bands", "blocks"]


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """What is given is pinned, and the search chooses the rest. Sizes are in elements."""

    tile: tuple[int, int] | None = None
    """The rows and columns of one accumulator."""
    k_l0: int | None = None
    """How much of K one multiply takes."""
    k_l1: int | None = None
    """How much of K one load to L1 takes."""
    l1_buffers: int | None = None
    l0_buffers: int | None = None
    accumulators: int | None = None
    unit_flag: bool | None = None
    """By default, one accumulator has it wherever it can."""
    order: Order | None = None
    band: int | None = None
    """With "bands": rows of tiles in one. The row varies fastest, and odd bands run backwards."""
    block: tuple[int, int] | None = None
    """With "blocks": the rows and columns of the regions that the cores take whole."""
    tail_split: tuple[int, int] | None = None
    """Into how many rows and columns each tile of a last, partial round is cut."""
    resident: Literal["a", "b", "none"] | None = None
    """The operand that each core loads whole, once."""
    cores: int | None = None
    serial: bool = False
    """No load overlaps a multiply. It is there to measure what overlap gains."""

    @classmethod
    def parse(cls, text: str) -> "Schedule":
        """From the command line's form: `tile=128x256,unit_flag=false`."""
        names, values = [each.name for each in fields(cls)], dict[str, Any]()
        for name, _, word in (each.strip().partition("=") for each in text.split(",")):
            if name not in names:
                raise ValueError(f"a schedule has no '{name}'; {choose_from(name, names)}")
            values[name] = {"true": True, "false": False}.get(word, word)
            if re.fullmatch(r"[0-9]{1,10}(x[0-9]{1,10})?", word):
                values[name] = tuple(map(int, word.split("x"))) if "x" in word else int(word)
        return cls(**values)

    def __post_init__(self) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) is not None and (
                fix := _advice(field.name, value)
            ):
                raise ValueError(f"{field.name} cannot be {value!r}; {fix}")


def _advice(name: str, value: Any) -> str:
    def is_count(each: object) -> bool:
        return type(each) is int and each > 0

    if words := {"order": get_args(Order), "resident": ("a", "b", "none")}.get(name):
        return "" if value in words else choose_from(str(value), words)
    if name in ("unit_flag", "serial"):
        return "" if isinstance(value, bool) else "give true or false"
    if name in ("tile", "block", "tail_split"):
        pair = cast(tuple[object, ...], value) if isinstance(value, tuple) else ()
        return "" if len(pair) == 2 and all(map(is_count, pair)) else "give two positive integers"
    return "" if is_count(value) else "give a positive integer"
