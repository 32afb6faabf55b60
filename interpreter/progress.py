"""One line on a terminal's standard error that shows how far a long run has come."""

import sys
import threading
import time
from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, cast

PATIENCE = 2.0
"""Seconds before anything is shown."""
_INTERVAL = 0.2


@dataclass(eq=False)
class Stage:
    """A stage of the work. The worker updates its counts, and the display's thread reads them."""

    label: str
    blocks: int = 0
    """The number of blocks if the stage is a launch, and otherwise 0."""
    blocks_done: int = 0
    transfers: int = 0


class _Display:
    def __init__(self) -> None:
        self._stages: list[Stage] = []
        self._bar: Any = None
        self._started, self._lock = time.monotonic(), threading.Lock()
        self._is_over = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def enter(self, stage: Stage) -> None:
        with self._lock:
            self._stages.append(stage)

    def leave(self, stage: Stage) -> None:
        with self._lock:
            self._stages.remove(stage)
            if not self._stages:
                self._erase()

    def close(self) -> None:
        self._is_over.set()
        self._thread.join()
        self._erase()

    def _follow(self) -> None:
        if self._is_over.wait(PATIENCE):
            return
        from tqdm import tqdm  # Slow to load, and most runs are over by now.

        class Bar(tqdm):  # pyright: ignore[reportMissingTypeArgument]
            monitor_interval = 0  # Else it leaves a thread of its own running.

        # Its default lock is shared between processes, which can start a helper process.
        cast(Any, Bar).set_lock(threading.RLock())
        while not self._is_over.is_set():
            with self._lock:
                if self._stages:
                    if self._bar is None:
                        self._bar = Bar(leave=False, dynamic_ncols=True, bar_format="{desc}")
                    self._draw(tqdm.format_interval(time.monotonic() - self._started))
            self._is_over.wait(_INTERVAL)

    def _draw(self, elapsed: str) -> None:
        bar, stage = self._bar, self._stages[-1]
        labels = ": ".join(each.label for each in self._stages)
        bar.desc, bar.n, bar.total = f"[{elapsed}] {labels}", stage.blocks_done, stage.blocks
        counts = f" |{{bar:20}}| {{n}}/{{total}} blocks, {stage.transfers} copies and multiplies"
        bar.bar_format = "{desc}" + (counts if stage.blocks else "")
        bar.refresh()

    def _erase(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


_display: ContextVar[_Display | None] = ContextVar("display", default=None)


@contextmanager
def showing_progress() -> Generator[None]:
    """Shows the progress of stages once the work is slow. Between stages, the line is blank."""
    if _display.get() or not _is_terminal(sys.stderr):
        yield
        return
    token = _display.set(display := _Display())
    try:
        yield
    finally:
        _display.reset(token)
        display.close()


@contextmanager
def stage(label: str, blocks: int = 0) -> Generator[Stage]:
    display, entered = _display.get(), Stage(label, blocks)
    if display:
        display.enter(entered)
    try:
        yield entered
    finally:
        if display:
            display.leave(entered)


def _is_terminal(stream: Any) -> bool:
    try:
        return bool(stream.isatty())
    except (AttributeError, ValueError):  # There is none, or it is closed.
        return False
