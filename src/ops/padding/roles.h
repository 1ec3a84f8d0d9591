#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "ops/padding/context.h"

// The roles from which most rules are made: each axis of an input is either kept, so that a
// position along it reaches only the same position of an output axis, or read as a whole.

namespace shapewright::padding {

/// The role of an axis that every output element may depend on, and on its length too.
inline constexpr int kWhole = -1;
/// The role of an axis that the caller deals with.
inline constexpr int kOwn = -2;

struct Operand {
  const State* state = nullptr;
  /// For each axis: the output axis that it is kept as, kWhole or kOwn.
  std::vector<int> roles;

  /// Where it is read for these zones of the output. Only after align().
  Zones zones_for(const Zones& output) const;
  Bounds at(const Zones& output) const { return state->at(zones_for(output)); }
};

/// Keeps every axis, lined up at the right of an output of this rank as in broadcasting.
Operand kept(const State& state, std::size_t rank);
/// The same, with axes from `first` up to `last` read as a whole.
Operand kept_except(const State& state, std::size_t first, std::size_t last = SIZE_MAX);

/// Throws Stop unless no position of the axis differs between the runs, tails aside.
void require_full(const Axis& axis);
/// Throws Stop unless its valid positions come first.
const Factor& only_factor(const Axis& axis);
/// The same, for a node that gives positions along it.
void require_same_numbers(const Axis& axis);

/// What an output axis is that no operand keeps.
enum class Fresh : std::uint8_t {
  kComputed,  ///< New, as a product's columns are. It must not grow.
  kRepeated,  ///< Copies.
};

/// The axes of an output of this shape. Axes of operands that are stretched become kOwn.
std::vector<Axis> align(Context& pad, const Shape& shape, std::span<Operand> operands, Fresh fresh);

using BoundsRule = std::function<Bounds(std::span<const Bounds>)>;
/// Finite if all of them are.
Bounds mix(std::span<const Bounds> operands);
/// One of them.
Bounds any_of(std::span<const Bounds> operands);

/// align(), with bounds from those of the operands.
State combine(Context& pad, const Shape& shape, std::vector<Operand> operands,
              const BoundsRule& rule = mix, Fresh fresh = Fresh::kComputed);

/// Copies of one operand.
State repeated(Context& pad, const Shape& shape, const Operand& x);

/// For an operator that treats the positions along a kept axis differently, as by their number.
State varying(State state);

/// Follows roles such as "b~, b_ -> b~": a term for each input and output, and in it a letter for
/// each axis. An axis is kept as the output axis with its letter, and read as a whole if there is
/// none or it is `_`. `*` stands for any number of axes that are kept, and `~` for any number of
/// `_`. An input without a term must not be padded.
void follow_letters(Context& pad, std::string_view letters);

/// The roles of an operator whose output is random.
void by_chance(Context& pad);

}  // namespace shapewright::padding
