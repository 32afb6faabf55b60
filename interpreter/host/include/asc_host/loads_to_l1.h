// Loads from GM to L1, and their registers.
#pragma once

#include "../c_api/utils/union.h"
#include "operands.h"

namespace asc_host {

// The value of asc_fill_l1 is a half, a bfloat16_t, or any integer as a uint32_t.
template <class T, class V>
inline constexpr bool can_fill = sizeof(T) > 1 && (!is_real<V> || sizeof(V) == 2);
template <class T, class V>
inline constexpr bool releases_can_fill =
    is_one_of<T, bfloat16_t> ||
    (is_one_of<T, half, float, int16_t, uint16_t, int32_t, uint32_t> && !is_one_of<V, bfloat16_t>);

}  // namespace asc_host

namespace asc_host::newer {

inline void asc_set_gm2l1_nz_para(
    Int matrix_num, Int dst_nz_n_stride, Int dst_nz_c0_stride, Int dst_nz_matrix_stride,
    ASC_HOST_SITE) {
    issue(at, "set_gm2l1_nz_para", {
        {"matrix_num", matrix_num}, {"dst_nz_n_stride", dst_nz_n_stride},
        {"dst_nz_c0_stride", dst_nz_c0_stride}, {"dst_nz_matrix_stride", dst_nz_matrix_stride}});
}

template <class T>
void asc_set_gm2l1_padding(T value, ASC_HOST_SITE) {
    issue(at, "set_gm2l1_padding", {{"value", pattern(value)}});
}

}  // namespace asc_host::newer

