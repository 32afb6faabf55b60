// Events, barriers, locks and cross-core flags.
#pragma once

#include "../../asc_host/operands.h"

namespace asc_host::api {

inline void asc_sync_notify(pipe_t pipe, pipe_t tpipe, Int id, ASC_HOST_SITE) {
    issue(at, "sync_notify", {{"producer", pipe}, {"consumer", tpipe}, {"id", id}});
}
inline void asc_sync_wait(pipe_t pipe, pipe_t tpipe, Int id, ASC_HOST_SITE) {
    issue(at, "sync_wait", {{"producer", pipe}, {"consumer", tpipe}, {"id", id}});
}

inline void asc_sync_pipe(pipe_t pipe, ASC_HOST_SITE) { issue(at, "sync_pipe", {{"on", pipe}}); }
inline void asc_sync(ASC_HOST_SITE) { asc_sync_pipe(PIPE_ALL, at); }

// A vector core's shorthands: one pipe signals the two others, then drains.
inline void asc_sync_vec(ASC_HOST_SITE) { asc_sync_pipe(PIPE_ALL, at); }
inline void asc_host_signal_vector_pipes(Site at, pipe_t pipe, pipe_t other_copier, Int id) {
    for (pipe_t tpipe : {other_copier, PIPE_V}) asc_sync_notify(pipe, tpipe, id, at);
    for (pipe_t tpipe : {other_copier, PIPE_V}) asc_sync_wait(pipe, tpipe, id, at);
    asc_sync_pipe(pipe, at);
}
inline void asc_sync_mte2(Int id, ASC_HOST_SITE) {
    asc_host_signal_vector_pipes(at, PIPE_MTE2, PIPE_MTE3, id);
}
inline void asc_sync_mte3(Int id, ASC_HOST_SITE) {
    asc_host_signal_vector_pipes(at, PIPE_MTE3, PIPE_MTE2, id);
}

inline void asc_lock(
    pipe_t pipe, Int mutex_id, ascMutexExecuteMode mode = ASC_LOCK_BLOCK, ASC_HOST_SITE) {
    issue(at, "lock", {{"on", pipe}, {"mutex_id", mutex_id}, {"mode", mode}});
}
inline void asc_unlock(
    pipe_t pipe, Int mutex_id, ascMutexExecuteMode mode = ASC_LOCK_BLOCK, ASC_HOST_SITE) {
    issue(at, "unlock", {{"on", pipe}, {"mutex_id", mutex_id}, {"mode", mode}});
}

inline void asc_sync_block_arrive(pipe_t pipe, Int flag_id, ASC_HOST_SITE) {
    issue(at, "sync_block_arrive", {{"on", pipe}, {"flag_id", flag_id}});
}
inline void asc_sync_block_wait(pipe_t pipe, Int flag_id, ASC_HOST_SITE) {
    issue(at, "sync_block_wait", {{"on", pipe}, {"flag_id", flag_id}});
}

inline void asc_sync_intra_arrive(pipe_t pipe, Int flag_id, ASC_HOST_SITE) {
    issue(at, "sync_intra_arrive", {{"on", pipe}, {"flag_id", flag_id}});
}
inline void asc_sync_intra_wait(pipe_t pipe, Int flag_id, ASC_HOST_SITE) {
    issue(at, "sync_intra_wait", {{"on", pipe}, {"flag_id", flag_id}});
}

inline void asc_sync_subblock_arrive(pipe_t pipe, Int flag_id, ASC_HOST_SITE) {
    issue(at, "sync_subblock_arrive", {{"on", pipe}, {"flag_id", flag_id}});
}
inline void asc_sync_subblock_wait(pipe_t pipe, Int flag_id, ASC_HOST_SITE) {
    issue(at, "sync_subblock_wait", {{"on", pipe}, {"flag_id", flag_id}});
}

inline void asc_sync_inter_arrive(pipe_t pipe, Int flag_id, ASC_HOST_SITE) {
    issue(at, "sync_inter_arrive", {{"on", pipe}, {"flag_id", flag_id}});
}
inline void asc_sync_inter_wait(pipe_t pipe, Int flag_id, ASC_HOST_SITE) {
    issue(at, "sync_inter_wait", {{"on", pipe}, {"flag_id", flag_id}});
}

}  // namespace asc_host::api
