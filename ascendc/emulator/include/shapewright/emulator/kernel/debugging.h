#pragma once

#include <cstdio>

#include "shapewright/emulator/kernel/tensors.h"

namespace shapewright::emulator::kernel {

template <class T>
Printed printed(const T& value) {
  if constexpr (std::is_convertible_v<T, const char*>) {
    return {{}, value};
  } else if constexpr (std::is_pointer_v<T>) {
    return {scalar_of(reinterpret_cast<std::uintptr_t>(value))};
  } else if constexpr (std::is_enum_v<T> || type_of<T>().kind == Kind::kOther) {
    return {scalar_of(static_cast<std::int64_t>(value))};
  } else {
    return {scalar_of(value)};
  }
}

}  // namespace shapewright::emulator::kernel

namespace AscendC {

template <class... Values>
void PRINTF(const char* format, const Values&... values) {
  const emulated::Printed list[] = {emulated::printed(values)..., {}};
  emulated::print(format, list, sizeof...(Values));
}
template <class... Values>
void printf(const char* format, const Values&... values) {
  PRINTF(format, values...);
}

template <class T>
void DumpTensor(const LocalTensor<T>& tensor, uint32_t desc, uint32_t count,
                const ShapeInfo& shape = {}, SHAPEWRIGHT_SITE) {
  emulated::dump(tensor.view(), emulated::type_of<T>(), desc, count, shape, site);
}
template <class T>
void DumpTensor(const GlobalTensor<T>& tensor, uint32_t desc, uint32_t count,
                const ShapeInfo& shape = {}, SHAPEWRIGHT_SITE) {
  emulated::dump(tensor.view(), emulated::type_of<T>(), desc, count, shape, site);
}

[[noreturn]] inline void Trap(SHAPEWRIGHT_SITE) { emulated::fail_assertion(nullptr, site); }

}  // namespace AscendC

#define ascendc_assert(condition, ...)                            \
  ((condition) ? void()                                           \
               : ::shapewright::emulator::kernel::fail_assertion( \
                     #condition, ::shapewright::emulator::kernel::Site::here()))
#define ASSERT(condition) ascendc_assert(condition, "")
#define ASCENDC_ASSERT(condition, ...) ascendc_assert(condition, "")
#ifndef assert
#define assert(...) ascendc_assert(__VA_ARGS__, "")
#endif
