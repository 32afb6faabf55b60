"""The multiply and the copy out of L0C, on blocked bytes."""

from functools import lru_cache
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ...dialect.diagnostics import Problem
from ...dialect.effects import Convert, Multiply
from ...dialect.elements import Element
from ...dialect.instructions.copy_out import CopyL0c, sign_problem
from ...dialect.instructions.copy_out_settings import coefficient_problem, word_problem
from ...dialect.instructions.multiply import Mmad
from ...dialect.quant import Relu, Scaling, config_fields
from ..numerics import code_dtype, convert, decode, pack_int4, round_hf32
from .memory import Bytes, strided
from .moves import Site, store
from .views import View

_LARGEST_INT8_PRODUCT = 128 * 128
_EXACT_FLOAT32_DEPTH = 2**24 // _LARGEST_INT8_PRODUCT
_INT32 = np.iinfo(np.int32)

Factor = tuple[View, NDArray[np.float32]]
"""An operand of the multiply, and its values with K as the last axis."""


def multiply(site: Site, _: Multiply, c: View, a: View, b: View, start: View | None = None) -> None:
    """One BLAS product, to which the start value is then added."""
    call = cast(Mmad, site.plan.call)
    (slabs, _slab), (pitch, _row) = c.window.axes
    left = _operand(call, a, call.a_matrix.element, call.m)
    right = _operand(call, b, call.b_matrix.element, 16 * slabs)
    stale = _product_marks(site, call, c, (a, left), (b, right[: call.n]), start)
    dtype = call.c_matrix.element.dtype_name
    tile = strided(c.memory.data, c.start, dtype, ((call.m, 64), (slabs, 64 * pitch), (16, 4)))
    first = None
    if start:
        bias = (slabs, 64), (16, 4)
        first = tile if call.accumulates else strided(start.memory.data, start.start, dtype, bias)
    if call.c_matrix.element is Element.INT32:
        _sum_integers(c, tile, left, right, first)
    else:
        c.memory.int32_headroom = 0
        _add_into(tile, (left @ right.T).reshape(tile.shape), first)
        if not call.keep_inf_nan:
            np.nan_to_num(tile, copy=False)
        elif site.plan.assumes_saturation_bit and _overflows(tile, stale):
            site.depended_on_saturation_bit()
    if stale is None:
        c.set_defined()
    else:
        c.set_stale(stale)


def _operand(call: Mmad, view: View, element: Element, rows: int) -> NDArray[np.float32]:
    codes = np.ascontiguousarray(view.items[:, :rows].T).view(code_dtype(element))
    if element is Element.E4M3 and vars(call).get("as_hif8"):
        element = Element.HIF8
    values = decode(codes, element)[:, : call.k]
    if element is Element.F32 and call.hf32:
        return round_hf32(values, bool(call.ties_away))
    return values


def _sum_integers(
    c: View, tile: NDArray[Any], left: NDArray[Any], right: NDArray[Any], first: NDArray[Any] | None
) -> None:
    depth, l0c = left.shape[1], c.memory
    if depth > _EXACT_FLOAT32_DEPTH:
        left, right = left.astype(np.float64), right.astype(np.float64)
    product = (left @ right.T).astype(np.int32).reshape(tile.shape)
    growth = depth * _LARGEST_INT8_PRODUCT
    if first is tile and l0c.int32_headroom < growth:
        l0c.int32_headroom = _headroom(l0c.data.view(np.int32))
    room = (
        _INT32.max if first is None else l0c.int32_headroom if first is tile else _headroom(first)
    )
    if first is None or room >= growth:
        _add_into(tile, product, first)
    else:
        tile[...] = np.clip(first + product.astype(np.int64), _INT32.min, _INT32.max)
    l0c.int32_headroom = min(l0c.int32_headroom, room - growth)


def _headroom(values: NDArray[np.int32]) -> int:
    return _INT32.max - max(int(values.max()), -int(values.min()))


def _add_into(tile: NDArray[Any], product: NDArray[Any], first: NDArray[Any] | None) -> None:
    if first is None:
        tile[...] = product
    else:
        np.add(first, product, out=tile)


