#pragma once

#include <span>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "rewrite/patch.h"

// The rules that replace one node at a time.

namespace shapewright::rewrite {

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

/// Replaces an attribute that ATC's parser refuses, needs or drops.
void replace_attributes(Patch& p);
void replace_resize_attributes(Patch& p, std::string_view finding);

/// Respell a node of opset `from` for the patch's opset, 18 or 11.
void lower_node(Patch& p, std::int64_t from);
void raise_node(Patch& p, std::int64_t from);

/// Replaces an If by the branch that it always takes, and a Loop or Scan by its fixed turns.
void flatten_control_flow(Patch& p);

/// Replaces arithmetic on fixed sizes by its result. `derived` gathers the values that come from
/// shapes.
void fold_shape(Patch& p, std::unordered_set<ValueId>& derived);

/// Narrow copies of wide values, so that neighbouring nodes do not cast back and forth.
using Twins = std::unordered_map<ValueId, ValueId>;
void narrow_int64(Patch& p, Twins& twins);
void narrow_float64(Patch& p, Twins& twins);

}  // namespace shapewright::rewrite
