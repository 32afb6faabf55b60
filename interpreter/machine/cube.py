"""The multiply, on blocked bytes."""

from typing import cast

import numpy as np

from ...dialect import faults
from ...dialect.target.effects import Multiply
from ...dialect.target.elements import Element
from ...dialect.target.instructions.multiply import Mmad
from .memory import Bytes, strided
from .moves import Site
from .scales import marks_by_line, note_use, undefined_lines
from .sums import Factor, Sum, SumFormat, Term
from .views import View


def sum_format(site: Site, a: View, b: View) -> SumFormat:
    call = cast(Mmad, site.plan.call)
    known = vars(call)

    def factor(element: Element, lines: int, view: View) -> Factor:
        if element is Element.E4M3 and known.get("as_hif8"):
            element = Element.HIF8
        return Factor(element, lines, view.window.axes[1][0])

    return SumFormat(
        factor(call.a_matrix.element, call.m, a),
        factor(call.b_matrix.element, call.n, b),
        hf32=bool(known.get("hf32")),
        ties_away=bool(known.get("ties_away")),
        saturates=not known.get("keep_inf_nan", True),
        assumes_saturation_bit=site.plan.assumes_saturation_bit,
        is_scaled=bool(call.scale_pointers),
    )


class Multiplication:
    """A multiply at its addresses. It keeps the marks of undefined bytes, and `Sum` the values."""

    def __init__(
        self, site: Site, effect: Multiply, c: View, a: View, b: View, *more: View
    ) -> None:
        call = self._call = cast(Mmad, site.plan.call)
        start, scales = more[-1] if effect.start else None, more[: len(effect.scales)]
        self._site, self._c, self._start = site, c, start
        (slabs, _slab), (pitch, _row) = c.window.axes
        self._is_whole = call.m == pitch and call.n == 16 * slabs
        self._a, self._b = (
            _Operand(call, a, call.m, *scales[:1]),
            _Operand(call, b, call.n, *scales[1:]),
        )
        self._scales = [*zip(scales, (call.m, call.n), strict=False)]
        self._form = sum_format(site, a, b)
        self._term = Term(
            a.region.bytes_in(a.memory.data),
            b.region.bytes_in(b.memory.data),
            tuple(each.bytes_in(each.memory.data) for each in scales),
            call.k,
            self._report_saturation,
            site.depended_on_saturation_bit,
        )

    def _report_saturation(self, row: int, column: int, value: int) -> None:
        message = (
            f"a sum reaches {value} at row {row}, column {column} of this tile, "
            "and the cube saturates it to int32"
        )
        fix = "add a large bias afterwards, or split a long K"
        self._site.report(faults.SATURATED(message, fix, note="a sum starts from its bias"))

    def __call__(self) -> None:
        for view, lines in self._scales:
            note_use(self._site, view, lines)
        total = self._site.accumulators.sums.get(self._c.region)
        if total is None or self._start is not self._c or total.form != self._form:
            total = self._open()
        elif not self._keeps_marks(total):
            self._mark(total)
        total.add(self._term)

    def _keeps_marks(self, total: Sum) -> bool:
        """Whether this multiply leaves the marks of the open sum unchanged."""
        if total.stale is not None or not self._is_whole:
            location = self._site.location
            if total.marker != location or location in self._site.findings.misreaders:
                return False
        return self._a.is_defined() and self._b.is_defined()

    def _open(self) -> Sum:
        site, call, c, start = self._site, self._call, self._c, self._start
        site.accumulators.close(c.region)
        (slabs, slab), _ = c.window.axes
        dtype = call.c_matrix.element.dtype_name
        tile = strided(c.memory.data, c.start, dtype, ((call.m, 64), (slabs, slab), (16, 4)))
        first = tile if start is c else None
        if start and start is not c:
            first = strided(start.memory.data, start.start, dtype, ((slabs, 64), (16, 4))).copy()
            if self._scales and self._form.saturates:
                first[np.isnan(first)] = 0
        total = site.accumulators.sums[c.region] = Sum(site.accumulators, self._form, tile, first)
        self._mark(total)
        return total

    def _mark(self, total: Sum) -> None:
        stale = self._marks()
        if stale is None:
            self._c.set_defined()
        else:
            self._c.set_stale(stale)
        total.mark(stale, self._site.location)

    def _marks(self) -> Bytes | None:
        """Which elements of the tile are undefined, in its own layout."""
        site, call, a, b, start = self._site, self._call, self._a, self._b, self._start
        (slabs, _), (pitch, _) = self._c.window.axes
        is_started = start is None or start.is_defined
        if self._is_whole and is_started and a.is_defined() and b.is_defined():
            return None
        marks = np.full((pitch, 16 * slabs), site.undefined("the padding of its tile"), np.uint8)
        valid = marks[: call.m, : call.n]
        np.maximum(a.line_marks(site, b)[:, None], b.line_marks(site, a), out=valid)
        if start and not is_started:
            # The four bytes of an entry are written together, so the first stands for all.
            first = site.stale(start)[..., ::4]
            rows = first.transpose(1, 0, 2).reshape(pitch, -1) if call.accumulates else first[None]
            np.maximum(valid, rows[: call.m, : call.n], out=valid)
        entries = marks.reshape(pitch, slabs, 16).transpose(1, 0, 2).astype(np.uint32, order="C")
        entries *= 0x01010101
        return entries.view(np.uint8)


class _Operand:
    """A or B, as lines along K: the rows of A, or the columns of B."""

    def __init__(self, call: Mmad, view: View, lines: int, scales: View | None = None) -> None:
        self._call, self._view, self._lines, self._scales = call, view, lines, scales
        self._region = view.region

    def is_defined(self) -> bool:
        """Whether all of the operand's lines are defined, to the end of their last slab."""
        if self._scales and undefined_lines(self._scales, self._lines):
            return False
        if self._region.is_defined or self._view.is_defined:
            return True
        return not self._view.bytes_in(self._view.memory.stale)[:, : self._lines].any()

    def line_marks(self, site: Site, other: "_Operand") -> Bytes:
        """For each line, the mark of an undefined element that affects the result."""
        if self.is_defined():
            return np.zeros(self._lines, np.uint8)
        marks = self._by_line(site.stale(self._view))
        # Zeros cancel any integer, so K may be rounded up over them. A float could be inf or NaN.
        if self._call.a_matrix.element is Element.INT8 and marks.any():
            view = other._view
            counts = other._by_line(view.bytes_in(view.memory.data) | site.stale(view))
            marks = marks * counts.any(0)
        if self._scales:
            return np.maximum(marks.max(1), marks_by_line(site.stale(self._scales), self._lines))
        return marks.max(1)

    def _by_line(self, blocked: Bytes) -> Bytes:
        lines = blocked[:, : self._lines].transpose(1, 0, 2).reshape(self._lines, -1)
        return lines[:, : self._call.a_matrix.element.bytes(self._call.k)]
