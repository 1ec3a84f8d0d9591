#pragma once

#include <functional>

namespace shapewright {

/// The built-in Executor. The caller takes part, and works alone while the pool serves another.
/// It calls `while_waiting` now and then if the others take long. Neither function throws.
void run_on_pool(int threads, const std::function<void()>& work,
                 const std::function<void()>& while_waiting);

}  // namespace shapewright
