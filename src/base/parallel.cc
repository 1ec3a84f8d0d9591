#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <cstdlib>
#include <exception>
#include <optional>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "base/interrupt.h"
#include "base/machine.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "shapewright/error.h"
#include "shapewright/threads.h"

namespace shapewright {
namespace {

constexpr int kMostThreads = 1024;

// 0 until it is first needed.
std::atomic<int> thread_count;

Executor& own_executor() {
  static Executor executor;
  return executor;
}

// A thread that flushes subnormals to zero, as torch can be told to, would give other results.
class DefaultFloatModes {
 public:
  DefaultFloatModes() {
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatModes(const DefaultFloatModes&) = delete;
  DefaultFloatModes& operator=(const DefaultFloatModes&) = delete;
  ~DefaultFloatModes() { std::fesetenv(&before_); }

 private:
  std::fenv_t before_{};
};

int default_threads() {
  const char* typed = std::getenv("SHAPEWRIGHT_NUM_THREADS");
  const std::int64_t wanted = typed == nullptr ? 0 : parse_integer(trim(typed)).value_or(0);
  return static_cast<int>(
      std::min<std::int64_t>(wanted > 0 ? wanted : usable_processors(), kMostThreads));
}

}  // namespace

int num_threads() {
  int count = thread_count;
  if (count == 0) thread_count = count = default_threads();
  return count;
}

void set_num_threads(int count) {
  if (count < 0) throw UsageError(fmt::format("the number of threads cannot be {}", count));
  thread_count = std::min(count, kMostThreads);
}

void set_executor(Executor executor) { own_executor() = std::move(executor); }

void parallel_for(std::int64_t count, int threads,
                  const std::function<void(std::int64_t, int)>& run,
                  const std::function<void(std::int64_t)>& on_tick) {
  threads = static_cast<int>(std::min<std::int64_t>(threads, count));
  if (threads <= 1) {
    const DefaultFloatModes modes;
    for (std::int64_t task = 0; task < count; ++task) {
      run(task, 0);
      check_interrupt();
      if (on_tick) on_tick(task + 1);
    }
    return;
  }
  std::atomic<std::int64_t> next = 0;
  std::atomic<std::int64_t> done = 0;
  std::atomic<int> workers = 0;
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;
  const std::thread::id caller = std::this_thread::get_id();
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (...) {
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  };
  const std::function<void()> work = [&] {
    const DefaultFloatModes modes;
    const int worker = workers++;
    const bool is_caller = std::this_thread::get_id() == caller;
    std::optional<InterruptListener> helping;
    if (!is_caller) helping.emplace(has_failed);
    attempt([&] {
      for (std::int64_t task = 0; worker < threads && !has_failed && (task = next++) < count;) {
        run(task, worker);
        check_interrupt();
        const std::int64_t finished = ++done;
        if (is_caller && on_tick) on_tick(finished);
      }
    });
  };
  if (own_executor()) {
    own_executor()(threads, work);
  } else {
    run_on_pool(threads, work, [&] {
      if (!has_failed) attempt(check_interrupt_now);
    });
  }
  if (failure) std::rethrow_exception(failure);
  if (done != count) throw UsageError("the executor returned without running the work");
}

}  // namespace shapewright
