// Loads and stores float16 and bfloat16 as float32. Stores round to nearest even and keep
// infinities and NaN, which Highway 1.0's own conversions do only where the CPU has them.

#if defined(SHAPEWRIGHT_KERNELS_HALF_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHAPEWRIGHT_KERNELS_HALF_INL_H
#undef SHAPEWRIGHT_KERNELS_HALF_INL_H
#else
#define SHAPEWRIGHT_KERNELS_HALF_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>

#undef SHAPEWRIGHT_NATIVE_FLOAT16
#define SHAPEWRIGHT_NATIVE_FLOAT16 \
  ((HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2) || (HWY_ARCH_ARM_A64 && HWY_TARGET == HWY_NEON))

HWY_BEFORE_NAMESPACE();
namespace shapewright::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
HWY_INLINE hn::Vec<hn::RebindToSigned<D>> load_half_bits(D /*d*/, const void* from) {
  const hn::Rebind<std::uint16_t, D> narrow;
  return hn::PromoteTo(hn::RebindToSigned<D>(),
                       hn::LoadU(narrow, static_cast<const std::uint16_t*>(from)));
}

template <class D>
HWY_INLINE void store_half_bits(hn::Vec<hn::RebindToSigned<D>> bits, D /*d*/, void* to) {
  const hn::Rebind<std::uint16_t, D> narrow;
  hn::StoreU(hn::DemoteTo(narrow, bits), narrow, static_cast<std::uint16_t*>(to));
}

template <class D>
HWY_INLINE hn::Vec<D> load_as(D d, const hn::TFromD<D>* from) {
  return hn::LoadU(d, from);
}

template <class D>
HWY_INLINE hn::Vec<D> load_as(D d, const hwy::bfloat16_t* from) {
  return hn::BitCast(d, hn::ShiftLeft<16>(load_half_bits(d, from)));
}

template <class D>
HWY_INLINE hn::Vec<D> load_as(D d, const hwy::float16_t* from) {
#if SHAPEWRIGHT_NATIVE_FLOAT16
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<hwy::float16_t, D>(), from));
#else
  const hn::RebindToSigned<D> di;
  const auto bits = load_half_bits(d, from);
  const auto size = hn::And(bits, hn::Set(di, 0x7fff));
  const auto bias = hn::IfThenElse(hn::Lt(size, hn::Set(di, 0x7c00)), hn::Set(di, 112 << 23),
                                   hn::Set(di, 224 << 23));
  const auto normal = hn::BitCast(d, hn::Add(hn::ShiftLeft<13>(size), bias));
  const auto subnormal = hn::Mul(hn::ConvertTo(d, size), hn::Set(d, 0x1p-24F));
  const auto is_subnormal = hn::RebindMask(d, hn::Lt(size, hn::Set(di, 0x400)));
  return hn::CopySignToAbs(hn::IfThenElse(is_subnormal, subnormal, normal),
                           hn::BitCast(d, hn::ShiftLeft<16>(bits)));
#endif
}

/// The bits of a float32 that is not negative, without the lowest `kDropped`.
template <int kDropped, class DI>
HWY_INLINE hn::Vec<DI> rounded_to_even(DI di, hn::Vec<DI> bits) {
  const auto is_odd = hn::And(hn::ShiftRight<kDropped>(bits), hn::Set(di, 1));
  return hn::ShiftRight<kDropped>(
      hn::Add(hn::Add(bits, is_odd), hn::Set(di, (1 << (kDropped - 1)) - 1)));
}

/// Stores the bits of a magnitude with the sign of `v`, or else `nan` if `v` is one.
template <class D>
HWY_INLINE void store_half(hn::Vec<D> v, hn::Vec<hn::RebindToSigned<D>> size, int nan, D d,
                           void* to) {
  const hn::RebindToSigned<D> di;
  const auto sign = hn::And(hn::ShiftRight<16>(hn::BitCast(di, v)), hn::Set(di, 0x8000));
  size = hn::IfThenElse(hn::RebindMask(di, hn::IsNaN(v)), hn::Set(di, nan), size);
  store_half_bits(hn::Or(size, sign), d, to);
}

template <class D>
HWY_INLINE void store_as(hn::Vec<D> v, D d, hn::TFromD<D>* to) {
  hn::StoreU(v, d, to);
}

template <class D>
HWY_INLINE void store_as(hn::Vec<D> v, D d, hwy::bfloat16_t* to) {
  const hn::RebindToSigned<D> di;
  const auto bits = hn::Min(hn::BitCast(di, hn::Abs(v)), hn::Set(di, 0x7f800000));
  store_half(v, rounded_to_even<16>(di, bits), 0x7fc0, d, to);
}

template <class D>
HWY_INLINE void store_as(hn::Vec<D> v, [[maybe_unused]] D d, hwy::float16_t* to) {
#if SHAPEWRIGHT_NATIVE_FLOAT16
  const hn::Rebind<hwy::float16_t, D> narrow;
  hn::StoreU(hn::DemoteTo(narrow, v), narrow, to);
#else
  const hn::RebindToSigned<D> di;
  // 65,536 lands on the bits of infinity.
  const auto bits = hn::Min(hn::BitCast(di, hn::Abs(v)), hn::Set(di, 0x47800000));
  const auto normal = hn::Sub(rounded_to_even<13>(di, bits), hn::Set(di, 112 << 10));
  // The last place of 0.5 is that of a subnormal float16, so the addition rounds.
  const auto half = hn::Set(d, 0.5F);
  const auto subnormal =
      hn::Sub(hn::BitCast(di, hn::Add(hn::BitCast(d, bits), half)), hn::BitCast(di, half));
  const auto is_subnormal = hn::Lt(bits, hn::Set(di, 113 << 23));
  store_half(v, hn::IfThenElse(is_subnormal, subnormal, normal), 0x7e00, d, to);
#endif
}

}  // namespace shapewright::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
