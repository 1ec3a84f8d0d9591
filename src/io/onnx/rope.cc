#include "io/onnx/rope.h"

#include <algorithm>
#include <array>
#include <bit>

#include "io/onnx/wire.h"

namespace shapewright::onnx {
namespace {

constexpr std::size_t kLongestCopy = 64;

std::uint64_t key(Tag tag, Fields::WireType type) {
  return std::uint64_t{tag} << 3U | static_cast<std::uint64_t>(type);
}

}  // namespace

void Rope::integer(Tag tag, std::int64_t value) {
  varint(key(tag, Fields::WireType::varint));
  varint(static_cast<std::uint64_t>(value));
}

void Rope::real(Tag tag, float value) {
  varint(key(tag, Fields::WireType::fixed32));
  const auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
  add({bytes.data(), bytes.size()});
}

void Rope::text(Tag tag, std::string_view value) {
  varint(key(tag, Fields::WireType::length_delimited));
  varint(value.size());
  add(value);
}

void Rope::message(Tag tag, const Rope& nested) {
  varint(key(tag, Fields::WireType::length_delimited));
  varint(nested.size());
  for (const Piece& piece : nested.pieces_) {
    keep(piece.kept);
    add(piece.added);
  }
}

void Rope::keep(std::string_view run) {
  if (!pieces_.empty() && pieces_.back().added.empty()) {
    // An unpacked list of weights is one run of many short fields.
    std::string_view& last = pieces_.back().kept;
    if (last.data() + last.size() == run.data()) {
      last = {last.data(), last.size() + run.size()};
      size_ += run.size();
      return;
    }
  }
  if (run.size() <= kLongestCopy) {
    add(run);
    return;
  }
  pieces_.push_back({.kept = run});
  size_ += run.size();
}

void Rope::keep_except(std::string_view encoded, std::initializer_list<Tag> tags) {
  const char* start = encoded.data();
  for (Fields field(encoded); field.next();) {
    if (std::ranges::find(tags, field.tag()) == tags.end()) continue;
    keep({start, field.position()});
    start = field.position() + field.encoded().size();
  }
  keep({start, encoded.data() + encoded.size()});
}

void Rope::write(AtomicFile& file, PageTrail& trail) const {
  constexpr std::size_t kChunk = std::size_t{1} << 20;
  for (const Piece& piece : pieces_) {
    for (std::size_t done = 0; done < piece.kept.size(); done += kChunk) {
      trail.reach(&piece.kept[done]);
      file.write(piece.kept.substr(done, kChunk));
    }
    file.write(piece.added);
  }
}

void Rope::add(std::string_view bytes) {
  if (pieces_.empty()) pieces_.emplace_back();
  pieces_.back().added += bytes;
  size_ += bytes.size();
}

void Rope::varint(std::uint64_t value) {
  std::array<char, protozero::max_varint_length> bytes{};
  const int length = protozero::add_varint_to_buffer(bytes.data(), value);
  add({bytes.data(), static_cast<std::size_t>(length)});
}

}  // namespace shapewright::onnx
