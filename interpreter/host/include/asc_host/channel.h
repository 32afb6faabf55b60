// Messages to the machine. Every value travels with its name, and every message with its line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

namespace asc_host {

// Wider than any operand, so that the machine sees what the chip's fields would cut.
using Int = int64_t;

// As a defaulted last argument, the caller's place.
struct Site {
    const char* file;
    int line;
    explicit Site(const char* file = __builtin_FILE(), int line = __builtin_LINE())
        : file(file), line(line) {}
};

// The names are those of `Space` in dialect/hardware.py.
enum class Space { GM, L1, L0A, L0B, L0C, BT, FB, UB };

struct Address {
    Space space;  // where the call expects it to be
    const char* element;
    uint64_t value;
};

struct Field {
    enum class Type : uint32_t { INTEGER, FLOAT_BITS, TEXT, ADDRESS };
    const char* name;
    Type type;
    Int number = 0;
    const char* text = nullptr;
    Space space = Space::GM;

    template <class T, std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, int> = 0>
    Field(const char* name, T value)
        : name(name), type(Type::INTEGER), number(static_cast<Int>(value)) {}
    Field(const char* name, float value);
    Field(const char* name, const char* literal);
    Field(const char* name, Space value);
    Field(const char* name, Address value);
};

using Fields = std::initializer_list<Field>;

// Queues one instruction, named as in dialect/instructions.
void issue(Site at, const char* instruction, Fields operands = {});
// Waits until the machine has caught up, and returns its answer. See program.py.
Int ask(Site at, const char* request, Fields arguments = {});

inline Int number(const volatile void* pointer) { return reinterpret_cast<intptr_t>(pointer); }

}  // namespace asc_host
