#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/infer.h"

// The text forms of InferOptions.

namespace shapewright {

/// One dim in --input-shape. With nothing set, it is -1.
struct DimFlag {
  std::optional<std::int64_t> size;
  std::optional<Range> range;
  /// An identifier, or a formula in identifiers.
  std::string name;
};

struct ShapeFlag {
  std::string input;
  std::vector<DimFlag> dims;
};

/// Throws UsageError, also for a name that is not among `inputs`.
std::vector<ShapeFlag> parse_input_shape(std::string_view text,
                                         std::span<const std::string> inputs);

/// "; did you mean x?" if one of the names is close, and otherwise a list of them.
std::string suggest(std::string_view word, std::span<const std::string> names,
                    std::string_view what);

}  // namespace shapewright
