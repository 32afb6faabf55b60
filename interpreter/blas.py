"""The model multiplies a tile at a time, which BLAS threads slow tenfold on a busy machine.

It takes those threads for itself instead, and gives each of them whole tiles.
"""

import threading
from collections.abc import Callable, Generator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController  # pyright: ignore[reportMissingTypeStubs]

_controller: Callable[[], Any] = cache(ThreadpoolController)
_lock, _runs = threading.Lock(), 0
_outermost: Any = None
"""The limit of the first of overlapping runs, which knows what BLAS had before."""


def limit_blas() -> Any:
    """Gives BLAS one thread until the result is left as a context.

    Some libraries keep the limit for each thread, so a worker calls this as it starts.
    """
    limit = _controller().limit(limits=1, user_api="blas")
    # threadpoolctl lets no other thread change the limit until this one has left a context.
    with _controller().limit(limits=1, user_api="blas"):
        return limit


@contextmanager
def one_blas_thread() -> Generator[int]:
    """Limits BLAS to one thread until the last of overlapping runs ends. Gives how many it had."""
    global _runs, _outermost
    with _lock:
        if not _runs:
            _outermost = limit_blas()
        _runs += 1
    try:
        yield _outermost.get_original_num_threads()["blas"] or 1
    finally:
        with _lock:
            _runs -= 1
            if not _runs:
                with _outermost:
                    pass
