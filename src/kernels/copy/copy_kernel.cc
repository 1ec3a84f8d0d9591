#include "kernels/copy/copy_kernel.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/copy/copy_kernel.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shapewright::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using kernels::PlaneCopy;

PlaneCopy turned(const PlaneCopy& p) {
  return {p.to, p.from, p.columns, p.rows, p.to_column, p.to_row, p.from_column, p.from_row};
}

template <std::int64_t kSize>
void copy_singly(PlaneCopy p) {
  if (p.columns < 8 && p.rows > p.columns) p = turned(p);
  for (std::int64_t r = 0; r < p.rows; ++r) {
    std::byte* to = p.to + r * p.to_row;
    const std::byte* from = p.from + r * p.from_row;
    HWY_UNROLL(4)
    for (std::int64_t c = 0; c < p.columns; ++c)
      std::memcpy(to + c * p.to_column, from + c * p.from_column, kSize);
  }
}

// Rows of at least 16 bytes. The last piece of each overlaps the one before.
void copy_rows(PlaneCopy p, std::int64_t bytes) {
  for (std::int64_t r = 0; r < p.rows; ++r) {
    std::byte* to = p.to + r * p.to_row;
    const std::byte* from = p.from + r * p.from_row;
    if (bytes > 256) {
      std::memcpy(to, from, static_cast<std::size_t>(bytes));
      continue;
    }
    for (std::int64_t at = 0; at < bytes; at += 16) {
      const std::int64_t start = std::min(at, bytes - 16);
      std::memcpy(to + start, from + start, 16);
    }
  }
}

#if HWY_TARGET != HWY_SCALAR

// Through bytes, as merged elements are not aligned to their size.
template <class D>
HWY_INLINE hn::Vec<D> load(D d, const std::byte* from) {
  const hn::Repartition<std::uint8_t, D> bytes;
  return hn::BitCast(d, hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(from)));
}

template <class D>
HWY_INLINE void store(hn::Vec<D> v, D /*d*/, std::byte* to) {
  const hn::Repartition<std::uint8_t, D> bytes;
  hn::StoreU(hn::BitCast(bytes, v), bytes, reinterpret_cast<std::uint8_t*>(to));
}

template <class T>
void fill_rows(PlaneCopy p) {
  const hn::Full128<T> d;
  const std::int64_t bytes = p.columns * std::int64_t{sizeof(T)};
  for (std::int64_t r = 0; r < p.rows; ++r) {
    T value;
    std::memcpy(&value, p.from + r * p.from_row, sizeof value);
    std::byte* to = p.to + r * p.to_row;
    HWY_UNROLL(4)
    for (std::int64_t at = 0; at + 16 < bytes; at += 16) store(hn::Set(d, value), d, to + at);
    store(hn::Set(d, value), d, to + bytes - 16);
  }
}

// A square of one vector each way. Each round interleaves the first half of the vectors with the
// second, which rotates the bits of an element's place by one.
template <class T>
HWY_INLINE void transpose_square(const PlaneCopy& p, std::int64_t row, std::int64_t column) {
  const hn::Full128<T> d;
  constexpr int kSide = 16 / sizeof(T);
  constexpr std::int64_t kSize = sizeof(T);
  const std::byte* from = p.from + row * kSize + column * p.from_column;
  std::byte* to = p.to + row * p.to_row + column * kSize;
  hn::Vec<decltype(d)> lines[kSide];
  HWY_UNROLL(16)
  for (int k = 0; k < kSide; ++k) lines[k] = load(d, from + k * p.from_column);
  HWY_UNROLL(4)
  for (int round = 1; round < kSide; round *= 2) {
    hn::Vec<decltype(d)> next[kSide];
    HWY_UNROLL(8)
    for (int k = 0; k < kSide / 2; ++k) {
      next[2 * k] = hn::InterleaveLower(d, lines[k], lines[k + kSide / 2]);
      next[2 * k + 1] = hn::InterleaveUpper(d, lines[k], lines[k + kSide / 2]);
    }
    HWY_UNROLL(16)
    for (int k = 0; k < kSide; ++k) lines[k] = next[k];
  }
  HWY_UNROLL(16)
  for (int k = 0; k < kSide; ++k) store(lines[k], d, to + k * p.to_row);
}

