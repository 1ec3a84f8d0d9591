#pragma once

#include <atomic>
#include <functional>

// How a host such as Python stops long work. The loops that all work goes through ask now and then,
// so no call has to hand anything down. A thread that has no listener pays one load.

namespace shapewright {

/// How often work asks, in milliseconds. Taking Python's lock from a busy thread costs 5.
inline constexpr int kInterruptInterval = 50;

/// While it lives, work on this thread calls `listen` now and then. To stop the work, that throws
/// something which is not an Error, as those may be caught and worked around.
class InterruptListener {
 public:
  explicit InterruptListener(std::function<void()> listen);
  /// For a thread that helps another: its work ends once nobody wants the result.
  explicit InterruptListener(const std::atomic<bool>& is_abandoned);
  InterruptListener(const InterruptListener&) = delete;
  InterruptListener& operator=(const InterruptListener&) = delete;
  ~InterruptListener();

 private:
  std::function<void()> listen_;
  const std::function<void()>* outer_;
};

/// For loops. The listener may wait for the host's lock, so hold none that a short call takes.
void check_interrupt();
/// The same without the interval, after a wait or a system call that a signal has ended.
void check_interrupt_now();

}  // namespace shapewright
