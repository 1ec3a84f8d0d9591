#pragma once

#include <vector>

#include "shapewright/check.h"
#include "target/model_view.h"
#include "target/placement.h"
#include "tensor/format.h"

namespace shapewright::target {

struct Layout {
  /// By ValueId: the format that gives a tensor's axes their meaning.
  std::vector<Format> origin;
  /// The format that each node computes in, in the order of Sites::nodes.
  std::vector<Format> node_formats;
  std::vector<Conversion> conversions;
  std::vector<Conversion> weight_conversions;
};

/// An estimate: kernels that need a blocked format get it, it spreads through the neighbours that
/// take any format, and a TransData goes wherever the two ends of an edge differ.
Layout estimate_layout(const ModelView& model, const Sites& sites);

}  // namespace shapewright::target
