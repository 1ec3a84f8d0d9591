#include "kernels/pdist/distance_kernel.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pdist/distance_kernel.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>

#include "kernels/pdist/metrics-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shapewright::HWY_NAMESPACE {
namespace {

using kernels::BlockBuffer;
using kernels::kChunkColumns;
using kernels::PairBlock;
using kernels::Rows;

template <class T>
constexpr std::int64_t kPanel = 2 * kLanes<T>;

// One lane for each of some neighbouring rows of a panel, each paired with the same other row.
template <class T>
struct PanelPairs {
  const T* one;
  const T* others;
  std::int64_t steps;

  HWY_INLINE Vec<T> left(std::int64_t k) const { return hn::Set(Tag<T>(), one[k * kPanel<T>]); }
  HWY_INLINE Vec<T> right(std::int64_t k) const {
    return hn::Load(Tag<T>(), others + k * kPanel<T>);
  }
};

// One pair of plain rows, with a lane for each of some neighbouring columns.
template <class T>
struct RowPair {
  const T* one;
  const T* other;
  std::int64_t steps;

  HWY_INLINE Vec<T> left(std::int64_t k) const { return hn::LoadU(Tag<T>(), one + k * kLanes<T>); }
  HWY_INLINE Vec<T> right(std::int64_t k) const {
    return hn::LoadU(Tag<T>(), other + k * kLanes<T>);
  }
};

template <class Metric, class T>
HWY_INLINE void join(Vec<T> part, Vec<T>& total, Vec<T>& carry) {
  if constexpr (Metric::kIsSum) {
    add_carrying(part, total, carry);
  } else {
    total = max_or_nan(Tag<T>(), total, part);
  }
}

template <class Metric, class T, template <class> class Walk>
Vec<T> total_of(const Walk<T>& walk) {
  const Tag<T> d;
  auto total = hn::Zero(d);
  auto carry = hn::Zero(d);
  for (std::int64_t k = 0; k < walk.steps;) {
    const std::int64_t end = std::min(walk.steps, k + kChunkColumns);
    Vec<T> parts[4] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
    for (; k + 4 <= end; k += 4) {
      HWY_UNROLL(4)
      for (int u = 0; u < 4; ++u)
        parts[u] = Metric::step(parts[u], walk.left(k + u), walk.right(k + u));
    }
    for (; k < end; ++k) parts[0] = Metric::step(parts[0], walk.left(k), walk.right(k));
    HWY_UNROLL(4)
    for (const Vec<T>& part : parts) join<Metric, T>(part, total, carry);
  }
  return total;
}

template <class T, template <class> class Walk, class Terms>
HWY_INLINE Vec<T> sum_of(const Walk<T>& walk, const Terms& terms) {
  auto sum = hn::Zero(Tag<T>());
  auto carry = sum;
  for (std::int64_t at = 0; at < walk.steps; at += kBatch) {
    const auto count = static_cast<int>(std::min<std::int64_t>(kBatch, walk.steps - at));
    const auto size_at = [walk, at](int k) HWY_ATTR {
      return hn::Abs(hn::Sub(walk.left(at + k), walk.right(at + k)));
    };
    add_carrying(terms(size_at, count), sum, carry);
  }
  return sum;
}

// The two kinds of `Pairs` in metrics-inl.h.
template <class T>
struct AcrossRows {
  PanelPairs<T> walk;

  Vec<T> largest() const { return total_of<Largest<T>>(walk); }
  template <class Terms>
  HWY_INLINE Vec<T> sum(const Terms& terms) const {
    return sum_of(walk, terms);
  }
};

// Every lane of a result is the same.
template <class T>
class AlongRows {
 public:
  AlongRows(const T* one, const T* other, std::int64_t columns)
      : body_{one, other, columns / kLanes<T>} {
    const std::int64_t done = body_.steps * kLanes<T>;
    std::copy(one + done, one + columns, ends_[0]);
    std::copy(other + done, other + columns, ends_[1]);
  }

  template <class Metric>
  Vec<T> total() const {
    const auto lanes = Metric::step(total_of<Metric>(body_), end().left(0), end().right(0));
    return Metric::kIsSum ? hn::SumOfLanes(Tag<T>(), lanes) : max_or_nan(Tag<T>(), lanes);
  }
  Vec<T> largest() const { return total<Largest<T>>(); }
  template <class Terms>
  HWY_INLINE Vec<T> sum(const Terms& terms) const {
    return hn::SumOfLanes(Tag<T>(), hn::Add(sum_of(body_, terms), sum_of(end(), terms)));
  }

 private:
  RowPair<T> end() const { return {ends_[0], ends_[1], 1}; }

