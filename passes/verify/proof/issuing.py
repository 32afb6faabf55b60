"""What one instruction does to the prover's state, and the obligations that it leaves open."""

from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any, cast

from xdsl.ir import Operation

from ....dialect import faults
from ....dialect.analysis.affine import Affine, Atom, exprs_in, high_of, low_of, unknowns_of
from ....dialect.analysis.cases import TooHard, assignments, value_count
from ....dialect.analysis.solver import Facts, assume, implies
from ....dialect.kernel import KernelFunction
from ....dialect.ops import InstructionOp
from ....dialect.target import hazards
from ....dialect.target.hardware import MX_ADDRESS_RATIO, SCALE_SPACES, Space, ceil_div, round_up
from ....dialect.target.instruction import Instruction
from ....dialect.target.instructions import sync
from ....dialect.target.instructions.common import UnitFlag
from ....dialect.target.instructions.copy_out import CopyL0c
from ....dialect.target.instructions.copy_out_settings import SetL0cCopyConfig, SetPrequant
from ....dialect.target.instructions.loads_to_l1 import FillL1
from ....dialect.target.instructions.multiply import Mmad
from ....dialect.target.instructions.vector import VectorFunction
from ....dialect.target.operands import Undecided
from ....dialect.target.registers import CTRL_FIELDS
from .analyses import Analyses, Site, Visit
from .analysis import Analysis
from .barriers import Barrier, Barriers, joins_blocks
from .boxes import Stripes
from .calls import FORGOTTEN, Registers, Setting, Template, is_switch, templates_of, with_scales
from .evaluator import CoreId, GiveUp, MemrefValue, Path
from .flow import Address, Flow, Results, Unproved
from .obligations import Obligation, Obligations, Status
from .ordering import Ledger, MemoryUse
from .state import FullTile, State
from .tiles import Defined, HeldTile, Tiles, TileUses, covers, padded

_MAX_VALUES = 8
_NOTHING = Defined(0, 0, 0, 0)


class NotArrived(GiveUp):
    def __init__(self, wait: Operation) -> None:
        super().__init__(wait, "its arrival does not stand before it in the program")


class MayBeEmpty(GiveUp):
    def __init__(
        self, op: Operation, unknowns: frozenset[Atom], reached: Facts, cases: list[Facts]
    ) -> None:
        """`unknowns` are those in the call's operands. It is empty in each of `cases`."""
        super().__init__(op, "one of its sizes may be zero")
        self.unknowns = unknowns
        problem = faults.OUT_OF_RANGE(
            f"a size of {op.name} is zero", "keep its sizes positive, or skip it with scf.if"
        )
        self.obligations = [
            Obligation(op, problem, Status.OPEN, each | reached, reached) for each in cases
        ]


class _Transfer:
    """What a call with pointers does on every path that has one analysis of it."""

    def __init__(
        self,
        call: Instruction,
        analysis: Analysis,
        references: tuple[MemrefValue, ...],
        ledger: Ledger,
    ) -> None:
        self._call, self._references = call, references
        self.accesses = [(ledger.enter(each), each) for each in analysis.accesses]
        self.writes = analysis.writes

    @cached_property
    def matrices(self) -> Mapping[str, Defined]:
        return cast("Mapping[str, Defined]", self._call.matrices())

    @cached_property
    def places(self) -> dict[str, Address]:
        call = self._call
        places = {
            operand.name: (extent, extent.start + getattr(call, operand.name).element.bytes(offset))
            for operand, (extent, offset) in zip(call.pointers, self._references, strict=True)
        }
        return with_scales(call, places)

    @cached_property
    def destinations(self) -> dict[tuple[str, int], HeldTile]:
        """Where each of the call's `Results` lies on chip."""
        tiles: dict[tuple[str, int], HeldTile] = {}
        for name, own in self.writes.items():
            extent, start = self.places[name]
            memories = {each.memory for each in own if extent.space is not Space.GM}
            for share, memory in enumerate(sorted(cast("set[Any]", memories))):
                low = min(each.low for each in own if each.memory == memory)
                high = max(each.high for each in own if each.memory == memory)
                tiles[name, share] = HeldTile(memory, extent, start, _NOTHING, low, high)
        return tiles


