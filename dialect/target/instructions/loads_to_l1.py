"""Loads from GM to L1, and their registers."""

from collections.abc import Generator, Mapping
from enum import IntEnum
from typing import ClassVar

from ... import faults
from ...diagnostics import Problem
from ..effects import BlockedMatrix, Effect, Fill, Matrices, Window, copy, plain_run
from ..elements import FP4, MX_ONLY, Element
from ..hardware import BLOCK, FRACTAL, Pipe, Space, ceil_div, round_up
from ..instruction import Api, Instruction, Spelling, rule
from ..operands import CARRIER, Pointer, captured, choice, flag, integer, pointer, reserved, u16
from ..registers import Register
from .common import MOVABLE, SameElements, disjoint, load_cache, multiple_of
from .copy_loops import (
    PaddedBursts,
    SetLoopSize,
    SetLoopStride,
    loops_of,
    margin_problem,
    repeats_inner,
    repeats_outer,
)


class SetGm2l1NzPara(Instruction):
    """Set where later `nd2nz` and `dn2nz` loads put rows, slabs and matrices in L1."""

    sets = (Register.NZ_PARA,)
    matrix_num: int = u16("matrices", high=4095, default=1)
    dst_nz_n_stride: int = u16("32 bytes, row to row", 1, 16384, default=1)
    dst_nz_c0_stride: int = u16("32 bytes, slab to slab: the pitch", 1, 16384)
    dst_nz_matrix_stride: int = u16("32 bytes, matrix to matrix", default=0)

    def spelling(self, api: Api) -> Spelling | Problem:
        if api is Api.PORTABLE:
            return self.packed("asc_set_gm2l1_nz_para", "nz_para_word", " ".join(self.operands))
        return super().spelling(api)


class LoadToNz(SameElements, family=True):
    pipe = Pipe.MTE2
    has_layout = True
    transposes: ClassVar[bool]
    dst: Pointer = pointer(Space.L1, of=(*MOVABLE, *MX_ONLY), c_type=CARRIER)
    src: Pointer = pointer(Space.GM, of=(*MOVABLE, *MX_ONLY), c_type=CARRIER)
    loop1_src_stride: int = integer("uint64_t", 0, 2**40 - 1, "bytes between stored rows")
    l2_cache_ctl: int = load_cache()
    n_value: int = u16("rows of the result")
    d_value: int = integer("uint32_t", 0, 2**21 - 1, "columns of the result")
    loop4_src_stride: int = integer("uint64_t", 0, 2**40 - 1, "bytes between matrices", default=0)
    smallc0_en: bool = flag("refused: not an operand layout", default=False)

    geometry: SetGm2l1NzPara = captured(Register.NZ_PARA)

    @property
    def width(self) -> int:
        """The bytes in a row of the result."""
        return self.dst.element.carrier.bytes(self.d_value)

    def effects(self) -> Generator[Effect]:
        size, geometry = self.dst.element.carrier.bytes(), self.geometry
        c0 = BLOCK // size
        stored = self.loop1_src_stride
        row_stride, column_stride = (size, stored) if self.transposes else (stored, size)
        pitch = BLOCK * geometry.dst_nz_c0_stride
        matrices = geometry.matrix_num, BLOCK * geometry.dst_nz_matrix_stride, self.loop4_src_stride
        rows = self.n_value, BLOCK * geometry.dst_nz_n_stride, row_stride
        slabs, rest = self.d_value // c0, self.d_value % c0

        def load(columns: int, *axes: tuple[int, int, int], slab: int) -> Effect:
            at = {"dst": slab * pitch, "src": slab * c0 * column_stride}
            if self.transposes:
                return copy(size, matrices, *axes, rows, (columns, size, column_stride), **at)
            return copy(size * columns, matrices, *axes, rows, **at)

        yield load(c0, (slabs, pitch, c0 * column_stride), slab=0)
        if rest != 0:
            yield Fill(Window("dst", slabs * pitch, BLOCK, (matrices[:2], rows[:2])), 0)
            yield load(rest, slab=slabs)

    def matrices(self) -> Matrices:
        if self.geometry.dst_nz_n_stride != 1:
            return {}
        pitch = BLOCK * self.geometry.dst_nz_c0_stride
        return {"dst": BlockedMatrix(pitch, BLOCK, self.n_value, round_up(self.width, BLOCK))}

    @rule
    def no_small_c0(self) -> Problem | None:
        if self.smallc0_en:
            return faults.NOT_MODELLED("small-C0 mode is not modelled", "pass false for smallc0_en")
        return None

    def address_problems(self, addresses: Mapping[str, int]) -> Generator[Problem]:
        if self.src.element is Element.E8M0 and addresses["src"] % 2 != 0:
            message = "src is inside a pair of scales, and the hardware moves only pairs"
            yield faults.MISALIGNED(message, "start at an even scale")

    @rule
    def transposes_elements(self) -> Problem | None:
        if not self.transposes or self.dst.element not in FP4:
            return None
        message = f"this load would transpose the bytes of {self.dst.element}, not its elements"
        return faults.WRONG_TYPE(message, "load it with nd2nz, and transpose it on the way to L0")

    @rule
    def rows_are_disjoint(self) -> Problem | None:
        geometry = self.geometry
        return disjoint(
            "each stride of set_gm2l1_nz_para",
            1,
            (self.n_value, geometry.dst_nz_n_stride),
            (ceil_div(self.width, BLOCK), geometry.dst_nz_c0_stride),
            (geometry.matrix_num, geometry.dst_nz_matrix_stride),
        )


