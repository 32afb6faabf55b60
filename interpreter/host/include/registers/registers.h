// The register calls. toolchain.py includes this file only in programs that have vector code.
#pragma once

#include "arithmetic.h"
#include "casts.h"
#include "loads_and_stores.h"
#include "rearrange.h"

using vector_bool = asc_host::vf::Mask;
using vector_int8_t = asc_host::vf::Register<int8_t>;
using vector_uint8_t = asc_host::vf::Register<uint8_t>;
using vector_int16_t = asc_host::vf::Register<int16_t>;
using vector_uint16_t = asc_host::vf::Register<uint16_t>;
using vector_int32_t = asc_host::vf::Register<int32_t>;
using vector_uint32_t = asc_host::vf::Register<uint32_t>;
using vector_int64_t = asc_host::vf::Register<int64_t>;
using vector_uint64_t = asc_host::vf::Register<uint64_t>;
using vector_half = asc_host::vf::Register<half>;
using vector_bfloat16_t = asc_host::vf::Register<bfloat16_t>;
using vector_float = asc_host::vf::Register<float>;
using vector_int4x2_t = asc_host::vf::Register<int4b_t>;
using vector_hifloat8_t = asc_host::vf::Register<hifloat8_t>;
using vector_fp8_e4m3fn_t = asc_host::vf::Register<fp8_e4m3fn_t>;
using vector_fp8_e5m2_t = asc_host::vf::Register<fp8_e5m2_t>;
using vector_fp8_e8m0_t = asc_host::vf::Register<fp8_e8m0_t>;

namespace asc_host::api {

using vf::PAT_ALL, vf::PAT_ALLF, vf::PAT_VL1, vf::PAT_VL2, vf::PAT_VL3, vf::PAT_VL4, vf::PAT_VL8,
    vf::PAT_VL16, vf::PAT_VL32, vf::PAT_VL64, vf::PAT_VL128, vf::PAT_H, vf::PAT_Q, vf::PAT_M3,
    vf::PAT_M4;
using vf::VV_ALL, vf::VST_VLD, vf::VLD_VST, vf::VST_VST, vf::VS_ALL, vf::VST_LD, vf::VLD_ST,
    vf::VST_ST, vf::SV_ALL, vf::ST_VLD, vf::LD_VST, vf::ST_VST, vf::SS_ALL, vf::ST_LD, vf::LD_ST,
    vf::ST_ST;

template <auto function, class... Arguments>
ASC_HOST_NEWER("asc_vf_call", "call the vector function directly")
void asc_vf_call(Arguments... arguments) { function(arguments...); }

inline void asc_mem_bar(vf::Barrier kind, ASC_HOST_SITE) { vf::barrier({at, __func__}, kind); }

#define ASC_HOST_MASKS(bits) \
    inline vf::Mask asc_create_mask_b##bits(vf::Pattern pattern, ASC_HOST_SITE) { \
        return vf::pattern_mask({at, __func__}, bits / 8, pattern); \
    } \
    inline vf::Mask asc_update_mask_b##bits(uint32_t& left, ASC_HOST_SITE) { \
        const uint32_t lanes = vf::BYTES / (bits / 8), count = left < lanes ? left : lanes; \
        left -= count; \
        return vf::first_lanes({at, __func__}, bits / 8, count); \
    }
ASC_HOST_MASKS(8) ASC_HOST_MASKS(16) ASC_HOST_MASKS(32)

}  // namespace asc_host::api
