"""Instruction-level IR to `.asc` text."""

from .program import program_source
from .source import kernel_source
from .target import AscTarget

__all__ = ["AscTarget", "kernel_source", "program_source"]
