"""The copy out of L0C, on blocked bytes."""

from functools import lru_cache
from typing import Any, NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from ...dialect.diagnostics import Problem
from ...dialect.target.effects import Convert, Window
from ...dialect.target.elements import Element
from ...dialect.target.instructions.copy_out import CopyL0c, sign_problem
from ...dialect.target.instructions.copy_out_settings import coefficient_problem, word_problem
from ...dialect.target.quant import QuantMode, Relu, Scaling, config_fields, float_bits
from ..numerics import convert, pack_int4
from .moves import Site, store
from .views import View


class Conversion(NamedTuple):
    """All that a copy's arithmetic depends on, besides its sums and its tables."""

    source: Element
    result: Element
    mode: QuantMode
    word: int
    relu: Relu
    alpha_bits: int
    saturate: bool
    keep_fp8_nan: bool

    @classmethod
    def of(cls, call: CopyL0c) -> Self:
        mode, relu = call.quant_pre_mode, call.relu_pre_mode
        return cls(
            call.src.element,
            call.result,
            mode,
            call.prequant.word if mode.scaling is Scaling.SCALAR else 0,
            relu,
            float_bits(call.leak.alpha) if relu is Relu.SCALAR else 0,
            call.may_saturate and not call.keep_inf_nan,
            bool(vars(call).get("keep_fp8_nan")),
        )

    def codes(self, sums: NDArray[Any], *tables: NDArray[Any]) -> NDArray[Any]:
        """The items that are stored. `tables` has the words, then the ReLU coefficients."""
        word = tables[0] if self.mode.scaling is Scaling.PER_COLUMN else self.word
        alpha = tables[-1] if self.relu is Relu.VECTOR else np.array(self.alpha_bits, np.uint32)
        codes = convert(
            sums.view(self.source.dtype_name),
            self.mode,
            word,
            self.relu,
            alpha.view(np.float32),
            self.saturate,
            self.keep_fp8_nan,
        )
        return pack_int4(codes)[..., 0] if self.result is Element.INT4 else codes

    def table_problem(self, entries: NDArray[Any]) -> Problem | None:
        result = self.result if self.mode.uses_sign else None
        return _table_problem(entries.tobytes(), entries.itemsize, result)


def entries_of(table: Window) -> tuple[slice, ...]:
    """The index of a table's entries, once each, in a shape that broadcasts against the sums."""
    return tuple(slice(None if stride else 1) for _, stride in table.axes)


def copy_out(site: Site, _: Convert, dst: View, src: View, *tables: View) -> None:
    conversion = Conversion.of(cast(CopyL0c, site.plan.call))
    site.accumulators.close(src.region)
    entries = [each.items[entries_of(each.window)] for each in tables]
    for table, each in zip(tables, entries, strict=True):
        if table.is_defined and (problem := conversion.table_problem(each)):
            site.report(problem)
    codes = conversion.codes(src.items, *entries)
    stale = None
    for view in (src, *tables):
        if not view.is_defined:
            marks = site.stale(view).max(-1, keepdims=True)
            stale = marks if stale is None else np.maximum(stale, marks)
    if site.plan.assumes_saturation_bit and stale is None:
        saturated = conversion._replace(saturate=True).codes(src.items, *entries)
        if not np.array_equal(codes, saturated):
            site.depended_on_saturation_bit()
    if conversion.result is Element.INT4 and stale is not None:
        stale = stale.max(-2)
    store(site, dst, codes, stale)


@lru_cache(maxsize=1024)
def _table_problem(table: bytes, width: int, result: Element | None) -> Problem | None:
    for entry in np.unique(np.frombuffer(table, f"u{width}")).tolist():
        if width == 4:
            problem = coefficient_problem("a ReLU coefficient in FB", entry)
        else:
            signed = bool(config_fields(entry)[2])
            problem = word_problem(entry) or (result and sign_problem(signed, result))
        if problem:
            return problem
    return None
