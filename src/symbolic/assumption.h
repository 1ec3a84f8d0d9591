#pragma once

#include <algorithm>
#include <cstdint>

#include "symbolic/algebra.h"

namespace shapewright::symbolic {

/// Whether a limit leaves room for ordinary sizes: it holds with each of its symbols at `size`, or
/// at 65,536 if it has just one. A tighter one is not worth assuming for a shorter formula.
inline bool is_generous(Condition limit, std::int64_t size) {
  const Expr holds = limit.value();
  if (holds.is_constant()) return limit.is_true();
  if (summary_of(holds).has_one_symbol()) size = std::int64_t{1} << 16;
  return substitute(holds, [&](std::int32_t index) -> std::optional<Expr> {
           const Interval range = sum_of(holds)->scope->symbol_at(index).range;
           return std::clamp(size, range.lo, range.hi);
         }) == 1;
}

}  // namespace shapewright::symbolic
