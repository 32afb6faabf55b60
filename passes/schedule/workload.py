"""What the choice of a schedule depends on."""

import math
from typing import Literal, NamedTuple, cast

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.ir import SSAValue

from ...dialect import faults
from ...dialect.attributes import pointer_of
from ...dialect.diagnostics import refuse
from ...dialect.kernel import KernelFunction, shape_of
from ...dialect.ops import location_of
from ...dialect.target.elements import Element
from ...dialect.target.hardware import BLOCK, FRACTAL_ROWS, Soc, ceil_div
from ...dialect.target.operands import Pointer
from ...dialect.target.rates import is_in_sectors
from ...dialect.tiles import flattened_at
from .product import Product
from .schedule import Pair

_LIKELY = {"m": (16, 256, 4096), "batch": (1, 8, 64)}
"""A size that is known only at run time is planned for all of these."""


class Side(NamedTuple):
    """An operand, as lines that run along K: the rows of A, or the columns of B."""

    element: Element
    is_k_contiguous: bool
    is_shared: bool
    """All batches use the same."""
    is_nz: bool
    line_multiple: int
    """What its lines are padded to on chip."""


class Workload(NamedTuple):
    soc: Soc
    batches: tuple[int, ...]
    m: int
    dynamic: Literal["m", "batch"] | None
    """M, or the first batch size, is known only at run time. Its field has the largest likely."""
    k: int
    n: int
    a: Side
    b: Side
    size: int
    """The bytes of an element of either operand."""
    out: Element
    out_transposed: bool
    accumulates: bool
    bias_bytes: int
    """For each column, as are the scale's."""
    scale_bytes: int

    @property
    def depth_multiple(self) -> int:
        """Where along K a load from L1 can start."""
        return max(BLOCK // self.size, FRACTAL_ROWS)

    @property
    def likely_sizes(self) -> tuple[int, ...]:
        return _LIKELY[self.dynamic] if self.dynamic else ()

    @property
    def likely(self) -> "list[Workload]":
        """What to plan for."""
        if self.dynamic == "batch":
            return [self._replace(batches=(e, *self.batches[1:])) for e in self.likely_sizes]
        return [self._replace(m=each) for each in self.likely_sizes] or [self]

    def stores_sectors(self, tile: Pair) -> bool:
        """Whether the rows that the tiles store start and end on sectors."""
        row, pitch = (tile[0], self.m) if self.out_transposed else (tile[1], self.n)
        return is_in_sectors(self.out, row, pitch)

    def tile_count(self, tile: Pair) -> int:
        return ceil_div(self.m, tile[0]) * ceil_div(self.n, tile[1]) * math.prod(self.batches)


def workload_of(product: Product) -> Workload:
    a, out = _shape(product.a, product.a_flatten), _shape(product.out, product.out_flatten)
    m, n = _matrix(out, product.out_transposed)
    _, k = _matrix(a, product.a_transposed)
    batches = out[:-2]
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
            raise refuse(location_of(product.source), faults.NOT_MODELLED(message, fix))
    has_words = isinstance(product.scale, SSAValue) and isinstance(product.scale.type, MemRefType)
    return Workload(
        soc=KernelFunction(product.kernel).soc,
        batches=batches,
        m=m,
        dynamic=dynamic,
        k=k,
        n=n,
        a=_side(product.a, a, not product.a_transposed),
        b=_side(
            product.b,
            _shape(product.b, product.b_flatten),
            product.b_transposed,
            is_nz=product.b_nz,
        ),
        size=_element(product.a).bytes(),
        out=_element(product.out),
        out_transposed=product.out_transposed,
        accumulates=product.accumulate,
        bias_bytes=_element(product.bias).bytes() if product.bias else 0,
        scale_bytes=Element.INT64.bytes() if has_words else 0,
    )


def _shape(array: SSAValue, flatten: int | None) -> tuple[int, ...]:
    sizes = [math.inf if each == DYNAMIC_INDEX else each for each in shape_of(array)]
    return tuple(DYNAMIC_INDEX if e == math.inf else e for e in flattened_at(flatten, sizes))


def _matrix(shape: tuple[int, ...], is_transposed: bool) -> Pair:
    rows, columns = (1, *shape)[-2:]
    return (columns, rows) if is_transposed else (rows, columns)


def _element(array: SSAValue) -> Element:
    return cast(Pointer, pointer_of(array.type)).element


def _side(
    array: SSAValue, shape: tuple[int, ...], is_k_contiguous: bool, *, is_nz: bool = False
) -> Side:
    element = _element(array)
    is_shared = all(each == 1 for each in shape[: -3 if is_nz else -2])
    multiple = FRACTAL_ROWS if is_k_contiguous else max(FRACTAL_ROWS, BLOCK // element.bytes())
    return Side(element, is_k_contiguous, is_shared, is_nz, multiple)
