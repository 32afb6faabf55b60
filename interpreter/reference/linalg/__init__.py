"""Evaluates a linalg function as it was written, on whole NumPy arrays.

It judges the matcher and the copy-out arithmetic, so it uses neither.
"""

from ..enclosures import Enclosure
from .evaluate import Aborted
from .promise import Announced, is_unbounded, promised

__all__ = ["Aborted", "Announced", "Enclosure", "is_unbounded", "promised"]