  RowPair<T> body_;
  T ends_[2][kLanes<T>] = {};
};

// From a metric's totals to distances. `pairs` makes a `Pairs`, which is rarely needed.
template <class T, int kPower, class MakePairs>
HWY_INLINE Vec<T> finish(WholePower<T, kPower> metric, Vec<T> sum, const MakePairs& pairs, double p,
                         bool /*may_give_nan*/) {
  const auto is_safe = metric.is_safe(sum);
  if (HWY_LIKELY(hn::AllTrue(Tag<T>(), is_safe))) return metric.root(sum);
  const auto again = pairs();
  return hn::IfThenElse(is_safe, metric.root(sum),
                        scaled_distance<T>(again, again.largest(), hn::Not(is_safe), p));
}

template <class T, class MakePairs>
HWY_INLINE Vec<T> finish(Differing<T> /*metric*/, Vec<T> count, const MakePairs& pairs,
                         double /*p*/, bool may_give_nan) {
  if (!may_give_nan) return count;
  const auto largest = pairs().largest();
  return hn::IfThenElse(hn::IsNaN(largest), largest, count);
}

template <class T, class MakePairs>
HWY_INLINE Vec<T> finish(Largest<T> /*metric*/, Vec<T> largest, const MakePairs& pairs, double p,
                         bool /*may_give_nan*/) {
  // Beyond this, the root of any count is 1.
  if (p > 0x1p60) return largest;
  return scaled_distance<T>(pairs(), largest, hn::FirstN(Tag<T>(), kLanes<T>), p);
}

// Some rows against one panel, over some columns, with every total in a register.
template <class Metric, class T>
HWY_INLINE void run_tile(const T* const* rows, const T* HWY_RESTRICT panel, std::int64_t columns,
                         bool is_first, bool is_last, const BlockBuffer<T>& buffer) {
  const Tag<T> d;
  constexpr int kRows = Metric::kRows;
  Vec<T> parts[2 * kRows];
  HWY_UNROLL(12)
  for (Vec<T>& part : parts) part = hn::Zero(d);
  HWY_UNROLL(4)
  for (std::int64_t at = 0; at < columns * kPanel<T>; at += kPanel<T>) {
    const auto low = hn::Load(d, panel + at);
    const auto high = hn::Load(d, panel + at + kLanes<T>);
    HWY_UNROLL(6)
    for (int r = 0; r < kRows; ++r) {
      const auto one = hn::Set(d, rows[r][at]);
      parts[2 * r] = Metric::step(parts[2 * r], one, low);
      parts[2 * r + 1] = Metric::step(parts[2 * r + 1], one, high);
    }
  }
  T* HWY_RESTRICT totals = buffer.distances;
  T* HWY_RESTRICT carries = buffer.carries;
  const std::int64_t stride = buffer.stride;
  HWY_UNROLL(12)
  for (int k = 0; k < 2 * kRows; ++k) {
    const std::int64_t at = k / 2 * stride + k % 2 * kLanes<T>;
    auto total = parts[k];
    auto carry = hn::Zero(d);
    if (!is_first) {
      total = hn::Load(d, totals + at);
      if (Metric::kIsSum) carry = hn::Load(d, carries + at);
      join<Metric, T>(parts[k], total, carry);
    }
    hn::Store(total, d, totals + at);
    if (Metric::kIsSum && !is_last) hn::Store(carry, d, carries + at);
  }
}

// The distances of row `i` from the rows of one vector, which starts at row `j`.
template <class Metric, class T>
HWY_INLINE Vec<T> finish_lanes(const Rows<T>& rows, double p, std::int64_t i, std::int64_t j,
                               const T* totals) {
  const auto pairs = [&]() HWY_ATTR {
    return AcrossRows<T>{{rows.row(i), rows.row(j), rows.columns}};
  };
  return finish(Metric(), hn::Load(Tag<T>(), totals), pairs, p, rows.may_give_nan);
}

// For a tile that crosses the diagonal or the block's edge.
template <class Metric, class T>
HWY_NOINLINE void finish_edge(const Rows<T>& rows, double p, const PairBlock& block,
                              const BlockBuffer<T>& buffer, std::int64_t first_row,
                              std::int64_t panel) {
  for (std::int64_t i = first_row; i < std::min(first_row + Metric::kRows, block.i_end); ++i) {
    for (std::int64_t j = panel; j < panel + kPanel<T>; j += kLanes<T>) {
      const std::int64_t begin = std::max<std::int64_t>(i + 1 - j, 0);
      const std::int64_t end = std::min(block.j_end - j, kLanes<T>);
      if (begin >= end) continue;
      T* totals = buffer.distances + (i - block.i_begin) * buffer.stride + j - block.j_begin;
      // The lanes beyond the pairs get a total that needs no second look.
      std::fill(totals, totals + begin, T{1});
      std::fill(totals + end, totals + kLanes<T>, T{1});
      hn::Store(finish_lanes<Metric>(rows, p, i, j, totals), Tag<T>(), totals);
      if (buffer.destinations == nullptr) continue;
      std::copy(totals + begin, totals + end,
                buffer.destination(i - block.i_begin, j - block.j_begin + begin));
    }
  }
}

// Done tile by tile, so that the roots and the stores overlap the next tile's arithmetic.
template <class Metric, class T>
HWY_INLINE void finish_tile(const Rows<T>& rows, double p, const PairBlock& block,
                            const BlockBuffer<T>& buffer, std::int64_t i, std::int64_t j) {
  if (i + Metric::kRows > std::min(j, block.i_end) || j + kPanel<T> > block.j_end)
    return finish_edge<Metric>(rows, p, block, buffer, i, j);
  const std::int64_t row = i - block.i_begin;
  const std::int64_t column = j - block.j_begin;
  const std::int64_t stride = buffer.stride;
  const bool is_direct = buffer.destinations != nullptr;
  T* totals = buffer.distances + row * stride + column;
  for (int r = 0; r < Metric::kRows; ++r, totals += stride) {
    T* to = is_direct ? buffer.destination(row + r, column) : totals;
    __builtin_prefetch(buffer.ahead(to, 2 * kPanel<T>), 1);
    const auto low = finish_lanes<Metric>(rows, p, i + r, j, totals);
    const auto high = finish_lanes<Metric>(rows, p, i + r, j + kLanes<T>, totals + kLanes<T>);
    hn::StoreU(low, Tag<T>(), to);
    hn::StoreU(high, Tag<T>(), to + kLanes<T>);
  }
}

// A tile's rows stay in the first-level cache while the block's panels come from the second.
template <class Metric, class T>
HWY_NOINLINE void run_panels(const Rows<T>& rows, double p, const PairBlock& block,
                             const BlockBuffer<T>& buffer) {
  for (std::int64_t column = 0; column == 0 || column < rows.columns; column += kChunkColumns) {
    const std::int64_t columns = std::min(kChunkColumns, rows.columns - column);
    const bool is_last = column + columns == rows.columns;
    for (std::int64_t i = block.i_begin; i < block.i_end; i += Metric::kRows) {
      const T* tile[Metric::kRows];
      for (int r = 0; r < Metric::kRows; ++r)
        tile[r] = rows.row(std::min(i + r, block.i_end - 1)) + column * kPanel<T>;
      // The panel that holds the first partner of row `i`.
      const std::int64_t first = std::max(block.j_begin, (i + 1) / kPanel<T> * kPanel<T>);
      if (first >= block.j_end) break;
      const T* panel = rows.row(first) + column * kPanel<T>;
      for (std::int64_t j = first; j < block.j_end; j += kPanel<T>) {
        const std::int64_t at = (i - block.i_begin) * buffer.stride + j - block.j_begin;
        run_tile<Metric>(tile, panel + (j - first) / kPanel<T> * rows.stride, columns, column == 0,
                         is_last, {buffer.distances + at, buffer.carries + at, buffer.stride});
        if (is_last) finish_tile<Metric>(rows, p, block, buffer, i, j);
      }
    }
  }
}

template <class Metric, class T>
void run_block(const Rows<T>& rows, double p, const PairBlock& block,
               const BlockBuffer<T>& buffer) {
  if (rows.width > 1) return run_panels<Metric>(rows, p, block, buffer);
  for (std::int64_t i = block.i_begin; i < block.i_end; ++i) {
    for (std::int64_t j = std::max(block.j_begin, i + 1); j < block.j_end; ++j) {
      const AlongRows<T> pair(rows.row(i), rows.row(j), rows.columns);
      const auto again = [&]() HWY_ATTR { return pair; };
      const std::int64_t row = i - block.i_begin;
      T* to = buffer.destinations != nullptr
                  ? buffer.destination(row, j - block.j_begin)
                  : buffer.distances + row * buffer.stride + j - block.j_begin;
      *to =
          hn::GetLane(finish(Metric(), pair.template total<Metric>(), again, p, rows.may_give_nan));
    }
  }
}

template <class T, int kPower = 1>
void run(const Rows<T>& rows, double p, const PairBlock& block, const BlockBuffer<T>& buffer) {
  if constexpr (kPower <= kernels::kLargestWholePower) {
    if (p == kPower) return run_block<WholePower<T, kPower>>(rows, p, block, buffer);
    run<T, kPower + 1>(rows, p, block, buffer);
  } else if (p == 0) {
    run_block<Differing<T>>(rows, p, block, buffer);
  } else {
    run_block<Largest<T>>(rows, p, block, buffer);
  }
}

kernels::DistanceKernel<float> float_kernel() { return {kPanel<float>, run<float>}; }
kernels::DistanceKernel<double> double_kernel() { return {kPanel<double>, run<double>}; }

}  // namespace
}  // namespace shapewright::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shapewright {

HWY_EXPORT(float_kernel);
HWY_EXPORT(double_kernel);

template <>
kernels::DistanceKernel<float> kernels::distance_kernel() {
  return HWY_DYNAMIC_DISPATCH(float_kernel)();
}

template <>
kernels::DistanceKernel<double> kernels::distance_kernel() {
  return HWY_DYNAMIC_DISPATCH(double_kernel)();
}

}  // namespace shapewright
#endif
