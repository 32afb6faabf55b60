// What the vendor's compiler has built in, and what rewrite.py turns its syntax into.
#pragma once

#include <cstdio>

#include "channel.h"
#include "float16.h"
#include "unmodelled.h"

#define __NPU_ARCH__ 3510
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __forceinline__ inline
#define __aicore__
#define __host__
#define __schedmode__(mode)

// These pass through to the rewriter; they are macros so that `#ifndef` finds them.
#define __global__ __global__
#define __simd_vf__ __simd_vf__
#define __simd_callee__ __simd_callee__
#define __gm__ __gm__
#define __cbuf__ __cbuf__
#define __ca__ __ca__
#define __cb__ __cb__
#define __cc__ __cc__
#define __biasbuf__ __biasbuf__
#define __fbuf__ __fbuf__
#define __ubuf__ __ubuf__
#define __ssbuf__ __ssbuf__

#define ASC_IS_AIC (::asc_host::core.is_cube)
#define ASC_IS_AIV (!::asc_host::core.is_cube)
#define ASC_IS_NOT_AIC ASC_IS_AIV
#define ASC_IS_NOT_AIV ASC_IS_AIC

struct fp8_e4m3fn_t { uint8_t bits; };
struct fp8_e5m2_t { uint8_t bits; };
struct fp8_e8m0_t { uint8_t bits; };
struct hifloat8_t { uint8_t bits; };
struct int4b_t { uint8_t bits; };
struct fp4x2_e2m1_t { uint8_t bits; };
struct fp4x2_e1m2_t { uint8_t bits; };

enum pipe_t {
    PIPE_S = 0, PIPE_V = 1, PIPE_M = 2, PIPE_MTE1 = 3, PIPE_MTE2 = 4, PIPE_MTE3 = 5,
    PIPE_ALL = 6, PIPE_FIX = 10,
};

enum event_t : int {
    EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7,
};

enum QuantMode_t : int {
    NoQuant = 0, F322F16 = 1, F322BF16 = 16,
    DEQF16 = 11, VDEQF16 = 10,
    QS322BF16_PRE = 36, VQS322BF16_PRE = 35,
    REQ8 = 9, VREQ8 = 8,
    REQ4 = 22, VREQ4 = 21,
    QF322F32_PRE = 15, VQF322F32_PRE = 14,
    QF322F16_PRE = 32, VQF322F16_PRE = 31,
    QF322BF16_PRE = 34, VQF322BF16_PRE = 33,
    QF322B8_PRE = 24, VQF322B8_PRE = 23,
    QF322S4_PRE = 26, VQF322S4_PRE = 25,
    QF322FP8_PRE = 13, VQF322FP8_PRE = 12,
    QF322HIF8_PRE = 3, VQF322HIF8_PRE = 2,
    QF322HIF8_PRE_HYBRID = 5, VQF322HIF8_PRE_HYBRID = 4,
};

enum QuantMode_post { NoConv = 0 };

namespace asc_host {

struct Core {
    Int block, blocks, sub_block, sub_blocks;
    bool is_cube;
};
extern Core core;

// The fields between <<< and >>>. It becomes the kernel's first parameter.
struct Launch {
    Site at;
    Int blocks;
    void* stream;
    Launch(Site at, Int blocks, Int /* dynamic UB */ = 0, void* stream = nullptr)
        : at(at), blocks(blocks), stream(stream) {}
    // The guides also write nullptr for the second field.
    template <class T, std::enable_if_t<std::is_null_pointer_v<T>, int> = 0>
    Launch(Site at, Int blocks, T, void* stream = nullptr) : Launch(at, blocks, 0, stream) {}
};

struct Cores { Int cube, vector; bool mixed; };
struct Parameter { const char* name; const volatile void* pointer; };

void begin_launch(const Launch&, Cores, std::initializer_list<Parameter>);
bool next_core(const Launch&);
// Given the machine's answer as a core ends, runs what the machine first asks for, if anything.
inline Int (*run_deferred_work)(Int answer) = [](Int answer) { return answer; };

template <class Body>
void run(const Launch& launch, Cores cores, std::initializer_list<Parameter> pointers, Body body) {
    // Each core gets its own copy of the arguments, which it may change.
    for (begin_launch(launch, cores, pointers); next_core(launch);) Body{body}();
}

void* place(Site at, const void* key, const char* name, Space space, Int bytes, Int alignment);

// `Unique` is a lambda's type, so each declaration in each instantiation is one array.
template <class Unique>
void* declare(Unique, Site at, const char* name, Space space, Int bytes, Int alignment) {
    static char key;
    return place(at, &key, name, space, bytes, alignment);
}

}  // namespace asc_host

inline const int64_t& block_idx = asc_host::core.block;
inline const int64_t& block_num = asc_host::core.blocks;
