#pragma once

#include <cstdint>
#include <vector>

#include "graph/graph.h"
#include "shapewright/expr.h"

// What an operator's row says beyond shapes and padding. Code outside ops/ asks this, and lists no
// operators by name.

namespace shapewright {

using Traits = std::uint32_t;

namespace trait {
inline constexpr Traits kNone = 0;
/// Its first output is its first input's bytes.
inline constexpr Traits kView = 1U << 0U;
/// It only moves, picks or repeats the values of its data inputs.
inline constexpr Traits kMoves = 1U << 1U;
/// It gives its first input's values in another dtype.
inline constexpr Traits kConverts = 1U << 2U;
/// Each element of its result comes from the elements at the same place, and has their dtype.
inline constexpr Traits kElementwise = 1U << 3U;
/// It reads its input's shape and none of its elements.
inline constexpr Traits kReadsShape = 1U << 4U;
/// Its values stand in an attribute.
inline constexpr Traits kLiteral = 1U << 5U;
inline constexpr Traits kRandom = 1U << 6U;
/// It is random if its bool input, the training mode, is true.
inline constexpr Traits kRandomInTraining = 1U << 7U;
/// It makes, changes or opens a sequence or an optional.
inline constexpr Traits kContainer = 1U << 8U;
/// Only its first input is data. Any others are indices, sizes, axes or a dtype.
inline constexpr Traits kOneDataInput = 1U << 9U;
/// Its second input holds positions in its first.
inline constexpr Traits kTakesPositions = 1U << 10U;
/// It gives positions, whose dtype does not follow that of its data.
inline constexpr Traits kGivesPositions = 1U << 11U;
/// It computes on integers, and gives the same in any dtype that holds its data and its result.
inline constexpr Traits kAnyWidth = 1U << 12U;
/// Its result is a product of its inputs, or of their negatives.
inline constexpr Traits kScales = 1U << 13U;
/// It only compares, so an operand beyond all others may as well be infinite.
inline constexpr Traits kCompares = 1U << 14U;
/// A tiny scalar operand is there to guard a division, a root or a logarithm.
inline constexpr Traits kTakesEpsilon = 1U << 15U;
}  // namespace trait

struct Bounds;
class CostContext;
struct RangeContext;

/// A sum of products, left unmultiplied so that nothing overflows.
using Products = std::vector<std::vector<Expr>>;
/// The operations of a node. The common rules are in ops/cost.h.
using CostRule = Products (*)(CostContext&);
/// What the elements of an output can be. The rules are in ops/ranges.h.
using RangeRule = Bounds (*)(const RangeContext&);

struct Nature {
  // A constructor, so that no part can be left out.
  constexpr Nature(Traits its_traits, CostRule its_cost, RangeRule its_range)
      : traits(its_traits), cost(its_cost), range(its_range) {}

  /// Whether it has any of these.
  constexpr bool has(Traits some) const { return (traits & some) != 0; }
  /// The same with more traits.
  constexpr Nature operator|(Traits more) const { return {traits | more, cost, range}; }
  friend bool operator==(const Nature&, const Nature&) = default;

  Traits traits;
  CostRule cost;
  RangeRule range;
};

/// That of the node's built-in operator, at any opset. Any other operator has no traits and no
/// known range, and costs what a built-in one of its name does, or else one operation an element.
Nature nature_of(const Node& node);

}  // namespace shapewright
