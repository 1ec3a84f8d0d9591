#pragma once

#include "ascend/target.h"
#include "shapewright/gears.h"
#include "shapewright/infer.h"
#include "shapewright/memory.h"

namespace shapewright::gears {

/// A model to choose gears for, and what it is to be converted for.
struct Subject {
  const InferResult& inference;
  /// Those that gave `inference`.
  const InferOptions& sizes;
  const ascend::Target& target;
  /// The same target again, as the memory estimate takes it.
  MemoryOptions memory;
};

/// choose_gears() for a model. Its errors, if it has any, are the result's diagnostics.
GearResult choose_for(const Subject& subject, const Traffic& traffic, const GearOptions& options);

}  // namespace shapewright::gears
