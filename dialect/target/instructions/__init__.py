"""The descriptions of all instructions."""

from ..instruction import Instruction
from . import (
    control,
    copy_out,
    copy_out_settings,
    loads_to_l0,
    loads_to_l1,
    multiply,
    ndim_copy,
    sync,
    ub_copies,
    ub_copy_settings,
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
    "ndim_copy",
    "sync",
    "ub_copies",
    "ub_copy_settings",
]
