#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ascend/placement.h"

namespace shapewright::ascend {

/// What ATC would do with each node, before any of it is put into words. It points into `inference`
/// and `target`.
class Review {
 public:
  Review(const InferResult& inference, const Target& target);

  /// By Node::id; kUnknown for a node that is not in the model.
  const Choice& choice(std::int32_t node) const { return entry(node).choice; }
  /// The parser's refusal, or else what placement found and then the quirks.
  std::span<const Finding> findings(std::int32_t node) const { return entry(node).findings; }

 private:
  struct Entry {
    Choice choice;
    std::vector<Finding> findings;
  };
  const Entry& entry(std::int32_t node) const;

  std::vector<Entry> entries_;
};

}  // namespace shapewright::ascend
