#pragma once

#include <type_traits>

namespace AscendC::Std {
using std::conditional;
using std::conditional_t;
using std::enable_if;
using std::enable_if_t;
using std::integral_constant;
using std::is_same;
using std::is_same_v;
}  // namespace AscendC::Std
