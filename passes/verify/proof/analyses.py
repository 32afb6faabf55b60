"""Finds the analysis of a call: one for all visits to its op where that is sound, else its own."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from copy import copy
from functools import cache, partial
from typing import Any, NamedTuple, cast

from xdsl.dialects import func
from xdsl.ir import Block, Operation, SSAValue

from ....dialect.analysis.affine import Affine, Value, exprs_in, linearised, unknowns_of
from ....dialect.analysis.cases import Case, TooHard, explore, value_count
from ....dialect.analysis.solver import Facts, bearing_on
from ....dialect.target import hazards
from ....dialect.target.hardware import Cores, Space
from ....dialect.target.instruction import Instruction
from ....dialect.target.instructions.multiply import Mmad
from ....dialect.target.instructions.ub_copies import CopyUb2l1
from ....dialect.target.instructions.vector import VectorFunction
from ....dialect.target.operands import Undecided
from .analysis import Analysis
from .boxes import Box
from .calls import Call, Registers, Setting, Template, is_switch
from .evaluator import CoreId, GiveUp, MemrefValue, Path
from .general import General
from .traits import MAX_SLOTS

Site = tuple[tuple[Operation, ...], tuple[Value, ...]]
"""The calls and the iterations of loops that an op is reached in."""


class Visit(NamedTuple):
    template: Template
    operands: tuple[Any, ...]
    references: tuple[MemrefValue, ...]
    registers: Registers
    core: CoreId

    @property
    def values(self) -> tuple[object, ...]:
        settings = tuple([each.operands for each in self.registers.values()])
        places = tuple([(offset, extent.size) for extent, offset in self.references])
        return self.operands, places, settings

    @property
    def key(self) -> Hashable:
        return *self[:3], tuple(self.registers.values()), self.core

    def call(self, cores: Cores, number: Callable[[Any], Any] | None = None) -> Call:
        return Call(self.template, self.operands, self.registers, self.core, cores, number)


class Analyses:
    def __init__(self, cores: Cores, general: Callable[[CoreId], General] | None) -> None:
        self._cores, self._general = cores, general
        self._calls: dict[Hashable, tuple[Instruction, frozenset[Any]]] = {}
        self._settled: dict[Hashable, tuple[Instruction, Analysis]] = {}
        """Of visits whose analysis is the same on every path."""
        self._known: dict[Hashable, Analysis] = {}
        self._varies_before = cache(_varies_before)

    def of(self, visit: Visit, path: Path[Any], site: Site) -> tuple[Instruction, Analysis]:
        """The call, whose open operands are the visit's own expressions, and what it may do."""
        if (settled := self._settled.get(key := visit.key)) is not None:
            return settled
        if (known := self._calls.get(key)) is None:
            unknowns = unknowns_of(*exprs_in(visit.values))
            known = self._calls[key] = visit.call(self._cores).issued, unknowns
        call, unknowns = known
        shared = self._shared(visit, path) if visit.references and not site[0] else None
        if shared and isinstance(call, Mmad):
            return call, self._on_path(shared, visit, key, bearing_on(path.facts, unknowns))
        box = Box(0, 0, (), path.facts, *site)
        found = call, shared or self._analysis(visit, key, unknowns, box)
        has_fixed_registers = not any(each.operands for each in visit.registers.values())
        if (shared and has_fixed_registers) or not (unknowns or visit.references):
            self._settled[key] = found
        return found

    def _analysis(
        self, visit: Visit, key: Hashable, unknowns: frozenset[Any], box: Box
    ) -> Analysis:
        if not any(
            each.extent.space is Space.GM and each.extent.is_written for each in visit.references
        ):
            box = Box(0, 0, (), bearing_on(box.facts, unknowns), (), ())
        if (analysis := self._known.get((key, box))) is None:
            build = partial(visit.call, self._cores)
            analysis = self._known[key, box] = Analysis(
                build, visit.references, visit.core, box, is_tight=self._general is None
            )
        return analysis

    def _on_path(self, shared: Analysis, visit: Visit, key: Hashable, facts: Facts) -> Analysis:
        """Whether a multiply needs a barrier depends on its own size, which the path may know."""

        def orders_itself(case: Case) -> bool:
            call = visit.call(self._cores, lambda each: case.number(linearised(each))).issued
            return hazards.manner_of(call, Space.L0C, writes=True).orders_itself

        if (analysis := self._known.get((shared, key, facts))) is None:
            # How a tile's place follows from its number has no bearing, and is slow to solve.
            linear = frozenset(exprs_in(tuple(map(linearised, facts))))
            answers = {answer for _, answer in explore(linear, orders_itself)}
            analysis = self._known[shared, key, facts] = copy(shared)
            writes = [each for each in shared.accesses if each.manner.writes]
            # Where none is left, the path is one that cannot be taken.
            kept = [each for each in writes if each.manner.orders_itself in answers] or writes
            analysis.accesses = [e for e in shared.accesses if e in kept or not e.manner.writes]
        return analysis

    def _shared(self, visit: Visit, path: Path[Any]) -> Analysis | None:
        op = visit.template.op
        # The two vector cores' parts of L1 are told apart by the iteration that they share.
        if self._general is None or op.instruction is CopyUb2l1:
            return None
        with suppress(GiveUp, TooHard, Undecided):
            anywhere, iterations = self._general(visit.core).before(op)
            if not iterations or (general := self._generalised(visit, path, anywhere)) is None:
                return None
            unknowns = unknowns_of(*exprs_in(general.values))
            loops = self._general(visit.core).recurrences(op)
            box = Box(0, 0, (), anywhere.facts, (), iterations, loops)
            analysis = self._analysis(general, general.key, unknowns, box)
            # The prover parts the paths on which a vector function is empty from the others.
            may_be_empty = analysis.empty_cases and not issubclass(op.instruction, VectorFunction)
            if not (analysis.faults or analysis.is_faulty or may_be_empty):
                return analysis
        return None

    def _generalised(self, visit: Visit, path: Path[Any], anywhere: Path[Any]) -> Visit | None:
        """The visit in an arbitrary iteration. Only its switches and slots stay as they are."""
        template, references = visit.template, list[MemrefValue]()
        for own, general in zip(visit.references, template.references(anywhere), strict=True):
            is_kept = own.extent.space is not Space.GM and _is_a_slot(general.offset)
            if not (is_kept or own.extent.space is Space.GM):
                return None
            references.append(own if is_kept else general)

        def operands(setting: Setting) -> tuple[Any, ...]:
            # A register holds what a value was. That is its general expression only if it still is.
            triples = zip(
                setting.template.open,
                setting.template.open_arguments,
                setting.operands,
                strict=True,
            )
            return tuple(
                anywhere[value]
                if isinstance(own, int | Affine)
                and not is_switch(operand)
                and isinstance(value, SSAValue)
                and self._varies_before(cast(SSAValue, value), template.op)
                and path[value] == own
                else own
                for operand, value, own in triples
            )

        return visit._replace(
            operands=operands(Setting(template, visit.operands)),
            references=tuple(references),
            registers={
                name: Setting(e.template, operands(e)) for name, e in visit.registers.items()
            },
        )


def _is_a_slot(offset: Value) -> bool:
    return isinstance(offset, int) or value_count(offset) <= MAX_SLOTS


def _varies_before(value: SSAValue, op: Operation) -> bool:
    """Whether `value` is computed ahead of the op, in a loop or a branch around both."""
    owner = value.owner
    block = owner if isinstance(owner, Block) else cast(Block, owner.parent)
    if isinstance(block.parent_op(), func.FuncOp):
        return False
    around = block.find_ancestor_op_in_block(op)
    return around is not None and (isinstance(owner, Block) or owner.is_before_in_block(around))
