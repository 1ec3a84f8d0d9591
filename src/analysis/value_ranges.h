#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "analysis/analysis.h"
#include "ops/bounds.h"
#include "symbolic/interval.h"

namespace shapewright {

/// What the elements of a model's tensors can be, on any run at the sizes that were inferred: what
/// the operators' rows make of their inputs, narrowed by the elements and extremes that inference
/// has as formulas. A tensor is worked out when it is first asked for, with those that it needs.
///
/// Inputs may hold anything, and integers wrap around. The one thing taken for granted is that the
/// sizes in a formula multiply to at most 2^30, where no range says otherwise.
class ValueRanges {
 public:
  explicit ValueRanges(const InferResult& inference) : analysis_(inference.analysis) {}

  Bounds of(ValueId id);
  /// The same between whole numbers.
  symbolic::Interval interval(ValueId id);
  bool is_never_negative(ValueId id) { return of(id).lo >= 0; }

  /// What the node's row makes of these inputs.
  Bounds after(const Node& node, std::size_t output, std::span<const Bounds> inputs);

 private:
  struct Entry {
    const Node* producer = nullptr;
    std::optional<Bounds> bounds;
    /// It has formulas, but the run's values may have wrapped around where they do not.
    bool has_wrapped = false;
  };

  Entry& entry(ValueId id);
  const Value& steady(ValueId id);
  std::span<const ValueId> sources(ValueId id);
  void settle(ValueId id);

  std::shared_ptr<const Analysis> analysis_;
  // By ValueId. Empty until the first question.
  std::vector<Entry> entries_;
  std::vector<bool> varies_;
  std::int64_t constants_read_ = 0;
};

}  // namespace shapewright
