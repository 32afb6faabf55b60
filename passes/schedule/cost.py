"""A closed formula for a schedule's time. It only ranks schedules; the timing model estimates.

Like the model, it sees rounds in which each core does one tile, and they share L2 and HBM.
"""

import math
from typing import NamedTuple, cast

from ...dialect.matmul.scales import scale_count
from ...dialect.schedule import CompleteSchedule, Pair
from ...dialect.target import costs, rates
from ...dialect.target.hardware import Space, ceil_div
from ...dialect.target.instructions.multiply import is_self_ordering
from ...dialect.target.vector_costs import program_cost
from ..tile.matmul.orders import band_height, piece_of
from ..tile.matmul.store_paths import reduction_tile, ub_slots, unit_flag_conflicts
from ..tile.matmul.workload import Side, VectorWork, Workload
from .footprint import padded

_CALLS_IN_A_STEP = 11
"""One K step issues two loads, a multiply, and their locks."""
_CALLS_FOR_SCALES = 6
"""An MX step also loads the scales of both operands, each under a lock."""
_LOAD_START = rates.FITTED.load_start
_LOAD_DELAY = rates.LOAD_LATENCY - 2 * _LOAD_START + rates.FITTED.cold_latency
_STEP_DELAY = rates.MMAD_LATENCY + rates.ON_CHIP_LATENCY + 2 * rates.FITTED.signal_latency
_BARRIER = 4 * (rates.FITTED.signal_latency + 2 * rates.CALL_CYCLES) + rates.ON_CHIP_LATENCY


def cycles(work: Workload, schedule: CompleteSchedule) -> float:
    """The estimated cycles of the whole launch."""
    tile = min(schedule.tile[0], work.m), min(schedule.tile[1], work.n)
    tiles = work.tile_count(tile)
    cores = min(schedule.cores, tiles)
    rounds, spare = divmod(tiles, cores)
    whole, piece = _Tile.of(work, schedule, tile), piece_of(work, tile, schedule.tail_split)
    misses, spill = _misses(work, schedule, tile, cores), _spill_share(work)
    # Tiles at the edges are smaller, which leaves more of the stores' bandwidth to the others.
    filled = math.prod(work.batches) * work.m * work.n / (tiles * tile[0] * tile[1])
    kept = {"a": work.m, "b": work.n, "none": 0}[schedule.resident]
    total = _empty_kernel(work)
    stretches: list[tuple[int, _Pace]] = []
    for count, lines in misses:
        if count := min(count, rounds):
            prices = whole.prices(cores, lines * cores, spill, 0 if stretches else kept)
            if kept and not stretches:
                total += prices.of(work.bytes(work.k) * kept, transfers=1)
            stretches.append((count, whole.pace(prices, cores * filled, spill)))
            rounds -= count
    if spare:
        pieces = spare * ceil_div(tile[0], piece[0]) * ceil_div(tile[1], piece[1])
        last = whole if piece == tile else _Tile.of(work, schedule, piece)
        turns, busy = ceil_div(pieces, cores), min(pieces, cores)
        prices = last.prices(busy, misses[-1][1] * spare / turns, spill, 0)
        stretches.append((turns, last.pace(prices, busy * filled, spill)))
    end = total
    for count, pace in stretches:
        total += count * pace.period
        end = max(total + pace.ends, end + count * pace.store)
    return end


def least_cycles(work: Workload, tile: Pair) -> float:
    """What `cycles` cannot go below for a tile, whatever the rest of the schedule is."""
    tile = min(tile[0], work.m), min(tile[1], work.n)
    tiles, batch = work.tile_count(tile), math.prod(work.batches)
    busy = min(tiles, work.soc.cube_cores)
    # Cutting the tiles of a last, partial round could at best share them out evenly.
    rounds, (m, n) = tiles / busy, padded(work, tile)
    cube = rounds * costs.mmad(m, work.k, n, work.a.element).cycles
    sides, line = ((work.a, tile[0], work.m), (work.b, tile[1], work.n)), work.bytes(work.k)
    saved_by_staying = (
        lines * (rounds - 1)
        for side, lines, extent in sides
        if side.is_shared and line * extent < Space.L1.capacity
    )
    lines = rounds * sum(tile) - max(saved_by_staying, default=0)
    missed = sum(extent * (1 if side.is_shared else batch) for side, _, extent in sides)
    price = rates.load_cycles_per_byte(work.soc, busy, min(1, missed / (busy * lines)))
    return _empty_kernel(work) + _LOAD_DELAY + _STEP_DELAY + max(cube, line * lines * price)


