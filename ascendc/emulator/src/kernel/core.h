#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernel/buffer.h"
#include "kernel/costs.h"
#include "kernel/events.h"
#include "kernel/findings.h"
#include "kernel/global.h"
#include "kernel/pipes.h"
#include "kernel/queues.h"
#include "kernel/scheduler.h"
#include "kernel/timeline.h"
#include "shapewright/emulator/kernel/calls.h"

namespace shapewright::emulator::kernel {

/// What the cores of one launch share.
struct Chip {
  Chip(const Launch& launch, int cores);

  /// A small number for a call, so that memory can remember who touched it.
  std::uint16_t number_of(const Call& call);

  const Soc& soc;
  const RunOptions options;
  const std::uint32_t blocks;
  const std::uint64_t tiling_key;
  Findings findings;
  Scheduler scheduler;
  Bandwidth bandwidth;
  /// The memory counts as the bottleneck until no copy has had to wait for this long.
  static constexpr double kCalmCycles = 16384;
  double crowded_until = kCalmCycles;
  GlobalSpace memory;
  std::vector<Timeline> timelines;
  std::vector<std::string> printed;
  std::vector<std::string> guessed_calls;
  std::vector<Call> calls;
  Call last_call;
  bool has_made_nan = false;
};

/// A core, while it runs one block.
struct Core {
  Core(Chip& on, int index, std::int64_t block_index);

  /// Starts an instruction. Open its operands next, as that may insert a wait, and then run it.
  void begin(const Call& of, Pipe on);
  /// Starts a call that only the scalar pipe sees.
  void note(const Call& of);
  void run(double cycles) { timeline.run(call, pipe, cycles); }
  /// Runs a copy, which shares the memory's bandwidth with other cores.
  void run_copy(std::int64_t moved);
  /// The call's cost is not published.
  void guess_cost();

  /// The message follows the call's name.
  void report(const Fault& fault, Words message);
  [[noreturn]] void stop(const Fault& fault, Words message);
  [[noreturn]] void stop_at(const Fault& fault, Site site, Words message);
  /// For a fault that has been reported.
  [[noreturn]] void halt();
  Origin origin(const Fault& fault, Words message);
  /// The value that the device would see; a finding if that is not what the user wrote.
  std::int64_t checked(Parameter parameter, const char* name);
  void require_chip(bool has_it, Words what, const char* hint);

  Signal signal(Pipe from) { return {order.signal(from), timeline.ready(from)}; }
  void wait(Pipe on, const Signal& signal);
  /// Later work of `to` waits for all the work of `from` so far.
  void sync(Pipe from, Pipe to) { wait(to, signal(from)); }
  void sync_every_pipe();

  Chip& chip;
  const std::int64_t block;
  const bool is_strict;
  const bool computes;
  Timeline& timeline;
  Order order;
  UnifiedBuffer buffer;
  Events events;
  Queues queues;

  // The instruction under way.
  Call call;
  Pipe pipe = kScalar;
  std::uint64_t number = 0;
  std::uint16_t call_number = 0;
  /// What it carries from one memory to another.
  std::vector<std::uint8_t> bytes;
  std::vector<Origin> origins;

  /// How often it has passed SyncAll.
  int meetings = 0;
  std::array<std::uint64_t, 2> mask = {~std::uint64_t{0}, ~std::uint64_t{0}};
  bool mask_counts = false;
  Atomic atomic = Atomic::kNone;
  Type atomic_type = {Kind::kOther, 0};
  Site atomic_site;
  std::array<std::uint8_t, 16> compare_bits{};
  std::array<Origin, 16> compare_origins{};
  Scalar pad_value;
  std::optional<float> dequant_scale;
  bool key_matched = false;
  Site key_site;
};

/// The core of this thread. Throws std::logic_error outside a kernel.
Core& current_core();
/// Null outside a kernel.
Core*& core_of_thread();

}  // namespace shapewright::emulator::kernel
