# Written by docs/generate.py. Change the instruction's description, then run that.

from typing import Final, Literal, TypeAlias

from xdsl.ir import Operation, SSAValue

from .ops import InstructionOp
from .target.hardware import Pipe
from .target.instructions.common import LoadCache, StoreCache, UnitFlag
from .target.instructions.control import Hf32Rounding
from .target.instructions.copy_out import DualDst
from .target.instructions.loads_to_l1 import ChannelPad
from .target.instructions.sync import LockMode
from .target.quant import QuantMode, Relu

__all__ = [  # noqa: RUF022
    "InitOp",
    "SetCtrlOp",
    "DisableDmaAtomicOp",
    "SetAtomicAddFloatOp",
    "SetAtomicAddFloat16Op",
    "SetAtomicAddInt32Op",
    "SetAtomicAddInt8Op",
    "SetAtomicAddBfloatOp",
    "EnableHif8Op",
    "DisableHif8Op",
    "EnableHf32Op",
    "DisableHf32Op",
    "SetHf32RoundModeOp",
    "SetMmadDirectionMOp",
    "SetMmadDirectionNOp",
    "SetPrequantOp",
    "SetL0cCopyNzParaOp",
    "SetL0cCopyChannelParaOp",
    "SetL0cCopyConfigOp",
    "SetL0cCopyReluAlphaOp",
    "CopyL0cOp",
    "CopyL12l0aOp",
    "CopyL12l0aTransposeOp",
    "CopyL12l0bOp",
    "CopyL12l0bTransposeOp",
    "CopyL12l0bTransOp",
    "CopyL12l0aMxOp",
    "CopyL12l0bMxOp",
    "CopyL12btOp",
    "CopyL12fbOp",
    "SetGm2l1NzParaOp",
    "CopyGm2l1Nd2nzOp",
    "CopyGm2l1Dn2nzOp",
    "SetGm2l1PaddingOp",
    "CopyGm2l1Op",
    "CopyGm2l1FractalsOp",
    "SetGm2l1PadOp",
    "SetGm2l1LoopSizeOp",
    "SetGm2l1Loop1StrideOp",
    "SetGm2l1Loop2StrideOp",
    "CopyGm2l1AlignOp",
    "FillL1Op",
    "MmadOp",
    "MmadMxOp",
    "SetCopyPadValOp",
    "SetGm2ubLoopSizeOp",
    "SetGm2ubLoop1StrideOp",
    "SetGm2ubLoop2StrideOp",
    "SetUb2gmLoopSizeOp",
    "SetUb2gmLoop1StrideOp",
    "SetUb2gmLoop2StrideOp",
    "SetNdimLoop0StrideOp",
    "SetNdimLoop1StrideOp",
    "SetNdimLoop2StrideOp",
    "SetNdimLoop3StrideOp",
    "SetNdimLoop4StrideOp",
    "SetNdimPadCountOp",
    "SetNdimPadValueOp",
    "NdimCopyGm2ubOp",
    "SyncNotifyOp",
    "SyncWaitOp",
    "SyncPipeOp",
    "LockOp",
    "UnlockOp",
    "SyncBlockArriveOp",
    "SyncBlockWaitOp",
    "SyncIntraArriveOp",
    "SyncIntraWaitOp",
    "SyncSubblockArriveOp",
    "SyncSubblockWaitOp",
    "SyncInterArriveOp",
    "SyncInterWaitOp",
    "CopyL12ubOp",
    "CopyUb2l1Op",
    "CopyUb2ubOp",
    "CopyGm2ubOp",
    "CopyGm2ubAlignOp",
    "CopyUb2gmOp",
    "CopyUb2gmAlignOp",
]

_Hf32RoundingName: TypeAlias = Literal[
    "NEAREST_AWAY",
    "NEAREST_EVEN",
]
_QuantModeName: TypeAlias = Literal[
    "NoQuant",
    "F322F16",
    "VQF322HIF8_PRE",
    "QF322HIF8_PRE",
    "VQF322HIF8_PRE_HYBRID",
    "QF322HIF8_PRE_HYBRID",
    "VREQ8",
    "REQ8",
    "VDEQF16",
    "DEQF16",
    "VQF322FP8_PRE",
    "QF322FP8_PRE",
    "VQF322F32_PRE",
    "QF322F32_PRE",
    "F322BF16",
    "VREQ4",
    "REQ4",
    "VQF322B8_PRE",
    "QF322B8_PRE",
    "VQF322S4_PRE",
    "QF322S4_PRE",
    "VQF322F16_PRE",
    "QF322F16_PRE",
    "VQF322BF16_PRE",
    "QF322BF16_PRE",
    "VQS322BF16_PRE",
    "QS322BF16_PRE",
]
_ReluName: TypeAlias = Literal[
    "NONE",
    "NORMAL",
    "SCALAR",
    "VECTOR",
]
_UnitFlagName: TypeAlias = Literal[
    "DISABLE",
    "ENABLE_KEEP",
    "ENABLE_UPDATE",
]
_DualDstName: TypeAlias = Literal[
    "DUAL_DST_DISABLE",
    "DUAL_DST_SPLIT_M",
    "DUAL_DST_SPLIT_N",
]
_StoreCacheName: TypeAlias = Literal[
    "NORMAL_FIRST_VICTIM",
    "NORMAL_LAST_VICTIM",
    "NORMAL_PERSISTENT",
    "NOTALLOC_CLEAN",
]
_LoadCacheName: TypeAlias = Literal[
    "NORMAL_FIRST_VICTIM",
    "NORMAL_LAST_VICTIM",
    "NORMAL_PERSISTENT",
    "NOTALLOC_KEEP",
]
_ChannelPadName: TypeAlias = Literal[
    "NONE",
    "EXPAND_1B",
    "EXPAND_2B",
    "EXPAND_4B",
    "EXPAND_8B",
    "EXPAND_16B",
    "COMPACT_4B",
    "COMPACT_8B",
    "COMPACT_16B",
]
_PipeName: TypeAlias = Literal[
    "S",
    "V",
    "M",
    "MTE1",
    "MTE2",
    "MTE3",
    "ALL",
    "FIX",
]
_LockModeName: TypeAlias = Literal[
    "BLOCK",
    "NON_BLOCK",
]