def _empty_kernel(work: Workload) -> float:
    return rates.LAUNCH_MICROSECONDS * work.soc.mhz + rates.FITTED.block_start


def reduction_cycles(reduction: Workload, slices: int, cores: int) -> float:
    """The estimated cycles from the barrier of a split K to the end of the launch."""
    vector, soc = cast(VectorWork, reduction.vector), reduction.soc
    rows, columns = reduction_tile(reduction, cores)
    tiles, half = reduction.tile_count((rows, columns)), ceil_div(rows, 2)
    busy = 2 * min(tiles, cores)
    sizes = [
        element.bytes((half if "m" in axes else 1) * (columns if "n" in axes else 1))
        for element, axes in vector.inputs
        if axes is not None
    ]
    load = len(sizes) * _LOAD_START + sum(sizes) * rates.load_cycles_per_byte(soc, busy, 0)
    compute = program_cost(vector.program, half, columns).cycles
    store = reduction.out.bytes(half * columns) * rates.store_cycles_per_byte(soc, busy, 0)
    later_rounds = (ceil_div(tiles, cores) - 1) * max(load, compute, store)
    # The model prices the loads of partial sums with their stores, and so misses about half.
    missed = slices * reduction.accumulator.bytes(reduction.tile_count((1, 1))) / 2
    return missed / soc.hbm_rate + _BARRIER + _LOAD_DELAY + load + compute + store + later_rounds


