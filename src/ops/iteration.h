#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "ops/op_context.h"

// The effect of a body that runs a symbolic number of times.

namespace shapewright {

/// The code of the warning that some requirements could not be stated.
inline constexpr std::string_view kIncompleteSizes = "incomplete-legal-sizes";

/// The symbols made from now on. Inside a loop they mean something else in each trip.
class LocalSymbols {
 public:
  explicit LocalSymbols(OpContext& op);
  bool occur_in(Expr e) const;
  /// Marks the item dims that rest on them as differing between items.
  Sequence forget(Sequence summary) const;

 private:
  std::int64_t first_;
};

/// What one run of a body gives.
struct Trip {
  std::vector<Value> state;
  /// One row of each scan output.
  std::vector<Value> rows;
  /// Whether another trip follows; empty if that is not known.
  std::optional<Condition> goes_on = Condition(true);
  bool goes_on_by_data = true;
};

/// Requires that two trips give a scan output the same shape.
void require_same_row(OpContext& op, const Value& before, const Value& now);

using Body = std::function<Trip(std::vector<Value> state, Expr index)>;

struct Iterated {
  Expr trips;
  /// The state after all trips, and the shape that the rows share.
  Trip last;
};

/// Runs the trips one by one. Empty, and without effect on the ledger, unless they end within
/// `most` and their number depends on nothing.
std::optional<Iterated> unroll(OpContext& op, const std::vector<Value>& initial,
                               std::optional<Expr> limit, std::int64_t most, const Body& body);

/// Runs `body` on ever more general states until one describes every trip. A size that grows by the
/// same amount each time comes out as start + trips * step; any other that changes is
/// data-dependent or unknown. The requirements are those of every trip, or else there is a warning.
/// With numbers for sizes, it unrolls what it cannot describe.
Iterated iterate(OpContext& op, const std::vector<Value>& initial, Condition starts,
                 std::optional<Expr> limit, const Body& body);

}  // namespace shapewright
