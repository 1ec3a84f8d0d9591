// Logarithms and powers to base 2, from their Taylor series, for float and double lanes.

#if defined(SHAPEWRIGHT_KERNELS_POWERS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHAPEWRIGHT_KERNELS_POWERS_INL_H
#undef SHAPEWRIGHT_KERNELS_POWERS_INL_H
#else
#define SHAPEWRIGHT_KERNELS_POWERS_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <cstddef>
#include <limits>
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace shapewright::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
struct Series {
  static constexpr int kMantissa = std::numeric_limits<T>::digits - 1;
  static constexpr int kBias = std::numeric_limits<T>::max_exponent - 1;
  /// Added to a small whole number, it leaves that number in the lowest bits.
  static constexpr T kShifter = static_cast<T>(std::uint64_t{1} << kMantissa);

  /// log2((1 + s) / (1 - s)) / s, in s^2.
  static constexpr auto kLog = [] {
    std::array<T, sizeof(T) == 4 ? 4 : 10> terms{};
    for (std::size_t k = 0; k < terms.size(); ++k)
      terms[k] = static_cast<T>(2 * std::numbers::log2e / static_cast<double>(2 * k + 1));
    return terms;
  }();

  /// 2^f, in f.
  static constexpr auto kPower = [] {
    std::array<T, sizeof(T) == 4 ? 7 : 14> terms{};
    double term = 1;
    for (std::size_t k = 0; k < terms.size(); term *= std::numbers::ln2 / static_cast<double>(++k))
      terms[k] = static_cast<T>(term);
    return terms;
  }();
};

template <const auto& kTerms, std::size_t kFirst = 0, class D>
HWY_INLINE hn::Vec<D> polynomial(D d, hn::Vec<D> x) {
  constexpr auto kTerm = kTerms[kFirst];
  if constexpr (kFirst + 1 == kTerms.size()) {
    return hn::Set(d, kTerm);
  } else {
    return hn::MulAdd(polynomial<kTerms, kFirst + 1>(d, x), x, hn::Set(d, kTerm));
  }
}

/// Exactly 0 at 1. At 0 and subnormal numbers it is about the least exponent. `x` has no sign.
template <class D>
HWY_INLINE hn::Vec<D> log2_of(D d, hn::Vec<D> x) {
  using T = hn::TFromD<D>;
  const hn::RebindToUnsigned<D> du;
  const auto bits_of = [&](T value) HWY_ATTR { return hn::BitCast(du, hn::Set(d, value)); };
  // x = m * 2^e, with m from sqrt(1/2) up to sqrt(2).
  const auto least = bits_of(std::numbers::sqrt2_v<T> / 2);
  const auto moved = hn::Add(hn::BitCast(du, x), hn::Sub(bits_of(1), least));
  const auto biased =
      hn::Or(hn::ShiftRight<Series<T>::kMantissa>(moved), bits_of(Series<T>::kShifter));
  const auto e =
      hn::Sub(hn::BitCast(d, biased), hn::Set(d, Series<T>::kShifter + Series<T>::kBias));
  const auto m =
      hn::BitCast(d, hn::Add(hn::And(moved, hn::Set(du, hwy::MantissaMask<T>())), least));
  const auto one = hn::Set(d, 1);
  const auto s = hn::Div(hn::Sub(m, one), hn::Add(m, one));
  return hn::MulAdd(polynomial<Series<T>::kLog>(d, hn::Mul(s, s)), s, e);
}

/// Exactly 1 at 0, and 0 from half the least normal number down. `y` is at most the largest
/// exponent.
template <class D>
HWY_INLINE hn::Vec<D> exp2_of(D d, hn::Vec<D> y) {
  using T = hn::TFromD<D>;
  const hn::RebindToUnsigned<D> du;
  const auto shifter = hn::Set(d, Series<T>::kShifter + Series<T>::kBias);
  y = hn::Max(y, hn::Set(d, -Series<T>::kBias));
  const auto biased = hn::Add(y, shifter);
  const auto whole = hn::BitCast(d, hn::ShiftLeft<Series<T>::kMantissa>(hn::BitCast(du, biased)));
  return hn::Mul(polynomial<Series<T>::kPower>(d, hn::Sub(y, hn::Sub(biased, shifter))), whole);
}

/// The larger of two numbers without a sign, or NaN if either is: their bits order them so.
template <class D>
HWY_INLINE hn::Vec<D> max_or_nan(D d, hn::Vec<D> a, hn::Vec<D> b) {
  const hn::RebindToSigned<D> di;
  return hn::BitCast(d, hn::Max(hn::BitCast(di, a), hn::BitCast(di, b)));
}

/// The same over the lanes, in every lane.
template <class D>
HWY_INLINE hn::Vec<D> max_or_nan(D d, hn::Vec<D> v) {
  const hn::RebindToSigned<D> di;
  return hn::BitCast(d, hn::MaxOfLanes(di, hn::BitCast(di, v)));
}

}  // namespace shapewright::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
