#include <algorithm>
#include <array>
#include <utility>

#include "ops/arithmetic.h"
#include "ops/elements.h"
#include "ops/families.h"
#include "ops/index_pattern.h"
#include "ops/onnx/reshape.h"
#include "ops/padding/contents.h"
#include "ops/padding/guards.h"
#include "ops/padding/masked_rows.h"
#include "ops/padding/moves.h"
#include "ops/padding/reduce.h"

namespace shapewright {
namespace {

using namespace padding;

void set_reduced_shape(OpContext& op, const std::vector<bool>& is_reduced) {
  const Shape& input = op.shape(0);
  const bool keeps_dims = op.flag("keepdims", true);
  Shape shape;
  for (std::size_t k = 0; k < input.size(); ++k) {
    if (!is_reduced[k] || keeps_dims) shape.push_back(is_reduced[k] ? 1 : input[k]);
  }
  op.set_shape(0, std::move(shape));
}

std::vector<bool> reduced_axes(OpContext& op) {
  const std::vector<std::int64_t> axes = axes_of(op, 1).value_or(std::vector<std::int64_t>());
  std::vector<bool> is_reduced(op.shape(0).size(),
                               axes.empty() && !op.flag("noop_with_empty_axes"));
  for (const std::int64_t axis : axes) is_reduced[op.axis(axis, is_reduced.size())] = true;
  return is_reduced;
}

// Sets the shape, and gives which axes are reduced if that is known.
std::optional<std::vector<bool>> reduce_shape(OpContext& op) {
  if (has_unknown_axes(op, 1)) {
    Shape shape = op.shape(0);
    if (!op.flag("keepdims", true)) op.give_up("its axes are not fixed");
    for (Expr& dim : shape)
      dim = dim == 1 ? dim : op.dim_from_contents(1, "reduced_size", max(dim, 1));
    op.set_shape(0, std::move(shape));
    return std::nullopt;
  }
  const bool takes_all = axes_of(op, 1).value_or(std::vector<std::int64_t>()).empty() &&
                         !op.flag("noop_with_empty_axes");
  if (takes_all && !op.flag("keepdims", true)) op.set_shape(0, {});
  std::vector<bool> is_reduced = reduced_axes(op);
  set_reduced_shape(op, is_reduced);
  return is_reduced;
}

void infer_reduce(OpContext& op) { reduce_shape(op); }

void fold_reduction(OpContext& op, Binary what, const std::vector<bool>& is_reduced) {
  const auto dims = constant_dims(op.shape(0));
  const Elements& input = *op.elements(0);
  // The order in which a runtime adds or multiplies floats is its own affair.
  const bool is_ordered = what == Binary::kMin || what == Binary::kMax;
  if (!dims || (is_float(op.dtype(0)) && !is_ordered && input.size() > 2)) return;
  Ramp targets{0, std::vector<Expr>(dims->size(), 0)};
  std::int64_t count = 1;
  for (std::size_t k = dims->size(); k-- > 0;) {
    if (!is_reduced[k]) targets.steps[k] = std::exchange(count, count * (*dims)[k]);
  }
  if (input.empty()) {
    if (is_ordered || is_float(op.dtype(0)) || count > kMaxFollowedElements) return;
    return op.set_elements(0,
                           Elements(static_cast<std::size_t>(count), what == Binary::kMul ? 1 : 0));
  }
  const Elements positions = list_ramp(targets, *dims);
  Elements results;
  for (std::size_t i = 0; i < input.size(); ++i) {
    const auto at = static_cast<std::size_t>(positions[i].constant().value_or(0));
    if (at == results.size()) {
      results.push_back(input[i]);
      continue;
    }
    const std::optional<Expr> result = compute(op, what, op.dtype(0), results.at(at), input[i]);
    if (!result) return;
    results[at] = *result;
  }
  op.set_elements(0, std::move(results));
}

void reduce_values(OpContext& op, Binary what) {
  const std::optional<std::vector<bool>> is_reduced = reduce_shape(op);
  if (!is_reduced) return;
  try {
    if (op.has_elements(0)) return fold_reduction(op, what, *is_reduced);
    const IndexPattern* pattern = pattern_of(op, 0);
    if (pattern == nullptr || std::ranges::count(*is_reduced, false) > 0) return;
    if ((what == Binary::kMin || what == Binary::kMax) && op.proves(!is_empty(op.shape(0)))) {
      op.set_elements(0, {what == Binary::kMin ? pattern->extremes.min : pattern->extremes.max});
    } else if (what == Binary::kAdd && pattern->extremes.min == pattern->extremes.max) {
      const auto sum = fit(op, op.dtype(0), pattern->extremes.min * element_count(op.shape(0)));
      if (sum) op.set_elements(0, {*sum});
    }
  } catch (const SizeOverflowError&) {
    op.output(0).elements.reset();
  }
}

template <Binary kWhat>
void fold_reduction(OpContext& op) {
  reduce_values(op, kWhat);
}

void infer_arg_extreme(OpContext& op) {
  const Shape& shape = op.shape(0);
  const std::size_t axis = op.axis(op.int_attr("axis", 0), shape.size());
  op.require(ge(shape[axis], 1), "axis {} of {} is empty", axis, shape);
  std::vector<bool> is_reduced(shape.size());
  is_reduced[axis] = true;
  set_reduced_shape(op, is_reduced);
}

void infer_cumulative(OpContext& op) {
  same_shape(op);
  if (!has_unknown_axes(op, 1)) op.axis(op.scalar(1).constant().value_or(0), op.shape(0).size());
}

void infer_cum_sum(OpContext& op) {
  infer_cumulative(op);
  if (has_unknown_axes(op, 1) || op.dtype(0) != DType::kInt64 || op.flag("reverse")) return;
  const std::size_t rank = op.shape(0).size();
  const bool is_exclusive = op.flag("exclusive");
  const IndexPattern* pattern = pattern_of(op, 0);
  try {
    if (pattern != nullptr && pattern->extremes.min == pattern->extremes.max) {
      // Counting ones is how some exporters make positions.
      const Expr value = pattern->extremes.min;
      Ramp ramp{is_exclusive ? 0 : value, std::vector<Expr>(rank, 0)};
      ramp.steps[op.axis(op.numbers(1)[0], rank)] = value;
      set_ramp(op, 0, std::move(ramp));
    } else if (op.has_elements(0) && rank == 1) {
      Elements sums;
      Expr sum = 0;
      for (const Expr element : *op.elements(0)) {
        sums.push_back(is_exclusive ? sum : sum + element);
        sum = sum + element;
      }
      op.set_elements(0, std::move(sums));
    }
  } catch (const SizeOverflowError&) {
    op.output(0).elements.reset();
  }
}

void set_reduced(Context& pad, const std::vector<bool>& is_reduced, Reduction what) {
  State y = reduce(pad, pad.input(0), is_reduced, what);
  y.term = term::stored(pad.op.output(0).dtype, reduced_term(pad.input(0), is_reduced, what));
  pad.set(0, with_unit_axes(std::move(y), is_reduced, pad.shape(0).size()));
}

template <Reduction kWhat>
void pad_reduce(Context& pad) {
  set_reduced(pad, reduced_axes(pad.op), kWhat);
}

template <Reduction kWhat>
void pad_arg_extreme(Context& pad) {
  std::vector<bool> is_reduced(pad.input(0).axes.size());
  const std::size_t axis = pad.op.axis(pad.op.int_attr("axis", 0), is_reduced.size());
  is_reduced[axis] = true;
  require_same_numbers(pad.input(0).axes[axis]);
  if (pad.op.flag("select_last_index") && !is_plain(pad.input(0).axes[axis]))
    leak("takes the last extreme along a padded axis, and the padding may win");
  set_reduced(pad, is_reduced, kWhat);
}

template <Reduction kWhat>
void pad_cumulative(Context& pad) {
  const State& x = pad.input(0);
  std::vector<bool> is_summed(x.axes.size());
  const std::size_t axis = pad.op.axis(pad.op.numbers(1).at(0), x.axes.size());
  is_summed[axis] = true;
  only_factor(x.axes[axis]);
  // From the end, each valid position takes in the whole tail.
  if (pad.op.flag("reverse")) reduce(pad, x, is_summed, kWhat);
  mixes_along(pad, x, x.axes[axis], padding::Runs::Spared::kLast);
  State y = varying(tabulate(x.axes, [&](Zones zones) {
    if (!zones[axis].is_valid() || pad.op.flag("reverse")) zones[axis] = kAnywhere;
    return kWhat == Reduction::kSum ? sum_of(x.at(zones)) : mixed(x.at(zones));
  }));
  if (kWhat == Reduction::kSum && !pad.op.flag("reverse") && is_integer(pad.op.dtype(0))) {
    const TermPtr count = term::make(
        TermOp::kAdd, {term::position(axis), term::number(pad.op.flag("exclusive") ? 0 : 1)});
    if (is_known(x))
      y.term = term::stored(pad.op.dtype(0), term::fold(TermOp::kSum, axis, count, value_of(x)));
  }
  pad.set(0, std::move(y));
}

constexpr std::string_view kByAttribute = "data:T -> reduced:T";
constexpr std::string_view kByInput = "data:T axes?:int64 -> reduced:T";

constexpr auto kReductionRows = std::to_array<OpRow>({
    {"ArgMax", 1, "data -> reduced:int64", infer_arg_extreme, pad_arg_extreme<Reduction::kArgMax>,
     Nature(trait::kGivesPositions | trait::kAnyWidth, cost_per_input, range_positions)},
    {"ArgMin", 1, "data -> reduced:int64", infer_arg_extreme, pad_arg_extreme<Reduction::kArgMin>,
     Nature(trait::kGivesPositions | trait::kAnyWidth, cost_per_input, range_positions)},
    {"CumProd", 26, "x:T axis -> y:T", infer_cumulative, pad_cumulative<Reduction::kProduct>,
     kComputes},
    {"CumSum", 11, "x:T axis -> y:T", infer_cum_sum, pad_cumulative<Reduction::kSum>,
     kComputes | trait::kOneDataInput | trait::kAnyWidth},
    {"ReduceL1", 1, kByAttribute, infer_reduce, pad_reduce<Reduction::kNorm>, kReduces},
    {"ReduceL1", 18, kByInput, infer_reduce, pad_reduce<Reduction::kNorm>, kReduces},
    {"ReduceL2", 1, kByAttribute, infer_reduce, pad_reduce<Reduction::kNorm>, kReduces},
    {"ReduceL2", 18, kByInput, infer_reduce, pad_reduce<Reduction::kNorm>, kReduces},
    {"ReduceLogSum", 1, kByAttribute, infer_reduce, pad_reduce<Reduction::kLogSum>, kReduces},
    {"ReduceLogSum", 18, kByInput, infer_reduce, pad_reduce<Reduction::kLogSum>, kReduces},
    {"ReduceLogSumExp", 1, kByAttribute, infer_reduce, pad_reduce<Reduction::kLogSumExp>, kReduces},
    {"ReduceLogSumExp", 18, kByInput, infer_reduce, pad_reduce<Reduction::kLogSumExp>, kReduces},
    {"ReduceMax", 1, kByAttribute, fold_reduction<Binary::kMax>, pad_reduce<Reduction::kMax>,
     kReduces},
    {"ReduceMax", 18, kByInput, fold_reduction<Binary::kMax>, pad_reduce<Reduction::kMax>,
     kReduces},
    {"ReduceMean", 1, kByAttribute, infer_reduce, pad_reduce<Reduction::kMean>, kReduces},
    {"ReduceMean", 18, kByInput, infer_reduce, pad_reduce<Reduction::kMean>, kReduces},
    {"ReduceMin", 1, kByAttribute, fold_reduction<Binary::kMin>, pad_reduce<Reduction::kMin>,
     kReduces},
    {"ReduceMin", 18, kByInput, fold_reduction<Binary::kMin>, pad_reduce<Reduction::kMin>,
     kReduces},
    {"ReduceProd", 1, kByAttribute, fold_reduction<Binary::kMul>, pad_reduce<Reduction::kProduct>,
     kReduces},
    {"ReduceProd", 18, kByInput, fold_reduction<Binary::kMul>, pad_reduce<Reduction::kProduct>,
     kReduces},
    {"ReduceSum", 1, kByAttribute, fold_reduction<Binary::kAdd>, pad_reduce<Reduction::kSum>,
     Nature(trait::kNone, cost_per_input, range_sum)},
    {"ReduceSum", 13, kByInput, fold_reduction<Binary::kAdd>, pad_reduce<Reduction::kSum>,
     Nature(trait::kNone, cost_per_input, range_sum)},
    {"ReduceSumSquare", 1, kByAttribute, infer_reduce, pad_reduce<Reduction::kNorm>,
     Nature(trait::kNone, cost_per_input, range_sum_of_squares)},
    {"ReduceSumSquare", 18, kByInput, infer_reduce, pad_reduce<Reduction::kNorm>,
     Nature(trait::kNone, cost_per_input, range_sum_of_squares)},
});

}  // namespace

std::span<const OpRow> onnx_ops::reduction() { return kReductionRows; }

}  // namespace shapewright
