#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "io/table/encoding.h"

namespace shapewright {

/// The most bytes in one line, or in one row that spans lines.
inline constexpr std::size_t kMaxRowBytes = std::size_t{64} << 20U;

/// The lines of a file or pipe, as UTF-8 and without their ends. Every call may throw FileError.
class LineReader {
 public:
  /// "-" is standard input.
  explicit LineReader(const std::string& path);

  /// Valid until the next call.
  std::optional<std::string_view> next();
  /// Of the last line, from 1.
  std::int64_t number() const { return number_; }

  /// Goes back to the first line. What has been read stays in memory until stream() is called.
  void rewind();
  /// Whether enough has been read since rewind() to judge the file by.
  bool has_sampled() const;
  void stream() { streaming_ = true; }

  const std::string& name() const { return name_; }
  std::int64_t bytes_read() const { return bytes_read_; }
  /// 0 for a pipe.
  std::int64_t bytes_total() const { return bytes_total_; }
  [[noreturn]] void fail(std::int64_t line, std::string_view cause) const;

 private:
  void read_chunk();
  void append_chunk();
  void append_text(std::string_view text);
  std::string_view as_utf8(std::string_view line);

  std::string name_;
  Descriptor file_;
  std::int64_t bytes_read_ = 0;
  std::int64_t bytes_total_ = 0;
  bool at_end_ = false;
  bool streaming_ = false;

  std::string chunk_;  // read but not yet decoded
  std::optional<Decoder> wide_;
  std::optional<Decoder> gbk_;
  bool after_return_ = false;
  bool all_ascii_ = true;

  std::string text_;  // with every line end as \n
  std::size_t position_ = 0;
  std::int64_t number_ = 0;
  std::string converted_;
};

}  // namespace shapewright
