// The copy out of L0C, and its registers.
#pragma once

#include "operands.h"

// The forms of the copy differ in order, but their parameters have the same names.
#define ASC_HOST_SHARED \
    {"dst", dst}, {"src", src}, {"n_size", n_size}, {"m_size", m_size}, \
    {"dst_stride", dst_stride}, {"src_stride", src_stride}, {"unit_flag_mode", unit_flag_mode}, \
    {"quant_pre_mode", quant_pre_mode}, {"relu_pre_mode", relu_pre_mode}, \
    {"enable_channel_split", enable_channel_split}, {"enable_nz2nd", enable_nz2nd}, \
    {"enable_clip_relu_pre", enable_clip_relu_pre}
#define ASC_HOST_RESERVED \
    {"quant_post", quant_post}, {"relu_post", relu_post}, {"clip_relu_post", clip_relu_post}, \
    {"eltwise_op", eltwise_op}, {"eltwise_antq_en", eltwise_antq_en}, {"c0_pad_en", c0_pad_en}

namespace asc_host::newer {

template <class Scale>
void asc_set_l0c_copy_prequant(Scale given_scale, Word given_offset, bool is_signed, ASC_HOST_SITE) {
    const float scale = given_scale;
    Int offset = given_offset.value;
    // A whole float is a sound offset, unless an integer scale shows that the two are swapped.
    if (given_offset.from_real && (given_offset.real != offset || std::is_integral_v<Scale>)) {
        ask(at, "offset_is_real", {{"number", given_offset.real}});
    }
    // The vendor's parameter is a uint16_t, so a negative offset arrives as its 9 or 16 bits.
    if (offset >= 256 && offset < 512) offset -= 512;
    if (offset >= 65536 - 256 && offset < 65536) offset -= 65536;
    issue(at, "set_prequant", {{"scale", scale}, {"offset", offset}, {"signed", is_signed}});
}

inline void asc_set_l0c_copy_nz_para(
    Int matrix_num, Int src_nz_matrix_stride, Int dst_matrix_stride, ASC_HOST_SITE) {
    issue(at, "set_l0c_copy_nz_para", {
        {"matrix_num", matrix_num}, {"src_nz_matrix_stride", src_nz_matrix_stride},
        {"dst_matrix_stride", dst_matrix_stride}});
}

inline void asc_set_l0c_copy_channel_para(Int src_nz_fractal_stride, ASC_HOST_SITE) {
    issue(at, "set_l0c_copy_channel_para", {{"src_nz_fractal_stride", src_nz_fractal_stride}});
}

inline void asc_set_l0c_copy_config(
    Int relu_pre_addr, Int quant_pre_addr, bool is_clean_unit_flag, ASC_HOST_SITE) {
    issue(at, "set_l0c_copy_config", {
        {"relu_pre_addr", relu_pre_addr}, {"quant_pre_addr", quant_pre_addr},
        {"is_clean_unit_flag", is_clean_unit_flag}});
}

inline void asc_set_l0c_copy_relu_alpha(float alpha, ASC_HOST_SITE) {
    issue(at, "set_l0c_copy_relu_alpha", {{"alpha", alpha}});
}

inline void asc_set_l0c_copy_lrelu_alpha(float alpha, ASC_HOST_SITE) {
    asc_set_l0c_copy_relu_alpha(alpha, at);
}

inline void asc_set_l0c2gm_lrelu_alpha(const float& alpha, ASC_HOST_SITE) {
    asc_set_l0c_copy_relu_alpha(alpha, at);
}

inline void asc_copy_l0c2gm(
    Gm dst, L0c src, Int n_size, Int m_size, Int dst_stride, Int src_stride,
    asc_store_l2_cache_mode l2_cache_mode, asc_unit_flag_mode unit_flag_mode,
    asc_quant_mode quant_pre_mode, asc_relu_pre_mode relu_pre_mode, bool enable_channel_split,
    bool enable_nz2nd, bool enable_nz2dn, bool enable_clip_relu_pre, ASC_HOST_SITE) {
    issue(at, "copy_l0c", {
        ASC_HOST_SHARED, {"l2_cache_mode", l2_cache_mode}, {"enable_nz2dn", enable_nz2dn}});
}

inline void asc_copy_l0c2l1(
    L1 dst, L0c src, Int n_size, Int m_size, Int dst_stride, Int src_stride,
    asc_unit_flag_mode unit_flag_mode, asc_quant_mode quant_pre_mode,
    asc_relu_pre_mode relu_pre_mode, bool enable_channel_split, bool enable_nz2nd,
    bool enable_nz2dn, bool enable_clip_relu_pre, ASC_HOST_SITE) {
    issue(at, "copy_l0c", {ASC_HOST_SHARED, {"enable_nz2dn", enable_nz2dn}});
}

inline void asc_copy_l0c2ub(
    Ub dst, L0c src, Int n_size, Int m_size, Int dst_stride, Int src_stride, Int sub_blockid,
    asc_dual_dst_mode dual_dst_ctrl, asc_unit_flag_mode unit_flag_mode,
    asc_quant_mode quant_pre_mode, asc_relu_pre_mode relu_pre_mode, bool enable_channel_split,
    bool enable_nz2nd, bool enable_nz2dn, bool enable_clip_relu_pre, ASC_HOST_SITE) {
    issue(at, "copy_l0c", {
        ASC_HOST_SHARED, {"sub_blockid", sub_blockid}, {"dual_dst_ctrl", dual_dst_ctrl},
        {"enable_nz2dn", enable_nz2dn}});
}

}  // namespace asc_host::newer

