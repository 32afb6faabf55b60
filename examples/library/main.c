// Runs the two layers of the library on device 0, and compares with the same arithmetic in C.
#include <stdio.h>
#include <stdlib.h>

#include "acl/acl.h"
#include "layers.h"

enum { M = 20, K = 64, HIDDEN = 96, N = 32 };

#define CHECK(call) check(call, #call)

static void check(int status, const char* call)
{
    if (status != 0) {
        fprintf(stderr, "%s returned %d\n", call, status);
        exit(1);
    }
}

static void* on_device(size_t bytes)
{
    void* device = NULL;
    CHECK(aclrtMalloc(&device, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    return device;
}

// Fills an array with small numbers, and gives its copy on the device.
static int8_t* random_array(int8_t* host, size_t count)
{
    for (size_t i = 0; i < count; ++i) host[i] = (int8_t)(rand() % 31 - 15);
    void* device = on_device(count);
    CHECK(aclrtMemcpy(device, count, host, count, ACL_MEMCPY_HOST_TO_DEVICE));
    return (int8_t*)device;
}

static int32_t dot(const int8_t* a, const int8_t* b, int count)
{
    int32_t sum = 0;
    for (int i = 0; i < count; ++i) sum += a[i] * b[i];
    return sum;
}

// relu(sum) / 16, rounded to nearest even and saturated.
static int8_t requantized(int32_t sum)
{
    const int32_t rounded = sum < 0 ? 0 : (sum + 7 + sum / 16 % 2) / 16;
    return (int8_t)(rounded > 127 ? 127 : rounded);
}

int main(void)
{
    static int8_t x[M * K], up[HIDDEN * K], down[N * HIDDEN];
    static int32_t y[M * N];
    aclrtStream stream = NULL;
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(0));
    CHECK(aclrtCreateStream(&stream));

    int8_t* device_x = random_array(x, sizeof x);
    int8_t* device_up = random_array(up, sizeof up);
    int8_t* device_down = random_array(down, sizeof down);
    int8_t* device_hidden = (int8_t*)on_device(M * HIDDEN);
    int32_t* device_y = (int32_t*)on_device(sizeof y);
    CHECK(launch_up(stream, device_x, device_up, device_hidden, M));
    CHECK(launch_down(stream, device_hidden, device_down, device_y, M));
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtMemcpy(y, sizeof y, device_y, sizeof y, ACL_MEMCPY_DEVICE_TO_HOST));

    int right = 0;
    for (int row = 0; row < M; ++row) {
        int8_t hidden[HIDDEN];
        for (int j = 0; j < HIDDEN; ++j) hidden[j] = requantized(dot(x + row * K, up + j * K, K));
        for (int j = 0; j < N; ++j) right += y[row * N + j] == dot(hidden, down + j * HIDDEN, HIDDEN);
    }
    printf("%d of %d results are right\n", right, M * N);

    void* arrays[] = {device_x, device_up, device_down, device_hidden, device_y};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; ++i) CHECK(aclrtFree(arrays[i]));
    CHECK(aclrtDestroyStream(stream));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    return right != M * N;
}
