// Registers, and the operations on them that vector_runtime/ implements.
//
// A program is built without optimisation, so the calls only check types and come here.
#pragma once

#include "../asc_host/operands.h"

namespace asc_host::vf {

constexpr int BYTES = 256;

// A register of any type. A mask keeps each of its bits in a byte.
struct Lanes {
    uint8_t bytes[BYTES];
    uint8_t marks[BYTES];  // not 0 where the byte is undefined, as in the machine's memories
    Int writer = -1;       // the serial number of the instruction that wrote it
};

template <class T>
struct Register : Lanes {
    Register() {}
    template <class Other>
    explicit Register(const Register<Other>& same_bits) : Lanes(same_bits) {}
};

struct Mask : Lanes {
    Mask() {}
};

struct Call {
    Site at;
    const char* name;
};

struct Type {
    enum Kind { UNSIGNED, SIGNED, FLOAT } kind;
    int bits;
    int mantissa_bits = 0;
};

template <class T>
inline constexpr Type type_of{std::is_signed_v<T> ? Type::SIGNED : Type::UNSIGNED, 8 * sizeof(T)};
template <> inline constexpr Type type_of<float>{Type::FLOAT, 32, 23};
template <> inline constexpr Type type_of<half>{Type::FLOAT, 16, 10};
template <> inline constexpr Type type_of<bfloat16_t>{Type::FLOAT, 16, 7};
template <> inline constexpr Type type_of<fp8_e4m3fn_t>{Type::FLOAT, 8, 3};
template <> inline constexpr Type type_of<fp8_e5m2_t>{Type::FLOAT, 8, 2};
template <> inline constexpr Type type_of<int4b_t>{Type::SIGNED, 4};

// As `Exactly<T>`, a parameter takes no part in deducing T.
template <class T> using Exactly = std::enable_if_t<true, T>;

enum Pattern {
    PAT_ALLF = 0, PAT_VL1 = 1, PAT_VL2 = 2, PAT_VL3 = 3, PAT_VL4 = 4, PAT_VL8 = 8, PAT_VL16 = 16,
    PAT_VL32 = 32, PAT_VL64 = 64, PAT_VL128 = 128, PAT_ALL = 256, PAT_H, PAT_Q, PAT_M3, PAT_M4,
};

// Only the first four concern vector loads and stores alone.
enum Barrier {
    VV_ALL, VST_VLD, VLD_VST, VST_VST, VS_ALL, VST_LD, VLD_ST, VST_ST,
    SV_ALL, ST_VLD, LD_VST, ST_VST, SS_ALL, ST_LD, LD_ST, ST_ST,
};

enum class Op {
    ADD, SUB, MUL, MUL_LOW, MUL_HIGH, FMA, DIV, MAX, MIN, ABS, NEG, RELU, EXP, LN, SQRT,
    RINT, ROUND, FLOOR, CEIL, TRUNC, AND, OR, XOR, NOT, NOT_BIT, SHIFT_LEFT, SHIFT_RIGHT,
    EQ, NE, LT, LE, GT, GE,
};
enum class Rounding { rn, rna, rd, ru, rz, ro };
enum class Load {
    ALIGNED, UNALIGNED, ELEMENT, BLOCK, ELEMENT_PER_BLOCK, UNPACK, UNPACK4, UPSAMPLE, EVEN, ODD,
    MASK,
};
enum class Shuffle { EVEN, ODD, ZIP_LOW, ZIP_HIGH, PACK_LOW };

using Operands = std::initializer_list<const Lanes*>;

// Hands a function to the machine, which calls `run(body)` when PIPE_V gets to it.
void submit(Call, void* body, void (*run)(void*));
void barrier(Call, Barrier);

// In all of these, `size` is the bytes of a lane.
Mask pattern_mask(Call, int size, Pattern);
Mask first_lanes(Call, int size, Int count);
Mask every_lane();
Lanes splat(const void* scalar, int size);

void load(Call, Lanes& dst, Int address, int size, Load);
void load_blocks(Call, Lanes& dst, Int address, Int block_stride, const Mask&);
void gather(Call, Lanes& dst, Int address, int size, const Lanes& indices, const Mask&);
void gather_blocks(Call, Lanes& dst, Int address, int size, const Lanes& offsets, const Mask&);
// Stores the `kept` low bytes of each lane.
void store(Call, Int address, const Lanes&, int size, int kept, Int block_stride, const Mask&);
void store_first(Call, Int address, const Lanes&, int size, Int count, int alignment);
void store_mask(Call, Int address, const Mask&);

void compute(Call, Op, Type, Lanes& dst, Operands, const Mask&);
void select(Call, int size, Lanes& dst, const Lanes& on, const Lanes& off, const Mask&);
void fill(Call, int size, Lanes& dst, const Lanes& first_lane_of, const Mask&);
void count_up(Call, Type, Lanes& dst, const Lanes& start);
void convert(
    Call, Type to, Type from, Rounding, bool saturates, int position, Lanes& dst, const Lanes&,
    const Mask&);

void reduce_extreme(Call, Op, Type, Lanes& dst, const Lanes&, const Mask&);
// Sums each `group` bytes, and puts the sums in the first lanes.
void reduce_sum(Call, Type, int group, Lanes& dst, const Lanes&, const Mask&);
void histogram(Call, int first_bin, Lanes& counts, const Lanes&, const Mask&);

void shuffle(Call, Shuffle, int size, Lanes& dst, const Lanes& first, const Lanes& second);
void permute(Call, int size, Lanes& dst, const Lanes&, const Lanes& indices);
void squeeze(Call, int size, Lanes& dst, const Lanes&, const Mask&);

// What rewrite.py wraps the body of a `__simd_vf__` function in.
template <class Body>
void function(Site at, const char* name, Body body) {
    submit({at, name}, new Body(body), [](void* erased) {
        (*static_cast<Body*>(erased))();
        delete static_cast<Body*>(erased);
    });
}

}  // namespace asc_host::vf

#define ASC_HOST_RETURNING(call) \
    ASC_HOST_NEWER(#call " with a return value", "pass the result as the first argument")
#define ASC_HOST_RENAMED(call, older) ASC_HOST_NEWER(#call, "write " #older)