class CopyGm2l1Nd2nz(LoadToNz):
    """Load `n_value` rows of `d_value` elements into Nz. The last slab is filled with zeros.

    fp4 travels as `uint8_t` and MX scales as `half`, so `d_value` counts two of them as one.
    """

    transposes = False


class CopyGm2l1Dn2nz(LoadToNz):
    """Load `d_value` stored rows of `n_value` elements, transposed, into Nz.

    MX scales travel as `half`, so `n_value` counts pairs.
    """

    transposes = True


class SetGm2l1Padding(Instruction):
    """Set the pattern with which the expanding modes of `copy_gm2l1` pad."""

    sets = (Register.PADDING,)
    value: int = integer("uint32_t", 0, 2**32 - 1, "four bytes, repeated")

    def spelling(self, api: Api) -> Spelling | Problem:
        if api is Api.PORTABLE:
            return api.lacks("a call that sets all four bytes of the channel padding", Api.INTEGER)
        return super().spelling(api)


class ChannelPad(IntEnum):
    """Pad every few source bytes to a block, or keep only the first few bytes of each block."""

    NONE = 0
    EXPAND_1B = 1
    EXPAND_2B = 2
    EXPAND_4B = 3
    EXPAND_8B = 4
    EXPAND_16B = 5
    COMPACT_4B = 6
    COMPACT_8B = 7
    COMPACT_16B = 8


class CopyGm2l1(Instruction):
    """Load bursts of whole 32-byte blocks."""

    pipe = Pipe.MTE2
    dst: Pointer = pointer(Space.L1, c_type="void*")
    src: Pointer = pointer(Space.GM, c_type="void*")
    n_burst: int = integer("uint32_t", 1, 2**17 - 1, "bursts", default=1)
    len_burst: int = integer("uint32_t", 1, 2**17 - 1, "32 bytes")
    pad_func_mode: ChannelPad = choice(
        ChannelPad, "uint8_t", "asc_channel_pad_mode", static=True, default=ChannelPad.NONE
    )
    src_stride: int = integer("uint64_t", 0, 2**36 - 1, "32 bytes", default=0)
    dst_stride: int = integer("uint32_t", 0, 2**17 - 1, "32 bytes", default=0)

    padding: SetGm2l1Padding = captured(Register.PADDING, lambda load: load.expands)

    @property
    def expands(self) -> bool:
        return ChannelPad.EXPAND_1B <= self.pad_func_mode <= ChannelPad.EXPAND_16B

    @property
    def compacts(self) -> bool:
        return self.pad_func_mode >= ChannelPad.COMPACT_4B

    def matrices(self) -> Matrices:
        if self.pad_func_mode:
            return {}
        if self.dst_stride == 0:
            return {"dst": plain_run(BLOCK * self.len_burst)}
        pitch, width = BLOCK * self.dst_stride, BLOCK * self.n_burst
        return {"dst": BlockedMatrix(pitch, BLOCK, self.len_burst, width)}

    def effects(self) -> Generator[Effect]:
        bursts, dst_stride = self.n_burst, BLOCK * self.dst_stride
        if self.expands:
            kept = 1 << (self.pad_func_mode - ChannelPad.EXPAND_1B)
            yield Fill(Window("dst", 0, BLOCK, ((bursts, dst_stride),)), self.padding.value, 4)
            yield copy(kept, (bursts, dst_stride, kept))
        elif self.compacts:
            kept = 4 << (self.pad_func_mode - ChannelPad.COMPACT_4B)
            across = bursts, kept * self.len_burst, BLOCK * self.src_stride
            yield copy(kept, across, (self.len_burst, kept, BLOCK))
        else:
            yield copy(BLOCK * self.len_burst, (bursts, dst_stride, BLOCK * self.src_stride))

    @rule
    def mode_fits_strides(self) -> Problem | None:
        message = f"these operands do not suit {self.pad_func_mode.name}"
        if self.expands and (self.len_burst != 1 or self.src_stride != 0):
            return faults.ILLEGAL_OPERANDS(message, "pass len_burst = 1 and src_stride = 0")
        if self.compacts:
            fits = self.dst_stride == 0
            return None if fits else faults.ILLEGAL_OPERANDS(message, "pass dst_stride = 0")
        return disjoint("dst_stride", self.len_burst, (self.n_burst, self.dst_stride))


