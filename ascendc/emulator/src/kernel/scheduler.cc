#include "kernel/scheduler.h"

#include <algorithm>
#include <condition_variable>
#include <ctime>
#include <limits>
#include <mutex>
#include <thread>
#include <vector>

#include "kernel/findings.h"

namespace shapewright::emulator::kernel {
namespace {

// A kernel that makes no call for this long is in a loop of its own.
constexpr double kSilentSeconds = 5;

// Processor time, which neither a debugger nor a busy machine uses up.
double seconds_used() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

}  // namespace

struct Scheduler::Threads {
  enum State : std::uint8_t { kReady, kMeeting, kStranded, kDone };
  struct Core {
    State state = kReady;
    double time = 0;
    std::condition_variable turn;
    std::thread thread;
  };

  explicit Threads(int count) : cores(count) {}

  std::vector<Core> cores;
  std::mutex mutex;
  std::condition_variable finished;
};

Scheduler::Scheduler(int cores) : threads_(std::make_unique<Threads>(cores)) {}
Scheduler::~Scheduler() = default;

void Scheduler::pass_on() {
  std::vector<Threads::Core>& cores = threads_->cores;
  int next = -1;
  double others = std::numeric_limits<double>::infinity();
  for (int core = 0; core < std::ssize(cores); ++core) {
    if (cores[core].state != Threads::kReady) continue;
    if (next >= 0) others = std::min(others, std::max(cores[core].time, cores[next].time));
    if (next < 0 || cores[core].time < cores[next].time) next = core;
  }
  for (int core = 0; next < 0 && core < std::ssize(cores); ++core) {
    if (cores[core].state != Threads::kMeeting) continue;
    cores[core].state = Threads::kStranded;
    next = core;
  }
  horizon_ = others;
  {
    const std::lock_guard lock(threads_->mutex);
    running_ = next;
  }
  (next < 0 ? threads_->finished : cores[next].turn).notify_one();
}

void Scheduler::wait_for_turn(int core) {
  std::unique_lock lock(threads_->mutex);
  threads_->cores[core].turn.wait(lock, [&] { return running_ == core; });
}

void Scheduler::switch_at(double time) {
  const int core = running_;
  threads_->cores[core].time = time;
  pass_on();
  wait_for_turn(core);
  if (stopped_) throw Stop{};
}

double Scheduler::meet(int cores, double time) {
  Threads::Core& self = threads_->cores[running_];
  self.state = Threads::kMeeting;
  int present = 0;
  for (const Threads::Core& core : threads_->cores) {
    if (core.state != Threads::kMeeting) continue;
    ++present;
    time = std::max(time, core.time);
  }
  for (Threads::Core& core : threads_->cores) {
    if (present < cores || core.state != Threads::kMeeting) continue;
    core.state = Threads::kReady;
    core.time = time;
  }
  switch_at(time);
  return self.state == Threads::kStranded ? -1 : self.time;
}

bool Scheduler::run(const std::function<void(int)>& body, double seconds) {
  std::vector<Threads::Core>& cores = threads_->cores;
  running_ = static_cast<int>(cores.size());
  std::exception_ptr failure;
  for (int core = 0; core < std::ssize(cores); ++core) {
    try {
      cores[core].thread = std::thread([this, body, core] {
        wait_for_turn(core);
        if (!stopped_) body(core);
        threads_->cores[core].state = Threads::kDone;
        pass_on();
      });
    } catch (const std::system_error&) {
      failure = std::current_exception();
      cores[core].state = Threads::kDone;
      stop();
    }
  }
  pass_on();

  const double start = seconds_used();
  double last_heard = start;
  std::uint64_t heard = 0;
  bool ended = true;
  for (std::unique_lock lock(threads_->mutex); running_ >= 0 && ended;) {
    threads_->finished.wait_for(lock, std::chrono::milliseconds(20));
    const double now = seconds_used();
    if (const std::uint64_t beats = beats_.load(std::memory_order_acquire); beats != heard) {
      heard = beats;
      last_heard = now;
    }
    ended = running_ < 0 || now - last_heard < std::min(seconds, kSilentSeconds);
    if (now - start > seconds || !ended) expired_ = true;
  }
  for (Threads::Core& core : cores) {
    if (core.thread.joinable()) ended ? core.thread.join() : core.thread.detach();
  }
  if (failure) std::rethrow_exception(failure);
  return ended;
}

}  // namespace shapewright::emulator::kernel
