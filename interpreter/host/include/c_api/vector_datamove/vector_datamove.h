// Copies that a vector core makes.
#pragma once

#include "../../asc_host/operands.h"
#include "../utils/union.h"

namespace asc_host::api {

inline void asc_copy_ub2l1(
    L1 dst, Ub src, Int burst_count, Int burst_len, Int src_gap, Int dst_gap, ASC_HOST_SITE) {
    issue(at, "copy_ub2l1", {
        {"dst", dst}, {"src", src}, {"burst_count", burst_count}, {"burst_len", burst_len},
        {"src_gap", src_gap}, {"dst_gap", dst_gap}});
}
inline void asc_copy_ub2l1(L1 dst, Ub src, Int size, ASC_HOST_SITE) {
    asc_copy_ub2l1(dst, src, 1, whole_blocks(at, "asc_copy_ub2l1", size), 0, 0, at);
}

inline void asc_copy_ub2ub(
    Ub dst, Ub src, Int burst_count, Int burst_len, Int src_gap, Int dst_gap, ASC_HOST_SITE) {
    issue(at, "copy_ub2ub", {
        {"dst", dst}, {"src", src}, {"burst_count", burst_count}, {"burst_len", burst_len},
        {"src_gap", src_gap}, {"dst_gap", dst_gap}});
}
inline void asc_copy_ub2ub(Ub dst, Ub src, Int size, ASC_HOST_SITE) {
    asc_copy_ub2ub(dst, src, 1, whole_blocks(at, "asc_copy_ub2ub", size), 0, 0, at);
}

// The plain short forms pass their size through a 16-bit field. False if nothing is left of it.
inline bool asc_host_survives_16_bits(Site at, const char* call, Int size) {
    if (size <= UINT16_MAX) return true;
    ask(at, "size_wraps", {{"call", call}, {"size", size}});
    return uint16_t(size) != 0;
}

inline void asc_copy_gm2ub(
    Ub dst, Gm src, Int burst_count, Int burst_len, Int src_stride, Int dst_stride,
    ASC_HOST_SITE) {
    issue(at, "copy_gm2ub", {
        {"dst", dst}, {"src", src}, {"burst_count", burst_count}, {"burst_len", burst_len},
        {"src_stride", src_stride}, {"dst_stride", dst_stride}});
}
inline void asc_copy_gm2ub(Ub dst, Gm src, Int size, ASC_HOST_SITE) {
    if (asc_host_survives_16_bits(at, "asc_copy_gm2ub", size)) {
        asc_copy_gm2ub(dst, src, 1, size % 65536, 0, 0, at);
    }
}

inline void asc_copy_ub2gm(
    Gm dst, Ub src, Int burst_count, Int burst_len, Int dst_stride, Int src_stride,
    ASC_HOST_SITE) {
    issue(at, "copy_ub2gm", {
        {"dst", dst}, {"src", src}, {"burst_count", burst_count}, {"burst_len", burst_len},
        {"dst_stride", dst_stride}, {"src_stride", src_stride}});
}
inline void asc_copy_ub2gm(Gm dst, Ub src, Int size, ASC_HOST_SITE) {
    if (asc_host_survives_16_bits(at, "asc_copy_ub2gm", size)) {
        asc_copy_ub2gm(dst, src, 1, size % 65536, 0, 0, at);
    }
}

inline void asc_copy_gm2ub_align(
    Ub dst, Gm src, Int burst_count, Int burst_len, Int left_padding_num, Int right_padding_num,
    bool enable_constant_pad, IntOr<asc_load_l2_cache_mode> l2_cache_mode, Int src_stride,
    Int dst_stride, ASC_HOST_SITE) {
    issue(at, "copy_gm2ub_align", {
        {"dst", dst}, {"src", src}, {"burst_count", burst_count}, {"burst_len", burst_len},
        {"left_padding_num", left_padding_num}, {"right_padding_num", right_padding_num},
        {"enable_constant_pad", enable_constant_pad}, {"l2_cache_mode", l2_cache_mode.value},
        {"src_stride", src_stride}, {"dst_stride", dst_stride}});
}
inline void asc_copy_gm2ub_align(Ub dst, Gm src, Int size, ASC_HOST_SITE) {
    asc_copy_gm2ub_align(dst, src, 1, size, 0, 0, false, 0, 0, 0, at);
}

inline void asc_copy_ub2gm_align(
    Gm dst, Ub src, Int burst_count, Int burst_len, IntOr<asc_store_l2_cache_mode> l2_cache_mode,
    Int dst_stride, Int src_stride, ASC_HOST_SITE) {
    issue(at, "copy_ub2gm_align", {
        {"dst", dst}, {"src", src}, {"burst_count", burst_count}, {"burst_len", burst_len},
        {"l2_cache_mode", l2_cache_mode.value}, {"dst_stride", dst_stride},
        {"src_stride", src_stride}});
}
inline void asc_copy_ub2gm_align(Gm dst, Ub src, Int size, ASC_HOST_SITE) {
    asc_copy_ub2gm_align(dst, src, 1, size, 0, 0, 0, at);
}

inline void asc_set_gm2ub_loop_size(Int loop1_size, Int loop2_size, ASC_HOST_SITE) {
    issue(at, "set_gm2ub_loop_size", {{"loop1_size", loop1_size}, {"loop2_size", loop2_size}});
}
inline void asc_set_gm2ub_loop1_stride(Int src_stride, Int dst_stride, ASC_HOST_SITE) {
    issue(at, "set_gm2ub_loop1_stride", {{"src_stride", src_stride}, {"dst_stride", dst_stride}});
}
inline void asc_set_gm2ub_loop2_stride(Int src_stride, Int dst_stride, ASC_HOST_SITE) {
    issue(at, "set_gm2ub_loop2_stride", {{"src_stride", src_stride}, {"dst_stride", dst_stride}});
}

inline void asc_set_ub2gm_loop_size(Int loop1_size, Int loop2_size, ASC_HOST_SITE) {
    issue(at, "set_ub2gm_loop_size", {{"loop1_size", loop1_size}, {"loop2_size", loop2_size}});
}
inline void asc_set_ub2gm_loop1_stride(Int src_stride, Int dst_stride, ASC_HOST_SITE) {
    issue(at, "set_ub2gm_loop1_stride", {{"src_stride", src_stride}, {"dst_stride", dst_stride}});
}
inline void asc_set_ub2gm_loop2_stride(Int src_stride, Int dst_stride, ASC_HOST_SITE) {
    issue(at, "set_ub2gm_loop2_stride", {{"src_stride", src_stride}, {"dst_stride", dst_stride}});
}

// These take the destination's stride first.
inline void asc_set_ndim_loop0_stride(Int dst_stride, Int src_stride, ASC_HOST_SITE) {
    issue(at, "set_ndim_loop0_stride", {{"dst_stride", dst_stride}, {"src_stride", src_stride}});
}
inline void asc_set_ndim_loop1_stride(Int dst_stride, Int src_stride, ASC_HOST_SITE) {
    issue(at, "set_ndim_loop1_stride", {{"dst_stride", dst_stride}, {"src_stride", src_stride}});
}
inline void asc_set_ndim_loop2_stride(Int dst_stride, Int src_stride, ASC_HOST_SITE) {
    issue(at, "set_ndim_loop2_stride", {{"dst_stride", dst_stride}, {"src_stride", src_stride}});
}
inline void asc_set_ndim_loop3_stride(Int dst_stride, Int src_stride, ASC_HOST_SITE) {
    issue(at, "set_ndim_loop3_stride", {{"dst_stride", dst_stride}, {"src_stride", src_stride}});
}
inline void asc_set_ndim_loop4_stride(Int dst_stride, Int src_stride, ASC_HOST_SITE) {
    issue(at, "set_ndim_loop4_stride", {{"dst_stride", dst_stride}, {"src_stride", src_stride}});
}

// The register takes the bits of the argument's own type, whatever the copy's elements are.
template <class T, If<sizeof(T) <= 4> = 0>
void asc_set_copy_pad_val(T pad_value, ASC_HOST_SITE) {
    issue(at, "set_copy_pad_val", {{"pad_value", own_bits(pad_value)}});
}
template <class T, If<sizeof(T) <= 4> = 0>
void asc_set_ndim_pad_value(T pad_value, ASC_HOST_SITE) {
    issue(at, "set_ndim_pad_value", {{"pad_value", own_bits(pad_value)}});
}

inline void asc_set_ndim_pad_count(asc_ndim_pad_count_config& config, ASC_HOST_SITE) {
    issue(at, "set_ndim_pad_count", {
        {"loop1_lp_count", config.loop1_lp_count}, {"loop1_rp_count", config.loop1_rp_count},
        {"loop2_lp_count", config.loop2_lp_count}, {"loop2_rp_count", config.loop2_rp_count},
        {"loop3_lp_count", config.loop3_lp_count}, {"loop3_rp_count", config.loop3_rp_count},
        {"loop4_lp_count", config.loop4_lp_count}, {"loop4_rp_count", config.loop4_rp_count}});
}

inline void asc_ndim_copy_gm2ub(
    Ub dst, Gm src, Int loop0_size, Int loop1_size, Int loop2_size, Int loop3_size, Int loop4_size,
    Int loop0_lp_count, Int loop0_rp_count, bool padding_mode,
    IntOr<asc_load_l2_cache_mode> l2_cache_mode, ASC_HOST_SITE) {
    issue(at, "ndim_copy_gm2ub", {
        {"dst", dst}, {"src", src}, {"loop0_size", loop0_size}, {"loop1_size", loop1_size},
        {"loop2_size", loop2_size}, {"loop3_size", loop3_size}, {"loop4_size", loop4_size},
        {"loop0_lp_count", loop0_lp_count}, {"loop0_rp_count", loop0_rp_count},
        {"padding_mode", padding_mode}, {"l2_cache_mode", l2_cache_mode.value}});
}
// It invalidates that copy's cache, which the model does not have.
inline void asc_ndim_copy_dci() {}

ASC_HOST_TWIN_OF_ONE_FORM(asc_copy_ub2l1_sync, 3)
ASC_HOST_TWIN_OF_ONE_FORM(asc_copy_ub2ub_sync, 3)
ASC_HOST_TWIN_OF_ONE_FORM(asc_copy_gm2ub_sync, 3)
ASC_HOST_TWIN_OF_ONE_FORM(asc_copy_ub2gm_sync, 3)
ASC_HOST_TWIN_OF_ONE_FORM(asc_copy_gm2ub_align_sync, 3)
ASC_HOST_TWIN_OF_ONE_FORM(asc_copy_ub2gm_align_sync, 3)

#define asc_copy_ub2l1_sync(...) \
    ASC_HOST_VECTOR_SYNC(ASC_HOST_CHECK_FORM(asc_copy_ub2l1, __VA_ARGS__))
#define asc_copy_ub2ub_sync(...) \
    ASC_HOST_VECTOR_SYNC(ASC_HOST_CHECK_FORM(asc_copy_ub2ub, __VA_ARGS__))
#define asc_copy_gm2ub_sync(...) \
    ASC_HOST_VECTOR_SYNC(ASC_HOST_CHECK_FORM(asc_copy_gm2ub, __VA_ARGS__))
#define asc_copy_ub2gm_sync(...) \
    ASC_HOST_VECTOR_SYNC(ASC_HOST_CHECK_FORM(asc_copy_ub2gm, __VA_ARGS__))
#define asc_copy_gm2ub_align_sync(...) \
    ASC_HOST_VECTOR_SYNC(ASC_HOST_CHECK_FORM(asc_copy_gm2ub_align, __VA_ARGS__))
#define asc_copy_ub2gm_align_sync(...) \
    ASC_HOST_VECTOR_SYNC(ASC_HOST_CHECK_FORM(asc_copy_ub2gm_align, __VA_ARGS__))

}  // namespace asc_host::api
