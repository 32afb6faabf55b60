"""Keeps Python's cycle collector from scanning the IR again and again while that grows."""

import gc
from collections.abc import Generator
from contextlib import contextmanager

OBJECTS_BETWEEN_COLLECTIONS = 200_000
"""Python's default is 700, which suits programs that drop most of what they allocate."""


@contextmanager
def collecting_seldom() -> Generator[None]:
    """The caller's setting comes back. Where uses nest or overlap, the first one restores it."""
    young, *older = gc.get_threshold()
    if not 0 < young < OBJECTS_BETWEEN_COLLECTIONS:
        yield
        return
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS, *older)
    try:
        yield
    finally:
        gc.set_threshold(young, *older)
