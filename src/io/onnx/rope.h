#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/atomic_file.h"
#include "io/onnx/schema.h"
#include "io/page_trail.h"

namespace shapewright::onnx {

/// A protobuf message under construction. Long runs of bytes are referred to rather than copied,
/// so its size is known without holding the weights; they must outlive it.
class Rope {
 public:
  void integer(Tag tag, std::int64_t value);
  void real(Tag tag, float value);
  /// Always copied.
  void text(Tag tag, std::string_view value);
  void message(Tag tag, const Rope& nested);
  /// Bytes that are already encoded.
  void keep(std::string_view run);
  /// The fields of `encoded` with none of these tags.
  void keep_except(std::string_view encoded, std::initializer_list<Tag> tags);

  std::size_t size() const { return size_; }
  void write(AtomicFile& file, PageTrail& trail) const;

 private:
  struct Piece {
    std::string_view kept;
    std::string added;  // follows `kept`
  };

  void add(std::string_view bytes);
  void varint(std::uint64_t value);

  std::vector<Piece> pieces_;
  std::size_t size_ = 0;
};

}  // namespace shapewright::onnx
