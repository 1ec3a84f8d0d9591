#pragma once

#include <functional>

// The threads of the CPU operators. No result depends on their number.

namespace shapewright {

/// The most threads that one call uses, the caller's included.
int num_threads();
/// 0 restores the default: `SHAPEWRIGHT_NUM_THREADS`, or else the processors that this process may
/// use. Throws UsageError for a negative count.
void set_num_threads(int count);

/// Calls `work` at least once and at most `threads` times, at the same time if it can, and returns
/// when every call has. `work` never throws. Progress is reported only from a call on the thread
/// that called the executor.
using Executor = std::function<void(int threads, const std::function<void()>& work)>;

/// Runs the operators on your own threads. An empty executor restores the built-in pool, which
/// starts its threads on first use and works after `fork`. No operator may be running.
void set_executor(Executor executor);

}  // namespace shapewright
