#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

namespace shapewright::emulator::kernel {

/// Gives each core a thread and runs one at a time: the one that is furthest behind in modelled
/// time. So cores meet at the memory in about the right order, and every run is the same.
class Scheduler {
 public:
  explicit Scheduler(int cores);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  /// Calls `body` for each core. False if one is left spinning outside the emulator; `body` must
  /// then keep this object alive.
  bool run(const std::function<void(int)>& body, double seconds);

  /// Lets the cores that are behind `time` catch up. Throws Stop after stop(). Unless the order is
  /// to be exact, a core may lead by a little, which saves most thread switches.
  void yield(double time, bool is_exact = false) {
    constexpr double kLeadCycles = 4096;
    if (time > horizon_ + (is_exact ? 0 : kLeadCycles)) switch_at(time);
  }
  /// Waits for `cores` in all, and gives the time of the last. Negative if they never will come.
  double meet(int cores, double time);
  /// The other cores will not go on.
  void stop() { stopped_ = true; }
  bool is_stopped() const { return stopped_; }
  int running() const { return running_; }

  /// Called in every call of the API. False once the time is up.
  bool beat() {
    beats_.store(beats_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    return !expired_.load(std::memory_order_relaxed);
  }

 private:
  struct Threads;

  void switch_at(double time);
  void pass_on();
  void wait_for_turn(int core);

  std::unique_ptr<Threads> threads_;
  int running_ = 0;
  double horizon_ = 0;
  bool stopped_ = false;
  std::atomic<std::uint64_t> beats_ = 0;
  std::atomic<bool> expired_ = false;
};

}  // namespace shapewright::emulator::kernel
