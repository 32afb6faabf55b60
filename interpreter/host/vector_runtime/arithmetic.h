// Arithmetic, casts and reductions, one lane at a time.
#pragma once

#include <optional>

#include "formats.h"
#include "run.h"

namespace asc_host::vf {

constexpr uint64_t KEEP_INF_NAN = 1ull << 48, KEEP_FP8_NAN = 1ull << 50,
                   SATURATE_ARITHMETIC = 1ull << 53, WRAP_CASTS = 1ull << 59,
                   IGNORE_SUFFIX = 1ull << 60;

// What an instruction does with results that do not fit their type.
class Overflow {
public:
    // `saturates(ctrl)` reads only the `bits` of CTRL.
    template <class Rule>
    Overflow(Result& result, Type type, uint64_t bits, Rule saturates)
        : result(result), type(type), saturates(saturates(ub.header->ctrl)) {
        const uint64_t unset = bits & ~ub.header->set_bits;
        for (uint64_t flipped = unset; flipped; flipped = (flipped - 1) & unset) {
            if (saturates(ub.header->ctrl ^ flipped) != this->saturates) deciding = unset;
        }
    }

    static Overflow of_arithmetic(Result& result, Type type) {
        const uint64_t bit = type.kind == Type::FLOAT ? KEEP_INF_NAN : SATURATE_ARITHMETIC;
        return {result, type, bit, [&](uint64_t ctrl) -> bool {
            return type.kind == Type::FLOAT ? is_half(type) && !(ctrl & bit) : ctrl & bit;
        }};
    }

    static Overflow of_cast(Result& result, Type type, bool has_suffix) {
        const uint64_t bit = type.kind == Type::FLOAT ? KEEP_INF_NAN : WRAP_CASTS;
        return {result, type, bit | IGNORE_SUFFIX, [&](uint64_t ctrl) {
            const bool is_float32 = type.kind == Type::FLOAT && type.bits == 32;
            return !is_float32 && (ctrl & IGNORE_SUFFIX ? !(ctrl & bit) : has_suffix);
        }};
    }

    // In both of these, `byte` is where the result goes in its register.
    Code fit_integer(__int128 value, int byte) const {
        const Code wrapped = Code(value) & all_ones(type);
        if (value >= lowest(type) && value <= highest(type)) return wrapped;
        const Code clamped = Code(value < 0 ? lowest(type) : highest(type)) & all_ones(type);
        if (clamped != wrapped) depends_on(deciding, byte);
        return saturates ? clamped : wrapped;
    }

    Code fit_float(double value, int byte, Rounding rounding = Rounding::rn) const {
        const Code code = float_code(type, value, rounding);
        if (!saturates && !deciding) return code;
        const FloatFormat format(type);
        if (format.is_finite(code)) return code;
        depends_on(deciding, byte);
        if (!saturates) return code;
        if (!std::isnan(value)) return (code & format.sign) | format.largest;
        if (type.bits != 8) return 0;
        depends_on(KEEP_FP8_NAN & ~ub.header->set_bits, byte);
        return ub.header->ctrl & KEEP_FP8_NAN ? code : 0;
    }

private:
    Result& result;
    const Type type;
    const bool saturates;
    uint64_t deciding = 0;  // the bits that the kernel never set, if `saturates` hangs on them

