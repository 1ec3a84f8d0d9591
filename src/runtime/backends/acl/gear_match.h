#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "runtime/backends/acl/description.h"
#include "shapewright/plan.h"

namespace shapewright::acl {

struct GearMatch {
  /// For each gear asked for, the model's. Empty unless it has them all.
  std::vector<std::size_t> gears;
  /// Whether another order of the inputs would fit too, with other gears.
  bool is_ambiguous = false;
};

/// `inputs` gives the plan's index for each of the model's inputs, whose fixed dims must fit.
GearMatch match_gears(const Description& model, std::span<const std::size_t> inputs,
                      std::span<const PlanGear> gears);

}  // namespace shapewright::acl
