"""Whether a call reads on-chip bytes in the layout, and as the array, that they were written in."""

from collections.abc import Mapping
from typing import NamedTuple

from .. import faults
from ..diagnostics import Location, Note, Problem
from .hardware import BLOCK, L0C_ROW, SCALE_SPACES, Pipe, Space
from .instruction import Instruction
from .padding import Leftover, padding_problem

ROW_PITCH = BLOCK
"""The pitch of a matrix of one plain row, as GEMV reads it."""


class ArrayId(NamedTuple):
    """The array that a pointer is in."""

    space: Space
    label: str
    identity: object
    """What tells the array from others, or `None` for a raw address."""


class Written(NamedTuple):
    place: ArrayId
    pitch: int | None
    writer: Location
    instruction: type[Instruction] | None = None
    leftover: Leftover | None = None


def check_layouts(
    call: Instruction, pitches: Mapping[str, int], reads: Mapping[str, tuple[ArrayId, Written]]
) -> tuple[Problem | None, int | None]:
    """The first disagreement, and the pitch of the result.

    `reads` holds, for each pointer that the call reads through, the latest write to those bytes.
    """
    result = pitches.get(call.destination)
    if getattr(call, "keeps_layout", False):
        source = reads["src"][1].pitch if "src" in reads else None
        if source in (None, ROW_PITCH):
            pitches, result = dict[str, int](), source
    for name, (place, (other, pitch, writer, _, leftover)) in reads.items():
        if place.identity is not other.identity and place.identity and other.identity:
            return _overwritten(call, place.label, other.label, writer), result
        if pitch and (assumed := pitches.get(name, pitch)) != pitch:
            return pitch_problem(call, place.space, place.label, assumed, pitch, writer), result
        if problem := padding_problem(call, place.label, leftover):
            return problem, result
    return None, result


def pitch_problem(
    call: Instruction, space: Space, buffer: str, assumed: int, written: int, writer: Location
) -> Problem:
    """The fault of reading at another pitch than was written. Pitches are in bytes."""
    note = Note(writer, "written here")
    if space is Space.L0A and ROW_PITCH in (assumed, written):
        gemv = assumed == ROW_PITCH
        layouts = ("a plain row", "Nz") if gemv else ("Nz", "a plain row")
        return faults.GEMV_LAYOUT(
            f"mmad reads {buffer} as {layouts[0]}, but it was loaded as {layouts[1]}",
            "pass true for disable_gemv" if gemv else "load A with a pitch of 16 rows",
            note,
        )
    if call.scale_pointers and space not in (*SCALE_SPACES, Space.L0C):
        stride = "src_stride the writer's" if space is Space.L1 else "dst_stride this call's k / 64"
        return faults.PITCH(
            f"{call.name} assumes {assumed // BLOCK} pairs of scales for each line in {buffer}, "
            f"but {written // BLOCK} were written",
            f"make the scale load's {stride}",
            note,
        )
    row = L0C_ROW if space is Space.L0C else BLOCK
    fixes = {
        Pipe.FIX: "make src_stride the multiply's m, rounded up to 16",
        Pipe.M: "load and accumulate at the pitch of this call's m and n, rounded up to 16",
        Pipe.MTE1: "make src_stride the writer's pitch, divided by 16",
    }
    return faults.PITCH(
        f"{call.name} assumes a pitch of {assumed // row} rows in {buffer}, "
        f"but it was written with {written // row}",
        fixes[call.pipe],
        note,
    )


def _overwritten(call: Instruction, buffer: str, other: str, writer: Location) -> Problem:
    return faults.OVERLAP(
        f"{call.name} reads {buffer}, whose bytes were last written as {other}",
        "give the two different addresses while both are live",
        Note(writer, "overwritten here"),
    )
