#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <future>
#include <memory>
#include <optional>

#include "base/task_queue.h"

namespace shapewright::runtime {

/// Does some costly work once for each key, however many threads ask. Work that throws fails those
/// who were waiting, and is done again for the next.
class Preparer {
 public:
  Preparer(std::size_t keys, std::function<void(std::size_t)> work);
  /// Fails what has not begun, and waits for the rest.
  ~Preparer();

  /// In the background.
  std::shared_future<void> start(std::size_t key, bool is_urgent = false);
  /// False if the time ran out. Without a limit, work that has not begun is done on this thread.
  bool wait(std::size_t key, std::optional<std::chrono::milliseconds> limit);

 private:
  struct State;
  std::shared_ptr<State> state_;
  TaskQueue queue_;
};

}  // namespace shapewright::runtime
