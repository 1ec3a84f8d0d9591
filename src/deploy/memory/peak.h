#pragma once

#include <cstddef>
#include <vector>

#include "deploy/memory/size_picker.h"
#include "deploy/memory/timeline.h"

namespace shapewright::memory {

struct LiveBytes {
  std::size_t step = 0;
  Expr bytes;
};

/// The steps at which something has just been added and is about to be dropped, each with other
/// live bytes than those before it. At every size, the peak is at one of them.
std::vector<LiveBytes> crests_of(const Timeline& timeline);

/// Without those that are proven never to exceed another. `samples` show which proofs to try.
std::vector<LiveBytes> undominated(const std::vector<LiveBytes>& crests,
                                   const InferResult& inference, const SizePicker& picker,
                                   const std::vector<Sizes>& samples);

}  // namespace shapewright::memory
