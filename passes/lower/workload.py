"""What the choice of a schedule depends on."""

from typing import NamedTuple, cast

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.ir import SSAValue

from ...dialect import faults
from ...dialect.attributes import pointer_of
from ...dialect.diagnostics import refuse
from ...dialect.elements import Element
from ...dialect.hardware import BLOCK, FRACTAL_ROWS, Soc
from ...dialect.kernel import KernelFunction, shape_of
from ...dialect.operands import Pointer
from ...dialect.ops import location_of
from .product import Product


class Side(NamedTuple):
    """An operand, as lines that run along K: the rows of A, or the columns of B."""

    element: Element
    is_k_contiguous: bool
    is_shared: bool
    """All batches use the same."""
    is_nz: bool = False

    @property
    def line_multiple(self) -> int:
        """What its lines are padded to in L0."""
        return (
            FRACTAL_ROWS
            if self.is_k_contiguous
            else max(FRACTAL_ROWS, BLOCK // self.element.bytes())
        )


class Workload(NamedTuple):
    soc: Soc
    batches: tuple[int, ...]
    m: int | None
    """Nothing if it is known only at run time."""
    k: int
    n: int
    a: Side
    b: Side
    out: Element
    out_transposed: bool
    column_bytes: int
    """What each column of a tile needs in L1 for its bias and its scale."""
    has_bias: bool


def workload_of(product: Product) -> Workload:
    def matrix(array: SSAValue, is_transposed: bool) -> tuple[int, ...]:
        return (1, *shape_of(array))[-2:][:: -1 if is_transposed else 1]

    def element(array: SSAValue) -> Element:
        return cast(Pointer, pointer_of(array.type)).element

    def side(array: SSAValue, is_k_contiguous: bool, is_nz: bool = False) -> Side:
        is_shared = all(each == 1 for each in shape_of(array)[: -2 - is_nz])
        return Side(element(array), is_k_contiguous, is_shared, is_nz)

    (m, n), k = (
        matrix(product.out, product.out_transposed),
        matrix(product.a, product.a_transposed)[1],
    )
    batches = shape_of(product.out)[:-2]
    if DYNAMIC_INDEX in (k, n, *batches):
        problem = faults.NOT_MODELLED(
            "only M may be known at run time", "give K, N and the batch sizes"
        )
        raise refuse(location_of(product.source), problem)
    has_words = isinstance(product.scale, SSAValue) and isinstance(product.scale.type, MemRefType)
    return Workload(
        KernelFunction(product.kernel).soc,
        batches,
        None if m == DYNAMIC_INDEX else m,
        k,
        n,
        side(product.a, not product.a_transposed),
        side(product.b, product.b_transposed, product.b_nz),
        element(product.out),
        product.out_transposed,
        8 * has_words + (element(product.bias).bytes() if product.bias else 0),
        product.bias is not None,
    )
