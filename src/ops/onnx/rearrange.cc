// Operators that reorder or repeat all the elements of a tensor.

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "ops/elements.h"
#include "ops/families.h"
#include "ops/index_pattern.h"
#include "ops/onnx/reshape.h"
#include "ops/padding/contents.h"
#include "ops/padding/guards.h"
#include "ops/padding/masked_rows.h"
#include "ops/padding/moves.h"
#include "ops/padding/positions.h"

namespace shapewright {
namespace {

using namespace padding;

std::vector<std::size_t> order_of(OpContext& op, std::size_t rank) {
  std::vector<std::size_t> order = op.axes(op.ints_attr("perm"), rank);
  if (order.empty()) {
    order.resize(rank);
    std::iota(order.rbegin(), order.rend(), 0);
  }
  return order;
}

void infer_transpose(OpContext& op) {
  const std::span<const std::int64_t> perm = op.ints_attr("perm");
  op.check(std::ssize(perm) <= kMaxRank, "perm has {} entries", perm.size());
  const Shape& shape = perm.empty() ? op.shape(0) : op.shape(0, perm.size());
  const std::vector<std::size_t> order = order_of(op, shape.size());
  Shape result;
  for (const std::size_t axis : order) result.push_back(shape[axis]);
  op.set_shape(0, std::move(result));
  if (!op.has_elements(0) && !may_have_pattern(op, 0)) return;
  View view = View::identity(shape.size());
  for (std::size_t k = 0; k < order.size(); ++k) view.walks[k].axis = order[k];
  view_contents(op, 0, view);
  keep_extremes(op);
}

void infer_expand(OpContext& op) {
  Shape shape = op.broadcast(op.shape(0), dims_in(op, 1));
  for (Expr& dim : shape) dim = op.simplify(dim);
  op.set_shape(0, shape);
  if (const auto dims = op.has_elements(0) ? listable_dims(shape) : std::nullopt) {
    op.set_elements(0, broadcast_elements(op, 0, *dims));
  } else if (std::optional<Ramp> ramp = broadcast_ramp(op, 0, shape)) {
    set_ramp(op, 0, *std::move(ramp));
  }
  keep_extremes(op);
}

void infer_tile(OpContext& op) {
  const Shape repeats = dims_in(op, 1);
  const Shape& input = op.shape(0, repeats.size());
  Shape shape;
  bool only_stretches = true;
  for (std::size_t k = 0; k < input.size(); ++k) {
    shape.push_back(input[k] * repeats[k]);
    only_stretches = only_stretches && (input[k] == 1 || repeats[k] == 1);
  }
  op.set_shape(0, shape);
  const auto dims = op.has_elements(0) ? listable_output(op, 0) : std::nullopt;
  const auto from = constant_dims(input);
  if (dims && from) {
    const std::vector<std::int64_t> strides = strides_of(*dims);
    const std::vector<std::int64_t> source_strides = strides_of(*from);
    Elements elements;
    for (std::int64_t flat = 0; flat < (dims->empty() ? 1 : dims->at(0) * strides[0]); ++flat) {
      std::int64_t source = 0;
      for (std::size_t k = 0; k < strides.size(); ++k) {
        source += flat / strides[k] % (*from)[k] * source_strides[k];
      }
      elements.push_back(op.elements(0)->at(static_cast<std::size_t>(source)));
    }
    op.set_elements(0, std::move(elements));
  } else if (auto ramp = only_stretches ? broadcast_ramp(op, 0, shape) : std::nullopt) {
    set_ramp(op, 0, *std::move(ramp));
  }
  keep_extremes(op);
}

Expr block_size(OpContext& op) {
  const std::int64_t size = op.int_attr("blocksize");
  op.check(size >= 1, "its blocksize is {}", size);
  return size;
}

void infer_depth_to_space(OpContext& op) {
  const Shape& x = op.shape(0, 4);
  const Expr block = block_size(op);
  op.set_shape(
      0, {x[0], op.divide(x[1], block * block, "the channel count"), x[2] * block, x[3] * block});
}

void infer_space_to_depth(OpContext& op) {
  const Shape& x = op.shape(0, 4);
  const Expr block = block_size(op);
  op.set_shape(0, {x[0], x[1] * block * block, op.divide(x[2], block, "the height"),
                   op.divide(x[3], block, "the width")});
}

void infer_reverse_sequence(OpContext& op) {
  const Shape& shape = op.shape_of_min_rank(0, 2);
  const std::size_t batch = op.axis(op.int_attr("batch_axis", 1), 2);
  const std::size_t time = op.axis(op.int_attr("time_axis", 0), 2);
  op.check(batch != time, "batch_axis and time_axis are the same");
  op.expect_shape(1, {shape[batch]});
  require_indices_within(op, 1, 0, shape[time] + 1);
  same_shape(op);
}

void infer_trilu(OpContext& op) { op.set_shape(0, op.shape_of_min_rank(0, 2)); }

void pad_transpose(Context& pad) {
  const State& x = pad.input(0);
  pad.set(0, permuted(x, order_of(pad.op, x.axes.size())));
}

void pad_expand(Context& pad) {
  pad.as_sizes({1});
  const Shape& shape = pad.shape(0);
  pad.set(0, repeated(pad, shape, kept(pad.input(0), shape.size())));
}

// Each axis gets a new one in front of it, and is then merged with that.
void pad_tile(Context& pad) {
  pad.as_sizes({1});
  Operand x{&pad.input(0)};
  Shape copies;
  for (const Expr dim : x.state->shape()) {
    copies.insert(copies.end(), {pad.op.values(1).at(x.roles.size()), dim});
    x.roles.push_back(static_cast<int>(copies.size()) - 1);
  }
  pad.set(0, reshaped(pad, repeated(pad, copies, x), pad.shape(0)));
}

void pad_depth_to_space(Context& pad) {
  const Shape x = pad.input(0).shape();
  const Expr block = block_size(pad.op);
  const State blocks = combine(pad, {x[0], pad.shape(0)[1], x[2], block, x[3], block},
                               {{&pad.input(0), {0, kWhole, 2, 4}}}, any_of);
  pad.set(0, reshaped(pad, blocks, pad.shape(0)));
}

void pad_space_to_depth(Context& pad) {
  const Shape& y = pad.shape(0);
  const Expr block = block_size(pad.op);
  const State blocks =
      reshaped(pad, pad.input(0), {y[0], pad.op.shape(0)[1], y[2], block, y[3], block});
  pad.set(0, combine(pad, y, {{&blocks, {0, kWhole, 2, kWhole, 3, kWhole}}}, any_of));
}

// The lengths fit the true run, so the tail stays where it is.
void pad_reverse_sequence(Context& pad) {
  const State& x = pad.input(0);
  const auto batch = static_cast<int>(pad.op.axis(pad.op.int_attr("batch_axis", 1), 2));
  const Axis& time = x.axes.at(static_cast<std::size_t>(1 - batch));
  try {
    require_full(time);
    pad.input(1);
    require_lengths(pad, 1, time);
  } catch (const Stop& stop) {
    if (stop.cause->kind != Cause::Kind::kLeak || !stop.cause->node.empty()) throw;
    displace(stop.cause->reason, size_of(time));
  }
  mixes_along(pad, pad.input(0), time, padding::Runs::Spared::kNone);
  const State& lengths = pad.input(1);
  std::vector<Operand> operands{kept(x, x.axes.size()), {&lengths, {batch}}};
  const std::vector<Axis> axes = align(pad, pad.shape(0), operands, Fresh::kComputed);
  pad.set(0, tabulate(axes, [&](const Zones& zones) {
            // The lengths fit the true run, so the tail stays where it is.
            const bool fits =
                lengths.is_full() && zones[static_cast<std::size_t>(batch)].is_valid();
            return fits ? operands[0].at(zones) : x.everywhere();
          }));
}

void pad_trilu(Context& pad) {
  const Shape& shape = pad.shape(0);
  const Expr diagonal = pad.op.has(1) ? pad.op.scalar(1) : 0;
  pad.as_sizes({1});
  if (!pad.runs.is_same(diagonal)) leak("moves its diagonal with the padded size");
  const std::int64_t sign = pad.op.flag("upper", true) ? 1 : -1;
  const Ramp inside{1 - diagonal * sign, concat(Shape(shape.size() - 2, 0), {-sign, sign})};
  const State mask = from_split(pad.runs, shape, {inside, Bounds::of(1), Bounds::of(0)});
  const auto rule = [](std::span<const Bounds> x) {
    return x[0].is(0) ? x[0] : x[0].is(1) ? x[1] : join(x[1], Bounds::of(0));
  };
  const State& x = pad.input(0);
  State y = combine(pad, shape, {kept(mask, shape.size()), kept(x, shape.size())}, rule,
                    Fresh::kRepeated);
  y.term = term::choice(mask.term, level_of(x, pad.op.dtype(0)), term::number(0));
  pad.set(0, std::move(y));
}

constexpr auto kRearrangeRows = std::to_array<OpRow>({
    {"DepthToSpace", 1, "input:T -> output:T", infer_depth_to_space, pad_depth_to_space,
     kRearranges},
    {"Expand", 8, "input:T shape:int64 -> output:T", infer_expand, pad_expand,
     kRearranges | trait::kAnyWidth},
    {"ReverseSequence", 10, "input:T sequence_lens:int64 -> Y:T", infer_reverse_sequence,
     pad_reverse_sequence, kRearranges},
    {"SpaceToDepth", 1, "input:T -> output:T", infer_space_to_depth, pad_space_to_depth,
     kRearranges},
    {"Tile", 6, "input:T repeats:int64 -> output:T", infer_tile, pad_tile,
     kRearranges | trait::kAnyWidth},
    {"Transpose", 1, "data:T -> transposed:T", infer_transpose, pad_transpose,
     kRearranges | trait::kAnyWidth},
    {"Trilu", 14, "input:T k?:int64 -> output:T", infer_trilu, pad_trilu,
     Nature(trait::kMoves | trait::kOneDataInput | trait::kAnyWidth, cost_per_output,
            range_of_first_or_zero)},
});

}  // namespace

std::span<const OpRow> onnx_ops::rearrange() { return kRearrangeRows; }

}  // namespace shapewright
