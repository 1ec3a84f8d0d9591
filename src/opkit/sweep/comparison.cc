#include "opkit/sweep/comparison.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include <fmt/core.h>

#include "kernels/as_numbers.h"
#include "opkit/sweep/values.h"
#include "tensor/dtype.h"
#include "tensor/view.h"

namespace shapewright::opkit::test {
namespace {

using enum DType;

constexpr int kRounds = 8;
// Fewer values than this may all be small by chance.
constexpr std::size_t kEnoughValues = 16;
// An error within this share of a value leaves its leading digit.
constexpr double kLeadingDigit = 1.0 / 16;

Tolerance default_tolerance(DType dtype) {
  if (dtype == kFloat16) return {.relative = 2e-3, .ulps = 2};
  if (dtype == kBfloat16) return {.relative = 1.6e-2, .ulps = 2};
  return is_float(dtype) ? Tolerance{.relative = 1e-4, .ulps = 2} : Tolerance();
}

const char* element_at(const Tensor& tensor, std::int64_t index) {
  return tensor.data<char>() + index * element_size(tensor.dtype());
}

std::uint64_t bits_at(const Tensor& tensor, std::int64_t index) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, element_at(tensor, index), byte_size(tensor.dtype(), {}));
  return bits;
}

double number_at(const Tensor& tensor, std::int64_t index) {
  return numbers_of({element_at(tensor, index), tensor.dtype(), {1}})[0];
}

// Neighbouring values of the dtype get neighbouring numbers.
std::uint64_t ordinal_at(const Tensor& tensor, std::int64_t index) {
  const DType dtype = tensor.dtype();
  const std::uint64_t bits = bits_at(tensor, index);
  if (dtype == kBool) return bits != 0 ? 1 : 0;
  if (is_unsigned(dtype)) return bits;
  const std::uint64_t sign = std::uint64_t{1} << (bit_width(dtype) - 1);
  if (is_integer(dtype)) return bits ^ sign;
  return (bits & sign) != 0 ? sign - (bits ^ sign) : sign + bits;
}

std::string text_at(const Tensor& tensor, std::int64_t index) {
  const DType dtype = tensor.dtype();
  if (dtype == kInt64) return fmt::format("{}", tensor.data<std::int64_t>()[index]);
  if (!is_plain_float(dtype) && (is_unsigned(dtype) || dtype == kBool))
    return fmt::format("{}", bits_at(tensor, index));
  const double number = number_at(tensor, index);
  if (bit_width(dtype) == 16 && is_float(dtype)) return fmt::format("{:.5g}", number);
  return dtype == kFloat32 ? fmt::format("{}", static_cast<float>(number))
                           : fmt::format("{}", number);
}

Sizes index_of(std::int64_t flat, const Sizes& shape) {
  Sizes index(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; flat /= shape[axis])
    index[axis] = flat % shape[axis];
  return index;
}

// Those that are finite and not 0.
void add_magnitudes(const Tensor& tensor, std::vector<double>& magnitudes) {
  for (std::int64_t start = 0; start < tensor.size(); start += kChunk) {
    for (const double number : load_chunk(tensor, start)) {
      if (number != 0 && std::isfinite(number)) magnitudes.push_back(std::abs(number));
    }
  }
}

class Comparer {
 public:
  Comparer(const Tensor& got, const Tensor& expected, const Witness& witness)
      : got_(got), expected_(expected), witness_(witness) {}

  std::optional<Mismatch> run(const std::optional<Tolerance>& given) {
    const std::string dtype(to_string(got_.dtype()));
    if (!given) {
      if (!is_float(got_.dtype())) return first_of(beyond(usual_), dtype + " must be exact");
      return first_of(unexplained(beyond(usual_)),
                      fmt::format("the tolerance for {} is relative {}, and what cancellation "
                                  "explains; a description's `tolerance` can set another",
                                  dtype, usual_.relative));
    }
    const std::string text =
        fmt::format("the tolerance for {} is relative {}, absolute {}, ulps {}", dtype,
                    given->relative, given->absolute, given->ulps);
    const std::vector<Difference> wrong = beyond(*given);
    if (!wrong.empty() || given->absolute == 0 || !is_float(got_.dtype()))
      return first_of(wrong, text);
    // An absolute tolerance as large as the values would let zeros pass.
    add_magnitudes(expected_, magnitudes_);
    if (magnitudes_.size() < kEnoughValues) return std::nullopt;
    const Tolerance narrowed{std::max(given->relative, usual_.relative),
                             std::ranges::max(magnitudes_) / 4, std::max(given->ulps, usual_.ulps)};
    if (narrowed.absolute >= given->absolute) return std::nullopt;
    return first_of(unexplained(beyond(narrowed)),
                    text + ", but `absolute` counts only up to a quarter of the largest value");
  }

