// Operators that slide a window over the spatial axes.

#include "ops/onnx/window.h"

#include <algorithm>
#include <array>
#include <utility>

#include "ops/families.h"
#include "ops/onnx/reshape.h"
#include "ops/padding/reduce.h"
#include "ops/padding/slide.h"

namespace shapewright {
namespace {

using namespace padding;

/// The window along one spatial axis.
struct Window {
  /// From its first tap to its last, dilation included.
  Expr span;
  std::int64_t stride = 1;
  Expr before;
  Expr after;
  /// The padding is whatever gives one output per stride.
  bool pads_to_same = false;
};

std::vector<std::int64_t> per_axis(OpContext& op, std::string_view name, std::size_t count,
                                   std::int64_t least) {
  const std::span<const std::int64_t> given = op.ints_attr(name);
  std::vector<std::int64_t> values(count, least);
  if (given.empty()) return values;
  op.check(given.size() == count, "{} has {} entries, not {}", name, given.size(), count);
  op.check(std::ranges::min(given) >= least, "{} has an entry below {}", name, least);
  values.assign(given.begin(), given.end());
  return values;
}

std::vector<Window> windows_of(OpContext& op, const Shape& kernel) {
  const std::size_t count = kernel.size();
  const std::string_view auto_pad = op.string_attr("auto_pad", "NOTSET");
  const bool is_same = auto_pad == "SAME_UPPER" || auto_pad == "SAME_LOWER";
  const bool is_explicit = auto_pad == "NOTSET" || auto_pad.empty();
  op.check(is_same || is_explicit || auto_pad == "VALID", "auto_pad is \"{}\"", auto_pad);
  const std::vector<std::int64_t> strides = per_axis(op, "strides", count, 1);
  const std::vector<std::int64_t> dilations = per_axis(op, "dilations", count, 1);
  const std::vector<std::int64_t> pads = per_axis(op, "pads", 2 * count, 0);
  std::vector<Window> windows;
  for (std::size_t k = 0; k < count; ++k) {
    op.require(ge(kernel[k], 1), "its kernel {} is empty", kernel);
    windows.push_back({(kernel[k] - 1) * dilations[k] + 1, strides[k], is_explicit ? pads[k] : 0,
                       is_explicit ? pads[k + count] : 0, is_same});
  }
  return windows;
}

Expr positions(OpContext& op, const Window& window, Expr size, std::size_t axis,
               bool rounds_up = false) {
  const Expr padded = size + window.before + window.after;
  Expr count = floor_div(padded - window.span, window.stride) + 1;
  if (window.pads_to_same) {
    count = ceil_div(size, window.stride);
  } else if (rounds_up) {
    // A last window that would start in the end padding is dropped.
    count = min(ceil_div(padded - window.span, window.stride) + 1,
                ceil_div(size + window.before, window.stride));
  }
  op.require(ge(op.simplify(count), 1),
             "axis {} is {} with its padding, too small for a window of {}", axis, padded,
             window.span);
  return count;
}

Shape kernel_attribute(OpContext& op) {
  const std::vector<std::int64_t>& kernel =
      op.required_attribute("kernel_shape", Attribute::Kind::kInts).ints;
  op.check(!kernel.empty() && std::ssize(kernel) < kMaxRank, "kernel_shape has {} entries",
           kernel.size());
  return {kernel.begin(), kernel.end()};
}

Shape kernel_of(OpContext& op, const Shape& x, const Shape& weights) {
  op.check(x.size() >= 3 && weights.size() == x.size(), "weights {} do not fit an input {}",
           weights, x);
  Shape kernel = slice_of(weights, 2);
  const std::span<const std::int64_t> stated = op.ints_attr("kernel_shape");
  op.check(stated.empty() || stated.size() == kernel.size(), "kernel_shape has {} entries",
           stated.size());
  for (std::size_t k = 0; k < stated.size(); ++k) {
    kernel[k] = op.same(kernel[k], stated[k], "the weights and kernel_shape");
  }
  return kernel;
}

std::int64_t group_of(OpContext& op, std::string_view name = "group") {
  const std::int64_t group = op.int_attr(name, 1);
  op.check(group >= 1, "its {} is {}", name, group);
  return group;
}

std::size_t conv_rank(OpContext& op) { return op.shape(op.has_shape(0) ? 0 : 1).size(); }

void infer_conv(OpContext& op) {
  const std::size_t rank = conv_rank(op);
  Shape shape = conv_shape(op, op.shape(0, rank), op.shape(1, rank));
  op.expect_shape(2, {shape[1]});
  op.set_shape(0, std::move(shape));
}

void infer_deform_conv(OpContext& op) {
  const std::size_t rank = conv_rank(op);
  const Shape shape = conv_shape(op, op.shape(0, rank), op.shape(1, rank));
  const Expr taps = element_count(slice_of(op.shape(1), 2)) * group_of(op, "offset_group");
  op.expect_shape(
      2, concat({shape[0], taps * static_cast<std::int64_t>(rank - 2)}, slice_of(shape, 2)));
  op.expect_shape(3, {shape[1]});
  op.expect_shape(4, concat({shape[0], taps}, slice_of(shape, 2)));
  op.set_shape(0, shape);
}

void infer_conv_transpose(OpContext& op) {
  const std::size_t rank = conv_rank(op);
  const Shape& x = op.shape(0, rank);
  const Shape& weights = op.shape(1, rank);
  const std::vector<Window> windows = windows_of(op, kernel_of(op, x, weights));
  op.divide(op.same(x[1], weights[0], "the channels of input and weights"), group_of(op),
            "the channel count");
  Shape shape{x[0], weights[1] * group_of(op)};
  op.expect_shape(2, {shape[1]});
  const std::vector<std::int64_t> extra = per_axis(op, "output_padding", windows.size(), 0);
  const std::span<const std::int64_t> stated = op.ints_attr("output_shape");
  op.check(stated.empty() || stated.size() == windows.size() || stated.size() == rank,
           "output_shape has {} entries", stated.size());
  for (std::size_t k = 0; k < windows.size(); ++k) {
    const Window& window = windows[k];
    Expr size =
        (x[k + 2] - 1) * window.stride + extra[k] + window.span - window.before - window.after;
    if (window.pads_to_same) size = x[k + 2] * window.stride;
    if (!stated.empty()) size = stated[stated.size() - windows.size() + k];
    op.require(ge(x[k + 2], 1) && ge(size, 1), "axis {} is {}, which gives {} positions", k + 2,
               x[k + 2], size);
    shape.push_back(size);
  }
  op.set_shape(0, std::move(shape));
}

void infer_pool(OpContext& op) {
  const Shape shape = pool_shape(op, op.shape(0, kernel_attribute(op).size() + 2));
  op.set_shape(0, shape);
  op.set_shape(1, shape);
}

void infer_global_pool(OpContext& op) {
  Shape shape = op.shape_of_min_rank(0, 2);
  std::fill(shape.begin() + 2, shape.end(), 1);
  op.set_shape(0, std::move(shape));
}

void infer_max_unpool(OpContext& op) {
  const std::vector<Window> windows = windows_of(op, kernel_attribute(op));
  Shape shape = op.shape(0, windows.size() + 2);
  op.expect_shape(1, shape);
  if (op.has(2)) {
    op.expect_shape(2, {std::ssize(shape)});
    return op.set_shape(0, dims_in(op, 2));
  }
  for (std::size_t k = 0; k < windows.size(); ++k) {
    const Window& window = windows[k];
    shape[k + 2] = (shape[k + 2] - 1) * window.stride + window.span - window.before - window.after;
    op.require(ge(shape[k + 2], 0), "axis {} would be {}", k + 2, shape[k + 2]);
  }
  op.set_shape(0, std::move(shape));
}

void infer_col2im(OpContext& op) {
  const Shape& columns = op.shape(0, 3);
  const Shape image = dims_in(op, 1);
  const Shape block = dims_in(op, 2);
  op.check(image.size() == block.size(), "image {} and block {} differ in rank", image, block);
  const std::vector<Window> windows = windows_of(op, block);
  Expr blocks = 1;
  for (std::size_t k = 0; k < image.size(); ++k)
    blocks = blocks * positions(op, windows[k], image[k], k + 2);
  op.same(columns[2], blocks, "the columns and the blocks in the image");
  op.set_shape(
      0, concat({columns[0], op.divide(columns[1], element_count(block), "the row count")}, image));
}

// How far the first window starts before the axis. With SAME padding that depends on the size.
Expr lead_of(Context& pad, const Window& window, Expr size) {
  if (!window.pads_to_same) return window.before;
  const Expr needed = (ceil_div(size, window.stride) - 1) * window.stride + window.span - size;
  // ONNX Runtime's pools take a negative amount as a crop, half of it at the start.
  if (!pad.runs.is_same(size) && !pad.runs.proves_in_both(ge(needed, -1)))
    give_up("has SAME padding and a stride beyond its window, on which runtimes differ");
  const Expr total = max(needed, 0);
  const bool is_lower = pad.op.string_attr("auto_pad", "") == "SAME_LOWER";
  const Expr before = pad.op.simplify(floor_div(total + (is_lower ? 1 : 0), 2));
  if (!pad.runs.is_same(before)) leak("has SAME padding, whose windows shift with the padded size");
  return before;
}

using EndTest = std::function<bool(const Bounds& tail, const Bounds& valid)>;

std::vector<Reach> reaches_of(Context& pad, const Shape& kernel, const EndTest& is_like_the_end) {
  std::vector<Reach> reaches;
  for (const Window& window : windows_of(pad.op, kernel)) {
    const std::size_t axis = reaches.size() + 2;
    const Expr before = lead_of(pad, window, pad.op.shape(0).at(axis));
    const auto outputs_within = [=](Expr inputs) {
      return floor_div(inputs + before - window.span, window.stride) + 1;
    };
    const bool is_pointwise = window.span == 1 && before == 0 && window.after == 0;
    reaches.push_back(
        {axis, outputs_within, is_like_the_end, is_pointwise && !pad.op.flag("ceil_mode")});
  }
  return reaches;
}

bool is_zero(const Bounds& tail, const Bounds&) { return tail.is(0); }

Operand channels_mixed(const State& x) { return kept_except(x, 1, 2); }

void pad_conv(Context& pad) {
  const auto reaches = reaches_of(pad, slice_of(pad.op.shape(1), 2), is_zero);
  pad.set(0,
          slide(pad, pad.shape(0), channels_mixed(pad.input(0)), reaches, [&](const Bounds& read) {
            return read.is(0) && !pad.op.has(2) ? read : mixed(read);
          }));
}

void pad_conv_transpose(Context& pad) {
  const std::vector<Window> windows = windows_of(pad.op, slice_of(pad.op.shape(1), 2));
  const std::vector<std::int64_t> extra = per_axis(pad.op, "output_padding", windows.size(), 0);
  std::vector<Reach> reaches;
  for (std::size_t k = 0; k < windows.size(); ++k) {
    const Window& window = windows[k];
    if (!pad.op.ints_attr("output_shape").empty() && !is_plain(pad.input(0).axes[k + 2]))
      leak("has a fixed output_shape, so it crops by an amount that depends on the padded size");
    const Expr before = window.pads_to_same
                            ? max(ceil_div(window.span + extra[k] - window.stride, 2), 0)
                            : window.before;
    reaches.push_back(
        {k + 2, [=](Expr inputs) { return inputs * window.stride - before; }, is_zero});
  }
  pad.set(0, slide(pad, pad.shape(0), channels_mixed(pad.input(0)), reaches, mixed));
}

void pool(Context& pad, const EndTest& is_like_the_end, Bounds (*rule)(const Bounds&)) {
  const State& x = pad.input(0);
  pad.set(0, slide(pad, pad.shape(0), kept(x, x.axes.size()),
                   reaches_of(pad, kernel_attribute(pad.op), is_like_the_end), rule));
}

// A dilated window may miss every valid position, and then gives the lowest float.
void pad_max_pool(Context& pad) {
  const auto is_dilated = [](std::int64_t dilation) { return dilation > 1; };
  if (std::ranges::any_of(pad.op.ints_attr("dilations"), is_dilated))
    return pool(pad, nullptr, [](const Bounds& x) { return join(x, Bounds()); });
  pool(
      pad,
      [](const Bounds& tail, const Bounds& valid) {
        return !tail.may_be_nan && tail.hi <= valid.lo;
      },
      [](const Bounds& x) { return x.is_finite() ? x : join(x, Bounds()); });
}

// With ceil_mode, what hangs over the end is not counted even if the pads are.
void pad_average_pool(Context& pad) {
  const bool counts_zeros = pad.op.flag("count_include_pad") && !pad.op.flag("ceil_mode");
  pool(pad, counts_zeros ? is_zero : EndTest(), sum_of);
}

void pad_lp_pool(Context& pad) { pool(pad, is_zero, mixed); }

template <Reduction kWhat>
void pad_global_pool(Context& pad) {
  std::vector<bool> is_pooled{false, false};
  is_pooled.resize(pad.input(0).axes.size(), true);
  pad.set(0,
          with_unit_axes(reduce(pad, pad.input(0), is_pooled, kWhat), is_pooled, is_pooled.size()));
}

Products cost_conv_transpose(CostContext& op) { return {times(2, op.input(0), op.inner(1, 1, 0))}; }

constexpr auto kWindowRows = std::to_array<OpRow>({
    {"AveragePool", 7, "X:T -> Y:T", infer_pool, pad_average_pool, kPools},
    {"Col2Im", 18, "input:T image_shape:int64 block_shape:int64 -> output:T", infer_col2im,
     "b~ -> b~", kComputes},
    {"Conv", 1, "X:T W:T B?:T -> Y:T", infer_conv, pad_conv, kConvolves},
    {"ConvTranspose", 1, "X:T W:T B?:T -> Y:T", infer_conv_transpose, pad_conv_transpose,
     costing(cost_conv_transpose)},
    {"DeformConv", 19, "X:T W:T offset:T B?:T mask?:T -> Y:T", infer_deform_conv,
     "b~, , b~, , b~ -> b~", kConvolves},
    {"GlobalAveragePool", 1, "X:T -> Y:T", infer_global_pool, pad_global_pool<Reduction::kMean>,
     kReduces},
    {"GlobalLpPool", 2, "X:T -> Y:T", infer_global_pool, pad_global_pool<Reduction::kNorm>,
     kReduces},
    {"GlobalMaxPool", 1, "X:T -> Y:T", infer_global_pool, pad_global_pool<Reduction::kMax>,
     kReduces},
    {"LpPool", 2, "X:T -> Y:T", infer_pool, pad_lp_pool, kPools},
    {"MaxPool", 1, "X:T -> Y:T", infer_pool, pad_max_pool, kPools},
    {"MaxPool", 8, "X:T -> Y:T Indices?:int64", infer_pool, pad_max_pool, kPools},
    {"MaxUnpool", 9, "X:T I:int64 output_shape?:int64 -> output:T", infer_max_unpool, kNoRoles,
     kComputes},
});

}  // namespace

Shape conv_shape(OpContext& op, const Shape& x, const Shape& weights) {
  const std::vector<Window> windows = windows_of(op, kernel_of(op, x, weights));
  const std::int64_t group = group_of(op);
  op.same(x[1], weights[1] * group, "the channels of input and weights");
  op.divide(weights[0], group, "the filter count");
  Shape shape{x[0], weights[0]};
  for (std::size_t k = 0; k < windows.size(); ++k)
    shape.push_back(positions(op, windows[k], x[k + 2], k + 2));
  return shape;
}

Shape pool_shape(OpContext& op, const Shape& x) {
  const std::vector<Window> windows = windows_of(op, kernel_attribute(op));
  op.check(x.size() == windows.size() + 2, "kernel_shape does not fit an input {}", x);
  op.require(eq(x[0], 0) || !is_empty(slice_of(x, 1)), "only the batch of {} may be empty", x);
  Shape shape{x[0], x[1]};
  for (std::size_t k = 0; k < windows.size(); ++k) {
    shape.push_back(positions(op, windows[k], x[k + 2], k + 2, op.flag("ceil_mode")));
  }
  return shape;
}

void follow_conv(padding::Context& pad, std::size_t weights) {
  pad.set(0, slide(pad, pad.shape(0), channels_mixed(pad.input(0)),
                   reaches_of(pad, slice_of(pad.op.shape(weights), 2), nullptr), mixed));
}

std::span<const OpRow> onnx_ops::window() { return kWindowRows; }

}  // namespace shapewright
