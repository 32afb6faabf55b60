// Of the C++ API, only the constants and scalar helpers that C API kernels borrow.
#pragma once

#include "asc_host/language.h"
#include "utils/std/algorithm.h"
#include "utils/std/cmath.h"

#ifndef GM_ADDR
#define GM_ADDR __gm__ uint8_t*
#endif

namespace AscendC {

constexpr int32_t BLOCK_CUBE = 16;
constexpr int32_t CUBE_MAX_SIZE = 256;
constexpr int32_t DEFAULT_C0_SIZE = 32;
constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr int32_t ONE_REPEAT_BYTE_SIZE = 256;

constexpr uint32_t DivCeil(uint32_t value, uint32_t step) { return Std::ceil_div(value, step); }
constexpr uint32_t Ceil(uint32_t value, uint32_t step) { return DivCeil(value, step); }
constexpr uint32_t AlignUp(uint32_t value, uint32_t step) { return Std::ceil_align(value, step); }
constexpr int32_t CeilDivision(int32_t value, int32_t step) {
    return step ? Std::ceil_div(value, step) : 0;
}

// Unlike the C API's query, this one counts each vector core of a mixed kernel.
inline int64_t GetBlockIdx() {
    return block_idx * asc_host::core.sub_blocks + asc_host::core.sub_block;
}
inline int64_t GetBlockNum() { return block_num; }
inline int64_t GetSubBlockIdx() { return asc_host::core.sub_block; }
using std::printf;

}  // namespace AscendC
