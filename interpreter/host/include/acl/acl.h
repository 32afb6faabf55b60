// The host runtime's calls. Each one finishes before it returns, the asynchronous ones too.
#pragma once

#include "../asc_host/channel.h"

using aclError = int;
using aclrtStream = void*;
using aclrtContext = void*;

constexpr aclError ACL_SUCCESS = 0;
constexpr aclError ACL_ERROR_NONE = 0;
constexpr aclError ACL_ERROR_INVALID_PARAM = 100000;

enum aclrtMemMallocPolicy {
    ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY,
};
enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST, ACL_MEMCPY_HOST_TO_DEVICE, ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE, ACL_MEMCPY_DEFAULT,
};
enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL };
enum aclrtDevAttr { ACL_DEV_ATTR_AICORE_CORE_NUM, ACL_DEV_ATTR_VECTOR_CORE_NUM };

#define ACL_HOST_SITE ::asc_host::Site at = ::asc_host::Site()

aclError aclInit(const char* config_path);
aclError aclFinalize();
aclError aclrtSetDevice(int32_t device, ACL_HOST_SITE);
aclError aclrtResetDevice(int32_t device, ACL_HOST_SITE);
aclError aclrtGetDevice(int32_t* device);
aclError aclrtGetDeviceCount(uint32_t* count);
aclError aclrtGetDeviceInfo(uint32_t device, aclrtDevAttr attribute, int64_t* value, ACL_HOST_SITE);
aclError aclrtCreateContext(aclrtContext* context, int32_t device, ACL_HOST_SITE);
aclError aclrtSetCurrentContext(aclrtContext context);
aclError aclrtDestroyContext(aclrtContext context);
const char* aclGetRecentErrMsg();
// The status of this thread's latest failed call or launch. `Get` also clears it.
aclError aclrtGetLastError(aclrtLastErrLevel level);
aclError aclrtPeekAtLastError(aclrtLastErrLevel level);

aclError aclrtCreateStream(aclrtStream* stream, ACL_HOST_SITE);
aclError aclrtDestroyStream(aclrtStream stream, ACL_HOST_SITE);
aclError aclrtSynchronizeStream(aclrtStream stream, ACL_HOST_SITE);
aclError aclrtSynchronizeDevice(ACL_HOST_SITE);

aclError aclrtMalloc(void** pointer, size_t size, aclrtMemMallocPolicy policy, ACL_HOST_SITE);
aclError aclrtMallocHost(void** pointer, size_t size, ACL_HOST_SITE);
aclError aclrtFree(void* pointer, ACL_HOST_SITE);
aclError aclrtFreeHost(void* pointer, ACL_HOST_SITE);

aclError aclrtMemcpy(
    void* dst, size_t capacity, const void* src, size_t count, aclrtMemcpyKind kind, ACL_HOST_SITE);
aclError aclrtMemcpyAsync(
    void* dst, size_t capacity, const void* src, size_t count, aclrtMemcpyKind kind,
    aclrtStream stream, ACL_HOST_SITE);
aclError aclrtMemset(void* dst, size_t capacity, int32_t value, size_t count, ACL_HOST_SITE);
aclError aclrtMemsetAsync(
    void* dst, size_t capacity, int32_t value, size_t count, aclrtStream stream, ACL_HOST_SITE);

#undef ACL_HOST_SITE
