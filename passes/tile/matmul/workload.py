"""The sizes, types and layouts of an `ascend.matmul`, as scheduling and tiling need them."""

import math
from typing import Literal, NamedTuple, cast

from xdsl.dialects import func
from xdsl.dialects.builtin import DYNAMIC_INDEX

from ....dialect import faults
from ....dialect.analysis.layouts import load_unit
from ....dialect.attributes import element_of, pointer_of
from ....dialect.diagnostics import refuse
from ....dialect.kernel import KernelFunction
from ....dialect.matmul import MatmulOp
from ....dialect.ops import location_of
from ....dialect.schedule import Pair
from ....dialect.target.elements import Element
from ....dialect.target.hardware import Soc, ceil_div
from ....dialect.target.lanes import LaneProgram
from ....dialect.target.operands import Pointer
from ....dialect.target.rates import is_in_sectors
from ....dialect.vector.region import RegionInput, RegionOutput, expand

_LIKELY = {"m": (16, 256, 4096), "batch": (1, 8, 64)}
"""A size that is known only at run time is scheduled for all of these values."""


class Side(NamedTuple):
    """An operand, as lines that run along K: the rows of A, or the columns of B."""

    element: Element
    is_k_contiguous: bool
    is_shared: bool
    """All batches use the same matrix."""
    is_nz: bool
    line_multiple: int
    """On chip, the number of lines is padded to a multiple of this."""


class VectorWork(NamedTuple):
    """An epilogue that the vector cores compute."""

    inputs: tuple[RegionInput, ...]
    """The sums, and then the epilogue's inputs."""
    program: LaneProgram


class Workload(NamedTuple):
    """A matmul's sizes and types, and the part that it runs on."""

    soc: Soc
    batches: tuple[int, ...]
    m: int
    dynamic: Literal["m", "batch"] | None
    """The size that is known only at run time. Its field holds the largest likely value."""
    k: int
    n: int
    a: Side
    b: Side
    size: int
    """The bytes of an element of either operand."""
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

    @property
    def copied_out(self) -> Element:
        """The type in which a tile leaves L0C."""
        return self.accumulator if self.vector else self.out

    @property
    def likely_sizes(self) -> tuple[int, ...]:
        return _LIKELY[self.dynamic] if self.dynamic else ()

    @property
    def likely(self) -> "list[Workload]":
        """The workloads to schedule for: one for each likely value of the run-time size."""
        if self.dynamic == "batch":
            return [self._replace(batches=(e, *self.batches[1:])) for e in self.likely_sizes]
        return [self._replace(m=each) for each in self.likely_sizes] or [self]

    def stores_sectors(self, tile: Pair) -> bool:
        """Whether the rows that the tiles store start and end on sectors."""
        row, pitch = (tile[0], self.m) if self.out_transposed else (tile[1], self.n)
        return is_in_sectors(self.out, row, pitch)

    def tile_count(self, tile: Pair) -> int:
        return ceil_div(self.m, tile[0]) * ceil_div(self.n, tile[1]) * math.prod(self.batches)


def workload_of(matmul: MatmulOp) -> Workload:
    """Raises `CompileError` for run-time sizes that no schedule can serve."""
    *outer, m, n, k = matmul.sizes.values()
    batches = tuple(outer)
    sizes = [(size, "batch" if axis == 0 else "inner batch") for axis, size in enumerate(batches)]
    sizes += [(m, "m"), (k, "k"), (n, "n")]
    dynamic = None
    match [name for size, name in sizes if size == DYNAMIC_INDEX]:
        case []:
            pass
        case ["m"]:
            dynamic, m = "m", max(_LIKELY["m"])
        case ["batch"]:
            dynamic, batches = "batch", (max(_LIKELY["batch"]), *batches[1:])
        case _:
            message = "only M, or else the first batch size, may be known at run time"
            fix = "give K, N and the other sizes"
            raise refuse(location_of(matmul), faults.NOT_MODELLED(message, fix))
    bias = matmul.bias and cast(Pointer, pointer_of(matmul.bias.type))
    has_column_scales = any(each.axes == ("n",) for each in matmul.epilogue_inputs)
    vector = _vector_work(matmul) if matmul.needs_vector_cores else None
    a = _side(matmul, "a")
    return Workload(
        soc=KernelFunction(cast(func.FuncOp, matmul.parent_op())).soc,
        batches=batches,
        m=m,
        dynamic=dynamic,
        k=k,
        n=n,
        a=a,
        b=_side(matmul, "b"),
        size=a.element.bytes(),
        depth_multiple=load_unit(a.element, turns_fractals=True)[1],
        accumulator=matmul.accumulator,
        out=matmul.element("out"),
        out_transposed=matmul.layout("out") == "nm",
        accumulates=matmul.accumulate is not None,
        bias_bytes=bias.element.bytes() if bias else 0,
        scale_bytes=Element.INT64.bytes() if has_column_scales and not vector else 0,
        vector=vector,
    )


def _vector_work(matmul: MatmulOp) -> VectorWork:
    inputs = [RegionInput(matmul.accumulator, "mn")]
    for each in matmul.epilogue_inputs:
        axes = None if each.is_scalar else "".join(axis for axis in "mn" if axis in each.axes)
        inputs.append(RegionInput(cast(Element, element_of(each.element_type)), axes))
    program = expand(matmul.epilogue.block, inputs, [RegionOutput(matmul.element("out"))])
    return VectorWork(tuple(inputs), program)


def _side(matmul: MatmulOp, role: Literal["a", "b"]) -> Side:
    element, layout = matmul.element(role), matmul.layout(role)
    is_k_contiguous = layout in ("mk", "nk", "nz")
    is_shared = not matmul.indexed(role).batch_indices
    line_multiple, _ = load_unit(element, turns_fractals=not is_k_contiguous)
    return Side(element, is_k_contiguous, is_shared, layout == "nz", line_multiple)
