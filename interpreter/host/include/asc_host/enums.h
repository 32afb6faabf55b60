// The C API's enums.
#pragma once

#include "language.h"
#include "releases.h"

enum ascMutexExecuteMode { ASC_LOCK_BLOCK = 0, ASC_LOCK_NON_BLOCK = 1 };

namespace asc_host::newer {

using asc_quant_mode = QuantMode_t;

enum class asc_unit_flag_mode : uint8_t { DISABLE = 0, ENABLE_KEEP = 2, ENABLE_UPDATE = 3 };
enum class asc_relu_pre_mode : uint8_t { NONE = 0, NORMAL = 1, SCALAR = 2, VECTOR = 3 };
enum class asc_dual_dst_mode : uint8_t {
    DUAL_DST_DISABLE = 0, DUAL_DST_SPLIT_M = 1, DUAL_DST_SPLIT_N = 2,
};
enum class asc_load_l2_cache_mode : uint8_t {
    NORMAL_FIRST_VICTIM = 0, NORMAL_LAST_VICTIM = 1, NORMAL_PERSISTENT = 2,
    NOTALLOC_KEEP = 4, NOTALLOC_CLEAN = 5, NOTALLOC_DROP = 6,
};
enum class asc_store_l2_cache_mode : uint8_t {
    NORMAL_FIRST_VICTIM = 0, NORMAL_LAST_VICTIM = 1, NORMAL_PERSISTENT = 2, NOTALLOC_CLEAN = 4,
};
enum class asc_channel_pad_mode : uint8_t {
    NONE, EXPAND_1B, EXPAND_2B, EXPAND_4B, EXPAND_8B, EXPAND_16B,
    COMPACT_4B, COMPACT_8B, COMPACT_16B,
};
enum class asc_hf32_round_mode : uint8_t {
    NEAREST_AWAY = 0, NEAREST_ZERO = NEAREST_AWAY, NEAREST_EVEN = 1,
};

}  // namespace asc_host::newer