class Issuer:
    def __init__(
        self,
        kernel: KernelFunction,
        ledger: Ledger,
        analyses: Analyses,
        obligations: Obligations,
        tile_uses: TileUses,
    ) -> None:
        self.kernel, self._ledger, self._analyses = kernel, ledger, analyses
        self.obligations, self._tile_uses = obligations, tile_uses
        self._template = templates_of(kernel)
        self._switches = cache(_switches)
        self._transfers: dict[tuple[Instruction, Analysis], _Transfer] = {}
        self.barriers = Barriers(kernel, ledger)

    def issue(self, op: InstructionOp, path: Path[State], site: Site) -> list[Path[State]]:
        template = self._template(op)
        working, idle = _by_emptiness(template, path)
        settled = self._settle(template, working) if working else []
        for each, operands, references in settled:
            for core in each.cores:
                if core[0] in template.instruction.runs_on:
                    before = len(self.obligations)
                    try:
                        registers = template.captured(each.state.registers[core])
                        self._call(
                            Visit(template, operands, references, registers, core), each, site
                        )
                    except Undecided:
                        raise GiveUp(op, "a setting that it reads is not known here") from None
                    except TooHard:
                        raise GiveUp(op, "its operands are beyond linear arithmetic") from None
                    if len(self.obligations) == before:
                        self.obligations.clean_visits.append(op)
        return [each for each, _, _ in settled] + idle

    def _settle(
        self, template: Template, path: Path[State]
    ) -> list[tuple[Path[State], tuple[Any, ...], tuple[MemrefValue, ...]]]:
        """Split the path until switches, ids and buffer slots are numbers."""
        op, operands, references = template.op, template.operands(path), template.references(path)
        wanted: list[Affine] = []
        if template.instruction is SetPrequant:
            # Like a run-time scale, the fields of a config word that is loaded are caller's data.
            loaded = self.obligations.loaded
            operands = tuple[Any, ...](
                e if loaded.isdisjoint(unknowns_of(*exprs_in(e))) else None for e in operands
            )
        for place in self._switches(template):
            if isinstance(value := operands[place], Affine):
                if value_count(value) > _MAX_VALUES:
                    raise GiveUp(op, f"{template.open[place].name} takes too many values")
                wanted.append(value)
        for extent, offset in references:
            if (
                isinstance(offset, Affine)
                and extent.space is not Space.GM
                and value_count(offset) <= _MAX_VALUES
            ):
                wanted.append(offset)
        if not wanted:
            return [(path, operands, references)]
        cases = list(assignments(path.facts, list(dict.fromkeys(wanted))))
        return [
            (
                path.fork(facts) if len(cases) > 1 else path,
                tuple(numbers.get(each, each) for each in operands),
                tuple(MemrefValue(extent, numbers.get(at, at)) for extent, at in references),
            )
            for facts, numbers in cases
        ]

    def _call(self, visit: Visit, path: Path[State], site: Site) -> None:
        template, operands, references, registers, core = visit
        op = template.op
        self.check_forgotten(op, registers)
        call, analysis = self._analyses.of(visit, path, site)
        for fault in analysis.faults:
            facts = fault.facts | path.facts
            status = self.obligations.status(
                facts, visit.values, always=fault.in_every_case, is_exact=path.state.is_exact
            )
            if status is Status.REAL and _may_be_stale(template, registers, core):
                status = Status.REAL_IF_ALWAYS
            self.obligations.add(op, fault.problem, status, facts, path.facts)
        if call.sets:
            self._set(Setting(template, operands), call, core, path)
        elif analysis.is_faulty:
            return
        elif call.pointers:
            self._transfer(op, call, analysis, references, core, path)
        else:
            self._synchronise(op, call, core, path)
            if joins_blocks(call) and not call.waits and self.kernel.blocks > 1:
                self._arrive((*site[0], op), call, core, path.state)

    def _arrive(self, barrier: Barrier, call: sync.CrossCore, core: CoreId, state: State) -> None:
        unfinished = state.ordering.mark_arrival(self.barriers.bit(barrier, core), call, core)
        self.barriers.arrive(barrier, core, state.barriers.get(core, ()), unfinished)
        state.barriers = state.barriers | {core: barrier}

    def check_forgotten(self, op: Operation, registers: Registers) -> None:
        for register, setting in registers.items():
            if FORGOTTEN in setting.operands:
                message = (
                    f"{register.holds}, as an earlier iteration of a loop left it, does not suit"
                )
                self.obligations.add(op, faults.UNSET_REGISTER(message, ""), Status.OPEN)

    def _set(self, setting: Setting, call: Instruction, core: CoreId, path: Path[State]) -> None:
        state = path.state
        state.registers[core] = state.registers[core] | dict.fromkeys(call.sets, setting)
        if isinstance(call, SetL0cCopyConfig) and vars(call).get("is_clean_unit_flag"):
            state.full = {}
        if isinstance(call, SetPrequant) and call.is_packed:
            # A word that the caller gives is the caller's data. One that the kernel makes is not.
            unknowns = unknowns_of(*exprs_in(setting.operands))
            if unknowns and unknowns.isdisjoint(self.obligations.inputs | self.obligations.data):
                message = "the config word may hold an illegal scale, or the wrong sign bit"
                self.obligations.add(setting.template.op, faults.SIGN_BIT(message, ""), Status.OPEN)

    def _synchronise(
        self, op: Operation, call: Instruction, core: CoreId, path: Path[State]
    ) -> None:
        ordering, is_flag = path.state.ordering, isinstance(call, sync.CrossCore)
        if isinstance(call, sync.CrossCore) and call.waits and not ordering.is_ready(call, core):
            raise NotArrived(op)
        for problem in ordering.synchronise(op, call, core):
            is_sure = not is_flag and problem.kind is not faults.UNCONFIRMED
            self.obligations.add(
                op, problem, Status.REAL_IF_ALWAYS if is_sure else Status.OPEN, path.facts
            )

    def _transfer(
        self,
        op: InstructionOp,
        call: Instruction,
        analysis: Analysis,
        references: tuple[MemrefValue, ...],
        core: CoreId,
        path: Path[State],
    ) -> None:
        state, accesses = path.state, analysis.accesses
        if (transfer := self._transfers.get((call, analysis))) is None:
            transfer = _Transfer(call, analysis, references, self._ledger)
            self._transfers[call, analysis] = transfer
        for bit, access in transfer.accesses:
            if access.extent.space is Space.GM:
                running = state.ordering.running[core, access.manner.pipe]
                self.barriers.access(bit, state.barriers, running)
        for found in state.ordering.access(transfer.accesses):
            self.obligations.add(*found, Status.OPEN)
        if analysis.empty_cases and not accesses:
            return
        if analysis.empty_cases and not isinstance(call, VectorFunction):
            operands = self._template(op).operands(path)
            raise MayBeEmpty(op, unknowns_of(*exprs_in(operands)), path.facts, analysis.empty_cases)
        places, writes = transfer.places, transfer.writes
        flow = Flow(call, places, core, path.facts, state.tiles, transfer.matrices)
        results: Results = {}
        try:
            results = flow.results()
        except Unproved as unproved:
            facts, status = unproved.facts, Status.OPEN
            if facts is not None:
                status = self.obligations.status(
                    facts, tuple(facts - path.facts), always=False, is_exact=path.state.is_exact
                )
            self.obligations.add(op, unproved.problem, status, facts or path.facts, path.facts)
        for scales in flow.scales:
            state.tiles = {
                e._replace(is_used=True) if e == scales else e: by for e, by in state.tiles.items()
            }
        used = flow.read
        for (name, share), tile in transfer.destinations.items():
            if defined := results.get((name, share)):
                tile = HeldTile(*tile[:3], defined, tile.low, tile.high)
            extended = _padded(path, call, tile, used) if isinstance(call, FillL1) else {}
            _overwrite(path, tile, writes[name], is_whole=flow.defines_all(name, defined))
            added = extended or ({tile: op} if defined else {})
            state.tiles.update(added)
            used += added
        self._tile_uses.note(used)
        if isinstance(call, Mmad | CopyL0c) and call.unit_flag_mode:
            self._pass_unit_flags(op, call, places, writes[call.destination][0], path)

    def _pass_unit_flags(
        self, op: Operation, call: Mmad | CopyL0c, places: Any, write: MemoryUse, path: Path[State]
    ) -> None:
        state, updates = path.state, call.unit_flag_mode == UnitFlag.ENABLE_UPDATE
        if isinstance(call, Mmad):
            if any(each.low < write.high and write.low < each.high for each in state.full):
                self.obligations.add(op, hazards.unit_flag_hang(call), Status.OPEN)
            if updates:
                size = ceil_div(call.n, 16), round_up(call.m, 16)
                tile = FullTile(places["c_matrix"][1], *size, write.low, write.high)
                state.full = state.full | {tile: op}
            return
        covered = places["src"][1], ceil_div(call.n_size, 16), round_up(call.m_size, 16)
        for tile in state.full:
            gaps = [
                a - b
                for a, b in zip((*covered, call.src_stride), (*tile[:3], tile.pitch), strict=True)
            ]
            if all(implies(path.facts, gap) and implies(path.facts, -gap) for gap in gaps):
                if updates:
                    state.full = {each: by for each, by in state.full.items() if each is not tile}
                return
        raise GiveUp(op, "it does not copy exactly a tile whose unit flags are set")


