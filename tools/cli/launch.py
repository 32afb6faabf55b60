"""The commands as processes of their own, with settings that would be rude in a caller's."""

import gc
from functools import partial
from importlib import import_module

from ..api.garbage import OBJECTS_BETWEEN_COLLECTIONS


def _launch(name: str) -> int:
    # Most objects come from loading modules, and live to the end. The collector would scan them
    # again and again, and then take them apart on exit: a quarter of the time of a compile.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        return import_module(f".{name}", __package__).main()
    finally:
        gc.freeze()


ascend_check = partial(_launch, "check")
ascend_compile = partial(_launch, "compile")
ascend_opt = partial(_launch, "opt")
ascend_quant = partial(_launch, "quant")
ascend_run = partial(_launch, "run")
