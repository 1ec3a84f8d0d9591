#pragma once

// High-level calls. Their results are the host's, rounded; their temporary space is not modelled.

#include "shapewright/emulator/kernel/arithmetic.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's.
namespace AscendC {

#define SHAPEWRIGHT_LIBRARY(Name)                                                              \
  template <class T, bool isReuseSource = false>                                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, SHAPEWRIGHT_COUNT,           \
            SHAPEWRIGHT_SITE) {                                                                \
    emulated::elementwise({#Name, site}, dst.operand(), src.operand(), {}, {},                 \
                          emulated::counted(count));                                           \
  }                                                                                            \
  template <class T, bool isReuseSource = false>                                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, SHAPEWRIGHT_SITE) {          \
    Name(dst, src, src.GetSize(), site);                                                       \
  }                                                                                            \
  template <class T, bool isReuseSource = false>                                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&, \
            SHAPEWRIGHT_COUNT, SHAPEWRIGHT_SITE) {                                             \
    Name(dst, src, count, site);                                                               \
  }                                                                                            \
  template <class T, bool isReuseSource = false>                                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&, \
            SHAPEWRIGHT_SITE) {                                                                \
    Name(dst, src, site);                                                                      \
  }
SHAPEWRIGHT_LIBRARY(Acos)
SHAPEWRIGHT_LIBRARY(Asin)
SHAPEWRIGHT_LIBRARY(Asinh)
SHAPEWRIGHT_LIBRARY(Atan)
SHAPEWRIGHT_LIBRARY(Ceil)
SHAPEWRIGHT_LIBRARY(Cos)
SHAPEWRIGHT_LIBRARY(Erf)
SHAPEWRIGHT_LIBRARY(Floor)
SHAPEWRIGHT_LIBRARY(Log)
SHAPEWRIGHT_LIBRARY(Log10)
SHAPEWRIGHT_LIBRARY(Log2)
SHAPEWRIGHT_LIBRARY(Round)
SHAPEWRIGHT_LIBRARY(Sigmoid)
SHAPEWRIGHT_LIBRARY(Sign)
SHAPEWRIGHT_LIBRARY(Sin)
SHAPEWRIGHT_LIBRARY(Tan)
SHAPEWRIGHT_LIBRARY(Tanh)
SHAPEWRIGHT_LIBRARY(Trunc)
#undef SHAPEWRIGHT_LIBRARY

template <class T>
void ArithProgression(const LocalTensor<T>& dst, T first, T step, SHAPEWRIGHT_COUNT,
                      SHAPEWRIGHT_SITE) {
  emulated::progression({"ArithProgression", site}, dst.operand(), emulated::scalar_of(first),
                        emulated::scalar_of(step), emulated::counted(count));
}

template <class T>
void InitGlobalMemory(const GlobalTensor<T>& dst, uint64_t count, T value, SHAPEWRIGHT_SITE) {
  emulated::fill_global({"InitGlobalMemory", site}, dst.view(), count, emulated::scalar_of(value));
}
template <class T>
void InitOutput(const GlobalTensor<T>& dst, uint32_t count, T value = 0, SHAPEWRIGHT_SITE) {
  emulated::fill_global({"InitOutput", site}, dst.view(), count, emulated::scalar_of(value));
}

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
