#pragma once

#include <cstddef>
#include <vector>

#include "ops/padding/roles.h"

// The roles of axes that are summed or compared along, where the right tail is harmless.

namespace shapewright::padding {

enum class Reduction : std::uint8_t {
  kSum,
  kNorm,  ///< Sums a function that is 0 at 0.
  kLogSum,
  kProduct,
  // From here on, a mask may hide the padding.
  kMax,
  kMin,
  kArgMax,  ///< The first of equal elements.
  kArgMin,
  kLogSumExp,
  kMean,
};

/// Drops the marked axes.
State reduce(Context& pad, const State& x, const std::vector<bool>& is_reduced, Reduction what);
/// The term of that result, if it may be a length or a position.
TermPtr reduced_term(const State& x, const std::vector<bool>& is_reduced, Reduction what);
/// Puts the dropped axes back, with one position each, if that gives `rank`.
State with_unit_axes(State x, const std::vector<bool>& is_reduced, std::size_t rank);
/// Multiplies the operands and sums over `inner`, whose axes follow those of `shape` in the roles.
State contract(Context& pad, const Shape& shape, const Shape& inner, std::vector<Operand> operands);
/// Of matrices, or stacks of them, as MatMul multiplies.
State multiply(Context& pad, const Shape& shape, const State& a, const State& b);
/// Scores below `floor` may all count as equal.
State softmax(Context& pad, const State& x, const std::vector<bool>& is_reduced,
              double floor = -kInfinity);

/// Whether a mask has pushed these scores so far down that their exponential vanishes, if the
/// scores themselves are small. It records that assumption.
bool is_sunk(Context& pad, const Bounds& scores, double against = 0);

}  // namespace shapewright::padding
