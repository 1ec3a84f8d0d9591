#pragma once

#include "ascend/engine_choice.h"
#include "ascend/findings.h"
#include "ascend/model_view.h"
#include "ascend/target.h"
#include "ops/custom_op.h"

// The nodes of operators that were loaded from their Ascend C sources.

namespace shapewright::ascend {

/// The AI Core, if the operator has a kernel for this chip and these dtypes. It has no other.
Choice choose_custom(const CustomOp& op, const Node& node, const ModelView& model, const Soc& soc,
                     PrecisionMode mode, bool after_lowered);

/// Says what ATC needs before it takes the node. Returns whether it finds the ONNX plug-in.
bool check_package(const CustomOp& op, const Node& node, const ModelView& model,
                   Findings& findings);

}  // namespace shapewright::ascend
