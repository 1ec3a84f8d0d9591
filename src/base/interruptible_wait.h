#pragma once

#include <algorithm>
#include <chrono>
#include <future>

#include "base/interrupt.h"

namespace shapewright {

/// Whether the future became ready within `limit`.
template <class Future>
bool wait_interruptibly(const Future& future,
                        std::chrono::milliseconds limit = std::chrono::milliseconds::max()) {
  constexpr std::chrono::milliseconds kSlice(kInterruptInterval);
  while (future.wait_for(std::min(limit, kSlice)) != std::future_status::ready) {
    if (limit <= kSlice) return false;
    limit -= kSlice;
    check_interrupt_now();
  }
  return true;
}

}  // namespace shapewright
