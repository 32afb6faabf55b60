"""What the nodes of a recorded launch compute. The arithmetic is that of the run on bytes."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...dialect.target.elements import Element
from ...dialect.target.instructions.vector import VectorFunction
from ..machine.copy_out import Conversion
from ..machine.sums import SumFormat
from ..machine.vector import as_held, lanes_of
from ..numerics import E8M0_NAN, decode, products, transpose_nibbles
from ..numerics.lane_function import lane_function
from ..numerics.lanes import ulp_setting
from .graph import Array, NeedsBytes

Batch = Sequence[Sequence[Array]]
Results = Iterable[Iterable[Array]]


def _stacked(batch: Batch) -> list[Array]:
    """Each operand, with a first axis for the batch."""
    if len(batch) == 1:
        return [each[None] for each in batch[0]]
    return [np.array(each) for each in zip(*batch, strict=True)]


def _unstacked(*results: Array) -> Results:
    return zip(*map(np.ascontiguousarray, results), strict=True)


@dataclass(frozen=True)
class Widen:
    element: Element
    is_checked: ClassVar = False

    def __call__(self, batch: Batch) -> Results:
        return _unstacked(decode(*_stacked(batch), self.element))


@dataclass(frozen=True)
class TransposeNibbles:
    is_checked: ClassVar = False

    def __call__(self, batch: Batch) -> Results:
        return _unstacked(transpose_nibbles(*_stacked(batch)))


@dataclass(frozen=True)
class DecodeOperand:
    """From the codes of A or B with the axes (line, slab, code), and any MX scales, to floats."""

    form: SumFormat
    side: str
    """Keeps A and B apart even if they are equal, since NumPy sums that case in another order."""
    depth: int

    @property
    def is_checked(self) -> bool:
        return self.form.is_scaled

    def __call__(self, batch: Batch) -> Results:
        return [[self._values(*operands)] for operands in batch]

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
        if not products.prepare_mx_operand(values, scales, saturates=self.form.saturates):
            raise NeedsBytes("MX scales need float64")
        return products.apply_scales(values, scales)


@dataclass(frozen=True)
class Multiply:
    """The product of two decoded operands, added to a third if there is one."""

    form: SumFormat

    @property
    def is_checked(self) -> bool:
        return self.form.a.element is Element.INT8

    def __call__(self, batch: Batch) -> Results:
        add = self._integers if self.form.a.element is Element.INT8 else self._floats
        return [[add(*operands)] for operands in batch]

    def _integers(self, left: Array, right: Array, start: Array | None = None) -> Array:
        total = products.multiply(left, right, is_integer=True).astype(np.int32, order="C")
        if start is not None:
            start = start.view(np.int32)
            if products.headroom(start) < left.shape[1] * products.LARGEST_INT8_PRODUCT:
                raise NeedsBytes("a sum may saturate")
            total += start
        return total

    def _floats(self, left: Array, right: Array, start: Array | None = None) -> Array:
        total = np.ascontiguousarray(products.multiply(left, right, is_integer=False))
        if start is not None:
            total += start.view(np.float32)
        if self.form.saturates and not np.isfinite(total).all():
            raise NeedsBytes("a sum saturates")
        return total


@dataclass(frozen=True)
class Convert:
    conversion: Conversion
    is_checked: bool
    """It has tables."""

    def __call__(self, batch: Batch) -> Results:
        for _, *tables in batch:
            if any(map(self.conversion.table_problem, tables)):
                raise NeedsBytes("a table has a bad entry")
        return _unstacked(self.conversion.codes(*_stacked(batch)))


@dataclass(frozen=True)
class RunVectorFunction:
    description: type[VectorFunction]
    rows: int
    columns: int
    is_checked: ClassVar = False

    def __call__(self, batch: Batch) -> Results:
        ports = zip(self.description.inputs, _stacked(batch), strict=True)
        inputs = [lanes_of(port, held, self.columns) for port, held in ports]
        shape = len(batch), self.rows, self.columns
        outputs = lane_function(self.description)(inputs, shape, ulp_setting())
        return _unstacked(*as_held(self.description.outputs, outputs))


@dataclass(frozen=True)
class Store:
    """Writes its second operand to its first, which is a window of an argument."""

    is_checked: ClassVar = False

    def __call__(self, batch: Batch) -> Generator[Iterable[Array]]:
        for window, items in batch:
            window[...] = items
            yield ()
