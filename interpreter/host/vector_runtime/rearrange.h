// Masks, and the instructions that move lanes without changing them.
#pragma once

#include "formats.h"
#include "run.h"

namespace asc_host::vf {

Lanes splat(const void* scalar, int size) {
    Lanes lanes{{}, {}, NO_WRITER};
    for (int first = 0; first < BYTES; first += size) memcpy(lanes.bytes + first, scalar, size);
    return lanes;
}

// Of the first `count` lanes, every `step`th.
inline Mask mask_of(int size, Int count, int step) {
    Mask mask;
    static_cast<Lanes&>(mask) = {{}, {}, NO_WRITER};
    for (int i = 0; i < std::min<Int>(count, BYTES / size); i += step) mask.bytes[i * size] = 1;
    return mask;
}

Mask every_lane() { return mask_of(1, BYTES, 1); }

Mask first_lanes(Call call, int size, Int count) {
    begin(call, FREE);
    return mask_of(size, count, 1);
}

Mask pattern_mask(Call call, int size, Pattern pattern) {
    begin(call, FREE);
    const int lanes = BYTES / size;
    const int count = pattern == PAT_H ? lanes / 2 : pattern == PAT_Q ? lanes / 4 : pattern;
    return mask_of(size, count, pattern == PAT_M3 ? 3 : pattern == PAT_M4 ? 4 : 1);
}

void select(Call call, int size, Lanes& dst, const Lanes& on, const Lanes& off, const Mask& mask) {
    if (!begin(call, SIMPLE)) return;
    Result result(call);
    const ByteSet enabled = result.obey(mask, size, size);
    result.depend(on, 1, enabled);
    result.depend(off, 1, ~enabled);
    for (int i = 0; i < BYTES; ++i) result.bytes[i] = (enabled.has(i) ? on : off).bytes[i];
    dst = result;
}

void fill(Call call, int size, Lanes& dst, const Lanes& src, const Mask& mask) {
    if (!begin(call, BOTH_UNITS)) return;
    Result result(call);
    const ByteSet enabled = result.obey(mask, size, size);
    result.copy(src, lane_map(size, [&](int i) { return enabled.has(i * size) ? 0 : -1; }));
    dst = result;
}

// An index into the lanes of two registers, one after the other.
inline int shuffled_from(int lane, int lanes, Shuffle how) {
    switch (how) {
    case Shuffle::EVEN: return 2 * lane;
    case Shuffle::ODD: return 2 * lane + 1;
    case Shuffle::ZIP_LOW: return lane % 2 * lanes + lane / 2;
    case Shuffle::ZIP_HIGH: return lane % 2 * lanes + (lanes + lane) / 2;
    default: return lane < lanes / 2 ? 2 * lane : -1;
    }
}

void shuffle(Call call, Shuffle how, int size, Lanes& dst, const Lanes& a, const Lanes& b) {
    if (!begin(call, SIMPLE)) return;
    const int lanes = BYTES / size;
    Result result(call);
    result.copy(a, lane_map(size, [&](int i) {
        const int from = shuffled_from(i, lanes, how);
        return from < lanes ? from : -1;
    }));
    result.copy(b, lane_map(size, [&](int i) { return shuffled_from(i, lanes, how) - lanes; }));
    dst = result;
}

void permute(Call call, int size, Lanes& dst, const Lanes& src, const Lanes& indices) {
    if (!begin(call, SIMPLE)) return;
    Result result(call);
    result.depend(indices, size, ByteSet::all());
    result.copy(src, lane_map(size, [&](int i) {
        return read_lane(indices, 8 * size, i) % (BYTES / size);
    }));
    dst = result;
}

void squeeze(Call call, int size, Lanes& dst, const Lanes& src, const Mask& mask) {
    if (!begin(call, SIMPLE)) return;
    Result result(call);
    const ByteSet enabled = result.obey(mask, size, BYTES);
    int next = 0;
    result.copy(src, lane_map(size, [&](int) {
        while (next < BYTES / size && !enabled.has(next * size)) ++next;
        return next < BYTES / size ? next++ : -1;
    }));
    dst = result;
}

}  // namespace asc_host::vf
