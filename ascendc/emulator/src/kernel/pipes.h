#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace shapewright::emulator::kernel {

/// As in pipe_t.
enum Pipe : std::uint8_t { kScalar, kVector, kCopyIn, kCopyOut };
constexpr std::array<Pipe, 4> kPipes = {kScalar, kVector, kCopyIn, kCopyOut};
constexpr std::array<const char*, 4> kPipeNames = {"S", "V", "MTE2", "MTE3"};

/// For each pipe, a number of its instructions.
using Clock = std::array<std::uint64_t, 4>;

/// Which instructions of a core are sure to have ended before a pipe's next one starts: a vector
/// clock for each pipe. It rests on flags and barriers alone, never on the modelled time.
class Order {
 public:
  /// The number of the new instruction.
  std::uint64_t issue(Pipe pipe) {
    // The scalar pipe issues everything, so what it has waited for is over. Its own stores may not
    // be.
    for (const Pipe other : {kVector, kCopyIn, kCopyOut})
      learn(pipe, other, ended_[kScalar][other]);
    return ++issued_[pipe];
  }

  /// What is sure to have ended when a flag that `pipe` sets now goes up.
  Clock signal(Pipe pipe) {
    fence_[pipe] = issued_[pipe];
    Clock clock = ended_[pipe];
    for (const Pipe other : {kVector, kCopyIn, kCopyOut})
      clock[other] = std::max(clock[other], ended_[kScalar][other]);
    clock[pipe] = issued_[pipe];
    return clock;
  }

  void wait(Pipe pipe, const Clock& clock) {
    for (const Pipe other : kPipes) learn(pipe, other, clock[other]);
  }

  /// Whether instruction `number` of pipe `earlier` ends before the next one of `pipe` starts.
  bool has_ended(Pipe earlier, std::uint64_t number, Pipe pipe) const {
    return number <= ended_[pipe][earlier] || (earlier == kScalar && pipe == kScalar);
  }

  /// Whether a flag or barrier has come after that instruction.
  bool is_fenced(Pipe pipe, std::uint64_t number) const { return number <= fence_[pipe]; }

 private:
  void learn(Pipe pipe, Pipe other, std::uint64_t number) {
    ended_[pipe][other] = std::max(ended_[pipe][other], number);
  }

  Clock issued_{};
  Clock fence_{};
  std::array<Clock, 4> ended_{};
};

}  // namespace shapewright::emulator::kernel
