#pragma once

#include "shapewright/emulator/kernel/tensors.h"

// Each call comes in a form that takes a count, and one that takes a mask, repeats and strides.

#define SHAPEWRIGHT_COUNT ::shapewright::emulator::kernel::Narrow<int32_t> count
#define SHAPEWRIGHT_REPEATS                   \
  ::shapewright::emulator::kernel::Mask mask, \
      ::shapewright::emulator::kernel::Narrow<uint8_t> repeatTime

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's.
namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define SHAPEWRIGHT_UNARY(Name)                                                                 \
  template <class T, auto precision = 0>                                                        \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, SHAPEWRIGHT_COUNT,            \
            SHAPEWRIGHT_SITE) {                                                                 \
    emulated::elementwise({#Name, site}, dst.operand(), src.operand(), {}, {},                  \
                          emulated::counted(count));                                            \
  }                                                                                             \
  template <class T, bool isSetMask = true>                                                     \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, SHAPEWRIGHT_REPEATS,          \
            const UnaryRepeatParams& params, SHAPEWRIGHT_SITE) {                                \
    emulated::elementwise({#Name, site}, dst.operand(params.dstBlkStride, params.dstRepStride), \
                          src.operand(params.srcBlkStride, params.srcRepStride), {}, {},        \
                          emulated::repeated(mask, repeatTime, isSetMask));                     \
  }

// The sources have the type `Source`, which follows T among the template parameters if it is not T.
#define SHAPEWRIGHT_BINARY_OF(Name, Source, ...)                                                \
  template <__VA_ARGS__>                                                                        \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0,                         \
            const LocalTensor<Source>& src1, SHAPEWRIGHT_COUNT, SHAPEWRIGHT_SITE) {             \
    emulated::elementwise({#Name, site}, dst.operand(), src0.operand(), src1.operand(), {},     \
                          emulated::counted(count));                                            \
  }                                                                                             \
  template <__VA_ARGS__, bool isSetMask = true>                                                 \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0,                         \
            const LocalTensor<Source>& src1, SHAPEWRIGHT_REPEATS,                               \
            const BinaryRepeatParams& params, SHAPEWRIGHT_SITE) {                               \
    emulated::elementwise({#Name, site}, dst.operand(params.dstBlkStride, params.dstRepStride), \
                          src0.operand(params.src0BlkStride, params.src0RepStride),             \
                          src1.operand(params.src1BlkStride, params.src1RepStride), {},         \
                          emulated::repeated(mask, repeatTime, isSetMask));                     \
  }
#define SHAPEWRIGHT_BINARY(Name) SHAPEWRIGHT_BINARY_OF(Name, T, class T)

#define SHAPEWRIGHT_WITH_SCALAR_OF(Name, Source, ...)                                              \
  template <__VA_ARGS__, bool isSetMask = true>                                                    \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src, const Source& scalar,       \
            SHAPEWRIGHT_COUNT, SHAPEWRIGHT_SITE) {                                                 \
    emulated::elementwise({#Name, site}, dst.operand(), src.operand(), {},                         \
                          emulated::scalar_of(scalar),                                             \
                          isSetMask ? emulated::counted(count) : emulated::repeated(0, 1, false)); \
  }                                                                                                \
  template <__VA_ARGS__, bool isSetMask = true>                                                    \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src, const Source& scalar,       \
            SHAPEWRIGHT_REPEATS, const UnaryRepeatParams& params, SHAPEWRIGHT_SITE) {              \
    emulated::elementwise({#Name, site}, dst.operand(params.dstBlkStride, params.dstRepStride),    \
                          src.operand(params.srcBlkStride, params.srcRepStride), {},               \
                          emulated::scalar_of(scalar),                                             \
                          emulated::repeated(mask, repeatTime, isSetMask));                        \
  }
#define SHAPEWRIGHT_WITH_SCALAR(Name) SHAPEWRIGHT_WITH_SCALAR_OF(Name, T, class T)
// NOLINTEND(bugprone-macro-parentheses)

SHAPEWRIGHT_UNARY(Abs)
SHAPEWRIGHT_UNARY(Exp)
SHAPEWRIGHT_UNARY(Ln)
SHAPEWRIGHT_UNARY(Not)
SHAPEWRIGHT_UNARY(Reciprocal)
SHAPEWRIGHT_UNARY(Relu)
SHAPEWRIGHT_UNARY(Rsqrt)
SHAPEWRIGHT_UNARY(Sqrt)

SHAPEWRIGHT_BINARY(Add)
SHAPEWRIGHT_BINARY(And)
SHAPEWRIGHT_BINARY(Div)
SHAPEWRIGHT_BINARY(FusedMulAdd)
SHAPEWRIGHT_BINARY(Max)
SHAPEWRIGHT_BINARY(Min)
SHAPEWRIGHT_BINARY(Mul)
SHAPEWRIGHT_BINARY(Or)
SHAPEWRIGHT_BINARY(Sub)
SHAPEWRIGHT_BINARY_OF(MulAddDst, U, class T, class U)

SHAPEWRIGHT_WITH_SCALAR(Adds)
SHAPEWRIGHT_WITH_SCALAR(LeakyRelu)
SHAPEWRIGHT_WITH_SCALAR(Maxs)
SHAPEWRIGHT_WITH_SCALAR(Mins)
SHAPEWRIGHT_WITH_SCALAR(Muls)
SHAPEWRIGHT_WITH_SCALAR(ShiftLeft)
SHAPEWRIGHT_WITH_SCALAR(ShiftRight)
SHAPEWRIGHT_WITH_SCALAR_OF(Axpy, U, class T, class U)

#undef SHAPEWRIGHT_UNARY
#undef SHAPEWRIGHT_BINARY
#undef SHAPEWRIGHT_BINARY_OF
#undef SHAPEWRIGHT_WITH_SCALAR
#undef SHAPEWRIGHT_WITH_SCALAR_OF

template <class T, bool isSetMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalar,
                SHAPEWRIGHT_REPEATS, const UnaryRepeatParams& params, bool roundEn,
                SHAPEWRIGHT_SITE) {
  emulated::elementwise({roundEn ? "ShiftRight with rounding" : "ShiftRight", site},
                        dst.operand(params.dstBlkStride, params.dstRepStride),
                        src.operand(params.srcBlkStride, params.srcRepStride), {},
                        emulated::scalar_of(scalar),
                        emulated::repeated(mask, repeatTime, isSetMask));
}

