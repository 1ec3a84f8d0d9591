#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "io/ge/source.h"

namespace shapewright::ge_ir {

/// Text that is not the message it should be.
class SyntaxError : public std::runtime_error {
 public:
  SyntaxError(const char* cause, const char* at, bool cut_short)
      : std::runtime_error(cause), position(at), is_cut_short(cut_short) {}

  const char* position;
  bool is_cut_short;
};

/// Throws the FileError for an error in `source.text()`, which holds `what`, such as "a GE dump".
[[noreturn]] void refuse(Source& source, const SyntaxError& error, std::string_view what);

/// The place that a message and those inside it have reached.
struct TextCursor {
  /// `walked` is told of the progress.
  explicit TextCursor(std::string_view text, Source* walked = nullptr)
      : at(std::to_address(text.begin())), end(std::to_address(text.end())), source(walked) {}

  const char* at;
  const char* end;
  Source* source;
};

/// Walks the fields of one message in protobuf's text format, keeping nothing. Names may be quoted,
/// so a JSON object reads too. Each element of a list is a field. Throws SyntaxError.
class TextFields {
 public:
  /// The message that runs to the end of the text.
  explicit TextFields(TextCursor& cursor) : cursor_(&cursor) {}

  /// Skips the value of the last field if it was not read.
  bool next();
  std::string_view name() const { return name_; }
  bool is_message() const { return *cursor_->at == '{'; }

  /// Walk it to its end before going on with this one. Before next(), it is a whole JSON object.
  TextFields message();
  /// A string without its escapes, or a bare word.
  std::string string();
  /// Also `true` and `false`.
  std::int64_t integer();

 private:
  bool skip_space();
  std::string_view take_word();
  std::string_view take_quoted();
  void skip_value();
  [[noreturn]] void fail(const char* cause) const;

  TextCursor* cursor_;
  std::string_view name_;
  bool is_nested_ = false;
  bool in_list_ = false;
  bool is_unread_ = false;
};

}  // namespace shapewright::ge_ir
