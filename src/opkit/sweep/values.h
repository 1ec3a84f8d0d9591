#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "opkit/sweep/random.h"
#include "opkit/sweep/test_description.h"
#include "shapewright/tensor.h"

// The elements of a case's tensors: making them, and reading them.

namespace shapewright::opkit::test {

/// Elements handled at a time, so that no tensor is ever held as doubles.
inline constexpr std::int64_t kChunk = 4096;

/// As many as that, from `start` on.
std::vector<double> load_chunk(const Tensor& tensor, std::int64_t start);

/// Plain floats, whole-byte integers and bool.
bool can_make(DType dtype);
/// From the spec's values or its range. Throws UsageError if the dtype holds none of that.
Tensor make_values(const TensorSpec& spec, DType dtype, const Sizes& shape, Random random);
/// The floats that came from `spec`, each moved by up to `step` times the magnitude of its range,
/// or if it was spelled out, of itself.
Tensor nudge_values(const TensorSpec& spec, const Tensor& tensor, double step, Random random);
/// Rounded to `dtype`, unless it is that already. can_make() holds for both dtypes.
Tensor convert_values(const Tensor& tensor, DType dtype);
/// Throws FileError.
Tensor load_values(const std::string& npy_path);

}  // namespace shapewright::opkit::test
