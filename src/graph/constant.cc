#include "graph/constant.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace shapewright {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX stores tensors little-endian");

template <class T>
T load(const Constant& constant, std::int64_t index) {
  const std::string_view bytes = constant.data.value_or(std::string_view());
  const std::size_t offset = static_cast<std::size_t>(index) * sizeof(T);
  T value{};
  if (offset + sizeof(T) <= bytes.size()) std::memcpy(&value, &bytes[offset], sizeof(T));
  return value;
}

double from_float16(std::uint16_t bits) {
  const auto exponent = static_cast<int>(bits >> 10U & 0x1FU);
  const auto fraction = static_cast<int>(bits & 0x3FFU);
  double magnitude = std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 0) magnitude = std::ldexp(fraction, -24);
  if (exponent == 31) {
    magnitude = fraction == 0 ? std::numeric_limits<double>::infinity() : std::nan("");
  }
  return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
}

}  // namespace

std::int64_t Constant::integer_at(std::int64_t index) const {
  switch (dtype) {
    case DType::kBool:
      return load<std::uint8_t>(*this, index) != 0 ? 1 : 0;
    case DType::kUint8:
      return load<std::uint8_t>(*this, index);
    case DType::kInt8:
      return load<std::int8_t>(*this, index);
    case DType::kUint16:
      return load<std::uint16_t>(*this, index);
    case DType::kInt16:
      return load<std::int16_t>(*this, index);
    case DType::kUint32:
      return load<std::uint32_t>(*this, index);
    case DType::kInt32:
      return load<std::int32_t>(*this, index);
    default:
      return load<std::int64_t>(*this, index);
  }
}

double Constant::real_at(std::int64_t index) const {
  switch (dtype) {
    case DType::kFloat16:
      return from_float16(load<std::uint16_t>(*this, index));
    case DType::kBfloat16:
      return std::bit_cast<float>(std::uint32_t{load<std::uint16_t>(*this, index)} << 16U);
    case DType::kFloat32:
      return load<float>(*this, index);
    default:
      return load<double>(*this, index);
  }
}

bool is_readable(DType dtype) {
  const int bits = bit_width(dtype);
  return dtype == DType::kBool || (is_integer(dtype) && bits >= 8) ||
         (is_float(dtype) && bits >= 16);
}

}  // namespace shapewright
