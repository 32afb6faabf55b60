// The img2col loads are not modelled. Nothing else reads their registers, so setting those is fine.
#pragma once

#include "../c_api/utils/union.h"
#include "operands.h"

namespace asc_host::api {

template <class... T, If<sizeof...(T) == 16> = 0>
void asc_copy_l12l0a(Located dst, T...) { Unmodelled("the img2col asc_copy_l12l0a", dst.at)(); }
template <class... T, If<sizeof...(T) == 16> = 0>
void asc_copy_l12l0b(Located dst, T...) { Unmodelled("the img2col asc_copy_l12l0b", dst.at)(); }

inline void asc_set_l13d_fmatrix(asc_l13d_fmatrix_config&) {}
inline void asc_set_l13d_fmatrix_b(asc_l13d_fmatrix_config&) {}
inline void asc_set_l13d_rpt(asc_load3d_v2_config&) {}
inline void asc_set_l3d_rpt_b(uint64_t) {}
inline void asc_set_l13d_size(uint64_t) {}
inline void asc_set_l13d_padding(Word) {}
inline void asc_set_l12l0_padding_val(uint64_t) {}

}  // namespace asc_host::api
