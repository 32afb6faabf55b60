// Starting a kernel, and scalar access to GM.
#pragma once

#include "../../asc_host/operands.h"

namespace asc_host::newer {

template <class T, If<std::is_integral_v<T>> = 0>
T asc_load_dev(T* address) { return *address; }

}  // namespace asc_host::newer

namespace asc_host::api {

inline void asc_init(ASC_HOST_SITE) { issue(at, "init"); }

}  // namespace asc_host::api
