#pragma once

#include <functional>
#include <memory>

namespace shapewright {

/// Runs tasks in order on threads that exist only while there are tasks.
class TaskQueue {
 public:
  explicit TaskQueue(int threads);
  TaskQueue(const TaskQueue&) = delete;
  TaskQueue& operator=(const TaskQueue&) = delete;
  /// Waits for every task, unless one of them is destroying the queue.
  ~TaskQueue();

  /// `task` never throws. It runs on this thread if no other can be started.
  void post(std::function<void()> task, bool is_urgent = false);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace shapewright
