#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "kernel/pipes.h"
#include "shapewright/emulator/kernel/values.h"
#include "shapewright/emulator/launch.h"

namespace shapewright::emulator::kernel {

/// The chip's one path to global memory, as a calendar of how much of it is taken.
class Bandwidth {
 public:
  explicit Bandwidth(const Soc& soc);

  /// The earliest that `bytes` can have passed, from `start` on.
  double reserve(double start, double bytes);

 private:
  double bytes_per_cycle_;
  std::deque<float> taken_;
};

/// When each pipe of one core works, in cycles.
class Timeline {
 public:
  struct Event {
    Call call;
    Pipe pipe;
    double start, end;
    /// Of like calls in a row.
    int count;
  };

  /// Keeps the first `most_events` for a trace.
  explicit Timeline(std::size_t most_events) : most_events_(most_events) {}

  /// When the pipe's next instruction could start.
  double ready(Pipe pipe) const { return std::max(free_[pipe], free_[kScalar]); }
  void wait(Pipe pipe, double until) { free_[pipe] = std::max(free_[pipe], until); }
  /// Occupies the pipe from ready().
  void run(const Call& call, Pipe pipe, double cycles);
  /// Time on the scalar pipe that is too short to show in a trace.
  void issue();
  double end() const;

  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_written = 0;
  std::uint64_t vector_bytes = 0;
  std::int64_t most_allocated = 0;
  std::int64_t most_touched = 0;

 private:
  friend Timing summarize(const Soc& soc, const std::vector<Timeline*>& cores);
  friend std::string chrome_trace(const Soc& soc, const std::vector<Timeline*>& cores);

  struct Span {
    double start, end;
  };

  /// Adds the spans before `horizon` to the totals, and drops them.
  void settle(double horizon);

  std::array<double, 4> free_{};
  std::array<double, 4> busy_{};
  std::array<std::deque<Span>, 4> spans_;
  double settled_ = 0;
  double copying_ = 0;
  double overlapped_ = 0;
  Span vector_span_{-1, -1};
  std::size_t most_events_;
  bool dropped_events_ = false;
  std::vector<Event> events_;
};

Timing summarize(const Soc& soc, const std::vector<Timeline*>& cores);
std::string chrome_trace(const Soc& soc, const std::vector<Timeline*>& cores);

}  // namespace shapewright::emulator::kernel
