#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ascend/gear_flags.h"
#include "shapewright/infer.h"

// Gear flags against a model.

namespace shapewright::ascend {

/// Gears that suit a model.
struct ModelGears {
  GearedBuild build;
  /// The size of every input symbol in each gear.
  std::vector<Dims> dims;
};

/// Checks a user's gears against `inference`, which came from `options` and has no errors. Its open
/// dims are the -1s, in the order of --input-shape and then of the model. Empty, with errors in
/// `diagnostics`, if ATC would refuse them or the model fails at one.
std::optional<ModelGears> check_gears(const GearList& gears, const InferResult& inference,
                                      const InferOptions& options,
                                      std::vector<Diagnostic>& diagnostics);

/// The build for gears of our own choosing. Every input of `inference` must be a tensor of known
/// rank; those that ATC cannot name are left out.
GearedBuild build_for(const InferResult& inference, std::span<const Dims> gears);

/// Warns of what ATC documents against a build, though it may take it.
void check_build(const GearedBuild& build, std::vector<Diagnostic>& diagnostics);

/// The index of the gear with the most input elements.
std::size_t largest_gear(const InferResult& inference, std::span<const Dims> gears);

}  // namespace shapewright::ascend
