#pragma once

// How a kernel reads its tiling data and key.

#include "shapewright/emulator/kernel/tensors.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define REGISTER_TILING_DEFAULT(...) using EmulatedTilingData [[maybe_unused]] = __VA_ARGS__
#define REGISTER_TILING_FOR_TILINGKEY(condition, ...)
#define REGISTER_NONE_TILING

#define GET_TILING_DATA_WITH_STRUCT(Struct, name, address)                   \
  Struct name;                                                               \
  ::shapewright::emulator::kernel::read_tiling(&name, address, sizeof(name), \
                                               ::shapewright::emulator::kernel::Site::here());
// A template key may select a struct of its own.
#ifndef __EMULATED_TILING_STRUCT__
#define __EMULATED_TILING_STRUCT__ EmulatedTilingData
#endif
#define GET_TILING_DATA(name, address) \
  GET_TILING_DATA_WITH_STRUCT(__EMULATED_TILING_STRUCT__, name, address)
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, address) \
  GET_TILING_DATA_WITH_STRUCT(Struct, name##_copy, address)    \
  Struct* name = &name##_copy;
#define GET_TILING_DATA_MEMBER(Struct, member, name, address) \
  GET_TILING_DATA_WITH_STRUCT(decltype(Struct::member), name, (address) + offsetof(Struct, member))
// NOLINTEND(bugprone-macro-parentheses)

#ifdef TILING_KEY_VAR
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#else
#define TILING_KEY_IS(key)                             \
  (::shapewright::emulator::kernel::tiling_key_is(key, \
                                                  ::shapewright::emulator::kernel::Site::here()))
#endif
#define TILING_KEY_LIST(...) (::shapewright::emulator::kernel::tiling_key_among(__VA_ARGS__))

namespace shapewright::emulator::kernel {

template <class... Keys>
bool tiling_key_among(Keys... keys) {
  return (tiling_key_is(keys, Site()) || ...);
}

}  // namespace shapewright::emulator::kernel
