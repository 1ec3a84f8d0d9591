// Operators that resample images.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "ops/arithmetic.h"
#include "ops/families.h"
#include "ops/onnx/reshape.h"
#include "ops/padding/slide.h"
#include "symbolic/algebra.h"

namespace shapewright {
namespace {

using namespace padding;
using symbolic::Real;

Real as_float32(Expr size) { return to_float32(Real::of_integer(size)); }

// ONNX Runtime multiplies in float32. A backend that uses float64 can be one position off.
void warn_if_precision_matters(OpContext& op, Expr dim, Real scale, Expr size) {
  const std::optional<double> factor = scale.constant();
  if (!factor ||
      (!dim.is_constant() && symbolic::as_atom(size, symbolic::Opcode::kTruncate) == nullptr))
    return;
  const Expr wide =
      symbolic::make_atom(symbolic::Opcode::kTruncate, {(Real::of_integer(dim) * scale).bits});
  std::string where;
  Dims at;
  if (!dim.is_constant()) {
    const std::optional<std::int64_t> example = op.facts().find_example(ne(size, wide));
    if (!example) return;
    const std::string& name =
        symbolic::sum_of(dim)->scope->symbol_at(symbolic::summary_of(dim).first_symbol).name;
    at.emplace(name, *example);
    where = fmt::format("at {}={} and perhaps other sizes, ", name, *example);
  }
  if (evaluate(size, at) == evaluate(wide, at)) return;
  op.warn("float-rounding",
          fmt::format("{} {}: {}scale {:g} gives {} in float32 but {} in float64", op.node().op,
                      quote(op.label()), where, *factor, evaluate(size, at).value_or(0),
                      evaluate(wide, at).value_or(0)),
          "the shapes here follow float32, as ONNX Runtime does; export with sizes instead of "
          "scales so that "
          "every backend agrees");
}

void apply_scales(OpContext& op, Shape& shape, const std::vector<std::size_t>& axes,
                  const Elements& scales) {
  op.check(scales.size() == axes.size(), "it has {} scales for {} axes", scales.size(),
           axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Real scale{scales[i]};
    op.check(scale.constant().value_or(1) > 0, "a scale is not positive");
    if (scale.constant() == 1.0) continue;
    const Expr dim = op.simplify(shape[axes[i]]);
    shape[axes[i]] = to_integer(op, to_float32(as_float32(dim) * scale));
    warn_if_precision_matters(op, dim, scale, shape[axes[i]]);
  }
}

void apply_sizes(OpContext& op, Shape& shape, const std::vector<std::size_t>& axes,
                 const Shape& sizes) {
  op.check(sizes.size() == axes.size(), "it has {} sizes for {} axes", sizes.size(), axes.size());
  const std::string_view policy = op.string_attr("keep_aspect_ratio_policy", "stretch");
  std::optional<Real> scale;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    Expr& dim = shape[axes[i]];
    if (policy == "stretch") {
      op.require(ge(dim, 1) || eq(sizes[i], 0), "an empty axis cannot be resized to {}", sizes[i]);
      op.require(eq(dim, 0) || ge(sizes[i], 1), "an axis of {} cannot be resized to nothing", dim);
      dim = sizes[i];
      continue;
    }
    op.check(policy == "not_larger" || policy == "not_smaller",
             "keep_aspect_ratio_policy is \"{}\"", policy);
    op.require(ge(dim, 1), "an empty axis has no aspect ratio");
    const Real ratio = to_float32(as_float32(sizes[i]) / as_float32(dim));
    scale = policy == "not_larger" ? min(scale.value_or(ratio), ratio)
                                   : max(scale.value_or(ratio), ratio);
  }
  for (std::size_t i = 0; scale && i < axes.size(); ++i) {
    Expr& dim = shape[axes[i]];
    dim = to_integer(op, to_float32(*scale * as_float32(dim)) + Real::of(0.5));
  }
}

// Up to opset 12, an input that is not used is given as an empty tensor.
bool is_given(OpContext& op, std::size_t input) {
  return op.has(input) && !(op.has_shape(input) && element_count(op.shape(input)) == 0);
}

void resize(OpContext& op, std::size_t scales, std::size_t sizes) {
  const bool by_sizes = is_given(op, sizes);
  op.check(by_sizes || is_given(op, scales), "it has neither scales nor sizes");
  const std::span<const std::int64_t> given = op.ints_attr("axes");
  const std::size_t source = by_sizes ? sizes : scales;
  const std::int64_t count =
      op.has_shape(0) || !given.empty() ? 0 : op.shape(source, 1)[0].constant().value_or(0);
  Shape shape =
      count > 0 && count <= kMaxRank ? op.shape(0, static_cast<std::size_t>(count)) : op.shape(0);
  std::vector<std::size_t> axes = op.axes(given, shape.size());
  if (given.empty()) {
    axes.resize(shape.size());
    std::iota(axes.begin(), axes.end(), 0);
  }
  if (by_sizes) {
    apply_sizes(op, shape, axes, dims_in(op, sizes));
  } else if (const Elements* factors = op.elements(scales)) {
    apply_scales(op, shape, axes, *factors);
  } else {
    for (const std::size_t axis : axes)
      shape[axis] = op.dim_from_contents(scales, "resized_size", std::nullopt);
  }
  op.set_shape(0, std::move(shape));
}

void infer_resize(OpContext& op) { resize(op, 2, 3); }

void infer_upsample(OpContext& op) { resize(op, 1, 2); }

void infer_upsample_by_attribute(OpContext& op) {
  Elements scales;
  for (const float scale : op.required_attribute("scales", Attribute::Kind::kFloats).floats) {
    scales.push_back(Real::of(scale).bits);
  }
  Shape shape = op.shape(0);
  std::vector<std::size_t> axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  apply_scales(op, shape, axes, scales);
  op.set_shape(0, std::move(shape));
}

/// By how much an axis is enlarged.
struct Ratio {
  std::int64_t up = 1;
  std::int64_t down = 1;
};

Ratio ratio_of_sizes(Context& pad, Expr from, Expr to) {
  constexpr std::int64_t kLargest = 64;
  for (std::int64_t k = 1; k <= kLargest; ++k) {
    if (pad.equal(to, from * k)) return {k, 1};
    if (pad.equal(to * k, from)) return {1, k};
  }
  leak("resizes a padded axis by a ratio that depends on its size");
}

Ratio ratio_of_scale(double scale) {
  constexpr std::int64_t kUnit = 1024;
  const double units = scale * kUnit;
  if (units != std::floor(units) || units > 1e9)
    give_up("has a scale whose rounding is not followed");
  const std::int64_t common = std::gcd(static_cast<std::int64_t>(units), kUnit);
  return {static_cast<std::int64_t>(units) / common, kUnit / common};
}

Ratio ratio_of(Context& pad, std::size_t axis, std::size_t entry) {
  OpContext& op = pad.op;
  const bool is_old = op.opset() < 11 || op.node().op == "Upsample";
  if (!is_old && is_given(op, 3)) {
    if (op.string_attr("keep_aspect_ratio_policy", "stretch") != "stretch")
      give_up("keeps the aspect ratio, which is not followed");
    return ratio_of_sizes(pad, op.shape(0)[axis], pad.shape(0)[axis]);
  }
  if (const Attribute* scales = op.attribute("scales"))
    return ratio_of_scale(scales->floats.at(entry));
  const Elements* scales = op.elements(is_old ? 1 : 2);
  const std::optional<double> scale =
      scales != nullptr ? Real{scales->at(entry)}.constant() : std::nullopt;
  if (!scale) give_up("has scales that are not fixed");
  return ratio_of_scale(*scale);
}

// Output j reads up to floor(x + reach), where x = (j + shift) / ratio - shift. Both are in halves.
Reach reach_of(Context& pad, std::size_t axis, Ratio ratio) {
  OpContext& op = pad.op;
  const bool is_old = op.opset() < 11 || op.node().op == "Upsample";
  const std::string_view mode = op.string_attr("mode", "nearest");
  const std::string_view grid =
      is_old ? "asymmetric" : op.string_attr("coordinate_transformation_mode", "half_pixel");
  const bool is_centred = grid == "half_pixel" ||
                          (grid == "half_pixel_symmetric" && ratio.down == 1) ||
                          (grid == "pytorch_half_pixel" &&
                           (ratio.down == 1 || pad.runs.proves(gt(pad.shape(0)[axis], 1))));
  if (!is_centred && grid != "asymmetric")
    leak(fmt::format("samples by {}, at places that depend on the padded size", printable(grid)));
  std::int64_t reach = mode == "cubic" ? 4 : 2;
  if (mode == "nearest") {
    const std::string_view rounding = is_old ? (ratio.up < ratio.down ? "ceil" : "floor")
                                             : op.string_attr("nearest_mode", "round");
    reach = rounding == "floor" ? 0 : rounding == "ceil" ? 2 : 1;
  } else if (op.flag("antialias")) {
    reach = reach * ((ratio.down + ratio.up - 1) / ratio.up) + 2;
  }
  const std::int64_t shift = is_centred ? 1 : 0;
  // ONNX Runtime copies an input that is too short to gain a position, whatever the scale.
  const std::int64_t longest_copied =
      ratio.up > ratio.down ? (ratio.down - 1) / (ratio.up - ratio.down) : 0;
  const Expr size = op.shape(0)[axis];
  const auto outputs_within = [=](Expr inputs) {
    Expr outputs =
        ceil_div((2 * inputs - reach + shift) * ratio.up - shift * ratio.down, 2 * ratio.down);
    // A place before the first position reads that position.
    if (reach < shift) outputs = select(ge(inputs, 1), outputs, 0);
    return longest_copied > 1 ? select(le(size, longest_copied), 0, outputs) : outputs;
  };
  const bool repeats = mode == "nearest" && ratio.down == 1 && reach == shift;
  return {axis, outputs_within, nullptr, repeats};
}

void pad_resize(Context& pad) {
  OpContext& op = pad.op;
  const State& x = pad.input(0);
  const Shape& shape = pad.shape(0);
  std::vector<std::size_t> axes = op.axes(op.ints_attr("axes"), shape.size());
  for (std::size_t k = 0; op.ints_attr("axes").empty() && k < shape.size(); ++k) axes.push_back(k);
  if (op.string_attr("coordinate_transformation_mode", "") == "tf_crop_and_resize")
    give_up("crops, which is not followed");
  pad.as_sizes({3});
  const bool is_nearest = op.string_attr("mode", "nearest") == "nearest";
  Operand operand = kept(x, shape.size());
  std::vector<Reach> reaches;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::size_t axis = axes[i];
    if (is_plain(x.axes[axis]) && pad.runs.is_same(shape[axis])) {
      operand.roles[axis] = kWhole;
      continue;
    }
    const Ratio ratio = ratio_of(pad, axis, i);
    // Interpolating in place still multiplies the neighbour by 0, except along the batch.
    const bool stays = ratio.up == ratio.down && (is_nearest || x.everywhere().is_finite() ||
                                                  (axis == 0 && shape.size() > 3));
    if (!stays) reaches.push_back(reach_of(pad, axis, ratio));
  }
  pad.set(0, slide(pad, shape, operand, reaches,
                   [&](const Bounds& read) { return is_nearest ? read : mixed(read); }));
}

