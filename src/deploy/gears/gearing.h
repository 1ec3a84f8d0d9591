#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ascend/gear_flags.h"
#include "deploy/subject.h"
#include "shapewright/gears.h"
#include "shapewright/padding.h"

// Whether gears work for a model, wherever they come from.

namespace shapewright::gears {

struct Gearing {
  /// The size of every input symbol in each gear.
  std::vector<Dims> dims;
  /// Empty if ATC cannot build them.
  std::optional<ascend::GearedBuild> atc;
  /// The symbols in which requests are known to fall short of their gear.
  std::vector<std::string> padded;
  std::vector<Diagnostic> diagnostics;
  /// False if the model itself fails at a gear.
  bool is_legal = true;
};

/// The one place where gears are judged. The model has no errors.
Gearing judge_gears(deploy::Subject& subject, std::vector<Dims> dims);
/// Of ATC's own flags; without `dims` if they are faulty.
Gearing judge_flags(deploy::Subject& subject, const GearFlags& flags);
/// Of a list in which each gear may name only some symbols. Throws UsageError.
Gearing judge_list(deploy::Subject& subject, std::span<const Dims> listed);

/// One warning for each kind of verdict, as a decoder has dozens of outputs that fare alike.
std::vector<Diagnostic> padding_warnings(const PaddingResult& padding);

/// Several parts look at the same model, and so may find the same thing.
void add_new(std::vector<Diagnostic>& all, std::span<const Diagnostic> more);

}  // namespace shapewright::gears
