"""Runs a `.asc` program: the host's C++ compiler builds it, and the machine runs its kernels."""

from .program import run_program

__all__ = ["run_program"]
