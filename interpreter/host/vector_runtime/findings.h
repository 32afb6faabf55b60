// What the machine is told when a vector function has run: its faults, footprint and cost.
#pragma once

#include <set>
#include <unordered_map>

#include "memory.h"

namespace asc_host::vf {

// The live bytes of an access that lie in its array, as a bit for each byte of a 32-byte block.
using Blocks = std::vector<std::pair<int, uint32_t>>;

inline Blocks blocks_of(const Trace& trace, const Access& access) {
    const Step& step = trace.steps[access.step];
    Blocks blocks;
    for (int i = 0; i < BYTES; ++i) {
        const int address = trace.maps[access.map][i];
        if (address == NO_BYTE || !step.live.has(i)) continue;
        if (access.starts_outside && access.direction == LOAD) {
            const ByteMap& map = trace.maps[access.map];
            const int last = *std::max_element(map.begin(), map.end());
            report_stray(step.call, LOAD, access.array, address, last);
            break;
        }
        if (address < access.array.start || address >= access.array.end) continue;
        const int block = address / 32;
        if (blocks.empty() || blocks.back().first != block) blocks.push_back({block, 0});
        blocks.back().second |= 1u << address % 32;
    }
    return blocks;
}

// Finds overlapping accesses that nothing orders. It is given them in program order.
class BarrierCheck {
public:
    explicit BarrierCheck(const Trace& trace) : trace(trace) {}

    void add(const Access& access, int block, uint32_t bytes) {
        auto& [loads, stores] = history[block];
        for (const Touch& each : stores) check(each, access, bytes);
        if (access.direction == LOAD) return loads.push_back({&access, bytes});
        for (const Touch& each : loads) check(each, access, bytes);
        // Whatever follows this store also follows the accesses that it was checked against.
        for (std::vector<Touch>* touches : {&loads, &stores}) {
            for (Touch& each : *touches) each.bytes &= ~bytes;
            const auto is_covered = [](Touch each) { return !each.bytes; };
            touches->erase(
                std::remove_if(touches->begin(), touches->end(), is_covered), touches->end());
        }
        stores.push_back({&access, bytes});
    }

private:
    struct Touch { const Access* access; uint32_t bytes; };
    const Trace& trace;
    std::unordered_map<int, std::array<std::vector<Touch>, 2>> history;
    std::set<std::tuple<const char*, int, int, Direction, Direction, bool>> reported;

    void check(Touch touch, const Access& later, uint32_t bytes) {
        const Access& earlier = *touch.access;
        if (!(touch.bytes & bytes) || earlier.step == later.step) return;
        const Call first = trace.steps[earlier.step].call, second = trace.steps[later.step].call;
        const bool same_register = earlier.variable == later.variable;
        const std::tuple key{
            second.at.file, second.at.line, first.at.line, earlier.direction, later.direction,
            same_register};
        if (reported.count(key) || trace.is_ordered(earlier.step, earlier.direction, later.step)) {
            return;
        }
        reported.insert(key);
        issue(second.at, "missing_barrier", {
            {"call", second.name}, {"writes", later.direction}, {"same_register", same_register},
            {"pointer", later.array.origin + later.array.start}, {"other_call", first.name},
            {"other_writes", earlier.direction}, {"other_file", first.at.file},
            {"other_line", first.at.line}});
    }
};

// The bytes of one array that a function loads, or stores.
struct Footprint {
    Direction direction;
    Extent array;
    std::map<int, uint32_t> blocks;

    // Sends the bytes as groups of equal runs at equal distances.
    void send(Site at) const {
        std::vector<std::pair<int, int>> runs;
        for (const auto& [block, bytes] : blocks) {
            const int size = bytes == UINT32_MAX ? 32 : 1;
            for (int i = 0, address = 32 * block; i < 32; i += size, address += size) {
                if (!(bytes >> i & 1)) continue;
                if (runs.empty() || runs.back().first + runs.back().second != address) {
                    runs.push_back({address, 0});
                }
                runs.back().second += size;
            }
        }
        for (size_t i = 0, count; i < runs.size(); i += count) {
            const auto [start, size] = runs[i];
            const int stride = i + 1 < runs.size() ? runs[i + 1].first - start : size;
            for (count = 1; i + count < runs.size(); ++count) {
                if (runs[i + count] != std::pair(start + int(count) * stride, size)) break;
            }
            issue(at, "access", {
                {"writes", direction}, {"pointer", array.origin + start}, {"size", size},
                {"count", count}, {"stride", stride}});
        }
    }
};

inline void send_findings(Call function, Run& run) {
    run.trace.find_live_bytes();
    BarrierCheck barriers(run.trace);
    std::map<std::pair<Direction, Int>, Footprint> footprints;
    for (const Access& access : run.accesses) {
        const std::pair key{access.direction, access.array.origin};
        Footprint& footprint =
            footprints.try_emplace(key, Footprint{access.direction, access.array}).first->second;
        for (const auto& [block, bytes] : blocks_of(run.trace, access)) {
            barriers.add(access, block, bytes);
            footprint.blocks[block] |= bytes;
        }
    }
    for (const auto& [key, footprint] : footprints) footprint.send(function.at);

    std::set<std::pair<const char*, int>> reported;
    for (const Step& step : run.trace.steps) {
        const Site at = step.call.at;
        if ((step.saturable & step.live).any() && reported.insert({at.file, at.line}).second) {
            issue(at, "depends_on_ctrl", {{"call", step.call.name}, {"bits", step.unset_bits}});
        }
    }
    const auto [occupancy, loads, stores] = run.cost;
    issue(function.at, "cost", {{"occupancy", occupancy}, {"loads", loads}, {"stores", stores}});
}

}  // namespace asc_host::vf