namespace asc_host::api {

inline void asc_set_l0c_copy_prequant(Word config, ASC_HOST_SITE) {
    issue(at, "set_prequant", {{"config", config.bits(at, "asc_set_l0c_copy_prequant")}});
}
ASC_HOST_NEWER_OVERLOAD(asc_set_l0c_copy_prequant, 3);

inline void asc_set_l0c2gm_nz2nd(Int nd_num, Int src_nd_stride, Int dst_nd_stride, ASC_HOST_SITE) {
    asc_set_l0c_copy_nz_para(nd_num, src_nd_stride, dst_nd_stride, at);
}

// Only a copy with a `quant_post` mode reads it, and those are refused.
inline void asc_set_l0c2gm_quant_post(uint64_t) {}

inline void asc_set_l0c2gm_channel_para(Word config, ASC_HOST_SITE) {
    const uint64_t word = config.bits(at, "asc_set_l0c2gm_channel_para");
    if (word != 0 && word >> 48 == 0) ask(at, "step_not_shifted", {{"word", word}});
    asc_set_l0c_copy_channel_para(word >> 48, at);
}

inline void asc_set_l0c2gm_config(
    Int relu_pre, Int quant_pre, bool enable_unit_flag, ASC_HOST_SITE) {
    asc_set_l0c_copy_config(relu_pre, quant_pre, enable_unit_flag, at);
}

template <class T, If<is_one_of<T, float&, half&>> = 0>
void asc_set_l0c2gm_lrelu_alpha(T&& variable, ASC_HOST_SITE) {
    asc_set_l0c_copy_relu_alpha(variable, at);
}
inline void asc_set_l0c2gm_relu_alpha(Word config, ASC_HOST_SITE) {
    const uint32_t bits = config.bits(at, "asc_set_l0c2gm_relu_alpha");
    asc_set_l0c_copy_relu_alpha(__builtin_bit_cast(float, bits), at);
}

inline void asc_copy_l0c2gm(
    Gm dst, L0c src, Int n_size, Int m_size, Int dst_stride, Int src_stride, Int l2_cache_mode,
    Int enable_clip_relu_pre, Int unit_flag_mode, Int quant_pre_mode, Int relu_pre_mode,
    bool enable_channel_split, bool enable_nz2nd, Int quant_post, Int relu_post,
    bool clip_relu_post, Int eltwise_op, bool eltwise_antq_en, bool c0_pad_en, bool broadcast_en,
    bool enable_nz2dn, ASC_HOST_SITE) {
    issue(at, "copy_l0c", {
        ASC_HOST_SHARED, ASC_HOST_RESERVED, {"l2_cache_mode", l2_cache_mode},
        {"broadcast_en", broadcast_en}, {"enable_nz2dn", enable_nz2dn}});
}

inline void asc_copy_l0c2l1(
    L1 dst, L0c src, Int n_size, Int m_size, Int dst_stride, Int src_stride,
    Int enable_clip_relu_pre, Int unit_flag_mode, Int quant_pre_mode, Int relu_pre_mode,
    bool enable_channel_split, bool enable_nz2nd, Int quant_post, Int relu_post,
    bool clip_relu_post, Int eltwise_op, Int eltwise_antq_en, bool c0_pad_en, ASC_HOST_SITE) {
    issue(at, "copy_l0c", {ASC_HOST_SHARED, ASC_HOST_RESERVED});
}

// The releases have that form for fewer types than the manual lists.
template <
    class T, class Sum, class... Rest,
    If<PORTABLE && sizeof...(Rest) == 16 && !is_one_of<T, Sum, half, int8_t, uint8_t>> = 0>
void asc_copy_l0c2l1(T*, Sum*, Rest...) = delete;

// Only int4 results have this form, which ignores its cache mode.
template <class T, If<is_one_of<T, void, int4b_t>> = 0>
void asc_copy_l0c2l1(
    T* int4_dst, L0c src, Int n_size, Int m_size, Int dst_stride, Int src_stride,
    Int /* l2_cache_mode */, Int enable_clip_relu_pre, Int unit_flag_mode, Int quant_pre_mode,
    Int relu_pre_mode, bool enable_channel_split, bool enable_nz2nd, Int quant_post, Int relu_post,
    bool clip_relu_post, Int eltwise_op, bool eltwise_antq_en, bool c0_pad_en, bool broadcast_en,
    bool enable_nz2dn, ASC_HOST_SITE) {
    const L1 dst = int4_dst;
    issue(at, "copy_l0c", {
        ASC_HOST_SHARED, ASC_HOST_RESERVED, {"broadcast_en", broadcast_en},
        {"enable_nz2dn", enable_nz2dn}});
}

inline void asc_copy_l0c2ub(
    Ub dst, L0c src, Int n_size, Int m_size, Int dst_stride, Int src_stride, Int dual_dst_ctrl,
    Int sub_blockid, Int enable_clip_relu_pre, Int unit_flag_mode, Int quant_pre_mode,
    Int relu_pre_mode, bool enable_channel_split, bool enable_nz2nd, Int quant_post, Int relu_post,
    bool clip_relu_post, Int eltwise_op, bool eltwise_antq_en, bool c0_pad_en, bool broadcast_en,
    bool enable_nz2dn, ASC_HOST_SITE) {
    issue(at, "copy_l0c", {
        ASC_HOST_SHARED, ASC_HOST_RESERVED, {"dual_dst_ctrl", dual_dst_ctrl},
        {"sub_blockid", sub_blockid}, {"broadcast_en", broadcast_en},
        {"enable_nz2dn", enable_nz2dn}});
}

ASC_HOST_NEWER_OVERLOAD(asc_copy_l0c2gm, 14);
ASC_HOST_NEWER_OVERLOAD(asc_copy_l0c2l1, 13);
ASC_HOST_NEWER_OVERLOAD(asc_copy_l0c2ub, 15);

#undef ASC_HOST_SHARED
#undef ASC_HOST_RESERVED

ASC_HOST_TWIN_OF_ONE_FORM(asc_copy_l0c2l1_sync, 21)

#define asc_copy_l0c2gm_sync(...) ASC_HOST_CUBE_SYNC(asc_copy_l0c2gm(__VA_ARGS__))
#define asc_copy_l0c2l1_sync(...) \
    ASC_HOST_CUBE_SYNC(ASC_HOST_CHECK_FORM(asc_copy_l0c2l1, __VA_ARGS__))
#define asc_copy_l0c2ub_sync(...) ASC_HOST_CUBE_SYNC(asc_copy_l0c2ub(__VA_ARGS__))

}  // namespace asc_host::api
