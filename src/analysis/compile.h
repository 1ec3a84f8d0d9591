#pragma once

#include <memory>
#include <span>

#include "shapewright/infer.h"

namespace shapewright {

/// compile(), with every constraint but only these tensors.
std::shared_ptr<const program::Listing> listing_of(const InferResult& result,
                                                   std::span<const TensorInfo> tensors);

}  // namespace shapewright
