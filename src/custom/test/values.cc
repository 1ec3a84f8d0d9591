#include "custom/test/values.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

#include <fmt/core.h>

#include "kernels/as_numbers.h"
#include "kernels/convert.h"
#include "shapewright/copy.h"
#include "tensor/dtype.h"
#include "tensor/view.h"

namespace shapewright::custom::test {
namespace {

using enum DType;

// Elements handled at a time, so that no tensor is ever held as doubles.
constexpr std::int64_t kChunk = 4096;

char* address(const Tensor& tensor, std::int64_t index) {
  return tensor.data<char>() + index * element_size(tensor.dtype());
}

std::uint64_t bits_at(const Tensor& tensor, std::int64_t index) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, address(tensor, index), byte_size(tensor.dtype(), {}));
  return bits;
}

// The least and the most that an integer dtype holds, as far as doubles can say it.
std::pair<double, double> limits_of(DType dtype) {
  if (dtype == kBool) return {0, 1};
  const double end = std::ldexp(1.0, bit_width(dtype) - (is_unsigned(dtype) ? 0 : 1));
  return {is_unsigned(dtype) ? 0 : -end, std::floor(std::nextafter(end, 0.0))};
}

std::vector<double> load(const Tensor& tensor, std::int64_t start) {
  const std::int64_t count = std::min(kChunk, tensor.size() - start);
  std::vector<double> numbers = numbers_of({address(tensor, start), tensor.dtype(), {count}});
  if (tensor.dtype() == kUint64) {
    for (double& number : numbers) number += number < 0 ? 0x1p64 : 0;
  }
  return numbers;
}

void store(std::span<const double> numbers, const Tensor& tensor, std::int64_t start) {
  char* to = address(tensor, start);
  if (is_plain_float(tensor.dtype())) {
    narrow(numbers.data(), std::ssize(numbers), tensor.dtype(), to);
    return;
  }
  const auto [least, most] = limits_of(tensor.dtype());
  const std::size_t size = byte_size(tensor.dtype(), {});
  for (const double number : numbers) {
    const double held = std::isnan(number) ? 0 : std::clamp(std::round(number), least, most);
    const std::uint64_t bits = held < 0
                                   ? static_cast<std::uint64_t>(static_cast<std::int64_t>(held))
                                   : static_cast<std::uint64_t>(held);
    std::memcpy(to, &bits, size);
    to += size;
  }
}

std::pair<double, double> range_for(const TensorSpec& spec, DType dtype) {
  if (is_plain_float(dtype)) return spec.range.value_or(std::pair(-1.0, 1.0));
  const auto [low, high] = spec.range.value_or(std::pair(-100.0, 100.0));
  const auto [least, most] = limits_of(dtype);
  const std::pair range(std::max(std::ceil(low), least), std::min(std::floor(high), most));
  if (range.first > range.second)
    throw UsageError(fmt::format("no {} is in the range {} to {}", to_string(dtype), low, high));
  return range;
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
  const double number = load(tensor, index)[0];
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

}  // namespace

bool can_make(DType dtype) {
  return is_plain_float(dtype) || dtype == kBool || (is_integer(dtype) && bit_width(dtype) >= 8);
}

Tensor make_values(const TensorSpec& spec, DType dtype, const Sizes& shape, Random random) {
  Tensor tensor(dtype, shape);
  const auto [low, high] = spec.values.empty() ? range_for(spec, dtype) : std::pair(0.0, 0.0);
  const bool is_whole = !is_plain_float(dtype);
  std::vector<double> numbers;
  std::size_t next = 0;
  for (std::int64_t start = 0; start < tensor.size(); start += kChunk) {
    numbers.resize(static_cast<std::size_t>(std::min(kChunk, tensor.size() - start)));
    for (double& number : numbers) {
      const double share = random.fraction();
      if (!spec.values.empty()) {
        number = spec.values[next++ % spec.values.size()];
      } else if (is_whole) {
        number = std::min(low + std::floor(share * (high - low + 1)), high);
      } else {
        number = low * (1 - share) + high * share;
      }
    }
    store(numbers, tensor, start);
  }
  return tensor;
}

Tensor convert_values(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  Tensor result(dtype, tensor.shape());
  for (std::int64_t start = 0; start < tensor.size(); start += kChunk)
    store(load(tensor, start), result, start);
  return result;
}

Tensor load_values(const std::string& npy_path) {
  const NpyFile file(npy_path);
  return crop(file.view(), file.view().shape);
}

Tolerance default_tolerance(DType dtype) {
  if (dtype == kFloat16) return {.relative = 2e-3, .absolute = 1e-3};
  if (dtype == kBfloat16) return {.relative = 1.6e-2, .absolute = 8e-3};
  return is_float(dtype) ? Tolerance{.relative = 1e-4, .absolute = 1e-5} : Tolerance();
}

std::optional<Mismatch> compare_values(const Tensor& got, const Tensor& expected,
                                       const Tolerance& tolerance) {
  const auto is_near = [&](std::int64_t index, double a, double b) {
    if (!std::isfinite(a) || !std::isfinite(b)) return a == b || (std::isnan(a) && std::isnan(b));
    const double allowed = tolerance.absolute + tolerance.relative * std::abs(b);
    if (is_float(got.dtype()) && std::abs(a - b) <= allowed) return true;
    const std::uint64_t ours = ordinal_at(got, index);
    const std::uint64_t theirs = ordinal_at(expected, index);
    const std::uint64_t steps = std::max(ours, theirs) - std::min(ours, theirs);
    // Doubles cannot tell large integers apart, so their distance is counted in steps.
    if (!is_float(got.dtype()) && static_cast<double>(steps) <= allowed) return true;
    return steps <= static_cast<std::uint64_t>(tolerance.ulps);
  };
  Mismatch mismatch;
  for (std::int64_t start = 0; start < got.size(); start += kChunk) {
    const std::size_t bytes = byte_size(got.dtype(), {std::min(kChunk, got.size() - start)});
    if (std::memcmp(address(got, start), address(expected, start), bytes) == 0) continue;
    const std::vector<double> ours = load(got, start);
    const std::vector<double> theirs = load(expected, start);
    for (std::size_t k = 0; k < ours.size(); ++k) {
      const std::int64_t index = start + static_cast<std::int64_t>(k);
      if (is_near(index, ours[k], theirs[k]) || mismatch.count++ > 0) continue;
      mismatch.index = index_of(index, got.shape());
      mismatch.got = text_at(got, index);
      mismatch.expected = text_at(expected, index);
    }
  }
  return mismatch.count > 0 ? std::optional(mismatch) : std::nullopt;
}

}  // namespace shapewright::custom::test
