"""Takes snapshots of a running kernel at chosen lines. A run without them uses none of this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePath

from ...dialect.diagnostics import Kind, Location, Problem, Severity, alternatives, choose_from
from ...dialect.target.effects import Window
from ...dialect.target.elements import Element
from ...dialect.target.hardware import CoreKind, Pipe, Space
from ...dialect.target.instruction import Instruction
from ...dialect.target.instructions.loads_to_l1 import LoadToNz
from ...dialect.target.registers import CTRL_AT_LAUNCH, Register
from .core import Chip, Core, Shared
from .memory import Address, Array
from .pipes import PipeState, Task
from .scales import with_scales
from .snapshots import Placement, Snapshot, Tile, call_text, register_fields
from .vector_work import VectorWork

NOTHING_TO_SHOW = Kind(
    "nothing-to-show", Severity.ERROR, "The run never reaches what it was asked to show."
)
ALL_REGISTERS = "registers"

_REGISTERS = {each.name.lower(): each for each in Register}
_STAGES = {Space.L1: 1, Space.L0A: 2, Space.L0B: 2, Space.L0C: 3, Space.UB: 4, Space.GM: 5}
"""How far along the data path a memory is. The tables come before all of these."""


@dataclass(eq=False)
class Watch:
    """A request for snapshots at one line, and what the run has given for it."""

    location: Location
    name: str | None = None
    """A buffer, a register or `ALL_REGISTERS`. By default, what the line writes."""
    block: int = 0
    visit: int | None = None
    """Counts from 0, or back from -1. By default, every visit."""

    visits: int = field(default=0, init=False)
    is_in_visit: bool = field(default=False, init=False)
    taken: dict[int, Snapshot] = field(default_factory=dict[int, Snapshot], init=False)
    rank: int = field(default=0, init=False)
    """How far the line's calls have moved data so far; see `_InspectedCore._rank`."""

    def is_at(self, location: Location) -> bool:
        same_line = location.line == self.location.line
        return same_line and PurePath(location.file).name == PurePath(self.location.file).name

    def arrive(self, core: Core, rank: int) -> Snapshot | None:
        """Counts a call at the line, and gives the snapshot of its visit if that is wanted.

        Only the calls of the highest rank count. The others prepare them, often outside the loop.
        """
        if rank < self.rank:
            return None
        if rank > self.rank:
            self.rank, self.visits, self.is_in_visit = rank, 0, False
            self.taken.clear()
        if not self.is_in_visit:
            visit = self.visits
            self.visits += 1
            if self.visit is not None and self.visit < 0:
                self.taken.pop(visit + self.visit, None)
            elif self.visit not in (None, visit):
                return None
            which = f" {core.sub_block}" if core.kind is CoreKind.AIV else ""
            name = f"block {core.block}, {core.kind.value}{which}"
            self.taken[visit] = Snapshot(self.location, name, visit)
        return self.taken.get(self.visits - 1)

    @property
    def snapshots(self) -> list[Snapshot]:
        if self.visit is None:
            return [*self.taken.values()]
        visit = self.visit + (self.visits if self.visit < 0 else 0)
        return [self.taken[visit]] if visit in self.taken else []


