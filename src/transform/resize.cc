#include <algorithm>
#include <cmath>
#include <utility>

#include "transform/decompose.h"
#include "transform/mends.h"

namespace shapewright::transform {
namespace {

constexpr std::int64_t kMostFactor = 256;
constexpr std::int64_t kMostWeights = std::int64_t{1} << 22;
constexpr std::string_view kNeedsSizes = "it needs fixed sizes, which --dims gives";

// One axis that the node resizes.
struct Axis {
  std::int64_t index = 0;
  std::optional<std::int64_t> in;
  std::optional<std::int64_t> out;
  /// The scale that positions are divided by, if it is the same on every run.
  std::optional<float> scale;
  /// The scale if that is a whole number, else 0.
  std::int64_t factor = 0;
};

std::string_view transform_of(const Patch& p) {
  return p.text("coordinate_transformation_mode", "half_pixel");
}

bool has_sizes(Patch& p) { return p.has(3) && p.size(p.in(3), 0) != 0; }

// For each axis, its place in the node's scales or sizes, or -1.
Ints places_of(Patch& p) {
  const std::int64_t rank = p.rank(p.in(0));
  const Ints& axes = p.list("axes");
  Ints places(static_cast<std::size_t>(rank), -1);
  for (std::int64_t i = 0; i < (axes.empty() ? rank : std::ssize(axes)); ++i) {
    const std::int64_t axis = axes.empty() ? i : axes[static_cast<std::size_t>(i)];
    need(axis >= -rank && axis < rank, "an axis is beyond its input's rank");
    places[static_cast<std::size_t>(axis < 0 ? axis + rank : axis)] = i;
  }
  return places;
}

std::vector<Axis> resized_axes(Patch& p) {
  need(p.opset >= 11, "the model could not be raised to opset 11");
  need(transform_of(p) != "tf_crop_and_resize", "it crops as well as resizes");
  need(!has_sizes(p) || p.text("keep_aspect_ratio_policy", "stretch") == "stretch",
       "it has a keep_aspect_ratio_policy");
  const Term x = p.in(0);
  const Term y = p.term(p.node.outputs[0]);
  std::optional<std::vector<double>> scales;
  if (!has_sizes(p)) {
    scales = p.survey.reals(p.in(2).id);
    need(scales.has_value(), "its scales are not constant");
  }
  std::vector<Axis> axes;
  std::int64_t index = 0;
  for (const std::int64_t place : places_of(p)) {
    Axis axis{index++};
    if (place < 0) continue;
    axis.in = p.size(x, axis.index);
    axis.out = p.size(y, axis.index);
    const std::optional<Expr> in = p.dim(x, axis.index);
    if (scales) {
      need(place < std::ssize(*scales), "it has too few scales");
      axis.scale = static_cast<float>((*scales)[static_cast<std::size_t>(place)]);
    } else if (axis.in > 0 && axis.out) {
      axis.scale = static_cast<float>(*axis.out) / static_cast<float>(*axis.in);
    }
    for (std::int64_t factor = 1; factor <= kMostFactor && axis.factor == 0; ++factor) {
      const bool fits = scales ? axis.scale == static_cast<float>(factor)
                               : in && p.dim(y, axis.index) == *in * factor;
      if (fits) axis.factor = factor;
    }
    if (axis.factor != 0) axis.scale = static_cast<float>(axis.factor);
    if (axis.factor != 1) axes.push_back(axis);
  }
  // ONNX Runtime copies where the standard resamples: the whole image, or with antialias one axis.
  const auto idle =
      std::ranges::count_if(axes, [](const Axis& a) { return a.in > 1 && a.in == a.out; });
  const bool resizes =
      std::ranges::any_of(axes, [](const Axis& a) { return !a.in || a.in != a.out; });
  need(idle == 0 || (resizes && p.integer("antialias") == 0),
       "runtimes disagree on a scale other than 1 that keeps the size");
  return axes;
}

void need_sizes(const Axis& axis, std::int64_t weights_per_output) {
  need(axis.in > 0 && axis.out > 0 && axis.scale > 0, kNeedsSizes);
  need(*axis.out <= kMostWeights / weights_per_output, "its table of weights would be too large");
}

// Where output pixel `at` lies in the input. In float32, since that settles ties in runtimes.
float position(std::string_view transform, const Axis& axis, std::int64_t at) {
  const auto x = static_cast<float>(at);
  const auto in = static_cast<float>(*axis.in);
  const auto out = static_cast<float>(*axis.out);
  const float scale = *axis.scale;
  if (transform == "asymmetric") return x / scale;
  if (transform == "align_corners") return out == 1 ? 0 : x * (in - 1) / (out - 1);
  if (transform == "tf_half_pixel_for_nn") return (x + 0.5F) / scale;
  if (transform == "pytorch_half_pixel" && out == 1) return 0;
  if (transform == "half_pixel_symmetric") {
    const double offset = in / 2 * (1 - out / (scale * in));
    return static_cast<float>(offset + (static_cast<double>(x) + 0.5) / static_cast<double>(scale) -
                              0.5);
  }
  need(is_one_of(transform, "half_pixel pytorch_half_pixel"), "its transformation is not known");
  return (x + 0.5F) / scale - 0.5F;
}

std::int64_t inside(const Axis& axis, double pixel) {
  return static_cast<std::int64_t>(std::clamp(pixel, 0.0, static_cast<double>(*axis.in - 1)));
}

Ints nearest_pixels(const Patch& p, const Axis& axis) {
  const std::string_view rounding = p.text("nearest_mode", "round_prefer_floor");
  Ints pixels;
  for (std::int64_t at = 0; at < *axis.out; ++at) {
    const double x = position(transform_of(p), axis, at);
    double pixel = std::ceil(x - 0.5);
    if (rounding == "floor") pixel = std::floor(x);
    if (rounding == "ceil") pixel = std::ceil(x);
    if (rounding == "round_prefer_ceil") pixel = std::floor(x + 0.5);
    pixels.push_back(inside(axis, pixel));
  }
  return pixels;
}

// The one form of nearest resizing whose pixels are beyond doubt: pixel floor(x / scale).
Term resize_plainly(Patch& p, Term x, const std::vector<Axis>& axes) {
  const std::int64_t rank = p.rank(p.in(0));
  std::vector<double> scales(static_cast<std::size_t>(rank), 1);
  for (const Axis& axis : axes) scales[static_cast<std::size_t>(axis.index)] = *axis.scale;
  const Term roi = p.opset < 13 ? p.reals(DType::kFloat32, {0}, {}) : Term();
  return p.op("Resize", {x, roi, p.reals(DType::kFloat32, {rank}, scales)},
              {{"mode", "nearest"},
               {"coordinate_transformation_mode", "asymmetric"},
               {"nearest_mode", "floor"}});
}

// If the node reads on every run what the plain form reads `shift` outputs later, that shift.
std::optional<std::int64_t> shift_from_plain(const Patch& p, Axis axis) {
  if (!axis.scale || transform_of(p) == "align_corners") return std::nullopt;
  int exponent = 0;
  const bool halves = std::frexp(*axis.scale, &exponent) == 0.5F && exponent < 1 && exponent > -8 &&
                      transform_of(p) != "half_pixel_symmetric";
  if (axis.factor == 0 && !halves) return std::nullopt;
  // The pattern repeats, so a few periods tell.
  const std::int64_t up = halves ? 1 : axis.factor;
  const std::int64_t down = halves ? std::int64_t{1} << (1 - exponent) : 1;
  axis.in = 5 * down;
  axis.out = 5 * up;
  const Ints pixels = nearest_pixels(p, axis);
  for (std::int64_t step = 0; step <= 2 * up; ++step) {
    const std::int64_t shift = step % 2 == 0 ? step / 2 : -(step + 1) / 2;
    std::int64_t at = 0;
    const bool matches = std::ranges::all_of(pixels, [&](std::int64_t pixel) {
      return pixel == std::clamp<std::int64_t>(at++ + shift, 0, *axis.out - 1) * down / up;
    });
    if (matches && (shift == 0 || !halves)) return shift;
  }
  return std::nullopt;
}

Term pad_edges(Patch& p, Term x, const Ints& pads) {
  return p.op("Pad", {x, p.ints(pads)}, {{"mode", "edge"}});
}

Term gather_pixels(Patch& p, const std::vector<Axis>& axes) {
  Term x = p.in(0);
  for (const Axis& axis : axes) {
    need_sizes(axis, 1);
    x = p.op("Gather", {x, p.ints(nearest_pixels(p, axis))}, {{"axis", axis.index}});
  }
  p.detail = "as Gather with fixed indices";
  return x;
}

Term mend_nearest(Patch& p, const std::vector<Axis>& axes) {
  Ints shifts;
  for (const Axis& axis : axes) {
    const std::optional<std::int64_t> shift = shift_from_plain(p, axis);
    if (!shift || (*shift != 0 && axis.in && axis.out)) return gather_pixels(p, axes);
    shifts.push_back(*shift);
  }
  Term y = resize_plainly(p, p.in(0), axes);
  const std::int64_t rank = p.rank(p.in(0));
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t shift = shifts[i];
    if (shift == 0) continue;
    Ints pads(static_cast<std::size_t>(2 * rank));
    pads[static_cast<std::size_t>(axes[i].index + (shift > 0 ? rank : 0))] = std::abs(shift);
    y = p.slice(pad_edges(p, y, pads), axes[i].index, std::max<std::int64_t>(shift, 0),
                shift > 0 ? kInt64Max : shift);
  }
  p.detail = "as asymmetric with nearest_mode=floor";
  return y;
}

// Linear interpolation at a point is the mean of the nearest-neighbour image over a window one
// input pixel wide. An even window ends in the middle of two output pixels.
std::vector<double> window(std::int64_t factor) {
  std::vector<double> taps(static_cast<std::size_t>(factor / 2 * 2 + 1),
                           1 / static_cast<double>(factor));
  if (factor % 2 == 0) taps.front() = taps.back() = taps.front() / 2;
  return taps;
}

Term smooth(Patch& p, Term x, std::span<const Axis> axes, std::int64_t channels) {
  Ints kernel(static_cast<std::size_t>(p.rank(p.in(0)) - 2), 1);
  std::vector<double> weights(static_cast<std::size_t>(channels), 1);
  for (const Axis& axis : axes) {
    const std::vector<double> taps = window(axis.factor);
    kernel[static_cast<std::size_t>(axis.index - 2)] = std::ssize(taps);
    std::vector<double> product;
    for (const double weight : weights) {
      for (const double tap : taps) product.push_back(weight * tap);
    }
    weights = std::move(product);
  }
  Ints dims{channels, 1};
  dims.insert(dims.end(), kernel.begin(), kernel.end());
  return p.op("Conv", {x, p.reals(p.dtype(x), dims, weights)},
              {{"group", channels}, {"kernel_shape", kernel}});
}

bool suits_convolution(Patch& p, const std::vector<Axis>& axes) {
  const Term x = p.in(0);
  const auto is_whole = [](const Axis& axis) { return axis.index >= 2 && axis.factor > 1; };
  return p.text("mode") == "linear" && p.rank(x) >= 3 && p.rank(x) <= 5 &&
         is_one_of(transform_of(p), "half_pixel pytorch_half_pixel half_pixel_symmetric") &&
         std::ranges::all_of(axes, is_whole) && p.size(x, 1) > 0 &&
         p.size(x, 1) <= kMostWeights / kMostFactor && x.dtype != DType::kFloat64;
}

Term upsample_and_smooth(Patch& p, std::vector<Axis> axes) {
  const std::int64_t rank = p.rank(p.in(0));
  Term y = resize_plainly(p, p.in(0), axes);
  p.detail = "as nearest upsampling";
  std::erase_if(axes, [](const Axis& axis) { return axis.in == 1; });
  if (axes.empty()) return y;
  p.detail += ", edge padding and a depthwise convolution";
  Ints pads(static_cast<std::size_t>(2 * rank));
  std::int64_t taps = 1;
  for (const Axis& axis : axes) {
    pads[static_cast<std::size_t>(axis.index)] = axis.factor / 2;
    pads[static_cast<std::size_t>(axis.index + rank)] = axis.factor / 2;
    taps *= axis.factor / 2 * 2 + 1;
  }
  y = pad_edges(p, y, pads);
  const std::int64_t channels = *p.size(p.in(0), 1);
  // The window is separable, which pays once it is large: 17 + 17 taps for 17 x 17.
  constexpr std::int64_t kMostTaps = 25;
  if (taps <= kMostTaps) return smooth(p, y, axes, channels);
  for (const Axis& axis : axes) y = smooth(p, y, {&axis, 1}, channels);
  return y;
}

double cubic(double t, double a) {
  if (t <= 1) return ((a + 2) * t - (a + 3)) * t * t + 1;
  return t < 2 ? ((a * t - 5 * a) * t + 8 * a) * t - 4 * a : 0;
}

// [out, in], or its transpose.
std::vector<double> weight_matrix(const Patch& p, const Axis& axis, bool transposed) {
  const bool is_cubic = p.text("mode") == "cubic";
  const double a = p.real("cubic_coeff_a", -0.75F);
  const bool excludes = p.integer("exclude_outside") != 0;
  const double squeeze = p.integer("antialias") != 0 ? std::min(*axis.scale, 1.0F) : 1;
  const auto reach = static_cast<std::int64_t>(std::ceil((is_cubic ? 2 : 1) / squeeze));
  std::vector<double> matrix(static_cast<std::size_t>(*axis.in * *axis.out));
  for (std::int64_t row = 0; row < *axis.out; ++row) {
    const auto cell = [&](std::int64_t column) -> double& {
      return matrix[static_cast<std::size_t>(transposed ? column * *axis.out + row
                                                        : row * *axis.in + column)];
    };
    const double centre = position(transform_of(p), axis, row);
    double total = 0;
    for (std::int64_t offset = -reach; offset <= reach; ++offset) {
      const double pixel = std::floor(centre) + static_cast<double>(offset);
      if (excludes && (pixel < 0 || pixel >= static_cast<double>(*axis.in))) continue;
      const double t = std::abs(pixel - centre) * squeeze;
      const double weight = is_cubic ? cubic(t, a) : std::max(1 - t, 0.0);
      cell(inside(axis, pixel)) += weight;
      total += weight;
    }
    need(total != 0, "it samples outside its input");
    for (std::int64_t column = 0; column < *axis.in; ++column) cell(column) /= total;
  }
  return matrix;
}

Term multiply_by_weights(Patch& p, const std::vector<Axis>& axes) {
  // A cubic overshoots along one axis what the next may take back.
  if (p.text("mode") == "cubic") p.widen();
  Term x = p.in(0);
  const std::int64_t rank = p.rank(x);
  for (const Axis& axis : axes) {
    need_sizes(axis, std::max<std::int64_t>(axis.in.value_or(1), 1));
    // Runtimes disagree on the length that the corners of a fractional output are aligned to.
    need(transform_of(p) != "align_corners" || has_sizes(p) ||
             *axis.scale * static_cast<float>(*axis.in) == static_cast<float>(*axis.out),
         "it aligns corners at a scale that gives no whole size");
    const bool is_last = axis.index == rank - 1;
    const Ints dims = is_last ? Ints{*axis.in, *axis.out} : Ints{*axis.out, *axis.in};
    const Term weights = p.reals(p.dtype(x), dims, weight_matrix(p, axis, is_last));
    if (axis.index >= rank - 2) {
      x = is_last ? p.op("MatMul", {x, weights}) : p.op("MatMul", {weights, x});
      continue;
    }
    Ints swap;
    for (std::int64_t i = 0; i < rank; ++i) swap.push_back(i);
    std::swap(swap[static_cast<std::size_t>(axis.index)], swap[swap.size() - 2]);
    x = p.transpose(p.op("MatMul", {weights, p.transpose(x, swap)}), swap);
  }
  p.detail = "as products with fixed matrices";
  return x;
}

constexpr Decomposition kResizeRows[] = {{"", "Resize", decompose_resize}};

}  // namespace

