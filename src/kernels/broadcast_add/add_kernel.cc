#include "kernels/broadcast_add/add_kernel.h"

#include <algorithm>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/broadcast_add/add_kernel.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>

#include "kernels/half-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shapewright::HWY_NAMESPACE {
namespace {

using kernels::PlaneSum;

template <class Lane>
struct Plain {
  using Tag = hn::ScalableTag<Lane>;
  explicit Plain(const PlaneSum& /*plane*/) {}
  HWY_INLINE hn::Vec<Tag> operator()(hn::Vec<Tag> x, hn::Vec<Tag> y) const { return hn::Add(x, y); }
};

// Not fused, so that every processor gives the same result.
template <class Lane>
struct Weighted {
  using Tag = hn::ScalableTag<Lane>;
  static Lane lane_of(kernels::Coefficient factor) {
    return std::is_integral_v<Lane> ? static_cast<Lane>(factor.whole)
                                    : static_cast<Lane>(factor.real);
  }
  explicit Weighted(const PlaneSum& plane)
      : alpha(lane_of(plane.alpha)), beta(lane_of(plane.beta)) {}
  HWY_INLINE hn::Vec<Tag> operator()(hn::Vec<Tag> x, hn::Vec<Tag> y) const {
    return hn::Add(hn::Mul(hn::Set(Tag(), alpha), x), hn::Mul(hn::Set(Tag(), beta), y));
  }

  Lane alpha;
  Lane beta;
};

// In float64, where the two products neither overflow nor lose what a cancellation would expose.
struct WeightedFloats {
  using Wide = Weighted<double>::Tag;
  using Tag = hn::Rebind<float, Wide>;
  explicit WeightedFloats(const PlaneSum& plane) : wide(plane) {}
  HWY_INLINE hn::Vec<Tag> operator()(hn::Vec<Tag> x, hn::Vec<Tag> y) const {
    const auto sum = wide(hn::PromoteTo(Wide(), x), hn::PromoteTo(Wide(), y));
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
    // Here DemoteTo would turn infinity into the largest float.
    HWY_ALIGN double sums[hn::MaxLanes(Wide())];
    HWY_ALIGN float rounded[hn::MaxLanes(Wide())];
    hn::Store(sum, Wide(), sums);
    std::ranges::copy(sums, rounded);
    return hn::Load(Tag(), rounded);
#else
    return hn::DemoteTo(Tag(), sum);
#endif
  }

  Weighted<double> wide;
};

template <class T, class Sum, bool kRepeats>
void add_rows(PlaneSum p) {
  const typename Sum::Tag d;
  constexpr std::int64_t kLanes = hn::MaxLanes(d);
  const Sum sum(p);
  for (std::int64_t r = 0; r < p.rows; ++r) {
    auto* out = reinterpret_cast<T*>(p.out + r * p.out_row);
    const auto* x = reinterpret_cast<const T*>(p.x + r * p.x_row);
    const auto* y = reinterpret_cast<const T*>(p.y + r * p.y_row);
    if (p.columns < kLanes) {
      T lanes[2][kLanes] = {};
      for (std::int64_t k = 0; k < p.columns; ++k) {
        lanes[0][k] = x[k];
        lanes[1][k] = y[kRepeats ? 0 : k];
      }
      store_as(sum(load_as(d, lanes[0]), load_as(d, lanes[1])), d, lanes[0]);
      std::copy_n(lanes[0], p.columns, out);
      continue;
    }
    auto repeated = hn::Zero(d);
    if constexpr (kRepeats) {
      T lanes[kLanes];
      std::fill_n(lanes, kLanes, *y);
      repeated = load_as(d, lanes);
    }
    const auto at = [&](std::int64_t k) HWY_ATTR {
      return sum(load_as(d, x + k), kRepeats ? repeated : load_as(d, y + k));
    };
    // The last vector overlaps the one before, so in place it must be read first.
    const std::int64_t last = p.columns - kLanes;
    const auto end = at(last);
    std::int64_t k = 0;
    for (; k + kLanes < last; k += 2 * kLanes) {
      const auto first = at(k);
      const auto second = at(k + kLanes);
      store_as(first, d, out + k);
      store_as(second, d, out + k + kLanes);
    }
    if (k < last) store_as(at(k), d, out + k);
    store_as(end, d, out + last);
  }
}

template <class T, class Sum>
void add_plane(const PlaneSum& plane) {
  return plane.y_repeats ? add_rows<T, Sum, true>(plane) : add_rows<T, Sum, false>(plane);
}

template <class T, class Lane>
kernels::AddKernel kernel_of(bool is_plain) {
  using General = std::conditional_t<std::is_same_v<Lane, float>, WeightedFloats, Weighted<Lane>>;
  return is_plain ? add_plane<T, Plain<Lane>> : add_plane<T, General>;
}

kernels::AddKernel adder_for(DType dtype, bool is_plain) {
  switch (dtype) {
    case DType::kFloat16:
      return kernel_of<hwy::float16_t, float>(is_plain);
    case DType::kBfloat16:
      return kernel_of<hwy::bfloat16_t, float>(is_plain);
    case DType::kFloat32:
      return kernel_of<float, float>(is_plain);
    case DType::kFloat64:
      return kernel_of<double, double>(is_plain);
    case DType::kInt32:
      return kernel_of<std::uint32_t, std::uint32_t>(is_plain);
    case DType::kInt64:
      return kernel_of<std::uint64_t, std::uint64_t>(is_plain);
    default:
      return nullptr;
  }
}

}  // namespace
}  // namespace shapewright::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shapewright {

HWY_EXPORT(adder_for);

kernels::AddKernel kernels::add_kernel(DType dtype, bool is_plain) {
  return HWY_DYNAMIC_DISPATCH(adder_for)(dtype, is_plain);
}

}  // namespace shapewright
#endif
