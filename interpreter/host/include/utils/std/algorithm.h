#pragma once

#include <algorithm>

namespace AscendC::Std {
using std::max;
using std::min;
}  // namespace AscendC::Std
