#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ops/bounds.h"
#include "ops/padding/term.h"
#include "ops/value.h"
#include "shapewright/expr.h"

// How a value in the padded run relates to the same value in the true run. Formulas are in the true
// sizes; Runs::padded() gives the others.

namespace shapewright::padding {

/// Where and why the two runs came apart.
struct Cause {
  enum class Kind : std::uint8_t {
    kLeak,
    kUnknown,
    kSize,        ///< Computed from a padded size, which is harmless until it is used as data.
    kMoved,       ///< A leak that puts elements in other places along an axis.
    kStray,       ///< The same, or if the axis is gone, one that picks other elements.
    kRenumbered,  ///< Positions in an axis that has moved. They suit that axis and its sizes alone.
  };
  Kind kind = Kind::kLeak;
  std::string node;
  std::string reason;
  /// Of those three: the size of that axis.
  Expr along;
  /// Of kUnknown: only the values are in doubt, and not where they lie.
  bool keeps_places = false;

  bool moves() const { return kind >= Kind::kMoved; }
};
using CausePtr = std::shared_ptr<const Cause>;

/// One of the axes that Reshape has merged into an axis; most axes have one.
struct Factor {
  Expr size;
  /// How many leading positions match the true run. It may be negative, which is as good as 0.
  Expr exact;
  /// The padded run may have positions beyond `size`: the tail.
  bool grows = false;
  /// In each run, every position holds the same.
  bool is_flat = false;
  /// Why `exact` falls short.
  CausePtr cause;
  /// Why it is not the first of its axis.
  CausePtr merge;

  bool is_full() const { return exact == size; }
  bool is_plain() const { return is_full() && !grows; }
};
/// Outermost first. No factor but the first is plain.
using Axis = std::vector<Factor>;

bool is_full(const Axis& axis);
bool is_plain(const Axis& axis);
Expr size_of(const Axis& axis);

/// Some positions along an axis, by which of its growing factors are in their tails.
struct Zone {
  /// A bit for each growing factor: whether it matters, and if so whether it is in its tail.
  std::uint8_t fixed = 0;
  std::uint8_t in_tail = 0;
  bool needs_a_tail = false;

  bool is_valid() const { return fixed == UINT8_MAX && in_tail == 0; }
};
inline constexpr Zone kAnywhere{};
inline constexpr Zone kValid{UINT8_MAX};
inline constexpr Zone kTail{0, 0, true};
/// One for each axis.
using Zones = std::vector<Zone>;

bool are_valid(const Zones& zones);

/// A tensor whose elements are one number where a ramp is positive, and another elsewhere.
struct Split {
  Ramp ramp;
  Bounds above;
  Bounds rest;
};

struct State;
using StatePtr = std::shared_ptr<const State>;

/// One position of the last axis of an index tensor.
struct Column {
  StatePtr state;
  std::optional<Ramp> ramp;
};

/// That of a sequence describes all its items; the sizes of their plain axes then mean nothing.
struct State {
  /// The bounds double with each growing factor.
  static constexpr std::size_t kMostGrowing = 7;

  /// If set, nothing is known to match.
  CausePtr lost;
  /// False for a value that is the same in both runs and of which no more is known.
  bool has_axes = true;
  std::vector<Axis> axes;
  /// Of the padded run, by which growing factors are in their tails: the first is the lowest bit.
  std::vector<Bounds> bounds;

  std::optional<Split> split;
  /// Set by a Concat of single columns.
  std::vector<Column> columns;
  /// Only of a tensor. See contents.h for one that may have none.
  TermPtr term;
  /// Set by IsNaN.
  StatePtr nan_test_of;
  /// The inputs whose fills give the tail its bounds: see masked_rows.h.
  std::uint64_t fills_read = 0;
  /// Weights that were not read, and whose values may have been added to it.
  std::vector<const Constant*> unread;

  // These two are only for following the layout.
  /// The values may not be those of the true run.
  bool differs = false;
  /// Why it is made of other elements than the true run's.
  CausePtr stray;

  /// The two runs have the same shape and contents.
  bool is_identical() const;
  bool is_full() const;
  /// Every element of both runs is one number.
  bool is_uniform() const;
  Shape shape() const;

  /// Empty if no element lies there.
  std::optional<Bounds> find(const Zones& zones) const;
  Bounds at(const Zones& zones) const { return find(zones).value_or(Bounds::anything()); }
  Bounds everywhere() const;
};

/// Throws Stop if too many factors grow.
State tabulate(std::vector<Axis> axes, const std::function<Bounds(const Zones&)>& bounds_in);

/// Ends a rule. A cause without a node is the current node's, and its reason continues "<Op>
/// <name>".
struct Stop : std::exception {
  explicit Stop(CausePtr why) : cause(std::move(why)) {}
  CausePtr cause;
};

[[noreturn]] void leak(std::string reason);
[[noreturn]] void displace(std::string_view reason, Expr along,
                           Cause::Kind kind = Cause::Kind::kMoved);
[[noreturn]] void give_up(std::string reason);
/// The same, of a node that leaves every element in its place.
[[noreturn]] void doubt_values(std::string reason);

}  // namespace shapewright::padding
