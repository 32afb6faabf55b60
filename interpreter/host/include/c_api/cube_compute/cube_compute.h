// The multiply and its modes.
#pragma once

#include "../../asc_host/copy_out.h"
#include "../../asc_host/operands.h"

namespace asc_host::newer {

inline void asc_mmad(
    L0c c_matrix, L0a a_matrix, L0b b_matrix, Int bias, Int m, Int k, Int n,
    asc_unit_flag_mode unit_flag_mode, bool disable_gemv, ASC_HOST_SITE) {
    issue(at, "mmad", {
        {"c_matrix", c_matrix}, {"a_matrix", a_matrix}, {"b_matrix", b_matrix}, {"bias", bias},
        {"m", m}, {"k", k}, {"n", n}, {"unit_flag_mode", unit_flag_mode},
        {"disable_gemv", disable_gemv}, {"c_matrix_source", true}, {"c_matrix_init_val", false}});
}

inline void asc_mmad_mx(
    L0c c_matrix, L0a a_matrix, L0b b_matrix, Int bias, Int m, Int k, Int n,
    asc_unit_flag_mode unit_flag_mode, bool disable_gemv, ASC_HOST_SITE) {
    issue(at, "mmad_mx", {
        {"c_matrix", c_matrix}, {"a_matrix", a_matrix}, {"b_matrix", b_matrix}, {"bias", bias},
        {"m", m}, {"k", k}, {"n", n}, {"unit_flag_mode", unit_flag_mode},
        {"disable_gemv", disable_gemv}, {"c_matrix_source", true}, {"c_matrix_init_val", false}});
}

inline void asc_disable_hif8(ASC_HOST_SITE) { issue(at, "disable_hif8"); }
inline void asc_disable_hf32(ASC_HOST_SITE) { issue(at, "disable_hf32"); }

inline void asc_set_hf32_round_mode(asc_hf32_round_mode mode, ASC_HOST_SITE) {
    issue(at, "set_hf32_round_mode", {{"mode", mode}});
}

}  // namespace asc_host::newer

namespace asc_host::api {

inline void asc_mmad(
    L0c c_matrix, L0a a_matrix, L0b b_matrix, Int left_height, Int n_dim, Int right_width,
    IntOr<asc_unit_flag_mode> unit_flag, bool disable_gemv, bool c_matrix_source,
    bool c_matrix_init_val, ASC_HOST_SITE) {
    issue(at, "mmad", {
        {"c_matrix", c_matrix}, {"a_matrix", a_matrix}, {"b_matrix", b_matrix},
        {"m", left_height}, {"k", n_dim}, {"n", right_width}, {"unit_flag_mode", unit_flag.value},
        {"disable_gemv", disable_gemv}, {"c_matrix_source", c_matrix_source},
        {"c_matrix_init_val", c_matrix_init_val}});
}
ASC_HOST_NEWER_OVERLOAD(asc_mmad, 9);

inline void asc_mmad_mx(
    L0c c_matrix, L0a a_matrix, L0b b_matrix, Int left_height, Int n_dim, Int right_width,
    IntOr<asc_unit_flag_mode> unit_flag, bool disable_gemv, bool c_matrix_source,
    bool c_matrix_init_val, ASC_HOST_SITE) {
    issue(at, "mmad_mx", {
        {"c_matrix", c_matrix}, {"a_matrix", a_matrix}, {"b_matrix", b_matrix},
        {"m", left_height}, {"k", n_dim}, {"n", right_width}, {"unit_flag_mode", unit_flag.value},
        {"disable_gemv", disable_gemv}, {"c_matrix_source", c_matrix_source},
        {"c_matrix_init_val", c_matrix_init_val}});
}
ASC_HOST_NEWER_OVERLOAD(asc_mmad_mx, 9);

inline void asc_set_mmad_direction_m(ASC_HOST_SITE) { issue(at, "set_mmad_direction_m"); }
inline void asc_set_mmad_direction_n(ASC_HOST_SITE) { issue(at, "set_mmad_direction_n"); }

inline void asc_enable_hif8(ASC_HOST_SITE) { issue(at, "enable_hif8"); }
inline void asc_enable_fp8(ASC_HOST_SITE) { asc_disable_hif8(at); }

inline void asc_enable_hf32(ASC_HOST_SITE) { issue(at, "enable_hf32"); }
inline void asc_set_fp32_mode(ASC_HOST_SITE) { asc_disable_hf32(at); }

inline void asc_enable_hf32_trans(Int mode, ASC_HOST_SITE) {
    // The releases have no plainer call to point to.
    if (!PORTABLE) ask(at, "reversed_rounding", {{"mode", mode}});
    using Mode = asc_hf32_round_mode;
    asc_set_hf32_round_mode(mode == 0 ? Mode::NEAREST_EVEN : Mode::NEAREST_AWAY, at);
}

#define asc_mmad_sync(...) ASC_HOST_CUBE_SYNC(asc_mmad(__VA_ARGS__))
#define asc_mmad_mx_sync(...) ASC_HOST_CUBE_SYNC(asc_mmad_mx(__VA_ARGS__))

}  // namespace asc_host::api
