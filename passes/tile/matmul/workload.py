"""The sizes, types and layouts of an `ascend.matmul`, as scheduling and tiling need them."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, cast

from xdsl.dialects import func
from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import Region

from ....dialect.analysis.layouts import load_unit
from ....dialect.attributes import element_of, pointer_of
from ....dialect.epilogue import EpilogueInput
from ....dialect.kernel import KernelFunction
from ....dialect.matmul import MatmulOp
from ....dialect.matmul.layouts import Operand, batch_indices, is_batch_index
from ....dialect.schedule import UNCUT, CompleteSchedule, Order, Pair
from ....dialect.target.elements import Element
from ....dialect.target.hardware import FRACTAL_ROWS, MX_PAIR, Soc, ceil_div, round_up
from ....dialect.target.lanes import LaneProgram
from ....dialect.target.operands import Pointer
from ....dialect.target.rates import SECTOR, is_in_sectors
from ....dialect.vector.region import RegionInput, RegionOutput, expand
from .partial_sums import reducing_epilogue, split_obstacle


def likely_values(index: str) -> tuple[int, ...]:
    """A run-time size is scheduled for a small, a middling and a large value."""
    return (1, 8, 64) if is_batch_index(index) else (16, 256, 4096)


def _likely_group_rows(m: int, groups: int) -> tuple[int, ...]:
    """A known M gives the mean size of a group, about which a router's choices scatter."""
    if m == DYNAMIC_INDEX:
        return likely_values("m")
    return tuple(min(m, math.ceil(share * m / groups)) for share in (0.7, 1, 1.3))


class Side(NamedTuple):
    """An operand, as lines that run along K: the rows of A, or the columns of B."""

    element: Element
    is_k_contiguous: bool
    is_shared: bool
    """All batches use the same matrix."""
    is_nz: bool
    has_adjacent_rows: bool
    line_multiple: int
    """On chip, the number of lines is padded to a multiple of this."""
    scales: Literal["rows", "pairs"] | None
    """The layout of its MX scales."""


class VectorWork(NamedTuple):
    """An epilogue that the vector cores compute."""

    inputs: tuple[RegionInput, ...]
    """The sums, and then the epilogue's inputs."""
    program: LaneProgram


class Workload(NamedTuple):
    """A matmul's sizes and types, and the part that it runs on.

    Groups count as batches, with the rows of one as a run-time M.
    """

    soc: Soc
    batches: tuple[int, ...]
    m: int
    k: int
    n: int
    dynamic: frozenset[str]
    """The indices with run-time sizes. The fields above hold their largest likely values."""
    group_rows: tuple[int, ...]
    """The likely sizes of a group. A matmul without groups has none."""
    a: Side
    b: Side
    depth_multiple: int
    """A load from L1 can start along K at multiples of this."""
    accumulator: Element
    out: Element
    out_transposed: bool
    accumulates: bool
    bias_bytes: int
    """The bytes of bias for each column."""
    scale_bytes: int
    """The bytes of config word for each column."""
    vector: VectorWork | None
    split_obstacle: str | None
    """Why K cannot be split across cores, if it cannot."""

    @property
    def is_mx(self) -> bool:
        return self.a.scales is not None

    def bytes(self, count: int) -> int:
        """The size of so many elements of either operand."""
        return self.a.element.bytes(count)

    def elements_in(self, size: int) -> int:
        return 8 * size // self.a.element.bits

    def padded_depth(self, depth: int) -> int:
        """A stretch of K, with the zeros that an MX multiply takes beyond it."""
        return round_up(depth, MX_PAIR) if self.is_mx else depth

    def long_loads(self, schedule: CompleteSchedule) -> tuple[int, int]:
        """How much of K one load of MX scales takes, or else of A, and its slots in L1."""
        depth = round_up(min(schedule.k_scales or schedule.k_l1_a or 1, self.k), schedule.k_l1)
        depth = depth if "k" in self.dynamic else min(depth, self.k)
        if depth <= schedule.k_l1:
            return depth, schedule.l1_buffers
        is_only = depth == self.k and not self.dynamic and schedule.k_l1_a
        is_only = is_only and self.tile_count(schedule.tile) <= schedule.cores
        is_only = is_only and schedule.tail_split == UNCUT and schedule.order != "blocks"
        return depth, 1 if is_only else min(schedule.l1_buffers, 2)

    def slices_of(self, wanted: int) -> int:
        """The slices of K. Each is whole sectors, so there may be fewer than `wanted`."""
        return ceil_div(self.k, self._slice_depth(wanted))

    def _slice_depth(self, slices: int) -> int:
        return round_up(ceil_div(self.k, slices), self.elements_in(SECTOR))

    def on_the_cube(self, slices: int) -> "Workload":
        """The cube's share. Slices of K count as a last batch index, and store plain sums."""
        if (slices := self.slices_of(slices)) == 1:
            return self
        a, b = (
            each._replace(
                is_shared=False,
                has_adjacent_rows=each.has_adjacent_rows and not each.is_k_contiguous,
            )
            for each in (self.a, self.b)
        )
        return self._replace(
            batches=(*self.batches, slices),
            k=self._slice_depth(slices),
            a=a,
            b=b,
            out=self.accumulator,
            bias_bytes=0,
            scale_bytes=0,
            vector=None,
        )

    @property
    def copied_out(self) -> Element:
        """The type in which a tile leaves L0C."""
        return self.accumulator if self.vector else self.out

    @property
    def batch_sizes(self) -> dict[str, int]:
        return dict(zip(batch_indices(len(self.batches)), self.batches, strict=True))

    @property
    def likely_sizes(self) -> list[dict[str, int]]:
        """The launches to schedule for, with the run-time sizes all small, middling or large."""
        indices = sorted(self.dynamic)
        values = ((each == "m" and self.group_rows) or likely_values(each) for each in indices)
        launches = zip(*values, strict=True)
        return [dict(zip(indices, each, strict=True)) for each in launches] or [{}]

    @property
    def likely(self) -> "list[Workload]":
        return [
            self._replace(
                batches=tuple(sizes.get(index, e) for index, e in self.batch_sizes.items()),
                m=sizes.get("m", self.m),
                n=sizes.get("n", self.n),
                k=sizes.get("k", self.k),
            )
            for sizes in self.likely_sizes
        ]

    @property
    def has_dynamic_grid(self) -> bool:
        """Whether the number of tiles is known only at run time."""
        return bool(self.dynamic - {"k"})

    @property
    def forced_order(self) -> Order | None:
        """A run-time M, or else N, varies slowest, so that nothing divides by its tile count.

        Groups can also go in bands.
        """
        if self.group_rows and "n" not in self.dynamic:
            return None
        return "rows" if "m" in self.dynamic else "columns" if "n" in self.dynamic else None

    def stores_sectors(self, tile: Pair) -> bool:
        """Whether the rows that the tiles store start and end on sectors."""
        row, pitch = (tile[0], self.m) if self.out_transposed else (tile[1], self.n)
        return is_in_sectors(self.out, row, pitch)

    def tile_count(self, tile: Pair) -> int:
        return ceil_div(self.m, tile[0]) * ceil_div(self.n, tile[1]) * math.prod(self.batches)