class InitOp(InstructionOp):
    """Switch off atomics and the multiply's modes. Call it first. It keeps CTRL[48]."""

    def __init__(self) -> None: ...

class SetCtrlOp(InstructionOp):
    """Write all of CTRL. With bit 48 set, results keep inf and NaN; with it clear, they saturate.

    Read the word with `ascend.get_ctrl`, change the bit, and restore the word at the end.
    """

    config: Final[int | SSAValue]
    def __init__(
        self,
        config: int | SSAValue | Operation,
    ) -> None: ...

class DisableDmaAtomicOp(InstructionOp):
    """Make copies to GM overwrite again."""

    def __init__(self) -> None: ...

class SetAtomicAddFloatOp(InstructionOp):
    """Make copies of `float` to GM add to what it holds."""

    def __init__(self) -> None: ...

class SetAtomicAddFloat16Op(InstructionOp):
    """Make copies of `half` to GM add to what it holds."""

    def __init__(self) -> None: ...

class SetAtomicAddInt32Op(InstructionOp):
    """Make copies of `int32_t` to GM add to what it holds."""

    def __init__(self) -> None: ...

class SetAtomicAddInt8Op(InstructionOp):
    """Make copies of `int8_t` to GM add to what it holds."""

    def __init__(self) -> None: ...

class SetAtomicAddBfloatOp(InstructionOp):
    """Make copies of `bfloat16_t` to GM add to what it holds."""

    def __init__(self) -> None: ...

class EnableHif8Op(InstructionOp):
    """Make the multiply read a pair of e4m3 operands as HiF8."""

    def __init__(self) -> None: ...

class DisableHif8Op(InstructionOp):
    """Make the multiply read e4m3 operands as e4m3."""

    def __init__(self) -> None: ...

class EnableHf32Op(InstructionOp):
    """Make the multiply round `float` operands to 10 fraction bits."""

    def __init__(self) -> None: ...

class DisableHf32Op(InstructionOp):
    """Make the multiply use all bits of `float` operands."""

    def __init__(self) -> None: ...

class SetHf32RoundModeOp(InstructionOp):
    """Choose where HF32 ties go."""

    mode: Final[Hf32Rounding]
    def __init__(
        self,
        mode: Hf32Rounding | _Hf32RoundingName,
    ) -> None: ...

class SetMmadDirectionMOp(InstructionOp):
    """Produce result fractals column by column. The values are the same."""

    def __init__(self) -> None: ...

class SetMmadDirectionNOp(InstructionOp):
    """Produce result fractals row by row, the order in which an ND copy reads them."""

    def __init__(self) -> None: ...

class SetPrequantOp(InstructionOp):
    """Set the scale, offset and sign that later copies apply in a scalar mode.

    Give either `scale`, with `offset` and `signed`, or the packed `config` word. The hardware cuts
    the scale to 10 mantissa bits. The offset is 9-bit two's complement.
    """

    scale: Final[float | SSAValue | None]
    offset: Final[int | SSAValue]
    signed: Final[bool | SSAValue]
    config: Final[int | SSAValue | None]
    def __init__(
        self,
        *,
        scale: float | SSAValue | Operation | None = None,
        offset: int | SSAValue | Operation = 0,
        signed: bool | SSAValue | Operation = True,
        config: int | SSAValue | Operation | None = None,
    ) -> None: ...

class SetL0cCopyNzParaOp(InstructionOp):
    """Set how many matrices an ND or DN copy moves. It is needed for one matrix too."""

    matrix_num: Final[int | SSAValue]
    src_nz_matrix_stride: Final[int | SSAValue]
    dst_matrix_stride: Final[int | SSAValue]
    def __init__(
        self,
        *,
        matrix_num: int | SSAValue | Operation = 1,
        src_nz_matrix_stride: int | SSAValue | Operation = 0,
        dst_matrix_stride: int | SSAValue | Operation = 0,
    ) -> None: ...

class SetL0cCopyChannelParaOp(InstructionOp):
    """Set the step between the source rows of a DN copy. A plain transpose takes 1."""

    src_nz_fractal_stride: Final[int | SSAValue]
    def __init__(
        self,
        *,
        src_nz_fractal_stride: int | SSAValue | Operation = 1,
    ) -> None: ...

class SetL0cCopyConfigOp(InstructionOp):
    """Point copies at their per-column tables in FB."""

    relu_pre_addr: Final[int | SSAValue]
    quant_pre_addr: Final[int | SSAValue]
    is_clean_unit_flag: Final[bool | SSAValue]
    def __init__(
        self,
        *,
        relu_pre_addr: int | SSAValue | Operation = 0,
        quant_pre_addr: int | SSAValue | Operation = 0,
        is_clean_unit_flag: bool | SSAValue | Operation = False,
    ) -> None: ...

class SetL0cCopyReluAlphaOp(InstructionOp):
    """Set what replaces the scale for negative accumulators under `SCALAR` ReLU."""

    alpha: Final[float | SSAValue]
    def __init__(
        self,
        *,
        alpha: float | SSAValue | Operation,
    ) -> None: ...

