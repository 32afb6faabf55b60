"""Runs a kernel on unknowns, for all blocks and inputs at once, and lists its doubts."""

import itertools
from collections.abc import Callable, Generator, Hashable
from functools import cache
from typing import Any, cast

from xdsl.dialects import arith, memref, scf
from xdsl.dialects.builtin import i1
from xdsl.ir import Block, Operation, SSAValue

from ....dialect import faults, hazards, ops
from ....dialect.diagnostics import Problem
from ....dialect.hardware import Space, ceil_div, round_up
from ....dialect.instruction import Instruction
from ....dialect.instructions import sync
from ....dialect.instructions.common import UnitFlag
from ....dialect.instructions.copy_out import CopyL0c
from ....dialect.instructions.copy_out_settings import SetL0cCopyConfig, SetPrequant
from ....dialect.instructions.multiply import Mmad
from ....dialect.kernel import KernelFunction
from ....dialect.operands import Choice, Flag, Undecided
from ....dialect.ops import InstructionOp
from ....dialect.registers import CTRL_FIELDS
from ...symbolic.cases import TooHard, assignments, value_count
from ...symbolic.linear import Atom, Linear, Value, depth_of, unknown, unknowns_of
from ...symbolic.solver import Facts, assume, bearing_on, example, implies, value_in
from .analysis import Analysis
from .boxes import Box, meet_across_blocks, meet_in_one_block
from .calls import (
    FORGOTTEN,
    Call,
    Registers,
    Setting,
    Template,
    ctrl_of,
    exit_problems,
    templates_of,
)
from .doubts import Doubt, Standing
from .loops import LoopProof
from .ordering import Access, Ledger, Ordering, conflict
from .state import FullTile, State
from .tiles import Flow, Tile, Unproved, joined
from .traits import traits_of
from .walker import CoreId, GiveUp, Path, Reference, Walker

_STEPS = 200_000
_MAX_VALUES = 8
_MAX_CONDITIONS = 4

Paths = list[Path[State]]


