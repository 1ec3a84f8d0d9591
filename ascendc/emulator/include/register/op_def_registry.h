#pragma once

#include "register/op_def.h"
#include "register/op_impl_registry.h"

#define SHAPEWRIGHT_OP_ADD(op, ...)                                         \
  SHAPEWRIGHT_ON_LOAD = ::shapewright::emulator::host::register_definition( \
      #op, ::shapewright::emulator::host::make_definition<op>, __BASE_FILE__)
#define OP_ADD(...) SHAPEWRIGHT_OP_ADD(__VA_ARGS__, )

/// An AddConfig for the same family wins.
#define REGISTER_OP_AICORE_CONFIG(op, family, ...) \
  SHAPEWRIGHT_ON_LOAD = ::shapewright::emulator::host::register_config(#op, #family, __VA_ARGS__)
