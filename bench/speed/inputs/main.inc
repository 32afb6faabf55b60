
// Runs the kernel on x.bin and w.bin, and writes asc.bin.
#include <cstdio>
#include <vector>

int main()
{
    constexpr size_t bytes = size_t{$size} * $size;
    const char* names[] = {"x.bin", "w.bin"};
    std::vector<int8_t> host(bytes);
    int8_t* device[3];
    aclrtStream stream;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtCreateStream(&stream);
    for (int8_t*& each : device) {
        aclrtMalloc(reinterpret_cast<void**>(&each), bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    }
    for (int i = 0; i < 2; ++i) {
        std::FILE* input = std::fopen(names[i], "rb");
        if (!input || std::fread(host.data(), 1, bytes, input) != bytes) return 1;
        std::fclose(input);
        aclrtMemcpy(device[i], bytes, host.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
    }
    launch_w8a8(stream, device[0], device[1], device[2]);
    aclrtSynchronizeStream(stream);
    aclrtMemcpy(host.data(), bytes, device[2], bytes, ACL_MEMCPY_DEVICE_TO_HOST);
    for (int8_t* each : device) aclrtFree(each);
    aclrtDestroyStream(stream);
    aclrtResetDevice(0);
    aclFinalize();
    std::FILE* output = std::fopen("asc.bin", "wb");
    return !output || std::fwrite(host.data(), 1, bytes, output) != bytes || std::fclose(output);
}
