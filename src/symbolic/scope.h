#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "program/instruction.h"
#include "shapewright/expr.h"
#include "symbolic/interval.h"

// The normal form: an Expr is an offset plus a Sum of Terms, a Term is a coefficient times a
// Monomial, and a Monomial is a product of Atoms. Each is stored once in its Scope, so equal
// structure means equal address. Nothing here depends on what has been learned about the sizes.

namespace shapewright {

struct ExprAccess {
  static const symbolic::Sum* sum(Expr e) { return e.sum_; }
  static std::int64_t offset(Expr e) { return e.offset_; }
  static Expr make(const symbolic::Sum* sum, std::int64_t offset) {
    Expr e(offset);
    e.sum_ = sum;
    return e;
  }
  static Condition condition(Expr value) {
    Condition c;
    c.value_ = value;
    return c;
  }
};

namespace symbolic {

using program::Opcode;
class Scope;

enum class Origin : std::uint8_t {
  kInput,    // a size that the user chooses
  kData,     // fixed by the values in some tensor
  kUnknown,  // lost behind something that could not be inferred
};

/// What a formula is made of, gathered as it is built so that no question needs a walk.
struct Summary {
  std::uint64_t hash = 0;
  std::int32_t first_symbol = INT32_MAX;
  std::int32_t last_symbol = -1;
  /// The least certain origin among its symbols.
  Origin origin = Origin::kInput;
  /// As a tree in which defined symbols are leaves, and as one in which they are spelled out.
  std::uint32_t size = 0;
  std::uint32_t depth = 0;
  std::uint32_t full_size = 0;
  std::uint32_t full_depth = 0;

  bool has_one_symbol() const { return first_symbol == last_symbol; }
};

struct Symbol {
  std::string name;
  Origin origin = Origin::kInput;
  Interval range{1, kInt64Max};
  std::optional<Expr> bound;
  /// The node that made it, and for an unknown one, why.
  std::string node;
  std::string reason;
  Expr expr;
};

struct Monomial;

/// A symbol (kSymbol), a defined symbol (kCopy), or an operation that sums cannot express.
struct Atom {
  Opcode op = Opcode::kSymbol;
  std::vector<Expr> args;
  Summary summary;
  /// Greater than the ids of the atoms inside it.
  std::uint32_t id = 0;
  /// Over the symbols' declared ranges.
  Interval range;
  const Monomial* monomial = nullptr;
  Expr expr;
};

struct Monomial {
  std::vector<const Atom*> atoms;
  std::uint64_t hash = 0;
};

struct Term {
  std::int64_t coefficient = 0;
  const Monomial* monomial = nullptr;

  /// The atom, if the monomial is a single one.
  const Atom* atom() const { return monomial->atoms.size() == 1 ? monomial->atoms[0] : nullptr; }
  friend bool operator==(const Term&, const Term&) = default;
};

struct Sum {
  Scope* scope = nullptr;
  /// Leading term first.
  std::vector<Term> terms;
  Summary summary;
};

/// Owns the symbols and formulas of one analysis.
class Scope {
 public:
  Scope() = default;
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  /// Adds a symbol, with a suffix on its name if that is taken.
  Expr add_symbol(Symbol symbol);
  Expr symbol(std::string name, Interval range = {1, kInt64Max});
  const std::deque<Symbol>& symbols() const { return symbols_; }
  const Symbol& symbol_at(std::int32_t index) const {
    return symbols_[static_cast<std::size_t>(index)];
  }

  /// These take their arguments as they are: sorted, merged and simplified by the caller.
  const Atom* intern_atom(Opcode op, std::vector<Expr> args);
  const Monomial* intern_monomial(std::span<const Atom* const> atoms);
  const Sum* intern_sum(std::span<const Term> terms);

 private:
  const Atom* finish_atom(Atom atom);

  std::deque<Symbol> symbols_;
  std::unordered_map<std::string, int> name_uses_;
  std::deque<Atom> atoms_;
  std::deque<Monomial> monomials_;
  std::deque<Sum> sums_;
  std::unordered_multimap<std::uint64_t, const Atom*> atom_index_;
  std::unordered_multimap<std::uint64_t, const Monomial*> monomial_index_;
  std::unordered_multimap<std::uint64_t, const Sum*> sum_index_;
};

inline const Sum* sum_of(Expr e) { return ExprAccess::sum(e); }
inline std::int64_t offset_of(Expr e) { return ExprAccess::offset(e); }
inline Expr without_offset(Expr e) { return ExprAccess::make(sum_of(e), 0); }
inline std::span<const Term> terms_of(Expr e) {
  return e.is_constant() ? std::span<const Term>() : sum_of(e)->terms;
}
const Summary& summary_of(Expr e);
inline Origin origin_of(Expr e) { return summary_of(e).origin; }

/// The atom, if the formula is exactly one.
const Atom* as_atom(Expr e);
const Atom* as_atom(Expr e, Opcode op);
/// The divisor of a division by a number.
std::optional<std::int64_t> constant_divisor(const Atom* atom);

/// Whether the operand in this position of the operation is a real.
bool takes_real(Opcode op);
/// The interval of a formula over the declared ranges; `real` says how to read a constant.
Interval declared_range(Expr e, bool real = false);

/// Orders that depend on structure alone, so that output is repeatable.
bool comes_before(const Atom* a, const Atom* b);
bool comes_before(const Monomial* a, const Monomial* b);
bool comes_before(Expr a, Expr b);
/// Whether `a` is the one to show, of two equal formulas.
bool is_simpler(Expr a, Expr b);

/// Every atom in the formulas, each after those inside it. Atoms in `skip` are not entered.
std::vector<const Atom*> atoms_in(std::span<const Expr> roots,
                                  const std::function<bool(const Atom*)>& skip = {});
/// The indices of the formula's symbols, ascending.
std::vector<std::int32_t> symbols_in(Expr e);

struct ExprHash {
  std::size_t operator()(Expr e) const;
};

}  // namespace symbolic
}  // namespace shapewright
