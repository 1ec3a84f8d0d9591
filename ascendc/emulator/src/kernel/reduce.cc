#include <cmath>
#include <utility>

#include "kernel/vector.h"

namespace shapewright::emulator::kernel {
namespace {

using AscendC::ReduceOrder;
using AscendC::ReduceType;

// What some lanes reduce to.
struct Partial {
  float value = 0;
  std::uint32_t index = 0;
  Origin origin = kDefined;
  bool exists = false;
};

// Combines in the order, and with the rounding, of the hardware.
class Reducer {
 public:
  Reducer(Repeats& repeats, ReduceType how, const Operand& source)
      : repeats_(&repeats), how_(how), type_(source.type), stream_(repeats, source, Use::kRead) {
    repeats.require(type_, kReals, kReals);
    if (!is_real(type_)) {
      repeats.core.halt();
    }
  }

  void run(bool by_blocks) const {
    const bool is_quick = how_ == ReduceType::SUM && type_.bytes == 4;
    repeats_->run(!is_quick ? 7 : by_blocks ? 1 : 3, {&stream_});
  }

  Partial combine(const Partial& a, const Partial& b) const {
    if (!a.exists || !b.exists) return a.exists ? a : b;
    Partial result = a;
    if (how_ == ReduceType::SUM) {
      result.value = a.value + b.value;
      if (type_.bytes == 2) result.value = half(result.value);
    } else if (!std::isnan(a.value) &&
               (how_ == ReduceType::MAX ? !(b.value <= a.value) : !(b.value >= a.value))) {
      result = b;
    }
    result.origin = a.origin != kDefined ? a.origin : b.origin;
    if (std::isnan(result.value) && !std::isnan(a.value) && !std::isnan(b.value) &&
        result.origin == kDefined)
      report_nan();
    return result;
  }

  /// Neighbours first. Overwrites the partials.
  Partial tree(Partial* partials, std::size_t count) const {
    for (; count > 1; count = (count + 1) / 2) {
      for (std::size_t at = 0; at < count; at += 2)
        partials[at / 2] = at + 1 < count ? combine(partials[at], partials[at + 1]) : partials[at];
    }
    return partials[0];
  }

  /// The lanes of a repeat. Their indices start at `first`.
  Partial* load(std::int64_t repeat, std::int64_t first) {
    const LaneMask& mask = repeats_->mask(repeat);
    stream_.load(repeat, register_);
    widen(type_, register_.bytes.data(), repeats_->lanes, numbers_.data());
    for (int lane = 0; lane < repeats_->lanes; ++lane) {
      lanes_[lane] = {numbers_[lane], static_cast<std::uint32_t>(first + lane),
                      register_.origin(lane, type_.bytes), mask.has(lane)};
    }
    return lanes_.data();
  }

  void store_value(View& view, std::int64_t offset, const Partial& result) const {
    std::array<std::uint8_t, 8> bytes{};
    narrow(type_, &result.value, 1, bytes.data());
    write_element(repeats_->core, view, offset, type_.bytes, bytes.data(), result.origin);
  }

  void store_index(View& view, std::int64_t offset, int size, const Partial& result) const {
    const std::uint64_t index = result.index;
    write_element(repeats_->core, view, offset, size, &index, result.origin);
  }

 private:
  void report_nan() const {
    Core& core = repeats_->core;
    if (std::exchange(core.chip.has_made_nan, true)) return;
    core.report({"nan-produced", "sum in float, or guard the input", false},
                {" makes the first NaN, from infinities of both signs in ",
                 core.buffer.describe(stream_.view.region), " (block ", core.block, ")"});
  }

