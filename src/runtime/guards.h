#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "program/guard.h"
#include "shapewright/session.h"

namespace shapewright::runtime {

/// A guard that the values of a request with these dims must pass.
struct OpenGuard {
  const program::Guard* guard = nullptr;
  std::vector<std::int64_t> registers;
};

/// Those that matter when `sizes` are padded to `gear`, and that the sizes alone do not satisfy.
/// Ties are left to broken_tie().
std::vector<OpenGuard> open_guards(const Plan& plan, const Sizes& sizes, const Sizes& gear);
const program::Guard* broken_tie(const Plan& plan, const Sizes& sizes);

/// `inputs` are in the plan's order. It allocates nothing once the checker is warm.
bool passes(const OpenGuard& open, std::span<const Input* const> inputs,
            program::GuardChecker& checker);

/// Why a request that fails it is refused, and what to do.
std::string complaint(const Plan& plan, const program::Guard& guard);

}  // namespace shapewright::runtime