void infer_grid_sample(OpContext& op) {
  const std::size_t rank = op.shape_of_min_rank(op.has_shape(0) ? 0 : 1, 3).size();
  const Shape& x = op.shape(0, rank);
  const Shape& grid = op.shape(1, rank);
  op.same(grid.back(), static_cast<std::int64_t>(rank - 2),
          "the grid's coordinates and the spatial axes");
  op.set_shape(
      0, concat({op.same(x[0], grid[0], "the batch sizes"), x[1]}, slice_of(grid, 1, rank - 1)));
}

void infer_affine_grid(OpContext& op) {
  const Shape size = dims_in(op, 1);
  op.check(size.size() == 4 || size.size() == 5, "its size {} must have 4 or 5 entries", size);
  const std::int64_t spatial = std::ssize(size) - 2;
  op.expect_shape(0, {size[0], spatial, spatial + 1});
  op.set_shape(0, concat(concat({size[0]}, slice_of(size, 2)), {spatial}));
}

void infer_roi_align(OpContext& op) {
  const Shape& rois = op.shape(1, 2);
  op.same(rois[1], 4, "the numbers per box");
  const Expr count = op.same(rois[0], op.shape(2, 1)[0], "the counts of boxes and batch indices");
  const std::int64_t height = op.int_attr("output_height", 1);
  const std::int64_t width = op.int_attr("output_width", 1);
  op.check(height >= 0 && width >= 0, "its output size is negative");
  op.set_shape(0, {count, op.shape(0, 4)[1], height, width});
}

