#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "shapewright/pdist.h"

namespace shapewright::kernels {

/// What one pass over some rows does with their distances.
struct PdistPass {
  RowRange rows;
  /// If set, the distances are merged into it.
  PdistStatistics* gathered = nullptr;
  /// If set, they are then normalised by it.
  const PdistStatistics* applied = nullptr;
  /// If set, they are then stored here, as `dtype`.
  void* out = nullptr;
  DType dtype = DType::kUnknown;
};

/// One input, packed once, over which passes are run on all threads.
class PdistPasses {
 public:
  /// The arguments have been checked, and outlive the result. No pass starts before `first_row`.
  static std::unique_ptr<PdistPasses> make(const TensorView& x, const PdistOptions& options,
                                           std::int64_t first_row);
  virtual ~PdistPasses() = default;

  /// Float32 or float64.
  virtual DType computed_as() const = 0;
  /// Progress is reported within this stage from now on.
  virtual void begin_stage(std::string_view stage, std::int64_t pairs) = 0;
  virtual void run(const PdistPass& pass) = 0;
  /// Normalises distances that were stored as computed_as().
  virtual void normalize(void* distances, std::int64_t count, const PdistStatistics& all) = 0;
};

}  // namespace shapewright::kernels
