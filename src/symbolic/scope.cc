#include "symbolic/scope.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "base/interrupt.h"

namespace shapewright::symbolic {
namespace {

std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
  return hash ^ hash >> 29U;
}

std::uint32_t saturated(std::uint64_t x) {
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(x, 1U << 30U));
}

void absorb(Summary& whole, const Summary& part) {
  whole.first_symbol = std::min(whole.first_symbol, part.first_symbol);
  whole.last_symbol = std::max(whole.last_symbol, part.last_symbol);
  whole.origin = std::max(whole.origin, part.origin);
  whole.size = saturated(std::uint64_t{whole.size} + part.size);
  whole.full_size = saturated(std::uint64_t{whole.full_size} + part.full_size);
  whole.depth = std::max(whole.depth, part.depth);
  whole.full_depth = std::max(whole.full_depth, part.full_depth);
}

template <class T, class Same>
const T* find_in(const std::unordered_multimap<std::uint64_t, const T*>& index, std::uint64_t hash,
                 const Same& same) {
  for (auto [it, end] = index.equal_range(hash); it != end; ++it) {
    if (same(*it->second)) return it->second;
  }
  return nullptr;
}

auto order_key(const Summary& s) { return std::tuple(s.first_symbol, s.size, s.hash); }

}  // namespace

std::size_t ExprHash::operator()(Expr e) const {
  return mix(summary_of(e).hash + 1, static_cast<std::uint64_t>(offset_of(e)));
}

Expr Scope::add_symbol(Symbol symbol) {
  const std::string stem = symbol.name;
  while (!name_uses_.emplace(symbol.name, 1).second) {
    symbol.name = stem + "_" + std::to_string(++name_uses_[stem]);
  }
  const auto index = static_cast<std::int32_t>(symbols_.size());
  const Summary summary{.hash = mix(1, static_cast<std::uint64_t>(index)),
                        .first_symbol = index,
                        .last_symbol = index,
                        .origin = symbol.origin,
                        .size = 1,
                        .full_size = 1};
  symbol.expr = finish_atom({.summary = summary, .range = symbol.range})->expr;
  return symbols_.emplace_back(std::move(symbol)).expr;
}

Expr Scope::symbol(std::string name, Interval range) {
  return add_symbol({.name = std::move(name), .range = range});
}

const Atom* Scope::intern_atom(Opcode op, std::vector<Expr> args) {
  Summary summary{.hash = mix(2, static_cast<std::uint64_t>(op))};
  for (const Expr arg : args) summary.hash = mix(summary.hash, ExprHash()(arg));
  const auto same = [&](const Atom& atom) { return atom.op == op && atom.args == args; };
  if (const Atom* found = find_in(atom_index_, summary.hash, same)) return found;

  std::vector<Interval> ranges;
  for (const Expr arg : args) {
    absorb(summary, summary_of(arg));
    ranges.push_back(declared_range(arg, takes_real(op)));
  }
  // Printing repeats the operands of these two.
  const bool repeats = op == Opcode::kBroadcast || op == Opcode::kTruncate;
  summary.full_size = saturated(std::uint64_t{summary.full_size} * (repeats ? 3 : 1) + 1);
  ++summary.full_depth;
  summary.size = op == Opcode::kCopy ? 1 : summary.size + 1;
  summary.depth = op == Opcode::kCopy ? 0 : summary.depth + 1;
  const Atom* atom = finish_atom(
      {.op = op, .args = std::move(args), .summary = summary, .range = range_after(op, ranges)});
  atom_index_.emplace(summary.hash, atom);
  return atom;
}

const Atom* Scope::finish_atom(Atom atom) {
  atom.id = static_cast<std::uint32_t>(atoms_.size());
  Atom& stored = atoms_.emplace_back(std::move(atom));
  stored.monomial = &monomials_.emplace_back(Monomial{{&stored}, stored.summary.hash});
  const Term term{1, stored.monomial};
  stored.expr = ExprAccess::make(intern_sum({&term, 1}), 0);
  return &stored;
}

const Monomial* Scope::intern_monomial(std::span<const Atom* const> atoms) {
  if (atoms.size() == 1) return atoms[0]->monomial;
  std::uint64_t hash = 3;
  for (const Atom* atom : atoms) hash = mix(hash, atom->summary.hash);
  const auto same = [&](const Monomial& m) { return std::ranges::equal(m.atoms, atoms); };
  if (const Monomial* found = find_in(monomial_index_, hash, same)) return found;
  const Monomial* monomial = &monomials_.emplace_back(Monomial{{atoms.begin(), atoms.end()}, hash});
  monomial_index_.emplace(hash, monomial);
  return monomial;
}

