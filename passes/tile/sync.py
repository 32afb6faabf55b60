"""Orders the pipes, with one mutex for each slot of a tile.

Sections of one mutex run in program order, which covers filling, reading and refilling alike, and
needs no priming. What a mutex cannot order, work on one pipe, gets a barrier on that pipe.
"""

from itertools import groupby, permutations
from typing import cast

from xdsl.dialects import arith
from xdsl.ir import Block, Operation, SSAValue

from ...dialect.analysis.affine import Value, high_of, low_of
from ...dialect.analysis.solver import implies
from ...dialect.target.hardware import FRACTAL_ROWS, Pipe, Space
from ...dialect.target.instructions.multiply import SELF_ORDERING_TILES
from ...dialect.target.instructions.sync import Lock, SyncPipe, Unlock
from ...dialect.tiles import AllocOp, MmadOp, TileOp, alloc_of
from ..optimize.indices import Condition
from .accesses import Access, accesses_of
from .context import Lowering, loops_around, put_after, put_before
from .flags import pass_through_ub
from .layouts import Layouts
from .liveness import Span, live_spans
from .mutexes import HANDOVER_ID, Guard, guards_of
from .planning import bytes_of
from .staging import first_of


def insert_sync(lowering: Lowering) -> None:
    accesses, spans = accesses_of(lowering.ops(TileOp)), live_spans(lowering)
    guards = guards_of(lowering, accesses, spans)
    _hand_over_bytes(lowering, accesses, spans)
    for guard in guards:
        # Only the first multiply reads the bias, so the next tile's need not wait for the rest.
        for op, pipe, _ in guard.accesses if guard.is_bias else ():
            condition = first_of(op) if isinstance(op, MmadOp) else True
            _section(lowering, pipe, guard.first_id, [op], condition)
    for guard in guards:
        if not guard.is_bias:
            _guard_block(lowering, guard, guard.home, guard.accesses)
    for value, own in accesses.items():
        if isinstance(alloc := value.owner, AllocOp):
            _order_writes(lowering, alloc, own)
        else:
            _order_stores(lowering, [each for each in own if each.writes])
    pass_through_ub(lowering, accesses)
    for op in lowering.ops(MmadOp):
        acc = alloc_of(op.get("acc"))
        # The unit flag is no substitute for the barrier, so it is needed between sums too.
        if first_of(op) is not True or (acc.get("unit_flag") and loops_around(acc)):
            put_before(op, lowering.call(SyncPipe, on=Pipe.M), condition=_is_small(lowering, acc))


def _guard_block(lowering: Lowering, guard: Guard, block: Block, accesses: list[Access]) -> None:
    """One section spans all the neighbouring ops, and whole loops, in which one pipe has it."""
    inside: dict[Operation, list[Access]] = {}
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


def _order_writes(lowering: Lowering, alloc: AllocOp, accesses: list[Access]) -> None:
    """Two writes are ordered only if a reader on another pipe always comes between."""
    space = alloc.tile.space
    writes = [each for each in accesses if each.writes]
    if space in (Space.L0C, Space.BT, Space.UB) or not writes:
        return
    op, pipe, _ = writes[0]
    readers = (each.op for each in accesses if each.pipe is not pipe)
    is_read_between = any(map(cast(Block, op.parent).is_ancestor, readers))
    repeats = len(writes) > 1 or (bool(loops_around(op)) and not is_read_between)
    for op, pipe, _ in writes:
        put_before(op, lowering.call(SyncPipe, on=pipe), condition=repeats)
        put_after(op, lowering.call(SyncPipe, on=pipe), condition=space is Space.FB)


def _order_stores(lowering: Lowering, stores: list[Access]) -> None:
    """A store to an array waits for those before it in the program that it may overlap."""
    for place, (op, pipe, _) in enumerate(stores):
        earlier = (each.op for each in stores[:place] if each.pipe is pipe)
        collides = any(_may_collide(lowering, each, op) for each in earlier)
        put_before(op, lowering.call(SyncPipe, on=pipe), condition=collides)


def _may_collide(lowering: Lowering, first: TileOp, second: TileOp) -> bool:
    def ends_before(one: TileOp, other: TileOp) -> bool:
        starts, other_starts = (lowering.origin(each, "dst") for each in (one, other))
        sizes = lowering.extents(one)[:: -1 if one.get("transposed") else 1]
        axes = zip(starts, [*[1] * (len(starts) - 2), *sizes], other_starts, strict=True)
        return any(implies(frozenset(), limit - start - size) for start, size, limit in axes)

    are_atomic = first.get("accumulate") and second.get("accumulate")
    if first.flatten("dst") != second.flatten("dst"):  # Their origins do not compare.
        return not are_atomic
    return not (are_atomic or ends_before(first, second) or ends_before(second, first))


def _hand_over_bytes(
    lowering: Lowering, accesses: dict[SSAValue, list[Access]], spans: dict[AllocOp, Span]
) -> None:
    """Before a tile takes the bytes of another, its writers wait for all that used those."""
    layouts = Layouts(lowering)
    bounds = {e: (e.get("address"), e.get("address") + bytes_of(e, layouts)) for e in spans}
    waits: dict[Operation, tuple[set[Pipe], set[Pipe]]] = {}
    for old, new in permutations(spans, 2):
        (start, end), (new_start, new_end) = bounds[old], bounds[new]
        if old.tile.space is not new.tile.space or end <= new_start or new_end <= start:
            continue
        place = spans[new].first
        while not cast(Block, place.parent).is_ancestor(spans[old].first):
            place = cast(Operation, place.parent_op())
        if spans[old].start < spans[new].start or loops_around(place):
            users, writers = waits.setdefault(place, (set(), set()))
            users.update(each.pipe for each in accesses.get(old.results[0], ()))
            writers.update(each.pipe for each in accesses.get(new.results[0], ()) if each.writes)
    for place, (users, writers) in waits.items():
        for pipe in (*sorted(users - writers), *sorted(writers), *sorted(writers)[:-1]):
            calls = (lowering.call(each, on=pipe, mutex_id=HANDOVER_ID) for each in (Lock, Unlock))
            put_before(place, *calls)
        put_before(place, *(lowering.call(SyncPipe, on=pipe) for pipe in sorted(users & writers)))


def _is_small(lowering: Lowering, acc: AllocOp) -> Condition:
    """Whether multiplies into it need a barrier between them. It errs on the side of yes."""
    extents = lowering.extents(acc)
    sizes = [(FRACTAL_ROWS * rows, FRACTAL_ROWS * columns) for rows, columns in SELF_ORDERING_TILES]
    fitting = [e for e in sizes if all(high_of(x) >= at for x, at in zip(extents, e, strict=True))]
    if not fitting:
        return True

    def doubts(least: tuple[int, int]) -> list[tuple[Value, int]]:
        return [(x, at) for x, at in zip(extents, least, strict=True) if low_of(x) < at]

    fewest = min(map(doubts, fitting), key=lambda each: (len(each), sum(at for _, at in each)))
    tests = [lowering.indices.test("slt", *each, "is_small") for each in fewest]
    return lowering.indices.joined(arith.OrIOp, tests, "is_small")
