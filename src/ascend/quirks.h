#pragma once

#include <optional>

#include "ascend/findings.h"
#include "ascend/model_view.h"

// What ATC's ONNX parser does to a node of an operator that it knows.

namespace shapewright::ascend {

struct Sites;

/// The first reason for which it refuses the node.
std::optional<Finding> find_refusal(const Node& node, const ModelView& model);

/// Reports all else that it does to the nodes that it takes, such as dropping an attribute.
void check_quirks(const ModelView& model, const Sites& sites, Findings& findings);

}  // namespace shapewright::ascend
