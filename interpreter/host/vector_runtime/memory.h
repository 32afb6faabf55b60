// Loads, stores and barriers.
#pragma once

#include "formats.h"
#include "run.h"

namespace asc_host::vf {

// The machine reports a pointer that is not into UB, and answers with an empty array.
inline Extent array_at(Call call, Int pointer) {
    const Int origin = (pointer + (Int{1} << 31)) >> 32 << 32;
    if (const auto known = known_arrays.find(origin); known != known_arrays.end()) {
        return known->second;
    }
    const Int bounds = ask(call.at, "array_bounds", {{"pointer", pointer}});
    const Extent array{origin, bounds >> 32, bounds & UINT32_MAX};
    if (array.end) known_arrays[origin] = array;
    return array;
}

inline void report_stray(Call call, Direction direction, Extent array, Int first, Int last) {
    issue(call.at, "stray_access", {
        {"call", call.name}, {"writes", direction}, {"pointer", array.origin + array.start},
        {"first", first - array.start}, {"last", last - array.start}});
}

// Checks and records an access, and turns `map` from offsets into addresses. Bytes outside UB are
// dropped from it.
inline Extent locate(
    Result& result, Direction direction, Int pointer, int alignment, ByteMap& map,
    const Lanes& variable) {
    const Call call = result.call;
    const Extent array = array_at(call, pointer);
    const Int base = pointer - array.origin;
    Int first = INT64_MAX, last = INT64_MIN;
    for (int32_t& each : map) {
        if (each == NO_BYTE) continue;
        const Int address = base + each;
        first = std::min(first, address), last = std::max(last, address);
        each = array.end && address >= 0 && address < ub.capacity ? address : NO_BYTE;
    }
    if (array.end && base % alignment) {
        issue(call.at, "misaligned_access", {
            {"call", call.name}, {"address", base}, {"alignment", alignment}});
    }
    const bool is_stray = direction == STORE ? first < array.start || last >= array.end
                                             : first < 0 || last >= ub.capacity;
    if (array.end && is_stray) report_stray(call, direction, array, first, last);
    const bool starts_outside = !is_stray && (first < array.start || first >= array.end);
    running->trace.access(direction);
    running->accesses.push_back(
        {result.index, direction, array, running->trace.keep(map), &variable, starts_outside});
    return array;
}

inline void load_into(Lanes& dst, Result& result, Int pointer, int alignment, ByteMap map) {
    const Extent array = locate(result, LOAD, pointer, alignment, map, dst);
    uint8_t outside = 0, unwritten = 0;
    for (int i = 0; i < BYTES; ++i) {
        const int address = map[i];
        if (address == NO_BYTE) continue;
        result.bytes[i] = ub.bytes[address];
        if (address < array.start || address >= array.end) {
            if (!outside) outside = mark_for(result.call, "reads them here, outside its array");
            result.marks[i] = outside;
        } else if (ub.marks[address] == NEVER_WRITTEN) {
            if (!unwritten) unwritten = mark_for(result.call, "reads them here, from UB");
            result.marks[i] = unwritten;
        } else if (ub.marks[address]) {
            result.marks[i] = ub.marks[address];
        }
    }
    dst = result;
}

inline void store_from(const Lanes& src, Result& result, Int pointer, int alignment, ByteMap map) {
    ByteSet stored;
    for (int i = 0; i < BYTES; ++i) {
        if (map[i] != NO_BYTE) stored.add(i);
    }
    result.depend(src, 1, stored);
    locate(result, STORE, pointer, alignment, map, src);
    for (int i = 0; i < BYTES; ++i) {
        if (map[i] == NO_BYTE) continue;
        ub.bytes[map[i]] = src.bytes[i];
        ub.marks[map[i]] = result.marks[i];
    }
}

inline int element_for(int lane, int size, Load mode) {
    switch (mode) {
    case Load::ELEMENT: return 0;
    case Load::BLOCK: return lane % (32 / size);
    case Load::ELEMENT_PER_BLOCK: return lane / (32 / size);
    case Load::UNPACK: return lane % 2 ? -1 : lane / 2;
    case Load::UNPACK4: return lane % 4 ? -1 : lane / 4;
    case Load::UPSAMPLE: return lane / 2;
    case Load::EVEN: return 2 * lane;
    case Load::ODD: return 2 * lane + 1;
    case Load::MASK: return lane / 8;
    default: return lane;
    }
}

void load(Call call, Lanes& dst, Int address, int size, Load mode) {
    if (!begin(call, ONE_LOAD)) return;
    int alignment = mode == Load::ELEMENT_PER_BLOCK ? 8 * size : 32;
    if (mode == Load::UNALIGNED || mode == Load::ELEMENT) alignment = size;
    Result result(call);
    const auto element = [&](int lane) { return element_for(lane, size, mode); };
    load_into(dst, result, address, alignment, lane_map(size, element));
    for (int i = 0; mode == Load::MASK && i < BYTES; ++i) dst.bytes[i] = dst.bytes[i] >> i % 8 & 1;
}

// A block is read whole if the mask enables any of it.
void load_blocks(Call call, Lanes& dst, Int address, Int block_stride, const Mask& mask) {
    if (!begin(call, ONE_LOAD)) return;
    Result result(call);
    const ByteSet enabled = result.obey(mask, 1, 32).whole_groups(32);
    load_into(dst, result, address, 32, lane_map(32, [&](int block) {
        return enabled.has(32 * block) ? block * block_stride : -1;
    }));
}

void gather(Call call, Lanes& dst, Int address, int size, const Lanes& indices, const Mask& mask) {
    if (!begin(call, ONE_LOAD)) return;
    Result result(call);
    const ByteSet enabled = result.obey(mask, size, size);
    result.depend(indices, size, enabled);
    load_into(dst, result, address, 32, lane_map(size, [&](int lane) {
        return enabled.has(lane * size) ? Int(read_lane(indices, 8 * size, lane)) : -1;
    }));
}

void gather_blocks(
    Call call, Lanes& dst, Int address, int size, const Lanes& offsets, const Mask& mask) {
    if (!begin(call, ONE_LOAD)) return;
    Result spread(call);
    spread.copy(offsets, lane_map(4, [](int lane) { return lane / 8; }));
    Result result(call);
    const ByteSet enabled = result.obey(mask, size, size);
    result.depend(spread, 32, enabled.whole_groups(32));
    load_into(dst, result, address, 32, lane_map(1, [&](int byte) -> Int {
        if (!enabled.has(byte)) return -1;
        const Int offset = read_lane(offsets, 32, byte / 32);
        if (offset % 32 && byte % 32 == 0) {
            issue(call.at, "misaligned_access", {
                {"call", call.name}, {"address", int32_t(address) + offset}, {"alignment", 32}});
        }
        return offset + byte % 32;
    }));
}

void store(
    Call call, Int address, const Lanes& src, int size, int kept, Int block_stride,
    const Mask& mask) {
    if (!begin(call, block_stride == 1 ? ONE_STORE : STRIDED_STORE)) return;
    Result result(call);
    const ByteSet enabled = result.obey(mask, size, size);
    ByteMap map;
    map.fill(NO_BYTE);
    for (int first = 0, packed = 0; first < BYTES; first += size, packed += kept) {
        // Where the mask is undefined, the chip may store or not.
        const bool may_store = enabled.has(first) || result.marks[first];
        for (int i = 0; i < kept && may_store; ++i) {
            map[first + i] = packed / 32 * 32 * block_stride + packed % 32 + i;
        }
    }
    store_from(src, result, address, 32, map);
}

void store_first(Call call, Int address, const Lanes& src, int size, Int count, int alignment) {
    if (!begin(call, ONE_STORE)) return;
    Result result(call);
    const auto element = [&](int lane) { return lane < count ? lane : -1; };
    store_from(src, result, address, alignment, lane_map(size, element));
}

void store_mask(Call call, Int address, const Mask& mask) {
    if (!begin(call, FREE)) return;
    Result packed(call);
    packed.depend(mask, BYTES, ByteSet::all());
    for (int bit = 0; bit < BYTES; ++bit) packed.bytes[bit / 8] |= (mask.bytes[bit] & 1) << bit % 8;
    store_first(call, address, packed, 1, BYTES / 8, 32);
}

void barrier(Call call, Barrier kind) {
    if (!begin(call, FREE)) return;
    if (kind == VV_ALL || kind == VST_VLD) running->trace.barrier(STORE, LOAD);
    if (kind == VV_ALL || kind == VLD_VST) running->trace.barrier(LOAD, STORE);
    if (kind == VV_ALL || kind == VST_VST) running->trace.barrier(STORE, STORE);
}

}  // namespace asc_host::vf
