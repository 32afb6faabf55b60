"""The copy of up to five dimensions from GM to UB, and its registers."""

from collections.abc import Generator
from itertools import product
from typing import Any, NamedTuple

from ...diagnostics import Problem
from ..effects import Effect, Fill, copy
from ..elements import Element
from ..hardware import Pipe, Space
from ..instruction import AIV_ONLY, Api, Instruction, Spelling, rule
from ..operands import Pointer, captured, flag, integer, pointer
from ..registers import Register
from .common import MOVABLE, SameElements, disjoint, load_cache
from .ub_copy_settings import SetPadElement

_DIMENSIONS = 5
_ELEMENTS = tuple(each for each in MOVABLE if each is not Element.HIF8)


def _size() -> Any:
    return integer("uint32_t", 1, 2**20 - 1, "elements, without padding", default=1)


def _margin() -> Any:
    return integer("uint8_t", 0, 255, "elements", default=0)


class SetNdimStride(Instruction, family=True):
    runs_on = AIV_ONLY
    dst_stride: int = integer("uint64_t", 0, 2**20 - 1, "elements")
    src_stride: int = integer("uint64_t", 0, 2**40 - 1, "elements")


class SetNdimLoop0Stride(SetNdimStride):
    """Set the strides of dimension 0, the innermost, of `ndim_copy_gm2ub`."""

    sets = (Register.NDIM_STRIDE0,)


class SetNdimLoop1Stride(SetNdimStride):
    """Set the strides of dimension 1 of `ndim_copy_gm2ub`."""

    sets = (Register.NDIM_STRIDE1,)


class SetNdimLoop2Stride(SetNdimStride):
    """Set the strides of dimension 2 of `ndim_copy_gm2ub`."""

    sets = (Register.NDIM_STRIDE2,)


class SetNdimLoop3Stride(SetNdimStride):
    """Set the strides of dimension 3 of `ndim_copy_gm2ub`."""

    sets = (Register.NDIM_STRIDE3,)


class SetNdimLoop4Stride(SetNdimStride):
    """Set the strides of dimension 4 of `ndim_copy_gm2ub`."""

    sets = (Register.NDIM_STRIDE4,)


class SetNdimPadCount(Instruction):
    """Set the left and right padding of dimensions 1 to 4. C takes the counts as one union."""

    runs_on = AIV_ONLY
    sets = (Register.NDIM_PAD_COUNT,)
    loop1_lp_count: int = _margin()
    loop1_rp_count: int = _margin()
    loop2_lp_count: int = _margin()
    loop2_rp_count: int = _margin()
    loop3_lp_count: int = _margin()
    loop3_rp_count: int = _margin()
    loop4_lp_count: int = _margin()
    loop4_rp_count: int = _margin()

    def spelling(self, api: Api) -> Spelling:
        union = "asc_ndim_pad_count_config", tuple(self.operands.values())
        return Spelling("asc_set_ndim_pad_count", (), union)


class SetNdimPadValue(SetPadElement):
    """Set the element with which `ndim_copy_gm2ub` pads under `padding_mode`."""

    sets = (Register.NDIM_PAD,)


class _Extent(NamedTuple):
    left: int
    size: int
    right: int

    @property
    def padded(self) -> int:
        return self.left + self.size + self.right


def _strides(register: Register, dimension: int) -> Any:
    return captured(register, lambda call: call.extent(dimension).padded > 1)


class NdimCopyGm2ub(SameElements):
    """Load elements along five strided dimensions: a slice, a transpose or a broadcast.

    Each dimension may be padded on both sides, with a constant or with its nearest element.
    """

    pipe = Pipe.MTE2
    runs_on = AIV_ONLY
    dst: Pointer = pointer(Space.UB, of=_ELEMENTS)
    src: Pointer = pointer(Space.GM, of=_ELEMENTS)
    loop0_size: int = _size()
    loop1_size: int = _size()
    loop2_size: int = _size()
    loop3_size: int = _size()
    loop4_size: int = _size()
    loop0_lp_count: int = _margin()
    loop0_rp_count: int = _margin()
    padding_mode: bool = flag("pad with the register, not the nearest element", default=False)
    l2_cache_mode: int = load_cache()

    margins: SetNdimPadCount = captured(Register.NDIM_PAD_COUNT)
    pad: SetNdimPadValue = captured(Register.NDIM_PAD, lambda call: call.pads_from_register)
    strides0: SetNdimStride = _strides(Register.NDIM_STRIDE0, 0)
    strides1: SetNdimStride = _strides(Register.NDIM_STRIDE1, 1)
    strides2: SetNdimStride = _strides(Register.NDIM_STRIDE2, 2)
    strides3: SetNdimStride = _strides(Register.NDIM_STRIDE3, 3)
    strides4: SetNdimStride = _strides(Register.NDIM_STRIDE4, 4)

    def extent(self, dimension: int) -> _Extent:
        counts, loop = self.margins if dimension else self, f"loop{dimension}"
        left, right = (getattr(counts, f"{loop}_{side}_count") for side in ("lp", "rp"))
        return _Extent(left, getattr(self, f"{loop}_size"), right)

    @property
    def pads_from_register(self) -> bool:
        extents = map(self.extent, range(_DIMENSIONS))
        return self.padding_mode and any(each.left + each.right != 0 for each in extents)

    @property
    def _dimensions(self) -> Generator[tuple[_Extent, int, int]]:
        """Each dimension of several elements, outermost first, with its strides in bytes."""
        size = self.dst.element.bytes()
        for dimension in reversed(range(_DIMENSIONS)):
            if (extent := self.extent(dimension)).padded > 1:
                strides: SetNdimStride = getattr(self, f"strides{dimension}")
                yield extent, size * strides.dst_stride, size * strides.src_stride

    def effects(self) -> Generator[Effect]:
        """One effect for each choice of the left margin, the data or the right margin."""
        item = self.dst.element.bytes()
        choices = [
            [
                ((left, dst, 0), 0, 0, True),
                ((size, dst, src), left * dst, 0, False),
                ((right, dst, 0), (left + size) * dst, (size - 1) * src, True),
            ]
            for (left, size, right), dst, src in self._dimensions
        ]
        for parts in product(*([part for part in each if part[0][0] != 0] for each in choices)):
            dst, src = sum(part[1] for part in parts), sum(part[2] for part in parts)
            move = copy(item, *(part[0] for part in parts), dst=dst, src=src)
            is_constant = any(part[3] for part in parts) and self.padding_mode
            yield Fill(move.dst, self.pad.pad_value, item) if is_constant else move

    @rule
    def elements_are_disjoint(self) -> Problem | None:
        axes = ((extent.padded, dst) for extent, dst, _ in self._dimensions)
        return disjoint("each dst_stride", self.dst.element.bytes(), *axes)
