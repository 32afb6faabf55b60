"""The model multiplies a tile at a time, which BLAS threads slow tenfold on a busy machine.

It takes those threads for itself instead, and gives each of them whole tiles.
"""

import threading
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController  # pyright: ignore[reportMissingTypeStubs]

_controller: Callable[[], Any] = cache(ThreadpoolController)
_lock, _limit, _runs, _threads = threading.Lock(), ExitStack(), 0, 1


@contextmanager
def one_blas_thread() -> Generator[int]:
    """Limits BLAS to one thread, process-wide, until the last of overlapping runs ends.

    Gives the number of threads that BLAS had.
    """
    global _runs, _threads
    with _lock:
        if not _runs:
            limiter = _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
            _threads = limiter.get_original_num_threads()["blas"] or 1
        _runs += 1
    try:
        yield _threads
    finally:
        with _lock:
            _runs -= 1
            if not _runs:
                _limit.close()
