// The instructions of one run of a vector function, and the flow of bytes between them.
//
// Loads read their full width, so most functions read bytes that they have no use for. Only the
// bytes that flow into a store are live, and only those can race or depend on CTRL.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "registers/runtime.h"

namespace asc_host::vf {

// A set of a register's bytes.
struct ByteSet {
    uint64_t words[BYTES / 64] = {};

    static ByteSet all() { return {{~0ull, ~0ull, ~0ull, ~0ull}}; }
    bool has(int byte) const { return words[byte / 64] >> byte % 64 & 1; }
    bool any() const { return words[0] | words[1] | words[2] | words[3]; }
    // The bytes must lie in one lane.
    void add(int first, int count = 1) { words[first / 64] |= ((1ull << count) - 1) << first % 64; }

    ByteSet operator~() const { return {{~words[0], ~words[1], ~words[2], ~words[3]}}; }
    ByteSet operator&(ByteSet other) const {
        for (int i = 0; i < 4; ++i) other.words[i] &= words[i];
        return other;
    }
    ByteSet operator|(ByteSet other) const { return ~(~*this & ~other); }

    // Every byte of each aligned group that has a byte in the set. A group is at most 32 bytes,
    // or the whole register.
    ByteSet whole_groups(int size) const {
        if (size == BYTES) return any() ? all() : ByteSet{};
        const uint64_t group = (1ull << size) - 1, firsts = ~0ull / group;
        ByteSet result = *this;
        for (uint64_t& word : result.words) {
            for (int shift = 1; shift < size; shift *= 2) word |= word >> shift;
            word = (word & firsts) * group;
        }
        return result;
    }
};

// For each byte of a register, where it comes from or goes to.
using ByteMap = std::array<int32_t, BYTES>;
constexpr int32_t NO_BYTE = INT32_MIN;

// Each group of the reader's bytes depends on the `used` bytes of the same group of the writer's.
// With a `map`, each byte is instead a copy of the one that the map names.
struct Dependence {
    int reader, writer, group;
    ByteSet used;
    int map = -1;
};

enum Direction { LOAD, STORE };

// For each direction, the accesses before this position have ended.
using Ended = std::array<int, 2>;

inline void learn(Ended& known, Ended more) {
    for (int each : {LOAD, STORE}) known[each] = std::max(known[each], more[each]);
}

struct Step {
    Call call;
    int first_dependence;
    Ended ended = {};
    ByteSet live;
    int first_store = INT32_MAX;  // the earliest store that waits for this step's register
    ByteSet saturable;            // bytes that would differ under other values of `unset_bits`
    uint64_t unset_bits = 0;
};

struct Trace {
    std::vector<Step> steps;
    std::vector<Dependence> dependences;
    std::vector<ByteMap> maps;

    int keep(const ByteMap& map) { return maps.push_back(map), maps.size() - 1; }

    // Notes that the latest step accesses UB, and so waits at the barriers before it.
    void access(Direction direction) {
        learn(steps.back().ended, barred[direction]);
        learn(known[direction], steps.back().ended);
        if (direction == STORE) {
            steps.back().live = ByteSet::all();
            steps.back().first_store = steps.size() - 1;
        }
    }

    void barrier(Direction earlier, Direction later) {
        learn(barred[later], known[earlier]);
        barred[later][earlier] = steps.size();
    }

    void find_live_bytes() {
        for (auto each = dependences.rbegin(); each != dependences.rend(); ++each) {
            const Step& reader = steps[each->reader];
            Step& writer = steps[each->writer];
            writer.first_store = std::min(writer.first_store, reader.first_store);
            if (each->map < 0) {
                writer.live = writer.live | (reader.live.whole_groups(each->group) & each->used);
                continue;
            }
            for (int byte = 0; byte < BYTES; ++byte) {
                const int source = maps[each->map][byte];
                if (source != NO_BYTE && reader.live.has(byte)) writer.live.add(source);
            }
        }
    }

    // Whether barriers and register dependences make one access end before a later one starts.
    bool is_ordered(int earlier, Direction direction, int later) const {
        const Ended ended = steps[later].ended;
        if (earlier < ended[direction]) return true;
        if (direction == STORE) return false;
        const int store = steps[earlier].first_store;
        return store < ended[STORE] || store == later || (store < later && feeds(earlier, later));
    }

private:
    std::array<Ended, 2> known = {};   // what the accesses so far have waited for
    std::array<Ended, 2> barred = {};  // what all later ones will wait for

    bool feeds(int earlier, int later) const {
        std::vector<bool> reached(later - earlier + 1);
        reached[0] = true;
        for (size_t i = steps[earlier].first_dependence; i < dependences.size(); ++i) {
            const Dependence& each = dependences[i];
            if (each.reader > later) break;
            if (each.writer >= earlier && reached[each.writer - earlier]) {
                reached[each.reader - earlier] = true;
            }
        }
        return reached.back();
    }
};

}  // namespace asc_host::vf
