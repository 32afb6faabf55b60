"""The hidden MX scale buffers: which scales still belong to the operand beside them.

The chip keeps scales until they are overwritten. Here they expire when an operand that a multiply
has used them with is replaced, so that a forgotten scale load shows. The two loads of one operand
may come in either order.
"""

import numpy as np

from ...dialect import faults
from ...dialect.diagnostics import Note
from ...dialect.target import hazards
from ...dialect.target.hardware import MX_ADDRESS_RATIO, ceil_div
from ...dialect.target.instruction import Instruction
from ..numerics import E8M0_NAN
from .memory import Address, Bytes, Memory
from .moves import Site
from .views import View


def with_scales(call: Instruction, addresses: tuple[Address, ...]) -> dict[str, Address]:
    """The address of each pointer, and of the MX scales that they imply."""
    named = {each.name: at for each, at in zip(call.pointers, addresses, strict=True)}
    return named | {
        name: (named[pointer][0].scales, named[pointer][1] // MX_ADDRESS_RATIO)
        for name, pointer in call.scale_pointers.items()
    }


def note_load(scales: View) -> None:
    if (used := scales.memory.used) is not None:
        scales.region.bytes_in(used)[...] = 0


def note_use(site: Site, scales: View, lines: int) -> None:
    """Records that a multiply reads the scales of `lines` lines, and reports what is wrong."""
    memory = scales.memory
    if memory.used is None:
        memory.used = np.zeros_like(memory.data)
    scales.region.bytes_in(memory.used)[...] = 1
    if mark := int(memory.stale[scales.start]):
        origin = site.findings.origin_of(mark)
        site.report(hazards.missing_scales(site.plan.call, str(scales.array), origin))
    elif scales.region.bytes_in(memory.data).max() == E8M0_NAN:
        is_nan = (scales.bytes_in(memory.data) == E8M0_NAN) & (scales.bytes_in(memory.stale) == 0)
        by_line = is_nan.transpose(0, 2, 1, 3).reshape(-1, 2 * is_nan.shape[1])[:lines]
        for line, block in np.argwhere(by_line)[:1].tolist():
            site.report(
                faults.BAD_SCALE(
                    f"scale {block} of line {line} of {scales.array} is NaN (255), "
                    "and what the cube makes of that is not documented",
                    "keep inf and NaN out of what is quantised, and pad odd rows of scales with 0",
                )
            )


def marks_by_line(marks: Bytes, lines: int) -> Bytes:
    """From the marks of a multiply's scales to one for each line."""
    return marks.max((1, 3)).ravel()[:lines]


def undefined_lines(scales: View, lines: int) -> tuple[int, ...]:
    """The lines that have a scale which was never loaded, or has expired."""
    if scales.is_defined:
        return ()
    marks = marks_by_line(scales.bytes_in(scales.memory.stale), lines)
    return (*np.flatnonzero(marks).tolist(),)


def expire(site: Site, scales: Memory, operand: View) -> None:
    """Makes the used scales beside an operand undefined, as a load replaces that operand."""
    if scales.used is None:
        return
    end = operand.start + operand.window.end - operand.window.offset
    beside = slice(operand.start // MX_ADDRESS_RATIO, ceil_div(end, MX_ADDRESS_RATIO))
    if (used := scales.used[beside]).any():
        origin = Note(site.location, f"{site.plan.call.name} {hazards.REPLACES_OPERAND}")
        marks = scales.stale[beside]
        marks[(used != 0) & (marks == 0)] = site.findings.mark_for(origin)
        used[...] = 0
        scales.recheck_regions()
