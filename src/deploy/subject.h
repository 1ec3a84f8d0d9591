#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "ascend/target.h"
#include "graph/graph.h"
#include "shapewright/infer.h"
#include "shapewright/memory.h"

namespace shapewright::deploy {

/// Where no chip is named, one that takes every kind of build stands in.
inline constexpr const char* kAnyChip = "Ascend310P3";

/// A model and the chip that it is for. It infers the model once at each set of sizes.
class Subject {
 public:
  /// Throws as load_target() and infer() do.
  Subject(std::shared_ptr<const Module> module, const InferOptions& sizes, MemoryOptions chip);

  const ascend::Target& target() const { return target_; }
  /// The same target, as the memory estimate takes it.
  const MemoryOptions& chip() const { return chip_; }
  const InferResult& inference() const { return inference_; }
  /// The options that gave inference().
  const InferOptions& sizes() const { return sizes_; }

  /// The model as one gear compiles it.
  InferResult at(const Dims& gear);
  /// Whether the formulas say all: no Ascend C operator has the last word, and no node is
  /// unchecked.
  bool is_settled_by_formulas() const;
  /// The errors of the first gear that has any which the formulas do not show.
  std::vector<Diagnostic> errors_beyond_formulas(std::span<const Dims> gears);

 private:
  MemoryOptions chip_;
  // Before the inference, so that a mistyped chip is reported before a large model is analysed.
  ascend::Target target_;
  InferResult inference_;
  InferOptions sizes_;
  std::map<Dims, InferResult> at_gear_;
};

}  // namespace shapewright::deploy
