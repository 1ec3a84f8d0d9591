#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/broadcast_add/add_kernel.h"
#include "kernels/loops.h"

namespace shapewright::kernels {

/// A sum whose arguments have been checked.
struct SumJob {
  void* out;
  const void* x;
  const void* y;
  std::int64_t element_size;
  Coefficient alpha;
  Coefficient beta;
  AddKernel kernel;
  /// Over out, x and y, not yet merged.
  Loops<3> loops;
};

/// Cuts the job into planes that the kernel can take, and runs them on all threads.
void run_sum(SumJob& job, const OnProgress& on_progress);

}  // namespace shapewright::kernels
