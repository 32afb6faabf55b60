"""Operands and checks that several instructions share."""

from enum import IntEnum
from typing import Any

from ... import faults
from ...diagnostics import Problem
from ..effects import Axis, collides
from ..elements import of_width
from ..instruction import Instruction, rule
from ..operands import choice

MOVABLE = of_width(8, 16, 32)
"""The element types that most copies take."""


class UnitFlag(IntEnum):
    """Wait until each L0C fractal is empty (mmad) or full (copy); `ENABLE_UPDATE` then flips it."""

    DISABLE = 0
    ENABLE_KEEP = 2
    ENABLE_UPDATE = 3


class LoadCache(IntEnum):
    """A hint to the L2 cache. It changes no value."""

    NORMAL_FIRST_VICTIM = 0
    NORMAL_LAST_VICTIM = 1
    NORMAL_PERSISTENT = 2
    NOTALLOC_KEEP = 4


class StoreCache(IntEnum):
    """A hint to the L2 cache. It changes no value."""

    NORMAL_FIRST_VICTIM = 0
    NORMAL_LAST_VICTIM = 1
    NORMAL_PERSISTENT = 2
    NOTALLOC_CLEAN = 4


def unit_flag() -> Any:
    return choice(UnitFlag, "uint8_t", "asc_unit_flag_mode", default=UnitFlag.DISABLE)


def load_cache() -> Any:
    default = LoadCache.NORMAL_FIRST_VICTIM
    return choice(LoadCache, "uint8_t", "asc_load_l2_cache_mode", default=default)


def store_cache() -> Any:
    default = StoreCache.NORMAL_FIRST_VICTIM
    return choice(StoreCache, "uint8_t", "asc_store_l2_cache_mode", default=default)


def multiple_of(step: int, name: str, value: int, case: str = "") -> Problem | None:
    if value % step == 0:
        return None
    message = f"{name} must be a multiple of {step}{case and ' ' + case}, got {value}"
    return faults.ILLEGAL_OPERANDS(message, f"round {name} up, and size the arrays for that")


def disjoint(strides: str, run: int, *axes: Axis) -> Problem | None:
    if not collides(run, *axes):
        return None
    return faults.SELF_OVERLAP(
        "two pieces of this copy land on the same address, and the winner is undefined",
        f"make {strides} at least as large as what it steps over",
    )


class SameElements(Instruction, family=True):
    """A copy whose two pointers have one element type."""

    @rule
    def same_elements(self) -> Problem | None:
        dst, src = (getattr(self, each.name).element for each in self.pointers)
        if dst is src:
            return None
        message = f"dst holds {dst} and src {src}, but this copy converts nothing"
        return faults.WRONG_TYPE(message, "give both the same element type")
