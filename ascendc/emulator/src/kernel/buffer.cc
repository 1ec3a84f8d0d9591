#include <cstring>
#include <new>

#include "kernel/core.h"

namespace shapewright::emulator::kernel {
namespace {

constexpr std::int64_t kScratchBytes = 8192;

template <class T>
T* allocate(std::int64_t count) {
  void* memory = std::malloc(count * sizeof(T));
  if (memory == nullptr) throw std::bad_alloc();
  return static_cast<T*>(memory);
}

const char* verb(Use use) { return use == Use::kRead ? " reads " : " writes "; }

// The bytes that live regions hold or have touched. Tensors at fixed addresses may overlap.
std::int64_t covered(const std::vector<Region>& regions, std::int64_t Region::* length) {
  std::vector<std::pair<std::int64_t, std::int64_t>> spans;
  for (const Region& region : regions) {
    if (region.is_live) spans.emplace_back(region.address, region.address + region.*length);
  }
  std::sort(spans.begin(), spans.end());
  std::int64_t total = 0;
  std::int64_t reached = 0;
  for (const auto& [begin, end] : spans) {
    total += std::max(end, reached) - std::max(begin, reached);
    reached = std::max(end, reached);
  }
  return total;
}

}  // namespace

void poison(std::uint8_t* bytes, std::int64_t count) {
  std::int64_t done = std::min<std::int64_t>(count, kPoison.size());
  if (done > 0) std::memcpy(bytes, kPoison.data(), done);
  for (; done < count; done *= 2) std::memcpy(bytes + done, bytes, std::min(done, count - done));
}

bool are_zeros(const std::uint8_t* bytes, std::int64_t count) {
  return count == 0 || (bytes[0] == 0 && std::memcmp(bytes, bytes + 1, count - 1) == 0);
}

UnifiedBuffer::UnifiedBuffer(Core& core)
    : core_(&core),
      size_(core.chip.soc.ub_bytes),
      bytes_(allocate<std::uint8_t>(size_)),
      origins_(allocate<Origin>(size_)),
      history_(allocate<History>(size_ / kBlockBytes)) {}

int UnifiedBuffer::add(const Region& region) {
  regions_.push_back(region);
  const int number = static_cast<int>(regions_.size());
  if (region.address + region.bytes > size_ && allocated_ <= size_) {
    core_->report(
        {"buffer-capacity", "use smaller tiles; count every buffer, and both of a pair"},
        {" puts the end of ", describe(number), " at byte ", region.address + region.bytes,
         ", but the unified buffer of the ", core_->chip.soc.name, " has ", size_});
  }
  allocated_ = std::max(allocated_, region.address + region.bytes);
  Timeline& timeline = core_->timeline;
  if (allocated_ > timeline.most_allocated)
    timeline.most_allocated = std::max(timeline.most_allocated, covered(regions_, &Region::bytes));
  return number;
}

const std::string& UnifiedBuffer::describe(int number) const {
  const Region& region = regions_[number - 1];
  if (region.description.empty()) {
    constexpr const char* kOwners[] = {"queue", "buffer", "tensor"};
    const std::string name =
        region.owner == Region::kTensor
            ? variable_at(region.site)
            : first_argument({"InitBuffer", region.site}, region.earlier_calls);
    region.description = name.empty()
                             ? join({"the ", kOwners[region.owner], " of ", place_of(region.site)})
                             : join({kOwners[region.owner], " \"", name, "\""});
  }
  return region.description;
}

void UnifiedBuffer::check_lease(const Local& tensor) {
  if (tensor.region <= 0 || tensor.region > std::ssize(regions_)) {
    core_->stop({"queue-misuse", "call InitBuffer, and get the tensor from the queue or buffer"},
                {" is given a LocalTensor that has no memory"});
  }
  const Region& region = regions_[tensor.region - 1];
  if (!region.is_live) {
    core_->report({"queue-misuse", "call InitBuffer again, and get a new tensor"},
                  {" uses ", describe(tensor.region), " after its TPipe was reset or destroyed"});
  } else if (region.lease != tensor.lease) {
    core_->report({"queue-misuse", "move FreeTensor after the tensor's last use"},
                  {" uses a tensor of ", describe(tensor.region), " after FreeTensor"});
  }
}

// The compiler orders scalar accesses against the other pipes, tensor by tensor.
void UnifiedBuffer::insert_sync(Region& region, Use use) {
  const Pipe pipe = core_->pipe;
  for (const Pipe other : kPipes) {
    if ((other == kScalar) == (pipe == kScalar)) continue;
    const std::uint64_t last =
        std::max(region.last_write[other], use == Use::kRead ? 0 : region.last_read[other]);
    if (!core_->order.has_ended(other, last, pipe)) core_->sync(other, pipe);
  }
  (use == Use::kRead ? region.last_read : region.last_write)[pipe] = core_->number;
}

View UnifiedBuffer::open(const Local& tensor, std::int64_t bytes, Use use, int alignment) {
  check_lease(tensor);
  Region& region = regions_[tensor.region - 1];
  const std::int64_t begin = tensor.address - region.address;
  const std::int64_t end = begin + bytes;
  if (tensor.address % alignment != 0) {
    core_->stop({"misaligned", "keep offsets into a LocalTensor to whole blocks of 32 bytes"},
                {verb(use), describe(tensor.region), " from byte ",
                 region.owner == Region::kTensor ? tensor.address : begin,
                 ", which is no multiple of ", alignment});
  }
  if (bytes > 0 && (begin < 0 || end > region.bytes)) {
    core_->report({"out-of-range", "compare the count and strides with the size in InitBuffer"},
                  {verb(use), "bytes ", begin, " to ", end, " of ", describe(tensor.region),
                   ", which has ", region.bytes});
  }
  if (bytes > 0 && (tensor.address < 0 || tensor.address + bytes > size_)) core_->halt();
  if (bytes > 0 && std::min(end, region.bytes) > region.touched) {
    region.touched = std::min(end, region.bytes);
    Timeline& timeline = core_->timeline;
    // A scalar loop grows it element by element.
    if (core_->pipe != kScalar || region.touched % kBlockBytes == 0)
      timeline.most_touched = std::max(timeline.most_touched, covered(regions_, &Region::touched));
  }
  if (!core_->is_strict) insert_sync(region, use);
  if (core_->computes && bytes > 0) reach(tensor.address + bytes);
  return {tensor.region, tensor.address};
}

void UnifiedBuffer::reach(std::int64_t end) {
  constexpr std::int64_t kStep = 1024;
  if (end <= reached_) return;
  const std::int64_t bytes = std::min(size_, (end + kStep - 1) / kStep * kStep) - reached_;
  poison(bytes_.get() + reached_, bytes);
  std::memset(origins_.get() + reached_, kUnwritten, bytes);
  std::fill_n(history_.get() + reached_ / kBlockBytes, bytes / kBlockBytes, History{});
  reached_ += bytes;
}

void UnifiedBuffer::check_order(const View& view, const Access& earlier, bool wrote, Use use) {
  const Pipe pipe = core_->pipe;
  if (earlier.pipe == pipe && earlier.number == core_->number) {
    if (wrote && use == Use::kRead && !view.accumulates) {
      core_->report({"operand-overlap", "write to another tensor, or split the call"},
                    {" reads bytes of ", describe(view.region),
                     " that an earlier repeat of the same call has written"});
    }
    return;
  }
  if (core_->order.has_ended(earlier.pipe, earlier.number, pipe)) return;
  const bool is_automatic =
      earlier.pipe == kScalar || pipe == kScalar || (earlier.pipe == kVector && pipe == kVector);
  if (is_automatic && !core_->is_strict) return;

  const Fault fault = {"missing-sync",
                       earlier.pipe == pipe ? "put a PipeBarrier for that pipe between the two"
                       : is_automatic ? "put SetFlag and WaitFlag between the two"
                                      : "pass the tensor through a queue of the right "
                                        "position, or put SetFlag and WaitFlag between the two"};
  if (core_->chip.findings.has(fault, core_->call.site)) return;
  const std::string lacking =
      earlier.pipe == pipe ? join({"PipeBarrier<PIPE_", kPipeNames[pipe], ">"})
                           : join({kPipeNames[earlier.pipe], "_", kPipeNames[pipe], " event"});
  core_->report(fault, {verb(use), describe(view.region), " while ",
                        place_of(core_->chip.calls[earlier.call]), " may still be ",
                        wrote ? "writing" : "reading", " it: no ", lacking, " lies between them"});
}

void UnifiedBuffer::track(View& view, std::int64_t address, std::int64_t bytes, Use use) {
  const Pipe pipe = core_->pipe;
  const Order& order = core_->order;
  for (const std::int64_t end = address + bytes; address < end;) {
    const std::int64_t first = address % kBlockBytes;
    const std::int64_t count = std::min(kBlockBytes - first, end - address);
    const auto mask = static_cast<std::uint32_t>(((std::uint64_t{1} << count) - 1) << first);
    History& history = history_.get()[address / kBlockBytes];
    address += count;

    const auto check = [&](const Access& earlier, bool wrote) {
      if ((earlier.bytes & mask) != 0 && !order.has_ended(earlier.pipe, earlier.number, pipe))
        check_order(view, earlier, wrote, use);
    };
    check(history.write, true);
    if (use != Use::kRead) {
      for (const Access& read : history.reads) check(read, false);
    }
    // Accesses with no flag between them end together, so one record serves for both.
    Access& last = use == Use::kRead ? history.reads[pipe] : history.write;
    const bool merges = last.pipe == pipe && !order.is_fenced(pipe, last.number) &&
                        (pipe == kScalar || core_->is_strict || last.number == core_->number);
    last = {core_->number, mask | (merges ? last.bytes : 0), core_->call_number, pipe};
  }
}

bool UnifiedBuffer::read(View& view, std::int64_t offset, std::int64_t bytes, std::uint8_t* into,
                         Origin* origins) {
  const std::int64_t address = view.address + offset;
  track(view, address, bytes, Use::kRead);
  std::memcpy(into, bytes_.get() + address, bytes);
  const Origin* known = origins_.get() + address;
  if (are_defined(known, bytes)) return true;
  for (std::int64_t at = 0; at < bytes; ++at) {
    if (known[at] == kUnwritten && view.unwritten == kDefined) {
      view.unwritten =
          core_->origin({"uninitialized-read", "fill them first, or leave them out of the count"},
                        {" reads bytes of ", describe(view.region), " that nothing has written"});
    }
    origins[at] = known[at] == kUnwritten ? view.unwritten : known[at];
  }
  return false;
}

void UnifiedBuffer::write(View& view, std::int64_t offset, std::int64_t bytes,
                          const std::uint8_t* from, const Origin* origins) {
  const std::int64_t address = view.address + offset;
  track(view, address, bytes, Use::kWrite);
  std::memcpy(bytes_.get() + address, from, bytes);
  if (origins == nullptr) {
    std::memset(origins_.get() + address, kDefined, bytes);
  } else {
    std::memcpy(origins_.get() + address, origins, bytes);
  }
}

void UnifiedBuffer::spoil(View& view, std::int64_t offset, std::int64_t bytes, Origin origin) {
  const std::int64_t address = view.address + offset;
  track(view, address, bytes, Use::kWrite);
  poison(bytes_.get() + address, bytes);
  std::memset(origins_.get() + address, origin, bytes);
}

std::uint8_t* UnifiedBuffer::raw(std::int64_t address, std::int64_t bytes) {
  reach(address + bytes);
  return bytes_.get() + address;
}

void UnifiedBuffer::trust(int number) {
  const Region& trusted = region(number);
  if (trusted.address + trusted.bytes > size_) core_->halt();
  reach(trusted.address + trusted.bytes);
  std::memset(origins_.get() + trusted.address, kDefined, trusted.bytes);
}

void UnifiedBuffer::use_scratch() {
  const std::int64_t scratch = size_ - kScratchBytes;
  if (allocated_ <= scratch) return;
  for (int number = 1; number <= std::ssize(regions_); ++number) {
    const Region& victim = region(number);
    if (!victim.is_live || victim.address + victim.bytes <= scratch) continue;
    Fault fault = {"scratch-overwritten", "leave the last 8 KiB of the unified buffer free", false};
    const std::string message = join({" uses the last 8 KiB of the unified buffer as scratch, and ",
                                      describe(number), " lies there"});
    core_->report(fault, {message});
    // How much it writes is not published, so only the first block counts as lost.
    if (core_->computes && reached_ > scratch && victim.address <= scratch) {
      fault.is_error = true;
      Origin* first = origins_.get() + scratch;
      std::replace(first, first + kBlockBytes, kDefined, core_->origin(fault, {message}));
    }
    return;
  }
}

}  // namespace shapewright::emulator::kernel
