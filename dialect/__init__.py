"""Ops, types and attributes, and the facts about the hardware and its C API."""

import sys
from importlib import import_module

# Release 0.1.0's manual describes an instruction with these modules, one folder up.
for _name in ("effects", "hardware", "instruction", "operands"):
    sys.modules[f"{__name__}.{_name}"] = import_module(f".target.{_name}", __name__)
