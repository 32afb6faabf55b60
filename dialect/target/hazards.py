"""Which accesses conflict, what the hardware orders by itself, and the words for each fault.

The machine and the static checks find these faults in their own ways, and report them alike.
"""

from collections.abc import Generator, Iterable, Mapping
from typing import NamedTuple

from .. import faults
from ..diagnostics import Kind, Location, Note, Problem
from .effects import Window, runs_of
from .hardware import FRACTAL_ROWS, L0C_FRACTAL, MAX_BLOCKS, CoreKind, Cores, Pipe, Soc, Space
from .instruction import Instruction
from .instructions.common import UnitFlag
from .instructions.copy_loops import SetLoopSize
from .instructions.loads_to_l0 import LoadFractals
from .instructions.loads_to_l1 import SetGm2l1LoopSize
from .instructions.multiply import SELF_ORDERING_TILES
from .instructions.sync import MAX_FLAG_COUNT, CrossCore, Event, Scope, ordering_between
from .instructions.ub_copy_settings import SetGm2ubLoopSize, SetUb2gmLoopSize
from .registers import CTRL_AT_LAUNCH, Register

REGISTERS_AT_LAUNCH: Mapping[Register, object] = {
    each.sets[0]: each() for each in (SetGm2l1LoopSize, SetGm2ubLoopSize, SetUb2gmLoopSize)
}
_LASTING_CTRL = Register.ATOMIC, Register.HIF8, Register.HF32, Register.KEEP_INF_NAN
LASTING_MODES = (*REGISTERS_AT_LAUNCH, *_LASTING_CTRL)
"""The modes that the next kernel inherits."""


REPLACES_OPERAND = "replaces the operand here, and leaves the scales of the one before"
"""What the load did after which a multiply lacks its MX scales."""


class Manner(NamedTuple):
    """What decides whether an access conflicts with another to the same bytes."""

    call: str
    pipe: Pipe
    writes: bool
    atomic: bool = False
    unit_flag: int = UnitFlag.DISABLE
    accumulates: bool = False
    orders_itself: bool = False
    spills: bool = False
    """An 8-bit transpose into L0, whose spare fractal the manual lets the next one overwrite."""
    fractals: int | None = None
    """How many whole fractals a multiply adds to, if its sizes are numbers."""


