#pragma once

#include <span>
#include <string>
#include <vector>

#include "shapewright/gears.h"
#include "shapewright/padding.h"

// From gears to what is built with them, for `check` and `plan`.

namespace shapewright::gears {

/// Without flags, there are no gears that work.
struct Build {
  std::vector<std::string> flags;
  std::vector<Dims> dims;
  std::vector<std::string> padded;
  std::vector<Diagnostic> diagnostics;
};

Build chosen_build(const InferResult& inference, const Traffic& traffic, const GearResult& gears);

/// One warning for each kind of verdict, as a decoder has dozens of outputs that fare alike.
std::vector<Diagnostic> padding_warnings(const PaddingResult& padding);

/// Several parts look at the same model, and so may find the same thing.
void add_new(std::vector<Diagnostic>& all, std::span<const Diagnostic> more);

}  // namespace shapewright::gears
