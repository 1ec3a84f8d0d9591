#pragma once

#include "shapewright/emulator/kernel/arithmetic.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's.
namespace AscendC {

template <class T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,
               SHAPEWRIGHT_COUNT, SHAPEWRIGHT_SITE) {
  emulated::reduce_all({"ReduceSum", site}, ReduceType::SUM, dst.view(), src.operand(), work.view(),
                       emulated::counted(count), false);
}
template <class T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,
               emulated::Mask mask, int32_t repeatTime, int32_t srcRepStride, SHAPEWRIGHT_SITE) {
  emulated::reduce_all({"ReduceSum", site}, ReduceType::SUM, dst.view(),
                       src.operand(1, srcRepStride), work.view(),
                       emulated::repeated(mask, repeatTime), false);
}

#define SHAPEWRIGHT_REDUCE_EXTREME(Name, how)                                                     \
  template <class T>                                                                              \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,     \
            SHAPEWRIGHT_COUNT, bool calIndex = false, SHAPEWRIGHT_SITE) {                         \
    emulated::reduce_all({#Name, site}, how, dst.view(), src.operand(), work.view(),              \
                         emulated::counted(count), calIndex);                                     \
  }                                                                                               \
  template <class T>                                                                              \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,     \
            emulated::Mask mask, int32_t repeatTime, int32_t srcRepStride, bool calIndex = false, \
            SHAPEWRIGHT_SITE) {                                                                   \
    emulated::reduce_all({#Name, site}, how, dst.view(), src.operand(1, srcRepStride),            \
                         work.view(), emulated::repeated(mask, repeatTime), calIndex);            \
  }
SHAPEWRIGHT_REDUCE_EXTREME(ReduceMax, ReduceType::MAX)
SHAPEWRIGHT_REDUCE_EXTREME(ReduceMin, ReduceType::MIN)
#undef SHAPEWRIGHT_REDUCE_EXTREME

#define SHAPEWRIGHT_STRIDES                                                         \
  emulated::Narrow<uint16_t> dstRepStride, emulated::Narrow<uint16_t> srcBlkStride, \
      emulated::Narrow<uint16_t> srcRepStride

// NOLINTBEGIN(bugprone-macro-parentheses): `Source` is a type.
#define SHAPEWRIGHT_REDUCE_REPEATS(Name, how, Source, ...)                                  \
  template <__VA_ARGS__, bool isSetMask = true>                                             \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src, SHAPEWRIGHT_REPEATS, \
            SHAPEWRIGHT_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX,        \
            SHAPEWRIGHT_SITE) {                                                             \
    static_assert(std::is_same_v<T, Source>, "shapewright: a reduction keeps its dtype");   \
    emulated::reduce_repeats({#Name, site}, how, dst.view(), dstRepStride,                  \
                             src.operand(srcBlkStride, srcRepStride),                       \
                             emulated::repeated(mask, repeatTime, isSetMask), order);       \
  }
// NOLINTEND(bugprone-macro-parentheses)
SHAPEWRIGHT_REDUCE_REPEATS(WholeReduceSum, ReduceType::SUM, T, class T)
SHAPEWRIGHT_REDUCE_REPEATS(WholeReduceMax, ReduceType::MAX, T, class T)
SHAPEWRIGHT_REDUCE_REPEATS(WholeReduceMin, ReduceType::MIN, T, class T)
SHAPEWRIGHT_REDUCE_REPEATS(ReduceRepeat, how, U, ReduceType how, class T, class U)
#undef SHAPEWRIGHT_REDUCE_REPEATS

// Here the repeats come before the mask.
#define SHAPEWRIGHT_REDUCE_BLOCKS(Name, how)                                                \
  template <class T, bool isSetMask = true>                                                 \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                           \
            emulated::Narrow<uint8_t> repeatTime, emulated::Mask mask, SHAPEWRIGHT_STRIDES, \
            SHAPEWRIGHT_SITE) {                                                             \
    emulated::reduce_blocks({#Name, site}, how, dst.view(), dstRepStride,                   \
                            src.operand(srcBlkStride, srcRepStride),                        \
                            emulated::repeated(mask, repeatTime, isSetMask));               \
  }
SHAPEWRIGHT_REDUCE_BLOCKS(BlockReduceSum, ReduceType::SUM)
SHAPEWRIGHT_REDUCE_BLOCKS(BlockReduceMax, ReduceType::MAX)
SHAPEWRIGHT_REDUCE_BLOCKS(BlockReduceMin, ReduceType::MIN)
#undef SHAPEWRIGHT_REDUCE_BLOCKS

template <ReduceType how, class T, class U, bool isSetMask = true>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, SHAPEWRIGHT_REPEATS,
                     SHAPEWRIGHT_STRIDES, SHAPEWRIGHT_SITE) {
  static_assert(std::is_same_v<T, U>, "shapewright: a reduction keeps its dtype");
  emulated::reduce_blocks({"ReduceDataBlock", site}, how, dst.view(), dstRepStride,
                          src.operand(srcBlkStride, srcRepStride),
                          emulated::repeated(mask, repeatTime, isSetMask));
}
#undef SHAPEWRIGHT_STRIDES

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