def manner_of(call: Instruction, space: Space, *, writes: bool) -> Manner:
    known = vars(call)
    multiplies = writes and call.pipe is Pipe.M
    accumulates = multiplies and bool(getattr(call, "accumulates", False))
    is_sized = accumulates and all(type(known.get(each)) is int for each in "mn")
    return Manner(
        call.name,
        call.pipe,
        writes,
        writes and space is Space.GM and known.get("atomic", 0) % 8 != 0,
        known["unit_flag_mode"] if space is Space.L0C else UnitFlag.DISABLE,
        accumulates,
        accumulates and getattr(call, "orders_itself", False),
        writes
        and isinstance(call, LoadFractals)
        and call.transposes
        and call.dst.element.bits == 8,
        (known["m"] // FRACTAL_ROWS) * (known["n"] // FRACTAL_ROWS) if is_sized else None,
    )


def conflict(
    space: Space, first: Manner, second: Manner, *, same_pipe: bool, same_bytes: bool
) -> Kind | None:
    """The fault, if any, in two accesses that overlap and that no event or barrier orders."""
    if not (first.writes or second.writes) or (first.atomic and second.atomic):
        return None
    hands_over = not same_pipe or first.unit_flag == UnitFlag.ENABLE_UPDATE
    if first.unit_flag and second.unit_flag and hands_over:
        return None
    if not same_pipe:
        return faults.RACE
    if first.pipe is Pipe.M:
        if same_bytes and second.accumulates:
            return None if second.orders_itself else faults.RACE
        return faults.UNCONFIRMED
    if first.pipe is Pipe.V:
        return None
    if first.spills and second.spills and not same_bytes:
        return faults.UNCONFIRMED
    refills_table = space in (Space.FB, Space.FB_RELU) and not first.writes
    return faults.UNCONFIRMED if refills_table else faults.RACE


class Party(NamedTuple):
    """One side of a race."""

    manner: Manner
    location: Location
    core: CoreKind
    sub_block: int

    @property
    def does(self) -> str:
        return "writes" if self.manner.writes else "reads"


def race(kind: Kind, buffer: str, first: Party, second: Party, *, same_block: bool) -> Problem:
    earlier, later = first.manner, second.manner
    where, note = f"on {earlier.pipe.name}", ""
    if not same_block:
        where, fix = "in another block", "give each block its own part of the array"
    elif (first.core, first.sub_block) != (second.core, second.sub_block):
        where = (
            f"on the {first.core.value}" if first.core is not second.core else "on the other AIV"
        )
        fix = f"arrive at a cross-core flag on {earlier.pipe.name}, and wait on {later.pipe.name}"
    else:
        fix = f"put {ordering_between(first.core, earlier.pipe, later.pipe)} between the two"
        if later.accumulates and earlier.pipe is Pipe.M:
            note = _small_tile(later) if kind is faults.RACE else ""
        elif earlier.writes and later.writes:
            fix += ", or give each its own bytes if both are to be read"
    doing = "writing" if earlier.writes else "reading"
    return kind(
        f"{later.call} {second.does} {buffer} while {earlier.call} {where} may be {doing} it",
        fix,
        Note(first.location, f"{earlier.call} {first.does} it here"),
        note=note,
    )


def _small_tile(multiply: Manner) -> str:
    fewest = min(rows * columns for rows, columns in SELF_ORDERING_TILES)
    rule = (
        f"a multiply into fewer than {fewest} whole fractals of {FRACTAL_ROWS} x {FRACTAL_ROWS} "
        "does not wait for the sum that it adds to"
    )
    return rule if multiply.fractals is None else f"{rule}, and this tile has {multiply.fractals}"


def scalar_read_of_result(buffer: str, writer: Location) -> Problem:
    return faults.NOT_MODELLED(
        f"a scalar read of {buffer}, which the kernel writes, goes through an incoherent cache",
        "read as scalars only what the host wrote",
        Note(writer, "written here"),
    )


_PADDING = "padding counts as unwritten"


def unwritten(call: Instruction, buffer: str, origin: Note | None) -> Problem:
    return faults.UNWRITTEN(
        f"{call.name} writes a result to {buffer} that depends on bytes that nothing wrote",
        "load them first, or check the sizes, strides and start flags",
        *([origin] if origin else []),
        note=_PADDING,
    )


def missing_scales(call: Instruction, scales: str, origin: Note | None) -> Problem:
    return faults.MISSING_SCALES(
        f"{call.name} reads {scales}, but none were loaded for this operand",
        "with each load of the operand, load its scales: copy_l12l0a_mx or copy_l12l0b_mx",
        *([origin] if origin else []),
    )


def unwritten_reduction(call: str, origin: Note | None) -> Problem:
    return faults.UNWRITTEN(
        f"{call} reduces lanes that depend on bytes that nothing wrote",
        "load them first, or leave them out of the row",
        *([origin] if origin else []),
        note=_PADDING,
    )


def out_of_bounds(call: str, writes: bool, buffer: str, span: str, size: object) -> Problem:
    return faults.OUT_OF_BOUNDS(
        f"{call} {'writes' if writes else 'reads'} bytes {span} of {buffer}, which has {size}",
        f"check the offset, the counts and the strides, or enlarge {buffer}",
    )


def capacity(space: Space, need: int, arrays: Iterable[tuple[str, int]]) -> Problem:
    sizes = ", ".join(f"'{name}' {size}" for name, size in arrays)
    return faults.CAPACITY(
        f"the arrays in {space} need {need} bytes of {space.capacity}: {sizes}",
        "use smaller tiles or fewer slots, or let buffers that are not live together share bytes",
    )


def misaligned(operand: str, space: Space, alignment: int, address: object) -> Problem:
    return faults.MISALIGNED(
        f"{operand} is at byte {address} of {space}, which is not a multiple of {alignment}",
        f"move {operand} to a multiple of {alignment} bytes",
    )


def unit_flag_mask(start: int, windows: Iterable[Window]) -> int:
    """One bit for each 16 x 16 block of L0C that the windows touch."""
    mask = 0
    for window in windows:
        run, axes = window.footprint()
        for at in runs_of(start + window.offset, axes):
            mask |= (2 << (at + run - 1) // L0C_FRACTAL) - (1 << at // L0C_FRACTAL)
    return mask


COPY_WITHOUT_MULTIPLY = faults.HANG(
    "copy_l0c waits for ever: no mmad has set the unit flags of all that it reads",
    "give the last mmad ENABLE_UPDATE, and copy only what it wrote",
)


def unit_flag_hang(call: Instruction) -> Problem:
    if call.pipe is Pipe.M:
        message = "mmad waits for ever: no copy has cleared the unit flags of its tile"
        return faults.HANG(message, "copy the whole previous result out with ENABLE_UPDATE")
    return COPY_WITHOUT_MULTIPLY


def unit_flag_before_partner(call: Instruction, partner: Location) -> Problem:
    if call.pipe is Pipe.M:
        return faults.UNCONFIRMED(
            "mmad waits for unit flags that only a later copy clears, so that copy overtakes it",
            "give ENABLE_UPDATE to the last mmad of a sum and to the last copy of it, and no other",
            Note(partner, "cleared here"),
        )
    return faults.UNCONFIRMED(
        "copy_l0c waits for unit flags that only a later mmad sets",
        "multiply first",
        Note(partner, "set here"),
        note="a full queue would keep the mmad from being issued",
    )


def unit_flags_left() -> Problem:
    message = "unit flags that this mmad set are still set when the kernel ends"
    return faults.LEFT_SET(message, "copy the whole result out with ENABLE_UPDATE")


def _signal_name(call: Event | CrossCore) -> str:
    if isinstance(call, Event):
        return f"the event from {call.label}"
    return f"the {call.scope} flag {call.flag_id}"


def hang(wait: Event | CrossCore) -> Problem:
    fix = "make every partner core arrive once for each wait"
    if isinstance(wait, Event):
        fix = "notify it earlier; for a wait at the top of a loop, notify once before the loop"
    return faults.HANG(f"this wait never ends: nothing can set {_signal_name(wait)}", fix)


def left_set(
    signal: Event | CrossCore, kind: CoreKind, sub_block: int, block: int | None = None
) -> Problem:
    """The fault of a flag that is left set. It names the core that failed to wait."""
    core = f"the {kind.value}" if kind is CoreKind.AIC else f"{kind.value} {sub_block}"
    return faults.LEFT_SET(
        f"on {core}{'' if block is None else f' of block {block}'}, {_signal_name(signal)} "
        "is still set when the kernel ends, and can break the next kernel",
        f"make {core} wait for it once for each time that it is set",
    )


def notified_twice(notify: Event, first: Location) -> Problem:
    return faults.EVENT_MISUSE(
        f"{_signal_name(notify)} is notified again before its wait",
        "wait for it in between, or use another id",
        Note(first, "first notified here"),
    )


def wait_before_notify(wait: Event, notify: Location) -> Problem:
    return faults.UNCONFIRMED(
        f"this wait for {_signal_name(wait)} comes before its notify in the program",
        "notify first",
        Note(notify, "notified here"),
        note="a full queue would keep the notify from being issued",
    )


def reused_early(signal: Event | CrossCore, wait: Location | None) -> Problem:
    notes = [Note(wait, "this wait may not have run yet")] if wait else []
    if isinstance(signal, Event):
        return faults.UNCONFIRMED(
            f"{_signal_name(signal)} may be set again before its previous wait has cleared it",
            f"use another id, or first wait for {signal.consumer.name} on {signal.producer.name}",
            *notes,
        )
    return faults.FLAG_MISUSE(
        f"{_signal_name(signal)} can count past {MAX_FLAG_COUNT}",
        "hold this core back with a flag in the other direction",
        *notes,
    )


class FlagUses:
    """Block, subblock and inter flags share their counters, so each id has one purpose."""

    def __init__(self) -> None:
        self._first: dict[int, tuple[Scope, Location]] = {}

    def add(self, call: CrossCore, location: Location) -> Problem | None:
        if call.scope is Scope.INTRA:
            return None
        scope, first = self._first.setdefault(call.flag_id, (call.scope, location))
        if scope is call.scope:
            return None
        return faults.FLAG_MISUSE(
            f"flag {call.flag_id} serves as a {call.scope} flag and as a {scope} flag",
            "give each its own id",
            Note(first, "the other use"),
            note="both uses share one counter",
        )


def flag_partners(
    call: CrossCore, core: tuple[CoreKind, int], members: Iterable[tuple[CoreKind, int]]
) -> tuple[list[tuple[CoreKind, int]], int]:
    """The cores of a block that a flag joins `core` with, and the counter that they share."""
    if call.scope is Scope.INTRA:
        sub_block, counter = divmod(call.flag_id, 16)
        return [
            (CoreKind.AIV, sub_block) if core[0] is CoreKind.AIC else (CoreKind.AIC, 0)
        ], counter
    same_kind = call.scope is not Scope.BLOCK
    return [each for each in members if (each[0] is core[0]) == same_kind], call.flag_id


def lock_misuse(mutex_id: int, held_at: Location | None, *, locking: bool) -> Problem:
    if held_at is None:
        message = f"mutex {mutex_id} is unlocked, but it is not locked"
        return faults.LOCK_MISUSE(message, "lock it first, on the same pipe")
    message = "is locked again before its unlock" if locking else "was locked in another way"
    fix = "unlock it first" if locking else "unlock it with the pipe and mode of its lock"
    return faults.LOCK_MISUSE(f"mutex {mutex_id} {message}", fix, Note(held_at, "locked here"))


def lock_left(mutex_id: int) -> Problem:
    return faults.LEFT_SET(f"mutex {mutex_id} is still locked when the kernel ends", "unlock it")


def unset_register(
    call: Instruction, register: Register, elsewhere: Iterable[Location] = ()
) -> Problem:
    """The fault of reading an unset register. `elsewhere` are the setters on other paths."""
    notes = [Note(each, "set here, but not on every path") for each in sorted(elsewhere)]
    if register in CTRL_AT_LAUNCH:
        return faults.NO_INIT(
            f"{call.name} depends on CTRL, which is as the previous kernel left it",
            "call init at the start of the kernel",
            *notes,
        )
    unset = "some paths do not set" if notes else "nothing has set"
    return faults.UNSET_REGISTER(
        f"{call.name} reads {register.holds}, which {unset}",
        f"put a {register.setter} before it, on every path",
        *notes,
    )


def modes_left_on(registers: Mapping[Register, object]) -> Generator[tuple[Register, Problem]]:
    held = {each: registers[each] for each in REGISTERS_AT_LAUNCH}
    changed = [each for each, size in held.items() if isinstance(size, SetLoopSize) and size.loops]
    for register in _LASTING_CTRL:
        if registers.get(register, CTRL_AT_LAUNCH[register]) != CTRL_AT_LAUNCH[register]:
            changed.append(register)
    for register in changed:
        message = f"the kernel ends with {register.holds} as set here, and the next one inherits it"
        yield register, faults.MODE_LEFT_ON(message, f"restore it with {register.setter}")


def launch_problem(kernel: Cores, blocks: int, soc: Soc) -> Problem | None:
    most = MAX_BLOCKS
    if kernel.mixed:
        most = soc.count_cores(cube=kernel.cube > 0)
    if 1 <= blocks <= most:
        return None
    return faults.OUT_OF_RANGE(
        f"a {kernel.qualifier} kernel on {soc.name} takes 1 to {most} blocks, got {blocks}",
        "launch at least one block, or skip the launch if there is no work"
        if blocks < 1
        else "launch fewer blocks, and let each loop over its share of the work",
    )


def half_byte(operand: str) -> Problem:
    return faults.MISALIGNED(f"{operand} points into the middle of a byte", "use an even offset")


def division_by_zero() -> Problem:
    return faults.OUT_OF_RANGE("this divides by zero", "keep the divisor away from zero")


def counter_overflow() -> Problem:
    return faults.OUT_OF_RANGE(
        "the loop's counter overflows 64 bits in its last step",
        "keep the upper bound plus the step below 2^63",
    )


def bad_step(step: object) -> Problem:
    return faults.OUT_OF_RANGE(f"the loop's step is {step}", "make the step positive")
