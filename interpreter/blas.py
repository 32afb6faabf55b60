"""The model multiplies a tile at a time. On a busy machine, BLAS threads slow that tenfold."""

import threading
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController  # pyright: ignore[reportMissingTypeStubs]

_controller: Callable[[], Any] = cache(ThreadpoolController)
_lock, _limit, _runs = threading.Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Generator[None]:
    """Limits BLAS to one thread, process-wide, until the last of overlapping runs ends."""
    global _runs
    with _lock:
        if not _runs:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _runs += 1
    try:
        yield
    finally:
        with _lock:
            _runs -= 1
            if not _runs:
                _limit.close()
