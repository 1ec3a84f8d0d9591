#include <algorithm>
#include <numeric>
#include <utility>

#include "symbolic/algebra.h"

namespace shapewright {
namespace symbolic {
namespace {

// Past these, a formula hides behind a defined symbol: proofs weaken, evaluation stays exact.
constexpr std::size_t kMaxTerms = 64;
constexpr std::size_t kMaxDegree = 16;
constexpr std::uint32_t kMaxSize = 600;
constexpr std::uint32_t kMaxDepth = 32;

Expr define(Expr e) { return sum_of(e)->scope->intern_atom(Opcode::kCopy, {e})->expr; }

Expr from_terms(Scope& scope, std::span<const Term> terms, std::int64_t offset) {
  if (terms.empty()) return offset;
  const Expr sum = ExprAccess::make(scope.intern_sum(terms), 0);
  return ExprAccess::make(sum_of(terms.size() > kMaxTerms ? define(sum) : sum), offset);
}

Expr from_unsorted(Scope& scope, std::vector<Term>& terms, std::int64_t offset) {
  std::ranges::sort(
      terms, [](const Term& a, const Term& b) { return comes_before(a.monomial, b.monomial); });
  std::size_t kept = 0;
  for (const Term term : terms) {
    if (kept > 0 && terms[kept - 1].monomial == term.monomial) {
      terms[kept - 1].coefficient = checked_add(terms[kept - 1].coefficient, term.coefficient);
    } else {
      terms[kept++] = term;
    }
  }
  terms.resize(kept);
  std::erase_if(terms, [](const Term& term) { return term.coefficient == 0; });
  // Keeping the most negative number out lets every coefficient be negated.
  for (const Term& term : terms) checked_sub(0, term.coefficient);
  return from_terms(scope, terms, offset);
}

Scope& scope_of(Expr a, Expr b) {
  Scope* scope = sum_of(a.is_constant() ? b : a)->scope;
  if (!b.is_constant() && sum_of(b)->scope != scope) {
    throw UsageError("formulas from different results cannot be combined");
  }
  return *scope;
}

// a + b * factor
Expr add_scaled(Expr a, Expr b, std::int64_t factor) {
  const std::int64_t offset = checked_add(offset_of(a), checked_mul(offset_of(b), factor));
  if (b.is_constant() || factor == 0) return ExprAccess::make(sum_of(a), offset);
  if (a.is_constant() && factor == 1) return ExprAccess::make(sum_of(b), offset);
  if (sum_of(a) == sum_of(b) && factor == -1) return offset;
  std::vector<Term> terms(terms_of(a).begin(), terms_of(a).end());
  for (const Term& term : terms_of(b)) {
    terms.push_back({checked_mul(term.coefficient, factor), term.monomial});
  }
  return from_unsorted(scope_of(a, b), terms, offset);
}

std::size_t degree_of(Expr e) {
  return e.is_constant() ? 0 : terms_of(e)[0].monomial->atoms.size();
}

constexpr auto kAtomOrder = [](const Atom* a, const Atom* b) { return comes_before(a, b); };

Expr from_atoms(Scope& scope, std::int64_t coefficient, std::span<const Atom* const> atoms) {
  if (atoms.empty()) return coefficient;
  const Term term{coefficient, scope.intern_monomial(atoms)};
  return from_terms(scope, {&term, 1}, 0);
}

}  // namespace

Expr make_atom(Opcode op, std::vector<Expr> args) {
  Scope* scope = nullptr;
  for (Expr& arg : args) {
    if (arg.is_constant()) continue;
    scope = sum_of(arg)->scope;
    if (summary_of(arg).size > kMaxSize || summary_of(arg).depth > kMaxDepth) arg = define(arg);
  }
  if (scope != nullptr) return scope->intern_atom(op, std::move(args))->expr;
  const std::int64_t result = program::apply(
      op, offset_of(args[0]), offset_of(args[args.size() > 1 ? 1 : 0]), offset_of(args.back()), 0);
  if (result == program::kUndefined) throw SizeOverflowError("a float step has no finite result");
  return result;
}

Expr term_expr(const Term& term) {
  return from_terms(*sum_of(term.monomial->atoms[0]->expr)->scope, {&term, 1}, 0);
}

std::int64_t content_of(Expr e) {
  std::int64_t content = 0;
  for (const Term& term : terms_of(e)) content = std::gcd(content, term.coefficient);
  return content;
}

Expr scale_down(Expr e, std::int64_t divisor) {
  if (divisor == 1) return e;
  if (divisor == -1) return -e;
  const std::int64_t offset = div_down(offset_of(e), divisor);
  if (e.is_constant()) return offset;
  std::vector<Term> terms = sum_of(e)->terms;
  for (Term& term : terms) term.coefficient /= divisor;
  return from_terms(*sum_of(e)->scope, terms, offset);
}

std::optional<Expr> divide_exactly(Expr a, Expr b) {
  if (b.is_constant()) {
    const std::int64_t d = offset_of(b);
    if (d == 0 || (d != -1 && (content_of(a) % d != 0 || offset_of(a) % d != 0))) {
      return std::nullopt;
    }
    return scale_down(a, d);
  }
  const Term divisor = terms_of(b)[0];
  Expr quotient = 0;
  for (std::size_t step = 0; !a.is_constant() && step < kMaxTerms; ++step) {
    const Term lead = terms_of(a)[0];
    if (lead.coefficient % divisor.coefficient != 0 ||
        !std::ranges::includes(lead.monomial->atoms, divisor.monomial->atoms, kAtomOrder)) {
      return std::nullopt;
    }
    std::vector<const Atom*> atoms;
    std::ranges::set_difference(lead.monomial->atoms, divisor.monomial->atoms,
                                std::back_inserter(atoms), kAtomOrder);
    const Expr part = from_atoms(scope_of(a, b), lead.coefficient / divisor.coefficient, atoms);
    quotient = quotient + part;
    a = a - part * b;
  }
  return a == 0 ? std::optional(quotient) : std::nullopt;
}

const Atom* common_factor(Expr e) {
  if (e.is_constant() || offset_of(e) != 0) return nullptr;
  for (const Atom* atom : terms_of(e).back().monomial->atoms) {
    const auto holds_it = [&](const Term& t) {
      return std::ranges::count(t.monomial->atoms, atom);
    };
    if (std::ranges::all_of(terms_of(e), holds_it)) return atom;
  }
  return nullptr;
}

Factored factor_out(Expr e, const Atom* atom) {
  Scope& scope = scope_of(e, atom->expr);
  std::vector<Term> rest;
  Expr cofactor = 0;
  for (const Term& term : terms_of(e)) {
    std::vector<const Atom*> atoms = term.monomial->atoms;
    if (const auto found = std::ranges::find(atoms, atom); found != atoms.end()) {
      atoms.erase(found);
      cofactor = cofactor + from_atoms(scope, term.coefficient, atoms);
    } else {
      rest.push_back(term);
    }
  }
  return {from_terms(scope, rest, offset_of(e)), cofactor};
}

Expr map_atoms(Expr e, const std::function<Expr(const Atom*)>& replace) {
  Expr result = e;
  std::vector<Expr> factors;
  for (const Term& term : terms_of(e)) {
    factors.clear();
    bool changed = false;
    for (const Atom* atom : term.monomial->atoms) {
      factors.push_back(replace(atom));
      changed = changed || factors.back() != atom->expr;
    }
    if (changed) result = result - term_expr(term) + element_count(factors) * term.coefficient;
  }
  return result;
}

}  // namespace symbolic

using namespace symbolic;  // NOLINT(google-build-using-namespace)

Expr operator+(Expr a, Expr b) { return add_scaled(a, b, 1); }

Expr operator-(Expr a, Expr b) { return add_scaled(a, b, -1); }

Expr operator-(Expr a) { return add_scaled(0, a, -1); }

Expr operator*(Expr a, Expr b) {
  if (b.is_constant()) return add_scaled(0, a, offset_of(b));
  if (a.is_constant()) return add_scaled(0, b, offset_of(a));
  const auto width = [](Expr e) { return terms_of(e).size() + (offset_of(e) != 0 ? 1 : 0); };
  if (degree_of(a) + degree_of(b) > kMaxDegree) {
    return degree_of(a) > degree_of(b) ? define(a) * b : a * define(b);
  }
  if (width(a) * width(b) > kMaxTerms) return width(a) > width(b) ? define(a) * b : a * define(b);

  Scope& scope = scope_of(a, b);
  std::vector<Term> terms;
  std::vector<const Atom*> atoms;
  for (const Term& x : terms_of(a)) {
    for (const Term& y : terms_of(b)) {
      atoms.clear();
      std::ranges::merge(x.monomial->atoms, y.monomial->atoms, std::back_inserter(atoms),
                         kAtomOrder);
      terms.push_back({checked_mul(x.coefficient, y.coefficient), scope.intern_monomial(atoms)});
    }
    terms.push_back({checked_mul(x.coefficient, offset_of(b)), x.monomial});
  }
  for (const Term& y : terms_of(b)) {
    terms.push_back({checked_mul(y.coefficient, offset_of(a)), y.monomial});
  }
  return from_unsorted(scope, terms, checked_mul(offset_of(a), offset_of(b)));
}

Expr element_count(const Shape& shape) {
  if (std::ranges::find(shape, Expr(0)) != shape.end()) return 0;
  std::int64_t number = 1;
  Expr product = 1;
  for (const Expr dim : shape) {
    if (dim.is_constant()) {
      number = checked_mul(number, offset_of(dim));
    } else {
      product = product * dim;
    }
  }
  return product * number;
}

}  // namespace shapewright
