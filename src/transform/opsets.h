#pragma once

#include <cstdint>
#include <vector>

#include "transform/editor.h"

namespace shapewright::transform {

/// The newest opset that later ones can be turned into.
inline constexpr std::int64_t kLoweredOpset = 18;

/// Respell a node of opset `from` for the patch's opset: kLoweredOpset, or kOldestSpelledOpset.
void lower_node(Patch& p, std::int64_t from);
void raise_node(Patch& p, std::int64_t from);

/// Takes the model to one of those two opsets. A model has one opset, so either every node converts
/// or none does; gives the nodes that prevent it.
std::vector<Change> convert_opset(Editor& editor, std::int64_t to);

}  // namespace shapewright::transform
