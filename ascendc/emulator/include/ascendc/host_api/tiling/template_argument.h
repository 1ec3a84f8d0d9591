#pragma once

// Template keys. The host records the declarations; in a kernel they expand to nothing.

#include <cstdint>

#include "graph/c_types.h"

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8

#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_AICORE 8
#define ASCENDC_TPL_VECTORCORE 9
#define ASCENDC_TPL_MIX_AICORE 10
#define ASCENDC_TPL_MIX_VECTOR_CORE 11

/// Ties a field to a port. The numbers are above every dtype and format.
#define ASCENDC_TPL_INPUT(port) (0x10000 + (port))
#define ASCENDC_TPL_OUTPUT(port) (0x20000 + (port))

#ifdef __CCE_AICORE__

#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)

#else

#include "shapewright/emulator/host/template_keys.h"

#define SHAPEWRIGHT_KEY_FIELD(name, kind, bits, ...)                           \
  ::shapewright::emulator::host::KeyField {                                    \
    name, ::shapewright::emulator::host::KeyField::kind, bits, { __VA_ARGS__ } \
  }

#define ASCENDC_TPL_UINT_DECL(name, bits, ...) \
  SHAPEWRIGHT_KEY_FIELD(#name, kUint, static_cast<int>(bits), __VA_ARGS__)
#define ASCENDC_TPL_BOOL_DECL(name, ...) SHAPEWRIGHT_KEY_FIELD(#name, kBool, 1, __VA_ARGS__)
#define ASCENDC_TPL_DTYPE_DECL(name, ...) SHAPEWRIGHT_KEY_FIELD(#name, kNumber, 8, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) SHAPEWRIGHT_KEY_FIELD(#name, kDtype, 8, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_DECL(name, ...) SHAPEWRIGHT_KEY_FIELD(#name, kNumber, 8, __VA_ARGS__)
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) \
  SHAPEWRIGHT_KEY_FIELD(#name, kNumber, 8, __VA_ARGS__)

#define ASCENDC_TPL_UINT_SEL(name, ...) SHAPEWRIGHT_KEY_FIELD(#name, kUint, 0, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_SEL(name, ...) SHAPEWRIGHT_KEY_FIELD(#name, kBool, 0, __VA_ARGS__)
#define ASCENDC_TPL_DTYPE_SEL(name, ...) SHAPEWRIGHT_KEY_FIELD(#name, kNumber, 0, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_SEL(name, ...) SHAPEWRIGHT_KEY_FIELD(#name, kDtype, 0, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_SEL(name, ...) SHAPEWRIGHT_KEY_FIELD(#name, kNumber, 0, __VA_ARGS__)
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(name, ...) \
  SHAPEWRIGHT_KEY_FIELD(#name, kNumber, 0, __VA_ARGS__)
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) SHAPEWRIGHT_KEY_FIELD("", kSetting, 0, __VA_ARGS__)
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) SHAPEWRIGHT_KEY_FIELD("", kSetting, 0, __VA_ARGS__)
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) SHAPEWRIGHT_KEY_FIELD(#__VA_ARGS__, kTilingStruct, 0, )

#define ASCENDC_TPL_ARGS_DECL(op, ...)                            \
  [[maybe_unused]] static auto* const shapewright_template_keys = \
      ::shapewright::emulator::host::declare_keys(#op, __BASE_FILE__, {__VA_ARGS__})
#define ASCENDC_TPL_ARGS_SEL(...) \
  std::vector<::shapewright::emulator::host::KeyField> { __VA_ARGS__ }
#define ASCENDC_TPL_SEL(...) \
  SHAPEWRIGHT_ON_LOAD =      \
      ::shapewright::emulator::host::select_keys(shapewright_template_keys, {__VA_ARGS__})

#define GET_TPL_TILING_KEY(...) \
  ::shapewright::emulator::host::encode_key(shapewright_template_keys, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))

#endif
