#pragma once

#include <span>
#include <string_view>

#include "transform/patch.h"

namespace shapewright::transform {

/// Spells an operator out in simpler ones.
struct Decomposition {
  std::string_view domain;
  /// Separated by spaces.
  std::string_view ops;
  void (*apply)(Patch&);
};

inline constexpr std::string_view kMicrosoft = "com.microsoft";

// One table per family, each in the file of its name.
std::span<const Decomposition> activation_decompositions();
std::span<const Decomposition> attention_decompositions();
std::span<const Decomposition> normalization_decompositions();
std::span<const Decomposition> quantization_decompositions();
std::span<const Decomposition> resize_decompositions();

/// Null if no simpler form is known.
inline const Decomposition* find_decomposition(const Node& node) {
  for (const auto table :
       {activation_decompositions(), attention_decompositions(), normalization_decompositions(),
        quantization_decompositions(), resize_decompositions()}) {
    for (const Decomposition& row : table) {
      if (row.domain == node.domain && is_one_of(node.op, row.ops)) return &row;
    }
  }
  return nullptr;
}

}  // namespace shapewright::transform
