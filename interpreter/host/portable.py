"""The older spelling of all that portable mode hides; include/asc_host/releases.h hides it."""

from ...dialect.diagnostics import Kind, Problem, Severity
from ...dialect.target.quant import OFFSET_MASK, OFFSET_SHIFT, SCALE_MASK, SIGNED_SHIFT

NOT_PORTABLE = Kind("not-portable", Severity.ERROR, "Some CANN release from 9.1.0 lacks a call.")

PREQUANT_WORD = (
    f"(*(const uint32_t*)&scale & {SCALE_MASK:#x}) | "
    f"uint64_t(offset & {OFFSET_MASK:#x}) << {OFFSET_SHIFT} | uint64_t(is_signed) << {SIGNED_SHIFT}"
)

_INCLUDE_ALL = 'include "c_api/asc_simd.h", and pass integers for the enums'
_COPY_OUT = "dst, src, n_size, m_size, dst_stride, src_stride"
_MODES = "clip_relu_pre, unit_flag, quant_pre, relu_pre, channel_split, nz2nd, 0, 0, 0, 0, 0, 0"
_LEAKY_RELU = "write asc_set_l0c2gm_lrelu_alpha(alpha), where alpha is a variable and not const"
_MULTIPLY = "pass (c, a, b, m, k, n, unit_flag, disable_gemv, from_bias, from_zero)"
_BARRIER = "write the call without _sync, and then asc_sync_pipe(PIPE_ALL)"

NEWER_NAMES = {
    "asc_disable_dma_atomic": "write asc_set_atomic_none()",
    "asc_disable_hf32": "write asc_set_fp32_mode()",
    "asc_disable_hif8": "write asc_enable_fp8()",
    "asc_load_dev": "read through the pointer",
    "asc_set_atomic_add_int32": "write asc_set_atomic_add_int()",
    "asc_set_gm2l1_padding": "pad in GM, or with asc_copy_gm2l1_align",
    "asc_set_hf32_round_mode": "write asc_enable_hf32_trans(1) for NEAREST_AWAY, or (0) for EVEN",
    "asc_set_l0c_copy_channel_para": "write asc_set_l0c2gm_channel_para(uint64_t(step) << 48)",
    "asc_set_l0c_copy_config": "write asc_set_l0c2gm_config, with the same arguments",
    "asc_set_l0c_copy_lrelu_alpha": _LEAKY_RELU,
    "asc_set_l0c_copy_nz_para": "write asc_set_l0c2gm_nz2nd, with the same arguments",
    "asc_set_l0c_copy_relu_alpha": "write asc_set_l0c2gm_relu_alpha, with the float's bits",
    "asc_channel_pad_mode": "pass an integer: 0 is none, 1 to 5 expand, and 6 to 8 compact",
    "asc_dual_dst_mode": "pass an integer: 0 is off, 1 splits M, and 2 splits N",
    "asc_hf32_round_mode": "write asc_enable_hf32_trans(1) for NEAREST_AWAY, or (0) for EVEN",
    "asc_load_l2_cache_mode": "pass an integer: 0 to 2 are NORMAL, and 4 to 6 are NOTALLOC",
    "asc_quant_mode": "write QuantMode_t",
    "asc_relu_pre_mode": "pass an integer: 0 is NONE, 1 is NORMAL, 2 is SCALAR, and 3 is VECTOR",
    "asc_store_l2_cache_mode": "pass an integer: 0 to 2 are NORMAL, and 4 is NOTALLOC_CLEAN",
    "asc_unit_flag_mode": "pass an integer: 0 is DISABLE, 2 is ENABLE_KEEP, and 3 is ENABLE_UPDATE",
    "c_api/asc_cube.h": _INCLUDE_ALL,
    "c_api/defs/enum.h": _INCLUDE_ALL,
    "c_api/utils/enum.h": _INCLUDE_ALL,
    "c_api/utils/sys_init.h": _INCLUDE_ALL,
    "c_api/utils/sys_misc.h": _INCLUDE_ALL,
    "c_api/utils/sys_var.h": _INCLUDE_ALL,
}
"""Calls, types and headers that some release lacks altogether."""

NEWER_OVERLOADS = {
    "asc_copy_l0c2gm": f"pass ({_COPY_OUT}, l2_cache, {_MODES}, 0, nz2dn)",
    "asc_copy_l0c2l1": f"pass ({_COPY_OUT}, {_MODES})",
    "asc_copy_l0c2ub": f"pass ({_COPY_OUT}, dual_dst, sub_blockid, {_MODES}, 0, nz2dn)",
    "asc_fill_l1": "fill 16- or 32-bit elements, and pass the four-byte pattern as a uint32_t",
    "asc_mmad": _MULTIPLY,
    "asc_mmad_mx": _MULTIPLY,
    "asc_set_gm2l1_nz_para": "pass one word: uint64_t(matrix_num) | uint64_t(n_stride) << 16 | "
    "uint64_t(c0_stride) << 32 | uint64_t(matrix_stride) << 48",
    "asc_set_l0c2gm_lrelu_alpha": _LEAKY_RELU,
    "asc_set_l0c_copy_prequant": f"pass one word: {PREQUANT_WORD}",
    "asc_copy_gm2ub_align_sync": _BARRIER,
    "asc_copy_gm2ub_sync": _BARRIER,
    "asc_copy_l0c2l1_sync": _BARRIER,
    "asc_copy_l12bt_sync": _BARRIER,
    "asc_copy_l12fb_sync": _BARRIER,
    "asc_copy_ub2gm_align_sync": _BARRIER,
    "asc_copy_ub2gm_sync": _BARRIER,
    "asc_copy_ub2l1_sync": _BARRIER,
    "asc_copy_ub2ub_sync": _BARRIER,
}
"""Calls that every release has, but not in every form."""

_NONE = "there is no older spelling"
_BIAS_ELSEWHERE = f"for a bias at an address other than 0, {_NONE}"
_NOTES = {
    "asc_copy_l0c2l1": f"for DN, and for bfloat16_t, fp8 or hifloat8_t results, {_NONE}",
    "asc_load_dev": f"{_NONE}, and a plain read goes through the cache",
    "asc_mmad": _BIAS_ELSEWHERE,
    "asc_mmad_mx": _BIAS_ELSEWHERE,
    "asc_set_gm2l1_padding": _NONE,
    "asc_set_l0c_copy_prequant": "the scale must be a variable of type float",
}


def newer_than_releases(name: str, *, is_overload: bool) -> Problem | None:
    """The error for `name`, which the compiler missed or found no overload of, if it is newer."""
    fix = (NEWER_OVERLOADS if is_overload else NEWER_NAMES).get(name)
    if fix is None:
        return None
    what = f"{name} with these arguments" if is_overload else name
    return not_in_every_release(what, fix).with_note(_NOTES.get(name, ""))


def not_in_every_release(what: str, fix: str) -> Problem:
    return NOT_PORTABLE(f"{what} is not in every CANN release from 9.1.0", fix)
