// The casts. A name is asc_<from>2<to>[_<rounding>][_sat][_v2|_v3|_v4].
//
// Each name is an object, since some hundreds of overloaded functions are slow to compile.
#pragma once

#include "runtime.h"

namespace asc_host::vf {

// Which of `count` narrow lanes goes with each wide lane.
template <int count>
struct Position { int index; };

template <class To, class From, int positions>
struct Cast {
    const char* name;
    Rounding rounding;
    bool saturates;
    int position;

    void operator()(
        Register<To>& dst, const Register<From>& src, const Mask& mask, ASC_HOST_SITE) const {
        apply(at, dst, src, mask, position);
    }
    ASC_HOST_NEWER("a cast with a position tag", "drop the tag, and add _v2, _v3 or _v4 to the "
                   "name for the second, third or fourth position")
    void operator()(
        Register<To>& dst, const Register<From>& src, const Mask& mask, Position<positions> tag,
        ASC_HOST_SITE) const {
        apply(at, dst, src, mask, tag.index);
    }
    ASC_HOST_RETURNING(a cast)
    Register<To> operator()(const Register<From>& src, const Mask& mask, ASC_HOST_SITE) const {
        Register<To> dst;
        return apply(at, dst, src, mask, position), dst;
    }
    ASC_HOST_RETURNING(a cast)
    Register<To> operator()(
        const Register<From>& src, const Mask& mask, Position<positions> tag, ASC_HOST_SITE) const {
        Register<To> dst;
        return apply(at, dst, src, mask, tag.index), dst;
    }

    void apply(Site at, Lanes& dst, const Lanes& src, const Mask& mask, int index) const {
        convert({at, name}, type_of<To>, type_of<From>, rounding, saturates, index, dst, src, mask);
    }
};

}  // namespace asc_host::vf

