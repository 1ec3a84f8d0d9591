#include <cstring>

#include "kernel/vector.h"

namespace shapewright::emulator::kernel {
namespace {

constexpr Types kGatheredOn310p =
    kReals | kSetOf<std::int16_t, std::uint16_t, std::int32_t, std::uint32_t>;
constexpr Types kGatheredOn910b = kGatheredOn310p | kSetOf<bfloat16_t>;

bool is_in_pattern(int pattern, std::int64_t lane) {
  if (pattern <= 2) return lane % 2 == pattern - 1;
  return pattern == 7 || lane % 4 == pattern - 3;
}

}  // namespace

void gather(Site site, const Operand& target, Local source, Local offsets, std::uint32_t base,
            const Lanes& lanes) {
  Core& core = current_core();
  const int size = target.type.bytes;
  Repeats repeats(core, {"Gather", site}, lanes, size);
  repeats.require(target.type, kGatheredOn910b, kGatheredOn310p);
  if (repeats.count == 0) return;
  const std::int64_t elements = (repeats.count - 1) * repeats.lanes + repeats.last.end();
  View places = core.buffer.open(offsets, elements * 4, Use::kRead);
  core.buffer.open(source, size, Use::kRead);
  Stream output(repeats, target, Use::kWrite);
  repeats.run(12.0 * repeats.lanes / 64);
  core.timeline.vector_bytes += elements * (4 + size);
  if (!core.computes) return;

  Register result;
  for (std::int64_t repeat = 0; repeat < repeats.count; ++repeat) {
    result.is_defined = true;
    const LaneMask& mask = repeats.mask(repeat);
    for (int lane = 0, end = mask.end(); lane < end; ++lane) {
      if (!mask.has(lane)) continue;
      std::uint32_t offset = 0;
      Origin origin = read_element(core, places, (repeat * repeats.lanes + lane) * 4, 4,
                                   reinterpret_cast<std::uint8_t*>(&offset));
      if (origin == kDefined) {
        Local element = source;
        element.address += static_cast<std::int32_t>(base + offset);
        View view = core.buffer.open(element, size, Use::kRead, size);
        origin = read_element(core, view, 0, size, &result.bytes[lane * size]);
      } else {
        core.chip.findings.add_use(origin,
                                   {", and ", place_of(core.call), " takes them as an offset"});
      }
      result.taint(lane, size, origin);
    }
    output.store(repeat, result);
  }
}

std::uint64_t gather_mask(Site site, const Operand& target, Local source, const Local* pattern,
                          int built_in, bool counts, std::uint32_t count,
                          const AscendC::GatherMaskParams& parameters) {
  Core& core = current_core();
  const int size = target.type.bytes;
  Repeats instruction(core, {"GatherMask", site}, counted(0), size);
  instruction.require(target.type, kGatheredOn910b, kGatheredOn310p);
  if (pattern == nullptr && (built_in < 1 || built_in > 7))
    core.stop({"bad-parameter", "the patterns are 1 to 7"}, {" is given the pattern ", built_in});
  const bool is_total = counts && !is_910b(core.chip.soc);
  core.require_chip(built_in != 7 || is_910b(core.chip.soc), {" with pattern 7"}, "use DataCopy");

  // A count is that of each repeat on a 910B, and that of all together on a 310P.
  const std::int64_t lanes = counts && !is_total ? count : instruction.lanes;
  const std::int64_t elements =
      is_total ? count : lanes * core.checked(parameters.repeatTimes, "repeatTimes");
  if (elements == 0) return 0;
  const std::int64_t block_step =
      core.checked(parameters.src0BlockStride, "src0BlockStride") * kBlockBytes;
  const std::int64_t repeat_step =
      core.checked(parameters.src0RepeatStride, "src0RepeatStride") * kBlockBytes;
  const std::int64_t pattern_step =
      core.checked(parameters.src1RepeatStride, "src1RepeatStride") * kBlockBytes;
  const auto offset_of = [&](std::int64_t element) {
    const std::int64_t byte = element % lanes * size;
    return element / lanes * repeat_step + byte / kBlockBytes * block_step + byte % kBlockBytes;
  };
  const auto bit_of = [&](std::int64_t element) {
    return element / lanes * pattern_step + element % lanes / 8;
  };
  const auto extent = [&](const auto& place, int bytes) {
    const std::int64_t whole = std::max(elements / lanes * lanes, std::min(lanes, elements));
    return std::max({place(elements - 1), place(whole - 1),
                     place(std::min(elements, kBlockBytes / size) - 1)}) +
           bytes;
  };
  View input = core.buffer.open(source, extent(offset_of, size), Use::kRead);
  View choices =
      pattern == nullptr ? View{} : core.buffer.open(*pattern, extent(bit_of, 1), Use::kRead);

  core.bytes.clear();
  core.origins.clear();
  std::int64_t kept = 0;
  for (std::int64_t element = 0; element < elements; ++element) {
    bool is_kept = pattern == nullptr && is_in_pattern(built_in, element % lanes);
    if (pattern != nullptr && core.computes) {
      std::uint8_t bits = 0;
      const Origin origin = read_element(core, choices, bit_of(element), 1, &bits);
      if (origin != kDefined)
        core.chip.findings.add_use(origin,
                                   {", and ", place_of(core.call), " takes them as its pattern"});
      is_kept = (bits >> (element % lanes % 8) & 1) != 0;
    }
    if (!is_kept) continue;
    ++kept;
    if (!core.computes) continue;
    core.bytes.resize(kept * size);
    core.origins.resize(kept * size, read_element(core, input, offset_of(element), size,
                                                  &core.bytes[(kept - 1) * size]));
  }
  View output = core.buffer.open(target.tensor, kept * size, Use::kWrite);
  if (core.computes && kept > 0)
    core.buffer.write(output, 0, kept * size, core.bytes.data(), core.origins.data());
  const std::int64_t repeats = (elements + instruction.lanes - 1) / instruction.lanes;
  core.run(kVectorCallCycles + 2 * static_cast<double>(repeats));
  core.guess_cost();
  core.timeline.vector_bytes += (elements + kept) * size;
  return kept;
}

void broadcast_blocks(Site site, const Operand& target, Local source, Parameter count) {
  Core& core = current_core();
  const int size = target.type.bytes;
  core.mask_counts = false;
  Repeats repeats(core, {"Brcb", site}, repeated(kRepeatBytes / std::max(size, 2), count), size);
  repeats.require(target.type, kGatheredOn910b, kGatheredOn310p);
  View input = core.buffer.open(source, repeats.count * 8 * size, Use::kRead);
  Stream output(repeats, target, Use::kWrite);
  if (!is_910b(core.chip.soc)) core.buffer.use_scratch();
  repeats.run(1);
  core.guess_cost();
  Register result;
  for (std::int64_t repeat = 0; core.computes && repeat < repeats.count; ++repeat) {
    result.is_defined = true;
    for (int block = 0; block < 8; ++block) {
      std::uint8_t* bytes = &result.bytes[block * kBlockBytes];
      result.taint(block, kBlockBytes,
                   read_element(core, input, (repeat * 8 + block) * size, size, bytes));
      for (int at = size; at < kBlockBytes; at += size) std::memcpy(bytes + at, bytes, size);
    }
    output.store(repeat, result);
  }
}

}  // namespace shapewright::emulator::kernel
