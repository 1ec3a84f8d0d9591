#include "base/task_queue.h"

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

namespace shapewright {
namespace {

thread_local const void* serving = nullptr;

}  // namespace

struct TaskQueue::State {
  int most_workers = 1;
  std::mutex mutex;
  std::condition_variable is_idle;
  std::deque<std::function<void()>> tasks;
  int workers = 0;

  void serve() {
    const void* outer = std::exchange(serving, this);
    std::unique_lock lock(mutex);
    while (!tasks.empty()) {
      std::function<void()> task = std::move(tasks.front());
      tasks.pop_front();
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
    }
    if (--workers == 0) is_idle.notify_all();
    serving = outer;
  }
};

TaskQueue::TaskQueue(int threads) : state_(std::make_shared<State>()) {
  state_->most_workers = threads;
}

TaskQueue::~TaskQueue() {
  if (serving == state_.get()) return;
  std::unique_lock lock(state_->mutex);
  state_->is_idle.wait(lock, [&] { return state_->workers == 0; });
}

void TaskQueue::post(std::function<void()> task, bool is_urgent) {
  std::unique_lock lock(state_->mutex);
  state_->tasks.insert(is_urgent ? state_->tasks.begin() : state_->tasks.end(), std::move(task));
  if (state_->workers >= state_->most_workers) return;
  ++state_->workers;
  lock.unlock();
  try {
    std::thread([state = state_] { state->serve(); }).detach();
  } catch (const std::exception&) {
    state_->serve();
  }
}

}  // namespace shapewright
