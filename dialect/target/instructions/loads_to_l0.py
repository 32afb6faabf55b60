"""Loads from L1 to L0A, L0B, their MX scale buffers, the bias table and FB."""

import math
from collections.abc import Generator
from typing import ClassVar

from ... import faults
from ...diagnostics import Problem
from ..effects import (
    BlockedMatrix,
    Copy,
    Effect,
    Fill,
    Matrices,
    TransposeNibbles,
    Widen,
    copy,
    plain_run,
)
from ..elements import FP4, Element
from ..hardware import BLOCK, FRACTAL, FRACTAL_ROWS, Pipe, Space
from ..instruction import Api, Instruction, Spelling, rule
from ..operands import Pointer, integer, pointer, u16
from .common import MOVABLE, SameElements, disjoint, multiple_of

_IN_SQUARES = tuple(each for each in MOVABLE if each not in (Element.INT16, Element.UINT16))
_IN_FRACTALS = (*MOVABLE, *FP4)


def _times(value: int, numerator: int, denominator: int) -> int:
    """`value` times a fraction in lowest terms, which keeps the prover's expressions simple."""
    common = math.gcd(numerator, denominator)
    return value * (numerator // common) // (denominator // common)


class LoadFractals(SameElements, family=True):
    pipe = Pipe.MTE1
    has_layout = True
    transposes: ClassVar[bool] = False
    dst: Pointer = pointer(Space.L0A, of=_IN_FRACTALS)
    src: Pointer = pointer(Space.L1, of=_IN_FRACTALS)
    m_start_position: int = u16("16 source rows", default=0)
    k_start_position: int = u16("source slabs", default=0)
    m_step: int = integer("uint8_t", 0, 255, "16 source rows")
    k_step: int = integer("uint8_t", 0, 255, "source slabs")
    src_stride: int = integer("int16_t", -32768, 32767, "512 bytes, slab to slab")
    dst_stride: int = u16("512 bytes, slab to slab of the result", low=1)

    @property
    def result_shape(self) -> tuple[int, int]:
        """The slabs of the result, and the fractals in each."""
        if not self.transposes:
            return self.k_step, self.m_step
        bits = self.dst.element.bits
        return _times(self.m_step, bits, 16), _times(self.k_step, 16, bits)

    def effects(self) -> Generator[Effect]:
        src_pitch, dst_pitch = FRACTAL * self.src_stride, FRACTAL * self.dst_stride
        start = self.k_start_position * src_pitch + FRACTAL * self.m_start_position
        if not self.transposes:
            yield copy(FRACTAL * self.m_step, (self.k_step, dst_pitch, src_pitch), src=start)
            return
        size = self.dst.element.bytes()
        c0 = 8 * BLOCK // self.dst.element.bits
        squares = (
            (self.result_shape[0], dst_pitch, c0 * BLOCK),
            (self.k_step, c0 * BLOCK, src_pitch),
        )
        if self.dst.element in FP4:
            yield TransposeNibbles(*copy(BLOCK, *squares, (c0, BLOCK, BLOCK), src=start))
        else:
            yield copy(size, *squares, (c0, BLOCK, size), (c0, size, BLOCK), src=start)

    @property
    def keeps_layout(self) -> bool:
        """It moves one run of fractals as it is, which is how a GEMV row is loaded."""
        return not self.transposes and self.m_step == self.src_stride == self.dst_stride == 1

    def matrices(self) -> Matrices:
        slabs, fractals = self.result_shape
        rows = FRACTAL_ROWS * (self.m_start_position + self.m_step)
        width = BLOCK * (self.k_start_position + self.k_step)
        return {
            "dst": BlockedMatrix(
                FRACTAL * self.dst_stride, BLOCK, FRACTAL_ROWS * fractals, BLOCK * slabs
            ),
            "src": BlockedMatrix(FRACTAL * self.src_stride, BLOCK, rows, width),
        }

    @rule
    def walks_forward(self) -> Problem | None:
        if self.src_stride >= 0:
            return None
        return faults.NOT_MODELLED("a negative src_stride is not modelled", "use a positive one")

    @rule
    def whole_squares(self) -> Problem | None:
        if not self.transposes or self.dst.element.bits == 16:
            return None
        step, name = {4: (4, "m_step"), 8: (2, "m_step"), 32: (2, "k_step")}[self.dst.element.bits]
        return multiple_of(step, name, getattr(self, name), f"to transpose {self.dst.element}")

    @rule
    def slabs_are_disjoint(self) -> Problem | None:
        slabs, fractals = self.result_shape
        return disjoint("dst_stride", fractals, (slabs, self.dst_stride))


class CopyL12l0a(LoadFractals):
    """Load whole fractals of A, stored as [M, K], into L0A."""


class CopyL12l0aTranspose(LoadFractals):
    """Load A, stored as [K, M], into L0A."""

    transposes = True


class CopyL12l0b(LoadFractals):
    """Load whole fractals of B, stored as [N, K], into L0B."""

    dst: Pointer = pointer(Space.L0B, of=_IN_FRACTALS)


class CopyL12l0bTranspose(CopyL12l0b):
    """Load B, stored as [K, N], into L0B.

    An 8-bit result has an even number of fractals in each slab, so round the multiply's `n` up
    to 32. For fp4, round it up to 64.
    """

    transposes = True


class CopyL12l0bTrans(SameElements):
    """Transpose one square of 16 x 16 elements (8-bit: 32 x 32) in each repeat, into L0B."""

    pipe = Pipe.MTE1
    dst: Pointer = pointer(Space.L0B, of=_IN_SQUARES)
    src: Pointer = pointer(Space.L1, of=_IN_SQUARES)
    index_id: int = u16("512 bytes: the first source fractal", default=0)
    repeat: int = integer("uint8_t", 0, 255, "squares")
    src_stride: int = u16("512 bytes, repeat to repeat")
    dst_gap: int = u16("512 bytes, repeat to repeat, less 1", default=0)
    dst_frac_gap: int = u16("512 bytes, inside a square, less 1", default=0)
    src_frac_gap: int = u16("512 bytes, inside a square, less 1", default=0)

    def effects(self) -> Generator[Effect]:
        size = self.dst.element.bytes()
        side = min(FRACTAL_ROWS, BLOCK // size)
        dst_next, src_next = FRACTAL * (self.dst_frac_gap + 1), FRACTAL * (self.src_frac_gap + 1)
        # A square of two fractals is four quarters. One halving crosses fractals, one stays inside.
        inside = side * size if size == 1 else side * BLOCK
        halves = [] if size == 2 else [(2, inside, src_next), (2, dst_next, inside)]
        yield copy(
            size,
            (self.repeat, FRACTAL * (self.dst_gap + 1), FRACTAL * self.src_stride),
            *halves,
            (side, BLOCK, size),
            (side, size, BLOCK),
            src=FRACTAL * self.index_id,
        )

    def spelling(self, api: Api) -> Spelling:
        # The headers also declare an older chip's call, which has a bool in that place.
        operands = tuple(self.operands.values())
        return Spelling("asc_copy_l12l0b_trans", operands, exact=("dst_frac_gap",))

    @rule
    def fractals_are_disjoint(self) -> Problem | None:
        square = 1 if self.dst.element.bits == 16 else 2, self.dst_frac_gap + 1
        return disjoint("dst_gap", 1, (self.repeat, self.dst_gap + 1), square)


class CopyL12l0aMx(Instruction):
    """Load the MX scales of the operand at `dst` into the hidden buffer beside L0A.

    It leaves the operand itself alone. C takes the operand's address divided by 16. `dst_stride`
    must be the multiply's `k / 64`, and `src_stride` the pitch with which L1 was filled.
    """

    pipe = Pipe.MTE1
    has_layout = True
    scale_pointers: ClassVar = {"scales": "dst"}
    dst: Pointer = pointer(Space.L0A, c_type="uint64_t")
    src: Pointer = pointer(Space.L1, of=(Element.E8M0,))
    x_start_pos: int = u16("16 rows of A, or 16 columns of B", default=0)
    y_start_pos: int = u16("pairs of scales: 64 of K", default=0)
    x_step: int = integer("uint8_t", 0, 255, "16 rows of A, or 16 columns of B")
    y_step: int = integer("uint8_t", 0, 255, "pairs of scales")
    src_stride: int = u16("32 bytes, from 16 lines to the next")
    dst_stride: int = u16("32 bytes, from 16 lines to the next")

    def effects(self) -> Generator[Effect]:
        src_pitch = BLOCK * self.src_stride
        start = self.x_start_pos * src_pitch + BLOCK * self.y_start_pos
        groups = self.x_step, BLOCK * self.dst_stride, src_pitch
        dst, src = copy(BLOCK * self.y_step, groups, src=start)
        yield Copy(dst._replace(base=self.destination), src)

    def matrices(self) -> Matrices:
        pairs, groups = self.y_start_pos + self.y_step, self.x_start_pos + self.x_step
        return {
            "scales": BlockedMatrix(
                BLOCK * self.dst_stride, BLOCK, self.y_step, BLOCK * self.x_step
            ),
            "src": BlockedMatrix(BLOCK * self.src_stride, BLOCK, pairs, BLOCK * groups),
        }

    @rule
    def groups_are_disjoint(self) -> Problem | None:
        return disjoint("dst_stride", self.y_step, (self.x_step, self.dst_stride))


class CopyL12l0bMx(CopyL12l0aMx):
    """Load the MX scales of the operand at `dst` into the hidden buffer beside L0B."""

    dst: Pointer = pointer(Space.L0B, c_type="uint64_t")


class CopyL12bt(Instruction):
    """Load the bias table. 16-bit floats are widened; `half` only with `conv_control = 1`."""

    pipe = Pipe.MTE1
    dst: Pointer = pointer(Space.BT, c_type="uint64_t")
    src: Pointer = pointer(Space.L1, of=(Element.F32, Element.INT32, Element.F16, Element.BF16))
    conv_control: int = u16("1 converts half to float", high=1, default=0)
    n_burst: int = u16("bursts", high=4095, default=1)
    len_burst: int = u16("32 bytes of the source", low=1)
    source_gap: int = u16("32 bytes", default=0)
    dst_gap: int = u16("32 bytes", default=0)

    def effects(self) -> Generator[Effect]:
        element = self.src.element
        size = element.bytes()
        dst_stride = BLOCK * (self.len_burst * (4 // size) + self.dst_gap)
        bursts = self.n_burst, dst_stride, BLOCK * (self.len_burst + self.source_gap)
        move = copy(size, bursts, (self.len_burst * (BLOCK // size), 4, size))
        entries = move.dst._replace(item=4)
        if size == 4:
            yield move
        elif element is Element.BF16 or self.conv_control == 1:
            yield Widen(entries, move.src, element)
        else:
            yield Fill(entries, None)
            yield move

    def matrices(self) -> Matrices:
        length, widening = BLOCK * self.len_burst, 4 // self.src.element.bytes()
        is_defined = self.src.element is not Element.F16 or self.conv_control == 1
        runs = {"dst": plain_run(length * widening), "src": plain_run(length)}
        return runs if self.n_burst == 1 and is_defined else {}

    @rule
    def converts_half_only(self) -> Problem | None:
        if self.conv_control == 0 or self.src.element is Element.F16:
            return None
        message = f"conv_control converts half, but src holds {self.src.element}"
        return faults.ILLEGAL_OPERANDS(message, "pass 0 for conv_control")

    @rule
    def whole_entries(self) -> Problem | None:
        if self.src.element.bits == 16:
            problem = multiple_of(2, "dst_gap", self.dst_gap)
            return problem and problem._replace(kind=faults.UNCONFIRMED)
        return multiple_of(2, "len_burst", self.len_burst, "for 32-bit data") or multiple_of(
            2, "dst_gap", self.dst_gap, "for 32-bit data"
        )


class CopyL12fb(Instruction):
    """Load per-column config words into FB, or ReLU coefficients into its ReLU area.

    It runs on FIX, so it waits for an event from MTE2 to FIX, and a barrier on FIX must stand
    between it and the copies that use the table.
    """

    pipe = Pipe.FIX
    dst: Pointer = pointer(Space.FB, Space.FB_RELU, c_type="void*")
    src: Pointer = pointer(Space.L1, c_type="void*")
    n_burst: int = u16("bursts", high=4095, default=1)
    len_burst: int = u16("64 bytes", low=1)
    src_gap_size: int = u16("unused with one burst", default=0)
    dst_gap_size: int = u16("unused with one burst", default=0)

    def effects(self) -> Generator[Effect]:
        yield copy(64 * self.len_burst, (self.n_burst, 0, 0))

    def matrices(self) -> Matrices:
        run = plain_run(64 * self.len_burst)
        return {"dst": run, "src": run} if self.n_burst == 1 else {}

    @rule
    def one_burst(self) -> Problem | None:
        if self.n_burst <= 1:
            return None
        message = "several bursts to FB are not modelled: the vendor's sources disagree on the gaps"
        return faults.NOT_MODELLED(message, "make one call for each burst")

    @rule
    def whole_entries(self) -> Problem | None:
        if self.dst.space is Space.FB:
            return multiple_of(2, "len_burst", self.len_burst, "for config words")
        return None
