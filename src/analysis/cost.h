#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "program/instruction.h"
#include "shapewright/infer.h"

namespace shapewright {

/// A node whose operations the count leaves out, wholly or in part.
struct UncountedNode {
  std::string node;
  std::string op;
  std::string reason;
};

/// The arithmetic in one run of a model, as a function of its input sizes.
///
/// A multiply-add is two operations, and other nodes take about one per element. Views, constants
/// and arithmetic on sizes are free. A data-dependent dim stands at its upper bound, and a
/// data-dependent If takes its dearer branch.
///
/// It needs neither the model nor the result that it came from. Give each thread a copy.
class OperationCount {
 public:
  /// Throws UsageError if the result has errors.
  explicit OperationCount(const InferResult& result);

  /// The input symbols that have no value, in the order of InferResult::symbols and so of
  /// ShapeProgram::symbols().
  std::span<const std::string> symbols() const { return symbols_; }
  /// The count for sizes that follow symbols(), without allocating; a double, so that it cannot
  /// overflow. It means something only at legal sizes. Empty where a dim has no value.
  std::optional<double> at(std::span<const std::int64_t> sizes);

  /// In the syntax of to_string(Expr). For a deep image model it is long.
  const std::string& formula() const { return formula_; }
  std::span<const UncountedNode> uncounted() const { return uncounted_; }

 private:
  /// A coefficient times the registers factors_[first, last).
  struct Term {
    double coefficient = 0;
    std::uint32_t first = 0;
    std::uint32_t last = 0;
  };

  std::vector<std::string> symbols_;
  std::string formula_;
  std::vector<UncountedNode> uncounted_;
  std::vector<program::Instruction> code_;
  std::vector<std::int64_t> registers_;
  std::vector<std::uint32_t> factors_;
  std::vector<Term> terms_;
};

}  // namespace shapewright
