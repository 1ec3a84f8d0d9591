#include "io/table/line_reader.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <fmt/core.h>

#include "base/text.h"
#include "shapewright/error.h"

namespace shapewright {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{1} << 17U;
constexpr std::size_t kSampleBytes = std::size_t{1} << 20U;
constexpr std::int64_t kSampleLines = 500;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

[[noreturn]] void fail_to_read(const std::string& name) {
  const std::string cause = std::generic_category().message(errno);
  throw FileError(fmt::format("cannot read {}: {}", quote(name), cause));
}

}  // namespace

LineReader::LineReader(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  struct stat status = {};
  if (!file_.is_open() || ::fstat(file_.number(), &status) != 0) fail_to_read(name_);
  if (S_ISREG(status.st_mode)) bytes_total_ = status.st_size;
  read_chunk();
  if (const auto what = describe_binary(chunk_))
    throw FileError(fmt::format("{} is {}", quote(name_), *what));
  if (const char* encoding = wide_encoding(chunk_)) wide_.emplace(encoding);
  append_chunk();
}

std::optional<std::string_view> LineReader::next() {
  std::size_t end = std::string_view(text_).find('\n', position_);
  while (end == std::string::npos && !at_end_) {
    if (text_.size() - position_ > kMaxRowBytes)
      fail(number_ + 1, fmt::format("the line is longer than {} MiB", kMaxRowBytes >> 20U));
    if (streaming_) text_.erase(0, std::exchange(position_, 0));
    const std::size_t searched = text_.size();
    read_chunk();
    append_chunk();
    end = text_.find('\n', searched);
  }
  if (position_ >= text_.size()) return std::nullopt;
  end = std::min(end, text_.size());
  const std::string_view line(text_.data() + position_, end - position_);
  position_ = end + 1;
  ++number_;
  return all_ascii_ || is_ascii(line) ? line : as_utf8(line);
}

void LineReader::rewind() {
  position_ = 0;
  number_ = 0;
}

bool LineReader::has_sampled() const {
  return number_ >= kSampleLines || position_ >= kSampleBytes;
}

void LineReader::fail(std::int64_t line, std::string_view cause) const {
  throw FileError(fmt::format("{}, line {}: {}", quote(name_), line, cause));
}

// Fills the chunk even from a pipe, so that the encoding is judged on the same bytes as in a file.
void LineReader::read_chunk() {
  std::size_t size = chunk_.size();
  chunk_.resize(kChunkBytes);
  while (size < chunk_.size() && !at_end_) {
    const ssize_t count = ::read(file_.number(), chunk_.data() + size, chunk_.size() - size);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_to_read(name_);
    at_end_ = count == 0;
    size += static_cast<std::size_t>(count);
    bytes_read_ += count;
  }
  chunk_.resize(size);
}

void LineReader::append_chunk() {
  if (!wide_) {
    append_text(chunk_);
    chunk_.clear();
    return;
  }
  std::string_view rest = chunk_;
  std::string decoded;
  const bool valid = wide_->decode(rest, decoded);
  append_text(decoded);
  if (!valid || (at_end_ && !rest.empty())) {
    fail(number_ + 1 + std::ranges::count(std::string_view(text_).substr(position_), '\n'),
         "the file starts as UTF-16 or UTF-32 text, but is cut short or something else here");
  }
  chunk_.erase(0, chunk_.size() - rest.size());
}

void LineReader::append_text(std::string_view text) {
  all_ascii_ = all_ascii_ && is_ascii(text);
  while (!text.empty()) {
    if (std::exchange(after_return_, false) && text[0] == '\n') text.remove_prefix(1);
    const std::size_t end = text.find('\r');
    text_ += text.substr(0, end);
    if (end == std::string_view::npos) return;
    text_ += '\n';
    after_return_ = true;
    text.remove_prefix(end + 1);
  }
}

// Line by line, because files that were joined may each have their own mark or encoding. A line
// in some third encoding stays as it is: its digits and separators are still ASCII.
std::string_view LineReader::as_utf8(std::string_view line) {
  while (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  if (is_utf8(line)) return line;
  if (!gbk_) gbk_.emplace("GB18030");
  converted_.clear();
  std::string_view rest = line;
  return gbk_->decode(rest, converted_) && rest.empty() ? converted_ : line;
}

}  // namespace shapewright
