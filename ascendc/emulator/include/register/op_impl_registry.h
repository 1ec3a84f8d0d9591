#pragma once

#include "register/op_impl_kernel_registry.h"
#include "shapewright/emulator/host/standard.h"

/// All lines for one operator merge, and merge with its OpDef.
#define IMPL_OP(op) SHAPEWRIGHT_ON_LOAD = ::gert::OpImplRegisterV2(#op, __BASE_FILE__)
#define IMPL_OP_INFERSHAPE(op) IMPL_OP(op)
#define IMPL_OP_OPTILING(op) IMPL_OP(op)
/// Tiling on the device is not emulated: the host's Tiling is used.
#define DEVICE_IMPL_OP_OPTILING(op) SHAPEWRIGHT_ON_LOAD = ::gert::DeviceOpImplRegister()
