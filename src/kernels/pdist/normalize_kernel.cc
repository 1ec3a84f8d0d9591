#include "kernels/pdist/normalize_kernel.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pdist/normalize_kernel.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>

#include "kernels/pdist/metrics-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shapewright::HWY_NAMESPACE {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// Calls `visit(vector, is_inside)`. The last vector is filled up with the first distance.
template <class T, class Visit>
HWY_INLINE void each_vector(const T* distances, std::int64_t count, const Visit& visit) {
  const Tag<T> d;
  std::int64_t at = 0;
  for (; at + kLanes<T> <= count; at += kLanes<T>)
    visit(hn::LoadU(d, distances + at), hn::FirstN(d, kLanes<T>));
  if (at == count) return;
  HWY_ALIGN T last[kLanes<T>];
  std::fill(std::copy(distances + at, distances + count, last), std::end(last), distances[0]);
  visit(hn::Load(d, last), hn::FirstN(d, static_cast<std::size_t>(count - at)));
}

template <class T, class Term>
HWY_INLINE double sum_over(const T* distances, std::int64_t count, const Term& term) {
  const Tag<T> d;
  double sum = 0;
  // A few terms to a lane, so that little is lost to rounding.
  for (std::int64_t at = 0; at < count; at += 16 * kLanes<T>) {
    auto part = hn::Zero(d);
    each_vector(distances + at, std::min(16 * kLanes<T>, count - at),
                [&](Vec<T> v, hn::Mask<Tag<T>> is_inside)
                    HWY_ATTR { part = hn::Add(part, hn::IfThenElseZero(is_inside, term(v))); });
    sum += hn::GetLane(hn::SumOfLanes(d, part));
  }
  return sum;
}

template <class T, class Function>
HWY_INLINE void transform(T* distances, std::int64_t count, const Function& function) {
  const Tag<T> d;
  for (; count >= kLanes<T>; count -= kLanes<T>, distances += kLanes<T>)
    hn::StoreU(function(hn::LoadU(d, distances)), d, distances);
  HWY_ALIGN T last[kLanes<T>] = {};
  std::copy_n(distances, count, last);
  hn::Store(function(hn::Load(d, last)), d, last);
  std::copy_n(last, count, distances);
}

// exp(scale * (v - extreme)), which is at most 1.
template <class T>
struct Weight {
  explicit Weight(const PdistStatistics& statistics)
      : extreme(static_cast<T>(statistics.extreme)),
        // Neither 0 nor infinite, which would give NaN with an infinite distance or the extreme.
        rate(static_cast<T>(std::copysign(
            std::clamp<double>(std::abs(statistics.scale) * std::numbers::log2e,
                               std::numeric_limits<T>::denorm_min(), std::numeric_limits<T>::max()),
            statistics.scale))) {}

  HWY_INLINE Vec<T> operator()(Vec<T> v) const {
    const Tag<T> d;
    return exp2_of(d, hn::Mul(hn::Sub(v, hn::Set(d, extreme)), hn::Set(d, rate)));
  }

  T extreme;
  T rate;
};

template <class T>
void gather_moments(const T* distances, T most, PdistStatistics& found) {
  if (!std::isfinite(most)) {
    found.mean = found.deviation = kNan;
    return;
  }
  // Scaled to about 1, no square overflows.
  const int exponent = std::clamp(std::ilogb(std::max(most, std::numeric_limits<T>::min())),
                                  1 - Series<T>::kBias, Series<T>::kBias - 1);
  const Tag<T> d;
  const auto factor = hn::Set(d, std::ldexp(T{1}, -exponent));
  const auto count = static_cast<double>(found.count);
  const auto sum = [&](const auto& term)
                       HWY_ATTR { return sum_over(distances, found.count, term); };
  const auto guess =
      static_cast<T>(sum([&](Vec<T> v) HWY_ATTR { return hn::Mul(v, factor); }) / count);
  const auto centred = [&](Vec<T> v) HWY_ATTR { return hn::MulSub(v, factor, hn::Set(d, guess)); };
  const double error = sum(centred) / count;
  const double squares = sum([&](Vec<T> v) HWY_ATTR { return hn::Mul(centred(v), centred(v)); });
  found.mean = std::ldexp(guess + error, exponent);
  found.deviation = std::ldexp(std::sqrt(std::max(squares / count - error * error, 0.0)), exponent);
}

template <class T>
PdistStatistics gather(const T* distances, std::int64_t count, const PdistStatistics& kind) {
  const Tag<T> d;
  auto most = hn::Zero(d);
  auto least = hn::Inf(d);
  each_vector(distances, count, [&](Vec<T> v, hn::Mask<Tag<T>> /*is_inside*/) HWY_ATTR {
    most = max_or_nan(d, most, hn::Abs(v));
    least = hn::Min(least, v);
  });
  const T largest = hn::GetLane(max_or_nan(d, most));
  PdistStatistics found{.normalization = kind.normalization, .count = count, .scale = kind.scale};
  if (kind.normalization == Normalization::kLayerNorm) {
    gather_moments(distances, largest, found);
    return found;
  }
  const bool favours_near = kind.scale < 0;
  found.extreme = favours_near ? hn::GetLane(hn::MinOfLanes(d, least)) : largest;
  if (std::isnan(largest) || (std::isinf(largest) && !favours_near)) {
    found.weight = kNan;
  } else if (std::isfinite(found.extreme)) {
    found.weight = sum_over(distances, count, Weight<T>(found));
  }
  return found;
}

template <class T>
void apply(T* distances, std::int64_t count, const PdistStatistics& all, double epsilon) {
  const Tag<T> d;
  if (all.normalization == Normalization::kLayerNorm) {
    const auto mean = static_cast<T>(all.mean);
    const auto rest = hn::Set(d, static_cast<T>(all.mean - mean));
    const auto spread = hn::Set(d, static_cast<T>(std::hypot(all.deviation, std::sqrt(epsilon))));
    transform(distances, count, [&](Vec<T> v) HWY_ATTR {
      return hn::Div(hn::Sub(hn::Sub(v, hn::Set(d, mean)), rest), spread);
    });
  } else if (all.weight > 0) {
    const Weight<T> weight(all);
    const auto share = hn::Set(d, static_cast<T>(1 / all.weight));
    transform(distances, count, [&](Vec<T> v) HWY_ATTR { return hn::Mul(weight(v), share); });
  } else {
    std::fill_n(distances, count, static_cast<T>(kNan));
  }
}

kernels::NormalizeKernel<float> float_normalizer() { return {gather<float>, apply<float>}; }
kernels::NormalizeKernel<double> double_normalizer() { return {gather<double>, apply<double>}; }

}  // namespace
}  // namespace shapewright::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shapewright {

HWY_EXPORT(float_normalizer);
HWY_EXPORT(double_normalizer);

template <>
kernels::NormalizeKernel<float> kernels::normalize_kernel() {
  return HWY_DYNAMIC_DISPATCH(float_normalizer)();
}

template <>
kernels::NormalizeKernel<double> kernels::normalize_kernel() {
  return HWY_DYNAMIC_DISPATCH(double_normalizer)();
}

}  // namespace shapewright
#endif
