"""Which Python variables carry a value out of a branch of the kernel."""

import dis
import re
from collections.abc import Generator, Mapping
from types import FrameType
from typing import cast

_ON_A_VARIABLE = re.compile(r"_(FAST|DEREF|CLOSURE)(?!_AND_CLEAR)")


def assigned_and_read_next(frame: FrameType, before: Mapping[str, object]) -> Generator[str]:
    """The locals that changed since `before`, and that the code ahead reads before it sets them."""
    changed = {
        name
        for name, held in frame.f_locals.items()
        if name not in before or before[name] is not held
    }
    for step in dis.get_instructions(frame.f_code):
        if step.offset > frame.f_lasti and _ON_A_VARIABLE.search(step.opname):
            # From Python 3.13 on, one instruction may take two variables.
            names = [step.argval] if isinstance(step.argval, str) else cast(list[str], step.argval)
            for verb, name in zip(re.findall("LOAD|STORE|DELETE", step.opname), names, strict=True):
                if verb == "LOAD" and name in changed:
                    yield name
                changed.discard(name)
