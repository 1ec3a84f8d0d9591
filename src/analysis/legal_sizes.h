#pragma once

#include <span>
#include <vector>

#include "analysis/inputs.h"
#include "shapewright/infer.h"

namespace shapewright {

/// The instructions that solving one condition may run. Only those with floats or products, which
/// are tried size by size, come near it.
inline constexpr std::int64_t kSolveBudget = 400'000;

inline symbolic::Interval interval_of(const Range& range) {
  return {range.min, range.max.value_or(kInt64Max)};
}

inline bool is_requirement(const Constraint& constraint) {
  return constraint.kind == ConstraintKind::kRequirement;
}

/// Solves the requirements on each single symbol, and lists those that relate several.
std::vector<LegalSizes> solve_legal_sizes(const Inputs& inputs,
                                          std::span<const Constraint> constraints);

/// Warns of ranges that the user gave and that reach beyond the legal sizes.
void check_ranges(const Inputs& inputs, std::span<const LegalSizes> legal,
                  std::vector<Diagnostic>& diagnostics);

/// Rewrites the `illegal-size` errors of a pass at the given sizes as one, which says which of the
/// sizes are at fault and which legal sizes are nearest. `constraints` are those for all sizes.
void explain_illegal_sizes(const Inputs& inputs, std::span<const Constraint> constraints,
                           std::vector<Diagnostic>& diagnostics);

}  // namespace shapewright
