#include "custom/plugin/formula_fit.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "custom/plugin/curve_fit.h"
#include "custom/plugin/polynomial_fit.h"
#include "symbolic/algebra.h"

namespace shapewright::custom {
namespace {

using Indices = std::vector<std::size_t>;

bool is_function_of(const Indices& variables, std::span<const Row> rows) {
  std::map<Point, std::int64_t> values;
  return std::ranges::all_of(rows, [&](const Row& row) {
    Point key;
    for (const std::size_t v : variables) key.push_back((*row.at)[v]);
    return values.emplace(std::move(key), row.value).first->second == row.value;
  });
}

Indices needed_variables(std::size_t count, std::span<const Row> rows) {
  Indices needed;
  for (std::size_t v = 0; v < count; ++v) needed.push_back(v);
  for (std::size_t v = count; v-- > 0;) {
    Indices others = needed;
    std::erase(others, v);
    if (is_function_of(others, rows)) needed = std::move(others);
  }
  return needed;
}

bool can_broadcast(Expr a, Expr b, std::span<const Row> rows) {
  Evaluator fits((eq(a, b) || eq(a, 1) || eq(b, 1)).value());
  return std::ranges::all_of(rows, [&](const Row& row) { return fits(*row.at) == 1; });
}

// Each group of dims that always broadcast, as one.
std::vector<Expr> merge_broadcasts(std::span<const Expr> dims, std::span<const Row> rows) {
  std::vector<Expr> merged;
  for (const Expr dim : dims) {
    const auto group =
        std::ranges::find_if(merged, [&](Expr other) { return can_broadcast(other, dim, rows); });
    if (group == merged.end()) {
      merged.push_back(dim);
    } else {
      *group = symbolic::broadcast(*group, dim);
    }
  }
  return merged;
}

std::optional<Expr> fit_polynomials(std::span<const Expr> factors, std::span<const Row> rows) {
  const int count = static_cast<int>(factors.size());
  for (const auto& [degree, power] : {std::pair{1, 1}, {count, 1}, {count + 1, 2}}) {
    if (const auto formula = fit_polynomial(factors, degree, power, rows)) return formula;
  }
  return std::nullopt;
}

std::vector<Expr> combinations(Expr a, Expr b) {
  return {a * b,
          a + b,
          a - b,
          min(a, b),
          max(a, b),
          floor_div(a, b),
          floor_div(b, a),
          ceil_div(a, b),
          ceil_div(b, a),
          mod(a, b),
          mod(b, a),
          ceil_div(a, b) * b,
          ceil_div(b, a) * a,
          max(a - b, b - a)};
}

// Formulas that use each dim, for a curve to be laid over.
std::vector<Expr> inner_terms(std::span<const Expr> dims) {
  if (dims.size() == 1) return {dims[0]};
  if (dims.size() == 2) return combinations(dims[0], dims[1]);
  std::vector<Expr> terms;
  for (Expr (*const combine)(Expr, Expr) :
       {+[](Expr a, Expr b) { return a * b; }, +[](Expr a, Expr b) { return a + b; },
        +[](Expr a, Expr b) { return min(a, b); }, +[](Expr a, Expr b) { return max(a, b); }}) {
    Expr all = dims[0];
    for (const Expr dim : dims.subspan(1)) all = combine(all, dim);
    terms.push_back(all);
  }
  for (std::size_t last = 0; last < 3 && dims.size() == 3; ++last) {
    for (const Expr pair : combinations(dims[(last + 1) % 3], dims[(last + 2) % 3])) {
      for (const Expr term : combinations(pair, dims[last])) terms.push_back(term);
    }
  }
  return terms;
}

// What each variable goes through by itself, as in ceil(h / 2) * ceil(w / 2), shows in its sweep.
std::optional<Expr> fit_separable(std::span<const Expr> variables, const Indices& needed,
                                  const Point& base, std::span<const Row> rows) {
  std::vector<Expr> factors;
  for (const std::size_t v : needed) {
    Rows sweep;
    std::ranges::copy_if(rows, std::back_inserter(sweep), [&](const Row& row) {
      return std::ranges::all_of(needed,
                                 [&](std::size_t w) { return w == v || (*row.at)[w] == base[w]; });
    });
    const std::optional<Expr> curve = fit_curve(variables[v], sweep);
    if (!curve || curve->is_constant()) return std::nullopt;
    const Expr varying = symbolic::without_offset(*curve);
    factors.push_back(symbolic::scale_down(varying, symbolic::content_of(varying)));
  }
  return fit_polynomials(factors, rows);
}

}  // namespace

std::optional<Expr> fit_formula(std::span<const Expr> variables, const Point& base,
                                std::span<const Row> rows) {
  if (rows.empty()) return std::nullopt;
  if (first_miss(rows[0].value, rows) == nullptr) return rows[0].value;
  for (const Expr variable : variables) {
    if (first_miss(variable, rows) == nullptr) return variable;
  }
  const Indices needed = needed_variables(variables.size(), rows);
  std::vector<Expr> dims;
  for (const std::size_t v : needed) dims.push_back(variables[v]);
  const std::vector<Expr> merged = merge_broadcasts(dims, rows);
  try {
    std::vector<std::span<const Expr>> choices{merged};
    if (merged != dims) choices.emplace_back(dims);
    // Where the operator ties its dims, `needed` may have kept the wrong ones.
    if (dims.size() < variables.size()) choices.push_back(variables);
    for (const std::span<const Expr> factors : choices) {
      if (factors.size() > 1) {
        if (const auto formula = fit_polynomials(factors, rows)) return formula;
      }
      for (const Expr term : inner_terms(factors)) {
        if (const auto formula = fit_curve(term, rows)) return formula;
      }
    }
    return fit_separable(variables, needed, base, rows);
  } catch (const SizeOverflowError&) {
    return std::nullopt;
  }
}

}  // namespace shapewright::custom
