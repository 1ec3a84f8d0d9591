#include "guard.h"

#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>
#include <unwind.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string_view>

#include "opkit/compile/protocol.h"

// A sanitizer ends in abort(), so that its stack is reported like any other.
extern "C" const char* __asan_default_options() {
  return "detect_leaks=0:abort_on_error=1:handle_abort=0:allocator_may_return_null=1";
}
extern "C" const char* __ubsan_default_options() { return "abort_on_error=1"; }

namespace shapewright::runner {
namespace {

constexpr int kMostFrames = 64;
constexpr int kTickMilliseconds = 100;

bool guarding = false;
pthread_t main_thread;
clockid_t main_clock;
std::atomic<double> processor_deadline = 0;
// Counted down, not read from a clock, so that time spent suspended does not count.
std::atomic<std::int64_t> ticks_left = 0;

double main_thread_seconds() {
  timespec time{};
  ::clock_gettime(main_clock, &time);
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) * 1e-9);
}

// This and what follows run in signal handlers, so they do not allocate.
void say(std::string_view text) {
  if (::write(STDERR_FILENO, text.data(), text.size()) < 0) ::_exit(EXIT_FAILURE);
}

void say(std::uintptr_t number, unsigned base) {
  std::array<char, 24> digits{};
  std::size_t at = digits.size();
  do {
    digits[--at] = "0123456789abcdef"[number % base];
    number /= base;
  } while (number != 0);
  say({&digits[at], digits.size() - at});
}

_Unwind_Reason_Code say_frame(_Unwind_Context* context, void* count) {
  int exact = 0;
  std::uintptr_t address = _Unwind_GetIPInfo(context, &exact);
  // A return address belongs to the line after the call.
  if (exact == 0) --address;
  Dl_info module{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as integers.
  if (::dladdr(reinterpret_cast<void*>(address), &module) != 0 && module.dli_fname != nullptr) {
    say(wire::kFrameMark);
    say(address - reinterpret_cast<std::uintptr_t>(module.dli_fbase), 16);
    say(" ");
    say(module.dli_fname);
  }
  return ++*static_cast<int*>(count) < kMostFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void say_stack() {
  int count = 0;
  _Unwind_Backtrace(say_frame, &count);
  say("\n");
}

void on_signal(int number) {
  say(wire::kDeathMark);
  if (number == SIGALRM) {
    say(wire::kTimedOut);
  } else {
    say(static_cast<std::uintptr_t>(number), 10);
  }
  say_stack();
  ::_exit(EXIT_FAILURE);
}

void on_exit_call() {
  std::fflush(nullptr);
  say(wire::kDeathMark);
  say(wire::kCalledExit);
  say_stack();
}

void* watch(void* socket) {
  // With no events asked for, only a hang-up ends the wait.
  pollfd peer{*static_cast<int*>(socket), 0, 0};
  int ticks_overdue = 0;
  while (::poll(&peer, 1, kTickMilliseconds) <= 0) {
    const double deadline = processor_deadline;
    const bool late =
        (deadline > 0 && main_thread_seconds() > deadline) || (ticks_left > 0 && --ticks_left == 0);
    if (!late && ticks_overdue == 0) continue;
    if (ticks_overdue == 0) ::pthread_kill(main_thread, SIGALRM);
    // The operator may have blocked the signal.
    if (++ticks_overdue == 50) on_signal(SIGALRM);
  }
  ::_exit(EXIT_SUCCESS);
}

class SignalStack {
 public:
  SignalStack() {
    stack_t stack{};
    // A sanitizer brings its own, and frees it.
    if (::sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
    memory_ = std::malloc(kBytes);
    stack = {.ss_sp = memory_, .ss_flags = 0, .ss_size = kBytes};
    if (memory_ != nullptr) ::sigaltstack(&stack, nullptr);
  }
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack() {
    const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
    if (memory_ != nullptr && ::sigaltstack(&none, nullptr) == 0) std::free(memory_);
  }

 private:
  static constexpr std::size_t kBytes = std::size_t{96} << 10U;
  void* memory_ = nullptr;
};

}  // namespace

void start_guard(int socket) {
  guarding = true;
  main_thread = ::pthread_self();
  ::pthread_getcpuclockid(main_thread, &main_clock);
  guard_this_thread();

  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_ONSTACK;
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGALRM})
    ::sigaction(number, &action, nullptr);
  std::atexit(on_exit_call);

  static int watched = socket;
  pthread_t watcher{};
  ::pthread_create(&watcher, nullptr, watch, &watched);
}

void guard_this_thread() {
  if (!guarding) return;
  thread_local const SignalStack stack;
}

void set_deadline(double processor_seconds, double seconds) {
  if (!guarding) return;
  constexpr double kYear = 365.0 * 24 * 3600;
  processor_deadline = processor_seconds > 0 ? main_thread_seconds() + processor_seconds : 0;
  ticks_left = seconds < kYear ? static_cast<std::int64_t>(seconds * 1000 / kTickMilliseconds) : 0;
}

}  // namespace shapewright::runner
