#include "io/ge/text_fields.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include <fmt/core.h>

#include "base/interrupt.h"
#include "base/text.h"

namespace shapewright::ge_ir {
namespace {

// A weight is one string, of any length: it is searched in pieces so that its pages can go.
constexpr std::ptrdiff_t kPiece = std::ptrdiff_t{1} << 20;

enum Class : std::uint8_t { kOther, kSpace, kWord, kQuote, kOpen, kClose, kComment };

constexpr auto kClasses = [] {
  std::array<Class, 256> classes = {};
  const auto set = [&](std::string_view members, Class value) {
    for (const char c : members) classes[static_cast<unsigned char>(c)] = value;
  };
  set(" \t\r\n,;", kSpace);
  set("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-", kWord);
  set("\"'", kQuote);
  set("{[", kOpen);
  set("}]", kClose);
  set("#", kComment);
  return classes;
}();

Class class_of(char c) { return kClasses[static_cast<unsigned char>(c)]; }

std::uint32_t take_digits(std::string_view& text, std::size_t most, int base) {
  std::uint32_t value = 0;
  const char* start = std::to_address(text.begin());
  const char* stop = std::from_chars(start, start + std::min(most, text.size()), value, base).ptr;
  text.remove_prefix(static_cast<std::size_t>(stop - start));
  return value;
}

void append_code_point(std::string_view& escaped, std::string& text) {
  std::uint32_t c = take_digits(escaped, 4, 16);
  if (c >= 0xD800 && c < 0xDC00 && escaped.starts_with("\\u")) {
    escaped.remove_prefix(2);
    c = 0x10000 + ((c - 0xD800) << 10U) + (take_digits(escaped, 4, 16) & 0x3FFU);
  }
  constexpr std::array<std::uint32_t, 4> kLeads = {0, 0xC0, 0xE0, 0xF0};
  std::size_t more = (c >= 0x80 ? 1 : 0) + (c >= 0x800 ? 1 : 0) + (c >= 0x10000 ? 1 : 0);
  text += static_cast<char>(kLeads[more] | c >> (6 * more));
  while (more-- > 0) text += static_cast<char>(0x80U | (c >> (6 * more) & 0x3FU));
}

std::string unescape(std::string_view escaped) {
  constexpr std::string_view kLetters = "abfnrtv";
  constexpr std::string_view kControls = "\a\b\f\n\r\t\v";
  std::string text;
  for (;;) {
    const std::size_t slash = escaped.find('\\');
    text += escaped.substr(0, slash);
    if (slash == std::string_view::npos || slash + 1 == escaped.size()) return text;
    escaped.remove_prefix(slash + 1);
    const char c = escaped[0];
    if (c >= '0' && c <= '7') {
      text += static_cast<char>(take_digits(escaped, 3, 8));
      continue;
    }
    escaped.remove_prefix(1);
    if (c == 'x') {
      text += static_cast<char>(take_digits(escaped, 2, 16));
    } else if (c == 'u') {
      append_code_point(escaped, text);
    } else {
      const std::size_t letter = kLetters.find(c);
      text += letter == std::string_view::npos ? c : kControls[letter];
    }
  }
}

}  // namespace

void refuse(Source& source, const SyntaxError& error, std::string_view what) {
  if (error.is_cut_short) {
    source.fail(
        fmt::format("is truncated: it starts as {}, and ends with a bracket or a string "
                    "still open; copy it again",
                    what));
  }
  Lines lines(source);
  for (auto line = lines.next(); line && std::to_address(line->end()) < error.position;)
    line = lines.next();
  source.fail(fmt::format("starts as {}, but is damaged on line {}: {}", what, lines.number(),
                          error.what()));
}

bool TextFields::next() {
  if (is_unread_) skip_value();
  TextCursor& cursor = *cursor_;
  if (cursor.source != nullptr) cursor.source->reach(cursor.at);
  for (;;) {
    if (!skip_space()) {
      if (is_nested_ || in_list_) fail("a message is not closed");
      return false;
    }
    if (in_list_) {
      if (*cursor.at != ']') break;
      ++cursor.at;
      in_list_ = false;
      continue;
    }
    if (is_nested_ && *cursor.at == '}') {
      ++cursor.at;
      return false;
    }
    name_ = class_of(*cursor.at) == kQuote ? take_quoted() : take_word();
    const bool has_colon = skip_space() && *cursor.at == ':';
    if (has_colon) ++cursor.at;
    if (!skip_space()) fail("a field has no value");
    if (!has_colon && class_of(*cursor.at) != kOpen) fail("a name has no colon after it");
    if (*cursor.at != '[') break;
    ++cursor.at;
    in_list_ = true;
  }
  is_unread_ = true;
  return true;
}

TextFields TextFields::message() {
  check_interrupt();
  if (!skip_space() || !is_message()) fail("a message should start here");
  ++cursor_->at;
  is_unread_ = false;
  TextFields inner(*cursor_);
  inner.is_nested_ = true;
  return inner;
}

std::string TextFields::string() {
  is_unread_ = false;
  return class_of(*cursor_->at) == kQuote ? unescape(take_quoted()) : std::string(take_word());
}

std::int64_t TextFields::integer() {
  is_unread_ = false;
  const std::string_view word = take_word();
  if (const std::optional<std::int64_t> value = parse_integer(word)) return *value;
  if (word != "true" && word != "false") fail("a value is not a whole number");
  return word == "true" ? 1 : 0;
}

// False at the end of the text.
bool TextFields::skip_space() {
  const char* at = cursor_->at;
  const char* end = cursor_->end;
  for (;;) {
    while (at != end && class_of(*at) == kSpace) ++at;
    if (at == end || *at != '#') break;
    while (at != end && *at != '\n' && *at != '\r') ++at;
  }
  cursor_->at = at;
  return at != end;
}

std::string_view TextFields::take_word() {
  const char* start = cursor_->at;
  const char* at = start;
  while (at != cursor_->end && class_of(*at) == kWord) ++at;
  if (at == start) fail("a name or a value should start here");
  cursor_->at = at;
  return {start, at};
}

std::string_view TextFields::take_quoted() {
  TextCursor& cursor = *cursor_;
  const char mark = *cursor.at++;
  const char* start = cursor.at;
  while (cursor.at != cursor.end) {
    if (cursor.source != nullptr) cursor.source->reach(cursor.at);
    const std::ptrdiff_t size = std::min(kPiece, cursor.end - cursor.at);
    const auto* found =
        static_cast<const char*>(std::memchr(cursor.at, mark, static_cast<std::size_t>(size)));
    cursor.at = found == nullptr ? cursor.at + size : found + 1;
    if (found == nullptr) continue;
    const char* slashes = found;
    while (slashes != start && slashes[-1] == '\\') --slashes;
    if ((found - slashes) % 2 == 0) return {start, found};
  }
  fail("a string is not closed");
}

// Counts brackets instead of recursing, so no depth is too great.
void TextFields::skip_value() {
  is_unread_ = false;
  TextCursor& cursor = *cursor_;
  if (class_of(*cursor.at) == kQuote) {
    take_quoted();
    return;
  }
  if (class_of(*cursor.at) != kOpen) {
    take_word();
    return;
  }
  std::size_t depth = 0;
  do {
    const char* at = cursor.at;
    while (at != cursor.end && class_of(*at) < kQuote) ++at;
    cursor.at = at;
    if (at == cursor.end) fail("a message is not closed");
    const Class found = class_of(*at);
    if (found == kQuote) {
      take_quoted();
    } else if (found == kComment) {
      skip_space();
    } else {
      depth = found == kOpen ? depth + 1 : depth - 1;
      ++cursor.at;
    }
  } while (depth > 0);
}

void TextFields::fail(const char* cause) const {
  throw SyntaxError(cause, cursor_->at, cursor_->at == cursor_->end);
}

}  // namespace shapewright::ge_ir
