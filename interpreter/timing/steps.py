"""Reduces a call to what decides its time: its pipe, its cost and its traffic in GM."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from ...dialect.diagnostics import Location
from ...dialect.target import costs, rates
from ...dialect.target.effects import Convert, Effect, Window, runs_of
from ...dialect.target.hardware import FRACTAL_ROWS, SCALE_SPACES, Pipe, Space
from ...dialect.target.instruction import Instruction
from ...dialect.target.instructions.common import LoadCache, UnitFlag
from ...dialect.target.instructions.copy_out import CopyL0c
from ...dialect.target.instructions.multiply import Mmad
from ...dialect.target.instructions.sync import CrossCore, Event, Lock, LockMode, SyncPipe, Unlock
from ...dialect.target.instructions.vector import VectorFunction
from ..machine import Array


class Action(IntEnum):
    NOTHING = 0
    WORK = 1
    LOCK = 2
    UNLOCK = 3
    NOTIFY = 4
    WAIT = 5
    BARRIER = 6
    ARRIVE = 7
    AWAIT = 8


class Handover(NamedTuple):
    """The bytes of L0C whose unit flags a call uses."""

    start: int
    end: int
    flips: bool
    by_rows: bool


class Buffer(NamedTuple):
    """An array on chip, as a report names it."""

    name: str
    space: Space
    location: Location

    @classmethod
    def of(cls, array: Array) -> "Buffer":
        return cls(array.name, array.space, array.location._replace(column=0))

    def __str__(self) -> str:
        return f"'{self.name}' in {self.space} ({self.location})" if self.name else str(self.space)


class Work(NamedTuple):
    """A copy, a multiply or a vector function. Its wave sets the time of its bytes in GM."""

    name: str
    cycles: int
    latency: int
    handover: Handover | None = None
    useful_cycles: float = 0
    """What the multiply would take at the cube's peak rate."""
    loaded: int = 0
    weighted: float = 0
    """The loaded bytes, times their `load_weight`."""
    stored: int = 0
    misaligned: int = 0
    """How many rows it copies from L0C to GM that are not whole sectors."""
    reads: tuple[Buffer, ...] = ()
    writes: tuple[Buffer, ...] = ()
    """The buffers on chip that it uses, which only name the cause of a stall."""


Step = tuple[Action, Pipe, Any]
"""The last is the `Work`, the mutex, the event or the cross-core call."""

NOTHING: Step = Action.NOTHING, Pipe.S, None


class Patch(NamedTuple):
    """`rows` runs of `run` bytes in GM. A single run has no pitch."""

    start: int
    run: int
    rows: int
    pitch: int

    def joined(self, other: "Patch") -> "Patch | None":
        """The two as one, if `other` continues this one across or down."""
        start, run, rows, pitch = self
        if other.pitch != pitch:
            return None
        if other.rows == rows and other.start == start + run:
            return Patch(start, run + other.run, rows, pitch)
        if other.run == run and pitch and other.start == start + rows * pitch:
            return Patch(start, run, rows + other.rows, pitch)
        return None


class Use(IntEnum):
    LOAD = 0
    BYPASS = 1
    """A load that leaves nothing in L2."""
    STORE = 2


class GmAccess(NamedTuple):
    """What a call touches in GM, counted from its pointer number `pointer`."""

    pointer: int
    use: Use
    patches: tuple[Patch, ...]


def is_timed(instruction: type[Instruction]) -> bool:
    """Whether the values of its operands can change a time. Scales and pad values cannot."""
    return instruction.name not in _ONLY_VALUES


_ONLY_VALUES = {"set_prequant", "set_l0c_copy_relu_alpha", "set_gm2l1_pad", "set_gm2l1_padding"}


