"""The estimate for one launch, and what it says about the kernel."""

from functools import cached_property
from typing import NamedTuple

from ...dialect.target import rates
from ...dialect.target.hardware import PIPES, CoreKind, Pipe, Soc
from .chip import Chip, Lane
from .stalls import Stall, Unit, stalls_of
from .steps import Buffer

MAX_ACTIVITIES = 50_000

_JOBS = {
    Pipe.S: "issues calls",
    Pipe.MTE2: "loads from GM",
    Pipe.MTE1: "loads from L1",
    Pipe.M: "multiplies",
    Pipe.FIX: "copies out of L0C",
    Pipe.V: "computes in UB",
    Pipe.MTE3: "copies out of UB",
}
_SATURATED = 0.8
_STALL_ACTIVITIES = 5_000
_NOTABLE_STALL = 0.05
_UNITS = ((10**9, "GB"), (10**6, "MB"), (10**3, "kB"))


def lane_name(lane: Lane) -> str:
    kind, sub_block, pipe = lane
    return pipe.name if kind is CoreKind.AIC else f"AIV{sub_block} {pipe.name}"


def lane_job(lane: Lane) -> str:
    return _JOBS[lane[2]]


def _unit_name(unit: Unit) -> str:
    kind, pipe = unit
    return pipe.name if kind is CoreKind.AIC else f"AIV {pipe.name}"


def _amount(size: int) -> str:
    unit, name = next(each for each in _UNITS if size >= each[0] or each[1] == "kB")
    return f"{size / unit:.1f} {name}"


class Activity(NamedTuple):
    """A copy, a multiply or a vector function at work, in microseconds from the launch."""

    lane: Lane
    name: str
    block: int
    round: int
    start: float
    end: float


