#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/analysis.h"
#include "graph/def_use.h"
#include "symbolic/interval.h"

namespace shapewright {
class ValueRanges;
}

namespace shapewright::transform {

inline std::size_t index_of(ValueId id) { return static_cast<std::size_t>(id); }

/// A size is 1 or more by default, but an empty cache must still run through what is rewritten.
enum class Sizes : std::uint8_t { kAsChecked, kAlsoEmpty };

/// What holds for a model on every run. It takes no formula in a dim's name at its word, as no
/// runtime does.
class Survey {
 public:
  Survey(std::shared_ptr<const Module> module, std::shared_ptr<const Registry> registry,
         Sizes sizes);

  const InferResult& inference() const { return inference_; }
  const Module& module() const { return *inference_.analysis->module; }
  const DefUse& def_use() const { return def_use_; }
  Sizes sizes() const { return sizes_; }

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

 private:
  void scan(const Graph& graph);

  std::shared_ptr<const Registry> registry_;
  Sizes sizes_;
  InferResult inference_;
  DefUse def_use_;
  // By ValueId.
  std::vector<bool> varies_;
  std::vector<const DeclaredType*> declared_;
  mutable std::shared_ptr<ValueRanges> ranges_;
};

}  // namespace shapewright::transform
