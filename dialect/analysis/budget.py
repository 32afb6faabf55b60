"""A limit on the solver's work. It counts rows, not time, so it is the same on every machine."""

from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar

_rows_left = ContextVar[list[int]]("rows_left")


class OutOfBudget(Exception):
    """The solver has handled as many rows as the innermost `budget` allows."""


@contextmanager
def budget(rows: int) -> Generator[None]:
    token = _rows_left.set([rows])
    try:
        yield
    finally:
        _rows_left.reset(token)


def spend(rows: int) -> None:
    """Outside every `budget`, work is free."""
    if (left := _rows_left.get(None)) is not None:
        left[0] -= rows
        if left[0] < 0:
            raise OutOfBudget
