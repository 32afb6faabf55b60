"""The descriptions of all instructions."""

from ..instruction import Instruction
from . import (
    control,
    copy_out,
    copy_out_settings,
    loads_to_l0,
    loads_to_l1,
    multiply,
    sync,
    ub_copies,
)

INSTRUCTIONS = Instruction.by_name

__all__ = [
    "INSTRUCTIONS",
    "control",
    "copy_out",
    "copy_out_settings",
    "loads_to_l0",
    "loads_to_l1",
    "multiply",
    "sync",
    "ub_copies",
]
