#include "kernels/as_numbers.h"

#include <algorithm>
#include <cstring>

#include "kernels/convert.h"
#include "tensor/dtype.h"
#include "tensor/view.h"

namespace shapewright {

using enum DType;

bool is_plain_float(DType dtype) {
  return dtype == kFloat16 || dtype == kBfloat16 || dtype == kFloat32 || dtype == kFloat64;
}

double number_at(const void* element, DType dtype) {
  if (is_plain_float(dtype)) {
    double number = 0;
    widen(element, dtype, 1, 1, &number);
    return number;
  }
  std::uint64_t bits = 0;
  const auto size = std::min(static_cast<std::size_t>(element_size(dtype)), sizeof bits);
  std::memcpy(&bits, element, size);
  if (dtype == kBool) return bits != 0 ? 1 : 0;
  if (is_unsigned(dtype)) return static_cast<double>(bits);
  const std::size_t spare = 64 - 8 * size;
  return static_cast<double>(static_cast<std::int64_t>(bits << spare) >> spare);
}

std::vector<double> numbers_of(const TensorView& view) {
  const std::int64_t count = element_count(view.shape);
  const auto* bytes = static_cast<const unsigned char*>(view.data);
  if (!is_plain_float(view.dtype) && !is_integer(view.dtype))
    return {bytes, bytes + byte_size(view.dtype, view.shape)};
  std::vector<double> numbers(static_cast<std::size_t>(count));
  if (is_plain_float(view.dtype)) {
    if (count > 0) widen(view.data, view.dtype, 1, count, numbers.data());
    return numbers;
  }
  const auto size = static_cast<std::size_t>(element_size(view.dtype));
  for (std::size_t k = 0; k < numbers.size(); ++k)
    numbers[k] = number_at(bytes + k * size, view.dtype);
  return numbers;
}

}  // namespace shapewright
