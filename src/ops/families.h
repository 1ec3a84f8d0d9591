#pragma once

#include <span>
#include <utility>
#include <vector>

#include "ops/cost.h"
#include "ops/op_table.h"
#include "ops/ranges.h"

// Each family's table, from the file of the same name. They are listed by hand because statics that
// register themselves get dropped from static libraries.

namespace shapewright {

// The natures that many rows share. `|` adds a trait.

constexpr Nature per_element(RangeRule range) {
  return {trait::kElementwise, cost_per_output, range};
}
constexpr Nature moving(CostRule cost) {
  return {trait::kMoves | trait::kOneDataInput, cost, range_of_first};
}

inline constexpr Nature kViews = moving(cost_nothing) | trait::kView;
inline constexpr Nature kRearranges = moving(cost_per_output);
inline constexpr Nature kPointwise = per_element(range_unknown);

/// Of an operator with no traits and no known range.
constexpr Nature costing(CostRule cost) { return {trait::kNone, cost, range_unknown}; }

inline constexpr Nature kComputes = costing(cost_per_output);
inline constexpr Nature kReduces = costing(cost_per_input);
inline constexpr Nature kPools = costing(cost_pool);
inline constexpr Nature kConvolves = costing(cost_conv<1>);
inline constexpr Nature kMultiplies = costing(cost_matmul);
inline constexpr Nature kHolds = costing(cost_nothing) | trait::kContainer;

namespace onnx_ops {
std::span<const OpRow> attention();
std::span<const OpRow> branch();
std::span<const OpRow> elementwise();
std::span<const OpRow> generator();
std::span<const OpRow> image();
std::span<const OpRow> indexing();
std::span<const OpRow> linear();
std::span<const OpRow> loop();
std::span<const OpRow> normalization();
std::span<const OpRow> quantization();
std::span<const OpRow> rearrange();
std::span<const OpRow> recurrent();
std::span<const OpRow> reduction();
std::span<const OpRow> reshape();
std::span<const OpRow> selection();
std::span<const OpRow> sequence();
std::span<const OpRow> signal();
std::span<const OpRow> slicing();
std::span<const OpRow> text();
std::span<const OpRow> window();
}  // namespace onnx_ops

namespace microsoft_ops {
std::span<const OpRow> attention();
std::span<const OpRow> embedding();
std::span<const OpRow> fused();
std::span<const OpRow> generation();
std::span<const OpRow> quantization();
}  // namespace microsoft_ops

/// What the MindIR reader needs beyond ONNX's operators.
std::span<const OpRow> mindspore_ops();

struct Family {
  std::string_view domain;
  std::span<const OpRow> rows;
};

/// All of the above.
std::vector<Family> built_in_families();

/// The operators of domain "shapewright", whose shape rules use the public API alone.
std::vector<std::pair<OpDef, Nature>> own_ops();

}  // namespace shapewright
