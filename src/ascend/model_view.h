#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/analysis.h"
#include "analysis/legal_ranges.h"
#include "analysis/value_ranges.h"
#include "graph/attributes.h"
#include "ops/value.h"
#include "shapewright/infer.h"

namespace shapewright::ascend {

/// An analysed model as ATC would see it: a symbol with only one size left is that number.
class ModelView {
 public:
  explicit ModelView(const InferResult& inference);

  const InferResult& inference() const { return inference_; }
  const Analysis& analysis() const { return *inference_.analysis; }
  const Module& module() const { return *analysis().module; }

  /// A value of which nothing is known, for one that the node leaves out.
  const Value& input(const Node& node, std::size_t index) const;
  const Value& output(const Node& node, std::size_t index) const;

  /// The dim's size, if ATC knows it at conversion.
  std::optional<std::int64_t> fixed(Expr dim) const;
  std::optional<std::vector<std::int64_t>> fixed_dims(const Value& value) const;
  /// With a number for each fixed dim.
  Shape resolved(Shape shape) const;
  /// The smallest and largest size of a dim in the input symbols, over the legal sizes.
  Range range_of(Expr dim) const;
  /// Whether some dim varies from run to run. A dim that inference could not work out counts only
  /// if an input of the model varies.
  bool varies(const Value& value) const;
  bool has_varying_input() const { return has_varying_input_; }
  ValueRanges& values() const { return values_; }

 private:
  const Value& value_at(const std::vector<ValueId>& ids, std::size_t index) const;

  const InferResult& inference_;
  Dims sizes_;
  // By the dim's text. A decoder's many inputs and outputs share a few dims, and a proof is slow.
  mutable Ranges ranges_;
  mutable LegalRanges legal_{inference_};
  mutable ValueRanges values_{inference_};
  Ranges solved_;
  bool has_varying_input_ = false;
};

/// 0 if the rank is unknown.
inline std::size_t rank_of(const Value& value) { return value.shape ? value.shape->size() : 0; }

inline std::size_t index_of(ValueId id) { return static_cast<std::size_t>(id); }

}  // namespace shapewright::ascend