  Repeats* repeats_;
  ReduceType how_;
  Type type_;
  Stream stream_;
  Register register_;
  std::array<float, kMostLanes> numbers_;
  std::array<Partial, kMostLanes> lanes_;
};

}  // namespace

void reduce_all(Call call, ReduceType how, Local target, const Operand& source, Local work,
                const Lanes& lanes, bool with_index) {
  Core& core = current_core();
  const int size = source.type.bytes;
  Repeats repeats(core, call, lanes, size);
  Reducer reducer(repeats, how, source);
  if (repeats.count == 0) return;
  // On a 910B this form adds the repeats in a register, which the scalar unit then stores.
  const bool is_in_sequence =
      how == ReduceType::SUM && repeats.is_contiguous && is_910b(core.chip.soc);
  const std::int64_t per_repeat = how == ReduceType::SUM ? 1 : 2;
  const std::int64_t work_bytes = is_in_sequence ? 0 : repeats.count * per_repeat * size;
  View scratch = is_in_sequence ? View{} : core.buffer.open(work, work_bytes, Use::kWrite);
  View output = core.buffer.open(target, with_index ? 2 * size : size, Use::kWrite, size);
  reducer.run(false);
  for (std::int64_t left = repeats.count; !is_in_sequence && left > 1;) {
    left = (left * per_repeat + repeats.lanes - 1) / repeats.lanes;
    core.run(kVectorCallCycles + 7 * static_cast<double>(left));
  }

  if (core.computes) {
    std::vector<Partial> partials;
    for (std::int64_t repeat = 0; repeat < repeats.count; ++repeat) {
      const Partial partial =
          reducer.tree(reducer.load(repeat, repeat * repeats.lanes), repeats.lanes);
      if (is_in_sequence && repeat > 0) {
        partials[0] = reducer.combine(partials[0], partial);
      } else {
        partials.push_back(partial);
      }
    }
    const Partial result = reducer.tree(partials.data(), partials.size());
    if (work_bytes > 0) {
      core.buffer.spoil(
          scratch, 0, work_bytes,
          core.origin({"uninitialized-read", "give it a work tensor of its own"},
                      {" leaves its own temporaries in ", core.buffer.describe(work.region)}));
    }
    reducer.store_value(output, 0, result);
    if (with_index) reducer.store_index(output, size, size, result);
  }
  if (is_in_sequence || with_index) {
    core.sync(kVector, kScalar);
    core.timeline.run(call, kScalar, kScalarAccessCycles);
    core.sync(kScalar, kVector);
    core.sync(kScalar, kCopyOut);
  }
}

void reduce_repeats(Call call, ReduceType how, Local target, Parameter stride,
                    const Operand& source, const Lanes& lanes, ReduceOrder order) {
  Core& core = current_core();
  const int size = source.type.bytes;
  Repeats repeats(core, call, lanes, size);
  Reducer reducer(repeats, how, source);
  if (repeats.count == 0) return;
  if (how == ReduceType::SUM) order = ReduceOrder::ORDER_ONLY_VALUE;
  const int unit = order == ReduceOrder::ORDER_ONLY_VALUE   ? size
                   : order == ReduceOrder::ORDER_ONLY_INDEX ? 4
                                                            : 2 * size;
  const std::int64_t step = core.checked(stride, "dstRepStride") * unit;
  View output = core.buffer.open(target, (repeats.count - 1) * step + unit, Use::kWrite, unit);
  reducer.run(false);
  for (std::int64_t repeat = 0; core.computes && repeat < repeats.count; ++repeat) {
    const Partial result = reducer.tree(reducer.load(repeat, 0), repeats.lanes);
    const std::int64_t at = repeat * step;
    const bool index_leads = order == ReduceOrder::ORDER_INDEX_VALUE;
    if (order == ReduceOrder::ORDER_ONLY_INDEX) {
      reducer.store_index(output, at, unit, result);
      continue;
    }
    reducer.store_value(output, index_leads ? at + size : at, result);
    if (unit > size) reducer.store_index(output, index_leads ? at : at + size, size, result);
  }
}

void reduce_blocks(Call call, ReduceType how, Local target, Parameter stride, const Operand& source,
                   const Lanes& lanes) {
  Core& core = current_core();
  const int size = source.type.bytes;
  Repeats repeats(core, call, lanes, size);
  Reducer reducer(repeats, how, source);
  if (repeats.count == 0) return;
  const int block_lanes = static_cast<int>(kBlockBytes) / size;
  const auto blocks_in = [&](std::int64_t repeat) {
    return (repeats.mask(repeat).end() - 1) / block_lanes + 1;
  };
  const std::int64_t step = core.checked(stride, "dstRepStride") * 8 * size;
  const std::int64_t last = repeats.count - 1;
  View output = core.buffer.open(
      target, std::max<std::int64_t>(last * step + blocks_in(last) * size, blocks_in(0) * size),
      Use::kWrite, 8 * size);
  reducer.run(true);
  for (std::int64_t repeat = 0; core.computes && repeat < repeats.count; ++repeat) {
    Partial* partials = reducer.load(repeat, 0);
    for (int block = 0; block < 8; ++block) {
      const Partial result = reducer.tree(partials + block * block_lanes, block_lanes);
      if (result.exists) reducer.store_value(output, repeat * step + block * size, result);
    }
  }
}

}  // namespace shapewright::emulator::kernel
