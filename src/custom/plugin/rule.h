#pragma once

#include <functional>
#include <memory>

#include "custom/plugin/onnx_plugin.h"
#include "custom/plugin/oracle.h"
#include "ops/custom_op.h"
#include "ops/op_context.h"

namespace shapewright::custom {

/// The shape rule that asks the operator's own InferShape and InferDataType.
std::function<void(OpContext&)> plugin_rule(std::shared_ptr<Oracle> oracle,
                                            std::shared_ptr<const CustomOp> custom,
                                            OnnxPlugin plugin);

}  // namespace shapewright::custom
