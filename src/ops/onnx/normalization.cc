// Normalisations, softmax, dropout and the losses.

#include <array>

#include "ops/families.h"
#include "ops/padding/pointwise.h"
#include "ops/padding/reduce.h"

namespace shapewright {
namespace {

using namespace padding;

// A rank-1 input is a batch with one channel.
Expr channels_of(const Shape& x) { return x.size() > 1 ? x[1] : 1; }

void infer_batch_normalization(OpContext& op) {
  const Shape& x = op.shape_of_min_rank(0, 1);
  const bool is_spatial = op.opset() >= 9 || op.flag("spatial", true);
  const Shape statistics = is_spatial || x.size() == 1 ? Shape{channels_of(x)} : slice_of(x, 1);
  for (std::size_t i = 1; i <= 4; ++i) {
    op.expect_shape(i, statistics);
    op.set_shape(i, op.has_shape(i) ? op.shape(i) : statistics);
  }
  op.set_shape(0, x);
}

void infer_instance_normalization(OpContext& op) {
  const Shape& x = op.shape_of_min_rank(0, 2);
  op.expect_shape(1, {x[1]});
  op.expect_shape(2, {x[1]});
  op.set_shape(0, x);
}

// Outputs after the first hold one statistic for each normalised block.
void infer_layer_normalization(OpContext& op) {
  const DType stash = op.dtype_attr("stash_type", DType::kFloat32);
  op.set_dtype(1, stash);
  op.set_dtype(2, stash);
  const Shape& x = op.shape(0);
  const std::size_t axis = op.axis(op.int_attr("axis", -1), x.size());
  op.expect_broadcast_to(1, x);
  op.expect_broadcast_to(2, x);
  op.set_shape(0, x);
  Shape statistics = slice_of(x, 0, axis);
  statistics.resize(x.size(), 1);
  op.set_shape(1, statistics);
  op.set_shape(2, statistics);
}

void infer_group_normalization(OpContext& op) {
  const Shape& x = op.shape_of_min_rank(0, 2);
  const std::int64_t groups = op.int_attr("num_groups");
  op.divide(x[1], groups, "the number of channels");
  const Shape parameters{op.opset() >= 21 ? x[1] : Expr(groups)};
  op.expect_shape(1, parameters);
  op.expect_shape(2, parameters);
  op.set_shape(0, x);
}

void infer_along_last_axis(OpContext& op) {
  op.axis(op.int_attr("axis", -1), op.shape(0).size());
  same_shape(op);
}

// Before opset 13 the input is seen as a matrix that is cut at `axis`.
void infer_flattening_softmax(OpContext& op) {
  const std::int64_t axis = op.int_attr("axis", 1);
  const Shape& x = op.shape(0);
  if (op.opset() >= 11 || axis != std::ssize(x)) op.axis(axis, x.size());
  same_shape(op);
}

std::span<const std::int64_t> mean_variance_axes(OpContext& op) {
  static constexpr std::array<std::int64_t, 3> kAllButChannels{0, 2, 3};
  return op.attribute("axes") != nullptr ? op.ints_attr("axes") : kAllButChannels;
}

void infer_mean_variance_normalization(OpContext& op) {
  for (const std::int64_t axis : mean_variance_axes(op)) op.axis(axis, op.shape(0).size());
  same_shape(op);
}

void infer_lrn(OpContext& op) {
  op.check(op.int_attr("size") > 0, "size must be positive");
  op.set_shape(0, op.shape_of_min_rank(0, 2));
}

void infer_dropout(OpContext& op) {
  same_shape(op);
  op.set_shape(1, op.shape(0));
}

void infer_loss(OpContext& op) {
  const std::string_view reduction = op.string_attr("reduction", "mean");
  op.check(reduction == "none" || reduction == "sum" || reduction == "mean",
           "there is no reduction \"{}\"", reduction);
  if (reduction != "none") op.set_shape(0, {});
  const Shape& scores = op.shape_of_min_rank(0, 2);
  const Shape labels = concat({scores[0]}, slice_of(scores, 2));
  op.expect_shape(1, labels);
  op.expect_shape(2, {scores[1]});
  if (reduction == "none") op.set_shape(0, labels);
  op.set_shape(1, scores);
}

void pad_batch_normalization(Context& pad) {
  const bool is_training = pad.op.flag("training_mode") || pad.op.output_count() > 1;
  follow_letters(pad, is_training ? "_c~ -> _c~" : "* -> *");
}

void pad_layer_normalization(Context& pad) {
  const State& x = pad.input(0);
  std::vector operands{kept_except(x, pad.op.axis(pad.op.int_attr("axis", -1), x.axes.size()))};
  for (const std::size_t o : {1U, 2U})
    pad.attempt(o, [&] { return combine(pad, pad.shape(o), {operands[0]}); });
  for (const std::size_t i : {1U, 2U}) {
    if (pad.op.has(i)) operands.push_back(kept(pad.input(i), x.axes.size()));
  }
  pad.set(0, combine(pad, pad.shape(0), operands));
}

// Before opset 13, softmax and its kin take in every axis from `axis` on.
std::vector<bool> normalised_axes(Context& pad) {
  const bool flattens = pad.op.opset() < 13 && pad.op.node().op != "LpNormalization";
  std::vector<bool> is_normalised(pad.input(0).axes.size());
  const std::size_t axis =
      pad.op.axis(pad.op.int_attr("axis", flattens ? 1 : -1), is_normalised.size());
  for (std::size_t k = axis; k < (flattens ? is_normalised.size() : axis + 1); ++k)
    is_normalised[k] = true;
  return is_normalised;
}

void pad_softmax(Context& pad) { pad.set(0, softmax(pad, pad.input(0), normalised_axes(pad))); }

// The elements, each scaled or shifted by one statistic of its row.
template <Reduction kWhat>
void pad_by_statistic(Context& pad) {
  const State& x = pad.input(0);
  const std::vector<bool> axes = normalised_axes(pad);
  const State statistic = with_unit_axes(reduce(pad, x, axes, kWhat), axes, axes.size());
  const auto rule = [](std::span<const Bounds> both) {
    return kWhat == Reduction::kArgMax ? truth(true, true) : mix(both);
  };
  pad.set(0, varying(combine(pad, pad.shape(0),
                             {kept(x, axes.size()), kept(statistic, axes.size())}, rule)));
}

void pad_mean_variance_normalization(Context& pad) {
  const State& x = pad.input(0);
  Operand operand = kept(x, x.axes.size());
  for (const std::int64_t axis : mean_variance_axes(pad.op))
    operand.roles[pad.op.axis(axis, x.axes.size())] = kWhole;
  pad.set(0, combine(pad, pad.shape(0), {operand},
                     [](std::span<const Bounds>) { return Bounds::anything(); }));
}

void pad_dropout(Context& pad) {
  if (!pad.parameter(2, 0).is(0)) doubt_values("may draw random numbers");
  pad.set(0, pad.input(0));
}

constexpr auto kNormalizationRows = std::to_array<OpRow>({
    {"BatchNormalization", 1,
     "X:T scale:T B:T mean:T var:T -> Y:T mean?:T var?:T saved_mean?:T saved_var?:T",
     infer_batch_normalization, pad_batch_normalization, kPointwise},
    {"BatchNormalization", 14, "X:T scale:T B:T mean:U var:U -> Y:T mean?:U var?:U",
     infer_batch_normalization, pad_batch_normalization, kPointwise},
    {"BatchNormalization", 15, "X:T scale:S B:S mean:U var:U -> Y:T mean?:U var?:U",
     infer_batch_normalization, pad_batch_normalization, kPointwise},
    {"InstanceNormalization", 1, "input:T scale:T B:T -> output:T", infer_instance_normalization,
     "bc~ -> bc~", kComputes},
    // ONNX Runtime's optimiser puts the next two in the default domain, at any opset.
    {"LayerNormalization", 1, "X:T Scale:V B?:V -> Y:V Mean? InvStdDev?", infer_layer_normalization,
     pad_layer_normalization, kComputes},
    {"SimplifiedLayerNormalization", 1, "X:T scale:V -> Y:V inv_std_var?",
     infer_layer_normalization, pad_layer_normalization, kComputes},
    {"LayerNormalization", 17, "X:T Scale:T B?:T -> Y:T Mean? InvStdDev?",
     infer_layer_normalization, pad_layer_normalization, kComputes},
    {"RMSNormalization", 23, "X:T scale:V -> Y:V", infer_layer_normalization,
     pad_layer_normalization, kComputes},
    {"GroupNormalization", 18, "X:T scale:T bias:T -> Y:T", infer_group_normalization, "b~ -> b~",
     kComputes},
    {"LpNormalization", 1, "input:T -> output:T", infer_along_last_axis,
     pad_by_statistic<Reduction::kNorm>, kComputes},
    {"MeanVarianceNormalization", 1, "X:T -> Y:T", same_shape, kNoRoles, kComputes},
    {"MeanVarianceNormalization", 9, "X:T -> Y:T", infer_mean_variance_normalization,
     pad_mean_variance_normalization, kComputes},
    {"LRN", 1, "X:T -> Y:T", infer_lrn, "b_* -> b_*", kComputes},
    {"Softmax", 1, "input:T -> output:T", infer_flattening_softmax, pad_softmax,
     Nature(trait::kNone, cost_per_output, range_between<0, 1>)},
    {"Softmax", 13, "input:T -> output:T", infer_along_last_axis, pad_softmax,
     Nature(trait::kNone, cost_per_output, range_between<0, 1>)},
    {"LogSoftmax", 1, "input:T -> output:T", infer_flattening_softmax,
     pad_by_statistic<Reduction::kLogSumExp>, kComputes},
    {"LogSoftmax", 13, "input:T -> output:T", infer_along_last_axis,
     pad_by_statistic<Reduction::kLogSumExp>, kComputes},
    {"Hardmax", 1, "input:T -> output:T", infer_flattening_softmax,
     pad_by_statistic<Reduction::kArgMax>,
     Nature(trait::kNone, cost_per_output, range_between<0, 1>)},
    {"Hardmax", 13, "input:T -> output:T", infer_along_last_axis,
     pad_by_statistic<Reduction::kArgMax>,
     Nature(trait::kNone, cost_per_output, range_between<0, 1>)},
    {"Dropout", 1, "data:T -> output:T mask?:T", infer_dropout, pad_dropout,
     Nature(trait::kView | trait::kRandomInTraining, cost_nothing, range_unknown)},
    {"Dropout", 10, "data:T -> output:T mask?:bool", infer_dropout, pad_dropout,
     Nature(trait::kView | trait::kRandomInTraining, cost_nothing, range_unknown)},
    {"Dropout", 12, "data:T ratio? training_mode?:bool -> output:T mask?:bool", infer_dropout,
     pad_dropout, Nature(trait::kView | trait::kRandomInTraining, cost_nothing, range_unknown)},
    {"NegativeLogLikelihoodLoss", 12, "input:T target weight?:T -> loss:T", infer_loss, kNoRoles,
     kComputes},
    {"SoftmaxCrossEntropyLoss", 12, "scores:T labels weights?:T -> output:T log_prob?:T",
     infer_loss, kNoRoles, kReduces},
});

}  // namespace

std::span<const OpRow> onnx_ops::normalization() { return kNormalizationRows; }

}  // namespace shapewright
