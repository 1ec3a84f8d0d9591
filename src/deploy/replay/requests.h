#pragma once

#include <map>
#include <optional>
#include <vector>

#include "shapewright/replay.h"

namespace shapewright::replaying {

/// The requests to replay.
struct Requests {
  std::vector<TrafficColumn> columns;
  /// In order, by column.
  std::vector<Sizes> sizes;
  /// The plan's symbols at each of those; empty where a column is not a size that the model fixes.
  std::map<Sizes, std::optional<Dims>> dims;
  /// For each gear, by column.
  std::vector<Sizes> gears;
  std::vector<Diagnostic> diagnostics;
};

Requests read_requests(const InferResult& inference, const Plan& plan,
                       const ReplayOptions& options);

}  // namespace shapewright::replaying
