#include "kernels/convert.h"

#include <algorithm>
#include <array>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/convert.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>

#include "kernels/half-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shapewright::HWY_NAMESPACE {
namespace {

template <class From, class To>
void convert(const void* from_bytes, std::int64_t count, void* to_bytes) {
  constexpr hn::ScalableTag<float> kTag;
  constexpr std::int64_t kLanes = hn::MaxLanes(kTag);
  const auto* from = static_cast<const From*>(from_bytes);
  auto* to = static_cast<To*>(to_bytes);
  for (; count >= kLanes; count -= kLanes, from += kLanes, to += kLanes)
    store_as(load_as(kTag, from), kTag, to);
  if (count == 0) return;
  std::array<From, kLanes> read{};
  std::array<To, kLanes> written;
  std::copy_n(from, count, read.data());
  store_as(load_as(kTag, read.data()), kTag, written.data());
  std::copy_n(written.data(), count, to);
}

void from_half(const void* from, DType dtype, std::int64_t count, float* to) {
  if (dtype == DType::kFloat16) return convert<hwy::float16_t, float>(from, count, to);
  convert<hwy::bfloat16_t, float>(from, count, to);
}

void to_half(const float* from, std::int64_t count, DType dtype, void* to) {
  if (dtype == DType::kFloat16) return convert<float, hwy::float16_t>(from, count, to);
  convert<float, hwy::bfloat16_t>(from, count, to);
}

}  // namespace
}  // namespace shapewright::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shapewright {
namespace {

HWY_EXPORT(from_half);
HWY_EXPORT(to_half);

constexpr std::int64_t kBatch = 256;

template <class From, class To>
void gather(const From* from, std::int64_t stride, std::int64_t count, To* to) {
  if (stride == 1) {
    std::copy_n(from, count, to);
  } else {
    for (std::int64_t i = 0; i < count; ++i) to[i] = from[i * stride];
  }
}

}  // namespace

void widen(const void* from, DType dtype, std::int64_t stride, std::int64_t count, float* to) {
  if (dtype == DType::kFloat32) return gather(static_cast<const float*>(from), stride, count, to);
  if (stride == 1) return HWY_DYNAMIC_DISPATCH(from_half)(from, dtype, count, to);
  std::array<std::uint16_t, kBatch> halves;
  for (std::int64_t at = 0; at < count; at += kBatch) {
    const std::int64_t size = std::min(kBatch, count - at);
    gather(static_cast<const std::uint16_t*>(from) + at * stride, stride, size, halves.data());
    HWY_DYNAMIC_DISPATCH(from_half)(halves.data(), dtype, size, to + at);
  }
}

void widen(const void* from, DType dtype, std::int64_t stride, std::int64_t count, double* to) {
  if (dtype == DType::kFloat64) return gather(static_cast<const double*>(from), stride, count, to);
  if (dtype == DType::kFloat32) return gather(static_cast<const float*>(from), stride, count, to);
  std::array<float, kBatch> floats;
  for (std::int64_t at = 0; at < count; at += kBatch) {
    const std::int64_t size = std::min(kBatch, count - at);
    widen(static_cast<const std::uint16_t*>(from) + at * stride, dtype, stride, size,
          floats.data());
    std::copy_n(floats.data(), size, to + at);
  }
}

void narrow(const float* from, std::int64_t count, DType dtype, void* to) {
  if (dtype == DType::kFloat32) return gather(from, 1, count, static_cast<float*>(to));
  HWY_DYNAMIC_DISPATCH(to_half)(from, count, dtype, to);
}

void narrow(const double* from, std::int64_t count, DType dtype, void* to) {
  if (dtype == DType::kFloat64) return gather(from, 1, count, static_cast<double*>(to));
  if (dtype == DType::kFloat32) return gather(from, 1, count, static_cast<float*>(to));
  std::array<float, kBatch> floats;
  for (std::int64_t at = 0; at < count; at += kBatch) {
    const std::int64_t size = std::min(kBatch, count - at);
    std::copy_n(from + at, size, floats.data());
    narrow(floats.data(), size, dtype, static_cast<std::uint16_t*>(to) + at);
  }
}

}  // namespace shapewright
#endif
