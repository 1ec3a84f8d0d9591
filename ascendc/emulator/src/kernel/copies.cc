#include <cstring>

#include "kernel/core.h"
#include "kernel/numbers.h"

namespace shapewright::emulator::kernel {
namespace {

constexpr std::int64_t kMostPieces = 4095;
constexpr std::int64_t kMostPieceBytes = 2097151;

// A copy, in bytes.
struct Layout {
  std::int64_t count = 0;
  std::int64_t length = 0;
  std::int64_t source_gap = 0;
  std::int64_t target_gap = 0;

  bool is_empty() const { return count == 0 || length == 0; }
  /// Of all the pieces, if each takes `piece` bytes.
  std::int64_t extent(std::int64_t piece, std::int64_t gap) const {
    return count * piece + (count - 1) * gap;
  }
};

Layout begin_copy(Core& core, const Pieces& pieces, Site site, Pipe pipe, const Local& tensor) {
  const bool is_padded = pieces.unit == Pieces::kBytes;
  core.begin({is_padded ? "DataCopyPad" : "DataCopy", site}, pipe);
  if (pieces.unit == Pieces::kElements) {
    const std::int64_t bytes = core.checked(pieces.length, "the count") * pieces.type.bytes;
    if (bytes % kBlockBytes != 0) {
      core.buffer.open(tensor, 0, Use::kRead, 1);
      core.report({"rounded-down", "round the count up to 32 bytes, or use DataCopyPad", false},
                  {" of ", pieces.length.value, " elements (", bytes, " bytes) for ",
                   core.buffer.describe(tensor.region), " moves only ",
                   bytes / kBlockBytes * kBlockBytes / pieces.type.bytes,
                   ": the size is rounded down to a multiple of 32 bytes"});
    }
    return {1, bytes / kBlockBytes * kBlockBytes};
  }

  core.require_chip(!is_padded || is_910b(core.chip.soc), {},
                    "use DataCopy, and move the last block back so that it ends with the data");
  const auto unit = [&](bool is_global) { return is_padded && is_global ? 1 : kBlockBytes; };
  const Layout layout = {core.checked(pieces.count, "blockCount"),
                         core.checked(pieces.length, "blockLen") * unit(true),
                         core.checked(pieces.source_gap, "srcStride") * unit(pipe == kCopyIn),
                         core.checked(pieces.target_gap, "dstStride") * unit(pipe == kCopyOut)};
  constexpr Fault kBad = {"bad-parameter", "blockLen counts bytes, and blockCount is at most 4095"};
  if (layout.count > kMostPieces) core.report(kBad, {" has a blockCount of ", layout.count});
  if (is_padded && layout.length > kMostPieceBytes)
    core.stop(kBad, {" has a blockLen of ", layout.length, ", and the most is ", kMostPieceBytes});
  if (layout.length % pieces.type.bytes != 0)
    core.report(
        kBad, {" has a blockLen of ", layout.length, ", which is no whole ", name_of(pieces.type)});
  return layout;
}

// Writes what surrounds the data of a piece, which is at `left` in the core's staging bytes.
bool pad(Core& core, const Padding& padding, int element, std::int64_t left, std::int64_t length,
         bool is_defined) {
  const std::int64_t size = std::ssize(core.bytes);
  if (size == length) return is_defined;
  const bool has_padding = padding.left.value != 0 || padding.right.value != 0;
  std::uint64_t value = padding.has_value ? padding.value : core.pad_value.bits;
  Origin origin = kDefined;
  if (!has_padding) {
    std::memcpy(&value, core.bytes.data(), std::min<std::int64_t>(element, sizeof(value)));
    origin =
        core.origin({"pad-filler", "set rightPadding and isPad, or leave the filler out", false},
                    {" fills its last block with copies of the first element, not with zeros"});
  } else if (!padding.has_value && core.pad_value.type.bytes == 0) {
    value = 0x7FA57FA57FA57FA5;
    origin = core.origin({"uninitialized-read", "set isPad and paddingValue"},
                         {" pads with arbitrary bytes, as isPad is false"});
  }
  if (is_defined) std::fill(core.origins.begin(), core.origins.end(), kDefined);
  for (std::int64_t at = left == 0 ? length : 0; at < size; at += at + 1 == left ? length + 1 : 1) {
    core.bytes[at] = static_cast<std::uint8_t>(value >> (at % element % 8 * 8));
    core.origins[at] = origin;
  }
  return is_defined && origin == kDefined;
}

void stage(Core& core, std::int64_t bytes) {
  core.bytes.resize(bytes);
  core.origins.resize(bytes);
}

}  // namespace

void copy(Local target, Global source, const Pieces& pieces, const Padding& padding, Site site) {
  Core& core = current_core();
  const Layout layout = begin_copy(core, pieces, site, kCopyIn, target);
  if (layout.is_empty()) return;
  const int element = pieces.type.bytes;
  const std::int64_t left = core.checked(padding.left, "leftPadding") * element;
  const std::int64_t right = core.checked(padding.right, "rightPadding") * element;
  if (std::max(left, right) > kBlockBytes) {
    core.report({"bad-parameter", "each padding counts elements, and may take 32 bytes"},
                {" is asked to pad by ", std::max(left, right), " bytes"});
  }
  if (element == 8 && padding.has_value && padding.value != 0 && left + right > 0)
    core.report({"bad-parameter", "pad with 0"}, {" cannot pad a 64-bit type with another value"});

  const std::int64_t piece = whole_blocks(left + layout.length + right);
  View view = core.buffer.open(target, layout.extent(piece, layout.target_gap), Use::kWrite);
  GlobalSpace& memory = core.chip.memory;
  memory.check_range(core, source, layout.extent(layout.length, layout.source_gap), false);
  core.run_copy(layout.count * whole_blocks(layout.length));
  if (!core.computes) return;
  stage(core, piece);
  for (std::int64_t index = 0; index < layout.count; ++index) {
    bool is_defined = memory.read(core, source + index * (layout.length + layout.source_gap),
                                  layout.length, &core.bytes[left], &core.origins[left]);
    is_defined = pad(core, padding, element, left, layout.length, is_defined);
    core.buffer.write(view, index * (piece + layout.target_gap), piece, core.bytes.data(),
                      is_defined ? nullptr : core.origins.data());
  }
}

void copy(Global target, Local source, const Pieces& pieces, Site site) {
  Core& core = current_core();
  const Layout layout = begin_copy(core, pieces, site, kCopyOut, source);
  if (layout.is_empty()) return;
  const std::int64_t piece = whole_blocks(layout.length);
  View view = core.buffer.open(source, layout.extent(piece, layout.source_gap), Use::kRead);
  GlobalSpace& memory = core.chip.memory;
  memory.check_range(core, target, layout.extent(layout.length, layout.target_gap), true);
  if (core.atomic != Atomic::kNone && core.atomic_type != pieces.type) {
    core.report({"bad-parameter", "call SetAtomicNone() before a plain copy", false},
                {" of ", name_of(pieces.type), " is atomic for ", name_of(core.atomic_type),
                 ", as set at ", place_of(core.atomic_site)});
  }
  core.run_copy(layout.count * piece);
  if (!core.computes) return;
  stage(core, layout.length);
  for (std::int64_t index = 0; index < layout.count; ++index) {
    const bool is_defined = core.buffer.read(view, index * (piece + layout.source_gap),
                                             layout.length, core.bytes.data(), core.origins.data());
    memory.write(core, target + index * (layout.length + layout.target_gap), layout.length,
                 core.bytes.data(), is_defined ? nullptr : core.origins.data());
  }
}

void copy(Local target, Local source, const Pieces& pieces, Site site) {
  Core& core = current_core();
  const Layout layout = begin_copy(core, pieces, site, kVector, source);
  if (layout.is_empty()) return;
  const std::int64_t piece = layout.length;
  View from = core.buffer.open(source, layout.extent(piece, layout.source_gap), Use::kRead);
  View to = core.buffer.open(target, layout.extent(piece, layout.target_gap), Use::kWrite);
  const std::int64_t repeats = layout.count * ((piece + kRepeatBytes - 1) / kRepeatBytes);
  core.run(kVectorCallCycles + static_cast<double>(repeats));
  core.timeline.vector_bytes += 2 * layout.count * piece;
  if (!core.computes) return;
  stage(core, piece);
  for (std::int64_t index = 0; index < layout.count; ++index) {
    const bool is_defined = core.buffer.read(from, index * (piece + layout.source_gap), piece,
                                             core.bytes.data(), core.origins.data());
    core.buffer.write(to, index * (piece + layout.target_gap), piece, core.bytes.data(),
                      is_defined ? nullptr : core.origins.data());
  }
}

void fill_global(Call call, Global target, std::uint64_t count, Scalar value) {
  Core& core = current_core();
  core.begin(call, kCopyOut);
  const auto bytes =
      static_cast<std::int64_t>(std::min(count, std::uint64_t{1} << 48)) * value.type.bytes;
  if (bytes == 0) return;
  GlobalSpace& memory = core.chip.memory;
  memory.check_range(core, target, bytes, true);
  core.guess_cost();
  const auto inside =
      std::min<std::int64_t>(bytes, static_cast<std::int64_t>(memory.bytes_from(target)));
  core.run_copy(inside);
  if (!core.computes || inside == 0) return;
  stage(core, inside);
  for (std::int64_t at = 0; at < inside; ++at)
    core.bytes[at] = static_cast<std::uint8_t>(value.bits >> (at % value.type.bytes * 8));
  memory.write(core, target, inside, core.bytes.data(), nullptr);
  core.sync(kCopyOut, kScalar);
}

void set_atomic(Call call, Atomic mode, Type type) {
  Core& core = current_core();
  core.note(call);
  if (mode != Atomic::kNone) {
    constexpr Types kEverywhere = kReals | kSetOf<std::int16_t>;
    constexpr Types kOn910b = kEverywhere | kSetOf<bfloat16_t, std::int8_t, std::int32_t>;
    const Types known = is_910b(core.chip.soc) ? kOn910b : mode == Atomic::kAdd ? kEverywhere : 0;
    core.require_chip((known & set_of(type)) != 0, {" for ", name_of(type)},
                      "write partial results to the workspace, and combine them after SyncAll");
  }
  core.atomic = mode;
  core.atomic_type = type;
  core.atomic_site = call.site;
}

void set_pad_value(Scalar value) { current_core().pad_value = value; }

}  // namespace shapewright::emulator::kernel
