#pragma once

#include <vector>

#include "ascend/model_view.h"
#include "ascend/placement.h"
#include "shapewright/check.h"
#include "tensor/format.h"

namespace shapewright::ascend {

struct Layout {
  /// By ValueId: the format that gives a tensor's axes their meaning.
  std::vector<Format> origin;
  /// The format that each node computes in, in the order of Sites::nodes.
  std::vector<Format> node_formats;
  /// By ValueId: the format that its producer leaves it in. Here and below, every format without
  /// blocks is kNd.
  std::vector<Format> stored;
  /// The format in which each node reads each of its inputs, in the order of Sites::nodes.
  std::vector<std::vector<Format>> input_formats;
  std::vector<Conversion> conversions;
  std::vector<Conversion> weight_conversions;
};

/// An estimate: kernels that need a blocked format get it, it spreads through the neighbours that
/// take any format, and a TransData goes wherever the two ends of an edge differ.
Layout estimate_layout(const ModelView& model, const Sites& sites);

}  // namespace shapewright::ascend
