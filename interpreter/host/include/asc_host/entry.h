// Calls a kernel with the arguments that entry.py holds. rewrite.py adds the `main` that does.
#pragma once

#include <tuple>

#include "operands.h"

namespace asc_host {

void read_gm(void* to, Int from, size_t size);

template <class T>
void describe(Site at) {
    using Value = std::remove_cv_t<std::remove_pointer_t<T>>;
    using Sized = std::conditional_t<std::is_void_v<Value>, char, Value>;
    const char* kind = std::is_floating_point_v<Value>       ? "f"
                       : std::is_same_v<Value, bool>         ? "b"
                       : std::is_unsigned_v<Value>           ? "u"
                       : std::is_signed_v<Value> || std::is_enum_v<Value> ? "i" : "V";
    ask(at, "parameter", {
        {"is_pointer", std::is_pointer_v<T>}, {"element", element_name<Value>}, {"kind", kind},
        {"size", sizeof(Sized)}});
}

template <class T>
T next_value(Site at) {
    const Int address = ask(at, "next_value");
    T value;
    if constexpr (std::is_pointer_v<T>) value = reinterpret_cast<T>(address);
    else read_gm(&value, address, sizeof value);
    return value;
}

template <class... T>
int call_kernel(void (*kernel)(Launch, T...), Site at) {
    (describe<T>(at), ...);
    const Int blocks = ask(at, "bind");
    std::apply(kernel, std::tuple<Launch, T...>{Launch(at, blocks), next_value<T>(at)...});
    return 0;
}

inline int (*entry)();

}  // namespace asc_host