class Inspector:
    """Serves the watches of one run. Pass `new_core` to the `Machine`."""

    def __init__(self, watches: Sequence[Watch]) -> None:
        self.watches = watches
        self.joins_calls = False
        """Whether a visit lasts until `end_visits`, since one line may stand for many calls."""
        self.reached: set[Location] = set()
        self.blocks = 0
        self.buffers: set[str] = set()
        self.writes: dict[Chip, dict[Array, dict[int, Placement]]] = {}
        """The latest write at each offset of each array, oldest first."""

    def new_core(self, shared: Shared, chip: Chip, kind: CoreKind, sub_block: int) -> Core:
        return _InspectedCore(self, shared, chip, kind, sub_block)

    def end_visits(self, loop: Location | None = None) -> None:
        """Called as an iteration starts. A loop that a line was lowered to is part of its visit."""
        for watch in self.watches:
            if loop is None or not watch.is_at(loop):
                watch.is_in_visit = False

    def problem(self, watch: Watch) -> Problem | None:
        """Why a watch has nothing to show, once the run has ended."""
        if watch.block >= self.blocks > 0:
            message = f"there is no block {watch.block}"
            return NOTHING_TO_SHOW(message, f"choose a block from 0 to {self.blocks - 1}")
        if watch.visits == 0:
            line = watch.location.line
            lines = {e.line for e in self.reached if watch.is_at(e._replace(line=line))}
            nearest = sorted(sorted(lines, key=lambda each: abs(each - line))[:4])
            fix = f"choose a line that has one, such as {alternatives(nearest)}" if lines else ""
            return NOTHING_TO_SHOW(f"block {watch.block} runs no call at this line", fix)
        if not watch.snapshots:
            message = f"block {watch.block} has no visit {watch.visit} to this line"
            return NOTHING_TO_SHOW(message, f"choose a visit from 0 to {watch.visits - 1}")
        if watch.name is None or any(each.tiles or each.registers for each in watch.snapshots):
            return None
        if watch.name in self.buffers or watch.name in _REGISTERS:
            message = f"nothing has written '{watch.name}' by then"
            return NOTHING_TO_SHOW(message, "choose a later line or visit")
        names = [*sorted(self.buffers - {""}), ALL_REGISTERS]
        message = f"block {watch.block} uses no buffer or register named '{watch.name}'"
        return NOTHING_TO_SHOW(message, choose_from(watch.name, names))


class _Then(Task):
    """Runs on a pipe right after a call, and orders nothing."""

    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action

    def run(self, pipe: PipeState) -> None:
        self._action()