// Along the longer side, so that few lines are in use at a time: planes that lie a power of two
// apart share one set of the cache. The last square of each side overlaps the one before.
template <class T>
void transpose(PlaneCopy p) {
  constexpr std::int64_t kSide = 16 / sizeof(T);
  const auto each_square = [](std::int64_t size, const auto& visit) HWY_ATTR {
    for (std::int64_t at = 0; at < size; at += kSide) visit(std::min(at, size - kSide));
  };
  if (p.columns >= p.rows) {
    each_square(p.rows, [&](std::int64_t r) HWY_ATTR {
      each_square(p.columns, [&](std::int64_t c) HWY_ATTR { transpose_square<T>(p, r, c); });
    });
  } else {
    each_square(p.columns, [&](std::int64_t c) HWY_ATTR {
      each_square(p.rows, [&](std::int64_t r) HWY_ATTR { transpose_square<T>(p, r, c); });
    });
  }
}

// Images with three channels, which are too few for a square. Returns whether the plane is one.
template <class T>
bool transpose_triples(PlaneCopy p) {
  const hn::CappedTag<T, 32 / sizeof(T)> d;
  constexpr std::int64_t kLanes = hn::MaxLanes(d);
  constexpr std::int64_t kSize = sizeof(T);
  const bool splits = p.rows == 3 && p.from_column == 3 * kSize && p.columns >= kLanes;
  const bool joins = p.columns == 3 && p.to_row == 3 * kSize && p.rows >= kLanes;
  const auto address =
      splits ? reinterpret_cast<std::uintptr_t>(p.from) : reinterpret_cast<std::uintptr_t>(p.to);
  if ((!splits && !joins) || address % sizeof(T) != 0) return false;
  const std::int64_t pixels = splits ? p.columns : p.rows;
  for (std::int64_t next = 0; next < pixels; next += kLanes) {
    const std::int64_t at = std::min(next, pixels - kLanes) * kSize;
    if (splits) {
      hn::Vec<decltype(d)> planes[3];
      hn::LoadInterleaved3(d, reinterpret_cast<const T*>(p.from + 3 * at), planes[0], planes[1],
                           planes[2]);
      for (int k = 0; k < 3; ++k) store(planes[k], d, p.to + k * p.to_row + at);
    } else {
      hn::StoreInterleaved3(load(d, p.from + at), load(d, p.from + p.from_column + at),
                            load(d, p.from + 2 * p.from_column + at), d,
                            reinterpret_cast<T*>(p.to + 3 * at));
    }
  }
  return true;
}

#endif

template <std::int64_t kSize>
void copy_plane(const PlaneCopy& p) {
  if (p.to_column != kSize) return copy_singly<kSize>(p);
  const bool is_long = p.columns * kSize >= 16;
  if (p.from_column == kSize && is_long) return copy_rows(p, p.columns * kSize);
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kSize <= 8) {
    using T = hwy::UnsignedFromSize<kSize>;
    if (p.from_column == 0 && is_long) return fill_rows<T>(p);
    if (p.from_row == kSize && transpose_triples<T>(p)) return;
    if (p.from_row == kSize && is_long && p.rows * kSize >= 16) return transpose<T>(p);
  }
#endif
  copy_singly<kSize>(p);
}

kernels::CopyKernel kernel_for(std::int64_t element_size) {
  constexpr std::array<kernels::CopyKernel, 7> kKernels{copy_plane<1>,
                                                        copy_plane<2>,
                                                        copy_plane<4>,
                                                        copy_plane<8>,
                                                        copy_plane<16>,
                                                        copy_plane<32>,
                                                        copy_plane<kernels::kWidestElement>};
  return kKernels.at(
      static_cast<std::size_t>(std::countr_zero(static_cast<std::uint64_t>(element_size))));
}

}  // namespace
}  // namespace shapewright::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shapewright {

HWY_EXPORT(kernel_for);

kernels::CopyKernel kernels::copy_kernel(std::int64_t element_size) {
  return HWY_DYNAMIC_DISPATCH(kernel_for)(element_size);
}

}  // namespace shapewright
#endif
