#include "base/thread_pool.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <exception>
#include <mutex>
#include <new>
#include <thread>

#include "base/interrupt.h"

namespace shapewright {
namespace {

// Waking a thread takes longer than the gap between two steps of one operator.
template <class Condition>
void spin_until(const Condition& holds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (!holds() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

class Pool {
 public:
  void run(int threads, const std::function<void()>& work,
           const std::function<void()>& while_waiting) {
    if (is_taken_.exchange(true)) return work();
    grow(threads - 1);
    {
      const std::lock_guard lock(mutex_);
      work_ = &work;
      wanted_ = threads - 1;
    }
    for (int i = 1; i < threads; ++i) has_work_.notify_one();
    work();
    {
      // Nothing is left for a thread that wakes only now.
      const std::lock_guard lock(mutex_);
      wanted_ = 0;
    }
    spin_until([&] { return running_ == 0; });
    std::unique_lock lock(mutex_);
    while (!is_idle_.wait_for(lock, std::chrono::milliseconds(kInterruptInterval),
                              [&] { return running_ == 0; })) {
      lock.unlock();
      while_waiting();
      lock.lock();
    }
    is_taken_ = false;
  }

 private:
  void grow(int size) {
    if (size_ >= size) return;
    // New threads inherit the mask, which leaves signals such as Ctrl-C to the program's own.
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    try {
      for (; size_ < size; ++size_) std::thread([this] { serve(); }).detach();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  void serve() {
    for (;;) {
      spin_until([&] { return wanted_ > 0; });
      std::unique_lock lock(mutex_);
      has_work_.wait(lock, [&] { return wanted_ > 0; });
      --wanted_;
      ++running_;
      const std::function<void()>& work = *work_;
      lock.unlock();
      work();
      lock.lock();
      if (--running_ == 0) is_idle_.notify_one();
    }
  }

  std::atomic<bool> is_taken_ = false;
  int size_ = 0;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable is_idle_;
  // Written under the mutex.
  const std::function<void()>* work_ = nullptr;
  std::atomic<int> wanted_ = 0;
  std::atomic<int> running_ = 0;
};

// Never destroyed, so that no thread has to be joined at exit.
alignas(Pool) std::byte pool_storage[sizeof(Pool)];

// A child of fork has none of the threads, and perhaps a locked mutex, so it starts afresh.
void make_pool() { new (pool_storage) Pool(); }

}  // namespace

void run_on_pool(int threads, const std::function<void()>& work,
                 const std::function<void()>& while_waiting) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    make_pool();
    pthread_atfork(nullptr, nullptr, make_pool);
  });
  std::launder(reinterpret_cast<Pool*>(pool_storage))->run(threads, work, while_waiting);
}

}  // namespace shapewright
