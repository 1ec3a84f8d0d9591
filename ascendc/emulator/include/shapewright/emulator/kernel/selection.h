#pragma once

// Comparing, selecting and gathering.

#include "shapewright/emulator/kernel/arithmetic.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's.
namespace AscendC {

template <class T, class U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE mode, SHAPEWRIGHT_COUNT, SHAPEWRIGHT_SITE) {
  emulated::compare({"Compare", site}, dst.view(), src0.operand(), src1.operand(), {}, mode,
                    emulated::counted(count));
}
template <class T, class U, bool isSetMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE mode, SHAPEWRIGHT_REPEATS, const BinaryRepeatParams& params,
             SHAPEWRIGHT_SITE) {
  emulated::compare({"Compare", site}, dst.view(),
                    src0.operand(params.src0BlkStride, params.src0RepStride),
                    src1.operand(params.src1BlkStride, params.src1RepStride), {}, mode,
                    emulated::repeated(mask, repeatTime, isSetMask));
}

template <class T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             emulated::Mask mask, const BinaryRepeatParams& params, SHAPEWRIGHT_SITE) {
  emulated::compare({"Compare", site}, emulated::kCompareRegister,
                    src0.operand(params.src0BlkStride), src1.operand(params.src1BlkStride), {},
                    mode, emulated::repeated(mask, 1, isSetMask));
}
template <class T>
void GetCmpMask(const LocalTensor<T>& dst, SHAPEWRIGHT_SITE) {
  emulated::move_compare_register({"GetCmpMask", site}, dst.view(), false);
}
template <class T>
void SetCmpMask(const LocalTensor<T>& src, SHAPEWRIGHT_SITE) {
  emulated::move_compare_register({"SetCmpMask", site}, src.view(), true);
}

#define SHAPEWRIGHT_COMPARE_WITH_SCALAR(Name)                                                    \
  template <class T, class U>                                                                    \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode,        \
            SHAPEWRIGHT_COUNT, SHAPEWRIGHT_SITE) {                                               \
    emulated::compare({#Name, site}, dst.view(), src.operand(), {}, emulated::scalar_of(scalar), \
                      mode, emulated::counted(count));                                           \
  }                                                                                              \
  template <class T, class U, bool isSetMask = true>                                             \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode,        \
            SHAPEWRIGHT_REPEATS, const UnaryRepeatParams& params, SHAPEWRIGHT_SITE) {            \
    emulated::compare(                                                                           \
        {#Name, site}, dst.view(), src.operand(params.srcBlkStride, params.srcRepStride), {},    \
        emulated::scalar_of(scalar), mode, emulated::repeated(mask, repeatTime, isSetMask));     \
  }
SHAPEWRIGHT_COMPARE_WITH_SCALAR(CompareScalar)
SHAPEWRIGHT_COMPARE_WITH_SCALAR(Compares)
#undef SHAPEWRIGHT_COMPARE_WITH_SCALAR

template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, SHAPEWRIGHT_COUNT, SHAPEWRIGHT_SITE) {
  emulated::select(site, dst.operand(), bits.view(), src0.operand(), src1.operand(), {}, mode,
                   emulated::counted(count));
}
template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            T scalar, SELMODE mode, SHAPEWRIGHT_COUNT, SHAPEWRIGHT_SITE) {
  emulated::select(site, dst.operand(), bits.view(), src0.operand(), {},
                   emulated::scalar_of(scalar), mode, emulated::counted(count));
}
template <class T, class U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, SHAPEWRIGHT_REPEATS,
            const BinaryRepeatParams& params, SHAPEWRIGHT_SITE) {
  emulated::select(site, dst.operand(params.dstBlkStride, params.dstRepStride), bits.view(),
                   src0.operand(params.src0BlkStride, params.src0RepStride),
                   src1.operand(params.src1BlkStride, params.src1RepStride), {}, mode,
                   emulated::repeated(mask, repeatTime, isSetMask));
}
template <class T, class U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            T scalar, SELMODE mode, SHAPEWRIGHT_REPEATS, const BinaryRepeatParams& params,
            SHAPEWRIGHT_SITE) {
  emulated::select(site, dst.operand(params.dstBlkStride, params.dstRepStride), bits.view(),
                   src0.operand(params.src0BlkStride, params.src0RepStride), {},
                   emulated::scalar_of(scalar), mode,
                   emulated::repeated(mask, repeatTime, isSetMask));
}

// These two take the bits, or the scalar, from the compare register.
template <class T, SELMODE mode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            emulated::Narrow<uint8_t> repeatTime, const BinaryRepeatParams& params,
            SHAPEWRIGHT_SITE) {
  static_assert(mode == SELMODE::VSEL_CMPMASK_SPR,
                "shapewright: Select with the address of its bits in SetCmpMask");
  Select<T, uint8_t, false>(dst, LocalTensor<uint8_t>(emulated::kCompareRegister), src0, src1, mode,
                            MASK_PLACEHOLDER, repeatTime, params, site);
}
template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            emulated::Narrow<uint8_t> repeatTime, const BinaryRepeatParams& params,
            SHAPEWRIGHT_SITE) {
  emulated::select(site, dst.operand(params.dstBlkStride, params.dstRepStride), bits.view(),
                   src0.operand(params.src0BlkStride, params.src0RepStride), {},
                   emulated::compare_register_as(emulated::type_of<T>()),
                   SELMODE::VSEL_TENSOR_SCALAR_MODE, emulated::repeated(0, repeatTime, false));
}

template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& offsets, uint32_t base, SHAPEWRIGHT_COUNT,
            SHAPEWRIGHT_SITE) {
  emulated::gather(site, dst.operand(), src.view(), offsets.view(), base, emulated::counted(count));
}
template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& offsets, uint32_t base, SHAPEWRIGHT_REPEATS,
            emulated::Narrow<uint16_t> dstRepStride, SHAPEWRIGHT_SITE) {
  emulated::gather(site, dst.operand(1, dstRepStride), src.view(), offsets.view(), base,
                   emulated::repeated(mask, repeatTime));
}

template <class T, class U>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern,
                bool reduceMode, uint32_t mask, const GatherMaskParams& params, uint64_t& kept,
                SHAPEWRIGHT_SITE) {
  const emulated::Local bits = pattern.view();
  kept = emulated::gather_mask(site, dst.operand(), src.view(), &bits, 0, reduceMode, mask, params);
}
template <class T>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern,
                bool reduceMode, uint32_t mask, const GatherMaskParams& params, uint64_t& kept,
                SHAPEWRIGHT_SITE) {
  kept = emulated::gather_mask(site, dst.operand(), src.view(), nullptr, pattern, reduceMode, mask,
                               params);
}

template <class T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src,
          emulated::Narrow<uint8_t> repeatTime, const BrcbRepeatParams& params, SHAPEWRIGHT_SITE) {
  emulated::broadcast_blocks(site, dst.operand(params.dstBlkStride, params.dstRepStride),
                             src.view(), repeatTime);
}

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