class CopyL0cOp(InstructionOp):
    """Convert `m_size` x `n_size` accumulators and write them to GM, L1 or UB.

    The memory of `dst` picks the C call. The result is in Nz, unless `enable_nz2nd` asks for rows
    or `enable_nz2dn` for columns. `src_stride` is the multiply's `m`, rounded up to 16.
    """

    dst: Final[SSAValue]
    src: Final[SSAValue]
    n_size: Final[int | SSAValue]
    m_size: Final[int | SSAValue]
    dst_stride: Final[int | SSAValue]
    src_stride: Final[int | SSAValue]
    quant_pre_mode: Final[QuantMode]
    relu_pre_mode: Final[Relu]
    enable_nz2nd: Final[bool | SSAValue]
    enable_nz2dn: Final[bool | SSAValue]
    enable_channel_split: Final[bool | SSAValue]
    unit_flag_mode: Final[UnitFlag | SSAValue]
    dual_dst_ctrl: Final[DualDst]
    sub_blockid: Final[int | SSAValue]
    l2_cache_mode: Final[StoreCache | SSAValue]
    enable_clip_relu_pre: Final[bool | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        n_size: int | SSAValue | Operation,
        m_size: int | SSAValue | Operation,
        dst_stride: int | SSAValue | Operation,
        src_stride: int | SSAValue | Operation,
        quant_pre_mode: QuantMode | _QuantModeName = "NoQuant",
        relu_pre_mode: Relu | _ReluName = "NONE",
        enable_nz2nd: bool | SSAValue | Operation = False,
        enable_nz2dn: bool | SSAValue | Operation = False,
        enable_channel_split: bool | SSAValue | Operation = False,
        unit_flag_mode: UnitFlag | _UnitFlagName | SSAValue | Operation = "DISABLE",
        dual_dst_ctrl: DualDst | _DualDstName = "DUAL_DST_DISABLE",
        sub_blockid: int | SSAValue | Operation = 0,
        l2_cache_mode: StoreCache | _StoreCacheName | SSAValue | Operation = "NORMAL_FIRST_VICTIM",
        enable_clip_relu_pre: bool | SSAValue | Operation = False,
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class CopyL12l0aOp(InstructionOp):
    """Load whole fractals of A, stored as [M, K], into L0A."""

    dst: Final[SSAValue]
    src: Final[SSAValue]
    m_start_position: Final[int | SSAValue]
    k_start_position: Final[int | SSAValue]
    m_step: Final[int | SSAValue]
    k_step: Final[int | SSAValue]
    src_stride: Final[int | SSAValue]
    dst_stride: Final[int | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        m_start_position: int | SSAValue | Operation = 0,
        k_start_position: int | SSAValue | Operation = 0,
        m_step: int | SSAValue | Operation,
        k_step: int | SSAValue | Operation,
        src_stride: int | SSAValue | Operation,
        dst_stride: int | SSAValue | Operation,
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class CopyL12l0aTransposeOp(InstructionOp):
    """Load A, stored as [K, M], into L0A."""

    dst: Final[SSAValue]
    src: Final[SSAValue]
    m_start_position: Final[int | SSAValue]
    k_start_position: Final[int | SSAValue]
    m_step: Final[int | SSAValue]
    k_step: Final[int | SSAValue]
    src_stride: Final[int | SSAValue]
    dst_stride: Final[int | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        m_start_position: int | SSAValue | Operation = 0,
        k_start_position: int | SSAValue | Operation = 0,
        m_step: int | SSAValue | Operation,
        k_step: int | SSAValue | Operation,
        src_stride: int | SSAValue | Operation,
        dst_stride: int | SSAValue | Operation,
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class CopyL12l0bOp(InstructionOp):
    """Load whole fractals of B, stored as [N, K], into L0B."""

    dst: Final[SSAValue]
    src: Final[SSAValue]
    m_start_position: Final[int | SSAValue]
    k_start_position: Final[int | SSAValue]
    m_step: Final[int | SSAValue]
    k_step: Final[int | SSAValue]
    src_stride: Final[int | SSAValue]
    dst_stride: Final[int | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        m_start_position: int | SSAValue | Operation = 0,
        k_start_position: int | SSAValue | Operation = 0,
        m_step: int | SSAValue | Operation,
        k_step: int | SSAValue | Operation,
        src_stride: int | SSAValue | Operation,
        dst_stride: int | SSAValue | Operation,
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class CopyL12l0bTransposeOp(InstructionOp):
    """Load B, stored as [K, N], into L0B.

    An 8-bit result has an even number of fractals in each slab, so round the multiply's `n` up
    to 32. For fp4, round it up to 64.
    """

    dst: Final[SSAValue]
    src: Final[SSAValue]
    m_start_position: Final[int | SSAValue]
    k_start_position: Final[int | SSAValue]
    m_step: Final[int | SSAValue]
    k_step: Final[int | SSAValue]
    src_stride: Final[int | SSAValue]
    dst_stride: Final[int | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        m_start_position: int | SSAValue | Operation = 0,
        k_start_position: int | SSAValue | Operation = 0,
        m_step: int | SSAValue | Operation,
        k_step: int | SSAValue | Operation,
        src_stride: int | SSAValue | Operation,
        dst_stride: int | SSAValue | Operation,
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class CopyL12l0bTransOp(InstructionOp):
    """Transpose one square of 16 x 16 elements (8-bit: 32 x 32) in each repeat, into L0B."""

    dst: Final[SSAValue]
    src: Final[SSAValue]
    index_id: Final[int | SSAValue]
    repeat: Final[int | SSAValue]
    src_stride: Final[int | SSAValue]
    dst_gap: Final[int | SSAValue]
    dst_frac_gap: Final[int | SSAValue]
    src_frac_gap: Final[int | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        index_id: int | SSAValue | Operation = 0,
        repeat: int | SSAValue | Operation,
        src_stride: int | SSAValue | Operation,
        dst_gap: int | SSAValue | Operation = 0,
        dst_frac_gap: int | SSAValue | Operation = 0,
        src_frac_gap: int | SSAValue | Operation = 0,
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class CopyL12l0aMxOp(InstructionOp):
    """Load the MX scales of the operand at `dst` into the hidden buffer beside L0A.

    It leaves the operand itself alone. C takes the operand's address divided by 16. `dst_stride`
    must be the multiply's `k / 64`, and `src_stride` the pitch with which L1 was filled.
    """

    dst: Final[SSAValue]
    src: Final[SSAValue]
    x_start_pos: Final[int | SSAValue]
    y_start_pos: Final[int | SSAValue]
    x_step: Final[int | SSAValue]
    y_step: Final[int | SSAValue]
    src_stride: Final[int | SSAValue]
    dst_stride: Final[int | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        x_start_pos: int | SSAValue | Operation = 0,
        y_start_pos: int | SSAValue | Operation = 0,
        x_step: int | SSAValue | Operation,
        y_step: int | SSAValue | Operation,
        src_stride: int | SSAValue | Operation,
        dst_stride: int | SSAValue | Operation,
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class CopyL12l0bMxOp(InstructionOp):
    """Load the MX scales of the operand at `dst` into the hidden buffer beside L0B."""

    dst: Final[SSAValue]
    src: Final[SSAValue]
    x_start_pos: Final[int | SSAValue]
    y_start_pos: Final[int | SSAValue]
    x_step: Final[int | SSAValue]
    y_step: Final[int | SSAValue]
    src_stride: Final[int | SSAValue]
    dst_stride: Final[int | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        x_start_pos: int | SSAValue | Operation = 0,
        y_start_pos: int | SSAValue | Operation = 0,
        x_step: int | SSAValue | Operation,
        y_step: int | SSAValue | Operation,
        src_stride: int | SSAValue | Operation,
        dst_stride: int | SSAValue | Operation,
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class CopyL12btOp(InstructionOp):
    """Load the bias table. 16-bit floats are widened; `half` only with `conv_control = 1`."""

    dst: Final[SSAValue]
    src: Final[SSAValue]
    conv_control: Final[int | SSAValue]
    n_burst: Final[int | SSAValue]
    len_burst: Final[int | SSAValue]
    source_gap: Final[int | SSAValue]
    dst_gap: Final[int | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        conv_control: int | SSAValue | Operation = 0,
        n_burst: int | SSAValue | Operation = 1,
        len_burst: int | SSAValue | Operation,
        source_gap: int | SSAValue | Operation = 0,
        dst_gap: int | SSAValue | Operation = 0,
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class CopyL12fbOp(InstructionOp):
    """Load per-column config words into FB, or ReLU coefficients into its ReLU area.

    It runs on FIX, so it waits for an event from MTE2 to FIX, and a barrier on FIX must stand
    between it and the copies that use the table.
    """

    dst: Final[SSAValue]
    src: Final[SSAValue]
    n_burst: Final[int | SSAValue]
    len_burst: Final[int | SSAValue]
    src_gap_size: Final[int | SSAValue]
    dst_gap_size: Final[int | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        n_burst: int | SSAValue | Operation = 1,
        len_burst: int | SSAValue | Operation,
        src_gap_size: int | SSAValue | Operation = 0,
        dst_gap_size: int | SSAValue | Operation = 0,
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class SetGm2l1NzParaOp(InstructionOp):
    """Set where later `nd2nz` and `dn2nz` loads put rows, slabs and matrices in L1."""

    matrix_num: Final[int | SSAValue]
    dst_nz_n_stride: Final[int | SSAValue]
    dst_nz_c0_stride: Final[int | SSAValue]
    dst_nz_matrix_stride: Final[int | SSAValue]
    def __init__(
        self,
        *,
        matrix_num: int | SSAValue | Operation = 1,
        dst_nz_n_stride: int | SSAValue | Operation = 1,
        dst_nz_c0_stride: int | SSAValue | Operation,
        dst_nz_matrix_stride: int | SSAValue | Operation = 0,
    ) -> None: ...

class CopyGm2l1Nd2nzOp(InstructionOp):
    """Load `n_value` rows of `d_value` elements into Nz. The last slab is filled with zeros.

    fp4 travels as `uint8_t` and MX scales as `half`, so `d_value` counts two of them as one.
    """

    dst: Final[SSAValue]
    src: Final[SSAValue]
    loop1_src_stride: Final[int | SSAValue]
    l2_cache_ctl: Final[LoadCache | SSAValue]
    n_value: Final[int | SSAValue]
    d_value: Final[int | SSAValue]
    loop4_src_stride: Final[int | SSAValue]
    smallc0_en: Final[bool | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        loop1_src_stride: int | SSAValue | Operation,
        l2_cache_ctl: LoadCache | _LoadCacheName | SSAValue | Operation = "NORMAL_FIRST_VICTIM",
        n_value: int | SSAValue | Operation,
        d_value: int | SSAValue | Operation,
        loop4_src_stride: int | SSAValue | Operation = 0,
        smallc0_en: bool | SSAValue | Operation = False,
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class CopyGm2l1Dn2nzOp(InstructionOp):
    """Load `d_value` stored rows of `n_value` elements, transposed, into Nz.

    MX scales travel as `half`, so `n_value` counts pairs.
    """

    dst: Final[SSAValue]
    src: Final[SSAValue]
    loop1_src_stride: Final[int | SSAValue]
    l2_cache_ctl: Final[LoadCache | SSAValue]
    n_value: Final[int | SSAValue]
    d_value: Final[int | SSAValue]
    loop4_src_stride: Final[int | SSAValue]
    smallc0_en: Final[bool | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        loop1_src_stride: int | SSAValue | Operation,
        l2_cache_ctl: LoadCache | _LoadCacheName | SSAValue | Operation = "NORMAL_FIRST_VICTIM",
        n_value: int | SSAValue | Operation,
        d_value: int | SSAValue | Operation,
        loop4_src_stride: int | SSAValue | Operation = 0,
        smallc0_en: bool | SSAValue | Operation = False,
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class SetGm2l1PaddingOp(InstructionOp):
    """Set the pattern with which the expanding modes of `copy_gm2l1` pad."""

    value: Final[int | SSAValue]
    def __init__(
        self,
        *,
        value: int | SSAValue | Operation,
    ) -> None: ...

class CopyGm2l1Op(InstructionOp):
    """Load bursts of whole 32-byte blocks."""

    dst: Final[SSAValue]
    src: Final[SSAValue]
    n_burst: Final[int | SSAValue]
    len_burst: Final[int | SSAValue]
    pad_func_mode: Final[ChannelPad]
    src_stride: Final[int | SSAValue]
    dst_stride: Final[int | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        n_burst: int | SSAValue | Operation = 1,
        len_burst: int | SSAValue | Operation,
        pad_func_mode: ChannelPad | _ChannelPadName = "NONE",
        src_stride: int | SSAValue | Operation = 0,
        dst_stride: int | SSAValue | Operation = 0,
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class CopyGm2l1FractalsOp(InstructionOp):
    """Load fractals of one slab of a matrix that is already Nz in GM: the 2D `asc_copy_gm2l1`."""

    dst: Final[SSAValue]
    src: Final[SSAValue]
    m_start_position: Final[int | SSAValue]
    k_start_position: Final[int | SSAValue]
    dst_stride: Final[int | SSAValue]
    m_step: Final[int | SSAValue]
    k_step: Final[int | SSAValue]
    l2_cache_ctl: Final[LoadCache | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        m_start_position: int | SSAValue | Operation = 0,
        k_start_position: int | SSAValue | Operation = 0,
        dst_stride: int | SSAValue | Operation = 0,
        m_step: int | SSAValue | Operation,
        k_step: int | SSAValue | Operation = 1,
        l2_cache_ctl: LoadCache | _LoadCacheName | SSAValue | Operation = "NORMAL_FIRST_VICTIM",
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class SetGm2l1PadOp(InstructionOp):
    """Set the element with which `copy_gm2l1_align` pads."""

    pad_val: Final[int | SSAValue]
    def __init__(
        self,
        *,
        pad_val: int | SSAValue | Operation,
    ) -> None: ...

class SetGm2l1LoopSizeOp(InstructionOp):
    """Set the counts of the two loops around `copy_gm2l1_align`. Restore (1, 1) after use."""

    loop1_size: Final[int | SSAValue]
    loop2_size: Final[int | SSAValue]
    def __init__(
        self,
        *,
        loop1_size: int | SSAValue | Operation = 1,
        loop2_size: int | SSAValue | Operation = 1,
    ) -> None: ...

class SetGm2l1Loop1StrideOp(InstructionOp):
    """Set the strides of the inner loop around `copy_gm2l1_align`."""

    src_stride: Final[int | SSAValue]
    dst_stride: Final[int | SSAValue]
    def __init__(
        self,
        *,
        src_stride: int | SSAValue | Operation,
        dst_stride: int | SSAValue | Operation,
    ) -> None: ...

class SetGm2l1Loop2StrideOp(InstructionOp):
    """Set the strides of the outer loop around `copy_gm2l1_align`."""

    src_stride: Final[int | SSAValue]
    dst_stride: Final[int | SSAValue]
    def __init__(
        self,
        *,
        src_stride: int | SSAValue | Operation,
        dst_stride: int | SSAValue | Operation,
    ) -> None: ...

class CopyGm2l1AlignOp(InstructionOp):
    """Load bursts of any length, and pad each to 32 bytes.

    Bursts that lie back to back in L1 are padded once, at the end. Unless the register is
    selected, the pad element is the burst's first element, not zero.
    """

    dst: Final[SSAValue]
    src: Final[SSAValue]
    n_burst: Final[int | SSAValue]
    len_burst: Final[int | SSAValue]
    left_padding_count: Final[int | SSAValue]
    right_padding_count: Final[int | SSAValue]
    data_select_bit: Final[bool | SSAValue]
    l2_cache_ctl: Final[LoadCache | SSAValue]
    burst_src_stride: Final[int | SSAValue]
    burst_dst_stride: Final[int | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        n_burst: int | SSAValue | Operation = 1,
        len_burst: int | SSAValue | Operation,
        left_padding_count: int | SSAValue | Operation = 0,
        right_padding_count: int | SSAValue | Operation = 0,
        data_select_bit: bool | SSAValue | Operation = False,
        l2_cache_ctl: LoadCache | _LoadCacheName | SSAValue | Operation = "NORMAL_FIRST_VICTIM",
        burst_src_stride: int | SSAValue | Operation = 0,
        burst_dst_stride: int | SSAValue | Operation,
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class FillL1Op(InstructionOp):
    """Fill runs of L1 with a four-byte pattern. C takes the last three operands as one union."""

    dst: Final[SSAValue]
    value: Final[int | SSAValue]
    repeat: Final[int | SSAValue]
    blk_num: Final[int | SSAValue]
    dst_gap: Final[int | SSAValue]
    dst_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        *,
        value: int | SSAValue | Operation,
        repeat: int | SSAValue | Operation = 1,
        blk_num: int | SSAValue | Operation,
        dst_gap: int | SSAValue | Operation = 0,
        dst_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class MmadOp(InstructionOp):
    """Multiply `m` x `k` in L0A by `k` x `n` in L0B into L0C.

    There are no strides: the pitches are `m` and `n`, rounded up to 16. The sum starts from zero
    with `c_matrix_init_val`, else from the bias table with `c_matrix_source`, else from L0C.
    """

    c_matrix: Final[SSAValue]
    a_matrix: Final[SSAValue]
    b_matrix: Final[SSAValue]
    m: Final[int | SSAValue]
    k: Final[int | SSAValue]
    n: Final[int | SSAValue]
    unit_flag_mode: Final[UnitFlag | SSAValue]
    disable_gemv: Final[bool | SSAValue]
    c_matrix_source: Final[bool | SSAValue]
    c_matrix_init_val: Final[bool | SSAValue]
    bias: Final[int | SSAValue]
    c_matrix_offset: Final[int | SSAValue]
    a_matrix_offset: Final[int | SSAValue]
    b_matrix_offset: Final[int | SSAValue]
    def __init__(
        self,
        c_matrix: SSAValue | Operation,
        a_matrix: SSAValue | Operation,
        b_matrix: SSAValue | Operation,
        *,
        m: int | SSAValue | Operation,
        k: int | SSAValue | Operation,
        n: int | SSAValue | Operation,
        unit_flag_mode: UnitFlag | _UnitFlagName | SSAValue | Operation = "DISABLE",
        disable_gemv: bool | SSAValue | Operation = True,
        c_matrix_source: bool | SSAValue | Operation = False,
        c_matrix_init_val: bool | SSAValue | Operation = False,
        bias: int | SSAValue | Operation = 0,
        c_matrix_offset: int | SSAValue | Operation = 0,
        a_matrix_offset: int | SSAValue | Operation = 0,
        b_matrix_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class MmadMxOp(InstructionOp):
    """Multiply as `mmad` does, with a scale for each 32 elements along K of A and of B.

    The scales are those that `copy_l12l0a_mx` and `copy_l12l0b_mx` loaded for the two pointers.
    `k` is a multiple of 64, and padding takes part, so it must be zero. fp8 operands are aligned to
    1024 bytes.
    """

    c_matrix: Final[SSAValue]
    a_matrix: Final[SSAValue]
    b_matrix: Final[SSAValue]
    m: Final[int | SSAValue]
    k: Final[int | SSAValue]
    n: Final[int | SSAValue]
    unit_flag_mode: Final[UnitFlag | SSAValue]
    disable_gemv: Final[bool | SSAValue]
    c_matrix_source: Final[bool | SSAValue]
    c_matrix_init_val: Final[bool | SSAValue]
    bias: Final[int | SSAValue]
    c_matrix_offset: Final[int | SSAValue]
    a_matrix_offset: Final[int | SSAValue]
    b_matrix_offset: Final[int | SSAValue]
    def __init__(
        self,
        c_matrix: SSAValue | Operation,
        a_matrix: SSAValue | Operation,
        b_matrix: SSAValue | Operation,
        *,
        m: int | SSAValue | Operation,
        k: int | SSAValue | Operation,
        n: int | SSAValue | Operation,
        unit_flag_mode: UnitFlag | _UnitFlagName | SSAValue | Operation = "DISABLE",
        disable_gemv: bool | SSAValue | Operation = True,
        c_matrix_source: bool | SSAValue | Operation = False,
        c_matrix_init_val: bool | SSAValue | Operation = False,
        bias: int | SSAValue | Operation = 0,
        c_matrix_offset: int | SSAValue | Operation = 0,
        a_matrix_offset: int | SSAValue | Operation = 0,
        b_matrix_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class SetCopyPadValOp(InstructionOp):
    """Set the element with which `copy_gm2ub_align` pads."""

    pad_value: Final[int | SSAValue]
    def __init__(
        self,
        *,
        pad_value: int | SSAValue | Operation,
    ) -> None: ...

class SetGm2ubLoopSizeOp(InstructionOp):
    """Set the counts of the two loops around copies from GM to UB. Restore (1, 1) after use."""

    loop1_size: Final[int | SSAValue]
    loop2_size: Final[int | SSAValue]
    def __init__(
        self,
        *,
        loop1_size: int | SSAValue | Operation = 1,
        loop2_size: int | SSAValue | Operation = 1,
    ) -> None: ...

class SetGm2ubLoop1StrideOp(InstructionOp):
    """Set the strides of the inner loop around copies from GM to UB."""

    src_stride: Final[int | SSAValue]
    dst_stride: Final[int | SSAValue]
    def __init__(
        self,
        *,
        src_stride: int | SSAValue | Operation,
        dst_stride: int | SSAValue | Operation,
    ) -> None: ...

class SetGm2ubLoop2StrideOp(InstructionOp):
    """Set the strides of the outer loop around copies from GM to UB."""

    src_stride: Final[int | SSAValue]
    dst_stride: Final[int | SSAValue]
    def __init__(
        self,
        *,
        src_stride: int | SSAValue | Operation,
        dst_stride: int | SSAValue | Operation,
    ) -> None: ...

class SetUb2gmLoopSizeOp(InstructionOp):
    """Set the counts of the two loops around copies from UB to GM. Restore (1, 1) after use."""

    loop1_size: Final[int | SSAValue]
    loop2_size: Final[int | SSAValue]
    def __init__(
        self,
        *,
        loop1_size: int | SSAValue | Operation = 1,
        loop2_size: int | SSAValue | Operation = 1,
    ) -> None: ...

class SetUb2gmLoop1StrideOp(InstructionOp):
    """Set the strides of the inner loop around copies from UB to GM."""

    src_stride: Final[int | SSAValue]
    dst_stride: Final[int | SSAValue]
    def __init__(
        self,
        *,
        src_stride: int | SSAValue | Operation,
        dst_stride: int | SSAValue | Operation,
    ) -> None: ...

class SetUb2gmLoop2StrideOp(InstructionOp):
    """Set the strides of the outer loop around copies from UB to GM."""

    src_stride: Final[int | SSAValue]
    dst_stride: Final[int | SSAValue]
    def __init__(
        self,
        *,
        src_stride: int | SSAValue | Operation,
        dst_stride: int | SSAValue | Operation,
    ) -> None: ...

class SetNdimLoop0StrideOp(InstructionOp):
    """Set the strides of dimension 0, the innermost, of `ndim_copy_gm2ub`."""

    dst_stride: Final[int | SSAValue]
    src_stride: Final[int | SSAValue]
    def __init__(
        self,
        *,
        dst_stride: int | SSAValue | Operation,
        src_stride: int | SSAValue | Operation,
    ) -> None: ...

class SetNdimLoop1StrideOp(InstructionOp):
    """Set the strides of dimension 1 of `ndim_copy_gm2ub`."""

    dst_stride: Final[int | SSAValue]
    src_stride: Final[int | SSAValue]
    def __init__(
        self,
        *,
        dst_stride: int | SSAValue | Operation,
        src_stride: int | SSAValue | Operation,
    ) -> None: ...

class SetNdimLoop2StrideOp(InstructionOp):
    """Set the strides of dimension 2 of `ndim_copy_gm2ub`."""

    dst_stride: Final[int | SSAValue]
    src_stride: Final[int | SSAValue]
    def __init__(
        self,
        *,
        dst_stride: int | SSAValue | Operation,
        src_stride: int | SSAValue | Operation,
    ) -> None: ...

class SetNdimLoop3StrideOp(InstructionOp):
    """Set the strides of dimension 3 of `ndim_copy_gm2ub`."""

    dst_stride: Final[int | SSAValue]
    src_stride: Final[int | SSAValue]
    def __init__(
        self,
        *,
        dst_stride: int | SSAValue | Operation,
        src_stride: int | SSAValue | Operation,
    ) -> None: ...

class SetNdimLoop4StrideOp(InstructionOp):
    """Set the strides of dimension 4 of `ndim_copy_gm2ub`."""

    dst_stride: Final[int | SSAValue]
    src_stride: Final[int | SSAValue]
    def __init__(
        self,
        *,
        dst_stride: int | SSAValue | Operation,
        src_stride: int | SSAValue | Operation,
    ) -> None: ...

class SetNdimPadCountOp(InstructionOp):
    """Set the left and right padding of dimensions 1 to 4. C takes the counts as one union."""

    loop1_lp_count: Final[int | SSAValue]
    loop1_rp_count: Final[int | SSAValue]
    loop2_lp_count: Final[int | SSAValue]
    loop2_rp_count: Final[int | SSAValue]
    loop3_lp_count: Final[int | SSAValue]
    loop3_rp_count: Final[int | SSAValue]
    loop4_lp_count: Final[int | SSAValue]
    loop4_rp_count: Final[int | SSAValue]
    def __init__(
        self,
        *,
        loop1_lp_count: int | SSAValue | Operation = 0,
        loop1_rp_count: int | SSAValue | Operation = 0,
        loop2_lp_count: int | SSAValue | Operation = 0,
        loop2_rp_count: int | SSAValue | Operation = 0,
        loop3_lp_count: int | SSAValue | Operation = 0,
        loop3_rp_count: int | SSAValue | Operation = 0,
        loop4_lp_count: int | SSAValue | Operation = 0,
        loop4_rp_count: int | SSAValue | Operation = 0,
    ) -> None: ...

class SetNdimPadValueOp(InstructionOp):
    """Set the element with which `ndim_copy_gm2ub` pads under `padding_mode`."""

    pad_value: Final[int | SSAValue]
    def __init__(
        self,
        *,
        pad_value: int | SSAValue | Operation,
    ) -> None: ...

class NdimCopyGm2ubOp(InstructionOp):
    """Load elements along five strided dimensions: a slice, a transpose or a broadcast.

    Each dimension may be padded on both sides, with a constant or with its nearest element.
    """

    dst: Final[SSAValue]
    src: Final[SSAValue]
    loop0_size: Final[int | SSAValue]
    loop1_size: Final[int | SSAValue]
    loop2_size: Final[int | SSAValue]
    loop3_size: Final[int | SSAValue]
    loop4_size: Final[int | SSAValue]
    loop0_lp_count: Final[int | SSAValue]
    loop0_rp_count: Final[int | SSAValue]
    padding_mode: Final[bool | SSAValue]
    l2_cache_mode: Final[LoadCache | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        loop0_size: int | SSAValue | Operation = 1,
        loop1_size: int | SSAValue | Operation = 1,
        loop2_size: int | SSAValue | Operation = 1,
        loop3_size: int | SSAValue | Operation = 1,
        loop4_size: int | SSAValue | Operation = 1,
        loop0_lp_count: int | SSAValue | Operation = 0,
        loop0_rp_count: int | SSAValue | Operation = 0,
        padding_mode: bool | SSAValue | Operation = False,
        l2_cache_mode: LoadCache | _LoadCacheName | SSAValue | Operation = "NORMAL_FIRST_VICTIM",
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class SyncNotifyOp(InstructionOp):
    """Set an event once all earlier work on `producer` has finished."""

    producer: Final[Pipe]
    consumer: Final[Pipe]
    id: Final[int | SSAValue]
    def __init__(
        self,
        producer: Pipe | _PipeName,
        consumer: Pipe | _PipeName,
        id: int | SSAValue | Operation,
    ) -> None: ...

class SyncWaitOp(InstructionOp):
    """Hold later work on `consumer` until the event is set, then clear it."""

    producer: Final[Pipe]
    consumer: Final[Pipe]
    id: Final[int | SSAValue]
    def __init__(
        self,
        producer: Pipe | _PipeName,
        consumer: Pipe | _PipeName,
        id: int | SSAValue | Operation,
    ) -> None: ...

class SyncPipeOp(InstructionOp):
    """Make later work on a pipe wait until its earlier work has finished. `ALL` joins all pipes."""

    on: Final[Pipe]
    def __init__(
        self,
        on: Pipe | _PipeName,
    ) -> None: ...

class LockOp(InstructionOp):
    """Hold a pipe until every earlier unlock of the id, on other pipes, has completed."""

    on: Final[Pipe]
    mutex_id: Final[int | SSAValue]
    mode: Final[LockMode]
    def __init__(
        self,
        on: Pipe | _PipeName,
        mutex_id: int | SSAValue | Operation,
        *,
        mode: LockMode | _LockModeName = "BLOCK",
    ) -> None: ...

class UnlockOp(InstructionOp):
    """Release the id once all earlier work on the pipe has finished."""

    on: Final[Pipe]
    mutex_id: Final[int | SSAValue]
    mode: Final[LockMode]
    def __init__(
        self,
        on: Pipe | _PipeName,
        mutex_id: int | SSAValue | Operation,
        *,
        mode: LockMode | _LockModeName = "BLOCK",
    ) -> None: ...

class SyncBlockArriveOp(InstructionOp):
    """Signal from the cube core to both vector cores, or from both of those to the cube core."""

    on: Final[Pipe]
    flag_id: Final[int | SSAValue]
    def __init__(
        self,
        on: Pipe | _PipeName,
        flag_id: int | SSAValue | Operation,
    ) -> None: ...

class SyncBlockWaitOp(InstructionOp):
    """Hold a pipe until the other kind of core has made a `sync_block_arrive`."""

    on: Final[Pipe]
    flag_id: Final[int | SSAValue]
    def __init__(
        self,
        on: Pipe | _PipeName,
        flag_id: int | SSAValue | Operation,
    ) -> None: ...

class SyncIntraArriveOp(InstructionOp):
    """Signal between the cube core and one vector core. The cube adds 16 for vector core 1."""

    on: Final[Pipe]
    flag_id: Final[int | SSAValue]
    def __init__(
        self,
        on: Pipe | _PipeName,
        flag_id: int | SSAValue | Operation,
    ) -> None: ...

class SyncIntraWaitOp(InstructionOp):
    """Hold a pipe until the other core has made a `sync_intra_arrive`."""

    on: Final[Pipe]
    flag_id: Final[int | SSAValue]
    def __init__(
        self,
        on: Pipe | _PipeName,
        flag_id: int | SSAValue | Operation,
    ) -> None: ...

class SyncSubblockArriveOp(InstructionOp):
    """Arrive at a barrier of the block's two vector cores."""

    on: Final[Pipe]
    flag_id: Final[int | SSAValue]
    def __init__(
        self,
        on: Pipe | _PipeName,
        flag_id: int | SSAValue | Operation,
    ) -> None: ...

class SyncSubblockWaitOp(InstructionOp):
    """Hold a pipe until both vector cores of the block have arrived."""

    on: Final[Pipe]
    flag_id: Final[int | SSAValue]
    def __init__(
        self,
        on: Pipe | _PipeName,
        flag_id: int | SSAValue | Operation,
    ) -> None: ...

class SyncInterArriveOp(InstructionOp):
    """Arrive at a barrier of all cores of this kind, in all blocks."""

    on: Final[Pipe]
    flag_id: Final[int | SSAValue]
    def __init__(
        self,
        on: Pipe | _PipeName,
        flag_id: int | SSAValue | Operation,
    ) -> None: ...

class SyncInterWaitOp(InstructionOp):
    """Hold a pipe until all cores of this kind have arrived."""

    on: Final[Pipe]
    flag_id: Final[int | SSAValue]
    def __init__(
        self,
        on: Pipe | _PipeName,
        flag_id: int | SSAValue | Operation,
    ) -> None: ...

class CopyL12ubOp(InstructionOp):
    """Copy bursts of whole blocks from L1 to the UB of one vector core."""

    dst: Final[SSAValue]
    src: Final[SSAValue]
    burst_count: Final[int | SSAValue]
    burst_len: Final[int | SSAValue]
    src_gap: Final[int | SSAValue]
    dst_gap: Final[int | SSAValue]
    sub_blockid: Final[int | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        burst_count: int | SSAValue | Operation = 1,
        burst_len: int | SSAValue | Operation,
        src_gap: int | SSAValue | Operation = 0,
        dst_gap: int | SSAValue | Operation = 0,
        sub_blockid: int | SSAValue | Operation = 0,
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class CopyUb2l1Op(InstructionOp):
    """Copy bursts of whole blocks from UB to the L1 that both vector cores share."""

    dst: Final[SSAValue]
    src: Final[SSAValue]
    burst_count: Final[int | SSAValue]
    burst_len: Final[int | SSAValue]
    src_gap: Final[int | SSAValue]
    dst_gap: Final[int | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        burst_count: int | SSAValue | Operation = 1,
        burst_len: int | SSAValue | Operation,
        src_gap: int | SSAValue | Operation = 0,
        dst_gap: int | SSAValue | Operation = 0,
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class CopyUb2ubOp(InstructionOp):
    """Copy bursts of whole blocks inside UB, to bytes that the copy does not read."""

    dst: Final[SSAValue]
    src: Final[SSAValue]
    burst_count: Final[int | SSAValue]
    burst_len: Final[int | SSAValue]
    src_gap: Final[int | SSAValue]
    dst_gap: Final[int | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        burst_count: int | SSAValue | Operation = 1,
        burst_len: int | SSAValue | Operation,
        src_gap: int | SSAValue | Operation = 0,
        dst_gap: int | SSAValue | Operation = 0,
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class CopyGm2ubOp(InstructionOp):
    """Load bursts of bytes into UB. Up to the next 32 bytes, UB becomes undefined."""

    dst: Final[SSAValue]
    src: Final[SSAValue]
    burst_count: Final[int | SSAValue]
    burst_len: Final[int | SSAValue]
    src_stride: Final[int | SSAValue]
    dst_stride: Final[int | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        burst_count: int | SSAValue | Operation = 1,
        burst_len: int | SSAValue | Operation,
        src_stride: int | SSAValue | Operation = 0,
        dst_stride: int | SSAValue | Operation = 0,
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class CopyGm2ubAlignOp(InstructionOp):
    """`copy_gm2ub` with wider fields, which pads each burst to 32 bytes.

    The pad element is the burst's first, unless the register is selected or a margin is asked for.
    """

    dst: Final[SSAValue]
    src: Final[SSAValue]
    burst_count: Final[int | SSAValue]
    burst_len: Final[int | SSAValue]
    src_stride: Final[int | SSAValue]
    dst_stride: Final[int | SSAValue]
    left_padding_num: Final[int | SSAValue]
    right_padding_num: Final[int | SSAValue]
    enable_constant_pad: Final[bool | SSAValue]
    l2_cache_mode: Final[LoadCache | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        burst_count: int | SSAValue | Operation = 1,
        burst_len: int | SSAValue | Operation,
        src_stride: int | SSAValue | Operation = 0,
        dst_stride: int | SSAValue | Operation = 0,
        left_padding_num: int | SSAValue | Operation = 0,
        right_padding_num: int | SSAValue | Operation = 0,
        enable_constant_pad: bool | SSAValue | Operation = False,
        l2_cache_mode: LoadCache | _LoadCacheName | SSAValue | Operation = "NORMAL_FIRST_VICTIM",
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class CopyUb2gmOp(InstructionOp):
    """Store bursts of bytes from UB, exact to the byte."""

    dst: Final[SSAValue]
    src: Final[SSAValue]
    burst_count: Final[int | SSAValue]
    burst_len: Final[int | SSAValue]
    src_stride: Final[int | SSAValue]
    dst_stride: Final[int | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        burst_count: int | SSAValue | Operation = 1,
        burst_len: int | SSAValue | Operation,
        src_stride: int | SSAValue | Operation = 0,
        dst_stride: int | SSAValue | Operation = 0,
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...

class CopyUb2gmAlignOp(InstructionOp):
    """`copy_ub2gm` with wider fields."""

    dst: Final[SSAValue]
    src: Final[SSAValue]
    burst_count: Final[int | SSAValue]
    burst_len: Final[int | SSAValue]
    src_stride: Final[int | SSAValue]
    dst_stride: Final[int | SSAValue]
    l2_cache_mode: Final[StoreCache | SSAValue]
    dst_offset: Final[int | SSAValue]
    src_offset: Final[int | SSAValue]
    def __init__(
        self,
        dst: SSAValue | Operation,
        src: SSAValue | Operation,
        *,
        burst_count: int | SSAValue | Operation = 1,
        burst_len: int | SSAValue | Operation,
        src_stride: int | SSAValue | Operation = 0,
        dst_stride: int | SSAValue | Operation = 0,
        l2_cache_mode: StoreCache | _StoreCacheName | SSAValue | Operation = "NORMAL_FIRST_VICTIM",
        dst_offset: int | SSAValue | Operation = 0,
        src_offset: int | SSAValue | Operation = 0,
    ) -> None: ...
