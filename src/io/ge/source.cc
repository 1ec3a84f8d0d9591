#include "io/ge/source.h"

#include <algorithm>

#include "base/text.h"
#include "io/table/encoding.h"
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

Source::Source(const std::string& path)
    : path_(path == "-" ? "standard input" : path),
      file_(MappedFile::open(path == "-" ? "/dev/stdin" : path)) {}

std::string_view Source::text() {
  std::string_view text = bytes();
  if (const char* encoding = wide_encoding(text); encoding != nullptr && !converted_) {
    if (!Decoder(encoding).decode(text, converted_.emplace())) {
      fail("is of an unknown kind: it starts like UTF-16 or UTF-32 text, but is not");
    }
  }
  if (converted_) text = *converted_;
  while (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  return text;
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