    void depends_on(uint64_t unset_bits, int byte) const {
        if (!unset_bits || result.marks[byte]) return;
        result.step().saturable.add(byte);
        result.step().unset_bits |= unset_bits;
    }
};

inline bool is_comparison(Op op) { return op >= Op::EQ; }

inline bool compare(Op op, double a, double b) {
    switch (op) {
    case Op::EQ: return a == b;
    case Op::NE: return a != b;
    case Op::LT: return a < b;
    case Op::LE: return a <= b;
    case Op::GT: return a > b;
    default: return a >= b;
    }
}

// Whether `a` and not `b` is the maximum or minimum. NaN wins, and +0 is above -0.
inline bool beats(Op op, double a, double b) {
    if (std::isnan(a) || std::isnan(b)) return !std::isnan(b);
    if (op == Op::MIN) a = -a, b = -b;
    return a > b || (a == b && std::signbit(b) && !std::signbit(a));
}

// The product is exact, and Knuth's two-sum recovers what the addition drops.
inline double fused(double a, double b, double c) {
    const double product = a * b, sum = product + c, part = sum - product;
    return sticky(sum, (product - (sum - part)) + (c - part));
}

// Divide, exp, ln and sqrt: correctly rounded, flushed, and then moved by the chosen error.
inline Code approximate(Op op, Type type, const Code* codes, const Overflow& overflow, int byte) {
    const FloatFormat format(type);
    const double a = value_of(type, format.flushed(codes[0]));
    const double exact = op == Op::DIV    ? a / value_of(type, format.flushed(codes[1]))
                         : op == Op::SQRT ? std::sqrt(a)
                                          : sticky(op == Op::EXP ? expl(a) : logl(a));
    const Code code = format.flushed(overflow.fit_float(exact, byte));
    const Code moved = code + ub.header->ulp;
    const auto is_normal = [&](Code each) {
        return format.is_finite(each) && (each & ~format.sign) >= format.smallest_normal();
    };
    return is_normal(code) && is_normal(moved) ? moved : code;
}

inline Code float_lane(Op op, Type type, const Code* codes, const Overflow& overflow, int byte) {
    const double a = value_of(type, codes[0]), b = value_of(type, codes[1]);
    // bf16 is computed in f32.
    const auto fit = [&](double exact) {
        return overflow.fit_float(type.mantissa_bits == 7 ? float(exact) : exact, byte);
    };
    const auto whole = [&](Rounding how) { return float_code(type, whole_number(a, how)); };
    switch (op) {
    case Op::ADD: return fit(a + b);
    case Op::SUB: return fit(a - b);
    case Op::MUL: return fit(a * b);
    case Op::FMA: return fit(fused(a, b, value_of(type, codes[2])));
    case Op::ABS: return codes[0] & ~sign_bit(type);
    case Op::NEG: return codes[0] ^ sign_bit(type);
    case Op::RINT: return whole(Rounding::rn);
    case Op::ROUND: return whole(Rounding::rna);
    case Op::FLOOR: return whole(Rounding::rd);
    case Op::CEIL: return whole(Rounding::ru);
    case Op::TRUNC: return whole(Rounding::rz);
    default: return approximate(op, type, codes, overflow, byte);
    }
}

// Nothing if the result is undefined.
inline std::optional<Code> integer_lane(
    Op op, Type type, const Code* codes, const Overflow& overflow, int byte) {
    const Int a = integer_value(type, codes[0]), b = integer_value(type, codes[1]);
    switch (op) {
    case Op::ADD: return overflow.fit_integer(a + b, byte);
    case Op::SUB: return overflow.fit_integer(a - b, byte);
    case Op::MUL: return overflow.fit_integer(__int128(a) * b, byte);
    case Op::MUL_LOW: return Code(__int128(a) * b);
    case Op::MUL_HIGH: return Code(__int128(a) * b >> 32);
    case Op::DIV: return b ? std::optional(overflow.fit_integer(a / b, byte)) : std::nullopt;
    case Op::ABS: return Code(std::abs(a));
    case Op::NEG: return Code(-a);
    default: break;
    }
    if (codes[1] & sign_bit(type)) return std::nullopt;
    const int count = std::min<Code>(codes[1], type.bits);
    return op == Op::SHIFT_LEFT ? Code(uint64_t(a) << count) : Code(a >> count);
}

inline std::optional<Code> lane(
    Op op, Type type, const Code* codes, const Overflow& overflow, int byte) {
    const Code a = codes[0], b = codes[1];
    if (is_comparison(op)) return compare(op, value_of(type, a), value_of(type, b));
    switch (op) {
    case Op::AND: return a & b;
    case Op::OR: return a | b;
    case Op::XOR: return a ^ b;
    case Op::NOT: return ~a;
    case Op::NOT_BIT: return !a;
    case Op::RELU: return beats(Op::MAX, value_of(type, a), 0) ? a : 0;
    case Op::MAX:
    case Op::MIN: return beats(op, value_of(type, a), value_of(type, b)) ? a : b;
    default: break;
    }
    if (type.kind == Type::FLOAT) return float_lane(op, type, codes, overflow, byte);
    return integer_lane(op, type, codes, overflow, byte);
}

inline Cost cost_of(Op op, Type type) {
    switch (op) {
    case Op::DIV: case Op::EXP: case Op::LN: case Op::SQRT: return APPROXIMATE;
    case Op::ADD: case Op::SUB: case Op::MUL: return type.kind == Type::FLOAT ? SIMPLE : SLOW;
    case Op::RINT: case Op::ROUND: case Op::FLOOR: case Op::CEIL: case Op::TRUNC: return SLOW;
    case Op::MUL_LOW: return SLOW;
    case Op::MUL_HIGH: return FREE;  // The two halves of a product are one instruction.
    default: return SIMPLE;
    }
}

void compute(Call call, Op op, Type type, Lanes& dst, Operands operands, const Mask& mask) {
    if (!begin(call, cost_of(op, type))) return;
    const int size = size_of(type);
    Result result(call);
    const ByteSet enabled = result.obey(mask, size, size);
    for (const Lanes* each : operands) result.depend(*each, size, enabled);
    const Overflow overflow = Overflow::of_arithmetic(result, type);
    for (int index = 0, byte = 0; byte < BYTES; ++index, byte += size) {
        if (!enabled.has(byte)) continue;
        Code codes[3] = {}, *next = codes;
        for (const Lanes* each : operands) *next++ = read_lane(*each, type.bits, index);
        if (const auto code = lane(op, type, codes, overflow, byte)) {
            write_lane(result, type.bits, index, *code);
        } else {
            const char* why = op == Op::DIV ? "divides by zero" : "shifts by a negative count";
            memset(result.marks + byte, mark_for(call, why), size);
        }
    }
    dst = result;
}

void count_up(Call call, Type type, Lanes& dst, const Lanes& start) {
    if (!begin(call, SIMPLE)) return;
    Result result(call);
    const double first = value_of(type, read_lane(start, type.bits, 0));
    for (int i = 0; i < BYTES / size_of(type); ++i) {
        const bool is_float = type.kind == Type::FLOAT;
        write_lane(result, type.bits, i, is_float ? float_code(type, first + i) : Int(first) + i);
    }
    dst = result;
}

inline Code integer_code(Type type, double whole, const Overflow& overflow, int byte) {
    if (std::isnan(whole)) return 0;
    if (std::isinf(whole)) return whole < 0 ? lowest(type) : highest(type);
    // Past this bound the low 32 bits of a float are all zero, and so are the bound's.
    const double bound = power_of_two(62);
    return overflow.fit_integer(Int(std::clamp(whole, -bound, bound)), byte);
}

void convert(
    Call call, Type to, Type from, Rounding rounding, bool saturates, int position, Lanes& dst,
    const Lanes& src, const Mask& mask) {
    const bool is_fast = to.mantissa_bits >= 7 && from.mantissa_bits >= 7;  // f32, f16 and bf16
    if (!begin(call, is_fast ? SIMPLE : SLOW)) return;
    const int wide = std::max(to.bits, from.bits), narrow = std::min(to.bits, from.bits);
    const int lanes = 8 * BYTES / wide, group = narrow == 4 ? 4 : wide / 8;
    // Two 4-bit lanes share the byte at the position.
    const auto lane_in = [&](Type type, int i) {
        if (type.bits == wide) return i;
        return narrow == 4 ? i / 2 * 8 + 2 * position + i % 2 : wide / narrow * i + position;
    };
    ByteSet firsts, enabled;
    for (int i = 0; i < lanes; ++i) {
        const int byte = lane_in(from, i) * from.bits / 8;
        firsts.add(byte);
        if (mask.bytes[byte]) enabled.add(byte, size_of(from));
    }
    Result result(call);
    result.depend(mask, group, firsts);
    result.depend(src, group, enabled);
    const Overflow overflow = Overflow::of_cast(result, to, saturates);
    ByteSet written;
    for (int i = 0; i < lanes; ++i) {
        const int source = lane_in(from, i), target = lane_in(to, i), byte = target * to.bits / 8;
        written.add(byte, size_of(to));
        if (!enabled.has(source * from.bits / 8)) continue;
        const double value = value_of(from, read_lane(src, from.bits, source));
        write_lane(
            result, to.bits, target,
            to.kind == Type::FLOAT
                ? overflow.fit_float(value, byte, rounding)
                : integer_code(to, whole_number(value, rounding), overflow, byte));
    }
    for (int byte = 0; byte < BYTES; ++byte) {
        if (!written.has(byte)) result.marks[byte] = 0;
    }
    dst = result;
}

void reduce_extreme(Call call, Op op, Type type, Lanes& dst, const Lanes& src, const Mask& mask) {
    if (!begin(call, BOTH_UNITS)) return;
    const int size = size_of(type);
    Result result(call);
    const ByteSet enabled = result.obey(mask, size, BYTES);
    result.depend(src, BYTES, enabled);
    result.must_be_defined();
    Code best = op == Op::MAX ? lowest(type) : highest(type);
    if (type.kind == Type::FLOAT) best = float_code(type, op == Op::MAX ? -INFINITY : INFINITY);
    int winner = -1;
    for (int i = 0; i < BYTES / size; ++i) {
        const Code code = read_lane(src, type.bits, i);
        if (!enabled.has(i * size)) continue;
        if (winner < 0 || beats(op, value_of(type, code), value_of(type, best))) {
            best = code, winner = i;
        }
    }
    write_lane(result, type.bits, 0, best);
    write_lane(result, type.bits, 1, std::max(winner, 0));
    dst = result;
}

void reduce_sum(Call call, Type type, int group, Lanes& dst, const Lanes& src, const Mask& mask) {
    if (!begin(call, BOTH_UNITS)) return;
    const int size = size_of(type), lanes = BYTES / size, per_group = group / size;
    const Type sum = type.kind == Type::FLOAT ? type : Type{type.kind, 32};
    Result sums(call);
    const ByteSet enabled = sums.obey(mask, size, group);
    sums.depend(src, group, enabled);
    if (group == BYTES) sums.must_be_defined();
    const Overflow overflow = Overflow::of_arithmetic(sums, sum);
    Code codes[BYTES] = {};
    for (int i = 0; i < lanes; ++i) {
        const Code code = enabled.has(i * size) ? read_lane(src, type.bits, i) : 0;
        codes[i] = type.kind == Type::FLOAT ? code : Code(integer_value(type, code));
    }
    for (int step = 1; step < per_group; step *= 2) {
        for (int i = 0; i < lanes; i += 2 * step) {
            const Code pair[] = {codes[i], codes[i + step]};
            codes[i] = *lane(Op::ADD, sum, pair, overflow, i / per_group * group);
        }
    }
    const int spacing = group / size_of(sum), groups = BYTES / group;
    for (int i = 0; i < groups; ++i) write_lane(sums, sum.bits, i * spacing, codes[i * per_group]);
    Result result(call);
    result.copy(sums, lane_map(size_of(sum), [&](int i) { return i < groups ? i * spacing : -1; }));
    dst = result;
}

void histogram(Call call, int first_bin, Lanes& counts, const Lanes& values, const Mask& mask) {
    if (!begin(call, BOTH_UNITS)) return;
    Result result(call);
    const ByteSet enabled = result.obey(mask, 1, BYTES);
    result.depend(values, BYTES, enabled);
    result.must_be_defined();
    result.depend(counts, 2, ByteSet::all());
    int found[256] = {};
    for (int i = 0; i < BYTES; ++i) found[values.bytes[i]] += enabled.has(i);
    for (int bin = 0; bin < BYTES / 2; ++bin) {
        write_lane(result, 16, bin, read_lane(counts, 16, bin) + found[first_bin + bin]);
    }
    counts = result;
}

}  // namespace asc_host::vf