def workload_of(matmul: MatmulOp) -> Workload:
    dynamic = frozenset(index for index, size in matmul.sizes.items() if size == DYNAMIC_INDEX)
    *batches, m, n, k = (
        max(likely_values(index)) if index in dynamic else size
        for index, size in matmul.sizes.items()
    )
    group_rows: tuple[int, ...] = ()
    if matmul.groups is not None:
        batches, dynamic = [*matmul.outer_sizes.values()], dynamic | {"m"}
        group_rows = _likely_group_rows(matmul.sizes["m"], *batches)
        m = round_up(max(group_rows), FRACTAL_ROWS)
    bias = matmul.bias and cast(Pointer, pointer_of(matmul.bias.type))
    has_column_scales = any("n" in each.axes for each in matmul.epilogue_inputs)
    vector = None
    if matmul.needs_vector_cores:
        vector = _vector_work(matmul, matmul.epilogue, matmul.epilogue_inputs)
    a = _side(matmul, "a")
    return Workload(
        soc=KernelFunction(cast(func.FuncOp, matmul.parent_op())).soc,
        batches=tuple(batches),
        m=m,
        k=k,
        n=n,
        dynamic=dynamic,
        group_rows=group_rows,
        a=a,
        b=_side(matmul, "b"),
        depth_multiple=MX_PAIR if a.scales else load_unit(a.element, turns_fractals=True)[1],
        accumulator=matmul.accumulator,
        out=matmul.element("out"),
        out_transposed=matmul.is_out_transposed,
        accumulates=matmul.accumulate is not None,
        bias_bytes=bias.element.bytes() if bias else 0,
        scale_bytes=Element.INT64.bytes() if has_column_scales and not vector else 0,
        vector=vector,
        split_obstacle=split_obstacle(matmul),
    )


def reduction_of(matmul: MatmulOp, work: Workload, slices: int) -> Workload:
    """The vector cores' share of a split K: they add the slices' sums, and finish them."""
    return work._replace(vector=_vector_work(matmul, *reducing_epilogue(matmul, slices)))


def _vector_work(matmul: MatmulOp, epilogue: Region, given: Sequence[EpilogueInput]) -> VectorWork:
    inputs = [RegionInput(matmul.accumulator, "mn")] * (len(epilogue.block.args) - len(given))
    for each in given:
        axes = None if each.is_scalar else "".join(axis for axis in "mn" if axis in each.axes)
        inputs.append(RegionInput(cast(Element, element_of(each.element_type)), axes))
    program = expand(epilogue.block, inputs, [RegionOutput(matmul.element("out"))])
    return VectorWork(tuple(inputs), program)


def _side(matmul: MatmulOp, role: Operand) -> Side:
    element, array = matmul.element(role), matmul.indexed(role)
    is_k_contiguous = array.stored_order("m" if role == "a" else "n", "k")[1] == "k"
    line_multiple, _ = load_unit(element, turns_fractals=not is_k_contiguous)
    is_shared = not (array.batch_indices or (role == "a" and matmul.groups))
    scales = matmul.indexed_scales(role)
    return Side(
        element=element,
        is_k_contiguous=is_k_contiguous,
        is_shared=is_shared,
        is_nz=array.is_nz,
        has_adjacent_rows=array.has_adjacent_rows,
        line_multiple=line_multiple,
        scales=None if scales is None else "pairs" if scales.is_pair_major else "rows",
    )