namespace asc_host::api {

inline constexpr vf::Position<2> ASC_POSITION_EVEN{0}, ASC_POSITION_ODD{1};
inline constexpr vf::Position<4> ASC_DISPERSE_FIRST_QUARTER{0}, ASC_DISPERSE_SECOND_QUARTER{1},
    ASC_DISPERSE_THIRD_QUARTER{2}, ASC_DISPERSE_FOURTH_QUARTER{3};

// Each layer of macros adds one part of the name.
#define ASC_HOST_CAST(name, position, positions, saturates, rounding, From, To) \
    inline constexpr vf::Cast<To, From, positions> name{ \
        #name, vf::Rounding::rounding, saturates, position};
#define ASC_HOST_AT_1(name, ...) ASC_HOST_CAST(name, 0, 1, __VA_ARGS__)
#define ASC_HOST_AT_2(name, ...) \
    ASC_HOST_CAST(name, 0, 2, __VA_ARGS__) ASC_HOST_CAST(name##_v2, 1, 2, __VA_ARGS__)
#define ASC_HOST_AT_4(name, ...) \
    ASC_HOST_CAST(name, 0, 4, __VA_ARGS__) ASC_HOST_CAST(name##_v2, 1, 4, __VA_ARGS__) \
    ASC_HOST_CAST(name##_v3, 2, 4, __VA_ARGS__) ASC_HOST_CAST(name##_v4, 3, 4, __VA_ARGS__)
#define ASC_HOST_NO_SAT(name, positions, ...) ASC_HOST_AT_##positions(name, false, __VA_ARGS__)
#define ASC_HOST_OR_SAT(name, positions, ...) \
    ASC_HOST_NO_SAT(name, positions, __VA_ARGS__) \
    ASC_HOST_AT_##positions(name##_sat, true, __VA_ARGS__)
#define ASC_HOST_UNROUNDED(name, sat, positions, ...) \
    ASC_HOST_##sat(name, positions, rn, __VA_ARGS__)
#define ASC_HOST_ROUNDED_BY(rounding, name, sat, positions, ...) \
    ASC_HOST_##sat(name##_##rounding, positions, rounding, __VA_ARGS__)
#define ASC_HOST_ROUNDED(...) \
    ASC_HOST_ROUNDED_BY(rn, __VA_ARGS__) ASC_HOST_ROUNDED_BY(rna, __VA_ARGS__) \
    ASC_HOST_ROUNDED_BY(rd, __VA_ARGS__) ASC_HOST_ROUNDED_BY(ru, __VA_ARGS__) \
    ASC_HOST_ROUNDED_BY(rz, __VA_ARGS__)

ASC_HOST_ROUNDED(asc_int322float, NO_SAT, 1, int32_t, float)
ASC_HOST_ROUNDED(asc_int162half, NO_SAT, 1, int16_t, half)
ASC_HOST_ROUNDED(asc_half2bfloat16, NO_SAT, 1, half, bfloat16_t)
ASC_HOST_ROUNDED(asc_float2half, OR_SAT, 2, float, half)
ASC_HOST_ROUNDED(asc_float2bfloat16, OR_SAT, 2, float, bfloat16_t)
ASC_HOST_ROUNDED_BY(ro, asc_float2half, OR_SAT, 2, float, half)
ASC_HOST_ROUNDED_BY(rn, asc_float2e4m3, OR_SAT, 4, float, fp8_e4m3fn_t)
ASC_HOST_ROUNDED_BY(rn, asc_float2e5m2, OR_SAT, 4, float, fp8_e5m2_t)

ASC_HOST_ROUNDED(asc_float2int32, OR_SAT, 1, float, int32_t)
ASC_HOST_ROUNDED(asc_float2int16, OR_SAT, 2, float, int16_t)
ASC_HOST_ROUNDED(asc_bfloat162int32, OR_SAT, 2, bfloat16_t, int32_t)
ASC_HOST_ROUNDED(asc_half2int32, NO_SAT, 2, half, int32_t)
ASC_HOST_ROUNDED(asc_half2int16, OR_SAT, 1, half, int16_t)
ASC_HOST_ROUNDED(asc_half2int8, OR_SAT, 2, half, int8_t)
ASC_HOST_ROUNDED(asc_half2uint8, OR_SAT, 2, half, uint8_t)
ASC_HOST_ROUNDED(asc_half2int4x2, OR_SAT, 4, half, int4b_t)

ASC_HOST_UNROUNDED(asc_half2float, NO_SAT, 2, half, float)
ASC_HOST_UNROUNDED(asc_bfloat162float, NO_SAT, 2, bfloat16_t, float)
ASC_HOST_UNROUNDED(asc_e4m32float, NO_SAT, 4, fp8_e4m3fn_t, float)
ASC_HOST_UNROUNDED(asc_e5m22float, NO_SAT, 4, fp8_e5m2_t, float)
ASC_HOST_UNROUNDED(asc_int162float, NO_SAT, 2, int16_t, float)
ASC_HOST_UNROUNDED(asc_int82half, NO_SAT, 2, int8_t, half)
ASC_HOST_UNROUNDED(asc_uint82half, NO_SAT, 2, uint8_t, half)
ASC_HOST_UNROUNDED(asc_int4x22half, NO_SAT, 4, int4b_t, half)
ASC_HOST_UNROUNDED(asc_int4x22bfloat16, NO_SAT, 4, int4b_t, bfloat16_t)

ASC_HOST_UNROUNDED(asc_int4x22int16, NO_SAT, 4, int4b_t, int16_t)
ASC_HOST_UNROUNDED(asc_int82int16, NO_SAT, 2, int8_t, int16_t)
ASC_HOST_UNROUNDED(asc_int82int32, NO_SAT, 4, int8_t, int32_t)
ASC_HOST_UNROUNDED(asc_int162int32, NO_SAT, 2, int16_t, int32_t)
ASC_HOST_UNROUNDED(asc_uint82uint16, NO_SAT, 2, uint8_t, uint16_t)
ASC_HOST_UNROUNDED(asc_uint82uint32, NO_SAT, 4, uint8_t, uint32_t)
ASC_HOST_UNROUNDED(asc_uint162uint32, NO_SAT, 2, uint16_t, uint32_t)
ASC_HOST_UNROUNDED(asc_int162uint8, OR_SAT, 2, int16_t, uint8_t)
ASC_HOST_UNROUNDED(asc_uint162uint8, OR_SAT, 2, uint16_t, uint8_t)
ASC_HOST_UNROUNDED(asc_int322uint8, OR_SAT, 4, int32_t, uint8_t)
ASC_HOST_UNROUNDED(asc_uint322uint8, OR_SAT, 4, uint32_t, uint8_t)
ASC_HOST_UNROUNDED(asc_int322int16, OR_SAT, 2, int32_t, int16_t)
ASC_HOST_UNROUNDED(asc_int322uint16, OR_SAT, 2, int32_t, uint16_t)
ASC_HOST_UNROUNDED(asc_uint322int16, OR_SAT, 2, uint32_t, int16_t)
ASC_HOST_UNROUNDED(asc_uint322uint16, OR_SAT, 2, uint32_t, uint16_t)

}  // namespace asc_host::api
