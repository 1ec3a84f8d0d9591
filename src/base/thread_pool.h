#pragma once

#include <functional>

namespace shapewright {

/// The built-in Executor. The caller takes part, and works alone while the pool serves another.
void run_on_pool(int threads, const std::function<void()>& work);

}  // namespace shapewright
