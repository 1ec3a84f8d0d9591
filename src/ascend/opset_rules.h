#pragma once

#include "ascend/findings.h"
#include "ascend/lowering.h"
#include "ascend/model_view.h"

namespace shapewright::ascend {

/// Reports an opset that ATC has no parsers for, and a second opset import.
void check_opsets(const Module& module, Findings& findings);

/// Reports the nodes in called functions that ATC will still refuse once those are inlined.
void check_function_bodies(const ModelView& model, const Lowering& lowering, Findings& findings);

}  // namespace shapewright::ascend
