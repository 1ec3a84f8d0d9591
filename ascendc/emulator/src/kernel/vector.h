#pragma once

// What all vector instructions share: repeats, masks, strides and cost.

#include <array>
#include <cstdint>
#include <initializer_list>

#include "kernel/core.h"
#include "kernel/numbers.h"

namespace shapewright::emulator::kernel {

constexpr int kMostLanes = 128;

/// A bit for each lane of a repeat.
struct LaneMask {
  static LaneMask first(std::int64_t lanes);

  bool has(int lane) const { return ((words[lane / 64] >> (lane % 64)) & 1U) != 0; }
  /// The last lane that is on, plus one.
  int end() const;
  int count() const { return __builtin_popcountll(words[0]) + __builtin_popcountll(words[1]); }

  std::array<std::uint64_t, 2> words{};
};

/// One repeat of one operand.
struct Register {
  /// Of the first undefined byte of an element.
  Origin origin(int lane, int size) const;
  /// Marks an element as undefined, unless `origin` is kDefined.
  void taint(int lane, int size, Origin origin);
  void fill(Scalar scalar, int lanes);

  alignas(8) std::array<std::uint8_t, kRepeatBytes> bytes{};
  /// Means nothing while all is defined.
  std::array<Origin, kRepeatBytes> origins{};
  bool is_defined = true;
};

class Stream;

/// The vector instruction under way.
struct Repeats {
  /// `widest` is the size of the widest element, which sets the lanes.
  Repeats(Core& on, const Call& call, const Lanes& lanes, int widest);

  const LaneMask& mask(std::int64_t repeat) const { return repeat + 1 == count ? last : usual; }
  /// Stops the kernel if the emulator cannot even compute with that dtype.
  void require(Type type, Types on_910b, Types on_310p);
  /// Puts it on the timeline. A repeat takes at least `cycles`, and longer if `sources` collide.
  void run(double cycles, std::initializer_list<const Stream*> sources = {}) const;

  Core& core;
  int lanes;
  std::int64_t count = 0;
  /// The operands' strides do not apply.
  bool is_contiguous;
  LaneMask usual, last;
};

/// An operand, repeat by repeat.
class Stream {
 public:
  Stream(const Repeats& repeats, const Operand& operand, Use use);

  /// An operand that does not exist leaves the register as it is.
  void load(std::int64_t repeat, Register& into);
  void store(std::int64_t repeat, const Register& from);
  /// The operands of one repeat must be the same or apart.
  void check_overlap(const Stream& source) const;
  bool stands_still() const { return repeat_step_ == 0; }

  View view;

 private:
  friend struct Repeats;

  std::int64_t offset_of(int lane) const {
    return lane / block_lanes_ * block_step_ + std::int64_t{lane % block_lanes_} * size_;
  }
  /// Calls `visit(place in the register, offset in the operand, bytes)` for each run of lanes.
  template <class Visit>
  void for_each_run(std::int64_t repeat, Visit visit) const;

  const Repeats* repeats_;
  int size_;
  int block_lanes_ = 1;
  std::int64_t block_step_ = 0;
  std::int64_t repeat_step_ = 0;
};

/// Bytes at any place in a region, as a gather reads them.
Origin read_element(Core& core, View& view, std::int64_t offset, int size, std::uint8_t* into);
void write_element(Core& core, View& view, std::int64_t offset, int size, const void* from,
                   Origin origin);

}  // namespace shapewright::emulator::kernel