template <class T>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, SHAPEWRIGHT_COUNT, SHAPEWRIGHT_SITE) {
  emulated::elementwise({"Duplicate", site}, dst.operand(), {}, {}, emulated::scalar_of(scalar),
                        emulated::counted(count));
}
template <class T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, SHAPEWRIGHT_REPEATS,
               emulated::Narrow<uint16_t> dstBlkStride, emulated::Narrow<uint8_t> dstRepStride,
               SHAPEWRIGHT_SITE) {
  emulated::elementwise({"Duplicate", site}, dst.operand(dstBlkStride, dstRepStride), {}, {},
                        emulated::scalar_of(scalar),
                        emulated::repeated(mask, repeatTime, isSetMask));
}

template <class T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, SHAPEWRIGHT_REPEATS,
          const CopyRepeatParams& params, SHAPEWRIGHT_SITE) {
  emulated::elementwise({"Copy", site}, dst.operand(params.dstStride, params.dstRepeatSize),
                        src.operand(params.srcStride, params.srcRepeatSize), {}, {},
                        emulated::repeated(mask, repeatTime, isSetMask));
}

template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, const T& first, SHAPEWRIGHT_COUNT,
                    SHAPEWRIGHT_SITE) {
  emulated::progression({"CreateVecIndex", site}, dst.operand(), emulated::scalar_of(first),
                        emulated::scalar_of(T(1)), emulated::counted(count));
}
template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, const T& first, SHAPEWRIGHT_REPEATS,
                    emulated::Narrow<uint16_t> dstBlkStride, emulated::Narrow<uint8_t> dstRepStride,
                    SHAPEWRIGHT_SITE) {
  emulated::progression({"CreateVecIndex", site}, dst.operand(dstBlkStride, dstRepStride),
                        emulated::scalar_of(first), emulated::scalar_of(T(1)),
                        emulated::repeated(mask, repeatTime));
}

template <class T, class U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, SHAPEWRIGHT_COUNT,
          SHAPEWRIGHT_SITE) {
  emulated::cast(site, dst.operand(), src.operand(), mode, emulated::counted(count));
}
template <class T, class U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, SHAPEWRIGHT_REPEATS,
          const UnaryRepeatParams& params, SHAPEWRIGHT_SITE) {
  emulated::cast(site, dst.operand(params.dstBlkStride, params.dstRepStride),
                 src.operand(params.srcBlkStride, params.srcRepStride), mode,
                 emulated::repeated(mask, repeatTime, isSetMask));
}
inline void SetDeqScale(half scale) { emulated::set_dequant_scale(scale); }

inline void SetMaskCount() { emulated::set_mask_counts(true); }
inline void SetMaskNorm() { emulated::set_mask_counts(false); }
inline void ResetMask() { emulated::set_mask(~uint64_t{0}, ~uint64_t{0}); }
template <class T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
  emulated::set_mask(high, low);
}
template <class T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t length, SHAPEWRIGHT_SITE) {
  if (mode == MaskMode::COUNTER) {
    emulated::set_mask(0, length);
  } else {
    emulated::set_mask_lanes(length, site);
  }
}

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
