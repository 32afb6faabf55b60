"""What the nodes of a recorded launch compute. The arithmetic is that of the run on bytes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...dialect.target.elements import Element
from ...dialect.target.instructions.vector import VectorFunction
from ..machine.copy_out import Conversion
from ..machine.moves import atomic_sum
from ..machine.sums import SumFormat
from ..machine.vector import as_held, lanes_of
from ..numerics import E8M0_NAN, decode, products, transpose_nibbles
from ..numerics.lane_function import lane_function
from ..numerics.lanes import ulp_setting
from .graph import Array, NeedsBytes

Results = Sequence[Array]


@dataclass(frozen=True)
class Widen:
    element: Element
    is_checked = False

    def __call__(self, _count: int, codes: Array) -> Results:
        return [decode(codes, self.element)]


@dataclass(frozen=True)
class TransposeNibbles:
    is_checked = False

    def __call__(self, _count: int, squares: Array) -> Results:
        return [transpose_nibbles(squares)]


@dataclass(frozen=True)
class DecodeOperand:
    """From the codes of A or B with the axes (line, slab, code), and any MX scales, to floats."""

    form: SumFormat
    side: str
    """Keeps A and B apart even if they are equal, since NumPy sums that case in another order."""
    depth: int
    unknown_lines: tuple[int, ...]

    @property
    def is_checked(self) -> bool:
        return self.form.is_scaled

    def __call__(self, _count: int, *operands: Array) -> Results:
        """A batch has one node."""
        return [self._values(*(each[0] for each in operands))[None]]

    def _values(self, codes: Array, scales: Array | None = None) -> Array:
        element, lines = self.form.a.element, len(codes)
        if codes.strides[0] == codes.itemsize < codes.strides[-1]:  # It is stored K first.
            by_depth = codes.transpose(1, 2, 0).reshape(-1, lines)
            # BLAS takes either layout, but only an integer sum is sure to be the same for both.
            if element is Element.INT8:
                return products.operand_values(by_depth[: self.depth], element).T
            codes = np.ascontiguousarray(by_depth).T
        values = self.form.rounded(products.operand_values(codes, element)[:, : self.depth])
        if scales is None:
            return values
        scales = np.array(scales, order="C").reshape(lines, -1)
        if scales.max() == E8M0_NAN:
            raise NeedsBytes("an MX scale is NaN")
        values[[*self.unknown_lines]] = 0
        if not products.prepare_mx_operand(values, scales, saturates=self.form.saturates):
            raise NeedsBytes("MX scales need float64")
        return products.apply_scales(values, scales)


@dataclass(frozen=True)
class Multiply:
    """The product of two decoded operands, added to a third if there is one."""

    form: SumFormat
    is_checked: bool
    """It adds integers to earlier ones, which may saturate."""

    def __call__(
        self, count: int, a: Sequence[Array], b: Sequence[Array], start: Array | None = None
    ) -> Results:
        form, is_integer = self.form, self.form.a.element is Element.INT8
        sums = np.empty((count, form.a.rows, form.b.rows), np.int32 if is_integer else np.float32)
        for total, left, right in zip(sums, a, b, strict=True):
            total[...] = products.multiply(left, right, is_integer=is_integer)
        if start is not None:
            growth = max(each.shape[1] for each in a) * products.LARGEST_INT8_PRODUCT
            if is_integer and products.headroom(start.view(np.int32)) < growth:
                raise NeedsBytes("a sum may saturate")
            products.accumulate(sums, start.view(sums.dtype))
        if form.saturates and not np.isfinite(sums).all():
            raise NeedsBytes("a sum saturates")
        return [sums]


@dataclass(frozen=True)
class Convert:
    conversion: Conversion
    is_checked: bool
    """It has tables."""

    def __call__(self, _count: int, sums: Array, *tables: Array) -> Results:
        if any(self.conversion.table_problem(entries) for each in tables for entries in each):
            raise NeedsBytes("a table has a bad entry")
        return [np.ascontiguousarray(self.conversion.codes(sums, *tables))]


@dataclass(frozen=True)
class AtomicAdd:
    element: Element
    is_checked = True

    def __call__(self, _count: int, held: Array, added: Array) -> Results:
        total, overflows = atomic_sum(held, added, self.element)
        if overflows:
            raise NeedsBytes("an atomic add overflows")
        return [np.ascontiguousarray(total)]


@dataclass(frozen=True)
class RunVectorFunction:
    description: type[VectorFunction]
    rows: int
    columns: int
    is_checked = False

    def __call__(self, count: int, *operands: Array) -> Results:
        ports = zip(self.description.inputs, operands, strict=True)
        inputs = [lanes_of(port, held, self.columns) for port, held in ports]
        shape = count, self.rows, self.columns
        outputs = lane_function(self.description)(inputs, shape, ulp_setting())
        return as_held(self.description.outputs, outputs)
