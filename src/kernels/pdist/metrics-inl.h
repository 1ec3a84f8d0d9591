// What each p does with a pair of elements, and with the total over all columns.
//
// Whole powers are summed as they are, which may overflow or underflow. A total that may have is
// computed again, as every other p is: with the differences divided by the largest of them.
//
// A `Pairs` stands for one vector of pairs, and can go over their columns once more:
// `pairs.largest()` gives the largest difference, and `pairs.sum(terms)` the sum of what
// `terms(size_at, count)` makes of each batch of absolute differences.

#if defined(SHAPEWRIGHT_KERNELS_PDIST_METRICS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHAPEWRIGHT_KERNELS_PDIST_METRICS_INL_H
#undef SHAPEWRIGHT_KERNELS_PDIST_METRICS_INL_H
#else
#define SHAPEWRIGHT_KERNELS_PDIST_METRICS_INL_H
#endif

#include <hwy/highway.h>

#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/powers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shapewright::HWY_NAMESPACE {

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vec = hn::Vec<Tag<T>>;
template <class T>
inline constexpr std::int64_t kLanes = hn::MaxLanes(Tag<T>());

/// The most differences in a batch: fewer than in a chunk, as the root doubles the error at p =
/// 0.5.
inline constexpr int kBatch = 32;

/// Adds to a sum, and keeps what rounding took from it for the next time.
template <class V>
HWY_INLINE void add_carrying(V part, V& sum, V& carry) {
  part = hn::Add(part, carry);
  const V before = sum;
  sum = hn::Add(before, part);
  carry = hn::Sub(part, hn::Sub(sum, before));
}

/// Of any number without a sign but 0.
template <class D>
HWY_INLINE hn::Vec<D> log2_of_tiny(D d, hn::Vec<D> x) {
  const auto is_tiny = hn::Lt(x, hn::Set(d, std::numeric_limits<hn::TFromD<D>>::min()));
  return hn::Sub(log2_of(d, hn::IfThenElse(is_tiny, hn::Mul(x, hn::Set(d, 0x1p64)), x)),
                 hn::IfThenElseZero(is_tiny, hn::Set(d, 64)));
}

/// For p below 0.5, a difference counts even if its ratio to the largest underflows, and the root
/// alone may overflow.
template <class Pairs>
Vec<double> distance_for_small_p(const Pairs& pairs, Vec<double> largest, double p) {
  const Tag<double> d;
  const auto top = log2_of_tiny(d, largest);
  const auto sum = pairs.sum([&](const auto& size_at, int count) HWY_ATTR {
    auto part = hn::Zero(d);
    for (int k = 0; k < count; ++k) {
      const auto below = hn::Min(hn::Sub(log2_of_tiny(d, size_at(k)), top), hn::Zero(d));
      const auto term = exp2_of(d, hn::Mul(below, hn::Set(d, p)));
      part = hn::Add(part, hn::IfThenZeroElse(hn::Eq(size_at(k), hn::Zero(d)), term));
    }
    return part;
  });
  HWY_ALIGN double roots[kLanes<double>];
  hn::Store(sum, d, roots);
  for (double& root : roots) root = std::pow(root, 0.25 / p);
  const auto root = hn::Load(d, roots);
  return hn::Mul(hn::Mul(hn::Mul(hn::Mul(largest, root), root), root), root);
}

/// `largest` is positive and finite. The terms are at most 1, and one of them is exactly that.
template <class T, class Pairs>
Vec<T> distance_by_ratios(const Pairs& pairs, Vec<T> largest, double p) {
  if constexpr (sizeof(T) == 8) {
    if (p < 0.5) return distance_for_small_p(pairs, largest, p);
  }
  const Tag<T> d;
  const auto power = hn::Set(d, static_cast<T>(p));
  const ScaledLog2<T> logarithm(static_cast<T>(p));
  // Short loops, so that the processor overlaps many of their long chains.
  const auto sum = pairs.sum([&](const auto& size_at, int count) HWY_ATTR {
    Vec<T> values[kBatch];
    HWY_UNROLL(4)
    for (int k = 0; k < count; ++k) values[k] = hn::Div(size_at(k), largest);
    HWY_UNROLL(4)
    for (int k = 0; k < count; ++k) values[k] = logarithm(d, values[k]);
    auto part = hn::Zero(d);
    HWY_UNROLL(4)
    for (int k = 0; k < count; ++k) part = add_exp2(d, values[k], part);
    return part;
  });
  return hn::Mul(largest, exp2_of(d, hn::Div(log2_of(d, sum), power)));
}

