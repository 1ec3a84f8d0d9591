// The linear system is solved modulo a prime, where nothing rounds or overflows. Small fractions
// can be read back from that, and the rows themselves have the last word.

#include "custom/plugin/polynomial_fit.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>
#include <vector>

namespace shapewright::custom {
namespace {

__extension__ using Wide = __int128;
using Equation = std::vector<std::int64_t>;

constexpr std::int64_t kPrime = (std::int64_t{1} << 61) - 1;
constexpr std::int64_t kLargestCoefficient = std::int64_t{1} << 40;
constexpr std::int64_t kLargestDenominator = 4096;
constexpr std::size_t kMostTerms = 130;

std::int64_t times(std::int64_t a, std::int64_t b) {
  const Wide product = Wide{a} * b;
  return static_cast<std::int64_t>((product >> 61) + (product & kPrime)) % kPrime;
}

std::int64_t inverse(std::int64_t a) {
  std::int64_t result = 1;
  for (std::int64_t exponent = kPrime - 2; exponent > 0; exponent /= 2, a = times(a, a)) {
    if (exponent % 2 == 1) result = times(result, a);
  }
  return result;
}

// Equations in echelon form, by their leading column. The last column is the right-hand side.
class System {
 public:
  /// Returns false, and leaves the equation out, if it contradicts the others.
  bool add(Equation equation) {
    for (std::size_t column = 0; column + 1 < equation.size(); ++column) {
      const std::int64_t lead = equation[column];
      if (lead == 0) continue;
      const auto pivot = pivots_.find(column);
      if (pivot == pivots_.end()) {
        const std::int64_t scale = inverse(lead);
        for (std::int64_t& entry : equation) entry = times(entry, scale);
        pivots_.emplace(column, std::move(equation));
        return true;
      }
      for (std::size_t k = column; k < equation.size(); ++k)
        equation[k] = (equation[k] + kPrime - times(lead, pivot->second[k])) % kPrime;
    }
    return equation.back() == 0;
  }

  std::size_t rank() const { return pivots_.size(); }

  std::vector<std::int64_t> solve(std::size_t unknowns) const {
    std::vector<std::int64_t> solution(unknowns);
    for (const auto& [column, equation] : std::views::reverse(pivots_)) {
      std::int64_t value = equation.back();
      for (std::size_t k = column + 1; k < unknowns; ++k)
        value = (value + kPrime - times(equation[k], solution[k])) % kPrime;
      solution[column] = value;
    }
    return solution;
  }

 private:
  std::map<std::size_t, Equation> pivots_;
};

std::optional<Expr> read_back(std::span<const Expr> terms, std::span<const std::int64_t> solution) {
  for (std::int64_t denominator = 1; denominator <= kLargestDenominator; ++denominator) {
    const auto numerator = [&](std::int64_t residue) {
      const std::int64_t scaled = times(residue, denominator);
      return scaled > kPrime / 2 ? scaled - kPrime : scaled;
    };
    const auto is_whole = [&](std::int64_t residue) {
      return std::abs(numerator(residue)) <= kLargestCoefficient;
    };
    if (!std::ranges::all_of(solution, is_whole)) continue;
    Expr sum = 0;
    for (std::size_t k = 0; k < terms.size(); ++k) sum = sum + terms[k] * numerator(solution[k]);
    return floor_div(sum, denominator);
  }
  return std::nullopt;
}

void add_products(std::span<const Expr> factors, int degree, int power, Expr product,
                  std::vector<Expr>& terms) {
  if (degree == 0) return terms.push_back(product);
  if (factors.empty() || terms.size() > kMostTerms) return;
  for (int used = 0; used <= std::min(degree, power); ++used) {
    add_products(factors.first(factors.size() - 1), degree - used, power, product, terms);
    product = product * factors.back();
  }
}

std::optional<Expr> fit_terms(std::span<const Expr> terms, std::span<const Row> rows) {
  std::vector<Evaluator> evaluators(terms.begin(), terms.end());
  System system;
  for (const bool small : {true, false}) {
    for (const Row& row : rows) {
      if (system.rank() == terms.size()) break;
      if (is_small(*row.at) != small) continue;
      Equation equation;
      for (Evaluator& term : evaluators) equation.push_back(term(*row.at));
      if (std::ranges::count(equation, program::kUndefined) > 0) continue;
      equation.push_back(row.value);
      for (std::int64_t& entry : equation) entry = remainder_of(entry, kPrime);
      if (!system.add(std::move(equation)) && small) return std::nullopt;
    }
  }
  const std::optional<Expr> formula = read_back(terms, system.solve(terms.size()));
  return formula && first_miss(*formula, rows) == nullptr ? formula : std::nullopt;
}

}  // namespace

std::optional<Expr> fit_polynomial(std::span<const Expr> factors, int degree, int power,
                                   std::span<const Row> rows) {
  std::vector<Expr> terms;
  for (int used = 0; used <= degree; ++used) {
    std::vector<Expr> more = terms;
    add_products(factors, used, power, 1, more);
    if (more.size() > kMostTerms) break;
    terms = std::move(more);
  }
  return fit_terms(terms, rows);
}

}  // namespace shapewright::custom
