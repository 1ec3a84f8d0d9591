// Operators that slide a window over the spatial axes.

#include "ops/onnx/window.h"

#include <algorithm>
#include <array>
#include <utility>

#include "ops/families.h"
#include "ops/onnx/reshape.h"

namespace shapewright {
namespace {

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

constexpr auto kRows = std::to_array<OpRow>({
    {"AveragePool", 7, "X:T -> Y:T", infer_pool},
    {"Col2Im", 18, "input:T image_shape:int64 block_shape:int64 -> output:T", infer_col2im},
    {"Conv", 1, "X:T W:T B?:T -> Y:T", infer_conv},
    {"ConvTranspose", 1, "X:T W:T B?:T -> Y:T", infer_conv_transpose},
    {"DeformConv", 19, "X:T W:T offset:T B?:T mask?:T -> Y:T", infer_deform_conv},
    {"GlobalAveragePool", 1, "X:T -> Y:T", infer_global_pool},
    {"GlobalLpPool", 2, "X:T -> Y:T", infer_global_pool},
    {"GlobalMaxPool", 1, "X:T -> Y:T", infer_global_pool},
    {"LpPool", 2, "X:T -> Y:T", infer_pool},
    {"MaxPool", 1, "X:T -> Y:T", infer_pool},
    {"MaxPool", 8, "X:T -> Y:T Indices?:int64", infer_pool},
    {"MaxUnpool", 9, "X:T I:int64 output_shape?:int64 -> output:T", infer_max_unpool},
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

std::span<const OpRow> onnx_ops::window() { return kRows; }

}  // namespace shapewright
