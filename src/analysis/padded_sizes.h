#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/inputs.h"
#include "ops/padding/runs.h"
#include "shapewright/padding.h"

namespace shapewright {

/// The two runs that a question about padding compares, before any value is followed.
struct PaddedSizes {
  std::shared_ptr<symbolic::Scope> scope;
  /// The padded symbols stay symbols here; the others have the sizes that were given.
  std::vector<Value> inputs;
  /// Those asked for, then those tied to them.
  std::vector<std::string> names;
  /// Pairs of them that are taken to be equal.
  std::vector<std::pair<std::string, std::string>> aliases;
  /// Those that the model does not require to be, as sentences.
  std::vector<std::string> assumed_ties;
  std::unique_ptr<padding::Runs> runs;
};

/// Throws UsageError for a symbol that the model lacks, or that cannot grow.
PaddedSizes padded_sizes(const std::shared_ptr<const Module>& module,
                         const PaddingOptions& options);

}  // namespace shapewright
