"""Caches the analyses of calls: the visits to an op share one wherever that is sound."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from copy import copy
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple, cast

from xdsl.dialects import func
from xdsl.ir import Block, Operation, SSAValue

from ....dialect.analysis.affine import Affine, Atom, Value, exprs_in, linearised, unknowns_of
from ....dialect.analysis.cases import TooHard, explore, value_count
from ....dialect.analysis.solver import Facts, bearing_on
from ....dialect.target.hardware import Cores, Space
from ....dialect.target.instruction import Instruction
from ....dialect.target.instructions.multiply import Mmad, is_self_ordering
from ....dialect.target.instructions.ub_copies import CopyUb2l1
from ....dialect.target.instructions.vector import VectorFunction
from ....dialect.target.operands import Undecided
from .analysis import Analysis, OperandCheck
from .boxes import NOWHERE, Box
from .calls import Call, Registers, Setting, Template, is_switch
from .evaluator import LITERALS, CoreId, GiveUp, MemrefValue, Path
from .general import General
from .state import State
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


class _Found(NamedTuple):
    call: Instruction
    unknowns: frozenset[Atom]
    """Those in the visit's values."""
    analysis: Analysis | None = None
    """One that holds on every path, if it is settled."""


class Analyses:
    def __init__(self, cores: Cores, general: Callable[[CoreId], General] | None) -> None:
        self._cores, self._general = cores, general
        self._found: dict[Hashable, _Found] = {}
        self._known: dict[Hashable, Analysis] = {}
        self._checks: dict[Hashable, OperandCheck] = {}
        self._varies_before = cache(_varies_before)
        self.told_apart = 0
        """How many visits have had an analysis that holds only for their site."""

    def of(self, visit: Visit, path: Path[State], site: Site) -> tuple[Instruction, Analysis]:
        """The call, whose open operands are the visit's own expressions, and what it may do."""
        if (found := self._found.get(key := visit.key)) is None:
            unknowns = unknowns_of(*exprs_in(visit.values))
            found = self._found[key] = _Found(visit.call(self._cores).issued, unknowns)
        call, unknowns, analysis = found
        if analysis is None:
            if visit.references and not site[0]:
                analysis = self._shared(visit, path)
            is_fixed = not any(each.operands for each in visit.registers.values())
            if not (analysis or unknowns or visit.references):
                analysis, is_fixed = self._analysis(visit, key, unknowns, NOWHERE), True
            if analysis is None:
                box = Box(0, 0, (), path.facts, *site)
                analysis = self._analysis(visit, key, unknowns, _placed(box, unknowns))
                self.told_apart += bool(analysis.box.calls or analysis.box.iterations)
                return call, analysis
            if is_fixed:
                self._found[key] = found._replace(analysis=analysis)
        if isinstance(call, Mmad) and path.state.ordering.is_busy(visit.core, call.pipe):
            return call, self._on_path(analysis, call, path.facts)
        return call, analysis

    def _analysis(
        self, visit: Visit, key: Hashable, unknowns: frozenset[Atom], box: Box
    ) -> Analysis:
        if not any(
            each.extent.space is Space.GM and each.extent.is_written for each in visit.references
        ):
            box = NOWHERE._replace(facts=bearing_on(box.facts, unknowns))
        if (analysis := self._known.get((key, box))) is None:
            build = partial(visit.call, self._cores)
            settings = tuple(visit.registers.values())
            alike = visit.template, visit.operands, settings, visit.core[0], box.facts
            if (operands := self._checks.get(alike)) is None:
                operands = self._checks[alike] = OperandCheck(build, box.facts)
            analysis = self._known[key, box] = Analysis(
                build, operands, visit.references, visit.core, box, is_tight=self._general is None
            )
        return analysis

    def _on_path(self, shared: Analysis, call: Mmad, facts: Facts) -> Analysis:
        """A multiply's analysis, refined where the path's facts show that it needs no barrier."""
        writes = [each for each in shared.accesses if each.manner.writes]
        if len({each.manner.orders_itself for each in writes}) < 2:
            return shared
        if _may_need_barrier(bearing_on(facts, unknowns_of(call.m, call.n)), call.m, call.n):
            return shared
        if (analysis := self._known.get(shared)) is None:
            analysis = self._known[shared] = copy(shared)
            analysis.accesses = [
                each
                for each in shared.accesses
                if not each.manner.writes or each.manner.orders_itself
            ]
        return analysis

    def _shared(self, visit: Visit, path: Path[Any]) -> Analysis | None:
        op = visit.template.op
        # The two vector cores' parts of L1 are told apart by the iteration that they share.
        if self._general is None or visit.template.instruction is CopyUb2l1:
            return None
        with suppress(GiveUp, TooHard, Undecided):
            anywhere, iterations = self._general(visit.core).before(op)
            if not iterations or (general := self._generalised(visit, path, anywhere)) is None:
                return None
            unknowns = unknowns_of(*exprs_in(general.values))
            loops = self._general(visit.core).recurrences(cast(Block, op.parent))
            box = Box(0, 0, (), anywhere.facts, (), iterations, loops)
            analysis = self._analysis(general, general.key, unknowns, box)
            # The prover parts the paths on which a vector function is empty from the others.
            may_be_empty = analysis.empty_cases and not issubclass(
                visit.template.instruction, VectorFunction
            )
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
                and not isinstance(value, LITERALS)
                and self._varies_before(value, template.op)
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


@lru_cache(maxsize=1 << 10)
def _may_need_barrier(facts: Facts, m: Value, n: Value) -> bool:
    """Whether a multiply of this size may be too small to order itself."""
    # How a tile's place follows from its number has no bearing, and is slow to solve.
    facts = frozenset(exprs_in(tuple(map(linearised, facts))))
    sizes = linearised(m), linearised(n)
    cases = explore(facts, lambda case: is_self_ordering(*map(case.number, sizes)))
    return not all(answer for _, answer in cases)


def _placed(box: Box, unknowns: frozenset[Atom]) -> Box:
    """The box, without its calls and iterations if nothing in it depends on an iteration."""
    varies = any(each.depth for each in (*unknowns, *box.facts))
    return box if varies else box._replace(calls=(), iterations=())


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
