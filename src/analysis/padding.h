#pragma once

#include <memory>

#include "graph/graph.h"
#include "program/guard.h"
#include "shapewright/padding.h"

namespace shapewright {

struct PaddingProof {
  PaddingResult result;
  std::vector<program::Guard> guards;
  /// The sizes that the guards' code takes.
  std::vector<std::string> symbols;
  /// Pairs of symbols that are taken to be equal.
  std::vector<std::pair<std::string, std::string>> ties;
  /// The external weights that it read, beyond those that inference reads.
  std::vector<ExternalPlace> weights;
};

/// With the diagnostics of `inference`, which has the sizes of `options` or fewer. Throws
/// UsageError for options that do not fit the model.
PaddingProof check_padding(const InferResult& inference, const PaddingOptions& options);
/// The verdicts alone, for a model that has no errors.
PaddingProof follow_padding(const std::shared_ptr<const Module>& module,
                            const PaddingOptions& options);
/// The same for the places of the elements, whatever their values: `exact` says that a crop gives
/// the positions of the true run.
PaddingProof follow_layout(const std::shared_ptr<const Module>& module,
                           const PaddingOptions& options);

}  // namespace shapewright
