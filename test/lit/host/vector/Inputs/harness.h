// Runs each case as a kernel with 128 floats in `x`, and copies the first 64 of `y` out.
#include "acl/acl.h"
#include "c_api/asc_simd.h"

using Floats = __ubuf__ float*;

template <void (*body)(Floats, Floats)>
__global__ __vector__ void kernel(__gm__ float* data) {
    __ubuf__ float x[128];
    __ubuf__ float y[128];
    asc_init();
    asc_copy_gm2ub_align(x, data, 512);
    asc_sync_pipe(PIPE_ALL);
    body(x, y);
    asc_sync_pipe(PIPE_ALL);
    asc_copy_ub2gm_align(data, y, 256);
}

template <void (*... bodies)(Floats, Floats)>
void run() {
    float* data;
    aclrtMalloc((void**)&data, 512, ACL_MEM_MALLOC_HUGE_FIRST);
    // As a float, four of these bytes are about 3e5, which no half can hold.
    const auto fill = [&] { aclrtMemset(data, 512, 0x48, 512); };
    ((fill(), kernel<bodies><<<1>>>(data), aclrtSynchronizeDevice()), ...);
    aclrtFree(data);
}

#define ALL asc_create_mask_b32(PAT_ALL)
