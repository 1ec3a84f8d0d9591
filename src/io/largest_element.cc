#include "io/largest_element.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <string>

#include "io/onnx/external_data.h"

namespace shapewright {
namespace {

constexpr std::int64_t kPartBytes = std::int64_t{4} << 20;

// With the sign rotated to the end, floats sort by magnitude as integers do, which vectorises.
double largest_float32(std::string_view bytes) {
  constexpr std::uint32_t kInfinite = 0xFF000000;
  std::uint32_t most = 0;
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(float)) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, bytes.data() + at, sizeof(float));
    const std::uint32_t key = bits << 1U | bits >> 31U;
    if (const std::uint32_t finite = key < kInfinite ? key : 0; finite > most) most = finite;
  }
  return std::bit_cast<float>(std::rotr(most, 1));
}

void take_largest(DType dtype, std::string_view bytes, double& largest) {
  const auto take = [&](double element) {
    if (std::isfinite(element) && std::abs(element) > std::abs(largest)) largest = element;
  };
  if (dtype == DType::kFloat32) return take(largest_float32(bytes));
  const Constant part{
      .dtype = dtype, .count = std::ssize(bytes) * 8 / bit_width(dtype), .data = bytes};
  for (std::int64_t i = 0; i < part.count; ++i) take(part.real_at(i));
}

}  // namespace

std::optional<double> largest_element(const Module& module, const Constant& constant) {
  double largest = 0;
  if (const std::optional<std::string_view> bytes = constant.data ? constant.data : constant.bulk) {
    for (std::size_t at = 0; at < bytes->size(); at += kPartBytes) {
      take_largest(constant.dtype, bytes->substr(at, kPartBytes), largest);
      if (constant.count > kMaxReadableElements) module.release_pages();
    }
    return largest;
  }
  const ExternalPlace* place = constant.external.get();
  if (place == nullptr) return std::nullopt;
  onnx::ExternalData file(place->model_path);
  if (!file.select(place->location, place->offset, place->length)) return std::nullopt;
  std::string part;
  for (std::int64_t at = 0; at < place->length; at += kPartBytes) {
    part.resize(static_cast<std::size_t>(std::min(kPartBytes, place->length - at)));
    if (!file.read(place->offset + at, part)) return std::nullopt;
    take_largest(constant.dtype, part, largest);
  }
  return largest;
}

}  // namespace shapewright
