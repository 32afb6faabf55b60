// The calls that move data between UB and registers.
#pragma once

#include "runtime.h"

// The calls that set one are not modelled: it counts the loops around it, which C++ cannot see.
struct addr_reg {};
using iter_reg = addr_reg;

namespace asc_host::vf {

// Elements to add to an address.
struct Offset {
    int32_t elements;
    Offset(int32_t elements) : elements(elements) {}
    Offset(addr_reg) : elements(0) {}
};

template <class T>
T* after_bytes(T* pointer, Int bytes) { return reinterpret_cast<T*>(number(pointer) + bytes); }

}  // namespace asc_host::vf

namespace asc_host::api {

// A load, its form that returns the register, and its twin that then advances the pointer.
#define ASC_HOST_LOAD(call, twin, mode, types, mark, twin_mark) \
    template <class T, If<(types)> = 0> \
    mark void call(vf::Register<T>& dst, T* src, vf::Offset offset = 0, ASC_HOST_SITE) { \
        vf::load({at, #call}, dst, number(src + offset.elements), sizeof(T), vf::Load::mode); \
    } \
    template <class T, If<(types)> = 0> \
    ASC_HOST_RETURNING(call) vf::Register<T> call(T* src, vf::Offset offset = 0, ASC_HOST_SITE) { \
        vf::Register<T> dst; \
        vf::load({at, #call}, dst, number(src + offset.elements), sizeof(T), vf::Load::mode); \
        return dst; \
    } \
    template <class T, If<(types)> = 0> \
    twin_mark void twin(vf::Register<T>& dst, T*& src, int32_t step, ASC_HOST_SITE) { \
        vf::load({at, #twin}, dst, number(src), sizeof(T), vf::Load::mode); \
        src += step; \
    }
#define ASC_HOST_PLAIN_LOAD(call, mode, types) \
    ASC_HOST_LOAD(call, call##_postupdate, mode, types, , )
#define ASC_HOST_RENAMED_LOAD(call, stem, version, mode, types) \
    ASC_HOST_LOAD(stem##version, stem##_postupdate##version, mode, types, , ) \
    ASC_HOST_LOAD( \
        call, call##_postupdate, mode, types, ASC_HOST_RENAMED(call, stem##version), \
        ASC_HOST_RENAMED(call##_postupdate, stem##_postupdate##version))

ASC_HOST_PLAIN_LOAD(asc_loadalign, ALIGNED, sizeof(T) <= 8)
ASC_HOST_PLAIN_LOAD(asc_loadalign_unpack, UNPACK, sizeof(T) <= 4)
ASC_HOST_PLAIN_LOAD(asc_loadalign_upsample, UPSAMPLE, sizeof(T) <= 2)
ASC_HOST_PLAIN_LOAD(asc_loadalign_downsample, EVEN, sizeof(T) <= 2)
ASC_HOST_RENAMED_LOAD(asc_loadalign_unpack4, asc_loadalign_unpack, _v2, UNPACK4, sizeof(T) == 1)
ASC_HOST_RENAMED_LOAD(asc_loadalign_brc_elem, asc_loadalign_brc, , ELEMENT, sizeof(T) <= 4)
ASC_HOST_RENAMED_LOAD(asc_loadalign_brc_datablock, asc_loadalign_brc, _v2, BLOCK, sizeof(T) <= 4)
ASC_HOST_RENAMED_LOAD(
    asc_loadalign_brc_elem2datablock, asc_loadalign_brc, _v3, ELEMENT_PER_BLOCK,
    sizeof(T) == 2 || sizeof(T) == 4)

template <class T>
void asc_load(vf::Register<T>& dst, T* src, ASC_HOST_SITE) {
    vf::load({at, __func__}, dst, number(src), sizeof(T), vf::Load::UNALIGNED);
}
template <class T>
ASC_HOST_RETURNING(asc_load) vf::Register<T> asc_load(T* src, ASC_HOST_SITE) {
    vf::Register<T> dst;
    return asc_load(dst, src, at), dst;
}

template <class T, If<sizeof(T) <= 4> = 0>
void asc_loadalign_deintlv(
    vf::Register<T>& even, vf::Register<T>& odd, T* src, vf::Offset offset = 0, ASC_HOST_SITE) {
    vf::load({at, __func__}, even, number(src + offset.elements), sizeof(T), vf::Load::EVEN);
    vf::load({at, __func__}, odd, number(src + offset.elements), sizeof(T), vf::Load::ODD);
}

// A store, and its twin that then advances the pointer.
#define ASC_HOST_STORE(call, twin, part, types, mark, twin_mark) \
    template <class T, If<(types)> = 0> \
    mark void call( \
        T* dst, const vf::Register<T>& src, vf::Offset offset, const vf::Mask& mask, \
        ASC_HOST_SITE) { \
        const Int address = number(dst + offset.elements); \
        vf::store({at, #call}, address, src, sizeof(T), sizeof(T) / part, 1, mask); \
    } \
    template <class T, If<(types)> = 0> \
    mark void call(T* dst, const vf::Register<T>& src, const vf::Mask& mask, ASC_HOST_SITE) { \
        vf::store({at, #call}, number(dst), src, sizeof(T), sizeof(T) / part, 1, mask); \
    } \
    template <class T, If<(types)> = 0> \
    twin_mark void twin( \
        T*& dst, const vf::Register<T>& src, int32_t step, const vf::Mask& mask, ASC_HOST_SITE) { \
        vf::store({at, #twin}, number(dst), src, sizeof(T), sizeof(T) / part, 1, mask); \
        dst += step; \
    }
ASC_HOST_STORE(asc_storealign, asc_storealign_postupdate, 1, sizeof(T) <= 4, , )
ASC_HOST_STORE(asc_storealign_pack, asc_storealign_pack_postupdate, 2, sizeof(T) >= 2, , )
ASC_HOST_STORE(asc_storealign_pack_v2, asc_storealign_pack_postupdate_v2, 4, sizeof(T) == 4, , )
ASC_HOST_STORE(
    asc_storealign_pack_quarter, asc_storealign_pack_quarter_postupdate, 4, sizeof(T) == 4,
    ASC_HOST_RENAMED(asc_storealign_pack_quarter, asc_storealign_pack_v2),
    ASC_HOST_RENAMED(asc_storealign_pack_quarter_postupdate, asc_storealign_pack_postupdate_v2))

template <class T, If<sizeof(T) <= 4> = 0>
void asc_storealign_1st(T* dst, const vf::Register<T>& src, vf::Offset offset = 0, ASC_HOST_SITE) {
    vf::store_first({at, __func__}, number(dst + offset.elements), src, sizeof(T), 1, sizeof(T));
}
template <class T, If<sizeof(T) <= 4> = 0>
void asc_storealign_1st_postupdate(
    T*& dst, const vf::Register<T>& src, int32_t step, ASC_HOST_SITE) {
    asc_storealign_1st(dst, src, 0, at);
    dst += step;
}

// Before CANN 9.2 it stores wrong data unless the address is aligned.
template <class T>
void asc_store(T* dst, const vf::Register<T>& src, uint32_t count = vf::BYTES, ASC_HOST_SITE) {
    vf::store_first({at, __func__}, number(dst), src, sizeof(T), count, PORTABLE ? 32 : sizeof(T));
}

// The strided forms count 32-byte blocks.
template <class T>
void asc_loadalign(
    vf::Register<T>& dst, T* src, uint16_t block_stride, uint16_t repeat_stride,
    const vf::Mask& mask, ASC_HOST_SITE) {
    vf::load_blocks({at, __func__}, dst, number(src) + 32 * repeat_stride, block_stride, mask);
}
template <class T>
void asc_loadalign_postupdate(
    vf::Register<T>& dst, T*& src, uint16_t block_stride, uint16_t repeat_stride,
    const vf::Mask& mask, ASC_HOST_SITE) {
    asc_loadalign(dst, src, block_stride, 0, mask, at);
    src = vf::after_bytes(src, 32 * repeat_stride);
}
template <class T, If<sizeof(T) <= 4> = 0>
void asc_storealign(
    T* dst, const vf::Register<T>& src, uint16_t block_stride, uint16_t repeat_stride,
    const vf::Mask& mask, ASC_HOST_SITE) {
    const Int address = number(dst) + 32 * repeat_stride;
    vf::store({at, __func__}, address, src, sizeof(T), sizeof(T), block_stride, mask);
}
template <class T, If<sizeof(T) <= 4> = 0>
void asc_storealign_postupdate(
    T*& dst, const vf::Register<T>& src, uint16_t block_stride, uint16_t repeat_stride,
    const vf::Mask& mask, ASC_HOST_SITE) {
    asc_storealign(dst, src, block_stride, 0, mask, at);
    dst = vf::after_bytes(dst, 32 * repeat_stride);
}

// In UB a mask is 32 bytes.
inline void asc_loadalign(vf::Mask& dst, uint32_t* src, ASC_HOST_SITE) {
    vf::load({at, __func__}, dst, number(src), 1, vf::Load::MASK);
}
inline void asc_loadalign_postupdate(vf::Mask& dst, uint32_t*& src, int32_t bytes, ASC_HOST_SITE) {
    asc_loadalign(dst, src, at);
    src = vf::after_bytes(src, bytes);
}
template <class T, If<is_one_of<T, uint8_t, uint16_t, uint32_t>> = 0>
void asc_storealign(T* dst, const vf::Mask& src, ASC_HOST_SITE) {
    vf::store_mask({at, __func__}, number(dst), src);
}

template <class T, class Index, If<sizeof(T) == sizeof(Index)> = 0,
          If<is_one_of<Index, uint16_t, uint32_t>> = 0>
void asc_gather(
    vf::Register<T>& dst, T* src, const vf::Register<Index>& indices, const vf::Mask& mask,
    ASC_HOST_SITE) {
    vf::gather({at, __func__}, dst, number(src), sizeof(T), indices, mask);
}
template <class T>
void asc_gather_datablock(
    vf::Register<T>& dst, T* src, const vf::Register<uint32_t>& offsets,
    const vf::Mask& mask = vf::every_lane(), ASC_HOST_SITE) {
    vf::gather_blocks({at, __func__}, dst, number(src), sizeof(T), offsets, mask);
}

}  // namespace asc_host::api