def _switches(template: Template) -> list[int]:
    """The places of the open operands that have to be numbers."""
    instruction = template.instruction
    if instruction is SetPrequant:
        return []
    must_know = issubclass(instruction, sync.Synchronisation) or (
        not CTRL_FIELDS.keys().isdisjoint(instruction.sets)
    )
    return [place for place, each in enumerate(template.open) if must_know or is_switch(each)]


def _by_emptiness(
    template: Template, path: Path[State]
) -> tuple[Path[State] | None, list[Path[State]]]:
    """The path on which a vector function has elements, and those on which it does nothing."""
    idle: list[Path[State]] = []
    if issubclass(template.instruction, VectorFunction):
        for size in (path[template.arguments[name]] for name in ("rows", "columns")):
            # A negative size stays with the call, which reports it.
            if (empty := assume(path.facts, size, -size)) is None or not implies(path.facts, size):
                continue
            if (facts := assume(path.facts, size - 1)) is None:
                return None, [*idle, path]
            idle.append(path.fork(empty))
            path.facts = facts
    return path, idle


def _padded(path: Path[State], fill: FillL1, written: HeldTile, used: list[HeldTile]) -> Tiles:
    """Takes out the matrix that a fill continues, if there is one, and gives it extended."""
    tiles = path.state.tiles
    for tile in reversed(tiles):
        is_near = (
            tile[:2] == written[:2] and cast(InstructionOp, tiles[tile]).instruction.has_layout
        )
        if is_near and (defined := padded(path.facts, tile, written.start, fill.runs)):
            used.append(tile)
            path.state.drop([tile])
            high = max(tile.high, written.high)
            return {tile._replace(defined=defined, high=high, is_padded=True): tiles[tile]}
    return {}


