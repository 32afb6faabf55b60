// The calls that compute on registers, lane by lane or across the lanes.
#pragma once

#include "runtime.h"

namespace asc_host::vf {

// The sets of element types that calls take.
template <class T> inline constexpr bool INT = std::is_integral_v<T> && sizeof(T) <= 4;
template <class T> inline constexpr bool WIDE_INT = INT<T> && sizeof(T) > 1;
template <class T> inline constexpr bool IEEE = is_one_of<T, half, float>;
template <class T> inline constexpr bool REAL = is_one_of<T, half, float, bfloat16_t>;
template <class T> inline constexpr bool NUMBER = INT<T> || REAL<T>;
template <class T> inline constexpr bool NOT_BF16 = INT<T> || IEEE<T>;
template <class T> inline constexpr bool WIDE = WIDE_INT<T> || REAL<T>;
template <class T> inline constexpr bool WIDE_NOT_BF16 = WIDE_INT<T> || IEEE<T>;
template <class T> inline constexpr bool SIGNED = IEEE<T> || (INT<T> && std::is_signed_v<T>);
template <class T> inline constexpr bool RECTIFIED = is_one_of<T, half, float, int32_t>;
// CANN 9.1.0 has no integer division, and no minimum of bfloat16_t and a scalar.
template <class T> inline constexpr bool DIVIDED = PORTABLE ? IEEE<T> : WIDE_NOT_BF16<T>;
template <class T> inline constexpr bool MIN_SCALAR = PORTABLE ? NOT_BF16<T> : NUMBER<T>;
template <class T> inline constexpr bool ANY = sizeof(T) <= 4;

template <class T> using Integer = std::enable_if_t<INT<T>, T>;

// A 16-bit integer is summed in 32 bits.
template <class T> struct Summed { using type = T; };
template <> struct Summed<int16_t> { using type = int32_t; };
template <> struct Summed<uint16_t> { using type = uint32_t; };

// A scalar count of 16 bits, as a lane of any width holds it.
template <class T>
Lanes shift_counts(int16_t count) {
    const std::make_signed_t<T> clamped = count < 0 ? -1 : count > 64 ? 64 : count;
    return splat(&clamped, sizeof(T));
}

}  // namespace asc_host::vf

#define ASC_HOST_LIST(...) __VA_ARGS__
#define ASC_HOST_IN const vf::Register<T>&
#define ASC_HOST_MASK const vf::Mask& mask

