// Operators that pick elements by their values, so that the data may decide a dim.

#include <algorithm>
#include <array>
#include <utility>

#include "ops/elements.h"
#include "ops/families.h"
#include "ops/index_pattern.h"
#include "ops/padding/roles.h"
#include "symbolic/scope.h"

namespace shapewright {
namespace {

using namespace padding;

// The flat positions of the elements that are not 0, if all are numbers. The bits of 0.0 are 0 too.
std::optional<std::vector<std::int64_t>> non_zero_positions(OpContext& op, std::size_t input) {
  const auto numbers = op.has_elements(input) ? constant_dims(*op.elements(input)) : std::nullopt;
  if (!numbers) return std::nullopt;
  std::vector<std::int64_t> positions;
  for (std::size_t i = 0; i < numbers->size(); ++i) {
    if ((*numbers)[i] != 0) positions.push_back(static_cast<std::int64_t>(i));
  }
  return positions;
}

void infer_non_zero(OpContext& op) {
  const Shape& shape = op.shape(0);
  if (shape.empty()) {
    // ONNX Runtime gives one row for a scalar, where the specification gives none.
    return op.set_shape(0, {op.data_dim("nonzero_rows", 1), op.data_dim("nonzero_count", 1)});
  }
  const auto positions = non_zero_positions(op, 0);
  const auto dims = constant_dims(shape);
  if (positions && dims) {
    op.set_shape(0, {std::ssize(shape), std::ssize(*positions)});
    const std::vector<std::int64_t> strides = strides_of(*dims);
    Elements indices;
    for (std::size_t k = 0; k < shape.size(); ++k) {
      for (const std::int64_t flat : *positions)
        indices.emplace_back(flat / strides[k] % (*dims)[k]);
    }
    if (listable_output(op, 0)) op.set_elements(0, std::move(indices));
    return;
  }
  // Before Range existed, exporters wrote it as NonZero of a tensor of ones.
  const IndexPattern* pattern = pattern_of(op, 0);
  if (pattern != nullptr && op.proves(ge(pattern->extremes.min, 1))) {
    op.set_shape(0, {std::ssize(shape), element_count(shape)});
    if (shape.size() == 1) set_ramp(op, 0, {0, {0, 1}});
    return;
  }
  op.set_shape(0, {std::ssize(shape), op.data_dim("nonzero_count", element_count(shape))});
}

void infer_compress(OpContext& op) {
  const bool has_axis = op.attribute("axis") != nullptr;
  Shape shape = has_axis ? op.shape(0) : Shape{element_count(op.shape(0))};
  Expr& dim = shape.at(op.axis(op.int_attr("axis", 0), shape.size()));
  const Expr reach = min(dim, op.shape(1, 1)[0]);
  const auto positions = non_zero_positions(op, 1);
  const bool is_fixed = positions && (positions->empty() || op.proves(lt(positions->back(), dim)));
  dim = is_fixed ? std::ssize(*positions) : op.data_dim("compress_count", reach);
  const bool is_flat = shape.size() == 1;
  op.set_shape(0, std::move(shape));
  if (!is_fixed || !is_flat || !op.has_elements(0)) return;
  Elements kept;
  for (const std::int64_t position : *positions)
    kept.push_back(op.elements(0)->at(static_cast<std::size_t>(position)));
  op.set_elements(0, std::move(kept));
}

void infer_unique(OpContext& op) {
  const bool has_axis = op.attribute("axis") != nullptr;
  Shape shape = has_axis ? op.shape(0) : Shape{element_count(op.shape(0))};
  Expr& dim = shape.at(op.axis(op.int_attr("axis", 0), shape.size()));
  op.set_shape(2, {dim});
  dim = op.data_dim("unique_count", dim, op.proves(ge(dim, 1)) ? 1 : 0);
  op.set_shape(1, {dim});
  op.set_shape(3, {dim});
  op.set_shape(0, std::move(shape));
}

void top_k(OpContext& op, Expr k) {
  Shape shape = op.shape(0);
  Expr& dim = shape.at(op.axis(op.int_attr("axis", -1), shape.size()));
  if (symbolic::origin_of(k) == symbolic::Origin::kData && !symbolic::declared_range(k).has_lo()) {
    dim = op.data_dim("topk_count", dim);
  } else {
    op.require(ge(k, 0) && le(k, dim), "it cannot take the top {} of {}", k, dim);
    dim = k;
  }
  op.set_shape(0, shape);
  op.set_shape(1, std::move(shape));
}

void infer_top_k(OpContext& op) { top_k(op, op.scalar(1)); }

void infer_top_k_by_attribute(OpContext& op) { top_k(op, op.int_attr("k")); }

void infer_non_max_suppression(OpContext& op) {
  const Shape& boxes = op.shape(0, 3);
  const Shape& scores = op.shape(1, 3);
  op.same(boxes[2], 4, "the numbers per box");
  const Expr batch = op.same(boxes[0], scores[0], "the batch sizes of boxes and scores");
  Expr per_class = op.same(boxes[1], scores[2], "the counts of boxes and scores");
  if (!op.has(2)) per_class = 0;
  if (op.has_elements(2) && op.elements(2)->size() == 1) {
    const Expr limit = op.scalar(2);
    if (limit.constant().value_or(0) < INT32_MAX) per_class = min(per_class, max(limit, 0));
  }
  op.set_shape(0, {op.data_dim("nms_count", batch * scores[1] * per_class), 3});
}

void pad_top_k(Context& pad) {
  const State& x = pad.input(0);
  const std::size_t axis = pad.op.axis(pad.op.int_attr("axis", -1), x.axes.size());
  pad.attempt(0,
              [&] { return combine(pad, pad.shape(0), {kept_except(x, axis, axis + 1)}, any_of); });
  pad.attempt(1, [&] {
    require_same_numbers(x.axes[axis]);
    return combine(pad, pad.shape(1), {kept_except(x, axis, axis + 1)},
                   [](std::span<const Bounds>) { return Bounds{0}; });
  });
}

Products cost_non_max_suppression(CostContext& op) { return {op.input(1)}; }

constexpr auto kSelectionRows = std::to_array<OpRow>({
    {"Compress", 9, "input:T condition:bool -> output:T", infer_compress, kNoRoles,
     moving(cost_per_input)},
    {"NonMaxSuppression", 10,
     "boxes scores max_output_boxes_per_class?:int64 iou_threshold? score_threshold? -> "
     "selected_indices:int64",
     infer_non_max_suppression, kNoRoles, costing(cost_non_max_suppression)},
    {"NonZero", 9, "X -> Y:int64", infer_non_zero, kNoRoles,
     Nature(trait::kNone, cost_per_input, range_positions)},
    {"TopK", 1, "X:T -> Values:T Indices:int64", infer_top_k_by_attribute, pad_top_k,
     Nature(trait::kNone, cost_per_input, range_top_k)},
    {"TopK", 10, "X:T K:int64 -> Values:T Indices:int64", infer_top_k, pad_top_k,
     Nature(trait::kNone, cost_per_input, range_top_k)},
    {"Unique", 11, "X:T -> Y:T indices?:int64 inverse_indices?:int64 counts?:int64", infer_unique,
     kNoRoles, kReduces},
});

}  // namespace

std::span<const OpRow> onnx_ops::selection() { return kSelectionRows; }

}  // namespace shapewright
