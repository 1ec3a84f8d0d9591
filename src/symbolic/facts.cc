#include "symbolic/facts.h"

#include <algorithm>

#include "symbolic/algebra.h"

namespace shapewright::symbolic {
namespace {

constexpr std::size_t kInequalitiesPerMonomial = 8;
constexpr std::size_t kMaxClauses = 8;
constexpr std::uint32_t kMaxSweptSize = 4000;

bool occurs_in(const Atom* atom, Expr e) {
  const auto cannot_hold = [&](const Atom* other) { return other->id < atom->id; };
  return std::ranges::count(atoms_in({&e, 1}, cannot_hold), atom) > 0;
}

bool holds_block(const Atom* condition) {
  bool holds = false;
  atoms_in(condition->args, [&](const Atom* atom) {
    holds = holds || is_block(atom);
    return atom->op == Opcode::kCopy;
  });
  return holds;
}

// What was simplified stays right as more is learned, but may no longer be the simplest. Blocks are
// costly to go through again, so each is remembered until there is news of a symbol in its span.
template <class Memo>
void forget(Memo& memo, std::optional<std::int32_t> symbol) {
  const auto spans = [&](Expr e) {
    return symbol && summary_of(e).first_symbol <= symbol && symbol <= summary_of(e).last_symbol;
  };
  Memo kept;
  for (const auto& [atom, simplest] : memo.atoms) {
    if (is_block(atom) && !spans(atom->expr) && !spans(simplest))
      kept.atoms.emplace(atom, simplest);
  }
  memo = std::move(kept);
}

}  // namespace

bool can_sweep(Expr e) {
  const Summary& summary = summary_of(e);
  return summary.has_one_symbol() && summary.full_size <= kMaxSweptSize &&
         sum_of(e)->scope->symbol_at(summary.first_symbol).range.has_lo();
}

Facts Facts::given(Condition condition) const { return layered(condition, false); }

Facts Facts::supposing(Condition condition) const { return layered(condition, true); }

Facts Facts::layered(Condition condition, bool is_trial) const {
  Facts inner;
  inner.known_->outer = known_;
  inner.known_->clauses = known_->clauses;
  inner.known_->has_inequalities = known_->has_inequalities;
  inner.is_trial_ = is_trial;
  inner.learn(condition);
  return inner;
}

const SizeSet& Facts::domain_of(Expr e) {
  const std::int32_t symbol = summary_of(e).first_symbol;
  if (const SizeSet* domain = known_->find(&Knowledge::domains, symbol)) return *domain;
  return known_->domains[symbol] = SizeSet::of(sum_of(e)->scope->symbol_at(symbol).range);
}

void Facts::learn(Condition condition) {
  const Atom* atom = as_atom(simplify(condition).value());
  if (atom == nullptr) return;
  if (atom->op == Opcode::kAnd) {
    for (const Expr part : atom->args) learn(as_condition(part));
    return;
  }
  condition = as_condition(atom->expr);
  const bool is_solved = can_sweep(atom->expr) && learn_about_one_symbol(condition);
  if (atom->op == Opcode::kNonNegative) learn_non_negative(atom->args[0]);
  if (atom->op == Opcode::kZero) learn_zero(atom->args[0]);
  if (atom->op == Opcode::kNonZero) {
    if (is_non_negative(atom->args[0])) learn_non_negative(atom->args[0] - 1);
  }
  if (!is_solved) {
    known_->replacements[atom] = 1;
    if (const Atom* opposite = as_atom((!condition).value())) known_->replacements[opposite] = 0;
  }
  const bool is_clause = atom->op == Opcode::kOr && !can_sweep(atom->expr);
  forget(memo_, is_clause ? std::nullopt : std::optional(atom->summary.last_symbol));
  // The clauses that are kept hold no block, and only an inequality carries news to other symbols.
  if (holds_block(atom)) return;
  const auto is_near = [&](const Atom* clause) {
    return clause->summary.first_symbol <= atom->summary.last_symbol &&
           atom->summary.first_symbol <= clause->summary.last_symbol;
  };
  if (known_->has_inequalities || std::ranges::any_of(known_->clauses, is_near)) revisit_clauses();
  if (!is_clause) return;
  if (known_->clauses.size() == kMaxClauses) known_->clauses.erase(known_->clauses.begin());
  known_->clauses.push_back(atom);
}

void Facts::revisit_clauses() {
  for (std::size_t i = 0; i < known_->clauses.size(); ++i) {
    const Atom* clause = known_->clauses[i];
    std::vector<Expr> alternatives = clause->args;
    for (Expr& alternative : alternatives) alternative = simplify(alternative);
    if (alternatives == clause->args) continue;
    known_->clauses.erase(known_->clauses.begin() + static_cast<std::ptrdiff_t>(i));
    // A check on data must not be used to narrow the input sizes.
    const Condition rest = any_of(alternatives);
    if (origin_of(rest.value()) == clause->summary.origin) learn(rest);
    return revisit_clauses();
  }
}

// Says whether the symbol's domain now holds all that the condition says.
bool Facts::learn_about_one_symbol(Condition condition) {
  SizeSet narrowed = narrow(domain_of(condition.value()), condition, kSweepBudget);
  // An empty domain would prove anything; whoever learns a contradiction gets no more from it.
  if (narrowed.empty()) return false;
  const bool is_exact = narrowed.exact_up_to == kInt64Max;
  known_->domains[summary_of(condition.value()).first_symbol] = std::move(narrowed);
  return is_exact;
}

void Facts::learn_non_negative(Expr e) {
  if (e.is_constant() || offset_of(e) == kInt64Min) return;
  const auto tighten = [&](Expr sum, Interval range) {
    const Interval* before = known_->find(&Knowledge::bounds, sum_of(sum));
    known_->bounds[sum_of(sum)] = before != nullptr ? intersect(*before, range) : range;
  };
  tighten(e, {-offset_of(e), kInt64Max});
  tighten(-without_offset(e), {kInt64Min, offset_of(e)});

  // min(a, b) >= k bounds both a and b, and so does max(a, b) <= k.
  for (const Term& term : terms_of(e)) {
    const Atom* atom = term.atom();
    if (atom == nullptr || atom->op != (term.coefficient > 0 ? Opcode::kMin : Opcode::kMax))
      continue;
    if (summary_of(e).size > 32) break;
    for (const Expr arg : atom->args) {
      const Expr part = e - term_expr(term) + arg * term.coefficient;
      if (origin_of(part) == origin_of(e)) learn(ge(part, 0));
    }
    break;
  }
  if (can_sweep(e)) return;
  for (const Term& term : terms_of(e)) {
    // A check on data must not be used to narrow the input sizes.
    if (origin_of(term_expr(term)) != origin_of(e)) continue;
    const std::vector<Expr>* before = known_->find(&Knowledge::inequalities, term.monomial);
    std::vector<Expr> list = before != nullptr ? *before : std::vector<Expr>();
    if (list.size() == kInequalitiesPerMonomial) list.erase(list.begin());
    list.push_back(e);
    known_->inequalities[term.monomial] = std::move(list);
    known_->has_inequalities = true;
  }
}

void Facts::learn_zero(Expr e) {
  if (can_sweep(e)) return;
  // Solve for the least certain, largest and latest atom, so that what remains is simplest.
  const Term* solved = nullptr;
  for (const Term& term : terms_of(e)) {
    const Atom* atom = term.atom();
    if (atom == nullptr || std::abs(term.coefficient) != 1) continue;
    if (atom->summary.origin != origin_of(e) || occurs_in(atom, e - term_expr(term))) continue;
    if (solved == nullptr || is_simpler(solved->atom()->expr, atom->expr)) solved = &term;
  }
  // Prefer total = past + seq to seq = total - past, whichever was declared first.
  for (const Term& term : terms_of(e)) {
    const auto same_sign = [&](const Term& t) { return t.coefficient * term.coefficient > 0; };
    const Atom* atom = term.atom();
    if (solved != nullptr && solved->atom()->op == Opcode::kSymbol && terms_of(e).size() > 2 &&
        atom != nullptr && std::abs(term.coefficient) == 1 &&
        atom->summary.origin == origin_of(e) &&
        std::ranges::count_if(terms_of(e), same_sign) == 1 &&
        !occurs_in(atom, e - term_expr(term))) {
      solved = &term;
    }
  }
  if (solved != nullptr) {
    replace(solved->atom(), (term_expr(*solved) - e) * solved->coefficient);
  } else {
    learn_non_negative(e);
    learn_non_negative(-e);
  }
}

void Facts::replace(const Atom* atom, Expr value) {
  const Interval range = range_of(atom);
  known_->replacements[atom] = value;
  forget(memo_, atom->summary.last_symbol);
  if (atom->summary.origin != Origin::kInput) return;
  if (range.has_lo()) learn(ge(value, range.lo));
  if (range.has_hi()) learn(le(value, range.hi));
}

std::optional<std::int64_t> Facts::find_example(Condition condition) {
  const Expr e = condition.value();
  if (!can_sweep(e)) return std::nullopt;
  const auto holds = [](const Piece& piece, std::int64_t) { return piece.value == 1; };
  const Sweep swept = sweep(e, domain_of(e), kSweepBudget, holds);
  if (swept.pieces.empty() || swept.pieces.back().value != 1) return std::nullopt;
  return swept.pieces.back().sizes.first;
}

}  // namespace shapewright::symbolic
