#include "ascend/nearest_pixel.h"

#include <algorithm>

#include "base/checked.h"

namespace shapewright::ascend {
namespace {

struct Fraction {
  std::int64_t numerator = 0;
  std::int64_t denominator = 1;
};

bool is_half_pixel(std::string_view transform) {
  return transform == "half_pixel" || transform == "pytorch_half_pixel";
}

Fraction source_position(std::string_view transform, std::int64_t x, std::int64_t in,
                         std::int64_t out) {
  if (transform == "align_corners") return out == 1 ? Fraction() : Fraction{x * (in - 1), out - 1};
  if (transform == "asymmetric") return {x * in, out};
  if (transform == "pytorch_half_pixel" && out == 1) return {};
  if (transform == "tf_half_pixel_for_nn") return {(2 * x + 1) * in, 2 * out};
  return {(2 * x + 1) * in - out, 2 * out};
}

std::int64_t pixel_at(Fraction position, std::string_view rounding, std::int64_t in) {
  const auto [n, d] = position;
  std::int64_t pixel = div_up(2 * n - d, 2 * d);
  if (rounding == "floor") pixel = div_down(n, d);
  if (rounding == "ceil") pixel = div_up(n, d);
  if (rounding == "round_prefer_ceil") pixel = div_down(2 * n + d, 2 * d);
  return std::clamp<std::int64_t>(pixel, 0, in - 1);
}

// The kernel has TensorFlow's two switches, align_corners and half_pixel_centers, and each setting
// comes with its own rounding.
std::string_view kernel_transform(std::string_view transform) {
  if (is_half_pixel(transform)) return "half_pixel";
  return transform == "align_corners" ? transform : "asymmetric";
}

std::string_view kernel_rounding(std::string_view transform) {
  return kernel_transform(transform) == "asymmetric" ? "floor" : "round_prefer_ceil";
}

}  // namespace

bool picks_same_pixels(std::string_view transform, std::string_view rounding, std::int64_t in,
                       std::int64_t out) {
  for (std::int64_t x = 0; x < out; ++x) {
    const Fraction wanted = source_position(transform, x, in, out);
    const Fraction used = source_position(kernel_transform(transform), x, in, out);
    if (pixel_at(wanted, rounding, in) != pixel_at(used, kernel_rounding(transform), in)) {
      return false;
    }
  }
  return true;
}

bool always_picks_same_pixels(std::string_view transform, std::string_view rounding) {
  return transform == kernel_transform(transform) && rounding == kernel_rounding(transform);
}

}  // namespace shapewright::ascend
