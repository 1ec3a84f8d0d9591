#pragma once

#include <vector>

#include "shapewright/check.h"
#include "target/layout.h"
#include "target/model_view.h"

namespace shapewright::target {

/// The model's outputs as ACL's getters describe them. ATC converts each back to the dtype and the
/// origin format that the ONNX model has.
std::vector<AclOutput> describe_outputs(const ModelView& model, const Layout& layout);

}  // namespace shapewright::target
