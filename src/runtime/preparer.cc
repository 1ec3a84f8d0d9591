#include "runtime/preparer.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "shapewright/error.h"
#include "shapewright/threads.h"

namespace shapewright::runtime {
namespace {

enum class Stage : std::uint8_t { kIdle, kWaiting, kUrgent, kRunning, kDone };

}  // namespace

struct Preparer::State {
  struct Job {
    /// Written under the mutex.
    std::atomic<Stage> stage = Stage::kIdle;
    std::promise<void> promise;
    std::shared_future<void> future;
  };

  std::function<void(std::size_t)> work;
  std::vector<Job> jobs;
  std::mutex mutex;
  std::atomic<bool> is_closed = false;

  // `is_new` says whether the job has moved up to `stage`.
  std::shared_future<void> ask(std::size_t key, Stage stage, bool& is_new) {
    const std::lock_guard lock(mutex);
    Job& job = jobs[key];
    if (job.stage == Stage::kIdle) {
      job.promise = {};
      job.future = job.promise.get_future();
    }
    is_new = job.stage < stage;
    if (is_new) job.stage = stage;
    return job.future;
  }

  // Unless another thread has got there first.
  void run(std::size_t key) {
    Job& job = jobs[key];
    std::unique_lock lock(mutex);
    if (job.stage != Stage::kWaiting && job.stage != Stage::kUrgent) return;
    job.stage = Stage::kRunning;
    std::promise<void> promise = std::move(job.promise);
    lock.unlock();
    std::exception_ptr failure;
    try {
      if (is_closed) throw Error("the session ended before the gear was prepared");
      work(key);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    job.stage = failure ? Stage::kIdle : Stage::kDone;
    // An exception may be Python's, which must not be freed under the lock.
    const std::shared_future<void> failed = failure ? std::move(job.future) : job.future;
    lock.unlock();
    failure ? promise.set_exception(failure) : promise.set_value();
  }
};

Preparer::Preparer(std::size_t keys, std::function<void(std::size_t)> work)
    : state_(std::make_shared<State>()), queue_(num_threads()) {
  state_->work = std::move(work);
  state_->jobs = std::vector<State::Job>(keys);
}

Preparer::~Preparer() { state_->is_closed = true; }

std::shared_future<void> Preparer::start(std::size_t key, bool is_urgent) {
  bool is_new = false;
  auto future = state_->ask(key, is_urgent ? Stage::kUrgent : Stage::kWaiting, is_new);
  if (is_new) queue_.post([state = state_, key] { state->run(key); }, is_urgent);
  return future;
}

bool Preparer::wait(std::size_t key, std::optional<std::chrono::milliseconds> limit) {
  if (state_->jobs[key].stage == Stage::kDone) return true;
  bool is_new = false;
  const auto future = limit ? start(key, true) : state_->ask(key, Stage::kWaiting, is_new);
  if (!limit) {
    state_->run(key);
  } else if (future.wait_for(*limit) != std::future_status::ready) {
    return false;
  }
  future.get();
  return true;
}

}  // namespace shapewright::runtime
