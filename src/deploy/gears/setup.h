#pragma once

#include <vector>

#include "deploy/gears/space.h"
#include "shapewright/gears.h"

namespace shapewright::gears {

/// Throws UsageError for options that make no sense, by themselves or for this traffic.
void check_options(const Traffic& traffic, const GearOptions& options, bool has_model);

/// The space that checked options describe. `model` may be null. Notes go to `diagnostics`.
Space make_space(const Traffic& traffic, const GearOptions& options, GearedModel* model,
                 const MemoryOptions& memory, std::vector<Diagnostic>& diagnostics);

/// For each column, whether the requests differ in it.
std::vector<bool> varying_columns(const Traffic& traffic);

}  // namespace shapewright::gears
