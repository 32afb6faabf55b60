#pragma once

namespace AscendC::Std {

template <class T, class U>
constexpr auto ceil_div(const T& value, const U& divisor) { return (value + divisor - 1) / divisor; }
template <class T, class U>
constexpr auto ceil_division(const T& value, const U& divisor) { return ceil_div(value, divisor); }
template <class T, class U>
constexpr auto ceil_align(const T& value, const U& step) { return ceil_div(value, step) * step; }

}  // namespace AscendC::Std
