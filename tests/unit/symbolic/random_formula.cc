#include "symbolic/random_formula.h"

#include <algorithm>
#include <cmath>

#include "symbolic/algebra.h"
#include "symbolic/compile.h"

namespace shapewright::test {
namespace {

using Int = std::int64_t;

Int floored(Int a, Int b) {
  return static_cast<Int>(std::floor(static_cast<long double>(a) / static_cast<long double>(b)));
}

template <class Function>
auto pair_of(const Formula& x, const Formula& y, Function function) {
  return
      [f = x.reference, g = y.reference, function](const Point& p) { return function(f(p), g(p)); };
}

}  // namespace

RandomFormulas::RandomFormulas(unsigned seed, int symbols, symbolic::Interval range)
    : random_(seed), range_(range) {
  for (int i = 0; i < symbols; ++i) {
    symbols_.push_back(scope_.symbol(std::string(1, static_cast<char>('a' + i)), range));
  }
}

int RandomFormulas::pick(int lowest, int highest) {
  return lowest + static_cast<int>(random_() % static_cast<unsigned>(highest - lowest + 1));
}

Formula RandomFormulas::formula(int depth) {
  if (depth == 0 || pick(0, 7) == 0) {
    if (pick(0, 3) == 0) {
      const Int number = pick(-4, 12);
      return {number, [number](const Point&) { return number; }};
    }
    const auto i = static_cast<std::size_t>(pick(0, static_cast<int>(symbols_.size()) - 1));
    return {symbols_[i], [i](const Point& p) { return p.at(i); }};
  }
  const Formula x = formula(depth - 1);
  const int kind = pick(0, 14);
  const Int number = pick(0, 5) == 0 ? -pick(1, 4) : pick(1, 8);
  const Formula y =
      kind < 7 ? Formula{number, [number](const Point&) { return number; }} : formula(depth - 1);
  switch (kind) {
    case 0:
    case 1:
      return {floor_div(x.expr, y.expr), pair_of(x, y, floored)};
    case 2:
      return {ceil_div(x.expr, y.expr),
              pair_of(x, y, [](Int a, Int b) { return -floored(-a, b); })};
    case 3:
      return {mod(x.expr, y.expr),
              pair_of(x, y, [](Int a, Int b) { return a - b * floored(a, b); })};
    case 4:
      return {symbolic::truncating_div(x.expr, y.expr), pair_of(x, y, std::divides())};
    case 5:
    case 7:
      return {x.expr * y.expr, pair_of(x, y, std::multiplies())};
    case 6:
    case 8:
      return {x.expr + y.expr, pair_of(x, y, std::plus())};
    case 9:
      return {x.expr - y.expr, pair_of(x, y, std::minus())};
    case 10:
      return {min(x.expr, y.expr), pair_of(x, y, [](Int a, Int b) { return std::min(a, b); })};
    case 11:
      return {max(x.expr, y.expr), pair_of(x, y, [](Int a, Int b) { return std::max(a, b); })};
    case 12:
      return {floor_div(x.expr, max(y.expr, 1)),
              pair_of(x, y, [](Int a, Int b) { return floored(a, std::max<Int>(b, 1)); })};
    case 13: {
      const Statement s = statement(depth - 1);
      return {s.condition.value() + x.expr,
              [s, x](const Point& p) { return (s.reference(p) ? 1 : 0) + x.reference(p); }};
    }
    default: {
      const Statement s = statement(depth - 1);
      return {select(s.condition, x.expr, y.expr), [s, x, y](const Point& p) {
                return s.reference(p) ? x.reference(p) : y.reference(p);
              }};
    }
  }
}

Statement RandomFormulas::statement(int depth) {
  const int kind = pick(0, depth > 0 ? 7 : 4);
  if (kind > 4) {
    const Statement s = statement(depth - 1);
    if (kind == 5) return {!s.condition, [s](const Point& p) { return !s.reference(p); }};
    const Statement t = statement(depth - 1);
    if (kind == 6)
      return {s.condition && t.condition,
              [s, t](const Point& p) { return s.reference(p) && t.reference(p); }};
    return {s.condition || t.condition,
            [s, t](const Point& p) { return s.reference(p) || t.reference(p); }};
  }
  const Formula x = formula(depth);
  const Formula y = formula(depth);
  if (kind <= 1) return {eq(x.expr, y.expr), pair_of(x, y, std::equal_to())};
  if (kind == 2) return {ne(x.expr, y.expr), pair_of(x, y, std::not_equal_to())};
  if (kind == 3) return {lt(x.expr, y.expr), pair_of(x, y, std::less())};
  return {ge(x.expr, y.expr), pair_of(x, y, std::greater_equal())};
}

std::vector<Point> RandomFormulas::points(Int most) const {
  std::vector<Point> all{Point{}};
  for (std::size_t i = 0; i < symbols_.size(); ++i) {
    std::vector<Point> longer;
    for (Point point : all) {
      for (point.at(i) = range_.lo; point.at(i) <= std::min(most, range_.hi); ++point.at(i))
        longer.push_back(point);
    }
    all = longer;
  }
  return all;
}

std::vector<Int> RandomFormulas::values(Expr expr, const std::vector<Point>& points) {
  const symbolic::Compiled compiled =
      symbolic::compile({&expr, 1}, [](std::int32_t symbol) { return symbol; });
  std::vector<Int> registers(compiled.code.size());
  std::vector<Int> results;
  for (const Point& point : points) {
    program::run(compiled.code, point, registers);
    results.push_back(registers[compiled.results[0]]);
  }
  return results;
}

}  // namespace shapewright::test