/// Right in the lanes that are `wanted`. A largest difference of 0, infinity or NaN is the
/// distance.
template <class T, class Pairs>
HWY_NOINLINE Vec<T> scaled_distance(const Pairs& pairs, Vec<T> largest, hn::Mask<Tag<T>> wanted,
                                    double p) {
  const Tag<T> d;
  const auto is_open = hn::And(hn::Gt(largest, hn::Zero(d)), hn::IsFinite(largest));
  if (hn::AllFalse(d, hn::And(is_open, wanted))) return largest;
  const auto divisor = hn::IfThenElse(is_open, largest, hn::Set(d, 1));
  return hn::IfThenElse(is_open, distance_by_ratios<T>(pairs, divisor, p), largest);
}

/// p = infinity.
template <class T>
struct Largest {
  static constexpr int kRows = 4;
  static constexpr bool kIsSum = false;

  static HWY_INLINE Vec<T> step(Vec<T> total, Vec<T> a, Vec<T> b) {
    return max_or_nan(Tag<T>(), total, hn::Abs(hn::Sub(a, b)));
  }
};

/// p = 0.
template <class T>
struct Differing {
  static constexpr int kRows = 4;
  static constexpr bool kIsSum = true;

  static HWY_INLINE Vec<T> step(Vec<T> total, Vec<T> a, Vec<T> b) {
    return hn::Add(total, hn::IfThenZeroElse(hn::Eq(a, b), hn::Set(Tag<T>(), 1)));
  }
};

template <int kPower, class V>
HWY_INLINE V raised(V x) {
  if constexpr (kPower == 1) {
    return x;
  } else if constexpr (kPower % 2 == 0) {
    return raised<kPower / 2>(hn::Mul(x, x));
  } else {
    return hn::Mul(raised<kPower - 1>(x), x);
  }
}

template <class T, int kPower>
struct WholePower {
  /// As many as leave the sums in sixteen registers.
  static constexpr int kRows = kPower == 2 ? 6 : 4;
  static constexpr bool kIsSum = true;

  static HWY_INLINE Vec<T> step(Vec<T> total, Vec<T> a, Vec<T> b) {
    const auto difference = hn::Sub(a, b);
    if constexpr (kPower == 1) {
      // The subtractions keep the adders busy, while the multipliers would be idle.
      return hn::MulAdd(hn::Abs(difference), hn::Set(Tag<T>(), 1), total);
    } else if constexpr (kPower % 2 == 0) {
      const auto half = raised<kPower / 2>(difference);
      return hn::MulAdd(half, half, total);
    } else {
      return hn::MulAdd(raised<kPower - 1>(difference), hn::Abs(difference), total);
    }
  }

  static HWY_INLINE Vec<T> root(Vec<T> sum) {
    const Tag<T> d;
    if constexpr (kPower == 1) {
      return sum;
    } else if constexpr (kPower % 2 == 0) {
      return WholePower<T, kPower / 2>::root(hn::Sqrt(sum));
    } else {
      const auto share = hn::Set(d, T{1} / kPower);
      const auto guess = exp2_of(d, hn::Mul(log2_of(d, sum), share));
      // A step of Newton's method.
      return hn::MulAdd(hn::Sub(hn::Div(sum, raised<kPower - 1>(guess)), guess), share, guess);
    }
  }

  /// Whether no term that matters can have underflowed, and nothing has overflowed or is NaN.
  static HWY_INLINE hn::Mask<Tag<T>> is_safe(Vec<T> sum) {
    const Tag<T> d;
    constexpr T kLeast = kPower == 1 ? 0 : std::numeric_limits<T>::min() * static_cast<T>(0x1p40);
    return hn::And(hn::Ge(sum, hn::Set(d, kLeast)),
                   hn::Le(sum, hn::Set(d, std::numeric_limits<T>::max())));
  }
};

}  // namespace shapewright::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
