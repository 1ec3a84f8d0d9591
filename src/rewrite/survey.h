#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ascend/placement.h"
#include "graph/graph.h"
#include "ops/value.h"
#include "shapewright/infer.h"
#include "symbolic/interval.h"

namespace shapewright {
class ValueRanges;
}

namespace shapewright::rewrite {

/// A size is 1 or more by default, but an empty cache must still run through what is rewritten.
enum class Sizes : std::uint8_t { kAsChecked, kAlsoEmpty };

/// What holds for a model on every run, and what ATC would do with each node. It takes no formula
/// in a dim's name at its word, as no runtime does.
class Survey {
 public:
  Survey(std::shared_ptr<const Module> module, std::shared_ptr<const Registry> registry,
         Sizes sizes, const ascend::Target& target);

  const InferResult& inference() const { return inference_; }
  const Module& module() const { return view_.module(); }

  /// Of a value that may change from one turn of a loop to the next, only the dtype and rank.
  const Value& value(ValueId id) const;
  /// These two fall back on what the model declares, as for the outputs of custom operators.
  DType dtype(ValueId id) const;
  std::optional<std::int64_t> rank(ValueId id) const;
  /// The elements, if they are few and the same on every run.
  std::optional<std::vector<std::int64_t>> integers(ValueId id) const;
  std::optional<std::vector<double>> reals(ValueId id) const;
  /// Bounds the elements of an integer tensor, with empty inputs too.
  symbolic::Interval bounds(ValueId id) const;
  /// Whether a node or a graph's output reads it.
  bool is_used(ValueId id) const { return used_[ascend::index_of(id)]; }

  /// kUnknown for a node that is not in the model.
  const ascend::Choice& choice(std::int32_t node) const;
  /// Check's warnings that the parser drops or needs an attribute of this node.
  std::vector<Diagnostic> attribute_findings(const Node& node) const;

 private:
  void scan(const Graph& graph);

  std::shared_ptr<const Registry> registry_;
  Sizes sizes_;
  InferResult inference_;
  ascend::ModelView view_;
  ascend::Lowering lowering_;
  ascend::Sites sites_;
  std::vector<const ascend::Site*> site_of_;
  bool has_signed_mod_ = false;
  // By ValueId.
  std::vector<bool> varies_;
  std::vector<bool> used_;
  std::vector<const DeclaredType*> declared_;
  mutable std::shared_ptr<ValueRanges> ranges_;
};

}  // namespace shapewright::rewrite