def describe(
    call: Instruction, arrays: Sequence[Array], l0c_address: int, *, by_rows: bool
) -> tuple[Step, GmAccess | None]:
    """`call` has been issued with pointers into `arrays`. `by_rows` is a multiply's direction."""
    match call:
        case Lock() if call.mode is LockMode.BLOCK:
            return (Action.LOCK, call.on, call.mutex_id), None
        case Unlock():
            return (Action.UNLOCK, call.on, call.mutex_id), None
        case Event():
            event = call.producer, call.consumer, call.id
            return (Action.WAIT if call.waits else Action.NOTIFY, call.on, event), None
        case SyncPipe():
            return (Action.BARRIER, call.on, None), None
        case CrossCore():
            return (Action.AWAIT if call.waits else Action.ARRIVE, call.on, call), None
        case _:
            effects = call.nonempty_effects()
    if not effects:
        return NOTHING, None
    access = _access(call, effects)
    if isinstance(call, Mmad):
        work = _multiply(call)
    elif isinstance(call, VectorFunction):
        work = Work(call.name, *call.cost())
    else:
        work = _with_traffic(_copy(call, effects), access)
    pairs = zip(call.pointers, arrays, strict=True)
    buffers = {pointer.name: Buffer.of(e) for pointer, e in pairs if e.space is not Space.GM}
    written = {call.scale_pointers.get(str(e.dst.base), e.dst.base) for e in effects}
    work = work._replace(
        reads=tuple(each for name, each in buffers.items() if name not in written),
        writes=tuple(each for name, each in buffers.items() if name in written),
    )
    if (flag := vars(call).get("unit_flag_mode", UnitFlag.DISABLE)) != UnitFlag.DISABLE:
        tiles = [each.src if isinstance(each, Convert) else each.dst for each in effects]
        start, end = min(each.offset for each in tiles), max(each.end for each in tiles)
        by_rows = call.enable_nz2nd if isinstance(call, CopyL0c) else by_rows
        flips = flag == UnitFlag.ENABLE_UPDATE
        handover = Handover(l0c_address + start, l0c_address + end, flips, by_rows)
        work = work._replace(handover=handover)
    return (Action.WORK, call.pipe, work), access


def _multiply(call: Mmad) -> Work:
    element, hf32 = call.a_matrix.element, bool(vars(call).get("hf32"))
    cost = costs.mmad(call.m, call.k, call.n, element, hf32=hf32)
    useful = call.m * call.k * call.n / (FRACTAL_ROWS**2 * rates.cube_depth(element, hf32=hf32))
    return Work(call.name, *cost, useful_cycles=useful)


def _copy(call: Instruction, effects: list[Effect]) -> Work:
    spaces: list[Space] = [getattr(call, each.name).space for each in call.pointers]
    size = sum(_bytes_in(each.dst) for each in effects)
    if isinstance(call, CopyL0c):
        # The two UBs fill side by side.
        elements = 8 * size // call.result.bits // (2 if call.dual_dst_ctrl else 1)
        is_strided_dn = call.enable_nz2dn and call.channel.src_nz_fractal_stride > 1
        cost = costs.copy_out(elements, call.result, is_strided_dn=is_strided_dn)
        return Work(call.name, *cost, misaligned=_misaligned_rows(call))
    if spaces[-1] is Space.GM:
        return Work(call.name, 0, 0)
    destination = SCALE_SPACES[spaces[0]] if call.scale_pointers else spaces[0]
    return Work(call.name, *costs.on_chip_copy(size, destination))


def _misaligned_rows(call: CopyL0c) -> int:
    run, (rows, stride) = call.result_lines
    if call.dst.space is not Space.GM or rates.is_in_sectors(call.result, run, stride):
        return 0
    return rows * (1 if call.is_nz else call.batch.matrix_num)


def _with_traffic(work: Work, access: GmAccess | None) -> Work:
    if access is None:
        return work
    total = sum(each.run * each.rows for each in access.patches)
    if access.use is Use.STORE:
        return work._replace(stored=total)
    weighted = sum(costs.weighted_load(each.rows, each.run, each.pitch) for each in access.patches)
    return work._replace(loaded=total, weighted=weighted)


def _access(call: Instruction, effects: list[Effect]) -> GmAccess | None:
    for index, operand in enumerate(call.pointers):
        if getattr(call, operand.name).space is Space.GM:
            windows = (window for each in effects for window in (each.dst, *each.reads))
            patches = _patches(each for each in windows if each.base == operand.name)
            policy = vars(call).get("l2_cache_ctl", vars(call).get("l2_cache_mode"))
            bypasses = policy == LoadCache.NOTALLOC_KEEP
            use = Use.STORE if index == 0 else Use.BYPASS if bypasses else Use.LOAD
            return GmAccess(index, use, patches)
    return None


def _patches(windows: Iterable[Window]) -> tuple[Patch, ...]:
    pieces: list[Patch] = []
    for window in windows:
        run, axes = window.footprint()
        rows, pitch = axes[0] if axes else (1, 0)
        pieces += (Patch(start, run, rows, pitch) for start in runs_of(window.offset, axes[1:]))
    patches: list[Patch] = []
    # Of two that start together the shorter is padding, which repeats an element of the longer.
    for piece in {each.start: each for each in sorted(pieces)}.values():
        if patches and (joined := patches[-1].joined(piece)):
            patches[-1] = joined
        else:
            patches.append(piece)
    return tuple(patches)


def _bytes_in(window: Window) -> int:
    size = window.item
    for count, _ in window.axes:
        size *= count
    return size
