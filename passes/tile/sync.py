"""`ascend-tile-sync`: orders the pipes and the cores."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby, permutations
from typing import ClassVar, cast

from xdsl.dialects import arith, func
from xdsl.ir import Block, Operation, SSAValue

from ...dialect.analysis.affine import Value, high_of, low_of, unknowns_of
from ...dialect.ops import InstructionOp
from ...dialect.target.hardware import FRACTAL_ROWS, Pipe, Space
from ...dialect.target.instructions.multiply import SELF_ORDERING_TILES
from ...dialect.target.instructions.sync import Lock, SyncPipe, Unlock
from ...dialect.tile_map import MapOp
from ...dialect.tiles import AllocOp, MmadOp, StoreOp, TileAccessOp, alloc_of
from ..optimize.index_builder import Condition
from .accesses import StoredBox, TileAccess, accesses_of
from .barriers import place_barriers
from .buffering import SLOTS_ROTATED
from .context import Lowering, loops_around, put_after, put_before
from .flags import arrays_between_cores, pass_between_cores
from .halves import ROWS_SPLIT
from .inputs import Prerequisite
from .layouts import Layouts
from .liveness import LiveRange, live_ranges
from .mutexes import HANDOVER_ID, Guard, guards_of
from .planning import MEMORY_PLANNED, bytes_of
from .staging import STAGED, StagePass
from .tile_pass import TilePass


@dataclass(frozen=True)
class InsertSyncPass(TilePass):
    """Insert locks, barriers and cross-core flags, with one mutex for each slot of a tile.

    Sections of one mutex run in program order, which covers filling, reading and refilling alike,
    and needs no priming. What a mutex cannot order, work on one pipe, gets a barrier on that pipe.
    """

    name = "ascend-tile-sync"
    preserves_indices: ClassVar = True
    needs: ClassVar = (*StagePass.needs, STAGED, ROWS_SPLIT, SLOTS_ROTATED, MEMORY_PLANNED)

    def lower(self, lowering: Lowering) -> None:
        _insert_sync(lowering)


def _has_no_lock(op: Operation) -> bool:
    """Whether a kernel computes and holds no instruction, so no lock on the operands either."""
    if not isinstance(op, func.FuncOp):
        return False
    ops = list(op.walk())
    computes = any(isinstance(each, MmadOp | MapOp) for each in ops)
    return computes and not any(isinstance(each, InstructionOp) for each in ops)


SYNCHRONISED = Prerequisite(InsertSyncPass.name, "the locks between the pipes", _has_no_lock)


def _insert_sync(lowering: Lowering) -> None:
    accesses, ranges = accesses_of(lowering.ops(TileAccessOp)), live_ranges(lowering)
    guards = guards_of(lowering, accesses, ranges)
    _hand_over_bytes(lowering, accesses, ranges)
    for guard in guards:
        # Only the first multiply reads the bias, so the next tile's need not wait for the rest.
        for op, pipe, _ in guard.accesses if guard.is_bias else ():
            condition = op.starts_sum if isinstance(op, MmadOp) else True
            _section(lowering, pipe, guard.first_id, [op], condition)
    for guard in guards:
        if not guard.is_bias:
            _guard_block(lowering, guard, guard.home, guard.accesses)
    for value, own in accesses.items():
        if not isinstance(alloc := value.owner, AllocOp):
            _order_stores(lowering, own)
        elif alloc.tile.space is Space.UB:
            # One vector function ends before the next needs its data, so maps need no barrier.
            copies = [each for each in own if not (each.writes and each.pipe is Pipe.V)]
            _order_stores(lowering, [each for each in own if each.pipe is Pipe.FIX])
            _order_refills(lowering, alloc, [e for e in copies if e.pipe is not Pipe.MTE2])
            _order_writes(lowering, alloc, [e for e in copies if e.pipe is not Pipe.FIX])
        else:
            _order_writes(lowering, alloc, own)
    arrays = arrays_between_cores(lowering)
    pass_between_cores(lowering, accesses, arrays, first_id=place_barriers(lowering))
    for op in lowering.ops(MmadOp):
        acc = alloc_of(op.acc)
        # The unit flag is no substitute for the barrier, so it is needed between sums too.
        if op.starts_sum is not True or (acc.unit_flag and loops_around(acc)):
            put_before(op, lowering.call(SyncPipe, on=Pipe.M), condition=_is_small(lowering, acc))


def _guard_block(
    lowering: Lowering, guard: Guard, block: Block, accesses: list[TileAccess]
) -> None:
    """One section spans all the neighbouring ops, and whole loops, in which one pipe has it."""
    inside: dict[Operation, list[TileAccess]] = {}
    for each in accesses:
        inside.setdefault(cast(Operation, block.find_ancestor_op_in_block(each.op)), []).append(
            each
        )

    def sole_pipe(op: Operation) -> Pipe | None:
        pipe, *others = {each.pipe for each in inside[op]}
        return None if others else pipe

    for pipe, run in groupby((op for op in block.ops if op in inside), sole_pipe):
        ops = list(run)
        if pipe is not None:
            _section(lowering, pipe, guard.first_id + guard.slot, ops)
            continue
        for op in ops:
            for inner in (each for region in op.regions for each in region.blocks):
                own = [each for each in inside[op] if inner.is_ancestor(each.op)]
                _guard_block(lowering, guard, inner, own)


def _section(
    lowering: Lowering, pipe: Pipe, mutex: Value, ops: list[Operation], condition: Condition = True
) -> None:
    put_before(ops[0], lowering.call(Lock, on=pipe, mutex_id=mutex), condition=condition)
    put_after(ops[-1], lowering.call(Unlock, on=pipe, mutex_id=mutex), condition=condition)


def _order_writes(lowering: Lowering, alloc: AllocOp, accesses: list[TileAccess]) -> None:
    """Two writes are ordered only if a reader on another pipe always comes between."""
    space = alloc.tile.space
    writes = [each for each in accesses if each.writes]
    if space in (Space.L0C, Space.BT) or not writes:
        return
    op, pipe, _ = writes[0]
    readers = (each.op for each in accesses if each.pipe is not pipe)
    is_read_between = any(map(cast(Block, op.parent).is_ancestor, readers))
    repeats = len(writes) > 1 or (bool(loops_around(op)) and not is_read_between)
    for op, pipe, _ in writes:
        put_before(op, lowering.call(SyncPipe, on=pipe), condition=repeats)
        put_after(op, lowering.call(SyncPipe, on=pipe), condition=space is Space.FB)


def _order_refills(lowering: Lowering, alloc: AllocOp, accesses: list[TileAccess]) -> None:
    """A store waits for itself in a loop that neither moves it nor hands its tile over."""
    readers = [each.op for each in accesses if not each.writes]
    for op, pipe, _ in (each for each in accesses if each.writes):
        moves_with = unknowns_of(*lowering.origin(op.windows[0]))
        repeats = any(
            moves_with.isdisjoint(unknowns_of(lowering.expr(loop.body.block.args[0])))
            for loop in loops_around(op, alloc.parent)
            if not any(map(loop.is_ancestor, readers))
        )
        put_before(op, lowering.call(SyncPipe, on=pipe), condition=repeats)


def _order_stores(lowering: Lowering, accesses: list[TileAccess]) -> None:
    """A store waits for those before it in the program that it may overlap.

    One whose place depends on data may also overlap itself, in another iteration.
    """
    stores = [(cast(StoreOp, each.op), each.pipe) for each in accesses if each.writes]
    earlier = defaultdict[Pipe, list[StoredBox]](list)
    for op, pipe in stores:
        box = StoredBox.of(lowering, op)
        is_scatter = any(map(lowering.depends_on_data, op.origin)) and bool(loops_around(op))
        collides = (is_scatter and not op.accumulate) or any(
            e.may_collide(box) for e in earlier[pipe]
        )
        earlier[pipe].append(box)
        put_before(op, lowering.call(SyncPipe, on=pipe), condition=collides)


def _hand_over_bytes(
    lowering: Lowering, accesses: dict[SSAValue, list[TileAccess]], ranges: dict[AllocOp, LiveRange]
) -> None:
    """Before a tile takes the bytes of another, its writers wait for all that used those."""
    layouts = Layouts(lowering)
    bounds = {e: (at := e.address or 0, at + bytes_of(e, layouts)) for e in ranges}
    waits: dict[Operation, tuple[set[Pipe], set[Pipe]]] = {}
    for old, new in permutations(ranges, 2):
        (start, end), (new_start, new_end) = bounds[old], bounds[new]
        if old.tile.space is not new.tile.space or end <= new_start or new_end <= start:
            continue
        place = ranges[new].first
        while not cast(Block, place.parent).is_ancestor(ranges[old].first):
            place = cast(Operation, place.parent_op())
        if ranges[old].start < ranges[new].start or loops_around(place):
            users, writers = waits.setdefault(place, (set(), set()))
            users.update(each.pipe for each in accesses.get(old.results[0], ()))
            writers.update(each.pipe for each in accesses.get(new.results[0], ()) if each.writes)
    for place, (users, writers) in waits.items():
        for pipe in (*sorted(users - writers), *sorted(writers), *sorted(writers)[:-1]):
            calls = (lowering.call(each, on=pipe, mutex_id=HANDOVER_ID) for each in (Lock, Unlock))
            put_before(place, *calls)
        put_before(place, *(lowering.call(SyncPipe, on=pipe) for pipe in sorted(users & writers)))


def _is_small(lowering: Lowering, acc: AllocOp) -> Condition:
    """Whether multiplies into `acc` need a barrier between them. Errs on the side of yes."""
    extents = lowering.extents(acc)
    sizes = [(FRACTAL_ROWS * rows, FRACTAL_ROWS * columns) for rows, columns in SELF_ORDERING_TILES]
    fitting = [e for e in sizes if all(high_of(x) >= at for x, at in zip(extents, e, strict=True))]
    if not fitting:
        return True

    def open_tests(least: tuple[int, int]) -> list[tuple[Value, int]]:
        return [(x, at) for x, at in zip(extents, least, strict=True) if low_of(x) < at]

    fewest = min(map(open_tests, fitting), key=lambda each: (len(each), sum(at for _, at in each)))
    tests = [lowering.builder.test("slt", *each, "is_small") for each in fewest]
    return lowering.builder.joined(arith.OrIOp, tests, "is_small")