class Prover(Walker[State]):
    def __init__(self, kernel: KernelFunction) -> None:
        super().__init__(kernel, _STEPS)
        self.passes: tuple[Value, ...] = ()
        self.traits = cache(traits_of)
        self.doubts: list[Doubt] = []
        self.clean_visits: list[Operation] = []
        """Each time that an op was reached and raised no doubt."""
        self._block = unknown(0, kernel.blocks - 1)
        self._ledger = Ledger(_may_overlap)
        self._template, self._last_uses = templates_of(kernel), cache(_last_uses)
        self._conditions = cache(_conditions_of)
        self._analyses: dict[Hashable, Analysis] = {}
        self._results: dict[Hashable, Value] = {}
        self.inputs: dict[SSAValue | int, Value] = {}
        self._inputs: set[Atom] = set()
        self._opaque: set[Atom] = set()
        self._uniform: set[Atom] = set()

    def prove(self) -> None:
        cores = self.kernel.cores.members
        ordering = Ordering(self._ledger, self.kernel.cores, flag_depth=1)
        ends = self.run(cores, State(self._ledger, ordering, cores))
        found = [list(self._leftovers(end.state)) for end in ends]
        for end, problems in zip(ends, found, strict=True):
            for op, problem in problems:
                always = all(any(each[1] == problem for each in others) for others in found)
                self._doubt(op, problem, Standing.REAL if always else Standing.OPEN, end.facts)
        for registers in (each for end in ends for each in end.state.registers.values()):
            modes = {e: registers[e] for e in hazards.LASTING_MODES if e in registers}
            self._doubt_forgotten(self.kernel.function, modes)
        if self.kernel.blocks > 1:
            self._compare_blocks()

    def _leftovers(self, state: State) -> Generator[tuple[Operation, Problem]]:
        yield from state.ordering.leftovers()
        yield from ((op, hazards.unit_flags_left()) for op in state.full.values())
        for registers in state.registers.values():
            yield from exit_problems(registers)

    def _compare_blocks(self) -> None:
        shared = [each for each in self._ledger.accesses.values() if each.extent.space is Space.GM]
        for first, second in itertools.combinations_with_replacement(shared, 2):
            if first.memory is second.memory and (
                found := conflict(first, second, same_block=False)
            ):
                boxes = cast(Box, first.form), cast(Box, second.form)
                if meet_across_blocks(*boxes, self._block, self._uniform):
                    self._doubt(*found, Standing.OPEN)

    def _doubt(
        self, op: Operation, problem: Problem, standing: Standing, facts: Facts = frozenset()
    ) -> None:
        self.doubts.append(Doubt(op, problem, standing, facts))

    def mark(self) -> tuple[int, int]:
        return len(self.doubts), len(self.clean_visits)

    def rewind(self, mark: tuple[int, int]) -> None:
        del self.doubts[mark[0] :], self.clean_visits[mark[1] :]

    def fresh(self, key: Hashable, low: int, high: int, depth: int) -> Value:
        """The same unknown on each visit, or the state of the loops around it would never repeat."""
        if (key := (key, low, high, depth)) not in self._results:
            self._results[key] = unknown(low, high, depth)
        return self._results[key]

    def input(self, value: SSAValue | int, low: int, high: int, at: Reference | None) -> Value:
        self.inputs[value] = number = self.fresh(at or value, low, high, depth_of(at and at.offset))
        self._inputs |= unknowns_of(number)
        if at is None or unknowns_of(at.offset) <= self._uniform:
            self._uniform |= unknowns_of(number)
        return number

    def opaque(self, op: Operation, path: Path[State], low: int, high: int) -> Value:
        number = self.fresh((op, self.calls, *path.cores), low, high, len(self.passes))
        self._opaque |= unknowns_of(number)
        return number

    def query(self, op: ops.QueryOp, path: Path[State]) -> Value:
        if isinstance(op, ops.BlockIdxOp):
            return self._block
        first, *others = {ctrl_of(path.state.registers[core]) for core in path.cores}
        if others:
            raise GiveUp(op, "it differs between the cores")
        return first

    def loop(self, op: scf.ForOp, path: Path[State]) -> list[Path[State]]:
        return LoopProof(self, op, path).exits()

    def each_way(
        self, op: Operation, path: Path[State], run: Callable[[Operation, Path[State]], Paths]
    ) -> Paths:
        """Decides the conditions that stay the same through a loop, or that choose a scale."""
        forms = {
            each: path[each] for each in self._conditions(op) if isinstance(path[each], Linear)
        }
        if not forms or len(forms) > _MAX_CONDITIONS:
            return run(op, path)
        ends: Paths = []
        for facts, numbers in assignments(path.facts, list(dict.fromkeys(forms.values()))):
            (fork := path.fork(facts)).values.update(
                {v: numbers[form] for v, form in forms.items()}
            )
            ends += run(op, fork)
        for end in ends:
            end.values.update(forms)
        return ends

    def merge(self, paths: list[Path[State]], after: Operation) -> list[Path[State]]:
        places, last_uses = self._last_uses(cast(Block, after.parent))
        place = places[after]
        live = [value for value, (first, last) in last_uses.items() if first <= place < last]
        merged: dict[Hashable, Path[State]] = {}
        for path in paths:
            key = path.state.key(), tuple(path.values[each] for each in live)
            if (known := merged.setdefault(key, path)) is not path:
                known.state.absorb(path.state)
                known.facts &= path.facts
        # Unless all came together, the facts that two share may also admit a third.
        for path in merged.values() if 1 < len(merged) < len(paths) else ():
            path.state.is_exact = False
        return list(merged.values())

    def _standing(self, path: Path[State], facts: Facts, values: Any, *, always: bool) -> Standing:
        """Of a fault that follows from `values` alone, wherever `facts` hold."""
        unknowns = unknowns_of(*_forms(values))
        if not always and not self._inputs.isdisjoint(
            unknowns | unknowns_of(*bearing_on(facts, unknowns))
        ):
            return Standing.ON_INPUTS
        is_known = self._opaque.isdisjoint(unknowns | unknowns_of(*facts))
        return Standing.REAL if is_known and path.state.is_exact else Standing.OPEN

    def require(self, op: Operation, path: Path[State], holds: Value, problem: Problem) -> None:
        if (facts := assume(path.facts, -holds - 1)) is not None:
            always = assume(path.facts, holds) is None
            self._doubt(op, problem, self._standing(path, facts, holds, always=always), facts)

    def load(self, op: memref.LoadOp, at: Reference, size: int, path: Path[State]) -> None:
        extent, start = at
        for holds in (start, extent.size - start - size):
            if (facts := assume(path.facts, -holds - 1)) is not None:
                first, total = (value_in(example(facts) or {}, e) for e in (start, extent.size))
                span = f"{first} to {first + size - 1}"
                problem = hazards.out_of_bounds("load", False, extent.label, span, total)
                self.require(op, path, holds, problem)
        if extent.is_written:
            raise GiveUp(op, "the kernel also writes this array")

    def issue(self, op: InstructionOp, path: Path[State]) -> list[Path[State]]:
        template = self._template(op)
        settled = self._settle(template, path)
        for each, operands, references in settled:
            for core in each.cores:
                if core[0] in op.instruction.runs_on:
                    before = len(self.doubts)
                    try:
                        self._call(template, operands, references, core, each)
                    except Undecided:
                        raise GiveUp(op, "a setting that it reads is not known here") from None
                    except TooHard:
                        raise GiveUp(op, "its operands are beyond linear arithmetic") from None
                    if len(self.doubts) == before:
                        self.clean_visits.append(op)
        return [each for each, _, _ in settled]

    def _settle(
        self, template: Template, path: Path[State]
    ) -> list[tuple[Path[State], tuple[Any, ...], tuple[Reference, ...]]]:
        """Split the path until switches, ids and buffer slots are numbers."""
        op, operands, references = template.op, template.operands(path), template.references(path)
        instruction, wanted = op.instruction, list[Linear]()
        must_know = issubclass(instruction, sync.Synchronisation) or (
            not CTRL_FIELDS.keys().isdisjoint(instruction.sets)
        )
        for operand, value in zip(template.open, operands, strict=True):
            is_switch = isinstance(operand, Choice | Flag) or operand.name == "sub_blockid"
            if (
                isinstance(value, Linear)
                and (must_know or is_switch)
                and instruction is not SetPrequant
            ):
                if value_count(value) > _MAX_VALUES:
                    raise GiveUp(op, f"{operand.name} takes too many values")
                wanted.append(value)
        for extent, offset in references:
            if (
                isinstance(offset, Linear)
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
                tuple(Reference(extent, numbers.get(at, at)) for extent, at in references),
            )
            for facts, numbers in cases
        ]

    def _call(
        self,
        template: Template,
        operands: tuple[Any, ...],
        references: tuple[Reference, ...],
        core: CoreId,
        path: Path[State],
    ) -> None:
        op, state = template.op, path.state
        registers = template.captured(state.registers[core])
        values = operands, references, tuple(each.operands for each in registers.values())
        self._doubt_forgotten(op, registers)
        facts = bearing_on(path.facts, unknowns_of(*_forms(values)))
        box = Box(0, 0, (), facts, (), ())
        if any(each.extent.space is Space.GM and each.extent.is_written for each in references):
            box = box._replace(facts=path.facts, calls=self.calls, passes=self.passes)

        def build(number: Any) -> Call:
            return Call(template, operands, registers, core, self.kernel.cores, number)

        key = op, core, values, tuple(registers.values()), box
        if (analysis := self._analyses.get(key)) is None:
            analysis = self._analyses[key] = Analysis(build, references, core, box)
        for problem, case, always in analysis.faults:
            standing = self._standing(path, case | path.facts, values, always=always)
            if standing is Standing.REAL and _may_be_stale(template, registers, core):
                standing = Standing.REAL_IF_ALWAYS
            self._doubt(op, problem, standing, case | path.facts)
        call = analysis.call
        if call.sets:
            self._set(Setting(template, operands), call, core, path)
        elif analysis.is_faulty:
            return
        elif call.pointers:
            self._transfer(op, analysis, references, core, path)
        else:
            self._synchronise(op, call, core, path)

    def _doubt_forgotten(self, op: Operation, registers: Registers) -> None:
        for register, setting in registers.items():
            if FORGOTTEN in setting.operands:
                message = f"{register.holds}, as an earlier pass of a loop left it, does not suit"
                self._doubt(op, faults.UNSET_REGISTER(message, ""), Standing.OPEN)

    def _set(self, setting: Setting, call: Instruction, core: CoreId, path: Path[State]) -> None:
        state = path.state
        state.registers[core] = state.registers[core] | dict.fromkeys(call.sets, setting)
        if isinstance(call, SetL0cCopyConfig) and vars(call).get("is_clean_unit_flag"):
            state.full = {}
        if (
            isinstance(call, SetPrequant)
            and call.is_packed
            and (word := (*_forms(setting.operands),))
        ):
            message = "the config word may hold an illegal scale, or the wrong sign bit"
            standing = self._standing(path, path.facts, word, always=False)
            standing = Standing.OPEN if standing is Standing.REAL else standing
            self._doubt(setting.template.op, faults.SIGN_BIT(message, ""), standing)

    def _synchronise(
        self, op: Operation, call: Instruction, core: CoreId, path: Path[State]
    ) -> None:
        ordering, is_flag = path.state.ordering, isinstance(call, sync.CrossCore)
        if isinstance(call, sync.CrossCore):
            if call.scope is sync.Scope.INTER and self.kernel.blocks > 1:
                raise GiveUp(op, "it joins several blocks")
            if call.waits and not ordering.is_ready(call, core):
                raise GiveUp(op, "its arrival does not stand before it in the program")
        for problem in ordering.synchronise(op, call, core):
            is_sure = not is_flag and problem.kind is not faults.UNCONFIRMED
            self._doubt(
                op, problem, Standing.REAL_IF_ALWAYS if is_sure else Standing.OPEN, path.facts
            )

    def _transfer(
        self,
        op: InstructionOp,
        analysis: Analysis,
        references: tuple[Reference, ...],
        core: CoreId,
        path: Path[State],
    ) -> None:
        state, call, accesses = path.state, analysis.call, analysis.accesses
        for found in state.ordering.access((self._ledger.enter(each), each) for each in accesses):
            self._doubt(*found, Standing.OPEN)
        if analysis.may_do_nothing and not accesses:
            return
        if analysis.may_do_nothing:
            raise GiveUp(op, "one of its sizes may be zero")
        places = {
            operand.name: (extent, extent.start + getattr(call, operand.name).element.bytes(offset))
            for operand, (extent, offset) in zip(call.pointers, references, strict=True)
        }
        try:
            shape = Flow(call, places, core, path.facts, state.tiles).result()
        except Unproved as unproved:
            shape, facts, standing = None, unproved.facts, Standing.OPEN
            if facts is not None:
                standing = self._standing(path, facts, tuple(facts - path.facts), always=False)
            self._doubt(op, unproved.problem, standing, facts or path.facts)
        extent, start = places[call.pointers[0].name]
        writes = [each for each in accesses if each.manner.writes]
        for memory in {each.memory for each in writes if extent.space is not Space.GM}:
            low = min(each.low for each in writes if each.memory == memory)
            high = max(each.high for each in writes if each.memory == memory)
            state.tiles = {
                tile: writer
                for tile, writer in state.tiles.items()
                if tile.memory != memory or tile.high <= low or high <= tile.low
            }
            if shape:
                tile = Tile(memory, extent, start, shape, low, high)
                state.tiles[joined(state.tiles, tile) if isinstance(call, CopyL0c) else tile] = op
        if isinstance(call, Mmad | CopyL0c) and call.unit_flag_mode:
            self._pass_unit_flags(op, call, places, writes[0], path)

    def _pass_unit_flags(
        self, op: Operation, call: Mmad | CopyL0c, places: Any, write: Access, path: Path[State]
    ) -> None:
        state, updates = path.state, call.unit_flag_mode == UnitFlag.ENABLE_UPDATE
        if isinstance(call, Mmad):
            if any(each.low < write.high and write.low < each.high for each in state.full):
                self._doubt(op, hazards.unit_flag_hang(call), Standing.OPEN)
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


