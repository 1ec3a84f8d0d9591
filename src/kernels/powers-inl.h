// Logarithms and powers to base 2, for float and double lanes.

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

  /// 2^f, in f: for float a minimax fit on [-0.5, 0.5], with a relative error of 1e-7.
  static constexpr auto kPower = [] {
    if constexpr (sizeof(T) == 4) {
      return std::array{1.0F,          0.693146978F,   0.24022242F,
                        0.0555073376F, 0.00967151657F, 0.00132647369F};
    } else {
      std::array<T, 14> terms{1};
      for (std::size_t k = 1; k < terms.size(); ++k)
        terms[k] = terms[k - 1] * std::numbers::ln2 / static_cast<double>(k);
      return terms;
    }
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

/// `factor * log2_of(x)` in fewer steps, for float with an absolute error of 4e-7 in the logarithm.
template <class T>
class ScaledLog2 {
 public:
  explicit ScaledLog2(T factor) : factor_(factor) {
    // A minimax fit of (log2(1 + f) - f) / (f - f^2) on [0, 1].
    constexpr std::array kFit{0.44266644,  -0.277887795, 0.195436384,
                              -0.12970377, 0.06332584,   -0.0152091004};
    for (std::size_t k = 0; k < kFit.size(); ++k) terms_[k] = static_cast<T>(kFit[k] * factor);
  }

  template <class D>
  HWY_INLINE hn::Vec<D> operator()(D d, hn::Vec<D> x) const {
    if constexpr (sizeof(T) == 8) {
      return hn::Mul(log2_of(d, x), hn::Set(d, factor_));
    } else {
      // The bits of 2^e * (1 + f), less those of 1, are (e + f) * 2^23.
      const hn::RebindToSigned<D> di;
      const auto bits = hn::BitCast(di, x);
      const auto line = hn::ConvertTo(d, hn::Sub(bits, hn::BitCast(di, hn::Set(d, 1))));
      const auto fraction = hn::BitCast(d, hn::And(bits, hn::Set(di, (1 << 23) - 1)));
      const auto f = hn::Sub(hn::Or(fraction, hn::Set(d, 1)), hn::Set(d, 1));
      auto bend = hn::Set(d, terms_[5]);
      for (std::size_t k = 5; k-- > 0;) bend = hn::MulAdd(bend, f, hn::Set(d, terms_[k]));
      return hn::MulAdd(bend, hn::NegMulAdd(f, f, f),
                        hn::Mul(line, hn::Set(d, factor_ * 0x1p-23F)));
    }
  }

 private:
  T factor_;
  std::array<T, 6> terms_{};
};

/// `sum + 2^y`. The power is exactly 1 at 0, and 0 from half the least normal number down. `y` is
/// at most the largest exponent.
template <class D>
HWY_INLINE hn::Vec<D> add_exp2(D d, hn::Vec<D> y, hn::Vec<D> sum) {
  using T = hn::TFromD<D>;
  const hn::RebindToUnsigned<D> du;
  const auto shifter = hn::Set(d, Series<T>::kShifter + Series<T>::kBias);
  y = hn::Max(y, hn::Set(d, -Series<T>::kBias));
  const auto biased = hn::Add(y, shifter);
  const auto whole = hn::BitCast(d, hn::ShiftLeft<Series<T>::kMantissa>(hn::BitCast(du, biased)));
  return hn::MulAdd(polynomial<Series<T>::kPower>(d, hn::Sub(y, hn::Sub(biased, shifter))), whole,
                    sum);
}

template <class D>
HWY_INLINE hn::Vec<D> exp2_of(D d, hn::Vec<D> y) {
  return add_exp2(d, y, hn::Zero(d));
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
