#pragma once

#include <vector>

#include "ascend/layout.h"
#include "ascend/model_view.h"
#include "shapewright/check.h"

namespace shapewright::ascend {

/// The model's outputs as ACL's getters describe them. ATC converts each back to the dtype and the
/// origin format that the ONNX model has.
std::vector<AclOutput> describe_outputs(const ModelView& model, const Layout& layout);

}  // namespace shapewright::ascend
