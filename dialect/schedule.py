"""A matmul's schedule: how it is cut into tiles, and how the cores share those."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, NamedTuple, SupportsIndex, cast, get_args

from .diagnostics import choose_from

Order = Literal["rows", "columns", "bands", "blocks"]
Resident = Literal["a", "b", "none"]
Pair = tuple[int, int]
"""Rows and columns."""

UNCUT = (1, 1)
"""The `tail_split` that leaves every tile whole."""
MAX_BUFFERS = 8
"""The most slots that one tile can rotate through."""
MAX_SLICES = 8
"""The most slices of a split K. A vector core holds a tile of partial sums for each."""
_OPTIONAL = ("k_l1_a", "k_scales", "k_split", "workspace", "unit_flag", "block")
"""A complete schedule may leave these out."""
_LIMITS = dict.fromkeys(("l1_buffers", "l0_buffers", "accumulators"), MAX_BUFFERS) | {
    "k_split": MAX_SLICES
}


@dataclass(frozen=True, kw_only=True, repr=False)
class Schedule:
    """The choices that tile a matmul. Sizes are in elements.

    A field that is given is pinned, and `ascend-schedule` chooses the others.
    """

    tile: Pair | None = None
    """The rows and columns of one accumulator."""
    k_l0: int | None = None
    """How much of K one multiply takes. The last of a load takes what is left."""
    k_l1: int | None = None
    """How much of K one load to L1 takes."""
    k_l1_a: int | None = None
    """How much of K one load of A takes, if more. It is rounded up to whole `k_l1`."""
    k_scales: int | None = None
    """For how much of K one load to L1 takes MX scales. It is rounded up to whole `k_l1`."""
    k_split: int | None = None
    """Into how many slices K is cut, for different cores. More than one needs a workspace."""
    workspace: bool | None = None
    """Whether the search may split K. By default it may where the caller has a workspace anyway."""
    l1_buffers: int | None = None
    l0_buffers: int | None = None
    accumulators: int | None = None
    unit_flag: bool | None = None
    """By default, one accumulator has it wherever it can."""
    order: Order | None = None
    band: int | None = None
    """Implies "bands": rows of tiles in one. The row varies fastest; odd bands run backwards."""
    block: Pair | None = None
    """Implies "blocks": the rows and columns of the regions that the cores take whole."""
    tail_split: Pair | None = None
    """Into how many rows and columns each tile of a last, partial round is cut."""
    resident: Resident | None = None
    """The operand that each core loads whole, once."""
    through_ub: bool | None = None
    """The vector cores store the result, which makes the kernel a mixed one."""
    cores: int | None = None
    serial: bool = False
    """No load overlaps a multiply. It is there to measure what overlap gains."""

    @classmethod
    def parse(cls, text: str) -> "Schedule":
        """Reads the command line's form, which `str` gives: `tile=128x256,unit_flag=false`."""
        names, values = [each.name for each in fields(cls)], dict[str, Any]()
        for setting in text.split(",") if text else ():
            name, _, word = map(str.strip, setting.partition("="))
            if name not in names:
                raise ValueError(f"a schedule has no {name!r}; {choose_from(name, names)}")
            if name in values:
                raise ValueError(f"{name} is given twice; keep one")
            values[name] = {"true": True, "false": False}.get(word.lower(), word)
            if re.fullmatch(r"[0-9]{1,10}(x[0-9]{1,10})?", word):
                values[name] = tuple(map(int, word.split("x"))) if "x" in word else int(word)
        return cls(**values)

    def __post_init__(self) -> None:
        for name, value in self.pins.items():
            object.__setattr__(self, name, _checked(name, value))
        for name, order in (("band", "bands"), ("block", "blocks")):
            if getattr(self, name) and self.order not in (None, order):
                message = f"{name} is for the order '{order}', not '{self.order}'"
                raise ValueError(f"{message}; leave one of them out")
            if getattr(self, name):
                object.__setattr__(self, "order", order)
        if self.order == "blocks" and not self.block:
            raise ValueError("the order 'blocks' needs their size; give block, as rows and columns")
        if self.order == "blocks" and self.tail_split not in (None, UNCUT):
            raise ValueError("the order 'blocks' has no last round to split; leave tail_split out")
        if self.workspace is False and (self.k_split or 1) > 1:
            raise ValueError("a split K needs a workspace; leave workspace or k_split out")
        if self.k_l1_a and self.resident == "a":
            raise ValueError("a resident A is loaded whole; leave k_l1_a or resident out")
        if self.k_l0 and self.k_l1 and self.k_l0 > self.k_l1:
            message = f"k_l0 is {self.k_l0}, but a load brings only k_l1 = {self.k_l1}"
            raise ValueError(f"{message}; make k_l1 a multiple of k_l0")

    @property
    def pins(self) -> dict[str, Any]:
        """The fields that are given, by name."""
        given = ((each, getattr(self, each.name)) for each in fields(self))
        return {each.name: value for each, value in given if value is not each.default}

    @property
    def open_fields(self) -> list[str]:
        """The fields that have to be chosen before the matmul can be tiled."""
        optional = (*_OPTIONAL, *["band"] * (self.order != "bands"))
        names = (each.name for each in fields(self) if each.name not in optional)
        return [name for name in names if getattr(self, name) is None]

    def complete(self) -> "CompleteSchedule":
        """Needs a schedule with no `open_fields`."""
        return CompleteSchedule(**vars(self))

    def __str__(self) -> str:
        return ",".join(f"{name}={spelled(value)}" for name, value in self.pins.items())

    def __repr__(self) -> str:
        return f"Schedule({', '.join(f'{name}={value!r}' for name, value in self.pins.items())})"


