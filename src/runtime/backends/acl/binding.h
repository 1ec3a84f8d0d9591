#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "runtime/backends/acl/description.h"
#include "shapewright/plan.h"

namespace shapewright::acl {

/// How an .om file serves a plan.
struct Binding {
  /// For each of the model's inputs and outputs, the plan's.
  std::vector<std::size_t> inputs;
  std::vector<std::size_t> outputs;
  /// For each of the plan's gears, the model's. Empty for a range model, and for the dynamic tier.
  std::vector<std::size_t> gears;
  /// For each of the model's outputs, whether its dims show it to be transposed. One run's dims may
  /// not: [1, 8, 8, 8] reads both ways.
  std::vector<bool> is_channels_last;
};

/// Throws BackendError, naming the model as `subject`, if it does not suit the plan.
Binding bind_plan(const Description& model, const Plan& plan, bool is_geared,
                  const std::string& subject);

/// Whether a port can take or give that shape. A negative dim on either side stands for any size.
bool fits(const Sizes& dims, const Sizes& shape);
/// Whether an output labelled `format` has `logical`'s channels last, and cannot be read as it is.
bool is_transposed(aclFormat format, const Sizes& dims, const Sizes& logical);

}  // namespace shapewright::acl
