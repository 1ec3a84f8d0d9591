#pragma once

#include <memory>

#include "shapewright/infer.h"

namespace shapewright {

namespace symbolic {
class Facts;
}

/// The smallest and largest size of a dim, over the legal sizes of its symbols. The requirements
/// are learned once, when the first dim needs them. Not for several threads at once.
class LegalRanges {
 public:
  explicit LegalRanges(const InferResult& result) : result_(&result) {}

  Range of(Expr dim);

 private:
  const InferResult* result_;
  std::shared_ptr<symbolic::Facts> facts_;
};

}  // namespace shapewright
