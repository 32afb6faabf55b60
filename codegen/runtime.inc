#include <cstdio>
#include <cstdlib>
#include <cstring>

#define ACL_CHECK(call) check::require_success((call), #call, __LINE__)

namespace check {

inline void require_success(aclError status, const char* call, int line)
{
    if (status != ACL_SUCCESS) {
        std::fprintf(stderr, "line %d: %s failed with status %d\n", line, call, static_cast<int>(status));
        std::exit(1);
    }
}

inline void require_launched(aclError status)
{
    if (status == ACL_ERROR_INVALID_PARAM) {
        std::fprintf(stderr, "the device has too few cores for this kernel: compile it with --soc\n");
    }
    if (status != ACL_SUCCESS) {
        std::fprintf(stderr, "the launch failed with status %d\n", static_cast<int>(status));
        std::exit(1);
    }
}

inline void require_prepared(int status)
{
    if (status < 0) {
        std::fprintf(stderr, "the working directory lacks the data file that was written with this source\n");
        std::exit(1);
    }
    if (status) {
        std::fprintf(stderr, "the scale of column %d is illegal\n", status - 1);
        std::exit(1);
    }
}

struct Device {
    aclrtStream stream = nullptr;

    Device()
    {
        ACL_CHECK(aclInit(nullptr));
        ACL_CHECK(aclrtSetDevice(0));
        ACL_CHECK(aclrtCreateStream(&stream));
    }
    ~Device()
    {
        ACL_CHECK(aclrtDestroyStream(stream));
        ACL_CHECK(aclrtResetDevice(0));
        ACL_CHECK(aclFinalize());
    }
};

// The same bytes on the host and on the device.
struct Array {
    size_t size;
    uint8_t* host;
    void* device = nullptr;

    explicit Array(size_t bytes) : size(bytes), host(new uint8_t[bytes]())
    {
        ACL_CHECK(aclrtMalloc(&device, size ? size : 1, ACL_MEM_MALLOC_HUGE_FIRST));
    }
    Array(const Array&) = delete;
    ~Array()
    {
        ACL_CHECK(aclrtFree(device));
        delete[] host;
    }

    // Repeats the first `period` bytes to the end, and copies all to the device.
    void upload(size_t period)
    {
        for (size_t at = period; at < size; ++at) host[at] = host[at - period];
        upload();
    }
    void upload() { ACL_CHECK(aclrtMemcpy(device, size, host, size, ACL_MEMCPY_HOST_TO_DEVICE)); }
    void download() { ACL_CHECK(aclrtMemcpy(host, size, device, size, ACL_MEMCPY_DEVICE_TO_HOST)); }
};

} // namespace check
