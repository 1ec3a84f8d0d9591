#pragma once

#include <cstdint>
#include <functional>

namespace shapewright {

/// Runs each task from 0 up to `count` once, on at most `threads` threads. `worker`, below
/// `threads`, is never that of another running task. The calling thread gives `on_tick` the number
/// of finished tasks after each of its own, so keep a task under some tens of milliseconds.
///
/// If a task or `on_tick` throws, no further task starts, and the exception is passed on once the
/// running ones have ended.
void parallel_for(std::int64_t count, int threads,
                  const std::function<void(std::int64_t task, int worker)>& run,
                  const std::function<void(std::int64_t done)>& on_tick = nullptr);

}  // namespace shapewright
