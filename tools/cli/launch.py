"""The commands as processes of their own, with settings that would be rude in a caller's."""

import gc
import os
import signal
import sys
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import NoReturn

from ..api.garbage import OBJECTS_BETWEEN_COLLECTIONS

_ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
_SECONDS_TO_UNWIND = 2


def _end_by(number: int) -> NoReturn:
    """A shell stops its script or loop only if the command died of the signal."""
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # The first process of a container is immune to its own signals.


def _main(name: str) -> int:
    """Runs a command. A signal that asks it to end unwinds it first, as Ctrl-C does."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        if received:  # `timeout` sends its signal twice.
            return
        received.append(number)
        # The exception is lost if it is raised in a finaliser, and threads may be slow to end.
        sys.unraisablehook = lambda _: None
        signal.signal(signal.SIGALRM, lambda _signal, _frame: _end_by(number))
        signal.alarm(_SECONDS_TO_UNWIND)
        raise KeyboardInterrupt

    # Under nohup, or in the background of a script, some are ignored, and must stay so.
    heeded = [each for each in _ENDING_SIGNALS if signal.getsignal(each) != signal.SIG_IGN]
    try:
        for each in heeded:
            signal.signal(each, interrupt)
        return import_module(f".{name}", __package__).main()
    except BrokenPipeError:
        _end_by(signal.SIGPIPE)
    finally:
        # Whatever was raised: an interrupted import can turn the exception into another.
        if received:
            with suppress(Exception):
                sys.stdout.flush()
            _end_by(received[0])
        # Nothing is left to unwind, and Python's last flush may yet meet a closed pipe.
        for each in (*heeded, signal.SIGPIPE):
            signal.signal(each, signal.SIG_DFL)


def _launch(name: str) -> int:
    # Most objects come from loading modules, and live to the end. The collector would scan them
    # again and again, and then take them apart on exit: a quarter of the time of a compile.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        return _main(name)
    finally:
        gc.freeze()


ascend_check = partial(_launch, "check")
ascend_compile = partial(_launch, "compile")
ascend_opt = partial(_launch, "opt")
ascend_quant = partial(_launch, "quant")
ascend_run = partial(_launch, "run")
