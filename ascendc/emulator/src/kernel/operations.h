#pragma once

#include <cstdint>
#include <string_view>

#include "kernel/numbers.h"

namespace shapewright::emulator::kernel {

/// Replaces each of `count` numbers at `target` by a function of itself, `a` and `b`.
template <class Number>
using Loop = void (*)(Number* target, const Number* a, const Number* b, int count);

/// An element-wise call.
struct Operation {
  enum Trait : std::uint8_t {
    kNone = 0,
    /// Reads its destination too.
    kUpdates = 1,
    /// Its second source may be the destination, with a repeat stride of 0.
    kAccumulates = 2,
    /// Each byte of the result rests on the same byte of the sources alone.
    kBitwise = 4,
    /// Its cost is not published.
    kGuessed = 8,
  };

  std::string_view name;
  Types on_910b, on_310p;
  /// For a repeat of a 16-bit type, and of a wider one.
  std::uint8_t narrow_cycles, wide_cycles;
  /// Either may be null. With no `on_reals`, floats are handled as bits.
  Loop<float> on_reals;
  Loop<std::int64_t> on_integers;
  int traits = kNone;
};

/// Throws std::logic_error for a name that the headers do not use.
const Operation& operation_named(std::string_view name);

}  // namespace shapewright::emulator::kernel
