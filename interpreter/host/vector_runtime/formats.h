// The element types as numbers. A double holds every value of every type exactly.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>

#include "registers/runtime.h"

namespace asc_host::vf {

// The bits of one element.
using Code = uint32_t;

inline int size_of(Type type) { return (type.bits + 7) / 8; }
inline Code all_ones(Type type) { return (uint64_t{1} << type.bits) - 1; }
inline Code sign_bit(Type type) { return Code{1} << (type.bits - 1); }
inline bool is_half(Type type) { return type.mantissa_bits == 10; }

inline Code read_lane(const Lanes& lanes, int bits, int index) {
    const uint8_t* const at = lanes.bytes + index * bits / 8;
    if (bits == 4) return *at >> index % 2 * 4 & 15;
    if (bits == 8) return *at;
    return at[0] | at[1] << 8 | (bits == 32 ? at[2] << 16 | Code(at[3]) << 24 : 0);
}

// The lane must still be zero.
inline void write_lane(Lanes& lanes, int bits, int index, Code code) {
    uint8_t* const at = lanes.bytes + index * bits / 8;
    if (bits == 4) *at |= (code & 15) << index % 2 * 4;
    for (int byte = 0; byte < bits / 8; ++byte) at[byte] = code >> 8 * byte;
}

inline Int integer_value(Type type, Code code) {
    const bool is_negative = type.kind == Type::SIGNED && code & sign_bit(type);
    return is_negative ? Int(code) - (Int{1} << type.bits) : code;
}
inline Int lowest(Type type) { return type.kind == Type::SIGNED ? -Int(sign_bit(type)) : 0; }
inline Int highest(Type type) { return lowest(type) + all_ones(type); }

struct FloatFormat {
    int mantissa_bits, min_exponent;
    Code sign, nan, largest;

    explicit FloatFormat(Type type)
        : mantissa_bits(type.mantissa_bits),
          min_exponent(2 - (1 << (type.bits - mantissa_bits - 2))), sign(sign_bit(type)),
          nan(sign - 1),
          // e4m3 has no inf, and uses its top exponent for numbers.
          largest(mantissa_bits == 3 ? nan - 1 : nan - smallest_normal()) {}

    Code smallest_normal() const { return Code{1} << mantissa_bits; }
    bool is_finite(Code code) const { return (code & ~sign) <= largest; }
    Code flushed(Code code) const {
        return (code & ~sign) < smallest_normal() ? code & sign : code;
    }
};

inline double power_of_two(int exponent) {
    return __builtin_bit_cast(double, uint64_t(exponent + 1023) << 52);
}

inline double value_of(Type type, Code code) {
    if (type.kind != Type::FLOAT) return integer_value(type, code);
    if (type.bits == 32) return __builtin_bit_cast(float, code);
    const FloatFormat format(type);
    const Code magnitude = code & ~format.sign;
    double value = magnitude == format.largest + 1 && magnitude != format.nan ? INFINITY : NAN;
    if (format.is_finite(code)) {
        const int steps = std::max(int(magnitude >> format.mantissa_bits) - 1, 0);
        value = (magnitude - (steps << format.mantissa_bits)) *
                power_of_two(format.min_exponent + steps - format.mantissa_bits);
    }
    return code & format.sign ? -value : value;
}

inline double whole_number(double value, Rounding rounding) {
    switch (rounding) {
    case Rounding::rn: return std::rint(value);
    case Rounding::rna: return std::round(value);
    case Rounding::rd: return std::floor(value);
    case Rounding::ru: return std::ceil(value);
    case Rounding::rz: return std::trunc(value);
    case Rounding::ro: break;
    }
    const double below = std::floor(value);
    return below == value || std::fmod(below, 2) != 0 ? below : below + 1;
}

// Rounds as IEEE 754 does. In e4m3, NaN stands for inf.
inline Code float_code(Type type, double value, Rounding rounding = Rounding::rn) {
    if (std::isnan(value)) return sign_bit(type) - 1;  // The host's own NaN differs by processor.
    if (type.bits == 32 && rounding == Rounding::rn) return __builtin_bit_cast(Code, float(value));
    const FloatFormat format(type);
    const Code sign = std::signbit(value) ? format.sign : 0, infinite = format.largest + 1;
    if (std::isinf(value)) return sign | infinite;
    const int exponent = std::max(std::ilogb(value), format.min_exponent);
    const double units = value * power_of_two(format.mantissa_bits - exponent);
    // The leading one, and a carry out of the mantissa, each add one to the exponent field.
    const Int magnitude = (Int(exponent - format.min_exponent) << format.mantissa_bits) +
                          Int(std::fabs(whole_number(units, rounding)));
    if (magnitude <= format.largest) return sign | magnitude;
    const bool stays_finite = rounding == Rounding::rz || rounding == Rounding::ro ||
                              rounding == (sign ? Rounding::ru : Rounding::rd);
    return sign | (stays_finite ? format.largest : infinite);
}

// `rounded + error` rounded to odd, so that rounding it again to fewer bits is a single rounding.
inline double sticky(double rounded, long double error) {
    const bool is_odd = __builtin_bit_cast(uint64_t, rounded) & 1;
    if (is_odd || error == 0 || !std::isfinite(rounded)) return rounded;
    return std::nextafter(rounded, error > 0 ? INFINITY : -INFINITY);
}
inline double sticky(long double precise) {
    return sticky(double(precise), precise - double(precise));
}

}  // namespace asc_host::vf
