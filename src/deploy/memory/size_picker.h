#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "shapewright/infer.h"
#include "symbolic/compile.h"

namespace shapewright::memory {

/// A number for each of SizePicker::symbols(); program::kUndefined for one that has none yet.
using Sizes = std::vector<std::int64_t>;

/// Tests and finds sizes that meet a model's constraints. It needs nothing of the result later.
class SizePicker {
 public:
  struct Rule {
    std::string node;
    std::string condition;
    bool is_assumption = false;
  };

  explicit SizePicker(const InferResult& inference);

  /// The input symbols that have no value.
  const std::vector<std::string>& symbols() const { return symbols_; }
  /// Compiles formulas in those symbols, for running on Sizes.
  symbolic::Compiled compile(std::span<const Expr> formulas, const InferResult& inference) const;

  /// The first constraint that the sizes break, or null.
  const Rule* broken_by(const Sizes& sizes) const;
  /// Fills in the missing sizes with legal ones near a batch of 1, an image of 224 and a length of
  /// 128. Empty if it finds none.
  std::optional<Sizes> complete(const Sizes& given) const;
  /// The symbols that `given` would allow to be larger than they are in `sizes`, its completion.
  std::vector<std::string> with_room(const Sizes& given, const Sizes& sizes) const;
  /// Legal sizes, small and large and in all proportions. Always the same ones.
  std::vector<Sizes> samples() const;

 private:
  enum class Role : std::uint8_t { kBatch, kImage, kLength };

  std::optional<Sizes> near(const Sizes& given, Sizes wishes) const;
  bool settle(Sizes& sizes, std::size_t symbol, std::int64_t wish) const;
  std::vector<std::int64_t> results_at(const Sizes& sizes) const;

  std::vector<std::string> symbols_;
  std::vector<Range> ranges_;
  std::vector<Role> roles_;
  std::vector<Rule> rules_;
  // Whether each rule holds, and then the difference between the two sides of each relation.
  symbolic::Compiled program_;
};

}  // namespace shapewright::memory
