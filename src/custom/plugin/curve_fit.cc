#include "custom/plugin/curve_fit.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "custom/plugin/polynomial_fit.h"
#include "symbolic/algebra.h"

namespace shapewright::custom {
namespace {

__extension__ using Wide = __int128;

constexpr std::int64_t kSmallDivisor = 64;
constexpr std::int64_t kLargestDivisor = std::int64_t{1} << 24;
// Differences of two such numbers fit.
constexpr std::int64_t kLargestValue = std::int64_t{1} << 61;

// One row for each value of x, ascending.
struct Curve {
  std::vector<std::int64_t> xs;
  Rows rows;

  template <class Keep>
  Curve where(const Keep& keep) const {
    Curve part;
    for (std::size_t i = 0; i < xs.size(); ++i) {
      if (!keep(i)) continue;
      part.xs.push_back(xs[i]);
      part.rows.push_back(rows[i]);
    }
    return part;
  }
};

// Empty if the rows are no function of x.
std::optional<Curve> curve_of(Expr x, std::span<const Row> rows) {
  Evaluator evaluate(x);
  std::map<std::int64_t, Row> by_x;
  for (const Row& row : rows) {
    const std::int64_t at = evaluate(*row.at);
    if (at == program::kUndefined && is_small(*row.at)) return std::nullopt;
    const auto is_huge = [](std::int64_t n) { return n < -kLargestValue || n > kLargestValue; };
    if (is_huge(at) || is_huge(row.value)) continue;
    if (by_x.emplace(at, row).first->second.value != row.value) return std::nullopt;
  }
  Curve curve;
  for (const auto& [at, row] : by_x) {
    curve.xs.push_back(at);
    curve.rows.push_back(row);
  }
  return curve;
}

// scale * ((slope * x + offset) // divisor) + rest
struct Staircase {
  std::int64_t scale = 1;
  std::int64_t slope = 1;
  std::int64_t offset = 0;
  std::int64_t divisor = 1;
  std::int64_t rest = 0;

