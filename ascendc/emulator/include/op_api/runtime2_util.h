#pragma once

#include "op_api/op_util.h"
#include "op_common/log/log.h"
#include "op_common/op_host/util/const_util.h"
#include "op_common/op_host/util/math_util.h"
#include "register/op_impl_registry.h"
