#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "ops/op_context.h"
#include "ops/padding/runs.h"
#include "ops/padding/state.h"

namespace shapewright::padding {

inline constexpr std::string_view kStaysFinite =
    "the weights are finite, nothing overflows, and the unpadded run gives no NaN";
/// A heavier term is no mask's or index's, and would cost too much on each request.
inline constexpr double kHeaviestTerm = 500;

/// One node, as its axis roles see it, after its shape rule has run. An input that the rule neither
/// reads nor declares to be sizes must be the same in both runs.
class Context {
 public:
  Context(Runs& both, OpContext& node);

  Runs& runs;
  OpContext& op;
  /// Set by a rule whose output tells by its axes where the stray inputs went.
  bool has_placed_strays = false;
  /// Those of all its sources, and then of its outputs. A rule that knows better changes them.
  std::uint64_t fills_read = 0;
  std::vector<const Constant*> unread;

  /// Throws Stop if nothing of it is known to match.
  const State& input(std::size_t i) { return *shared_input(i); }
  StatePtr shared_input(std::size_t i);
  /// The bounds of an optional input that must be the same in both runs.
  Bounds parameter(std::size_t i, double fallback);
  /// Says that these inputs reach the outputs only through formulas that the rule looks at.
  void as_sizes(std::initializer_list<std::size_t> inputs);
  /// Says that the rule has what it needs of an input from elsewhere.
  void skip(std::size_t i) { is_read_.at(i) = true; }
  /// Throws Stop unless the inputs that were not read are the same in both runs.
  void check_other_inputs();

  /// Throws Stop if the rank is unknown.
  const Shape& shape(std::size_t output);
  /// Takes a state with as many axes as the output, or a sequence's.
  void set(std::size_t output, State state);
  /// For one of several outputs that do not stand or fall together.
  void attempt(std::size_t output, const std::function<State()>& rule);
  const std::vector<StatePtr>& outputs() const { return outputs_; }

  /// Whether two dims are equal in each run.
  bool equal(Expr a, Expr b);
  /// A cause at this node. `reason` continues "<Op> <name>".
  CausePtr here(std::string_view reason, Cause::Kind kind = Cause::Kind::kLeak) const;
  /// Gives a cause without a node this one.
  CausePtr placed(const CausePtr& cause) const;
  void assume(std::string_view text) { runs.assume(std::string(text)); }

 private:
  void require_identical(std::size_t i);

  std::vector<bool> is_read_;
  std::vector<StatePtr> outputs_;
};

/// Weights that are not read are taken to be finite.
Bounds bounds_of(const Constant& constant);
/// The value's state, made on first use if it is a constant.
const StatePtr& state_of(Value& value);
/// The same in both runs.
State identical(const Value& value, Bounds bounds = {});
/// The same along every axis, in both runs.
State flat(Runs& runs, const Shape& shape, const Bounds& bounds);
State lost(CausePtr cause);

}  // namespace shapewright::padding
