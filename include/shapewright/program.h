#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shapewright {

namespace program {
struct Listing;
}

/// A model's shapes and constraints as one flat program, for trying many sizes quickly.
///
/// It needs neither the model nor the result that it was compiled from. Copies share the code and
/// have registers of their own: give each thread a copy.
class ShapeProgram {
 public:
  /// A dim that is unknown, or that waits for a data-dependent size.
  static constexpr std::int64_t kUnknownDim = -1;

  /// A constraint that some sizes break.
  struct Violation {
    /// Empty for a size that is out of its range, or so large that a dim overflows.
    std::string node;
    std::string expr;
    /// The model may still run, but these formulas do not hold: infer it with concrete dims.
    bool is_assumption = false;
  };

  /// The input symbols, then the data-dependent ones.
  std::span<const std::string> symbols() const;
  std::size_t input_symbol_count() const;
  /// In the order of InferResult::tensors.
  std::size_t tensor_count() const;
  /// Throws UsageError if there is no such tensor.
  std::size_t tensor_index(std::string_view name) const;

  /// Computes every shape, without allocating. `sizes` follows symbols(): data-dependent sizes may
  /// be left off, or given as kUnknownDim, until a run has shown them. Returns the first constraint
  /// broken, or null if the sizes are legal.
  const Violation* run(std::span<const std::int64_t> sizes);
  /// A shape from the last run, meaningful if that was legal; empty if the rank is unknown.
  std::optional<std::span<const std::int64_t>> shape(std::size_t tensor) const;

 private:
  friend struct ProgramAccess;

  explicit ShapeProgram(std::shared_ptr<const program::Listing> listing);

  std::shared_ptr<const program::Listing> listing_;
  std::vector<std::int64_t> sizes_;
  std::vector<std::int64_t> registers_;
  std::vector<std::int64_t> dims_;
};

}  // namespace shapewright