namespace asc_host::api {

inline void asc_set_gm2l1_nz_para(Word config, ASC_HOST_SITE) {
    const uint64_t word = config.bits(at, "asc_set_gm2l1_nz_para");
    newer::asc_set_gm2l1_nz_para(
        bit_field(word, 0, 16), bit_field(word, 16, 16), bit_field(word, 32, 16),
        bit_field(word, 48, 16), at);
}
ASC_HOST_NEWER_OVERLOAD(asc_set_gm2l1_nz_para, 4);

inline void asc_copy_gm2l1_nd2nz(
    L1 dst, Gm src, Int loop1_src_stride, IntOr<asc_load_l2_cache_mode> l2_cache_ctl, Int n_value,
    Int d_value, Int loop4_src_stride, bool smallc0_en, ASC_HOST_SITE) {
    issue(at, "copy_gm2l1_nd2nz", {
        {"dst", dst}, {"src", src}, {"loop1_src_stride", loop1_src_stride},
        {"l2_cache_ctl", l2_cache_ctl.value}, {"n_value", n_value}, {"d_value", d_value},
        {"loop4_src_stride", loop4_src_stride}, {"smallc0_en", smallc0_en}});
}
// With ten arguments it is an older chip's call.
template <class... T, If<sizeof...(T) == 10> = 0> void asc_copy_gm2l1_nd2nz(T...) = delete;

inline void asc_copy_gm2l1_dn2nz(
    L1 dst, Gm src, Int loop1_src_stride, IntOr<asc_load_l2_cache_mode> l2_cache_ctl, Int n_value,
    Int d_value, Int loop4_src_stride, bool smallc0_en, ASC_HOST_SITE) {
    issue(at, "copy_gm2l1_dn2nz", {
        {"dst", dst}, {"src", src}, {"loop1_src_stride", loop1_src_stride},
        {"l2_cache_ctl", l2_cache_ctl.value}, {"n_value", n_value}, {"d_value", d_value},
        {"loop4_src_stride", loop4_src_stride}, {"smallc0_en", smallc0_en}});
}

inline void asc_copy_gm2l1(
    L1 dst, Gm src, Int n_burst, Int len_burst, IntOr<asc_channel_pad_mode> pad_func_mode,
    Int src_stride, Int dst_stride, ASC_HOST_SITE) {
    issue(at, "copy_gm2l1", {
        {"dst", dst}, {"src", src}, {"n_burst", n_burst}, {"len_burst", len_burst},
        {"pad_func_mode", pad_func_mode.value}, {"src_stride", src_stride},
        {"dst_stride", dst_stride}});
}

inline void asc_copy_gm2l1(
    L1 dst, Gm src, Int m_start_position, Int k_start_position, Int dst_stride, Int m_step,
    Int k_step, Int decomp_mode, IntOr<asc_load_l2_cache_mode> l2_cache_ctl, ASC_HOST_SITE) {
    issue(at, "copy_gm2l1_fractals", {
        {"dst", dst}, {"src", src}, {"m_start_position", m_start_position},
        {"k_start_position", k_start_position}, {"dst_stride", dst_stride}, {"m_step", m_step},
        {"k_step", k_step}, {"decomp_mode", decomp_mode}, {"l2_cache_ctl", l2_cache_ctl.value}});
}

inline void asc_set_gm2l1_pad(Word pad_val, ASC_HOST_SITE) {
    // A negative element arrives with its sign extended.
    const Int bits = pad_val.bits(at, "asc_set_gm2l1_pad");
    issue(at, "set_gm2l1_pad", {{"pad_val", bits == int32_t(bits) ? uint32_t(bits) : bits}});
}
inline void asc_set_gm2l1_loop_size(Int loop1_size, Int loop2_size, ASC_HOST_SITE) {
    issue(at, "set_gm2l1_loop_size", {{"loop1_size", loop1_size}, {"loop2_size", loop2_size}});
}
inline void asc_set_gm2l1_loop1_stride(Int src_stride, Int dst_stride, ASC_HOST_SITE) {
    issue(at, "set_gm2l1_loop1_stride", {{"src_stride", src_stride}, {"dst_stride", dst_stride}});
}
inline void asc_set_gm2l1_loop2_stride(Int src_stride, Int dst_stride, ASC_HOST_SITE) {
    issue(at, "set_gm2l1_loop2_stride", {{"src_stride", src_stride}, {"dst_stride", dst_stride}});
}

inline void asc_copy_gm2l1_align(
    L1 dst, Gm src, Int n_burst, Int len_burst, Int left_padding_count, Int right_padding_count,
    bool data_select_bit, IntOr<asc_load_l2_cache_mode> l2_cache_ctl, Int burst_src_stride,
    Int burst_dst_stride, ASC_HOST_SITE) {
    issue(at, "copy_gm2l1_align", {
        {"dst", dst}, {"src", src}, {"n_burst", n_burst}, {"len_burst", len_burst},
        {"left_padding_count", left_padding_count}, {"right_padding_count", right_padding_count},
        {"data_select_bit", data_select_bit}, {"l2_cache_ctl", l2_cache_ctl.value},
        {"burst_src_stride", burst_src_stride}, {"burst_dst_stride", burst_dst_stride}});
}

template <class T, class V, If<can_fill<T, V> && (!PORTABLE || releases_can_fill<T, V>)> = 0>
void asc_fill_l1(T* dst, V value, const asc_fill_value_config& config, ASC_HOST_SITE) {
    if (is_real<V> && !std::is_same_v<T, V>) {
        ask(at, "fill_of_other_type", {{"value", element_name<V>}, {"element", element_name<T>}});
    }
    issue(at, "fill_l1", {
        {"dst", L1(dst)}, {"value", is_real<V> ? pattern(value) : Int(uint32_t(value))},
        {"repeat", Int(config.repeat)}, {"blk_num", Int(config.blk_num)},
        {"dst_gap", Int(config.dst_gap)}});
}

#define asc_copy_gm2l1_sync(...) ASC_HOST_CUBE_SYNC(asc_copy_gm2l1(__VA_ARGS__))
#define asc_copy_gm2l1_nd2nz_sync(...) ASC_HOST_CUBE_SYNC(asc_copy_gm2l1_nd2nz(__VA_ARGS__))
#define asc_copy_gm2l1_dn2nz_sync(...) ASC_HOST_CUBE_SYNC(asc_copy_gm2l1_dn2nz(__VA_ARGS__))
#define asc_copy_gm2l1_align_sync(...) ASC_HOST_CUBE_SYNC(asc_copy_gm2l1_align(__VA_ARGS__))
#define asc_fill_l1_sync(...) ASC_HOST_CUBE_SYNC(asc_fill_l1(__VA_ARGS__))

}  // namespace asc_host::api
