// Loads from L1 to L0A, L0B, their MX scale buffers, the bias table, FB and UB.
#pragma once

#include "operands.h"

namespace asc_host::api {

inline void asc_copy_l12l0a(
    L0a dst, L1 src, Int m_start_position, Int k_start_position, Int m_step, Int k_step,
    Int src_stride, Int dst_stride, ASC_HOST_SITE) {
    issue(at, "copy_l12l0a", {
        {"dst", dst}, {"src", src}, {"m_start_position", m_start_position},
        {"k_start_position", k_start_position}, {"m_step", m_step}, {"k_step", k_step},
        {"src_stride", src_stride}, {"dst_stride", dst_stride}});
}

inline void asc_copy_l12l0a_transpose(
    L0a dst, L1 src, Int m_start_position, Int k_start_position, Int m_step, Int k_step,
    Int src_stride, Int dst_stride, ASC_HOST_SITE) {
    issue(at, "copy_l12l0a_transpose", {
        {"dst", dst}, {"src", src}, {"m_start_position", m_start_position},
        {"k_start_position", k_start_position}, {"m_step", m_step}, {"k_step", k_step},
        {"src_stride", src_stride}, {"dst_stride", dst_stride}});
}

inline void asc_copy_l12l0b(
    L0b dst, L1 src, Int m_start_position, Int k_start_position, Int m_step, Int k_step,
    Int src_stride, Int dst_stride, ASC_HOST_SITE) {
    issue(at, "copy_l12l0b", {
        {"dst", dst}, {"src", src}, {"m_start_position", m_start_position},
        {"k_start_position", k_start_position}, {"m_step", m_step}, {"k_step", k_step},
        {"src_stride", src_stride}, {"dst_stride", dst_stride}});
}

inline void asc_copy_l12l0b_transpose(
    L0b dst, L1 src, Int m_start_position, Int k_start_position, Int m_step, Int k_step,
    Int src_stride, Int dst_stride, ASC_HOST_SITE) {
    issue(at, "copy_l12l0b_transpose", {
        {"dst", dst}, {"src", src}, {"m_start_position", m_start_position},
        {"k_start_position", k_start_position}, {"m_step", m_step}, {"k_step", k_step},
        {"src_stride", src_stride}, {"dst_stride", dst_stride}});
}

inline void asc_copy_l12l0b_trans(
    L0b dst, L1 src, Int index_id, Int repeat, Int src_stride, Int dst_gap, Int dst_frac_gap,
    Int src_frac_gap, ASC_HOST_SITE) {
    issue(at, "copy_l12l0b_trans", {
        {"dst", dst}, {"src", src}, {"index_id", index_id}, {"repeat", repeat},
        {"src_stride", src_stride}, {"dst_gap", dst_gap}, {"dst_frac_gap", dst_frac_gap},
        {"src_frac_gap", src_frac_gap}});
}
// With a bool in seventh place it is an older chip's call.
template <class T, If<std::is_same_v<T, bool>> = 0>
void asc_copy_l12l0b_trans(L0b, L1, Int, Int, Int, Int, T enable_addr_decrement, Int) = delete;

// Scales lie at their operand's address divided by 16, so multiplying gives the operand back.
inline void asc_copy_l12l0a_mx(
    uint64_t dst, L1 src, Int x_start_pos, Int y_start_pos, Int x_step, Int y_step, Int src_stride,
    Int dst_stride, ASC_HOST_SITE) {
    issue(at, "copy_l12l0a_mx", {
        {"dst", Address{Space::L0A, "void", 16 * dst}}, {"src", src}, {"x_start_pos", x_start_pos},
        {"y_start_pos", y_start_pos}, {"x_step", x_step}, {"y_step", y_step},
        {"src_stride", src_stride}, {"dst_stride", dst_stride}});
}

inline void asc_copy_l12l0b_mx(
    uint64_t dst, L1 src, Int x_start_pos, Int y_start_pos, Int x_step, Int y_step, Int src_stride,
    Int dst_stride, ASC_HOST_SITE) {
    issue(at, "copy_l12l0b_mx", {
        {"dst", Address{Space::L0B, "void", 16 * dst}}, {"src", src}, {"x_start_pos", x_start_pos},
        {"y_start_pos", y_start_pos}, {"x_step", x_step}, {"y_step", y_step},
        {"src_stride", src_stride}, {"dst_stride", dst_stride}});
}

inline void asc_copy_l12bt(
    uint64_t dst, L1 src, Int conv_control, Int n_burst, Int len_burst, Int source_gap,
    Int dst_gap, ASC_HOST_SITE) {
    issue(at, "copy_l12bt", {
        {"dst", Address{Space::BT, "void", dst}}, {"src", src}, {"conv_control", conv_control},
        {"n_burst", n_burst}, {"len_burst", len_burst}, {"source_gap", source_gap},
        {"dst_gap", dst_gap}});
}
inline void asc_copy_l12bt(uint64_t dst, L1 src, Int size, ASC_HOST_SITE) {
    asc_copy_l12bt(dst, src, 0, 1, whole_blocks(at, "asc_copy_l12bt", size), 0, 0, at);
}

inline void asc_copy_l12fb(
    Fb dst, L1 src, Int n_burst, Int len_burst, Int src_gap_size, Int dst_gap_size,
    ASC_HOST_SITE) {
    issue(at, "copy_l12fb", {
        {"dst", dst}, {"src", src}, {"n_burst", n_burst}, {"len_burst", len_burst},
        {"src_gap_size", src_gap_size}, {"dst_gap_size", dst_gap_size}});
}
inline void asc_copy_l12fb(Fb dst, L1 src, Int size, ASC_HOST_SITE) {
    ask(at, "size_doubled", {{"size", size}});
    asc_copy_l12fb(dst, src, 1, size / 32, 0, 0, at);
}

inline void asc_copy_l12ub(
    Ub dst, L1 src, Int sub_blockid, Int burst_count, Int burst_len, Int src_gap, Int dst_gap,
    ASC_HOST_SITE) {
    issue(at, "copy_l12ub", {
        {"dst", dst}, {"src", src}, {"sub_blockid", sub_blockid}, {"burst_count", burst_count},
        {"burst_len", burst_len}, {"src_gap", src_gap}, {"dst_gap", dst_gap}});
}

ASC_HOST_TWIN_OF_ONE_FORM(asc_copy_l12bt_sync, 3)
ASC_HOST_TWIN_OF_ONE_FORM(asc_copy_l12fb_sync, 3)

#define asc_copy_l12l0a_sync(...) ASC_HOST_CUBE_SYNC(asc_copy_l12l0a(__VA_ARGS__))
#define asc_copy_l12l0a_transpose_sync(...) \
    ASC_HOST_CUBE_SYNC(asc_copy_l12l0a_transpose(__VA_ARGS__))
#define asc_copy_l12l0b_sync(...) ASC_HOST_CUBE_SYNC(asc_copy_l12l0b(__VA_ARGS__))
#define asc_copy_l12l0b_transpose_sync(...) \
    ASC_HOST_CUBE_SYNC(asc_copy_l12l0b_transpose(__VA_ARGS__))
#define asc_copy_l12l0b_trans_sync(...) ASC_HOST_CUBE_SYNC(asc_copy_l12l0b_trans(__VA_ARGS__))
#define asc_copy_l12l0a_mx_sync(...) ASC_HOST_CUBE_SYNC(asc_copy_l12l0a_mx(__VA_ARGS__))
#define asc_copy_l12l0b_mx_sync(...) ASC_HOST_CUBE_SYNC(asc_copy_l12l0b_mx(__VA_ARGS__))
#define asc_copy_l12bt_sync(...) \
    ASC_HOST_CUBE_SYNC(ASC_HOST_CHECK_FORM(asc_copy_l12bt, __VA_ARGS__))
#define asc_copy_l12fb_sync(...) \
    ASC_HOST_CUBE_SYNC(ASC_HOST_CHECK_FORM(asc_copy_l12fb, __VA_ARGS__))
#define asc_copy_l12ub_sync(...) ASC_HOST_CUBE_SYNC(asc_copy_l12ub(__VA_ARGS__))

}  // namespace asc_host::api