 private:
  struct Difference {
    std::int64_t index = 0;
    double expected = 0;
    /// Not finite if either value is not.
    double error = 0;
  };

  bool is_near(std::int64_t index, double a, double b, const Tolerance& tolerance) const {
    if (!std::isfinite(a) || !std::isfinite(b)) return a == b || (std::isnan(a) && std::isnan(b));
    const double allowed = tolerance.absolute + tolerance.relative * std::abs(b);
    if (is_float(got_.dtype()) && std::abs(a - b) <= allowed) return true;
    const std::uint64_t ours = ordinal_at(got_, index);
    const std::uint64_t theirs = ordinal_at(expected_, index);
    const std::uint64_t steps = std::max(ours, theirs) - std::min(ours, theirs);
    // Doubles cannot tell large integers apart, so their distance is counted in steps.
    if (!is_float(got_.dtype()) && static_cast<double>(steps) <= allowed) return true;
    return steps <= static_cast<std::uint64_t>(tolerance.ulps);
  }

  std::vector<Difference> beyond(const Tolerance& tolerance) const {
    std::vector<Difference> differences;
    for (std::int64_t start = 0; start < got_.size(); start += kChunk) {
      const std::size_t bytes = byte_size(got_.dtype(), {std::min(kChunk, got_.size() - start)});
      if (std::memcmp(element_at(got_, start), element_at(expected_, start), bytes) == 0) continue;
      const std::vector<double> ours = load_chunk(got_, start);
      const std::vector<double> theirs = load_chunk(expected_, start);
      for (std::size_t k = 0; k < ours.size(); ++k) {
        const std::int64_t index = start + static_cast<std::int64_t>(k);
        if (!is_near(index, ours[k], theirs[k], tolerance))
          differences.push_back({index, theirs[k], std::abs(ours[k] - theirs[k])});
      }
    }
    return differences;
  }

  // The median. A small output borrows values from other inputs, as its own may have cancelled.
  double usual_magnitude() {
    if (magnitudes_.empty()) add_magnitudes(expected_, magnitudes_);
    for (int round = 0; round < kRounds && magnitudes_.size() < kEnoughValues; ++round) {
      const std::optional<Tensor> other =
          witness_.is_kernel ? std::nullopt : witness_.output_for(Change::kRedrawn, round);
      if (!other) break;
      add_magnitudes(*other, magnitudes_);
    }
    if (magnitudes_.empty()) return 0;
    const auto middle = magnitudes_.begin() + std::ssize(magnitudes_) / 2;
    std::nth_element(magnitudes_.begin(), middle, magnitudes_.end());
    return *middle;
  }

  // A value that is small because larger ones cancelled has their errors, and moves as they do when
  // the inputs are nudged. One that is small by nature hardly moves, and must be right.
  std::vector<Difference> unexplained(std::vector<Difference> differences) {
    if (differences.empty()) return differences;
    const double usual = usual_magnitude();
    // Without this limit, a step in the function would excuse anything next to it.
    const auto is_slight = [&](const Difference& each) {
      return std::isfinite(each.error) &&
             each.error <= usual_.relative * (std::abs(each.expected) + usual);
    };
    std::erase_if(differences, [&](const Difference& each) {
      return is_slight(each) && each.error <= kLeadingDigit * std::abs(each.expected);
    });
    const Tensor& base = witness_.is_kernel ? got_ : expected_;
    for (int round = 0; round < kRounds && std::ranges::any_of(differences, is_slight); ++round) {
      const std::optional<Tensor> moved = witness_.output_for(Change::kNudged, round);
      if (!moved || moved->size() != got_.size()) continue;
      std::erase_if(differences, [&](const Difference& each) {
        if (!is_slight(each)) return false;
        const double move = std::abs(number_at(*moved, each.index) - number_at(base, each.index));
        return std::isfinite(move) && move >= each.error;
      });
    }
    return differences;
  }

  std::optional<Mismatch> first_of(const std::vector<Difference>& differences,
                                   const std::string& tolerance) const {
    if (differences.empty()) return std::nullopt;
    const std::int64_t first = differences[0].index;
    return Mismatch{std::ssize(differences), index_of(first, got_.shape()), text_at(got_, first),
                    text_at(expected_, first), tolerance};
  }

  const Tensor& got_;
  const Tensor& expected_;
  const Witness& witness_;
  Tolerance usual_ = default_tolerance(got_.dtype());
  std::vector<double> magnitudes_;
};

}  // namespace

double nudge_of(DType dtype) {
  if (!is_float(dtype)) return 0;
  return bit_width(dtype) == 16 ? default_tolerance(dtype).relative : 4e-6;
}

std::optional<Mismatch> compare_values(const Tensor& got, const Tensor& expected,
                                       const std::optional<Tolerance>& given,
                                       const Witness& witness) {
  return Comparer(got, expected, witness).run(given);
}

}  // namespace shapewright::opkit::test