// A call with one result, in both of its forms. The statement writes `dst`, and may use `here`.
#define ASC_HOST_CALL(call, types, Result, parameters, ...) \
    template <class T, If<vf::types<T>> = 0> \
    void call(Result& dst, ASC_HOST_LIST parameters, ASC_HOST_SITE) { \
        const vf::Call here{at, #call}; \
        __VA_ARGS__; \
    } \
    template <class T, If<vf::types<T>> = 0> \
    ASC_HOST_RETURNING(call) Result call(ASC_HOST_LIST parameters, ASC_HOST_SITE) { \
        const vf::Call here{at, #call}; \
        Result dst; \
        __VA_ARGS__; \
        return dst; \
    }
#define ASC_HOST_COMPUTE(op, ...) \
    vf::compute(here, vf::Op::op, vf::type_of<T>, dst, {__VA_ARGS__}, mask)

#define ASC_HOST_UNARY(call, op, types) \
    ASC_HOST_CALL( \
        call, types, vf::Register<T>, (ASC_HOST_IN a, ASC_HOST_MASK), ASC_HOST_COMPUTE(op, &a))
#define ASC_HOST_BINARY(call, op, types, Result) \
    ASC_HOST_CALL( \
        call, types, Result, (ASC_HOST_IN a, ASC_HOST_IN b, ASC_HOST_MASK), \
        ASC_HOST_COMPUTE(op, &a, &b))
#define ASC_HOST_WITH_SCALAR(call, op, types, scalar_types, Result) \
    ASC_HOST_BINARY(call, op, types, Result) \
    ASC_HOST_CALL( \
        call##_scalar, scalar_types, Result, \
        (ASC_HOST_IN a, vf::Exactly<T> scalar, ASC_HOST_MASK), \
        const vf::Lanes b = vf::splat(&scalar, sizeof(T)); ASC_HOST_COMPUTE(op, &a, &b))
#define ASC_HOST_SHIFT(call, op) \
    ASC_HOST_CALL( \
        call, INT, vf::Register<T>, \
        (ASC_HOST_IN a, const vf::Register<std::make_signed_t<vf::Integer<T>>>& b, ASC_HOST_MASK), \
        ASC_HOST_COMPUTE(op, &a, &b)) \
    ASC_HOST_CALL( \
        call##_scalar, INT, vf::Register<T>, (ASC_HOST_IN a, int16_t count, ASC_HOST_MASK), \
        const vf::Lanes b = vf::shift_counts<T>(count); ASC_HOST_COMPUTE(op, &a, &b))
#define ASC_HOST_ON_MASKS(call, op, parameters, ...) \
    inline void call(vf::Mask& dst, ASC_HOST_LIST parameters, ASC_HOST_MASK, ASC_HOST_SITE) { \
        vf::compute({at, #call}, vf::Op::op, vf::type_of<uint8_t>, dst, {__VA_ARGS__}, mask); \
    } \
    ASC_HOST_RETURNING(call) \
    inline vf::Mask call(ASC_HOST_LIST parameters, ASC_HOST_MASK, ASC_HOST_SITE) { \
        vf::Mask dst; \
        vf::compute({at, #call}, vf::Op::op, vf::type_of<uint8_t>, dst, {__VA_ARGS__}, mask); \
        return dst; \
    }
#define ASC_HOST_LOGIC(call, op, types) \
    ASC_HOST_BINARY(call, op, types, vf::Register<T>) \
    ASC_HOST_ON_MASKS(call, op, (const vf::Mask& a, const vf::Mask& b), &a, &b)

namespace asc_host::api {

ASC_HOST_WITH_SCALAR(asc_add, ADD, NUMBER, NUMBER, vf::Register<T>)
ASC_HOST_WITH_SCALAR(asc_mul, MUL, WIDE, WIDE_NOT_BF16, vf::Register<T>)
ASC_HOST_WITH_SCALAR(asc_max, MAX, NUMBER, NUMBER, vf::Register<T>)
ASC_HOST_WITH_SCALAR(asc_min, MIN, NUMBER, MIN_SCALAR, vf::Register<T>)
ASC_HOST_BINARY(asc_sub, SUB, NUMBER, vf::Register<T>)
ASC_HOST_BINARY(asc_div, DIV, DIVIDED, vf::Register<T>)

ASC_HOST_WITH_SCALAR(asc_eq, EQ, NUMBER, NUMBER, vf::Mask)
ASC_HOST_WITH_SCALAR(asc_ne, NE, NOT_BF16, NUMBER, vf::Mask)
ASC_HOST_WITH_SCALAR(asc_lt, LT, NUMBER, NUMBER, vf::Mask)
ASC_HOST_WITH_SCALAR(asc_le, LE, NUMBER, NUMBER, vf::Mask)
ASC_HOST_WITH_SCALAR(asc_gt, GT, NUMBER, NUMBER, vf::Mask)
ASC_HOST_WITH_SCALAR(asc_ge, GE, NUMBER, NUMBER, vf::Mask)

ASC_HOST_UNARY(asc_abs, ABS, SIGNED)
ASC_HOST_UNARY(asc_neg, NEG, SIGNED)
ASC_HOST_UNARY(asc_relu, RELU, RECTIFIED)
ASC_HOST_UNARY(asc_exp, EXP, IEEE)
ASC_HOST_UNARY(asc_ln, LN, IEEE)
ASC_HOST_UNARY(asc_sqrt, SQRT, IEEE)
ASC_HOST_UNARY(asc_rint, RINT, REAL)
ASC_HOST_UNARY(asc_round, ROUND, REAL)
ASC_HOST_UNARY(asc_floor, FLOOR, REAL)
ASC_HOST_UNARY(asc_ceil, CEIL, REAL)
ASC_HOST_UNARY(asc_trunc, TRUNC, REAL)

ASC_HOST_SHIFT(asc_shiftleft, SHIFT_LEFT)
ASC_HOST_SHIFT(asc_shiftright, SHIFT_RIGHT)
ASC_HOST_LOGIC(asc_and, AND, NUMBER)
ASC_HOST_LOGIC(asc_or, OR, NOT_BF16)
ASC_HOST_LOGIC(asc_xor, XOR, INT)
ASC_HOST_UNARY(asc_not, NOT, NOT_BF16)
ASC_HOST_ON_MASKS(asc_not, NOT_BIT, (const vf::Mask& a), &a)

template <class T, If<vf::IEEE<T>> = 0>
void asc_madd(vf::Register<T>& dst, ASC_HOST_IN a, ASC_HOST_IN b, ASC_HOST_MASK, ASC_HOST_SITE) {
    const vf::Call here{at, __func__};
    ASC_HOST_COMPUTE(FMA, &dst, &a, &b);
}
template <class T, If<vf::IEEE<T>> = 0>
ASC_HOST_NEWER("asc_mula", "write asc_madd(a, b, sum, mask), which leaves a * b + sum in a")
void asc_mula(vf::Register<T>& dst, ASC_HOST_IN a, ASC_HOST_IN b, ASC_HOST_MASK, ASC_HOST_SITE) {
    const vf::Call here{at, __func__};
    ASC_HOST_COMPUTE(FMA, &a, &b, &dst);
}
template <class T, If<vf::IEEE<T>> = 0>
ASC_HOST_NEWER("asc_fma", "write asc_madd(a, b, c, mask), which leaves a * b + c in a")
vf::Register<T> asc_fma(ASC_HOST_IN a, ASC_HOST_IN b, ASC_HOST_IN c, ASC_HOST_MASK, ASC_HOST_SITE) {
    const vf::Call here{at, __func__};
    vf::Register<T> dst;
    return ASC_HOST_COMPUTE(FMA, &a, &b, &c), dst;
}

// The operands are copies, since either may also be a result.
template <class T, If<vf::INT<T> && sizeof(T) == 4> = 0>
void asc_mull(
    vf::Register<T>& low, vf::Register<T>& high, vf::Register<T> a, vf::Register<T> b,
    ASC_HOST_MASK, ASC_HOST_SITE) {
    vf::compute({at, __func__}, vf::Op::MUL_LOW, vf::type_of<T>, low, {&a, &b}, mask);
    vf::compute({at, __func__}, vf::Op::MUL_HIGH, vf::type_of<T>, high, {&a, &b}, mask);
}

ASC_HOST_CALL(
    asc_arange, SIGNED, vf::Register<T>, (vf::Exactly<T> start),
    vf::count_up(here, vf::type_of<T>, dst, vf::splat(&start, sizeof(T))))

#define ASC_HOST_EXTREME(call, op) \
    ASC_HOST_CALL( \
        call, WIDE_NOT_BF16, vf::Register<T>, (ASC_HOST_IN a, ASC_HOST_MASK), \
        vf::reduce_extreme(here, vf::Op::op, vf::type_of<T>, dst, a, mask))
ASC_HOST_EXTREME(asc_reduce_max, MAX)
ASC_HOST_EXTREME(asc_reduce_min, MIN)

#define ASC_HOST_SUM(call, types, group) \
    ASC_HOST_CALL( \
        call, types, vf::Register<typename vf::Summed<T>::type>, (ASC_HOST_IN a, ASC_HOST_MASK), \
        vf::reduce_sum(here, vf::type_of<T>, group, dst, a, mask))
ASC_HOST_SUM(asc_reduce_sum, WIDE_NOT_BF16, vf::BYTES)
ASC_HOST_SUM(asc_reduce_sum_datablock, WIDE_NOT_BF16, 32)
ASC_HOST_SUM(asc_pair_reduce_sum, IEEE, 2 * sizeof(T))

#define ASC_HOST_HISTOGRAM(call, first_bin) \
    inline void call( \
        vf::Register<uint16_t>& counts, const vf::Register<uint8_t>& values, ASC_HOST_MASK, \
        ASC_HOST_SITE) { \
        vf::histogram({at, #call}, first_bin, counts, values, mask); \
    }
ASC_HOST_HISTOGRAM(asc_frequency_histogram_bin0, 0)
ASC_HOST_HISTOGRAM(asc_frequency_histogram_bin1, 128)

}  // namespace asc_host::api
