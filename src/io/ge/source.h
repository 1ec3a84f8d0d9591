#pragma once

#include <cstddef>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "base/encoding.h"
#include "base/mapped_file.h"

namespace shapewright::ge_ir {

/// A mapped file that stays out of resident memory while it is walked. Views of it live as long as
/// it does.
class Source {
 public:
  /// Throws FileError.
  explicit Source(const std::string& path, const std::string& encoding = {});

  const std::string& path() const { return path_; }
  std::string_view bytes() const { return file_.bytes(); }
  /// Without a byte order mark. Text that is not UTF-8 is converted, in memory.
  std::string_view text();

  /// Call this as a walk moves on.
  void reach(const char* position) {
    if (mark_ != nullptr && std::abs(position - mark_) < kStride) return;
    file_.release_pages();
    mark_ = position;
  }

  /// Throws FileError: `"a.om" <predicate>`.
  [[noreturn]] void fail(std::string_view predicate) const;

 private:
  static constexpr std::ptrdiff_t kStride = std::ptrdiff_t{8} << 20;

  std::string path_;
  MappedFile file_;
  Decoder decoder_;
  const char* mark_ = nullptr;
  std::optional<std::string> converted_;
};

/// The lines of a source's text, whichever of LF, CRLF and CR ends them.
class Lines {
 public:
  explicit Lines(Source& source) : source_(&source), rest_(source.text()) {}

  std::optional<std::string_view> next();
  /// Of the last line, from 1.
  std::ptrdiff_t number() const { return number_; }

 private:
  Source* source_;
  std::string_view rest_;
  std::string_view up_to_feed_;  // what is left before the next LF
  std::ptrdiff_t number_ = 0;
};

}  // namespace shapewright::ge_ir
