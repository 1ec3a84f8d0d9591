#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace shapewright {

/// How far a long piece of work has come.
struct Progress {
  /// What is being done, such as "reading".
  std::string_view stage;
  /// In a unit of the stage's own: bytes, when reading.
  std::int64_t done = 0;
  /// 0 when it is not known, as for a pipe.
  std::int64_t total = 0;
  /// When reading, the rows so far.
  std::int64_t rows = 0;
};

/// Called now and then, and with `done == total` when a stage ends. It may throw to cancel.
using OnProgress = std::function<void(const Progress&)>;

}  // namespace shapewright
