#pragma once

#include <cstdint>
#include <vector>

#include "shapewright/tensor.h"

// Float elements as doubles, by arithmetic that shares nothing with the kernels.

namespace shapewright {

/// The value of the bits of a float16 or bfloat16.
double half_value(DType dtype, std::uint16_t bits);
/// The nearest one, and the even one of two.
std::uint16_t half_bits(DType dtype, double value);

/// A dense tensor of any of the four float dtypes, rounded from `values`.
Tensor tensor_of(DType dtype, Sizes shape, const std::vector<double>& values);
std::vector<double> values_of(const Tensor& tensor);

/// From a normal distribution.
std::vector<double> random_values(std::int64_t count, unsigned seed);

}  // namespace shapewright