void infer_max_roi_pool(OpContext& op) {
  const Shape& rois = op.shape(1, 2);
  op.same(rois[1], 5, "the numbers per box");
  const std::span<const std::int64_t> pooled = op.ints_attr("pooled_shape");
  op.check(pooled.size() == 2 && pooled[0] > 0 && pooled[1] > 0, "pooled_shape must be two sizes");
  op.set_shape(0, {rois[0], op.shape(0, 4)[1], pooled[0], pooled[1]});
}

void infer_image_decoder(OpContext& op) {
  const std::int64_t channels = op.string_attr("pixel_format", "RGB") == "Grayscale" ? 1 : 3;
  op.set_shape(0, {op.data_dim("image_height", std::nullopt),
                   op.data_dim("image_width", std::nullopt), channels});
}

constexpr auto kImageRows = std::to_array<OpRow>({
    {"AffineGrid", 20, "theta:T size:int64 -> grid:T", infer_affine_grid, kNoRoles, kComputes},
    {"GridSample", 16, "X:T grid -> Y:T", infer_grid_sample, "b~, b*_ -> b_*", kComputes},
    {"ImageDecoder", 20, "encoded_stream:uint8 -> image:uint8", infer_image_decoder, kNoRoles,
     kComputes},
    {"MaxRoiPool", 1, "X:T rois:T -> Y:T", infer_max_roi_pool, kNoRoles, kComputes},
    {"Resize", 10, "X:T scales:float32 -> Y:T", infer_upsample, pad_resize, kComputes},
    {"Resize", 11, "X:T roi? scales?:float32 sizes?:int64 -> Y:T", infer_resize, pad_resize,
     kComputes},
    {"RoiAlign", 10, "X:T rois:T batch_indices:int64 -> Y:T", infer_roi_align, kNoRoles, kComputes},
    {"Upsample", 7, "X:T -> Y:T", infer_upsample_by_attribute, pad_resize, kComputes},
    {"Upsample", 9, "X:T scales:float32 -> Y:T", infer_upsample, pad_resize, kComputes},
});

}  // namespace

std::span<const OpRow> onnx_ops::image() { return kImageRows; }

}  // namespace shapewright