class CopyGm2l1Fractals(SameElements):
    """Load fractals of one slab of a matrix that is already Nz in GM: the 2D `asc_copy_gm2l1`."""

    pipe = Pipe.MTE2
    dst: Pointer = pointer(Space.L1, of=(*MOVABLE, *FP4, Element.VOID))
    src: Pointer = pointer(Space.GM, of=(*MOVABLE, *FP4, Element.VOID))
    m_start_position: int = integer("uint32_t", 0, 2**32 - 1, "16 rows", default=0)
    k_start_position: int = integer("uint32_t", 0, 2**32 - 1, "slabs", default=0)
    dst_stride: int = u16("512 bytes", high=4095, default=0)
    m_step: int = u16("16 rows", high=4095)
    k_step: int = u16("slabs", high=4095, default=1)
    decomp_mode: int = reserved("uint8_t")
    l2_cache_ctl: int = load_cache()

    def effects(self) -> Generator[Effect]:
        yield copy(FRACTAL * self.m_step, (self.k_step, 0, 0), src=FRACTAL * self.m_start_position)

    def spelling(self, api: Api) -> Spelling:
        return Spelling("asc_copy_gm2l1", tuple(self.operands.values()))

    @rule
    def one_slab(self) -> Problem | None:
        if self.k_start_position == 0 and self.k_step <= 1:
            return None
        return faults.UNSET_REGISTER(
            "past the first slab this load reads a source stride that the C API cannot set",
            "make one call for each slab, with k_start_position = 0 and k_step = 1",
        )


class SetGm2l1Pad(Instruction):
    """Set the element with which `copy_gm2l1_align` pads."""

    sets = (Register.PAD,)
    pad_val: int = integer("uint32_t", 0, 2**32 - 1, "the element's bits")


class SetGm2l1LoopSize(SetLoopSize):
    """Set the counts of the two loops around `copy_gm2l1_align`. Restore (1, 1) after use."""

    sets = (Register.LOOP_SIZE,)
    loop2_size: int = integer("uint64_t", 0, 2**23 - 1, "outer count", default=1)


class SetGm2l1Loop1Stride(SetLoopStride):
    """Set the strides of the inner loop around `copy_gm2l1_align`."""

    sets = (Register.LOOP1_STRIDE,)


class SetGm2l1Loop2Stride(SetLoopStride):
    """Set the strides of the outer loop around `copy_gm2l1_align`."""

    sets = (Register.LOOP2_STRIDE,)


_ALIGNABLE = tuple(each for each in MOVABLE if each not in (Element.E4M3, Element.E5M2))


