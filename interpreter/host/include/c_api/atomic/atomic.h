// Atomic add on GM.
#pragma once

#include "../../asc_host/operands.h"

namespace asc_host::newer {

inline void asc_set_atomic_add_int32(ASC_HOST_SITE) { issue(at, "set_atomic_add_int32"); }
inline void asc_disable_dma_atomic(ASC_HOST_SITE) { issue(at, "disable_dma_atomic"); }

}  // namespace asc_host::newer

namespace asc_host::api {

inline void asc_set_atomic_add_float(ASC_HOST_SITE) { issue(at, "set_atomic_add_float"); }
inline void asc_set_atomic_add_float16(ASC_HOST_SITE) { issue(at, "set_atomic_add_float16"); }
inline void asc_set_atomic_add_bfloat(ASC_HOST_SITE) { issue(at, "set_atomic_add_bfloat"); }
inline void asc_set_atomic_add_int8(ASC_HOST_SITE) { issue(at, "set_atomic_add_int8"); }
inline void asc_set_atomic_add_int(ASC_HOST_SITE) { asc_set_atomic_add_int32(at); }
inline void asc_set_atomic_none(ASC_HOST_SITE) { asc_disable_dma_atomic(at); }

}  // namespace asc_host::api