const Sum* Scope::intern_sum(std::span<const Term> terms) {
  Summary summary{.hash = 4};
  for (const Term& term : terms) {
    summary.hash =
        mix(mix(summary.hash, term.monomial->hash), static_cast<std::uint64_t>(term.coefficient));
  }
  const auto same = [&](const Sum& sum) { return std::ranges::equal(sum.terms, terms); };
  if (const Sum* found = find_in(sum_index_, summary.hash, same)) return found;
  check_interrupt();
  for (const Term& term : terms) {
    for (const Atom* atom : term.monomial->atoms) absorb(summary, atom->summary);
  }
  const Sum* sum = &sums_.emplace_back(Sum{this, {terms.begin(), terms.end()}, summary});
  sum_index_.emplace(summary.hash, sum);
  return sum;
}

const Summary& summary_of(Expr e) {
  static constexpr Summary kOfConstant{};
  return e.is_constant() ? kOfConstant : sum_of(e)->summary;
}

const Atom* as_atom(Expr e) {
  const std::span<const Term> terms = terms_of(e);
  const bool bare = terms.size() == 1 && terms[0].coefficient == 1 && offset_of(e) == 0;
  return bare ? terms[0].atom() : nullptr;
}

const Atom* as_atom(Expr e, Opcode op) {
  const Atom* atom = as_atom(e);
  return atom != nullptr && atom->op == op ? atom : nullptr;
}

std::optional<std::int64_t> constant_divisor(const Atom* atom) {
  if (atom == nullptr || atom->op != Opcode::kFloorDiv) return std::nullopt;
  return atom->args[1].constant();
}

bool takes_real(Opcode op) { return op > Opcode::kToReal; }

Interval declared_range(Expr e, bool real) {
  if (real && e.is_constant()) {
    const double x = program::from_bits(offset_of(e));
    if (std::isnan(x)) return {};
    return {x > -0x1p62 ? static_cast<std::int64_t>(std::floor(std::min(x, 0x1p62))) : kInt64Min,
            x < 0x1p62 ? static_cast<std::int64_t>(std::ceil(std::max(x, -0x1p62))) : kInt64Max};
  }
  Interval range{offset_of(e), offset_of(e)};
  for (const Term& term : terms_of(e)) {
    Interval product{term.coefficient, term.coefficient};
    for (const Atom* atom : term.monomial->atoms) product = product * atom->range;
    range = range + product;
  }
  return range;
}

bool comes_before(const Atom* a, const Atom* b) {
  return std::pair(order_key(a->summary), a->id) < std::pair(order_key(b->summary), b->id);
}

// Graded and lexicographic, so that it survives multiplication, as long division needs.
bool comes_before(const Monomial* a, const Monomial* b) {
  if (a->atoms.size() != b->atoms.size()) return a->atoms.size() > b->atoms.size();
  return std::ranges::lexicographical_compare(
      a->atoms, b->atoms, [](const Atom* x, const Atom* y) { return comes_before(x, y); });
}

bool comes_before(Expr a, Expr b) {
  return std::pair(order_key(summary_of(a)), offset_of(a)) <
         std::pair(order_key(summary_of(b)), offset_of(b));
}

bool is_simpler(Expr a, Expr b) {
  const auto key = [](const Summary& s) {
    return std::tuple(s.origin, s.full_size, s.last_symbol);
  };
  return key(summary_of(a)) < key(summary_of(b));
}

std::vector<const Atom*> atoms_in(std::span<const Expr> roots,
                                  const std::function<bool(const Atom*)>& skip) {
  // Defined symbols nest without limit, so this walk must not recurse.
  check_interrupt();
  std::vector<const Atom*> atoms;
  std::unordered_set<const Atom*> seen;
  const auto enter = [&](Expr e) {
    for (const Term& term : terms_of(e)) {
      for (const Atom* atom : term.monomial->atoms) {
        if (!(skip && skip(atom)) && seen.insert(atom).second) atoms.push_back(atom);
      }
    }
  };
  for (const Expr root : roots) enter(root);
  for (std::size_t next = 0; next < atoms.size();) {
    for (const Expr arg : atoms[next++]->args) enter(arg);
  }
  std::ranges::sort(atoms, {}, &Atom::id);
  return atoms;
}

std::vector<std::int32_t> symbols_in(Expr e) {
  if (summary_of(e).has_one_symbol()) return {summary_of(e).first_symbol};
  std::vector<std::int32_t> symbols;
  for (const Atom* atom : atoms_in({&e, 1})) {
    if (atom->op == Opcode::kSymbol) symbols.push_back(atom->summary.first_symbol);
  }
  return symbols;
}

}  // namespace shapewright::symbolic

namespace shapewright {

bool Expr::is_known() const { return symbolic::origin_of(*this) != symbolic::Origin::kUnknown; }

}  // namespace shapewright
