#pragma once

#include "exe_graph/runtime/tiling_context.h"
#include "op_common/log/log.h"
#include "tiling/platform/platform_ascendc.h"

namespace Ops::Base {

template <typename Context>
uint32_t GetAivCoreNum(Context* context) {
  return platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
}

template <typename Context>
uint32_t GetAicCoreNum(Context* context) {
  return platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAic();
}

template <typename Context>
uint32_t GetUbSize(Context* context) {
  uint64_t bytes = 0;
  platform_ascendc::PlatformAscendC(context->GetPlatformInfo())
      .GetCoreMemSize(platform_ascendc::CoreMemType::UB, bytes);
  return static_cast<uint32_t>(bytes);
}

template <typename Context>
uint32_t GetUbBlockSize(Context*) {
  return 32;
}

template <typename Context>
uint32_t GetVRegSize(Context*) {
  return 256;
}

/// Whether the chip has vector registers, as no emulated one does.
template <typename Context>
bool IsRegbaseSocVersion(Context*) {
  return false;
}

}  // namespace Ops::Base
