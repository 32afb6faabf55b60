"""The calls of a launch, core by core, cut into rounds. Equal rounds are one object.

A round ends with the first copy out that follows a load from GM: in a matmul, it is one tile.
A vector core may get its tile from the cube core, so there each store ends one.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, cast

from ...dialect.diagnostics import Location
from ...dialect.target import hazards
from ...dialect.target.hardware import CoreKind, Cores, Pipe, Soc, Space
from ...dialect.target.instruction import Instruction
from ...dialect.target.instructions.copy_out import CopyL0c
from ...dialect.target.registers import CTRL_AT_LAUNCH, Register, join_ctrl
from ..machine import Address, Array
from .steps import Action, Buffer, GmAccess, Patch, Step, Use, Work, describe

Patches = dict[tuple[object, Array, Use], list[Patch]]
"""The accessed patches of GM, keyed by the call in the program and the array."""


class Totals(NamedTuple):
    """The sums of these fields of `Work`."""

    useful_cycles: float
    loaded: float
    weighted: float
    stored: float
    misaligned: float


class Run:
    """A sequence of steps, shared by all the cores and blocks that execute it."""

    def __init__(self, parts: "Sequence[Step | Run]") -> None:
        self._parts = parts

    @cached_property
    def steps(self) -> list[Step]:
        steps: list[Step] = []
        for part in self._parts:
            steps += part.steps if isinstance(part, Run) else (part,)
        return steps

    @cached_property
    def stretches(self) -> "list[Run]":
        """The steps, cut at cross-core flags, so that each piece's timing can be cached."""
        groups = groupby(self.steps, lambda step: step[0] in (Action.ARRIVE, Action.AWAIT))
        return [Run(list(steps)) for _, steps in groups]

    @cached_property
    def totals(self) -> Totals:
        works: list[Work] = [work for action, _, work in self.steps if action is Action.WORK]
        return Totals(*(sum(getattr(each, name) for each in works) for name in Totals._fields))


class Round(NamedTuple):
    run: Run
    patches: Patches


class Stream(NamedTuple):
    """What one core of one block does."""

    kind: CoreKind
    sub_block: int
    rounds: list[Round]


@dataclass
class Recording:
    name: str
    location: Location
    soc: Soc
    cores: Cores
    blocks: list[list[Stream]] = field(default_factory=list[list[Stream]])
    rotating: set[Buffer] = field(default_factory=set[Buffer])
    """The buffers on chip that are written at more than one place."""


class _Meaning(NamedTuple):
    step: Step
    access: GmAccess | None
    settings: dict[Register, object]
    copies_out: bool


class Recorder:
    """Stands in for each core of a launch in turn. It takes the calls of a correct kernel."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self._meanings: dict[object, _Meaning] = {}
        self._runs: dict[tuple[Step | Run, ...], Run] = {}
        self._rounds: list[Round] = []
        self._first_offsets: dict[Buffer, int] = {}
        self.parts: list[Step | Run] = []
        self.patches: Patches = {}

    def start(self, block: int, kind: CoreKind, sub_block: int) -> None:
        self.finish()
        self.block, self.kind, self.sub_block = block, kind, sub_block
        self.registers: dict[Register, object] = {**CTRL_AT_LAUNCH, **hazards.REGISTERS_AT_LAUNCH}
        self._rounds = []
        if block == len(self.recording.blocks):
            self.recording.blocks.append([])
        self.recording.blocks[block].append(Stream(kind, sub_block, self._rounds))

    def finish(self) -> None:
        """Ends the round."""
        if self.parts:
            self._rounds.append(Round(self.run_of(self.parts), self.patches))
            self.parts, self.patches = [], {}

    @property
    def ctrl(self) -> int:
        return join_ctrl({each: cast(int, self.registers[each]) for each in CTRL_AT_LAUNCH})

    def run_of(self, parts: Iterable[Step | Run]) -> Run:
        key = tuple(parts)
        return self._runs.get(key) or self._runs.setdefault(key, Run(key))

    def issue(self, call: Instruction, addresses: Sequence[Address], site: object) -> None:
        if self.kind not in call.runs_on:
            return
        key: object = call
        l0c_address, arrays = 0, [array for array, _ in addresses]
        if addresses:
            for array, offset in addresses:
                if array.space is Space.L0C:
                    l0c_address = array.start + offset
            registers = self.registers
            read = [registers.get(each.register) for each in call.captures]
            key = call, l0c_address, registers[Register.DIRECTION_N], *read, *arrays
        if (meaning := self._meanings.get(key)) is None:
            meaning = self._meanings[key] = self._meaning(call, arrays, l0c_address)
        step, access, settings, copies_out = meaning
        self.parts.append(step)
        # The pointers that a call writes through come first.
        written = step[2].writes if step[0] is Action.WORK else ()
        for buffer, (_, offset) in zip(written, addresses, strict=False):
            if self._first_offsets.setdefault(buffer, offset) != offset:
                self.recording.rotating.add(buffer)
        if settings:
            self.registers.update(settings)
        if access:
            array, offset = addresses[access.pointer]
            self.touch((site, array, access.use), access.patches, offset)
        if copies_out and (
            self.kind is CoreKind.AIV or any(use is not Use.STORE for _, _, use in self.patches)
        ):
            self.finish()

    def vector_work(self, name: str, cycles: int) -> None:
        """Takes a hand-written vector function, which no instruction describes."""
        self.parts.append((Action.WORK, Pipe.V, Work(name, cycles, 0)))

    def touch(self, key: tuple[object, Array, Use], patches: Iterable[Patch], shift: int) -> None:
        known = self.patches.setdefault(key, [])
        for start, run, rows, pitch in patches:
            patch = Patch(start + shift, run, rows, pitch)
            if known and (joined := known[-1].joined(patch)):
                known[-1] = joined
            else:
                known.append(patch)

    def _meaning(self, call: Instruction, arrays: list[Array], l0c_address: int) -> _Meaning:
        issued = call.issued(self.kind, self.recording.cores, self.registers)
        by_rows = bool(self.registers[Register.DIRECTION_N])
        step, access = describe(issued, arrays, l0c_address, by_rows=by_rows)
        copies_out = isinstance(call, CopyL0c) or bool(access and access.use is Use.STORE)
        return _Meaning(step, access, dict(call.settings()), copies_out)
