"""The limits that show only in the middle of the work, in whichever pass meets them first."""

from collections.abc import Generator
from contextlib import contextmanager

from ...dialect import faults
from ...dialect.diagnostics import Location, refuse


@contextmanager
def within_limits(location: Location) -> Generator[None]:
    try:
        yield
    except RecursionError:
        message = "index arithmetic or a call chain is too deep to follow"
        fix = "keep each chain of values that build on one another under 100 steps"
        raise refuse(location, faults.LIMIT(message, fix)) from None
    except OverflowError:
        message = "a size, an offset or an index does not fit 64 bits"
        raise refuse(location, faults.LIMIT(message, "use smaller shapes and numbers")) from None