def _misses(
    work: Workload, schedule: CompleteSchedule, tile: Pair, cores: int
) -> list[tuple[int, float]]:
    """Stretches of rounds, each with the lines along K that one tile takes from HBM.

    The first round finds nothing in L2, and the rest of the first band nothing of B. It is always a
    stretch of its own, since it also loads the resident operand.
    """
    rows, columns = ceil_div(work.m, tile[0]), ceil_div(work.n, tile[1])
    batch = math.prod(work.batches)
    tiles = rows * columns * batch
    height = min(rows, max(band_height(schedule, rows), ceil_div(cores, columns)))
    a = work.m * (1 if work.a.is_shared else batch) * (schedule.resident != "a")
    b = work.n * (1 if work.b.is_shared else batch) * (schedule.resident != "b")
    band_of_a = a * height / rows
    if work.bytes(work.k) * (b + band_of_a) > 0.8 * work.soc.l2_bytes * batch:
        b *= rows // height
    if batch > 1 or tiles <= cores:
        return [(1, (a + b) / tiles), (tiles, (a + b) / tiles)]
    of_b = min(b, work.n) / (columns * height)
    cold = max(1, columns * height // cores)
    rest = max(0, a + b - band_of_a - of_b * cold * cores) / max(1, tiles - cold * cores)
    return [(1, of_b + band_of_a / cores), (cold - 1, of_b), (tiles, rest)]


def _spill_share(work: Workload) -> float:
    """The results that L2 writes back, for each byte that takes room in it."""
    batch = math.prod(work.batches)
    written = work.out.bytes(batch * work.m * work.n)
    touched = written + work.bytes(work.k) * batch * (work.m + work.n)
    return max(0, 1 - work.soc.l2_bytes / touched) * written / touched


class _Prices(NamedTuple):
    """Cycles for each weighted byte of a load."""

    from_l2: float
    in_all: float

    def of(self, weighted: float, transfers: int) -> float:
        return max(transfers * _LOAD_START + weighted * self.from_l2, weighted * self.in_all)


class _Pace(NamedTuple):
    """How fast one core gets through its tiles."""

    period: float
    """The cycles from the start of one tile to the start of the next."""
    store: float
    ends: float
    """The cycles that filling and draining the pipes adds, once."""


class _Tile(NamedTuple):
    """What one tile asks of the pipes, in cycles unless it says otherwise."""

    work: Workload
    schedule: CompleteSchedule
    lines: int
    """The rows of A and the columns of B that the tile loads from GM."""
    loads: list[float]
    """For each operand that is loaded chunk by chunk: its bytes, weighed by their rows' length."""
    long_loads: list[float]
    """The same for the loads that serve several chunks: of MX scales, or of A."""
    on_chip: float
    """The time to move the operands from L1 to L0 and multiply them."""
    step: float
    stored: float
    """The stored bytes, weighted by their alignment."""
    copy_out: int
    epilogue: int
    """The time that each vector core computes."""

    @classmethod
    def of(cls, work: Workload, schedule: CompleteSchedule, tile: Pair) -> "_Tile":
        rows, columns = tile
        steps = ceil_div(work.k, schedule.k_l0)
        m, n = padded(work, tile)
        multiply = costs.mmad(m, work.padded_depth(work.k), n, work.a.element)
        gap = rates.MMAD_GAP if is_self_ordering(*tile) else multiply.latency
        cube = multiply.cycles + steps * gap
        to_l0 = costs.on_chip_copy(work.bytes(work.k) * (m + n), Space.L0A).cycles
        calls = _CALLS_IN_A_STEP
        if work.is_mx:
            to_l0 += costs.on_chip_copy(scale_count(work.k) * (m + n), Space.L0A_MX).cycles
            calls += _CALLS_FOR_SCALES
        handover = (cube + to_l0 + steps * _STEP_DELAY) / schedule.l0_buffers
        on_chip = max(cube, to_l0, handover, steps * calls * rates.CALL_CYCLES)
        sides = {"a": (work.a, rows, work.m), "b": (work.b, columns, work.n)}
        loaded = [each for name, each in sides.items() if name != schedule.resident]
        lines = sum(count for _, count, _ in loaded)
        loads = [_loaded(work, *each, schedule.k_l1) for each in loaded]
        long_loads = [_scales_loaded(work, *each, schedule) for each in loaded if work.is_mx]
        if schedule.k_l1_a:
            loads, long_loads = loads[1:], [_loaded(work, *loaded[0], work.long_loads(schedule)[0])]
        epilogue = 0
        if work.vector:  # The two vector cores fill and drain side by side.
            rows = ceil_div(rows, 2)
            epilogue = program_cost(work.vector.program, rows, columns).cycles
        copy_out = costs.copy_out(rows * columns, work.copied_out).cycles
        stored = _stored(work, schedule, (rows, columns))
        times = on_chip, cube / steps, stored, copy_out, epilogue
        return cls(work, schedule, lines, loads, long_loads, *times)

    def prices(self, busy: int, missed_lines: float, spill: float, kept: int) -> _Prices:
        """The load prices in a round whose `busy` cores together take `missed_lines` from HBM.

        Each also loads the `kept` lines of a resident operand.
        """
        work, lines = self.work, self.lines + kept
        loaded = sum(self.loads) + (0 if work.is_mx else sum(self.long_loads))
        weight = (loaded / work.bytes(work.k) + kept) / lines
        miss_share = min(1, (missed_lines + kept) / (busy * lines))
        miss_share *= (1 + spill) * min(1, rates.MAX_HBM_WEIGHT / weight)
        return _Prices(*(rates.load_cycles_per_byte(work.soc, busy, e) for e in (0, miss_share)))

    def pace(self, prices: _Prices, storing: float, spill: float) -> _Pace:
        """The pace of the tiles when `storing` cores store whole tiles at once."""
        work, schedule, on_chip = self.work, self.schedule, self.on_chip
        chunks, share = ceil_div(work.k, schedule.k_l1), min(1, schedule.k_l1 / work.k)
        load = sum([prices.of(each, chunks) for each in self.loads])
        load += _LOAD_START * (bool(work.bias_bytes) + bool(work.scale_bytes))
        spans = ceil_div(work.k, work.long_loads(schedule)[0]) if self.long_loads else 0
        bursts = sum([prices.of(each, spans) for each in self.long_loads])
        first_load = load * share + bursts / (spans or 1)
        # The operands' chunks arrive at an even pace, and the last may be short.
        last_share = work.k % schedule.k_l1 / work.k or share
        last_chunk = on_chip * last_share + max(0, on_chip * share - load * last_share) * (
            chunks > 1
        )
        load += bursts
        # A slot of L1 is free again once its last slices are in L0.
        reading = max(0, on_chip - chunks * self.step)
        flow = max(on_chip, load, (load + reading + chunks * _LOAD_DELAY) / schedule.l1_buffers)
        if schedule.l1_buffers == 2 and chunks > 1:
            # A short last chunk hides little of the next tile's first load.
            hidden = on_chip * last_share + self.step
            flow = max(flow, on_chip + load * share + _LOAD_DELAY - hidden)
        # Long loads come in bursts, which only the chunks that are in L1 already can hide.
        lead = (schedule.l1_buffers - 1) * on_chip * share + self.step
        spare = max(0, lead - (load - bursts) * share - _LOAD_DELAY)
        flow = max(flow, on_chip + bursts - spans * spare)
        storing *= 2 if work.vector else 1
        storing_time = self.stored * rates.store_cycles_per_byte(work.soc, storing, spill)
        to_gm = max(self.copy_out, storing_time)
        copy_out, from_ub = (self.copy_out, storing_time) if schedule.through_ub else (to_gm, 0)
        takes_turns = schedule.through_ub and ub_slots(work, schedule.tile) == 1
        store = copy_out + from_ub if takes_turns else to_gm
        if self.epilogue:
            # With one slot, the epilogue waits for the slower of the copies on its two sides.
            store = self.epilogue + to_gm if takes_turns else max(self.epilogue, to_gm)
            from_ub += self.epilogue
        period = max(flow, store)
        if schedule.accumulators == 1:
            # Under the unit flag, the copy overlaps this tile's last multiply and the next's first.
            conflicts = unit_flag_conflicts(work, schedule.tile, through_ub=schedule.through_ub)
            overlap = 0 if schedule.unit_flag is False or any(conflicts) else self.step
            copy_out = max(0, copy_out - overlap)
            # While the cube waits for the copy, loads can run ahead only into the free slots.
            ahead = max(0, (schedule.l1_buffers - 1) * load - on_chip) * share
            period = max(period, on_chip + copy_out - overlap, flow + copy_out - self.step - ahead)
        # Whichever of loading and multiplying is not the bottleneck shows for one chunk.
        alone = max(load + last_chunk, first_load + on_chip) - max(load, on_chip)
        ends = _LOAD_DELAY + _STEP_DELAY + alone + copy_out + from_ub
        return _Pace(period, store if from_ub else copy_out, ends - (period - flow))


def _scales_loaded(
    work: Workload, side: Side, lines: int, extent: int, schedule: CompleteSchedule
) -> float:
    count, span = scale_count(work.k), scale_count(work.long_loads(schedule)[0])
    if side.scales == "pairs":
        return costs.weighted_load(count // 2, 2 * lines, 2 * math.gcd(lines, extent))
    if span >= count:
        return lines * count
    return costs.weighted_load(lines, span, math.gcd(span, count)) * count / span


def _loaded(work: Workload, side: Side, lines: int, extent: int, chunk: int) -> float:
    def weighed(count: int, row: int, pitch: int) -> float:
        return costs.weighted_load(count, work.bytes(row), work.bytes(pitch)) if row else 0

    is_one_run = chunk >= work.k if side.is_k_contiguous else lines >= extent
    if side.is_nz or (is_one_run and side.has_adjacent_rows):
        return work.bytes(lines * work.k)
    if not side.is_k_contiguous:
        return weighed(work.k, lines, math.gcd(lines, extent))
    (chunks, rest), pitch = divmod(work.k, chunk), math.gcd(chunk, work.k)
    return weighed(chunks * lines, chunk, pitch) + weighed(lines, rest, pitch)


def _stored(work: Workload, schedule: CompleteSchedule, tile: Pair) -> float:
    rows, row = tile[::-1] if work.out_transposed else tile
    is_slow = not (schedule.through_ub or work.stores_sectors(tile))
    return rows * (work.out.bytes(row) + is_slow * rates.FITTED.misaligned_row)
