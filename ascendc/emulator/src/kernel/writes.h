#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "kernel/pipes.h"

namespace shapewright::emulator::kernel {

/// A store to the bytes of an argument from `begin` up to `end`.
struct Write {
  std::int64_t begin, end;
  std::int64_t block;
  std::uint64_t number;
  /// How often its block had passed SyncAll.
  int meetings;
  std::uint16_t call;
  Pipe pipe;
  bool is_atomic;
};

/// For each byte of an argument, the last plain store and the last atomic one. An atomic store
/// builds on the plain one before it, so other cores still have to wait for that.
class Writes {
 public:
  void add(const Write& write);
  /// Those that reach into the range, cut to it. Valid until the next call.
  const std::vector<Write>& within(std::int64_t begin, std::int64_t end);

 private:
  /// By their end, and disjoint.
  std::array<std::map<std::int64_t, Write>, 2> by_kind_;
  std::vector<Write> found_;
};

}  // namespace shapewright::emulator::kernel
