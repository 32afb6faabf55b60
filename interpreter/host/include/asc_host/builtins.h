// Built-ins of the vendor's compiler to which a call of the C API only passes its arguments.
#pragma once

#include "../c_api/cube_datamove/cube_datamove.h"
#include "../c_api/sync/sync.h"
#include "../c_api/sys_var/sys_var.h"
#include "../c_api/vector_datamove/vector_datamove.h"

namespace asc_host::api {

inline void set_mte2_nz_para(Word config, ASC_HOST_SITE) { asc_set_gm2l1_nz_para(config, at); }
inline void set_quant_pre(Word config, ASC_HOST_SITE) { asc_set_l0c_copy_prequant(config, at); }
inline void set_channel_para(Word config, ASC_HOST_SITE) {
    asc_set_l0c2gm_channel_para(config, at);
}
inline void set_mov_pad_val(uint32_t bits, ASC_HOST_SITE) { asc_set_copy_pad_val(bits, at); }
inline void set_flag(pipe_t from, pipe_t to, event_t id, ASC_HOST_SITE) {
    asc_sync_notify(from, to, id, at);
}
inline void wait_flag(pipe_t from, pipe_t to, event_t id, ASC_HOST_SITE) {
    asc_sync_wait(from, to, id, at);
}
inline void pipe_barrier(pipe_t pipe, ASC_HOST_SITE) { asc_sync_pipe(pipe, at); }
inline void set_ctrl(uint64_t config, ASC_HOST_SITE) { asc_set_ctrl(config, at); }
inline int64_t get_ctrl(ASC_HOST_SITE) { return asc_get_ctrl(at); }
inline int64_t get_block_idx() { return asc_get_block_idx(); }
inline int64_t get_block_num() { return asc_get_block_num(); }
inline int64_t get_subblockid() { return asc_get_sub_block_id(); }

}  // namespace asc_host::api
