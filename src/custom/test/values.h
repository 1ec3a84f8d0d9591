#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "custom/test/random.h"
#include "custom/test/test_description.h"
#include "shapewright/tensor.h"

// The elements of a case's tensors: making them, and comparing them.

namespace shapewright::custom::test {

/// Plain floats, whole-byte integers and bool.
bool can_make(DType dtype);
/// From the spec's values or its range. Throws UsageError if the dtype holds none of that.
Tensor make_values(const TensorSpec& spec, DType dtype, const Sizes& shape, Random random);
/// Rounded to `dtype`, unless it is that already. can_make() holds for both dtypes.
Tensor convert_values(const Tensor& tensor, DType dtype);
/// Throws FileError.
Tensor load_values(const std::string& npy_path);

Tolerance default_tolerance(DType dtype);

struct Mismatch {
  std::int64_t count = 0;
  /// Of the first.
  Sizes index;
  std::string got;
  std::string expected;
};

/// The two have one dtype and as many elements.
std::optional<Mismatch> compare_values(const Tensor& got, const Tensor& expected,
                                       const Tolerance& tolerance);

}  // namespace shapewright::custom::test