def _overflows(tile: NDArray[np.float32], stale: Bytes | None) -> bool:
    is_fine = np.isfinite(tile)
    if stale is not None:
        is_fine |= stale[:, : len(tile), ::4].transpose(1, 0, 2) != 0
    return not is_fine.all()


def _product_marks(
    site: Site, call: Mmad, c: View, a: Factor, b: Factor, start: View | None
) -> Bytes | None:
    """Which elements of the tile are undefined, in its own layout."""
    (slabs, _), (pitch, _) = c.window.axes
    is_whole = call.m == pitch and call.n == 16 * slabs
    if is_whole and all(each is None or each.is_defined for each in (a[0], b[0], start)):
        return None
    marks = np.full((pitch, 16 * slabs), site.undefined("the padding of its tile"), np.uint8)
    valid = marks[: call.m, : call.n]
    np.maximum(_line_marks(site, call, a, b)[:, None], _line_marks(site, call, b, a), out=valid)
    if start and not start.is_defined:
        # The four bytes of an entry are written together, so the first stands for all.
        first = site.stale(start)[..., ::4]
        rows = first.transpose(1, 0, 2).reshape(pitch, -1) if call.accumulates else first[None]
        np.maximum(valid, rows[: call.m, : call.n], out=valid)
    return marks.reshape(pitch, slabs, 16).transpose(1, 0, 2).repeat(4, axis=2)


def _line_marks(site: Site, call: Mmad, factor: Factor, other: Factor) -> Bytes:
    """For each row of A, or column of B, the mark of what is undefined in it and counts."""

    def marks_of(view: View, values: NDArray[np.float32]) -> Bytes:
        marks = site.stale(view)[:, : len(values)].transpose(1, 0, 2).reshape(len(values), -1)
        return marks[:, : call.a_matrix.element.bytes(call.k)]

    if factor[0].is_defined:
        return np.zeros(len(factor[1]), np.uint8)
    marks = marks_of(*factor)
    # Zeros cancel any integer, so K may be rounded up over them. A float could be inf or NaN.
    if call.a_matrix.element is Element.INT8 and marks.any():
        marks = marks * (other[1].any(0) | marks_of(*other).any(0))
    return marks.max(1)


def copy_out(site: Site, effect: Convert, dst: View, src: View, *tables: View) -> None:
    call = cast(CopyL0c, site.plan.call)
    mode, relu = call.quant_pre_mode, call.relu_pre_mode
    word: Any = call.prequant.word if mode.scaling is Scaling.SCALAR else 0
    alpha: Any = call.leak.alpha if relu is Relu.SCALAR else 0.0
    if effect.words:
        word = _columns(site, call, tables[0])
    if effect.alphas:
        alpha = _columns(site, call, tables[-1]).view(np.float32)
    accumulators = src.items.view(call.src.element.dtype_name)
    saturate = call.may_saturate and not call.keep_inf_nan
    keep_nan = bool(vars(call).get("keep_fp8_nan"))
    codes = convert(accumulators, mode, word, relu, alpha, saturate, keep_nan)
    stale = None
    for view in (src, *tables):
        if not view.is_defined:
            marks = site.stale(view).max(-1, keepdims=True)
            stale = marks if stale is None else np.maximum(stale, marks)
    if site.plan.assumes_saturation_bit and stale is None:
        saturated = convert(accumulators, mode, word, relu, alpha, True, keep_nan)
        if not np.array_equal(codes, saturated):
            site.depended_on_saturation_bit()
    if call.result is Element.INT4:
        codes = pack_int4(codes)[..., 0]
        stale = None if stale is None else stale.max(-2)
    store(site, dst, codes, stale)


def _columns(site: Site, call: CopyL0c, table: View) -> NDArray[Any]:
    """The table's entries, once each, shaped to broadcast against the accumulators."""
    entries = table.items[tuple(slice(None if stride else 1) for _, stride in table.window.axes)]
    if table.is_defined:
        result = call.result if call.quant_pre_mode.uses_sign else None
        if problem := _table_problem(entries.tobytes(), entries.itemsize, result):
            site.report(problem)
    return entries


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