std::span<const Decomposition> resize_decompositions() { return kResizeRows; }

void floor_nearest(Patch& p) { p.give(0, mend_nearest(p, resized_axes(p))); }

void decompose_resize(Patch& p) {
  const std::vector<Axis> axes = resized_axes(p);
  if (axes.empty()) {
    p.give(0, p.in(0));
  } else if (p.text("mode", "nearest") == "nearest") {
    p.give(0, gather_pixels(p, axes));
  } else {
    need(is_float(p.dtype(p.in(0))), "its input is not of a float type");
    p.give(0, suits_convolution(p, axes) ? upsample_and_smooth(p, axes)
                                         : multiply_by_weights(p, axes));
  }
}

void list_all_axes(Patch& p) {
  need(!p.list("axes").empty(), "sizes alone do not give the scale that its policy picks");
  need(transform_of(p) != "tf_crop_and_resize", "it crops as well as resizes");
  const std::size_t input = has_sizes(p) ? 3 : 2;
  need(input == 2 || p.text("keep_aspect_ratio_policy", "stretch") == "stretch",
       "it has a keep_aspect_ratio_policy");
  std::vector<Term> parts;
  for (const std::int64_t place : places_of(p)) {
    if (place >= 0) {
      parts.push_back(p.slice(p.in(input), 0, place, place + 1));
    } else {
      parts.push_back(input == 3 ? p.size_term(p.in(0), std::ssize(parts))
                                 : p.reals(DType::kFloat32, {1}, {1}));
    }
  }
  Node node = p.node;
  erase(node, "axes");
  set_input(node, input, p.concat(parts, 0));
  p.add(std::move(node));
  p.detail = "a scale or size for every axis";
}

}  // namespace shapewright::transform
