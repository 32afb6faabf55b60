"""One matrix product with its epilogue, as the front ends hand it to the scheduler."""

from typing import NamedTuple

from xdsl.dialects import func
from xdsl.ir import Operation, SSAValue


class Tiling(NamedTuple):
    """What a program that is already tiled asks for. Nothing stands for an axis left whole."""

    m: int | None
    n: int | None
    k: int | None
    rows_outermost: bool
    loop: Operation
    """Where a remark goes if the hardware cannot keep this."""
    k_innermost: bool = True


class Product(NamedTuple):
    """`out = epilogue(a @ b + bias)` on arguments of a kernel whose body is only a return.

    The last two axes of an array are its matrix, and the others count batches. An operand with
    fewer axes than `out`, or with a batch axis of size 1, is shared. The epilogue's fields mean
    what they do in `ascend.tile.store`.
    """

    kernel: func.FuncOp
    source: Operation
    """The generated ops take its location."""
    a: SSAValue
    b: SSAValue
    out: SSAValue
    a_transposed: bool = False
    """Stored as [K, M]."""
    b_transposed: bool = False
    """Stored as [N, K]."""
    b_nz: bool = False
    """Stored as [N, K], in slabs."""
    out_transposed: bool = False
    a_flatten: int | None = None
    """The array is one matrix, whose rows are counted by this many axes."""
    b_flatten: int | None = None
    out_flatten: int | None = None
    bias: SSAValue | None = None
    scale: SSAValue | float | None = None
    scale_source: Operation | None = None
    """Where a remark on the scale goes."""
    offset: int = 0
    relu: bool = False
    mode: str | None = None
    accumulate: bool = False
    tiling: Tiling | None = None
