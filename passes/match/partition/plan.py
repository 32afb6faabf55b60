"""The kernels of a function in the order in which they run, and the arrays between them."""

from dataclasses import dataclass, field
from typing import NamedTuple, cast

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ....dialect.analysis.affine import Atom, Value, value_of_atom
from ..positions import Positions
from ..terms import Indices, Load, Remarks, Source, Term, reindexer, subterms


class Write(NamedTuple):
    term: Term
    to: Load


@dataclass(eq=False)
class Stage:
    """One kernel. It makes its writes for each value of `indices`."""

    op: Operation
    indices: list[Atom]
    writes: list[Write]

    @property
    def loads(self) -> list[Load]:
        parts = (part for each in self.writes for part in subterms(each.term))
        return [each for each in dict.fromkeys(parts) if isinstance(each, Load)]


@dataclass(eq=False)
class MapStage(Stage):
    row: list[Atom]
    """Those of the indices that its reductions run along."""


class BlockScales(NamedTuple):
    """The scales of an MX operand."""

    load: Load
    along: list[tuple[Atom, ...]]
    """The indices of each of its axes that run along K: one if it is row-major, else two."""


@dataclass(eq=False)
class MatmulStage(Stage):
    """A matmul kernel. Its one write uses `total`, the sum of `a` times `b` along `depth`."""

    depth: list[Atom]
    a: Load
    b: Load
    total: Term
    scales: list[BlockScales]
    """Those of A and of B, or none."""

    @property
    def loads(self) -> list[Load]:
        return [self.a, self.b, *(each.load for each in self.scales), *super().loads]


class Holding(NamedTuple):
    """The tensor of the source that a temporary ends up holding."""

    value: SSAValue
    is_top_bit_flipped: bool = False


class SizeLimit(NamedTuple):
    """A run-time size that the kernels are right for only up to `most`."""

    size: Value
    most: Value
    reason: str
    op: Operation


@dataclass
class PartitionPlan:
    stages: list[Stage] = field(default_factory=list[Stage])
    results: list[Source] = field(default_factory=list[Source])
    """The arrays that are returned."""
    temporaries: list[Source] = field(default_factory=list[Source])
    holdings: dict[Source, Holding] = field(default_factory=dict[Source, Holding])
    unsigned: set[Source] = field(default_factory=set[Source])
    """The results in i8 that hold numbers in [0, 255]."""
    limits: list[SizeLimit] = field(default_factory=list[SizeLimit])
    remarks: Remarks = field(default_factory=Remarks)
    _arrays: Block = field(default_factory=Block)

    def new_array(self, type_: Attribute, shape: Indices) -> Source:
        return Source(self._arrays.insert_arg(TensorType(type_, []), 0), shape)

    def new_temporary(self, type_: Attribute, shape: Indices) -> Source:
        self.temporaries.append(array := self.new_array(type_, shape))
        return array

    def add(self, stage: Stage, positions: Positions) -> Stage:
        """Appends the stage, unless the last one can do its work in the same pass over an array."""
        last = self.stages[-1] if self.stages else None
        if isinstance(stage, MapStage) and isinstance(last, MapStage):
            shapes = [[positions.extents[index] for index in e.indices] for e in (stage, last)]
            loaded, shared = ({id(e.source.origin) for e in each.loads} for each in (stage, last))
            touched = loaded | {id(each.to.source.origin) for each in stage.writes}
            if (
                (shapes[0], len(stage.row)) == (shapes[1], len(last.row))
                and loaded & shared
                and touched.isdisjoint(id(each.to.source.origin) for each in last.writes)
            ):
                moved = reindexer(
                    dict(zip(stage.indices, map(value_of_atom, last.indices), strict=True))
                )
                last.writes += [
                    Write(moved(term), cast(Load, moved(to))) for term, to in stage.writes
                ]
                return last
        self.stages.append(stage)
        return stage

    def drop_unused(self) -> None:
        """Removes the writes to temporaries that nothing loads, which an abandoned try leaves."""
        unread = {id(each.origin) for each in self.temporaries}
        for stage in reversed(self.stages):
            stage.writes = [e for e in stage.writes if id(e.to.source.origin) not in unread]
            unread -= {id(each.source.origin) for each in stage.loads if stage.writes}
        self.stages = [each for each in self.stages if each.writes]
        self.temporaries = [each for each in self.temporaries if id(each.origin) not in unread]
