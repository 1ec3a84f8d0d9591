#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ops/padding/state.h"
#include "symbolic/algebra.h"
#include "symbolic/facts.h"

namespace shapewright::padding {

/// The sizes of the true run and the padded run, and what the comparison of the two relies on.
class Runs {
 public:
  /// `padded` has the padded size of each padded symbol, by its index; `facts` knows both.
  Runs(std::map<std::int32_t, Expr> padded, symbolic::Facts facts);

  /// The formula's value in the padded run. Only for one that is_followed().
  Expr padded(Expr e);
  /// Whether each of its symbols is an input size, or known to be the same in both runs.
  bool is_followed(Expr e) const;
  bool is_same(Expr e);
  bool is_same(const Ramp& ramp);
  /// Declares that a data-dependent symbol is the same in both runs.
  void trust(std::int32_t symbol) { trusted_.insert(symbol); }

  symbolic::Facts& facts() { return facts_; }
  bool proves(Condition condition) { return condition.is_true() || facts_.proves(condition); }
  bool proves_in_both(Condition condition);

  /// A factor that is exact throughout. Throws Stop if padding may shrink it.
  Factor factor(Expr size);
  /// Lowers the factor's exact prefix to `exact`, if that may be less.
  void limit(Factor& factor, Expr exact, const CausePtr& cause);

  void assume(const std::string& text);
  const std::vector<std::string>& assumptions() const { return assumptions_; }

  /// Set if the padded run is expected to fail, so that no output can be trusted.
  CausePtr failure;

  /// Which rows that the request masks may differ: see masked_rows.h.
  enum class Spared : std::uint8_t { kAll, kLast, kNone };
  struct Guarded {
    program::Guard guard;
    /// Empty, or what it becomes under kLast and kNone.
    std::vector<program::Guard> stricter;
  };
  struct SparingMask {
    Expr keys;
    /// A bit for each input that it reads.
    std::uint64_t inputs = 0;
    program::Guard is_masked;
  };
  std::vector<Guarded> guards;
  std::vector<SparingMask> sparing_masks;
  Spared spared = Spared::kAll;
  /// Whether weights have an element as large as a mask's. Those that are absent have none.
  std::function<bool(const Constant&)> holds_mask;
  /// Of each input, if it is padded.
  std::vector<std::optional<double>> fills;
  /// Whether a comparison of positions with lengths is taken to close the padding.
  bool reads_lengths = true;
  /// See layout.h.
  bool follows_layout = false;

 private:
  bool never_falls(Expr e);
  bool never_falls(const symbolic::Atom* atom);

  symbolic::Substitution pad_;
  symbolic::Facts facts_;
  std::unordered_set<std::int32_t> trusted_;
  std::unordered_map<Expr, Expr, symbolic::ExprHash> padded_;
  std::unordered_map<Expr, bool, symbolic::ExprHash> never_falls_;
  std::vector<std::string> assumptions_;
};

}  // namespace shapewright::padding
