#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>

namespace shapewright::runtime {

/// Does some costly work once for each key, however many threads ask. Work that throws fails those
/// who were waiting, and is done again for the next.
class Preparer {
 public:
  Preparer(std::size_t keys, std::function<void(std::size_t)> work);
  /// Fails what has not begun, and waits for the rest.
  ~Preparer();
  Preparer(const Preparer&) = delete;
  Preparer& operator=(const Preparer&) = delete;

  /// In the background.
  std::shared_future<void> start(std::size_t key, bool is_urgent = false);
  /// False if the time ran out. Without a limit, work that has not begun is done on this thread.
  bool wait(std::size_t key, std::optional<std::chrono::milliseconds> limit);
  /// Why the work last failed; empty if it has not.
  std::string failure(std::size_t key);

 private:
  struct State;
  struct Workers;

  /// A child of fork has none of its parent's threads, so it starts again what they were doing.
  Workers& workers();

  std::atomic<Workers*> workers_;
};

}  // namespace shapewright::runtime
