"""A byte-accurate model of the cores, with every run-time check."""

from .core import Core
from .launch import Machine
from .memory import Address, Array, global_array, on_chip_array

__all__ = ["Address", "Array", "Core", "Machine", "global_array", "on_chip_array"]
