#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace shapewright {

/// "xxh128:" and the digits that `xxh128sum` prints. It tells accidents, not forgeries. `on_chunk`
/// is called every few megabytes.
std::string fingerprint_of(std::string_view bytes, const std::function<void()>& on_chunk = nullptr);

}  // namespace shapewright
