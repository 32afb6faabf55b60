"""The hidden state that one call sets and later calls read."""

from enum import Enum

from .elements import Element


class Register(Enum):
    """A register or a field of CTRL: what it holds, and the instruction that sets it."""

    QUANT_PRE = "the scale", "set_prequant"
    LOOP3_PARA = "the ND and DN geometry", "set_l0c_copy_nz_para"
    CHANNEL_PARA = "the DN row step", "set_l0c_copy_channel_para"
    FPC = "the table addresses", "set_l0c_copy_config"
    RELU_ALPHA = "the ReLU coefficient", "set_l0c_copy_relu_alpha"
    NZ_PARA = "the L1 geometry", "set_gm2l1_nz_para"
    PAD = "the pad element", "set_gm2l1_pad"
    PADDING = "the channel padding", "set_gm2l1_padding"
    LOOP_SIZE = "the load's loop counts", "set_gm2l1_loop_size"
    LOOP1_STRIDE = "the inner loop's strides", "set_gm2l1_loop1_stride"
    LOOP2_STRIDE = "the outer loop's strides", "set_gm2l1_loop2_stride"
    UB_PAD = "the pad element of UB", "set_copy_pad_val"
    GM2UB_LOOP_SIZE = "the loop counts from GM to UB", "set_gm2ub_loop_size"
    GM2UB_LOOP1_STRIDE = "the inner strides from GM to UB", "set_gm2ub_loop1_stride"
    GM2UB_LOOP2_STRIDE = "the outer strides from GM to UB", "set_gm2ub_loop2_stride"
    UB2GM_LOOP_SIZE = "the loop counts from UB to GM", "set_ub2gm_loop_size"
    UB2GM_LOOP1_STRIDE = "the inner strides from UB to GM", "set_ub2gm_loop1_stride"
    UB2GM_LOOP2_STRIDE = "the outer strides from UB to GM", "set_ub2gm_loop2_stride"
    NDIM_STRIDE0 = "the strides of dimension 0", "set_ndim_loop0_stride"
    NDIM_STRIDE1 = "the strides of dimension 1", "set_ndim_loop1_stride"
    NDIM_STRIDE2 = "the strides of dimension 2", "set_ndim_loop2_stride"
    NDIM_STRIDE3 = "the strides of dimension 3", "set_ndim_loop3_stride"
    NDIM_STRIDE4 = "the strides of dimension 4", "set_ndim_loop4_stride"
    NDIM_PAD_COUNT = "the padding of dimensions 1 to 4", "set_ndim_pad_count"
    NDIM_PAD = "the pad element of the ndim copy", "set_ndim_pad_value"
    ATOMIC = "the atomic mode", "disable_dma_atomic"
    HIF8 = "HiF8 mode", "disable_hif8"
    HF32 = "HF32 mode", "disable_hf32"
    HF32_TIES_AWAY = "the HF32 rounding", "set_hf32_round_mode"
    KEEP_INF_NAN = "the saturation bit, CTRL[48]", "set_ctrl"
    KEEP_FP8_NAN = "the fp8 NaN bit, CTRL[50]", "set_ctrl"
    DIRECTION_N = "the multiply direction", "set_mmad_direction_m"

    def __init__(self, holds: str, setter: str) -> None:
        self.holds = holds
        self.setter = setter

    # Enum hashes by name in Python code, which is slow on the machine's hot path.
    __hash__ = object.__hash__


CTRL_FIELDS = {
    Register.ATOMIC: (6, 5),
    Register.HIF8: (45, 1),
    Register.HF32: (46, 1),
    Register.HF32_TIES_AWAY: (47, 1),
    Register.KEEP_INF_NAN: (48, 1),
    Register.KEEP_FP8_NAN: (50, 1),
    Register.DIRECTION_N: (51, 1),
}
"""The first bit and the width of each."""

CTRL_AT_LAUNCH = dict.fromkeys(CTRL_FIELDS, 0) | {Register.KEEP_INF_NAN: 1}
"""Assumed: on the chip, CTRL is as the previous kernel left it."""

_CTRL_OTHER_BITS = 1 << 60 | 1 << 3

ATOMIC_TYPES = {
    1: Element.F32,
    2: Element.F16,
    3: Element.INT16,
    4: Element.INT32,
    5: Element.INT8,
    6: Element.BF16,
}
"""The values of `Register.ATOMIC` that mean "add". Higher bits select max or min."""


def split_ctrl(word: int) -> dict[Register, int]:
    return {
        register: word // (1 << first) % (1 << width)
        for register, (first, width) in CTRL_FIELDS.items()
    }


def join_ctrl(fields: dict[Register, int]) -> int:
    return _CTRL_OTHER_BITS + sum(fields[each] * (1 << CTRL_FIELDS[each][0]) for each in fields)
