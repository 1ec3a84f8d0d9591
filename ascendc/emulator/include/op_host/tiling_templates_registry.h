#pragma once

#include "op_common/log/log.h"
#include "op_host/tiling_base.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/tiling_api.h"

/// The operator's name is a string in the first, and bare in the second.
#define REGISTER_TILING_TEMPLATE(op, Class, priority) \
  SHAPEWRIGHT_ON_LOAD =                               \
      ::Ops::Base::TilingRegistry::add(op, priority, ::Ops::Base::TilingRegistry::make<Class>)
#define REGISTER_OPS_TILING_TEMPLATE(op, Class, priority) \
  REGISTER_TILING_TEMPLATE(#op, Class, priority)
