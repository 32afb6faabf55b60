// What a core knows about itself.
#pragma once

#include "../../asc_host/operands.h"

namespace asc_host::api {

constexpr uint64_t ASC_L1_SIZE = 524288;
constexpr uint64_t ASC_L0A_SIZE = 65536;
constexpr uint64_t ASC_L0B_SIZE = 65536;
constexpr uint64_t ASC_L0C_SIZE = 262144;
constexpr uint64_t ASC_BT_SIZE = 4096;
constexpr uint64_t ASC_UB_SIZE = 253952;

constexpr int64_t asc_get_vf_len() { return 256; }
inline int64_t asc_get_block_idx() { return core.block; }
inline int64_t asc_get_block_num() { return core.blocks; }
inline int64_t asc_get_sub_block_id() { return core.sub_block; }
inline int64_t asc_get_sub_block_num() { return core.sub_blocks; }
inline uint64_t asc_get_phy_buf_addr(uint64_t offset) { return offset; }

inline int64_t asc_get_ctrl(ASC_HOST_SITE) { return ask(at, "get_ctrl"); }
inline void asc_set_ctrl(uint64_t config, ASC_HOST_SITE) {
    issue(at, "set_ctrl", {{"config", config}});
}

}  // namespace asc_host::api
