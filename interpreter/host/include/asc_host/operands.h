// The parameter types of the C API's calls.
#pragma once

#include "enums.h"
#include "language.h"

namespace asc_host {

template <class T> inline constexpr const char* element_name = "void";
#define ASC_HOST_ELEMENT(T) template <> inline constexpr const char* element_name<T> = #T;
ASC_HOST_ELEMENT(int4b_t) ASC_HOST_ELEMENT(int8_t) ASC_HOST_ELEMENT(uint8_t)
ASC_HOST_ELEMENT(fp8_e4m3fn_t) ASC_HOST_ELEMENT(fp8_e5m2_t) ASC_HOST_ELEMENT(hifloat8_t)
ASC_HOST_ELEMENT(int16_t) ASC_HOST_ELEMENT(uint16_t) ASC_HOST_ELEMENT(half)
ASC_HOST_ELEMENT(bfloat16_t) ASC_HOST_ELEMENT(int32_t) ASC_HOST_ELEMENT(uint32_t)
ASC_HOST_ELEMENT(float) ASC_HOST_ELEMENT(int64_t) ASC_HOST_ELEMENT(uint64_t)
ASC_HOST_ELEMENT(fp8_e8m0_t) ASC_HOST_ELEMENT(fp4x2_e2m1_t) ASC_HOST_ELEMENT(fp4x2_e1m2_t)
#undef ASC_HOST_ELEMENT

template <bool condition> using If = std::enable_if_t<condition, int>;

template <class T, class... Listed>
inline constexpr bool is_one_of = (std::is_same_v<T, Listed> || ...);

// A pointer of any type. The machine checks the type, and that it points into `memory`.
template <Space memory>
struct Pointer : Address {
    template <class T>
    Pointer(T* pointer)
        : Address{memory, element_name<std::remove_cv_t<T>>, uint64_t(number(pointer))} {}
    template <class T>
    ASC_HOST_NEWER("a call that takes a pointer to const", "remove const from the pointer's type")
    Pointer(const T* pointer) : Pointer(const_cast<T*>(pointer)) {}
};
using Gm = Pointer<Space::GM>;
using L1 = Pointer<Space::L1>;
using L0a = Pointer<Space::L0A>;
using L0b = Pointer<Space::L0B>;
using L0c = Pointer<Space::L0C>;
using Fb = Pointer<Space::FB>;
using Ub = Pointer<Space::UB>;

// An integer in the older generations, and an `Enum` in the newest.
template <class Enum>
struct IntOr {
    Int value;
    IntOr(Int value) : value(value) {}
    IntOr(Enum value) : value(static_cast<Int>(value)) {}
};

template <class T>
inline constexpr bool is_real = std::is_floating_point_v<T> || is_one_of<T, half, bfloat16_t>;

// A packed register. C++ lets a float stand for it, and keeps only its whole part.
struct Word {
    uint64_t value;
    bool from_real = false;
    float real = 0;
    template <class T, If<std::is_convertible_v<T, uint64_t> && !is_real<T>> = 0>
    Word(T value) : value(value) {}
    template <class T, If<is_real<T>> = 0>
    Word(T real) : value(Int(real)), from_real(true), real(real) {}

    uint64_t bits(Site at, const char* call) const {
        if (from_real) ask(at, "number_as_word", {{"call", call}, {"number", real}});
        return value;
    }
};

inline Int bit_field(uint64_t word, int first, int width) {
    return word >> first & ((uint64_t{1} << width) - 1);
}

template <class T>
uint32_t own_bits(T value) {
    uint32_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    return bits;
}

// The bits of a scalar, repeated to four bytes.
template <class T>
Int pattern(T value) {
    if constexpr (sizeof(T) == 8 && !is_real<T>) {
        return value;
    } else if constexpr (sizeof(T) > 4) {
        return pattern(float(value));
    } else {
        return own_bits(value) * (sizeof(T) == 1 ? 0x01010101u : sizeof(T) == 2 ? 0x00010001u : 1u);
    }
}

// The short forms take bytes, and drop what is left of a 32-byte block.
inline Int whole_blocks(Site at, const char* call, Int size) {
    if (size % 32 != 0) ask(at, "remainder_dropped", {{"call", call}, {"size", size}});
    return size / 32;
}

// The barrier that ends a `_sync` twin. Like the call, it does nothing on the other kind of core.
inline void drain(bool on_this_core, Site at = Site()) {
    if (on_this_core) issue(at, "sync_pipe", {{"on", PIPE_ALL}});
}

}  // namespace asc_host

#define ASC_HOST_SITE ::asc_host::Site at = ::asc_host::Site()
#define ASC_HOST_CUBE_SYNC(call) (call, ::asc_host::drain(ASC_IS_AIC))
#define ASC_HOST_VECTOR_SYNC(call) (call, ::asc_host::drain(ASC_IS_AIV))