class _InspectedCore(Core):
    def __init__(
        self, inspector: Inspector, shared: Shared, chip: Chip, kind: CoreKind, sub_block: int
    ) -> None:
        self._inspector, self._last_pipe = inspector, Pipe.S
        super().__init__(shared, chip, kind, sub_block)

    def start(self, block: int) -> None:
        super().start(block)
        self._inspector.blocks = max(self._inspector.blocks, block + 1)
        self._watches = [each for each in self._inspector.watches if each.block == block]
        self._writes = self._inspector.writes.setdefault(self.chip, {})
        if (self.kind, self.sub_block) == self._shared.kernel.members[0]:
            self._writes.clear()

    def _submit(self, on: Pipe, task: Task) -> None:
        self._last_pipe = on
        super()._submit(on, task)

    def issue(self, call: Instruction, addresses: tuple[Address, ...], location: Location) -> bool:
        self._last_pipe = Pipe.S
        is_accepted = super().issue(call, addresses, location)
        if is_accepted and self._watches:
            registers = {**CTRL_AT_LAUNCH, **self._registers}
            call = call.issued(self.kind, self._shared.kernel, registers)
            placements = self._placements(call, addresses)
            self._observe(call_text(call), placements, [*call.sets, *call.reads()], location)
        return is_accepted

    def issue_vector_work(
        self, name: str, action: Callable[[VectorWork], None], location: Location
    ) -> None:
        def followed(work: VectorWork) -> None:
            action(work)
            for array in {view.array for view in work.written}:
                # A store of registers has no matrix, so the array keeps its type or shows bytes.
                known = (each.element for each in self._writes.get(array, {}).values())
                element, layout = next(known, Element.UINT8), Window("", 0, array.size)
                self._inspector.buffers.add(array.name)
                self._remember_write(Placement(array, work.ub, 0, layout, element))

        super().issue_vector_work(name, followed if self._watches else action, location)
        if self._watches:
            self._observe(name, [], [], location)

    def _observe(
        self, text: str, placements: list[Placement], used: list[Register], location: Location
    ) -> None:
        """Follows the work just submitted."""
        self._inspector.reached.add(location)
        self._inspector.buffers.update(each.array.name for each in placements)
        for each in placements:
            if each.is_written:
                self._then(partial(self._remember_write, each))
        for watch in self._watches:
            if not watch.is_at(location):
                continue
            rank = self._rank(watch, placements, used)
            if snapshot := watch.arrive(self, rank):
                self._take(watch, snapshot, text, placements, used)
            watch.is_in_visit |= self._inspector.joins_calls and rank == watch.rank

    def _rank(self, watch: Watch, placements: list[Placement], used: list[Register]) -> int:
        """Orders the calls of one line: waits, settings, moves by their reach, the named buffer."""
        if not self._inspector.joins_calls:
            return 0
        if any(each.array.name == watch.name for each in placements):
            return len(_STAGES) + 2
        return 2 + _STAGES.get(placements[0].array.space, 0) if placements else int(bool(used))

    def _take(
        self,
        watch: Watch,
        snapshot: Snapshot,
        text: str,
        placements: list[Placement],
        used: list[Register],
    ) -> None:
        name, held = watch.name, {**CTRL_AT_LAUNCH, **self._registers}
        is_buffer = name in self._inspector.buffers
        own = [each for each in placements if each.array.name == name][:1]
        if name is None:
            own = [each for each in placements if each.is_written]
        if name == ALL_REGISTERS and not is_buffer:
            used = [*held]
        elif name is not None:
            used = [_REGISTERS[name]] if name in _REGISTERS and not is_buffer else []
        snapshot.call = text
        snapshot.registers = {
            each.name.lower(): register_fields(each, held[each]) for each in used if each in held
        }

        def read() -> None:
            self.chip.accumulators.close_all()
            tiles = [Tile.read(each) for each in own or self._last_written(name)]
            places = {(each.name, each.offset) for each in tiles}
            earlier = snapshot.tiles if own else []
            snapshot.tiles = [e for e in earlier if (e.name, e.offset) not in places] + tiles

        self._then(read)

    def _then(self, action: Callable[[], None]) -> None:
        if self._last_pipe is Pipe.S:
            self._scalar.submit(_Then(action))
        else:
            self._submit(self._last_pipe, _Then(action))

    def _remember_write(self, placement: Placement) -> None:
        pieces = self._writes.setdefault(placement.array, {})
        pieces.pop(placement.offset, None)
        pieces[placement.offset] = placement

    def _last_written(self, name: str | None) -> list[Placement]:
        """A buffer that the call does not touch: its matrix, or all of it if it holds several."""
        for array, pieces in reversed(self._writes.items()):
            if array.name == name and array.space.qualifier:
                *others, last = pieces.values()
                if array.space is Space.UB and self.kind is CoreKind.AIV:
                    last = last._replace(memory=self._memory_of(array, None))
                return [last.whole_array() if others else last]
        return []

    def _placements(self, call: Instruction, addresses: tuple[Address, ...]) -> list[Placement]:
        effects = call.nonempty_effects() if addresses else []
        if not effects:
            return []
        windows: dict[object, Window] = {
            window.base: window
            for effect in sorted(effects, key=lambda each: len(each.reads))
            for window in (effect.dst, *effect.reads)
        }
        matrices = call.matrices()
        if isinstance(call, LoadToNz) and matrices:
            # The zeros that fill the last slab are no part of the matrix.
            matrices["dst"] = matrices["dst"]._replace(width=call.width)
        placements: list[Placement] = []
        for name, (array, offset) in with_scales(call, addresses).items():
            if (window := windows.get(name)) is None:
                continue
            memory = self._memory_of(array, window.sub_block)
            layout = matrices.get(name, window)
            element = _element_at(call, name, array.space)
            is_written = any(each.dst.base == name for each in effects)
            placements.append(Placement(array, memory, offset, layout, element, is_written))
        return sorted(placements, key=lambda each: not each.is_written)


def _element_at(call: Instruction, pointer: str, space: Space) -> Element:
    """The type of what a call finds at a pointer, whatever that is declared as."""
    if pointer in call.scale_pointers:
        return Element.E8M0
    if space is Space.BT:
        return Element.INT32 if vars(call)["src"].element is Element.INT32 else Element.F32
    if space in (Space.FB, Space.FB_RELU):
        return Element.UINT64 if space is Space.FB else Element.F32
    declared: Element = vars(call)[pointer].element
    return getattr(call, "result", declared) if pointer == "dst" else declared
