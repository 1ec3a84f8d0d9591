#include "kernel/vector.h"

#include <cstring>

namespace shapewright::emulator::kernel {
namespace {

constexpr int kBankGroups = 16;
constexpr Fault kBadMask = {"bad-parameter",
                            "a repeat has 128 lanes of a 16-bit type, and 64 of a 32-bit one"};

}  // namespace

LaneMask LaneMask::first(std::int64_t lanes) {
  const auto word = [](std::int64_t bits) {
    return bits >= 64 ? ~std::uint64_t{0}
                      : (std::uint64_t{1} << std::max<std::int64_t>(bits, 0)) - 1;
  };
  return {{word(lanes), word(lanes - 64)}};
}

int LaneMask::end() const {
  if (words[1] != 0) return 128 - __builtin_clzll(words[1]);
  return words[0] == 0 ? 0 : 64 - __builtin_clzll(words[0]);
}

Origin Register::origin(int lane, int size) const {
  for (int at = lane * size; !is_defined && at < (lane + 1) * size; ++at) {
    if (origins[at] != kDefined) return origins[at];
  }
  return kDefined;
}

void Register::taint(int lane, int size, Origin origin) {
  if (origin == kDefined) return;
  if (is_defined) origins.fill(kDefined);
  is_defined = false;
  std::fill_n(&origins[lane * size], size, origin);
}

void Register::fill(Scalar scalar, int lanes) {
  const int size = scalar.type.bytes;
  for (int lane = 0; size > 0 && lane < lanes; ++lane)
    std::memcpy(&bytes[lane * size], &scalar.bits, size);
}

Repeats::Repeats(Core& on, const Call& call, const Lanes& given, int widest)
    : core(on),
      lanes(static_cast<int>(kRepeatBytes) / std::max(widest, 2)),
      is_contiguous(given.form == Lanes::kCount) {
  core.begin(call, kVector);
  if (widest > 8)
    core.stop({"unsupported-call", "use a plain dtype"}, {" is given too wide a dtype"});
  const LaneMask all = LaneMask::first(lanes);
  if (is_contiguous || core.mask_counts) {
    std::int64_t elements =
        is_contiguous ? core.checked(given.count, "the count")
        : given.form == Lanes::kExternalMask
            ? static_cast<std::int32_t>(core.mask[0])
            : static_cast<std::int32_t>(given.mask.words_given != nullptr ? *given.mask.words_given
                                                                          : given.mask.low);
    if (elements < 0)
      core.stop({"bad-parameter", "check the tail's length"}, {" is given a count of ", elements});
    count = (elements + lanes - 1) / lanes;
    usual = all;
    last = LaneMask::first(elements - (count - 1) * lanes);
    if (is_contiguous) {
      core.mask = LaneMask::first(kMostLanes).words;
      core.mask_counts = false;
    }
    return;
  }

  count = core.checked(given.count, "repeatTime");
  if (count < 0)
    core.stop({"bad-parameter", "check the tail's length"}, {" is given ", count, " repeats"});
  if (given.form == Lanes::kMask && given.mask.words_given != nullptr) {
    core.mask = {given.mask.words_given[0], lanes > 64 ? given.mask.words_given[1] : 0};
  } else if (given.form == Lanes::kMask) {
    if (given.mask.low > static_cast<std::uint64_t>(lanes))
      core.report(kBadMask, {" is given a mask of ", given.mask.low, " for ", lanes, " lanes"});
    core.mask = LaneMask::first(std::min<std::uint64_t>(given.mask.low, lanes)).words;
  }
  usual = last = {{core.mask[0] & all.words[0], core.mask[1] & all.words[1]}};
  if (usual.end() == 0) count = 0;
}

void Repeats::require(Type type, Types on_910b, Types on_310p) {
  const Types known = is_910b(core.chip.soc) ? on_910b : on_310p;
  if ((known & set_of(type)) != 0) return;
  core.require_chip(false, {known == 0 ? "" : " for " + name_of(type)},
                    known == 0 ? "use other calls on this chip" : "Cast to a dtype that it takes");
  if (type.kind == Kind::kOther) {
    core.halt();
  }
}

void Repeats::run(double cycles, std::initializer_list<const Stream*> sources) const {
  if (count == 0) return;
  // A bank group serves one read in each cycle.
  std::array<int, kBankGroups> reads{};
  int most = 0;
  for (const Stream* source : sources) {
    if (source->size_ == 0) continue;
    const int blocks =
        source->block_step_ == 0 ? 1 : (mask(0).end() - 1) / source->block_lanes_ + 1;
    for (int block = 0; block < blocks; ++block) {
      const std::int64_t address = source->view.address + block * source->block_step_;
      most = std::max(most, ++reads[address / kBlockBytes % kBankGroups]);
    }
  }
  core.run(kVectorCallCycles + static_cast<double>(count) * std::max<double>(cycles, most));
}

Stream::Stream(const Repeats& repeats, const Operand& operand, Use use)
    : repeats_(&repeats), size_(repeats.count == 0 ? 0 : operand.type.bytes) {
  if (size_ == 0) return;
  Core& core = repeats.core;
  block_lanes_ = static_cast<int>(kBlockBytes) / size_;
  block_step_ = kBlockBytes;
  repeat_step_ = std::int64_t{repeats.lanes} * size_;
  if (!repeats.is_contiguous) {
    block_step_ = core.checked(operand.block_stride, "a block stride") * kBlockBytes;
    repeat_step_ = core.checked(operand.repeat_stride, "a repeat stride") * kBlockBytes;
    if (repeat_step_ < 0)
      core.stop({"bad-parameter", "strides go forwards"}, {" is given a negative stride"});
    if (use != Use::kRead && block_step_ == 0 && repeats.usual.end() > block_lanes_) {
      core.report({"bad-parameter", "use a dstBlkStride of 1 or more"},
                  {" writes all blocks of a repeat to one place, in no defined order"});
    }
  }
  const auto end_of = [&](std::int64_t repeat) {
    const int lanes = repeats.mask(repeat).end();
    const std::int64_t bytes = offset_of(lanes - 1) + size_;
    return repeat * repeat_step_ + (lanes > block_lanes_ ? std::max(bytes, kBlockBytes) : bytes);
  };
  const std::int64_t last = repeats.count - 1;
  view = core.buffer.open(operand.tensor,
                          std::max(end_of(last), end_of(std::max<std::int64_t>(last - 1, 0))), use);
  core.timeline.vector_bytes +=
      (last * repeats.usual.count() + repeats.last.count()) * size_ * (use == Use::kUpdate ? 2 : 1);
}

template <class Visit>
void Stream::for_each_run(std::int64_t repeat, Visit visit) const {
  const LaneMask& mask = repeats_->mask(repeat);
  const int end = mask.end();
  const bool has_gaps = mask.count() != end;
  for (int lane = 0; lane < end;) {
    if (has_gaps && !mask.has(lane)) {
      ++lane;
      continue;
    }
    const int limit =
        block_step_ == kBlockBytes ? end : std::min(end, (lane / block_lanes_ + 1) * block_lanes_);
    int next = has_gaps ? lane + 1 : limit;
    while (next < limit && mask.has(next)) ++next;
    visit(lane * size_, repeat * repeat_step_ + offset_of(lane), (next - lane) * size_);
    lane = next;
  }
}

void Stream::load(std::int64_t repeat, Register& into) {
  if (size_ == 0) return;
  if (!into.is_defined) into.origins.fill(kDefined);
  into.is_defined = true;
  for_each_run(repeat, [&](int place, std::int64_t offset, int bytes) {
    into.is_defined &=
        repeats_->core.buffer.read(view, offset, bytes, &into.bytes[place], &into.origins[place]);
  });
}

void Stream::store(std::int64_t repeat, const Register& from) {
  for_each_run(repeat, [&](int place, std::int64_t offset, int bytes) {
    repeats_->core.buffer.write(view, offset, bytes, &from.bytes[place],
                                from.is_defined ? nullptr : &from.origins[place]);
  });
}

void Stream::check_overlap(const Stream& source) const {
  if (size_ == 0 || source.size_ != size_) return;
  const std::int64_t shift = source.view.address - view.address;
  if (shift == 0 && source.block_step_ == block_step_) return;
  const int blocks = (repeats_->mask(0).end() - 1) / block_lanes_ + 1;
  if (shift >= blocks * block_step_ + kBlockBytes ||
      -shift >= blocks * source.block_step_ + kBlockBytes)
    return;
  for (int written = 0; written < blocks; ++written) {
    for (int read = 0; read < blocks; ++read) {
      if (read == written || written * block_step_ != shift + read * source.block_step_) continue;
      Core& core = repeats_->core;
      core.report({"operand-overlap", "make them the same, or keep them apart"},
                  {" has a source and a destination in ", core.buffer.describe(view.region),
                   " that overlap in part within one repeat"});
      return;
    }
  }
}

Origin read_element(Core& core, View& view, std::int64_t offset, int size, std::uint8_t* into) {
  std::array<Origin, 8> origins{};
  if (core.buffer.read(view, offset, size, into, origins.data())) return kDefined;
  return *std::max_element(origins.begin(), origins.end());
}

void write_element(Core& core, View& view, std::int64_t offset, int size, const void* from,
                   Origin origin) {
  std::array<Origin, 8> origins{};
  origins.fill(origin);
  core.buffer.write(view, offset, size, static_cast<const std::uint8_t*>(from), origins.data());
}

void set_mask(std::uint64_t high, std::uint64_t low) { current_core().mask = {low, high}; }

void set_mask_lanes(std::int64_t lanes, Site site) {
  Core& core = current_core();
  core.note({"SetVectorMask", site});
  if (lanes < 0 || lanes > kMostLanes) core.report(kBadMask, {" is given ", lanes, " lanes"});
  core.mask = LaneMask::first(lanes).words;
}

void set_mask_counts(bool counts) { current_core().mask_counts = counts; }

}  // namespace shapewright::emulator::kernel
