#pragma once

#include <vector>

#include "analysis/analysis.h"

namespace shapewright {

/// What the elements of a model's tensors can be, on any run.
class ValueRanges {
 public:
  explicit ValueRanges(const InferResult& inference);

  bool is_never_negative(ValueId id);

 private:
  void follow_signs(const Node& node);
  bool is_natural_constant(ValueId id) const;

  const InferResult& inference_;
  // By ValueId. Empty until the first question.
  std::vector<bool> never_negative_;
};

}  // namespace shapewright
