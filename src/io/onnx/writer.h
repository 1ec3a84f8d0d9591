#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "graph/graph.h"
#include "io/onnx/valid_sizes.h"
#include "shapewright/dtype.h"

namespace shapewright {

/// What is known of one tensor of the main graph. Sequences and optionals take none.
struct Annotation {
  std::string name;
  DType dtype = DType::kUnknown;
  /// Each dim is unknown, a number or a formula. Empty when the rank is unknown.
  std::optional<std::vector<std::variant<std::monostate, std::int64_t, std::string>>> dims;
};

/// Writes the model back with these types on the main graph's inputs, outputs and `value_info`, and
/// everything else byte for byte. `path` may be the model's own, and in another folder the weight
/// files come along. Returns those that could not. Throws FileError and UsageError.
/// The types hold only within `ranges`, which the new model records.
std::vector<std::string> write_annotated_onnx(const Module& module,
                                              std::span<const Annotation> annotations,
                                              const std::string& path,
                                              const onnx::AxisRanges& ranges = {});

}  // namespace shapewright
