#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "ops/value.h"
#include "program/guard.h"

// An element of a tensor in the true run, as a formula in its position, the sizes and the elements
// of the request. Guards are made of these. Null stands for "no formula", and spreads.

namespace shapewright::padding {

struct Term;
using TermPtr = std::shared_ptr<const Term>;
using TermOp = program::GuardStep::Op;

struct Term {
  /// Positions below this are the axes of the tensor; folds take the others.
  static constexpr std::size_t kMostAxes = program::kMostPositions / 2;

  TermOp op = TermOp::kNumber;
  std::uint32_t slot = 0;
  program::Limits limits;
  Expr size;
  std::vector<TermPtr> args;

  /// A bit for each position that it reads and does not fold itself.
  std::uint32_t positions = 0;
  /// How many of the positions for folds it takes.
  std::uint32_t folds = 0;
  /// Its parts, counted each time that they are used.
  double weight = 1;
  bool has_loads = false;
  /// It leaves out scores, which are taken to be small beside a mask.
  bool is_rough = false;

  bool reads(std::size_t axis) const { return axis < kMostAxes && (positions >> axis & 1U) != 0; }
};

namespace term {

TermPtr number(double value);
TermPtr between(double lo, double hi);
/// Scores of which nothing is known.
TermPtr scores();
TermPtr size(Expr formula);
TermPtr position(std::size_t axis);
TermPtr input(std::size_t index, std::size_t rank);
TermPtr ramp(const Ramp& ramp);

TermPtr make(TermOp op, std::vector<TermPtr> args);
TermPtr stored(DType dtype, TermPtr value);
TermPtr less(TermPtr a, TermPtr b);
TermPtr choice(TermPtr test, TermPtr if_true, TermPtr if_false);
/// These three take truth.
TermPtr negated(TermPtr test);
TermPtr both(TermPtr a, TermPtr b);
TermPtr one_of(TermPtr a, TermPtr b);

/// The sum, greatest or least of `body` over the first `count` positions of an axis.
TermPtr fold(TermOp op, std::size_t axis, TermPtr count, const TermPtr& body);
/// Whether a test holds somewhere along an axis, and throughout a tensor.
TermPtr somewhere(std::size_t axis, Expr count, const TermPtr& test);
TermPtr everywhere(const Shape& shape, TermPtr test);

/// `value` with the parts replaced for which `replacement` gives something.
TermPtr replaced(const TermPtr& value,
                 const std::function<std::optional<TermPtr>(const Term&)>& replacement);
/// `value` at a position for each of its axes, and at another position along one.
TermPtr at(const TermPtr& value, std::span<const TermPtr> positions);
TermPtr at(const TermPtr& value, std::size_t axis, const TermPtr& position);
/// Of the same elements in the same order, in another shape.
TermPtr reshaped(const TermPtr& value, const Shape& from, const Shape& to,
                 const std::function<bool(Expr, Expr)>& are_equal);

/// The code and the steps of a guard, with the scope's symbols as the sizes that it takes.
program::Guard compiled(const TermPtr& test, Expr along);

}  // namespace term
}  // namespace shapewright::padding
