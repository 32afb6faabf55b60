"""Runs a `.asc` program: the host's C++ compiler builds it, and the machine runs its kernels."""

from .program import run_program
from .toolchain import MAX_SOURCE_BYTES

__all__ = ["MAX_SOURCE_BYTES", "run_program"]
