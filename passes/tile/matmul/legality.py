"""The schedules that cannot be turned into a tile program, however much room there is on chip."""

from collections.abc import Generator

from ....dialect.diagnostics import Problem
from ....dialect.faults import BAD_SCHEDULE
from ....dialect.matmul.layouts import is_batch_index
from ....dialect.schedule import UNCUT, Pair, Resident, Schedule, spelled
from ....dialect.target.hardware import BLOCK
from ....dialect.target.instructions.multiply import MAX_EXTENT
from .store_paths import ub_obstacle, unit_flag_conflicts
from .workload import Workload


def clipped(work: Workload, tile: Pair) -> Pair:
    """The tile, made no larger than the result."""
    return (
        tile[0] if "m" in work.dynamic else min(tile[0], work.m),
        tile[1] if "n" in work.dynamic else min(tile[1], work.n),
    )


def can_stay(work: Workload, tile: Pair, resident: Resident) -> bool:
    """Whether each tile's part of a resident operand starts where a load from L1 can."""
    if resident == "none":
        return True
    side, lines, extent = (
        (work.a, tile[0], work.m) if resident == "a" else (work.b, tile[1], work.n)
    )
    return side.is_shared and (lines >= extent or lines % side.line_multiple == 0)


def conflicts(work: Workload, pinned: Schedule) -> Generator[Problem]:
    """The faults in the pins that no choice of the open fields can mend."""
    if (pinned.k_split or 1) > 1 and work.split_obstacle:
        yield BAD_SCHEDULE(f"K cannot be split, since {work.split_obstacle}", "leave k_split out")
    if work.slices_of(pinned.k_split or 1) > 1:
        if pinned.through_ub:
            message = "the partial sums of a split K go to the workspace, and not through UB"
            yield BAD_SCHEDULE(message, "leave through_ub out")
        if pinned.resident in ("a", "b"):
            message = f"{pinned.resident} cannot be resident, since K is split"
            yield BAD_SCHEDULE(message, "leave resident out; to load more of A at once, pin k_l1_a")
        work = work.on_the_cube(pinned.k_split or 1)
    if pinned.k_l1_a and work.is_mx:
        yield BAD_SCHEDULE("k_l1_a does not suit MX scales", "leave k_l1_a out")
    for name, value in pinned.pins.items():
        if index := min(dynamic_obstacles(work, name, value), default=None):
            size = "the batch size" if is_batch_index(index) else index.upper()
            message = f"{name}={spelled(value)} needs {size} to be known when compiling"
            fix = f"leave {name} out, or give {size}"
            if index == "m" and work.group_rows:
                message, fix = f"{name}={spelled(value)} does not suit groups", f"leave {name} out"
            yield BAD_SCHEDULE(message, fix)
    if pinned.k_scales and not work.is_mx:
        yield BAD_SCHEDULE("k_scales is for MX scales, and there are none", "leave k_scales out")
    if (pinned.cores or 0) > (most := work.soc.cube_cores):
        message = f"cores is {pinned.cores}, but {work.soc.name} has {most} cube cores"
        yield BAD_SCHEDULE(message, f"give at most {most}, or name another part")
    if pinned.resident in ("a", "b") and not getattr(work, pinned.resident).is_shared:
        owner = "group" if work.group_rows else "batch"
        message = f"{pinned.resident} cannot be resident, since each {owner} has its own"
        yield BAD_SCHEDULE(message, "leave resident out")
    if pinned.through_ub and (obstacle := ub_obstacle(work, pinned.tile)):
        message = f"the result cannot go through UB, since {obstacle}"
        yield BAD_SCHEDULE(message, "leave through_ub out")
    if work.vector and pinned.through_ub is False:
        message = "the result has to go through UB, since the vector cores compute its epilogue"
        fix = "leave through_ub out, or keep a plain scale on the cube with the policy 'nearest'"
        yield BAD_SCHEDULE(message, fix)
    yield from _depth_conflicts(work, pinned)
    yield from _tile_conflicts(work, pinned)
    if pinned.unit_flag:
        yield from unit_flag_conflicts(work, pinned.tile, through_ub=bool(pinned.through_ub))


def dynamic_obstacles(work: Workload, pin: str, value: object) -> frozenset[str]:
    """The indices whose sizes a pin needs when compiling, but which are known only at run time."""
    if (pin == "tail_split" and value != UNCUT) or (pin, value) == ("order", "blocks"):
        return work.dynamic - {"k"}
    if pin == "order" and value in ("rows", "bands") and not work.forced_order:
        return frozenset()
    if pin == "order" and value != work.forced_order:
        return work.dynamic & {"m", "n"}
    if pin == "resident" and value != "none":
        return work.dynamic & {"m" if value == "a" else "n", "k"}
    return frozenset()


def _depth_conflicts(work: Workload, pinned: Schedule) -> Generator[Problem]:
    k_l0, k_l1 = min(pinned.k_l0 or 0, work.k), min(pinned.k_l1 or work.k, work.k)
    if k_l0 > (most := MAX_EXTENT - MAX_EXTENT % work.padded_depth(1)):
        message = f"k_l0 is {pinned.k_l0}, but one multiply takes at most {most}"
        yield BAD_SCHEDULE(message, "make it shorter")
    if k_l0 < k_l1 and k_l0 % (multiple := work.depth_multiple):
        message = f"k_l0 is {k_l0}, so a load from L1 would start inside a fractal"
        yield BAD_SCHEDULE(message, f"make k_l0 a multiple of {multiple}")
    multiple = work.elements_in(BLOCK) if work.b.is_nz else 1
    if work.is_mx or pinned.resident in ("a", "b") or (pinned.k_l1_a or 0) > k_l1:
        multiple = work.depth_multiple
    if k_l1 < work.k and k_l1 % multiple:
        message = f"k_l1 is {k_l1}, so a load would start inside a fractal"
        yield BAD_SCHEDULE(message, f"make k_l1 a multiple of {multiple}")


def _tile_conflicts(work: Workload, pinned: Schedule) -> Generator[Problem]:
    if not pinned.tile:
        return
    tile = clipped(work, pinned.tile)
    if work.out.bits == 4 and tile[not work.out_transposed] % 2:
        message = f"a tile of {spelled(tile)} would end inside a byte of the 4-bit result"
        yield BAD_SCHEDULE(message, "give it an even number of columns")
    for name, side, lines, extent in zip(
        "ab", (work.a, work.b), tile, (work.m, work.n), strict=True
    ):
        if side.element.bits == 4 and not side.is_k_contiguous and lines % 2 and lines != extent:
            message = f"a tile of {spelled(tile)} would end inside a byte of {name}"
            noun = "rows" if name == "a" else "columns"
            yield BAD_SCHEDULE(message, f"give it an even number of {noun}")
    if not can_stay(work, tile, pinned.resident or "none"):
        side, lines = (work.a, "rows") if pinned.resident == "a" else (work.b, "columns")
        message = f"a tile of {spelled(tile)} would start inside a fractal of the resident operand"
        yield BAD_SCHEDULE(message, f"make its {lines} a multiple of {side.line_multiple}")
    sides = zip(pinned.block or tile, tile, (work.m, work.n), strict=True)
    if any(block < extent and block % size for block, size, extent in sides):
        message = f"a block of {spelled(pinned.block)} holds no whole number of tiles"
        yield BAD_SCHEDULE(message, f"make it a multiple of the tile, {spelled(tile)}")
