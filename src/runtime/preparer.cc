#include "runtime/preparer.h"

#include <unistd.h>

#include <mutex>
#include <vector>

#include "base/interruptible_wait.h"
#include "base/task_queue.h"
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
    std::string failure;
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
    std::string why;
    try {
      if (is_closed) throw Error("the session ended before the gear was prepared");
      work(key);
    } catch (const std::exception& error) {
      failure = std::current_exception();
      why = error.what();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    job.failure = std::move(why);
    job.stage = failure ? Stage::kIdle : Stage::kDone;
    // An exception may be Python's, which must not be freed under the lock.
    const std::shared_future<void> failed = failure ? std::move(job.future) : job.future;
    lock.unlock();
    failure ? promise.set_exception(failure) : promise.set_value();
  }
};

struct Preparer::Workers {
  Workers(std::size_t keys, std::function<void(std::size_t)> work) {
    state->work = std::move(work);
    state->jobs = std::vector<State::Job>(keys);
  }

  pid_t process = getpid();
  std::shared_ptr<State> state = std::make_shared<State>();
  TaskQueue queue{num_threads()};
};

Preparer::Preparer(std::size_t keys, std::function<void(std::size_t)> work)
    : workers_(new Workers(keys, std::move(work))) {}

// A parent's workers are never freed: their locks may be held for ever.
Preparer::~Preparer() {
  Workers* own = workers_;
  if (own->process != getpid()) return;
  own->state->is_closed = true;
  delete own;
}

Preparer::Workers& Preparer::workers() {
  Workers* old = workers_;
  if (old->process == getpid()) return *old;
  const std::vector<State::Job>& jobs = old->state->jobs;
  auto fresh = std::make_unique<Workers>(jobs.size(), old->state->work);
  for (std::size_t key = 0; key < jobs.size(); ++key) {
    if (jobs[key].stage != Stage::kDone) continue;
    State::Job& job = fresh->state->jobs[key];
    job.stage = Stage::kDone;
    job.future = job.promise.get_future();
    job.promise.set_value();
  }
  return workers_.compare_exchange_strong(old, fresh.get()) ? *fresh.release() : *old;
}

std::shared_future<void> Preparer::start(std::size_t key, bool is_urgent) {
  Workers& own = workers();
  bool is_new = false;
  auto future = own.state->ask(key, is_urgent ? Stage::kUrgent : Stage::kWaiting, is_new);
  if (is_new) own.queue.post([state = own.state, key] { state->run(key); }, is_urgent);
  return future;
}

bool Preparer::wait(std::size_t key, std::optional<std::chrono::milliseconds> limit) {
  if (workers_.load()->state->jobs[key].stage == Stage::kDone) return true;
  State& state = *workers().state;
  bool is_new = false;
  const auto future = limit ? start(key, true) : state.ask(key, Stage::kWaiting, is_new);
  if (!limit) {
    state.run(key);
    wait_interruptibly(future);
  } else if (!wait_interruptibly(future, *limit)) {
    return false;
  }
  future.get();
  return true;
}

std::string Preparer::failure(std::size_t key) {
  State& state = *workers().state;
  const std::lock_guard lock(state.mutex);
  return state.jobs[key].failure;
}

}  // namespace shapewright::runtime