class CompleteSchedule(NamedTuple):
    """The typed view of a `Schedule` with no open fields.

    It checks nothing, so the search can make and hash thousands cheaply.
    """

    tile: Pair
    k_l0: int
    k_l1: int
    l1_buffers: int
    l0_buffers: int
    accumulators: int
    unit_flag: bool | None
    order: Order
    band: int | None
    block: Pair | None
    tail_split: Pair
    resident: Resident
    through_ub: bool
    cores: int
    serial: bool
    k_l1_a: int | None = None
    k_scales: int | None = None
    k_split: int | None = None
    workspace: bool | None = None

    @property
    def slices(self) -> int:
        return self.k_split or 1

    def as_pins(self) -> Schedule:
        return Schedule(**self._asdict())


def spelled(value: object) -> str:
    """A field's value as the command line and the IR write it."""
    return "{}x{}".format(*cast(Pair, value)) if isinstance(value, tuple) else str(value).lower()


def _checked(name: str, value: Any) -> object:
    """The value in plain Python types."""
    if words := {"order": get_args(Order), "resident": get_args(Resident)}.get(name):
        if isinstance(value, str) and value in words:
            return value
        fix = choose_from(str(value), words)
    elif name in ("unit_flag", "through_ub", "serial", "workspace"):
        if isinstance(value, bool):
            return value
        fix = "give true or false"
    elif name in ("tile", "block", "tail_split"):
        items = cast(Sequence[object], value) if isinstance(value, tuple | list) else ()
        if len(pair := tuple(map(_count, items))) == 2 and all(pair):
            return pair
        fix = "give two positive integers, for the rows and the columns"
    elif most := _LIMITS.get(name):
        if 0 < _count(value) <= most:
            return _count(value)
        fix = f"give an integer in [1, {most}]"
    elif _count(value):
        return _count(value)
    else:
        fix = "give a positive integer"
    raise ValueError(f"{name} cannot be {value!r}; {fix}")


def _count(value: object) -> int:
    """0 for anything but a positive integer."""
    if isinstance(value, bool) or not isinstance(value, SupportsIndex):
        return 0
    return max(0, operator.index(value))
