#pragma once

#include <utility>

namespace AscendC::Std {
using std::declval;
using std::forward;
using std::index_sequence;
using std::make_index_sequence;
using std::move;
}  // namespace AscendC::Std
