#include <cstring>
#include <limits>
#include <utility>

#include "global_memory.h"
#include "kernel/core.h"
#include "kernel/numbers.h"

namespace shapewright::emulator::kernel {
namespace {

constexpr std::int64_t kLineBytes = 64;

constexpr Fault kSharedLine = {
    "core-conflict", "give each core whole lines of 64 bytes, or store with DataCopy", false};

bool may_race(const Core& core, Pipe earlier, std::uint64_t number) {
  return earlier == kCopyOut && !core.order.has_ended(earlier, number, core.pipe);
}

}  // namespace

std::string GlobalSpace::Tensor::describe() const {
  if (role == Role::kWorkspace) return "the workspace";
  return join({role == Role::kInput ? "input \"" : "output \"", name, "\""});
}

// Stores through a plain pointer go unseen, but they do replace the poison.
bool GlobalSpace::Tensor::is_unwritten(std::int64_t offset) const {
  if (origins[offset] != kUnwritten) return false;
  const std::int64_t word = offset / 4 * 4;
  for (std::int64_t at = word; at < std::min(word + 4, size); ++at) {
    if (origins[at] == kUnwritten && memory->data()[at] != kPoison[at % 4]) return false;
  }
  return true;
}

GlobalSpace::GlobalSpace(const Launch& launch) : computes_(!launch.options.timing_only) {
  for (const Argument& argument : launch.arguments) {
    Tensor& tensor = tensors_.emplace_back(Tensor{argument});
    tensor.base = reinterpret_cast<Global>(argument.memory->data());
    tensor.size = static_cast<std::int64_t>(argument.memory->size());
    if (!computes_ || argument.role == Role::kInput || argument.role == Role::kUpdated) continue;
    tensor.origins.assign(tensor.size, kUnwritten);
    poison(argument.memory->data(), tensor.size);
  }
}

GlobalSpace::Tensor* GlobalSpace::find(Global address) {
  Tensor* nearest = nullptr;
  Global least = std::numeric_limits<Global>::max();
  for (Tensor& tensor : tensors_) {
    const Global end = tensor.base + tensor.size;
    const Global distance =
        address < tensor.base ? tensor.base - address : std::max(address, end) - end;
    // An output that shares an input's memory comes after it, and is the one to check.
    if (distance > least) continue;
    least = distance;
    nearest = &tensor;
  }
  return least <= kGuardBytes ? nearest : nullptr;
}

void GlobalSpace::check_range(Core& core, Global address, std::int64_t bytes, bool writes) {
  const char* verb = writes ? " writes " : " reads ";
  const Tensor* tensor = find(address);
  if (tensor == nullptr) {
    core.stop(
        {"out-of-range", "call SetGlobalBuffer first, and check the offset"},
        {verb, "global memory far from every argument of the kernel (block ", core.block, ")"});
  }
  const auto begin = static_cast<std::int64_t>(address - tensor->base);
  const std::int64_t end = begin + bytes;
  if (begin >= 0 && end <= tensor->size) return;
  // Many kernels rely on slack. aclrtMalloc rounds a size up to whole blocks and adds one more;
  // graphs and PyTorch round to 512 bytes.
  if (begin >= 0 && !writes && !core.is_strict && end <= whole_blocks(tensor->size) + kBlockBytes)
    return;
  const bool is_in_slack = begin >= 0 && end <= (tensor->size + 511) / 512 * 512;
  Fault fault = {"out-of-range", "check the last tile of the last core"};
  if (is_in_slack) {
    fault.hint =
        "this is safe only if the allocator leaves room after the tensor; copy exact bytes";
    fault.is_error = core.is_strict;
  } else if (tensor->role == Role::kWorkspace) {
    fault.hint = "Tiling must ask for the user's bytes plus GetLibApiWorkSpaceSize()";
  }
  if (core.chip.findings.has(fault, core.call.site)) return;
  core.report(fault, {verb, "bytes ", begin, " to ", end, " of ", tensor->describe(),
                      ", which has ", tensor->size, " (block ", core.block, ")"});
}

void GlobalSpace::check_cache(Core& core, Tensor& tensor, std::int64_t begin, std::int64_t end,
                              bool writes) {
  for (auto line = tensor.cached.lower_bound(begin / kLineBytes);
       line != tensor.cached.end() && line->first * kLineBytes < end; ++line) {
    const auto [block, call] = line->second;
    if (block == core.block && core.pipe == kScalar) continue;
    if (writes && block != core.block) {
      core.report(kSharedLine,
                  {" in block ", core.block, " writes a 64-byte line of ", tensor.describe(),
                   " that ", place_of(core.chip.calls[call]), " has in the cache of block ", block,
                   ", so one may undo the other"});
      continue;
    }
    const std::int64_t first = line->first * kLineBytes;
    for (const Write& write :
         tensor.writes.within(std::max(begin, first), std::min(end, first + kLineBytes))) {
      if (write.pipe != kScalar) continue;
      core.report({"missing-sync", "call DataCacheCleanAndInvalid after SetValue", false},
                  {writes ? " writes " : " reads ", tensor.describe(), " while what ",
                   place_of(core.chip.calls[call]), " stored may still be in a scalar cache"});
    }
  }
}

bool GlobalSpace::read(Core& core, Global address, std::int64_t bytes, std::uint8_t* into,
                       Origin* origins) {
  Tensor& tensor = *find(address);
  const auto first = static_cast<std::int64_t>(address - tensor.base);
  const std::int64_t begin = std::clamp<std::int64_t>(first, 0, tensor.size);
  const std::int64_t end = std::clamp<std::int64_t>(first + bytes, 0, tensor.size);
  bool is_defined = true;
  const auto mark = [&](std::int64_t from, std::int64_t to, Origin origin) {
    if (is_defined) std::memset(origins, kDefined, bytes);
    is_defined = false;
    std::memset(origins + (from - first), origin, to - from);
  };
  if (end - begin < bytes) {
    poison(into, bytes);
    mark(first, first + bytes,
         core.origin({"out-of-range", "leave them out of the count"},
                     {" reads bytes beyond the end of ", tensor.describe()}));
    if (begin == end) return false;
    mark(begin, end, kDefined);
  }
  std::memcpy(into + (begin - first), tensor.memory->data() + begin, end - begin);

  if (!tensor.origins.empty() && !are_defined(&tensor.origins[begin], end - begin)) {
    const Origin unwritten =
        core.origin({"uninitialized-read",
                     "write or clear them first; if another core does, wait with SyncAll"},
                    {" reads bytes of ", tensor.describe(), " that nothing has written"});
    for (std::int64_t at = begin; at < end; ++at) {
      const Origin origin = tensor.origins[at];
      if (origin > kUnwritten || tensor.is_unwritten(at))
        mark(at, at + 1, origin == kUnwritten ? unwritten : origin);
    }
  }
  for (const Write& write : tensor.writes.within(begin, end)) {
    if (write.meetings != core.meetings) continue;
    const auto race = [&](const Fault& fault, const char* where) {
      mark(write.begin, write.end,
           core.origin(fault, {" reads bytes of ", tensor.describe(), " that ",
                               place_of(core.chip.calls[write.call]), where}));
    };
    if (write.block != core.block) {
      race({"core-conflict", "put SyncAll between the two"}, " writes in another block");
    } else if (may_race(core, write.pipe, write.number) &&
               (core.is_strict || core.pipe != kScalar)) {
      race({"missing-sync", "put SetFlag and WaitFlag from MTE3 between the two"},
           " may still be writing");
    }
  }
  check_cache(core, tensor, begin, end, false);
  return is_defined;
}

void GlobalSpace::check_earlier_writes(Core& core, Tensor& tensor, std::int64_t begin,
                                       std::int64_t end, const std::uint8_t* from) {
  const bool is_atomic = core.pipe == kCopyOut && core.atomic != Atomic::kNone;
  // A scalar store takes its whole cache line.
  const std::int64_t low = core.pipe == kScalar ? begin / kLineBytes * kLineBytes : begin;
  const std::int64_t high = core.pipe == kScalar ? low + kLineBytes : end;
  for (const Write& write : tensor.writes.within(low, high)) {
    const bool is_own = write.block == core.block;
    if (write.meetings != core.meetings || (is_atomic && write.is_atomic) ||
        (is_own && !may_race(core, write.pipe, write.number)))
      continue;
    const std::int64_t first = std::max(begin, write.begin);
    const std::int64_t last = std::min(end, write.end);
    const Call& other = core.chip.calls[write.call];
    if (first >= last) {
      if (is_own) continue;
      core.report(kSharedLine, {" in block ", core.block, " takes a 64-byte line of ",
                                tensor.describe(), " into its cache that ", place_of(other),
                                " writes in block ", write.block, ", so one may undo the other"});
      continue;
    }
    const bool differs =
        is_atomic || write.is_atomic ||
        std::memcmp(tensor.memory->data() + first, from + (first - begin), last - first) != 0;
    // SyncAll's page has every core clear the whole of its workspace.
    const bool clears = tensor.role == Role::kWorkspace && are_zeros(from, end - begin);
    if (!is_own && !differs && clears) continue;
    if (!is_own) {
      core.report({"core-conflict", "give each core its own part, or use SetAtomicAdd or SyncAll",
                   differs || core.is_strict},
                  {" in block ", core.block, " writes bytes ", first, " to ", last, " of ",
                   tensor.describe(), ", and so does ", place_of(other), " in block ", write.block,
                   differs ? "" : ", with the same values"});
    } else if (differs || core.is_strict) {
      core.report({"missing-sync", core.pipe == kScalar
                                       ? "put SetFlag and WaitFlag of MTE3_S between the two"
                                       : "put PipeBarrier<PIPE_MTE3> between the two"},
                  {" writes bytes ", first, " to ", last, " of ", tensor.describe(), " while ",
                   place_of(other), " may still be writing them"});
    }
  }
}

void GlobalSpace::write(Core& core, Global address, std::int64_t bytes, const std::uint8_t* from,
                        const Origin* origins) {
  Tensor& tensor = *find(address);
  const auto first = static_cast<std::int64_t>(address - tensor.base);
  const std::int64_t begin = std::clamp<std::int64_t>(first, 0, tensor.size);
  const std::int64_t end = std::clamp<std::int64_t>(first + bytes, 0, tensor.size);
  if (begin == end) return;
  from += begin - first;
  if (origins != nullptr) {
    origins += begin - first;
    tensor.origins.resize(tensor.size, kDefined);
  }
  check_earlier_writes(core, tensor, begin, end, from);
  check_cache(core, tensor, begin, end, true);
  const bool is_atomic = core.pipe == kCopyOut && core.atomic != Atomic::kNone;
  tensor.writes.add(
      {begin, end, core.block, core.number, core.meetings, core.call_number, core.pipe, is_atomic});
  if (core.pipe == kScalar) tensor.cached[begin / kLineBytes] = {core.block, core.call_number};

  std::uint8_t* target = tensor.memory->data() + begin;
  if (!is_atomic) {
    std::memcpy(target, from, end - begin);
    if (origins != nullptr) {
      std::memcpy(&tensor.origins[begin], origins, end - begin);
    } else if (!tensor.origins.empty()) {
      std::memset(&tensor.origins[begin], kDefined, end - begin);
    }
    return;
  }
  Origin uncleared = kDefined;
  for (std::int64_t at = begin; !tensor.origins.empty() && at < end; ++at) {
    Origin& origin = tensor.origins[at];
    if (origin == kUnwritten && uncleared == kDefined && tensor.is_unwritten(at)) {
      uncleared = core.origin(
          {"uninitialized-read",
           "clear it and call SyncAll first, or give the output an InitValue"},
          {" accumulates onto bytes of ", tensor.describe(), " that nothing has written"});
    }
    if (origin == kUnwritten) origin = uncleared;
    if (origin == kDefined && origins != nullptr) origin = origins[at - begin];
  }
  accumulate(core.atomic, core.atomic_type, target, from, end - begin);
}

void GlobalSpace::flush(const Core& core, Global address, bool whole) {
  for (Tensor& tensor : tensors_) {
    if (whole) {
      std::erase_if(tensor.cached,
                    [&](const auto& line) { return line.second.block == core.block; });
      continue;
    }
    const auto line =
        tensor.cached.find(static_cast<std::int64_t>(address - tensor.base) / kLineBytes);
    if (line != tensor.cached.end() && line->second.block == core.block) tensor.cached.erase(line);
  }
}

void GlobalSpace::require_zeros(Core& core, Global address, std::int64_t bytes) {
  check_range(core, address, bytes, true);
  // Each block may clear its own part just before it arrives.
  const std::int64_t own = core.block * kBlockBytes;
  if (!computes_ || bytes_from(address + own) < kBlockBytes) return;
  std::array<std::uint8_t, kBlockBytes> counter{};
  peek(address + own, kBlockBytes, counter.data());
  if (!are_zeros(counter.data(), kBlockBytes)) {
    core.report({"uninitialized-read", "clear 32 bytes of it for each block first"},
                {" needs zeros in ", find(address)->describe(), ", and may hang or not wait"});
  }
}

void GlobalSpace::check_outputs(Findings& findings) {
  for (const Tensor& tensor : tensors_) {
    const bool is_output = tensor.role == Role::kOutput || tensor.role == Role::kUpdated;
    if (!is_output || are_defined(tensor.origins.data(), std::ssize(tensor.origins))) continue;
    const auto element = static_cast<std::int64_t>(tensor.element_bytes);
    std::array<bool, 256> seen{};
    std::int64_t unwritten = 0;
    std::int64_t first = -1;
    for (std::int64_t at = 0; at < tensor.size; ++at) {
      const Origin origin = tensor.origins[at];
      if (tensor.is_unwritten(at)) {
        if (unwritten++ == 0) first = at;
      } else if (origin > kUnwritten && !std::exchange(seen[origin], true)) {
        findings.add_use(origin,
                         {", and they reach element ", at / element, " of ", tensor.describe()});
      }
    }
    if (unwritten == 0) continue;
    findings.add(
        {"unwritten-output", "check the tail of each core's part, and the last tile"}, Site(),
        {(unwritten + element - 1) / element, " of the ", tensor.size / element, " elements of ",
         tensor.describe(), " are never written; the first is ", first / element});
  }
}

void GlobalSpace::peek(Global address, std::int64_t bytes, std::uint8_t* into) {
  std::memset(into, 0, bytes);
  const auto there = std::min<std::size_t>(bytes_from(address), bytes);
  if (there == 0) return;
  const Tensor& tensor = *find(address);
  std::memcpy(into, tensor.memory->data() + (address - tensor.base), there);
}

std::size_t GlobalSpace::bytes_from(Global address) {
  const Tensor* tensor = find(address);
  if (tensor == nullptr || address - tensor->base > Global(tensor->size)) return 0;
  return tensor->base + tensor->size - address;
}

std::uint8_t* GlobalSpace::workspace() const {
  for (const Tensor& tensor : tensors_) {
    if (tensor.role == Role::kWorkspace) return tensor.memory->data();
  }
  return nullptr;
}

}  // namespace shapewright::emulator::kernel
