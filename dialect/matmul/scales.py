"""The MX scales of a matmul's operand: their layouts, and the shapes that they need."""

from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import SSAValue
from xdsl.utils.exceptions import VerifyException

from ..attributes import pointer_of
from ..kernel import shape_of
from ..target.elements import Element
from ..target.hardware import MX_PAIR, Space, ceil_div
from .layouts import LINE_INDICES, IndexedArray, IndexList, Operand, is_batch_index


def scale_count(k: int) -> int:
    """The scales in a line of `k` elements, with the one that pads an odd count."""
    return 2 * ceil_div(k, MX_PAIR)


def indexed_scales(
    role: Operand, scales: SSAValue, layout: IndexList | None, operand: IndexedArray
) -> IndexedArray:
    """The scales with their indices. Without a `layout`, they are row-major."""
    line, rank = LINE_INDICES[role], len(shape_of(scales))
    if layout is not None:
        is_pair_major = layout[-3:] == ("k", line, "k")
        indices = (*layout[:-3], line, "k") if is_pair_major else layout
        return IndexedArray(scales, indices, is_scales=True, is_pair_major=is_pair_major)
    if operand.flatten is not None:
        return IndexedArray(scales, (line, "k"), rank - 1 if rank > 2 else None, is_scales=True)
    indices = (*(each for each in operand.indices if each != "k" and each != line), line, "k")
    if len(indices) != rank:
        indices = tuple(each for each in indices if each != "0" and each in (*operand.indices, "k"))
    return IndexedArray(scales, indices, is_scales=True)


def verify_scales(role: Operand, scales: IndexedArray, operand: IndexedArray, k: int) -> None:
    """Checks all but the number of lines and the batch sizes, which are those of `out`."""
    name, line, type_ = f"{role}_scales", LINE_INDICES[role], scales.value.type
    pointer, stored = pointer_of(type_), shape_of(scales.value)
    if pointer is None or pointer != (Space.GM, Element.E8M0):
        fix = f"give an array of {Element.E8M0.ir_name} in GM"
        raise VerifyException(f"{name} cannot be a {type_}; {fix}")
    named = [each for each in scales.indices if each != "0"]
    if (
        (scales.flatten is None and len(stored) != len(scales.indices) + scales.is_pair_major)
        or scales.indices[-1:] != ("k",)
        or len(set(named)) < len(named)
        or not all(each in (line, "k") or is_batch_index(each) for each in named)
    ):
        layouts = f"[{line}, k] for row-major scales or [k, {line}, k] for pair-major ones"
        fix = f"give {name}_layout an index for each axis: any batch indices, and {layouts}"
        raise VerifyException(f"{name} is a {type_}, which its layout does not fit; {fix}")
    if any(e == "0" and size != 1 for e, size in zip(scales.indices, scales.shape, strict=True)):
        raise VerifyException(f"{name} is a {type_}; keep the index 0 for an axis of size 1")
    if not set(scales.batch_indices) <= set(operand.batch_indices):
        message = f"{name} has a batch index that {role} lacks"
        raise VerifyException(f"{message}; share the scales where {role} is shared")
    wanted = DYNAMIC_INDEX if k == DYNAMIC_INDEX else scale_count(k)
    if scales.size("k") != wanted or (scales.is_pair_major and stored[-1] != 2):
        count = "a run-time number" if k == DYNAMIC_INDEX else wanted
        fix = f"give {count} along k: a pair for each {MX_PAIR} elements of K, rounded up"
        raise VerifyException(f"{name} is a {type_}; {fix}")
