// The calls that move lanes without changing them.
#pragma once

#include "arithmetic.h"

namespace asc_host::api {

ASC_HOST_CALL(
    asc_select, ANY, vf::Register<T>, (ASC_HOST_IN a, ASC_HOST_IN b, ASC_HOST_MASK),
    vf::select(here, sizeof(T), dst, a, b, mask))
inline void asc_select(
    vf::Mask& dst, const vf::Mask& a, const vf::Mask& b, ASC_HOST_MASK, ASC_HOST_SITE) {
    vf::select({at, __func__}, 1, dst, a, b, mask);
}

// Unlike the other calls, it keeps the lanes of `dst` that are off.
template <class T, If<vf::NUMBER<T>> = 0>
void asc_copy(vf::Register<T>& dst, ASC_HOST_IN src, ASC_HOST_MASK, ASC_HOST_SITE) {
    vf::select({at, __func__}, sizeof(T), dst, src, dst, mask);
}

ASC_HOST_CALL(
    asc_duplicate, ANY, vf::Register<T>, (ASC_HOST_IN a, ASC_HOST_MASK),
    vf::fill(here, sizeof(T), dst, a, mask))

template <class T, If<vf::ANY<T>> = 0>
void asc_duplicate_scalar(
    vf::Register<T>& dst, vf::Exactly<T> scalar, ASC_HOST_MASK = vf::every_lane(), ASC_HOST_SITE) {
    vf::fill({at, __func__}, sizeof(T), dst, vf::splat(&scalar, sizeof(T)), mask);
}
template <class T, If<vf::ANY<T>> = 0>
ASC_HOST_RETURNING(asc_duplicate_scalar)
vf::Register<T> asc_duplicate_scalar(T scalar, ASC_HOST_MASK = vf::every_lane(), ASC_HOST_SITE) {
    vf::Register<T> dst;
    return asc_duplicate_scalar(dst, scalar, mask, at), dst;
}

// The operands are copies, since either may also be a result.
#define ASC_HOST_TWO_SHUFFLES(call, first, second) \
    template <class T, If<vf::ANY<T>> = 0> \
    void call( \
        vf::Register<T>& dst0, vf::Register<T>& dst1, vf::Register<T> a, vf::Register<T> b, \
        ASC_HOST_SITE) { \
        vf::shuffle({at, #call}, vf::Shuffle::first, sizeof(T), dst0, a, b); \
        vf::shuffle({at, #call}, vf::Shuffle::second, sizeof(T), dst1, a, b); \
    }
ASC_HOST_TWO_SHUFFLES(asc_deintlv, EVEN, ODD)
ASC_HOST_TWO_SHUFFLES(asc_intlv, ZIP_LOW, ZIP_HIGH)

#define ASC_HOST_PACK(call, mark) \
    template <class Half, class T, If<vf::INT<T> && sizeof(T) == 2 * sizeof(Half)> = 0, \
              If<std::is_unsigned_v<Half>> = 0> \
    mark void call(vf::Register<Half>& dst, ASC_HOST_IN src, ASC_HOST_SITE) { \
        vf::shuffle({at, #call}, vf::Shuffle::PACK_LOW, sizeof(Half), dst, src, src); \
    }
ASC_HOST_PACK(asc_pack, )
ASC_HOST_PACK(asc_pack_to_low, ASC_HOST_RENAMED(asc_pack_to_low, asc_pack))

ASC_HOST_CALL(
    asc_squeeze, ANY, vf::Register<T>, (ASC_HOST_IN a, ASC_HOST_MASK),
    vf::squeeze(here, sizeof(T), dst, a, mask))

template <class T, class Index, If<sizeof(T) == sizeof(Index) && std::is_unsigned_v<Index>> = 0>
void asc_gather(
    vf::Register<T>& dst, ASC_HOST_IN src, const vf::Register<Index>& indices, ASC_HOST_SITE) {
    vf::permute({at, __func__}, sizeof(T), dst, src, indices);
}

}  // namespace asc_host::api
