#include "kernels/as_numbers.h"

#include <cstring>

#include "kernels/convert.h"
#include "tensor/dtype.h"
#include "tensor/view.h"

namespace shapewright {

using enum DType;

bool is_plain_float(DType dtype) {
  return dtype == kFloat16 || dtype == kBfloat16 || dtype == kFloat32 || dtype == kFloat64;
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
  const std::size_t spare = is_unsigned(view.dtype) ? 0 : 64 - 8 * size;
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    std::int64_t whole = 0;
    std::memcpy(&whole, bytes + k * size, size);
    numbers[k] = static_cast<double>(whole << spare >> spare);
  }
  return numbers;
}

}  // namespace shapewright
