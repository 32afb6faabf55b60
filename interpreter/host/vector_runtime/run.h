// The state of the vector function that is running, and the building of one instruction's result.
#pragma once

#include <cstring>
#include <map>
#include <tuple>

#include "trace.h"

namespace asc_host::vf {

constexpr uint8_t NEVER_WRITTEN = 1;
// The writer of a scalar operand, which is always defined.
constexpr Int NO_WRITER = INT64_MAX;

// What the machine shares with the program; vector_functions.py fills it before each run.
struct Shared {
    struct Header { uint64_t ctrl, set_bits; Int ulp; }* header = nullptr;
    uint8_t *bytes, *marks;
    Int capacity;
};
inline Shared ub;

// The array in UB that a pointer points into. `origin` is the pointer to byte 0 of UB.
struct Extent { Int origin, start, end; };

struct Access {
    int step;
    Direction direction;
    Extent array;
    int map;
    const Lanes* variable;
    bool starts_outside;
};

// Cycles on one of the two arithmetic units, and turns at the ports to UB.
struct Cost { Int occupancy = 0, loads = 0, stores = 0; };
// What cannot start beside another instruction holds both units.
constexpr Cost FREE{}, SIMPLE{1}, SLOW{2}, BOTH_UNITS{2}, APPROXIMATE{4}, ONE_LOAD{0, 1},
    ONE_STORE{0, 0, 1}, STRIDED_STORE{0, 0, 2};

struct Run {
    Int first_serial;
    Trace trace;
    std::vector<Access> accesses;
    Cost cost;
};
inline Run* running = nullptr;

// The machine's answers, which hold until the launch ends.
inline std::map<std::tuple<const char*, int, const char*>, uint8_t> known_marks;
inline std::map<Int, Extent> known_arrays;

// The mark for bytes that are undefined because `call` does `what`.
inline uint8_t mark_for(Call call, const char* what) {
    uint8_t& mark = known_marks[{call.at.file, call.at.line, what}];
    if (!mark) mark = ask(call.at, "undefined_lanes", {{"call", call.name}, {"what", what}});
    return mark;
}

// Counts an instruction, or reports that it is outside a vector function.
inline bool begin(Call call, Cost cost) {
    if (!running) return ask(call.at, "outside_vector_function", {{"call", call.name}}), false;
    Cost& total = running->cost;
    total.occupancy += cost.occupancy, total.loads += cost.loads, total.stores += cost.stores;
    return true;
}

// The result of one step. It starts as defined zeros.
struct Result : Lanes {
    explicit Result(Call call) : Lanes{}, call(call) {
        Trace& trace = running->trace;
        index = trace.steps.size();
        writer = running->first_serial + index;
        trace.steps.push_back({call, int(trace.dependences.size())});
    }

    Step& step() const { return running->trace.steps[index]; }

    // Each `group` bytes depend on the `used` bytes of the same group of `source`.
    void depend(const Lanes& source, int group, ByteSet used) {
        const uint8_t* const stale = link(source, {index, 0, group, used});
        for (int first = 0; stale && first < BYTES; first += group) {
            uint8_t mark = 0;
            for (int i = first; i < first + group; ++i) {
                if (used.has(i) && stale[i]) mark = stale[i];
            }
            if (mark) memset(marks + first, mark, group);
        }
    }

    // Depends on `mask`, and gives the bytes of the lanes that it enables.
    ByteSet obey(const Mask& mask, int size, int group) {
        ByteSet firsts, enabled;
        for (int first = 0; first < BYTES; first += size) {
            firsts.add(first);
            if (mask.bytes[first]) enabled.add(first, size);
        }
        depend(mask, group, firsts);
        return enabled;
    }

    void copy(const Lanes& source, const ByteMap& from) {
        const uint8_t* const stale = link(source, {index, 0, 0, {}, running->trace.keep(from)});
        for (int i = 0; i < BYTES; ++i) {
            if (from[i] == NO_BYTE) continue;
            bytes[i] = source.bytes[from[i]];
            if (stale && stale[from[i]]) marks[i] = stale[from[i]];
        }
    }

    // Reports undefined lanes that reach a reduction, once: the result then counts as defined.
    void must_be_defined() {
        if (const uint8_t mark = *std::max_element(marks, marks + BYTES)) {
            issue(call.at, "undefined_reduction", {{"call", call.name}, {"mark", mark}});
        }
        memset(marks, 0, BYTES);
    }

    const Call call;
    int index;

private:
    // Records a dependence, and gives the marks of `source` if it has any.
    const uint8_t* link(const Lanes& source, Dependence dependence) {
        static uint8_t unwritten[BYTES];
        static const uint8_t defined[BYTES] = {};
        if (source.writer == NO_WRITER) return nullptr;
        if (source.writer < running->first_serial) {
            memset(unwritten, mark_for(call, "reads a register that nothing wrote"), BYTES);
            return unwritten;
        }
        dependence.writer = source.writer - running->first_serial;
        learn(step().ended, running->trace.steps[dependence.writer].ended);
        running->trace.dependences.push_back(dependence);
        return memcmp(source.marks, defined, BYTES) ? source.marks : nullptr;
    }
};

// The map that takes each lane from lane `source(lane)`, or from none if that is negative.
template <class Source>
ByteMap lane_map(int size, Source source) {
    ByteMap map;
    for (int lane = 0; lane < BYTES / size; ++lane) {
        const Int from = source(lane);
        for (int i = 0; i < size; ++i) {
            map[lane * size + i] = from < 0 ? NO_BYTE : std::min<Int>(from * size + i, INT32_MAX);
        }
    }
    return map;
}

}  // namespace asc_host::vf
