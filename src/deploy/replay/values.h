#pragma once

#include <span>
#include <vector>

#include "shapewright/session.h"

namespace shapewright::replaying {

/// Generated inputs. Each request reads the start of one buffer for each input.
class InputValues {
 public:
  /// `ranges` is ReplayOptions::values. Throws UsageError.
  InputValues(Plan plan, Ranges ranges);

  /// Valid until the next call.
  std::span<const Input> at(const std::vector<Sizes>& shapes);

 private:
  Tensor generate(const PlanInput& input, std::int64_t count) const;

  Plan plan_;
  Ranges ranges_;
  std::vector<Tensor> buffers_;
  std::vector<Input> inputs_;
};

/// The largest difference, over the largest finite value of `reference` or `least_scale`. Infinite
/// if the shapes or the places of NaN differ. Both are dense.
double difference_of(const TensorView& got, const TensorView& reference, double least_scale);

}  // namespace shapewright::replaying