def _overwrite(
    path: Path[State], written: HeldTile, writes: list[MemoryUse], *, is_whole: bool
) -> None:
    """Drops the tiles that a write may spoil. In UB, a wholly defined one spoils none."""

    def survives(tile: HeldTile) -> bool:
        if tile.is_used and tile.extent.space is SCALE_SPACES.get(written.extent.space):
            low, high = MX_ADDRESS_RATIO * tile.low, MX_ADDRESS_RATIO * tile.high
            return high <= written.low or written.high <= low
        if tile.memory != written.memory or tile.high <= written.low or written.high <= tile.low:
            return True
        if is_whole and tile.extent == written.extent:
            return not covers(path.facts, written, tile)
        return all(
            isinstance(each.expr, Stripes) and each.expr.is_apart_from(_stripes(tile, path.facts))
            for each in writes
        )

    path.state.drop([each for each in path.state.tiles if not survives(each)])


def _stripes(tile: HeldTile, facts: Facts) -> Stripes:
    """Runs that hold all the defined bytes of a tile."""
    pitch, row, rows, width = tile.defined
    if pitch == 0:
        return Stripes(tile.start, (rows - 1) * row + width, 1, 0, tuple(facts))
    slabs = ceil_div(high_of(width), max(low_of(row), 1))
    return Stripes(tile.start, rows * row, slabs, pitch, tuple(facts))


def _may_be_stale(template: Template, registers: Registers, core: CoreId) -> bool:
    """Whether a register that the op reads may have another setting in some iteration."""
    return any(
        template.setters(each.register, core[0]) != frozenset([setting and setting.template.op])
        for each in template.op.instruction.captures
        for setting in [registers.get(each.register)]
    )
