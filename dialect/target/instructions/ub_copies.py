"""Copies that touch the UB of a vector core."""

from collections.abc import Generator, Mapping

from ... import faults
from ...diagnostics import Problem
from ..effects import BlockedMatrix, Copy, Effect, Fill, Matrices, copy, overlap
from ..hardware import BLOCK, MIXED_KERNEL, Pipe, Space, round_up
from ..instruction import AIV_ONLY, Api, Instruction, Spelling, rule
from ..operands import Pointer, captured, flag, integer, pointer, u16
from ..registers import Register
from .common import MOVABLE, SameElements, disjoint, load_cache, multiple_of, store_cache
from .copy_loops import (
    PaddedBursts,
    SetLoopSize,
    SetLoopStride,
    loops_of,
    margin_problem,
    repeats_inner,
    repeats_outer,
)
from .copy_out import atomic_problem
from .ub_copy_settings import SetCopyPadVal

MAX_BURSTS = 4095


class BlockCopy(Instruction, family=True):
    dst: Pointer = pointer(Space.UB, c_type="void*")
    src: Pointer = pointer(Space.UB, c_type="void*")
    burst_count: int = u16("bursts", 1, MAX_BURSTS, default=1)
    burst_len: int = u16("32 bytes", low=1)
    src_gap: int = u16("32 bytes", default=0)
    dst_gap: int = u16("32 bytes", default=0)

    @property
    def bursts(self) -> Copy:
        length = BLOCK * self.burst_len
        strides = length + BLOCK * self.dst_gap, length + BLOCK * self.src_gap
        return copy(length, (self.burst_count, *strides))

    def effects(self) -> Generator[Effect]:
        yield self.bursts


class CopyL12ub(BlockCopy):
    """Copy bursts of whole blocks from L1 to the UB of one vector core."""

    pipe = Pipe.MTE1
    src: Pointer = pointer(Space.L1, c_type="void*")
    sub_blockid: int = integer("int8_t", 0, 1, "the vector core whose UB is written", default=0)

    def effects(self) -> Generator[Effect]:
        dst, src = self.bursts
        yield Copy(dst._replace(sub_block=self.sub_blockid), src)

    def spelling(self, api: Api) -> Spelling:
        names = "dst src sub_blockid burst_count burst_len src_gap dst_gap"
        return self.spelled("asc_copy_l12ub", names)

    @rule
    def kernel_is_mixed(self) -> Problem | None:
        if self.kernel == MIXED_KERNEL:
            return None
        message = f"this copy does not work in a {self.kernel.qualifier} kernel"
        return faults.WRONG_CORE(message, "make it a __mix__(1, 2) kernel (#ascend.core<mix>)")


class CopyUb2l1(BlockCopy):
    """Copy bursts of whole blocks from UB to the L1 that both vector cores share."""

    pipe = Pipe.MTE3
    runs_on = AIV_ONLY
    dst: Pointer = pointer(Space.L1, c_type="void*")

    @rule
    def kernel_has_a_cube(self) -> Problem | None:
        if self.kernel.cube:
            return None
        message = f"a {self.kernel.qualifier} kernel has no L1"
        return faults.WRONG_CORE(message, "make it a __mix__(1, 2) kernel (#ascend.core<mix>)")


class CopyUb2ub(BlockCopy):
    """Copy bursts of whole blocks inside UB, to bytes that the copy does not read."""

    pipe = Pipe.V
    runs_on = AIV_ONLY

    def address_problems(self, addresses: Mapping[str, int]) -> Generator[Problem]:
        dst, src = (each.footprint() for each in self.bursts)
        distance = addresses["src"] - addresses["dst"]
        is_onto_itself = distance == 0 and dst == src
        if not is_onto_itself and overlap(distance, *dst, *src):
            yield faults.SELF_OVERLAP(
                "dst overlaps src, and the order in which the blocks move is undefined",
                "copy to other bytes",
            )


class ByteCopy(Instruction, family=True):
    """The older headers give the plain forms 16-bit fields; the `_align` forms are wider."""

    runs_on = AIV_ONLY
    dst: Pointer = pointer(Space.UB, c_type="void*")
    src: Pointer = pointer(Space.GM, c_type="void*")
    burst_count: int = u16("bursts", 1, MAX_BURSTS, default=1)
    burst_len: int = u16("bytes", low=1)
    src_stride: int = u16("bytes", default=0)
    dst_stride: int = u16("bytes", default=0)

    counts: SetLoopSize = captured(Register.GM2UB_LOOP_SIZE)
    inner: SetLoopStride = captured(Register.GM2UB_LOOP1_STRIDE, repeats_inner)
    outer: SetLoopStride = captured(Register.GM2UB_LOOP2_STRIDE, repeats_outer)

    def effects(self) -> Generator[Effect]:
        count, length, loops = self.burst_count, self.burst_len, loops_of(self)
        if self.dst.space is Space.UB:
            runs, run = (1, count * length) if self.dst_stride == length else (count, length)
            filler = round_up(run, BLOCK) - run
            yield Fill(copy(filler, *loops, (runs, self.dst_stride, 0), dst=run).dst, None)
        yield copy(length, *loops, (count, self.dst_stride, self.src_stride))

    @rule
    def ub_stride_is_compact_or_aligned(self) -> Problem | None:
        name = "dst_stride" if self.dst.space is Space.UB else "src_stride"
        stride = getattr(self, name)
        if self.burst_count == 1 or stride == self.burst_len:
            return None
        if stride == 0:
            message = f"{name} is 0 with several bursts, which is undefined in UB"
            return faults.ILLEGAL_OPERANDS(message, "give the distance between bursts")
        return multiple_of(BLOCK, name, stride, "or equal burst_len")

    @rule
    def whole_elements(self) -> Problem | None:
        return multiple_of(self.dst.element.bytes(), "burst_len", self.burst_len)

    @rule
    def bursts_are_disjoint(self) -> Problem | None:
        return disjoint("dst_stride", self.burst_len, (self.burst_count, self.dst_stride))

    @rule
    def iterations_are_disjoint(self) -> Problem | None:
        if not (loops := [(count, stride) for count, stride, _ in loops_of(self)]):
            return None
        bursts = self.burst_count, self.dst_stride
        return disjoint("each loop's dst_stride", self.burst_len, bursts, *loops)