def _conditions_of(op: Operation) -> list[SSAValue]:
    if not isinstance(op, scf.ForOp):
        return [op.cond] if isinstance(op, arith.SelectOp) else []
    used = (value for each in op.body.walk() for value in each.operands if value.type == i1)
    return [each for each in dict.fromkeys(used) if not op.is_ancestor(each.owner)]


def _may_be_stale(template: Template, registers: Registers, core: CoreId) -> bool:
    """Whether a register that the op reads may have another setting in some pass."""
    return any(
        template.setters(each.register, core[0]) != frozenset([setting and setting.template.op])
        for each in template.op.instruction.captures
        for setting in [registers.get(each.register)]
    )


def _may_overlap(first: Access, second: Access) -> bool:
    if not first.may_overlap(second):
        return False
    if not isinstance(first.form, Box) or not isinstance(second.form, Box):
        return True
    same_op = (first.op, first.core) == (second.op, second.core)
    return meet_in_one_block(first.form, second.form, same_op=same_op)


def _forms(values: object) -> Generator[Linear]:
    if isinstance(values, Linear):
        yield values
    elif isinstance(values, tuple):
        for each in cast("tuple[object, ...]", values):
            yield from _forms(each)


def _last_uses(block: Block) -> tuple[dict[Operation, int], dict[SSAValue, tuple[int, int]]]:
    """The place of each op, and the places between which each result is live."""
    places = {op: place for place, op in enumerate(block.ops)}

    def last_use(value: SSAValue) -> int:
        users = (block.find_ancestor_op_in_block(use.operation) for use in value.uses)
        return max((places[user] for user in users if user), default=0)

    return places, {each: (places[op], last_use(each)) for op in places for each in op.results}