  Expr of(Expr x) const { return scale * floor_div(slope * x + offset, divisor) + rest; }
};

// Small divisors, and those of the fractions closest to rise / run.
std::vector<std::int64_t> likely_divisors(std::int64_t rise, std::int64_t run) {
  std::vector<std::int64_t> divisors(kSmallDivisor - 1);
  std::iota(divisors.begin(), divisors.end(), 2);
  Wide before = 0;
  Wide last = 1;
  for (rise = std::abs(rise) % run; rise != 0; rise = std::exchange(run, rise) % rise) {
    before = std::exchange(last, run / rise * last + before);
    if (last > kLargestDivisor) break;
    divisors.push_back(static_cast<std::int64_t>(last));
  }
  return divisors;
}

// Each row confines the offset to an interval. Plain rounding down or up is preferred.
bool find_offset(std::span<const std::int64_t> xs, std::span<const std::int64_t> steps,
                 Staircase& stairs) {
  Wide least = -kLargestValue;
  Wide most = kLargestValue;
  for (std::size_t i = 0; i < xs.size() && least <= most; ++i) {
    const Wide offset = Wide{stairs.divisor} * steps[i] - Wide{stairs.slope} * xs[i];
    least = std::max(least, offset);
    most = std::min(most, offset + stairs.divisor - 1);
  }
  if (least > most) return false;
  stairs.offset = static_cast<std::int64_t>(least);
  for (const std::int64_t plain : {stairs.divisor - 1, std::int64_t{0}}) {
    if (least <= plain && plain <= most) stairs.offset = plain;
  }
  return true;
}

// For the rows' values less `tilt` times x.
std::optional<Staircase> find_staircase(const Curve& curve, std::int64_t tilt) {
  if (curve.xs.size() < 2) return std::nullopt;
  std::vector<std::int64_t> steps;
  Staircase stairs{.scale = 0};
  for (std::size_t i = 0; i < curve.xs.size(); ++i) {
    steps.push_back(curve.rows[i].value - tilt * curve.xs[i]);
    stairs.scale = std::gcd(stairs.scale, checked_sub(steps[i], steps[0]));
  }
  if (stairs.scale == 0) return std::nullopt;
  stairs.rest = remainder_of(steps[0], stairs.scale);
  for (std::int64_t& step : steps) step = div_down(step, stairs.scale);
  const std::int64_t rise = steps.back() - steps.front();
  const std::int64_t run = curve.xs.back() - curve.xs.front();
  std::vector<std::int64_t> divisors = likely_divisors(rise, run);
  // With few wide steps, the distance between two of them tells more than the overall slope.
  std::vector<std::int64_t> edges;
  for (std::size_t i = 1; i < steps.size() && edges.size() < 2; ++i) {
    if (steps[i] != steps[i - 1]) edges.push_back(curve.xs[i]);
  }
  for (const std::int64_t width : {edges[0], edges[0] - 1, edges.back() - edges[0]}) {
    if (width > 1 && width <= kLargestDivisor) divisors.push_back(width);
  }
  std::ranges::sort(divisors);
  for (const std::int64_t divisor : divisors) {
    const double slope =
        static_cast<double>(rise) / static_cast<double>(run) * static_cast<double>(divisor);
    if (std::abs(slope) > kLargestDivisor) continue;
    stairs.divisor = divisor;
    stairs.slope = std::llround(slope);
    // An odd enough fraction passes through any few steps.
    if (std::abs(stairs.slope) > 1 && divisor > kSmallDivisor &&
        (tilt != 0 || std::abs(rise) < divisor))
      continue;
    if (stairs.slope != 0 && find_offset(curve.xs, steps, stairs)) return stairs;
  }
  return std::nullopt;
}

std::optional<Expr> fit_smooth(Expr x, const Curve& curve) {
  if (curve.xs.empty()) return std::nullopt;
  if (const auto line = fit_polynomial({&x, 1}, 1, 1, curve.rows)) return line;
  // A tilt gives remainders, and the padding up to a multiple.
  for (const std::int64_t tilt : {0, 1, -1}) {
    if (const auto stairs = find_staircase(curve, tilt)) return stairs->of(x) + tilt * x;
  }
  return fit_polynomial({&x, 1}, 4, 4, curve.rows);
}

// C++ rounds towards zero, which shows where a window is larger than its input.
std::optional<Expr> fit_truncated(Expr x, const Curve& curve) {
  const std::optional<Staircase> stairs =
      find_staircase(curve.where([&](std::size_t i) { return curve.rows[i].value > 2; }), 0);
  if (!stairs || stairs->scale != 1) return std::nullopt;
  for (const std::int64_t added : {0, 1, 2}) {
    const Expr dividend = stairs->slope * x + stairs->offset - added * stairs->divisor;
    const Expr formula = symbolic::truncating_div(dividend, stairs->divisor) + added;
    if (first_miss(formula, curve.rows) == nullptr) return formula;
  }
  return std::nullopt;
}

std::optional<Expr> fit_clamped(Expr x, const Curve& curve) {
  const auto [lowest, highest] = std::ranges::minmax(curve.rows, {}, &Row::value);
  const std::int64_t floor = lowest.value;
  const std::int64_t ceiling = highest.value;
  for (const int sides : {1, 2, 3}) {
    const bool has_floor = sides != 2;
    const bool has_ceiling = sides != 1;
    std::optional<Expr> formula = fit_smooth(x, curve.where([&](std::size_t i) {
      const std::int64_t value = curve.rows[i].value;
      return !(has_floor && value == floor) && !(has_ceiling && value == ceiling);
    }));
    // A clamp at 2, say, leaves too little between the two ends to tell the slope.
    if (!formula || formula->is_constant()) formula = x;
    if (has_floor) formula = max(*formula, floor);
    if (has_ceiling) formula = min(*formula, ceiling);
    if (first_miss(*formula, curve.rows) == nullptr) return formula;
  }
  return std::nullopt;
}

std::optional<Expr> fit_with_exceptions(Expr x, const Curve& curve) {
  constexpr std::size_t kMostExceptions = 2;
  std::optional<Expr> formula =
      fit_smooth(x, curve.where([](std::size_t i) { return i >= kMostExceptions; }));
  for (std::size_t i = 0; formula && i < kMostExceptions; ++i) {
    if (first_miss(*formula, {&curve.rows[i], 1}) != nullptr)
      formula = select(eq(x, curve.xs[i]), curve.rows[i].value, *formula);
  }
  return formula;
}

}  // namespace

std::optional<Expr> fit_curve(Expr x, std::span<const Row> rows) {
  const std::optional<Curve> curve = curve_of(x, rows);
  if (!curve || curve->xs.empty()) return std::nullopt;
  for (const auto fit : {fit_smooth, fit_clamped, fit_truncated, fit_with_exceptions}) {
    try {
      const std::optional<Expr> formula = fit(x, *curve);
      if (formula && first_miss(*formula, rows) == nullptr) return formula;
    } catch (const SizeOverflowError&) {
      continue;
    }
  }
  return std::nullopt;
}

}  // namespace shapewright::custom