class Profile:
    """An estimate from a model, not a measurement. `str()` gives a short report."""

    def __init__(self, chip: Chip, fitted: rates.Fitted = rates.FITTED) -> None:
        self._chip, self._fitted = chip, fitted
        self._core_groups = self._chip.core_groups(fitted)
        self._slowest = max(self._core_groups, key=lambda each: each.end)
        self.name: str = chip.recording.name
        self.soc: Soc = chip.recording.soc
        waves = self._chip.waves
        self.loaded_bytes: int = round(sum(each.loaded for wave in waves for each in wave.totals))
        """The bytes that all cores load from GM."""
        self.missed_bytes: int = sum(each.missed for each in waves)
        """The loaded bytes that were not in L2, which starts empty."""
        self.hbm_bytes: int = self.missed_bytes + sum(each.written_back for each in waves)
        self._useful_cycles = sum(each.useful_cycles for wave in waves for each in wave.totals)
        self._launch_cycles = rates.LAUNCH_MICROSECONDS * self.soc.mhz
        # Loads and stores are priced apart, but they share HBM.
        self._hbm_cycles = self.hbm_bytes / self.soc.hbm_rate
        self.cycles: float = self._launch_cycles + max(self._slowest.end, self._hbm_cycles)

    @property
    def microseconds(self) -> float:
        """The duration of the whole launch, as a profiler reports a task."""
        return self.cycles / self.soc.mhz

    @property
    def first_call(self) -> float:
        """The microseconds before a block's first call: the time of an empty kernel."""
        return self._since_launch(round(self._fitted.block_start))

    @property
    def share_of_peak(self) -> float:
        """The multiplies' work, over what all the part's cubes could do in the time."""
        return self._useful_cycles / (self.soc.cube_cores * self.cycles)

    @property
    def lanes(self) -> dict[Lane, float]:
        """The share of the time for which each pipe of the slowest core works."""
        members = self._chip.recording.cores.members
        lanes = [(*member, pipe) for member in members for pipe in PIPES[member[0]]]
        return {lane: self._slowest.busy[lane] / self.cycles for lane in lanes}

    @property
    def busy(self) -> dict[str, float]:
        """`lanes` by name: "MTE2", "M", "AIV0 MTE3"."""
        return {lane_name(lane): share for lane, share in self.lanes.items()}

    @cached_property
    def activities(self) -> list[Activity]:
        """The slowest core's activities; for a long kernel, about the first `MAX_ACTIVITIES`."""
        spans = self._chip.spans(self._slowest.blocks, self._fitted, MAX_ACTIVITIES)
        return [
            Activity((*core[1:], pipe), work.name, core[0], round_, *map(self._since_launch, ends))
            for core, pipe, work, round_, *ends, _ in spans
        ]

    @property
    def is_abridged(self) -> bool:
        """Whether `activities` may stop before the kernel does."""
        return len(self.activities) >= MAX_ACTIVITIES

    def _since_launch(self, cycles: int) -> float:
        return (self._launch_cycles + cycles) / self.soc.mhz

    @property
    def bottleneck(self) -> str:
        """One sentence on what limits the kernel's speed."""
        lane, share = max(self.lanes.items(), key=lambda each: each[1])
        starts = len(self._slowest.blocks) * self._fitted.block_start
        fixed = (self._launch_cycles + starts) / self.cycles
        hbm = self._hbm_cycles / self.cycles
        works = f"{lane_name(lane)} {lane_job(lane)} for {share:.0%} of the time"
        if fixed > max(share, 1 / 3):
            cause = f"The kernel is so short that starting it takes {fixed:.0%} of the time"
        elif hbm >= _SATURATED * (1 - fixed) and lane[2] is not Pipe.M:
            moved = f"{_amount(self.hbm_bytes)}, which leaves out the stores that stay in L2,"
            cause = f"HBM is the limit: moving {moved} takes {hbm:.0%} of the time"
        elif share < _SATURATED * (1 - fixed):
            busiest = f"the busiest, {lane_name(lane)}, works for only {share:.0%} of the time"
            cause = f"The pipes wait for each other: {busiest}"
        else:
            cause = f"{'The cube' if lane[2] is Pipe.M else 'One pipe'} is the limit: {works}"
        used = sum(each.end for each in self._core_groups) / (
            self._slowest.end * self._chip.capacity
        )
        idle = f", and on average {1 - used:.0%} of the cores have no work" if used < 0.9 else ""
        return f"{cause}{idle}."

    @cached_property
    def stall(self) -> str | None:
        """One sentence on the wait between pipes that costs most, if that is 5% of the time.

        A long kernel is judged by its first `_STALL_ACTIVITIES` calls.
        """
        spans = self._chip.spans(self._slowest.blocks, self._fitted, _STALL_ACTIVITIES)
        length = self.cycles
        if len(spans) >= _STALL_ACTIVITIES:
            # The cores' records stop at different times, and only their common part is whole.
            ends = {each.core: each.end for each in sorted(spans, key=lambda each: each.end)}
            block = max(core[0] for core in ends)
            limit = min(end for core, end in ends.items() if core[0] == block)
            spans = [each for each in spans if each.end <= limit]
            length *= limit / self._slowest.end
        for stall, cycles in stalls_of(spans, self._is_single).most_common(1):
            # The first calls find L2 empty, so they may wait longer than the rest.
            idle = 1 - max(self.lanes.values()) - self.first_call / self.microseconds
            if (share := min(cycles / length, idle)) >= _NOTABLE_STALL:
                return f"A stall takes about {share:.0%} of the time: {self._cause(stall)}."
        return None

    def _is_single(self, buffer: Buffer) -> bool:
        """Whether a buffer is known to have one slot. That is not known of one without a name."""
        return bool(buffer.name) and buffer not in self._chip.recording.rotating

    def _cause(self, stall: Stall) -> str:
        waiting, awaited = _unit_name(stall.waiting), _unit_name(stall.awaited)
        if (buffer := stall.buffer) is None:
            return f"{waiting} waits for {awaited}"
        if not stall.refills:
            return f"{waiting} waits for {awaited} to fill {buffer}"
        if self._is_single(buffer):
            return f"{buffer} is a single buffer, so {waiting} waits until {awaited} has read it"
        return f"{waiting} waits to refill {buffer} until {awaited} has read it"

    def __str__(self) -> str:
        width = max(map(len, self.busy))
        peak = f", {self.share_of_peak:.1%} of the cube's peak" if self._useful_cycles else ""
        lines = [f"{self.name}: an estimated {self.microseconds:.2f} us on {self.soc.name}{peak}"]
        for lane, share in self.lanes.items():
            bar = "#" * round(20 * share)
            lines.append(f"  {lane_name(lane):{width}} {bar:.<20} {share:6.1%}  {lane_job(lane)}")
        if self.loaded_bytes:
            hits = 1 - self.missed_bytes / self.loaded_bytes
            lines.append(f"  It loads {_amount(self.loaded_bytes)}, {hits:.0%} of it from L2.")
        return "\n".join([*lines, *(f"  {each}" for each in (self.bottleneck, self.stall) if each)])

    def __repr__(self) -> str:
        return f"<Profile of {self.name}: an estimated {self.microseconds:.2f} us>"
