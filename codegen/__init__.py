"""Instruction-level IR to `.asc` text."""

from .source import kernel_source
from .target import AscTarget

__all__ = ["AscTarget", "kernel_source"]