class CopyGm2ub(ByteCopy):
    """Load bursts of bytes into UB. Up to the next 32 bytes, UB becomes undefined."""

    pipe = Pipe.MTE2
    loop_setter = "asc_set_gm2ub_loop_size"

    def matrices(self) -> Matrices:
        if self.counts.loops:
            return {}
        row = self.burst_len if self.burst_count == 1 else self.dst_stride
        return {"dst": BlockedMatrix(0, row, self.burst_count, self.burst_len)}


class CopyGm2ubAlign(CopyGm2ub, SameElements):
    """`copy_gm2ub` with wider fields, which pads each burst to 32 bytes.

    The pad element is the burst's first, unless the register is selected or a margin is asked for.
    """

    dst: Pointer = pointer(Space.UB, of=MOVABLE)
    src: Pointer = pointer(Space.GM, of=MOVABLE)
    burst_len: int = integer("uint32_t", 1, 2**21 - 1, "bytes")
    src_stride: int = integer("uint64_t", 0, 2**40 - 1, "bytes", default=0)
    dst_stride: int = integer("uint32_t", 0, 2**21 - 1, "bytes", default=0)
    left_padding_num: int = integer("uint8_t", 0, BLOCK, "elements", default=0)
    right_padding_num: int = integer("uint8_t", 0, BLOCK, "elements", default=0)
    enable_constant_pad: bool = flag("pad with the register", default=False)
    l2_cache_mode: int = load_cache()

    pad: SetCopyPadVal = captured(Register.UB_PAD, lambda load: load.pads_from_register)

    @property
    def has_margins(self) -> bool:
        return self.left_padding_num != 0 or self.right_padding_num != 0

    @property
    def pads_from_register(self) -> bool:
        # The vendor's samples select the register for whole blocks, and never set it.
        return self.has_margins or (self.enable_constant_pad and self._padded.has_filler)

    @property
    def _padded(self) -> PaddedBursts:
        bursts = self.burst_count, self.dst_stride, self.src_stride
        margins = self.left_padding_num, self.right_padding_num
        return PaddedBursts(self.dst.element.bytes(), bursts, self.burst_len, *margins)

    def effects(self) -> Generator[Effect]:
        pad = self.pad.pad_value if self.pads_from_register else None
        return self._padded.effects(loops_of(self), pad)

    def matrices(self) -> Matrices:
        return {} if self.left_padding_num != 0 else super().matrices()

    def spelling(self, api: Api) -> Spelling:
        padding = "left_padding_num right_padding_num enable_constant_pad"
        names = f"dst src burst_count burst_len {padding} l2_cache_mode src_stride dst_stride"
        return self.spelled("asc_copy_gm2ub_align", names)

    @rule
    def margins_fit(self) -> Problem | None:
        if not self.has_margins:
            return None
        if problem := margin_problem(
            self.dst.element, self.left_padding_num, self.right_padding_num
        ):
            return problem
        if self._padded.is_compact:
            message = "left and right padding cannot go with bursts that lie back to back"
            return faults.ILLEGAL_OPERANDS(message, "leave room for it in dst_stride")
        runs, length = self._padded.runs
        return disjoint("dst_stride", length, (runs, self.dst_stride))


class CopyUb2gm(ByteCopy):
    """Store bursts of bytes from UB, exact to the byte."""

    pipe = Pipe.MTE3
    loop_setter = "asc_set_ub2gm_loop_size"
    dst: Pointer = pointer(Space.GM, c_type="void*")
    src: Pointer = pointer(Space.UB, c_type="void*")

    atomic: int = captured(Register.ATOMIC)
    counts: SetLoopSize = captured(Register.UB2GM_LOOP_SIZE)
    inner: SetLoopStride = captured(Register.UB2GM_LOOP1_STRIDE, repeats_inner)
    outer: SetLoopStride = captured(Register.UB2GM_LOOP2_STRIDE, repeats_outer)

    def matrices(self) -> Matrices:
        if self.counts.loops:
            return {}
        return {"src": BlockedMatrix(0, self.src_stride, self.burst_count, self.burst_len)}

    def spelling(self, api: Api) -> Spelling:
        return self.spelled("asc_copy_ub2gm", "dst src burst_count burst_len dst_stride src_stride")

    @rule
    def atomic_fits_elements(self) -> Problem | None:
        return atomic_problem(self.atomic, self.dst.element)


class CopyUb2gmAlign(CopyUb2gm, SameElements):
    """`copy_ub2gm` with wider fields."""

    dst: Pointer = pointer(Space.GM, of=MOVABLE)
    src: Pointer = pointer(Space.UB, of=MOVABLE)
    burst_len: int = integer("uint32_t", 1, 2**21 - 1, "bytes")
    src_stride: int = integer("uint32_t", 0, 2**21 - 1, "bytes", default=0)
    dst_stride: int = integer("uint64_t", 0, 2**40 - 1, "bytes", default=0)
    l2_cache_mode: int = store_cache()

    def spelling(self, api: Api) -> Spelling:
        names = "dst src burst_count burst_len l2_cache_mode dst_stride src_stride"
        return self.spelled("asc_copy_ub2gm_align", names)
