#include "io/ge/source.h"

#include <algorithm>

#include "base/text.h"
#include "shapewright/error.h"

namespace shapewright::ge_ir {
namespace {

// Removes and returns all before `end`, and removes that too.
std::string_view take_until(std::string_view& text, char end) {
  const std::string_view piece = text.substr(0, text.find(end));
  text.remove_prefix(std::min(piece.size() + 1, text.size()));
  return piece;
}

}  // namespace

Source::Source(const std::string& path, const std::string& encoding)
    : path_(path == "-" ? "standard input" : path),
      file_(MappedFile::open(path == "-" ? "/dev/stdin" : path)),
      decoder_(encoding) {}

std::string_view Source::text() {
  std::string_view rest = bytes();
  // A log may be cut short within a character.
  if (decoder_.converts() && !converted_ && !decoder_.decode(rest, converted_.emplace()))
    fail("is not in the encoding that --encoding names");
  return without_byte_order_mark(converted_ ? *converted_ : bytes());
}

void Source::fail(std::string_view predicate) const {
  throw FileError(quote(path_) + ' ' + std::string(predicate));
}

std::optional<std::string_view> Lines::next() {
  if (up_to_feed_.empty()) {
    if (rest_.empty()) return std::nullopt;
    source_->reach(std::to_address(rest_.begin()));
    up_to_feed_ = take_until(rest_, '\n');
  }
  ++number_;
  return take_until(up_to_feed_, '\r');
}

}  // namespace shapewright::ge_ir