class CopyGm2l1Align(SameElements):
    """Load bursts of any length, and pad each to 32 bytes.

    Bursts that lie back to back in L1 are padded once, at the end. Unless the register is
    selected, the pad element is the burst's first element, not zero.
    """

    pipe = Pipe.MTE2
    loop_setter = "asc_set_gm2l1_loop_size"
    dst: Pointer = pointer(Space.L1, of=_ALIGNABLE)
    src: Pointer = pointer(Space.GM, of=_ALIGNABLE)
    n_burst: int = integer("uint32_t", 1, 2**21 - 1, "bursts", default=1)
    len_burst: int = integer("uint32_t", 1, 2**21 - 1, "bytes")
    left_padding_count: int = integer("uint8_t", 0, BLOCK, "elements", default=0)
    right_padding_count: int = integer("uint8_t", 0, BLOCK, "elements", default=0)
    data_select_bit: bool = flag("pad with the register", default=False)
    l2_cache_ctl: int = load_cache()
    burst_src_stride: int = integer("uint64_t", 0, 2**40 - 1, "bytes", default=0)
    burst_dst_stride: int = integer("uint32_t", 1, 2**21 - 1, "bytes")

    pad: SetGm2l1Pad = captured(Register.PAD, lambda load: load.pads_from_register)
    counts: SetGm2l1LoopSize = captured(Register.LOOP_SIZE)
    inner: SetLoopStride = captured(Register.LOOP1_STRIDE, repeats_inner)
    outer: SetLoopStride = captured(Register.LOOP2_STRIDE, repeats_outer)

    @property
    def has_margins(self) -> bool:
        return self.left_padding_count != 0 or self.right_padding_count != 0

    @property
    def pads_from_register(self) -> bool:
        return self.data_select_bit or self.has_margins

    @property
    def _padded(self) -> PaddedBursts:
        bursts = self.n_burst, self.burst_dst_stride, self.burst_src_stride
        margins = self.left_padding_count, self.right_padding_count
        return PaddedBursts(self.dst.element.bytes(), bursts, self.len_burst, *margins)

    def effects(self) -> Generator[Effect]:
        pad = self.pad.pad_val if self.pads_from_register else None
        return self._padded.effects(loops_of(self), pad)

    @rule
    def whole_elements(self) -> Problem | None:
        return multiple_of(self.dst.element.bytes(), "len_burst", self.len_burst)

    @rule
    def stride_is_compact_or_aligned(self) -> Problem | None:
        if self.burst_dst_stride == self.len_burst:
            return None
        return multiple_of(BLOCK, "burst_dst_stride", self.burst_dst_stride, "or equal len_burst")

    @rule
    def margins_are_possible(self) -> Problem | None:
        if not self.has_margins:
            return None
        counts = self.left_padding_count, self.right_padding_count
        if problem := margin_problem(self.dst.element, *counts):
            return problem
        if self.burst_dst_stride == self.len_burst or self.counts.loops:
            message = "left and right padding cannot go with compact bursts or with loops"
            return faults.ILLEGAL_OPERANDS(message, "leave room for it, and use loop counts of 1")
        return None

    @rule
    def bursts_are_disjoint(self) -> Problem | None:
        runs, length = self._padded.runs
        loops = [(count, stride) for count, stride, _ in loops_of(self)]
        return disjoint("each destination stride", length, (runs, self.burst_dst_stride), *loops)


class FillL1(Instruction):
    """Fill runs of L1 with a four-byte pattern. C takes the last three operands as one union."""

    pipe = Pipe.MTE2
    dst: Pointer = pointer(Space.L1, c_type="uint32_t*")
    value: int = integer("uint32_t", 0, 2**32 - 1, "four bytes, repeated")
    repeat: int = u16("runs", 1, 32767, default=1)
    blk_num: int = u16("32 bytes", 1, 32767)
    dst_gap: int = u16("32 bytes", high=32767, default=0)

    @property
    def runs(self) -> Window:
        stride = BLOCK * (self.blk_num + self.dst_gap)
        return Window("dst", 0, BLOCK * self.blk_num, ((self.repeat, stride),))

    def effects(self) -> Generator[Effect]:
        yield Fill(self.runs, self.value, 4)

    def matrices(self) -> Matrices:
        return {"dst": plain_run(BLOCK * self.blk_num)} if self.repeat == 1 else {}

    def spelling(self, api: Api) -> Spelling:
        packed = tuple(self.operands[name] for name in ("repeat", "blk_num", "dst_gap"))
        call = self.spelled("asc_fill_l1", "dst value")
        return call._replace(union=("asc_fill_value_config", packed))
