"""The copy out of L0C."""

from collections.abc import Generator, Iterable
from enum import IntEnum

from ... import faults
from ...diagnostics import Problem, alternatives
from ..effects import Axis, BlockedMatrix, Effect, Matrices
from ..elements import Element
from ..hardware import BLOCK, L0C_ROW, Pipe, Space, ceil_div
from ..instruction import Api, Implied, Instruction, Spelling, rule
from ..operands import Pointer, captured, choice, flag, integer, pointer, reserved, u16
from ..quant import QuantMode, Relu, Scaling, modes_for
from ..registers import ATOMIC_TYPES, Register
from .common import UnitFlag, disjoint, multiple_of, store_cache, unit_flag
from .copy_out_layout import L0C_COLUMNS, Piece, Step, blocked, convert, row_major
from .copy_out_settings import (
    SetL0cCopyChannelPara,
    SetL0cCopyConfig,
    SetL0cCopyNzPara,
    SetL0cCopyReluAlpha,
    SetPrequant,
)


class DualDst(IntEnum):
    """Send half of the rows, or of the columns, to each vector core's UB."""

    DUAL_DST_DISABLE = 0
    DUAL_DST_SPLIT_M = 1
    DUAL_DST_SPLIT_N = 2


_HEAD = "dst src n_size m_size dst_stride src_stride"
_MODES = "unit_flag_mode quant_pre_mode relu_pre_mode enable_channel_split enable_nz2nd"
_POST = "quant_post relu_post clip_relu_post eltwise_op eltwise_antq_en c0_pad_en"
_TYPED = f"{_MODES} enable_nz2dn enable_clip_relu_pre"
_INTEGER_L1 = f"enable_clip_relu_pre {_MODES} {_POST}"
_INTEGER = f"{_INTEGER_L1} broadcast_en enable_nz2dn"
_PARAMETERS = {
    (Api.TYPED, Space.GM): f"l2_cache_mode {_TYPED}",
    (Api.TYPED, Space.L1): _TYPED,
    (Api.TYPED, Space.UB): f"sub_blockid dual_dst_ctrl {_TYPED}",
    (Api.INTEGER, Space.GM): f"l2_cache_mode {_INTEGER}",
    (Api.INTEGER, Space.L1): _INTEGER_L1,
    (Api.INTEGER, Space.UB): f"dual_dst_ctrl sub_blockid {_INTEGER}",
}


def sign_problem(signed: bool, result: Element) -> Problem | None:
    if signed == (result is Element.INT8):
        return None
    written = Element.INT8 if signed else Element.UINT8
    return faults.SIGN_BIT(
        f"the config word's sign bit asks for {written}, but dst holds {result}",
        f"set signed = {str(not signed).lower()} (bit 46), or make dst {written}",
    )


def atomic_problem(atomic: int, element: Element) -> Problem | None:
    if atomic % 8 == 0 or element is Element.VOID:
        return None
    if atomic not in ATOMIC_TYPES:
        return faults.NOT_MODELLED("atomic max and min are not modelled", "use atomic add")
    if ATOMIC_TYPES[atomic] is element:
        return None
    return faults.MODE_TYPE(
        f"atomic add is on for {ATOMIC_TYPES[atomic]}, but the copy writes {element}",
        "switch on the atomic add of the result's type, or switch it off first",
    )


