// The operators of domain "shapewright". Their shape rules use only the public API, as a user's
// would.

#include <algorithm>
#include <cmath>
#include <string>

#include "ops/families.h"
#include "shapewright/op.h"
#include "shapewright/static_shape.h"

namespace shapewright {
namespace {

// alpha*x + beta*y, with the shorter shape aligned to the right, left or centre of the longer.
void infer_broadcast_add(InferContext& op) {
  const auto name = op.attribute<std::string>("align");
  op.require(name == "right" || name == "left" || name == "center" || name == "centre",
             "align must be right, left or center");
  Align align = Align::kCenter;
  if (name == "right") align = Align::kRight;
  if (name == "left") align = Align::kLeft;
  if (is_integer(op.dtype(0))) {
    for (const float factor : {op.attribute<float>("alpha"), op.attribute<float>("beta")}) {
      op.require(factor == std::floor(factor), "integer tensors need integer alpha and beta");
    }
  }
  const std::size_t rank = std::max(op.shape(0).size(), op.shape(1).size());
  const auto aligned = [&](Shape shape) {
    shape.insert(shape.begin(), internal::leading_axes(align, shape.size(), rank), 1);
    shape.resize(rank, 1);
    return shape;
  };
  op.set_shape(0, op.broadcast(aligned(op.shape(0)), aligned(op.shape(1))));
}

// Distances between all pairs of rows: [n, m] -> [n * (n - 1) / 2].
void infer_pdist(InferContext& op) {
  const Expr rows = op.shape(0, 2)[0];
  op.require(op.attribute<float>("p") >= 0, "p must not be negative");
  op.set_shape(0, {floor_div(rows * (rows - 1), 2)});
}

Products cost_pdist(CostContext& op) { return {times(3, op.output(), {op.dim(0, -1)})}; }

}  // namespace

std::vector<std::pair<OpDef, Nature>> own_ops() {
  using enum DType;
  return {
      {OpDef{.name = "BroadcastAdd",
             .domain = "shapewright",
             .inputs = {{"x", "T"}, {"y", "T"}},
             .outputs = {{"z", "T"}},
             .attributes = {{"alpha", 1.0F}, {"beta", 1.0F}, {"align", std::string("right")}},
             .types = {{"T", {kFloat16, kBfloat16, kFloat32, kFloat64, kInt32, kInt64}}},
             .infer = infer_broadcast_add},
       kComputes},
      {OpDef{.name = "Pdist",
             .domain = "shapewright",
             .inputs = {{"x", "T"}},
             .outputs = {{"y", "T"}},
             .attributes = {{"p", 2.0F}},
             .types = {{"T", {kFloat16, kBfloat16, kFloat32, kFloat64}}},
             .infer = infer_pdist},
       costing(cost_pdist)},
  };
}

}  // namespace shapewright
