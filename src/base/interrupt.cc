#include "base/interrupt.h"

#include <chrono>
#include <exception>
#include <utility>

namespace shapewright {
namespace {

struct AbandonedWork : std::exception {};

thread_local const std::function<void()>* listener = nullptr;
// Zero until the work first asks, so that a short call never reads the clock.
thread_local std::chrono::steady_clock::time_point next_listening;

void listen_later() {
  next_listening = std::chrono::steady_clock::now() + std::chrono::milliseconds(kInterruptInterval);
}

}  // namespace

InterruptListener::InterruptListener(std::function<void()> listen)
    : listen_(std::move(listen)), outer_(std::exchange(listener, &listen_)) {
  if (outer_ == nullptr) next_listening = {};
}

InterruptListener::InterruptListener(const std::atomic<bool>& is_abandoned)
    : InterruptListener([&is_abandoned] {
        if (is_abandoned) throw AbandonedWork();
      }) {}

InterruptListener::~InterruptListener() { listener = outer_; }

void check_interrupt() {
  if (listener == nullptr) return;
  if (next_listening == decltype(next_listening)()) {
    listen_later();
  } else if (std::chrono::steady_clock::now() >= next_listening) {
    check_interrupt_now();
  }
}

void check_interrupt_now() {
  if (listener == nullptr) return;
  (*listener)();
  listen_later();
}

}  // namespace shapewright
