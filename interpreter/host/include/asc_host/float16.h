// `half` and `bfloat16_t`, which not every host compiler has.
#pragma once

#include <cstdint>

namespace asc_host {

// An IEEE float of 16 bits. Arithmetic is done in float, and rounded when it is stored.
template <int mantissa_bits>
struct Float16 {
    uint16_t bits;

    Float16() = default;
    // From double, since going through float would round twice.
    constexpr Float16(double value) : bits(nearest(__builtin_bit_cast(uint64_t, value))) {}

    constexpr operator float() const {
        const int exponent = (bits & INFINITE) >> mantissa_bits;
        const uint64_t mantissa = bits & (ONE - 1);
        float magnitude = mantissa ? __builtin_nanf("") : __builtin_inff();
        if (exponent == 0) {
            magnitude = mantissa * power_of_two(1 - BIAS - mantissa_bits);
        } else if ((bits & INFINITE) != INFINITE) {
            magnitude = (ONE + mantissa) * power_of_two(exponent - BIAS - mantissa_bits);
        }
        return bits & SIGN ? -magnitude : magnitude;
    }

    template <class T> constexpr Float16& operator+=(T other) { return *this = *this + other; }
    template <class T> constexpr Float16& operator-=(T other) { return *this = *this - other; }
    template <class T> constexpr Float16& operator*=(T other) { return *this = *this * other; }
    template <class T> constexpr Float16& operator/=(T other) { return *this = *this / other; }

private:
    static constexpr int BIAS = (1 << (14 - mantissa_bits)) - 1;
    static constexpr uint64_t SIGN = 0x8000, ONE = 1 << mantissa_bits, INFINITE = SIGN - ONE;

    static constexpr double power_of_two(int exponent) {
        return __builtin_bit_cast(double, uint64_t(exponent + 1023) << 52);
    }

    // Rounds the bits of a double to nearest, with ties to even.
    static constexpr uint16_t nearest(uint64_t word) {
        const uint64_t sign = word >> 48 & SIGN, fraction = word << 12 >> 12;
        const int exponent = int(word >> 52 & 0x7FF) - 1023;
        if (exponent == 1024 && fraction != 0) return sign | INFINITE | ONE / 2;
        if (exponent > BIAS) return sign | INFINITE;
        // Subnormals have the spacing of the smallest exponent.
        const int stored = exponent < 1 - BIAS ? 1 - BIAS : exponent;
        const int dropped = 52 - mantissa_bits + stored - exponent;
        if (dropped > 53) return sign;
        const uint64_t significand = uint64_t{1} << 52 | fraction;
        const uint64_t below_half = (uint64_t{1} << (dropped - 1)) - 1;
        const uint64_t is_odd = significand >> dropped & 1;
        const uint64_t rounded = (significand + below_half + is_odd) >> dropped;
        // The leading one, and a carry out of the mantissa, each add one to the exponent field.
        return sign | ((stored + BIAS - 1) * ONE + rounded);
    }
};

}  // namespace asc_host

using bfloat16_t = asc_host::Float16<7>;

// A built-in type is preferred, because it also mixes with float in `?:`.
#if defined(__aarch64__)
using half = __fp16;
#elif defined(__FLT16_MAX__)
using half = _Float16;
#else
using half = asc_host::Float16<10>;
#endif
