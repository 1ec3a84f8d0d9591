#pragma once

#include <cstddef>
#include <cstdlib>

#include "base/interrupt.h"
#include "graph/graph.h"

namespace shapewright {

/// Keeps a walk through a mapped model from making it resident. The kernel maps 64 KB or more
/// around every byte touched, so merely hopping from one tensor's header to the next would
/// otherwise pull in all the weights. Every such walk can be interrupted here.
class PageTrail {
 public:
  /// How far a walk goes between releases.
  static constexpr std::ptrdiff_t kStride = std::ptrdiff_t{8} << 20;

  explicit PageTrail(const Module& module) : module_(&module), mark_(module.bytes.data()) {}

  /// `position` points into the module's bytes.
  void reach(const char* position) {
    if (++steps_ % 256 == 0) check_interrupt();
    if (std::abs(position - mark_) < kStride) return;
    module_->release_pages();
    mark_ = position;
  }

 private:
  const Module* module_;
  const char* mark_;
  unsigned steps_ = 0;
};

}  // namespace shapewright
