#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "custom/plugin/sampler.h"

namespace shapewright::custom {

struct FittedDim {
  enum class Kind : std::uint8_t { kFormula, kData, kUnknown };
  Kind kind = Kind::kUnknown;
  /// The dim, or the bound of one that the data decide.
  std::optional<Expr> formula;
  /// Why it is unknown.
  std::string reason;
};

struct FittedShape {
  /// Empty if the rank is unknown, for `reason`.
  std::optional<std::vector<FittedDim>> dims;
  std::string reason;
};

/// What InferShape does over a domain, in its variables. The texts follow "its InferShape".
struct Fit {
  /// Empty if no size was accepted.
  std::vector<FittedShape> outputs;
  std::vector<Condition> requirements;
  /// For each, some inputs that break it and what the operator logged.
  std::vector<std::string> examples;
  /// Set if no size was accepted, or if the requirements could not be found.
  std::string refusal;
  /// How many of its parts were not found.
  int gaps = 0;
  /// False if the domain has no point that is small enough to try.
  bool was_tried = true;
};

/// Fits formulas to samples, and keeps those that also hold at hundreds of new ones.
Fit fit_shapes(const Domain& domain, const std::function<Reply(const Point&)>& ask);

/// "[2, 3], [3]": the inputs at a point.
std::string inputs_text(const Domain& domain, const Point& point);

}  // namespace shapewright::custom
