"""The `ascend` dialect: its ops, types and attributes, and the facts about the hardware.

    from xdsl_ascend.dialect import Ascend, CopyL0cOp, SetPrequantOp

`definition.py` lists the names that can be imported from here. They load on first use, because
running a hand-written `.asc` file needs the facts about the hardware but not xDSL.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .definition import *  # noqa: F403
else:

    def __getattr__(name):
        # Python also asks here before it imports a submodule, and that must not load xDSL.
        if name[:1].isupper() or name == "__all__":
            definition = import_module(".definition", __name__)
            if name in ("__all__", *definition.__all__):
                return getattr(definition, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return [*globals(), *__getattr__("__all__")]


# Release 0.1.0's manual describes an instruction with these modules, one folder up.
for _name in ("effects", "hardware", "instruction", "operands"):
    sys.modules[f"{__name__}.{_name}"] = import_module(f".target.{_name}", __name__)
