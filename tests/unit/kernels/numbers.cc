#include "kernels/numbers.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

namespace shapewright {
namespace {

int fraction_bits(DType dtype) { return dtype == DType::kFloat16 ? 10 : 7; }
int top_exponent(DType dtype) { return dtype == DType::kFloat16 ? 31 : 255; }

}  // namespace

double half_value(DType dtype, std::uint16_t bits) {
  const int unit = 1 << fraction_bits(dtype);
  const int exponent = (bits & 0x7fff) / unit;
  const int fraction = bits % unit;
  double size = std::ldexp(exponent == 0 ? fraction : unit + fraction,
                           std::max(exponent, 1) - top_exponent(dtype) / 2 - fraction_bits(dtype));
  if (exponent == top_exponent(dtype)) size = fraction == 0 ? INFINITY : NAN;
  return bits >= 0x8000 ? -size : size;
}

std::uint16_t half_bits(DType dtype, double value) {
  const int unit = 1 << fraction_bits(dtype);
  const int infinity = top_exponent(dtype) * unit;
  const int bias = top_exponent(dtype) / 2;
  if (std::isnan(value)) return static_cast<std::uint16_t>(infinity + unit / 2);
  const double size = std::min(std::abs(value), 1e40);
  const int exponent = std::max(size == 0 ? -bias : std::ilogb(size), 1 - bias);
  const double units = std::nearbyint(std::ldexp(size, fraction_bits(dtype) - exponent));
  const int bits = std::min((exponent + bias - 1) * unit + static_cast<int>(units), infinity);
  return static_cast<std::uint16_t>(bits + (std::signbit(value) ? 0x8000 : 0));
}

Tensor tensor_of(DType dtype, Sizes shape, const std::vector<double>& values) {
  Tensor tensor(dtype, std::move(shape));
  for (std::int64_t i = 0; i < tensor.size(); ++i) {
    const double value = values.at(static_cast<std::size_t>(i));
    if (dtype == DType::kFloat64) {
      tensor.data<double>()[i] = value;
    } else if (dtype == DType::kFloat32) {
      tensor.data<float>()[i] = static_cast<float>(value);
    } else {
      tensor.data<std::uint16_t>()[i] = half_bits(dtype, value);
    }
  }
  return tensor;
}

std::vector<double> values_of(const Tensor& tensor) {
  std::vector<double> values;
  for (std::int64_t i = 0; i < tensor.size(); ++i) {
    if (tensor.dtype() == DType::kFloat64) {
      values.push_back(tensor.data<double>()[i]);
    } else if (tensor.dtype() == DType::kFloat32) {
      values.push_back(tensor.data<float>()[i]);
    } else {
      values.push_back(half_value(tensor.dtype(), tensor.data<std::uint16_t>()[i]));
    }
  }
  return values;
}

std::vector<double> random_values(std::int64_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  std::vector<double> values(static_cast<std::size_t>(count));
  for (double& value : values) value = normal(random);
  return values;
}

}  // namespace shapewright
