#include "kernel/timeline.h"

#include "kernel/costs.h"

namespace shapewright::emulator::kernel {

Bandwidth::Bandwidth(const Soc& soc)
    : bytes_per_cycle_(kMemoryBytesPerSecond / (soc.megahertz * 1e6)) {}

double Bandwidth::reserve(double start, double bytes) {
  constexpr double kSlotCycles = 128;
  const double capacity = bytes_per_cycle_ * kSlotCycles;
  for (auto slot = static_cast<std::size_t>(start / kSlotCycles);; ++slot) {
    if (slot >= taken_.size()) taken_.resize(slot + 1024);
    const double free = capacity - taken_[slot];
    if (bytes <= free) {
      taken_[slot] += static_cast<float>(bytes);
      return static_cast<double>(slot) * kSlotCycles + taken_[slot] / bytes_per_cycle_;
    }
    bytes -= free;
    taken_[slot] = static_cast<float>(capacity);
  }
}

void Timeline::issue() {
  free_[kScalar] += kIssueCycles;
  busy_[kScalar] += kIssueCycles;
}

void Timeline::run(const Call& call, Pipe pipe, double cycles) {
  const double start = ready(pipe);
  const double end = free_[pipe] = start + cycles;
  busy_[pipe] += cycles;
  if (pipe == kVector) vector_span_ = {vector_span_.start < 0 ? start : vector_span_.start, end};
  if (pipe != kScalar) {
    std::deque<Span>& spans = spans_[pipe];
    if (!spans.empty() && spans.back().end == start) {
      spans.back().end = end;
    } else {
      spans.push_back({start, end});
      if (spans.size() % 1024 == 0)
        settle(std::min({ready(kVector), ready(kCopyIn), ready(kCopyOut)}));
    }
  }

  if (most_events_ == 0) return;
  // A scalar loop would drown the trace.
  if (pipe == kScalar && !events_.empty() && events_.back().pipe == kScalar &&
      events_.back().end == start && !dropped_events_) {
    events_.back().end = end;
    ++events_.back().count;
  } else if (events_.size() < most_events_) {
    events_.push_back({call, pipe, start, end, 1});
  } else {
    dropped_events_ = true;
  }
}

double Timeline::end() const { return *std::max_element(free_.begin(), free_.end()); }

void Timeline::settle(double horizon) {
  while (settled_ < horizon) {
    double next = horizon;
    std::array<bool, 4> works{};
    for (const Pipe pipe : {kVector, kCopyIn, kCopyOut}) {
      std::deque<Span>& spans = spans_[pipe];
      while (!spans.empty() && spans.front().end <= settled_) spans.pop_front();
      if (spans.empty()) continue;
      works[pipe] = spans.front().start <= settled_;
      next = std::min(next, works[pipe] ? spans.front().end : spans.front().start);
    }
    if (works[kCopyIn] || works[kCopyOut]) {
      copying_ += next - settled_;
      if (works[kVector]) overlapped_ += next - settled_;
    }
    settled_ = next;
  }
}

Timing summarize(const Soc& soc, const std::vector<Timeline*>& cores) {
  const auto share = [](double part, double whole) { return whole > 0 ? part / whole : 0; };
  const double megahertz = soc.megahertz;
  const auto count = static_cast<double>(cores.size());
  Timing timing;
  double overlapped = 0;
  double could_overlap = 0;
  double vector_bytes = 0;
  for (Timeline* core : cores) {
    core->settle(core->end());
    const auto mean = [&](double cycles) { return cycles / megahertz / count; };
    timing.core_us.push_back(core->end() / megahertz);
    timing.scalar_us += mean(core->busy_[kScalar]);
    timing.vector_us += mean(core->busy_[kVector]);
    timing.copy_in_us += mean(core->busy_[kCopyIn]);
    timing.copy_out_us += mean(core->busy_[kCopyOut]);
    timing.bubbles_us += mean(
        std::max(0.0, core->vector_span_.end - core->vector_span_.start - core->busy_[kVector]));
    timing.buffer_occupancy =
        std::max(timing.buffer_occupancy, share(core->most_allocated, soc.ub_bytes));
    timing.buffer_touched =
        std::max(timing.buffer_touched, share(core->most_touched, soc.ub_bytes));
    timing.bytes_read += core->bytes_read;
    timing.bytes_written += core->bytes_written;
    overlapped += core->overlapped_;
    could_overlap += std::min(core->copying_, core->busy_[kVector]);
    vector_bytes += core->vector_bytes;
  }
  const auto [fastest, slowest] = std::minmax_element(timing.core_us.begin(), timing.core_us.end());
  timing.total_us = *slowest + launch_microseconds(cores.size());
  timing.vector_utilization = share(timing.vector_us, *slowest);
  timing.overlap = share(overlapped, could_overlap);
  timing.imbalance = share(*slowest - *fastest, *slowest);
  timing.buffer_bandwidth_use =
      share(vector_bytes, 3 * kRepeatBytes * count * *slowest * megahertz);
  timing.memory_bandwidth_use =
      share(timing.bytes_read + timing.bytes_written, kMemoryBytesPerSecond * *slowest / 1e6);
  return timing;
}

}  // namespace shapewright::emulator::kernel