class CopyL0c(Instruction):
    """Convert `m_size` x `n_size` accumulators and write them to GM, L1 or UB.

    The memory of `dst` picks the C call. The result is in Nz, unless `enable_nz2nd` asks for rows
    or `enable_nz2dn` for columns. `src_stride` is the multiply's `m`, rounded up to 16.
    """

    pipe = Pipe.FIX
    has_layout = True
    reads_tables = True
    dst: Pointer = pointer(Space.GM, Space.L1, Space.UB)
    src: Pointer = pointer(Space.L0C, of=(Element.INT32, Element.F32))
    n_size: int = u16("columns", high=4095)
    m_size: int = u16("rows")
    dst_stride: int = integer(
        "uint32_t",
        1,
        2**32 - 1,
        "elements of `dst`, row to row (ND), column to column (DN) or slab to slab (Nz)",
    )
    src_stride: int = u16("rows of 64 bytes, slab to slab of `src`: the pitch")
    quant_pre_mode: QuantMode = choice(
        QuantMode,
        "uint64_t",
        "asc_quant_mode",
        c_prefix="QuantMode_t::",
        static=True,
        default=QuantMode.NoQuant,
    )
    relu_pre_mode: Relu = choice(
        Relu, "uint8_t", "asc_relu_pre_mode", static=True, default=Relu.NONE
    )
    enable_nz2nd: bool = flag("write row by row", default=False)
    enable_nz2dn: bool = flag("write column by column", default=False)
    enable_channel_split: bool = flag("write Nz in groups of 8 floats", default=False)
    unit_flag_mode: int = unit_flag()
    dual_dst_ctrl: DualDst = choice(
        DualDst, "uint8_t", "asc_dual_dst_mode", static=True, default=DualDst.DUAL_DST_DISABLE
    )
    sub_blockid: int = integer("int8_t", 0, 1, "the vector core whose UB is written", default=0)
    l2_cache_mode: int = store_cache()
    enable_clip_relu_pre: bool = flag("refused: no call sets its limit", default=False)
    quant_post: int = reserved("uint64_t")
    relu_post: int = reserved("uint8_t")
    clip_relu_post: int = reserved("bool")
    eltwise_op: int = reserved("uint8_t")
    eltwise_antq_en: int = reserved("bool")
    c0_pad_en: int = reserved("bool")
    broadcast_en: int = reserved("bool")

    prequant: SetPrequant = captured(
        Register.QUANT_PRE, lambda copy: copy.quant_pre_mode.scaling is Scaling.SCALAR
    )
    batch: SetL0cCopyNzPara = captured(Register.LOOP3_PARA, lambda copy: not copy.is_nz)
    channel: SetL0cCopyChannelPara = captured(Register.CHANNEL_PARA, lambda copy: copy.enable_nz2dn)
    tables: SetL0cCopyConfig = captured(
        Register.FPC, lambda copy: copy.per_column or copy.relu_pre_mode is Relu.VECTOR
    )
    leak: SetL0cCopyReluAlpha = captured(
        Register.RELU_ALPHA, lambda copy: copy.relu_pre_mode is Relu.SCALAR
    )
    atomic: int = captured(Register.ATOMIC, lambda copy: copy.dst.space is Space.GM)
    keep_inf_nan: int = captured(Register.KEEP_INF_NAN, lambda copy: copy.may_saturate)
    keep_fp8_nan: int = captured(Register.KEEP_FP8_NAN, lambda copy: copy.result is Element.E4M3)

    @property
    def result(self) -> Element:
        # The oldest API passes int4 results as void*.
        return Element.INT4 if self.dst.element is Element.VOID else self.dst.element

    @property
    def is_nz(self) -> bool:
        return not (self.enable_nz2nd or self.enable_nz2dn)

    @property
    def per_column(self) -> bool:
        return self.quant_pre_mode.scaling is Scaling.PER_COLUMN

    @property
    def may_saturate(self) -> bool:
        return self.src.element is Element.F32 and self.result.is_float and self.result.bits < 32

    @property
    def nz_width(self) -> int:
        return 8 if self.enable_channel_split else max(L0C_COLUMNS, 8 * BLOCK // self.result.bits)

    @property
    def part_size(self) -> tuple[int, int]:
        """The rows and columns that go to one destination."""
        split = self.dual_dst_ctrl
        rows = self.m_size // 2 if split is DualDst.DUAL_DST_SPLIT_M else self.m_size
        return rows, self.n_size // 2 if split is DualDst.DUAL_DST_SPLIT_N else self.n_size

    @property
    def result_lines(self) -> tuple[int, Axis]:
        """The length and the places of the runs that hold one result matrix, in elements."""
        rows, columns = self.part_size
        if self.is_nz:
            return rows * self.nz_width, (ceil_div(columns, self.nz_width), self.dst_stride)
        run, lines = (columns, rows) if self.enable_nz2nd else (rows, columns)
        return run, (lines, self.dst_stride)

    def effects(self) -> Generator[Effect]:
        rows, columns = self.part_size
        parts = [(self.sub_blockid if self.dst.space is Space.UB else None, 0, 0)]
        if self.dual_dst_ctrl:
            parts = [(0, 0, 0), (1, self.m_size - rows, self.n_size - columns)]
        words_at = 128 * self.tables.quant_pre_addr if self.per_column else None
        alphas_at = 64 * self.tables.relu_pre_addr if self.relu_pre_mode is Relu.VECTOR else None
        for sub_block, row, column in parts:
            for piece in self._pieces(rows, columns):
                slab = (column + piece.column) // L0C_COLUMNS
                src_offset = L0C_ROW * (slab * self.src_stride + row)
                yield convert(piece, self.result.bits, src_offset, sub_block, words_at, alphas_at)

    def _pieces(self, rows: int, columns: int) -> Iterable[Piece]:
        if self.is_nz:
            return blocked(rows, columns, self.nz_width, self.dst_stride, self.src_stride)
        batch = self.batch
        matrices = Step(
            batch.matrix_num, batch.dst_matrix_stride, L0C_ROW * batch.src_nz_matrix_stride
        )
        if self.enable_nz2nd:
            down = Step(rows, self.dst_stride, L0C_ROW)
            return row_major(columns, 1, self.src_stride, matrices, down)
        down = Step(rows, 1, L0C_ROW * self.channel.src_nz_fractal_stride)
        return row_major(columns, self.dst_stride, self.src_stride, matrices, down)

    def matrices(self) -> Matrices:
        source = BlockedMatrix(L0C_ROW * self.src_stride, L0C_ROW, self.m_size, 4 * self.n_size)
        return {"src": source, "dst": self.result_matrix(*self.part_size)}

    def result_matrix(self, rows: int, columns: int) -> BlockedMatrix[int]:
        """Where the first `rows` x `columns` results land."""
        size = self.result.bytes
        if self.is_nz:
            return BlockedMatrix(size(self.dst_stride), size(self.nz_width), rows, size(columns))
        lines, length = (rows, columns) if self.enable_nz2nd else (columns, rows)
        return BlockedMatrix(0, size(self.dst_stride), lines, size(length))

    def pitches(self) -> dict[str, int]:
        pitches = super().pitches()
        if not (self.dst.space is Space.L1 and self.is_nz):
            pitches.pop("dst", None)  # No later call assumes a pitch there.
        return pitches

    def spelling(self, api: Api) -> Spelling | Problem:
        space = self.dst.space
        form = Api.TYPED if api is Api.TYPED else Api.INTEGER
        names = _PARAMETERS[form, space]
        if form is Api.INTEGER and space is Space.L1:
            late_type = self.result in (Element.E4M3, Element.HIF8) or (
                self.quant_pre_mode.scalar_twin is QuantMode.QS322BF16_PRE
            )
            if self.result is Element.INT4:
                names = _PARAMETERS[form, Space.GM]
            elif late_type or vars(self).get("enable_nz2dn", True):
                what = f"{self.quant_pre_mode.name} results" if late_type else "DN"
                message = f"the {api} API cannot write {what} to L1"
                return faults.NOT_MODELLED(message, "compile with --api typed")
            elif api is Api.PORTABLE and self.result is Element.BF16:
                return api.lacks("a copy of bfloat16_t results to L1", Api.INTEGER)
        call = self.spelled(f"asc_copy_l0c2{space.name.lower()}", f"{_HEAD} {names}")
        mode = self.quant_pre_mode
        if api is Api.PORTABLE and mode.scalar_twin is QuantMode.QF322S4_PRE:
            # No release's headers mention these two modes, so their compilers may lack the names.
            number = Implied("quant_pre_mode", f"{mode.value} /* {mode.name} */")
            parameters = [number if each.name == number.name else each for each in call.parameters]
            return call._replace(parameters=parameters)
        return call

    @rule
    def mode_fits_types(self) -> Problem | None:
        mode, pair = self.quant_pre_mode, (self.src.element, self.result)
        if pair in mode.conversions:
            return None
        does = alternatives(f"{source} to {result}" for source, result in mode.conversions)
        fitting = [each.name for each in modes_for(*pair)]
        return faults.MODE_TYPE(
            f"{mode.name} converts {does}, but this copy is from {pair[0]} to {self.dst.element}",
            f"use {alternatives(fitting)}" if fitting else "change dst's type",
            note="" if fitting else "no mode converts between these types",
        )

    @rule
    def sign_fits_result(self) -> Problem | None:
        mode = self.quant_pre_mode
        if mode.uses_sign and (self.src.element, self.result) in mode.conversions:
            return sign_problem(self.prequant.is_signed, self.result)
        return None

    @rule
    def offset_is_used(self) -> Problem | None:
        mode = self.quant_pre_mode
        if mode.uses_offset or (offset := self.prequant.offset_used) == 0:
            return None
        return faults.OFFSET_IGNORED(
            f"{mode.name} ignores the offset {offset}",
            "set it to 0, or fold it into the bias",
            note="only integer results take an offset",
        )

    @rule
    def atomic_fits_result(self) -> Problem | None:
        return atomic_problem(self.atomic, self.result)

    @rule
    def no_clip_relu(self) -> Problem | None:
        if not self.enable_clip_relu_pre:
            return None
        message = "clip ReLU is not modelled: the 950 has no call that sets its limit"
        return faults.NOT_MODELLED(message, "pass false for enable_clip_relu_pre")

    @rule
    def leak_has_a_float_to_scale(self) -> Problem | None:
        if self.result is not Element.INT32 or self.relu_pre_mode <= Relu.NORMAL:
            return None
        message = f"{self.relu_pre_mode.name} ReLU on int32 results is not modelled"
        return faults.NOT_MODELLED(message, "use NORMAL ReLU, or a mode that scales")

    @rule
    def one_layout(self) -> Problem | None:
        if self.enable_nz2nd and self.enable_nz2dn:
            message = "enable_nz2nd and enable_nz2dn are both set"
            return faults.ILLEGAL_OPERANDS(message, "choose one layout")
        return None

    @rule
    def channel_split_is_possible(self) -> Problem | None:
        if not self.enable_channel_split:
            return None
        if self.dst == (Space.GM, Element.F32) and self.is_nz and self.unit_flag_mode == 0:
            return None
        message = "channel split needs a float result in Nz in GM, and no unit flag"
        return faults.ILLEGAL_OPERANDS(message, "pass false for enable_channel_split")

    @rule
    def dual_destination_is_possible(self) -> Problem | None:
        if self.dst.space is not Space.UB and (self.dual_dst_ctrl or self.sub_blockid != 0):
            message = f"dual_dst_ctrl and sub_blockid choose a UB, but dst is in {self.dst.space}"
            return faults.ILLEGAL_OPERANDS(message, "leave them out")
        if not self.dual_dst_ctrl:
            return None
        if self.quant_pre_mode or self.relu_pre_mode or self.enable_nz2dn:
            message = "a copy to both UBs cannot convert, apply ReLU or write DN"
            return faults.ILLEGAL_OPERANDS(message, "make one copy for each sub_blockid")
        if self.dual_dst_ctrl is DualDst.DUAL_DST_SPLIT_M:
            return multiple_of(2, "m_size", self.m_size, "to split M")
        return multiple_of(32, "n_size", self.n_size, "to split N")

    @rule
    def ub_has_a_core(self) -> Problem | None:
        if self.dst.space is not Space.UB:
            return None
        if self.kernel.vector > (1 if self.dual_dst_ctrl else self.sub_blockid):
            return None
        message = f"a {self.kernel.qualifier} kernel lacks the vector core whose UB this writes"
        return faults.WRONG_CORE(message, "make it a __mix__(1, 2) kernel (#ascend.core<mix>)")

    @rule
    def unit_flag_is_possible(self) -> Problem | None:
        if self.unit_flag_mode == UnitFlag.DISABLE or self.channel.src_nz_fractal_stride == 1:
            return None
        message = "a DN copy can use the unit flag only with a row step of 1"
        return faults.ILLEGAL_OPERANDS(message, "use an event from M to FIX")

    @rule
    def length_fits_layout(self) -> Problem | None:
        if self.is_nz:
            step = 16 if self.nz_width == 32 else self.nz_width
            return multiple_of(step, "n_size", self.n_size, f"for {self.result} in Nz")
        name = "n_size" if self.enable_nz2nd else "m_size"
        return self._whole_rows(name, getattr(self, name))

    @rule
    def stride_fits_layout(self) -> Problem | None:
        problem = self._whole_rows("dst_stride", self.dst_stride)
        if problem and self.is_nz and self.dst.space is Space.L1 and self.dst_stride % 2 == 0:
            return problem._replace(kind=faults.UNCONFIRMED)
        return problem

    @rule
    def matrices_start_on_bytes(self) -> Problem | None:
        if self.result is not Element.INT4 or self.batch.matrix_num <= 1:
            return None
        return multiple_of(2, "dst_matrix_stride", self.batch.dst_matrix_stride, "for int4b_t")

    def _whole_rows(self, name: str, elements: int) -> Problem | None:
        step = ceil_div(8 * self.dst.space.alignment, self.result.bits)
        if step == 1:
            return None
        return multiple_of(step, name, elements, f"for {self.result} in {self.dst.space}")

    @rule
    def rows_within_stricter_limits(self) -> Problem | None:
        if self.is_nz or self.m_size <= (limit := 8192 if self.enable_nz2nd else 32767):
            return None
        message = f"m_size is {self.m_size}; some of the vendor's sources stop at {limit}"
        return faults.UNCONFIRMED(message, "split the copy")

    @rule
    def elements_are_disjoint(self) -> Problem | None:
        run, lines = self.result_lines
        return disjoint("dst_stride", run, lines) or disjoint(
            "dst_matrix_stride", run, lines, (self.batch.matrix_num, self.batch.dst_matrix_stride)
        )
