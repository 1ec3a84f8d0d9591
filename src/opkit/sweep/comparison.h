#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "opkit/sweep/test_description.h"
#include "shapewright/tensor.h"

// Whether an output is near enough to what was expected. See "Tolerance" in docs/op-test.md.

namespace shapewright::opkit::test {

enum class Change : std::uint8_t {
  kNudged,   ///< The float inputs, moved by about their rounding.
  kRedrawn,  ///< Other random values of the same shapes.
};

/// What is asked again, with changed inputs.
struct Witness {
  /// The inputs differ from round to round. Empty if there is no answer.
  std::function<std::optional<Tensor>(Change change, int round)> output_for;
  /// For expected values from a file. The kernel shows how its output moves, but not what is usual.
  bool is_kernel = false;
};

/// The share of its magnitude by which a value of this dtype is nudged; 0 unless it is a float.
double nudge_of(DType dtype);

struct Mismatch {
  std::int64_t count = 0;
  /// Of the first.
  Sizes index;
  std::string got;
  std::string expected;
  /// What was allowed, in words.
  std::string tolerance;
};

/// The two have one dtype and as many elements. `witness` is asked only for differences that
/// cancellation may explain.
std::optional<Mismatch> compare_values(const Tensor& got, const Tensor& expected,
                                       const std::optional<Tolerance>& given,
                                       const Witness& witness);

}  // namespace shapewright::opkit::test
