"""Evaluates a linalg function as it was written, on whole NumPy arrays.

It judges the matcher and the copy-out arithmetic, so it uses neither.
"""

from .bounds import Bounds
from .promise import Announced, promised

__all__ = ["Announced", "Bounds", "promised"]
