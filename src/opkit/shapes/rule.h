#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "opkit/shapes/onnx_plugin.h"
#include "opkit/shapes/oracle.h"
#include "opkit/sweep/shape_rule.h"
#include "ops/custom_op.h"
#include "ops/op_context.h"

namespace shapewright::opkit {

/// What a folder says of one operator's shapes, apart from its code.
struct Declared {
  OnnxPlugin plugin;
  std::vector<test::ShapeRule> rules;
  /// Where the rules are, or would be.
  std::string description;
};

/// The shape rule that asks the operator's own InferShape at fixed sizes, and takes formulas from
/// its declared rules.
std::function<void(OpContext&)> plugin_rule(std::shared_ptr<Oracle> oracle,
                                            std::shared_ptr<const CustomOp> custom,
                                            Declared declared);

}  // namespace shapewright::opkit
