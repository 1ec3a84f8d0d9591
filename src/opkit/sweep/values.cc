#include "opkit/sweep/values.h"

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

namespace shapewright::opkit::test {
namespace {

using enum DType;

char* address(const Tensor& tensor, std::int64_t index) {
  return tensor.data<char>() + index * element_size(tensor.dtype());
}

// The least and the most that an integer dtype holds, as far as doubles can say it.
std::pair<double, double> limits_of(DType dtype) {
  if (dtype == kBool) return {0, 1};
  const double end = std::ldexp(1.0, bit_width(dtype) - (is_unsigned(dtype) ? 0 : 1));
  return {is_unsigned(dtype) ? 0 : -end, std::floor(std::nextafter(end, 0.0))};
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

}  // namespace

std::vector<double> load_chunk(const Tensor& tensor, std::int64_t start) {
  const std::int64_t count = std::min(kChunk, tensor.size() - start);
  std::vector<double> numbers = numbers_of({address(tensor, start), tensor.dtype(), {count}});
  if (tensor.dtype() == kUint64) {
    for (double& number : numbers) number += number < 0 ? 0x1p64 : 0;
  }
  return numbers;
}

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

Tensor nudge_values(const TensorSpec& spec, const Tensor& tensor, double step, Random random) {
  const bool is_drawn = spec.values.empty() && spec.file.empty();
  const auto [low, high] = range_for(spec, tensor.dtype());
  const double scale = std::max(std::abs(low), std::abs(high));
  Tensor result(tensor.dtype(), tensor.shape());
  for (std::int64_t start = 0; start < tensor.size(); start += kChunk) {
    std::vector<double> numbers = load_chunk(tensor, start);
    for (double& number : numbers) {
      const double share = step * (2 * random.fraction() - 1);
      number = is_drawn ? std::clamp(number + share * scale, low, high) : number * (1 + share);
    }
    store(numbers, result, start);
  }
  return result;
}

Tensor convert_values(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  Tensor result(dtype, tensor.shape());
  for (std::int64_t start = 0; start < tensor.size(); start += kChunk)
    store(load_chunk(tensor, start), result, start);
  return result;
}

Tensor load_values(const std::string& npy_path) {
  const NpyFile file(npy_path);
  return crop(file.view(), file.view().shape);
}

}  // namespace shapewright::opkit::test
