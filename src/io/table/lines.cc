#include "io/table/lines.h"

#include <algorithm>
#include <system_error>

#include "base/interruptible_read.h"
#include "base/text.h"
#include "io/file_kind.h"
#include "shapewright/error.h"

namespace shapewright {

TableLines::TableLines(const std::string& path, const std::string& encoding)
    : name(path == "-" ? "standard input" : path), decoder_(encoding) {
  file_ = path == "-" ? Descriptor(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0))
                      : open_interruptibly(path);
  while (text_.size() < (1U << 20U) && !at_end_) read_chunk();
  if (const auto what = describe_mistaken_table(text_)) throw FileError(quote(name) + *what);
}

void TableLines::read_chunk() {
  char chunk[1 << 16];
  const ssize_t count = read_interruptibly(file_, chunk);
  if (const int cause = errno; count < 0)
    throw FileError("cannot read " + quote(name) + ": " + std::generic_category().message(cause));
  at_end_ = count == 0;
  bytes_read += count;
  std::string_view rest = bytes_.append(chunk, chunk + count);
  std::size_t end = text_.size();
  const bool is_valid = decoder_.decode(rest, text_) && (!at_end_ || rest.empty());
  bytes_.erase(0, bytes_.size() - rest.size());
  if (!after_return_) end = std::min(text_.find('\r', end), text_.size());
  for (const char c : std::string_view(text_).substr(end))
    if (!std::exchange(after_return_, c == '\r') || c != '\n') text_[end++] = c == '\r' ? '\n' : c;
  text_.resize(end);
  if (at_end_ && !text_.empty() && text_.back() != '\n') text_ += '\n';
  if (is_valid) return;
  fail(number + 1 + std::ranges::count(text_.substr(position_), '\n'),
       "the text is cut short here, or is not in the encoding that --encoding names");
}

std::vector<std::string_view> TableLines::head() const {
  const std::string_view text =
      std::string_view(text_).substr(0, at_end_ ? kNotFound : text_.rfind('\n'));
  std::vector<std::string_view> lines = split(without_byte_order_mark(text), '\n');
  lines.resize(std::min<std::size_t>(lines.size(), 500));
  return lines;
}

std::optional<std::string_view> TableLines::next() {
  std::size_t end = text_.find('\n', position_);
  while (end == kNotFound && !at_end_) {
    const std::size_t searched = text_.erase(0, std::exchange(position_, 0)).size();
    if (searched > kMostBytes) fail(number + 1, "the line is longer than 64 MiB");
    read_chunk();
    end = text_.find('\n', searched);
  }
  if (position_ >= text_.size()) return std::nullopt;
  char* const start = &text_[position_];
  const std::string_view line(start, end - position_);
  if (line.find('\0') != kNotFound) std::replace(start, start + line.size(), '\0', ' ');
  position_ += line.size() + 1;
  ++number;
  return without_byte_order_mark(line);  // files that were joined each have one
}

void TableLines::fail(std::int64_t line, std::string cause, std::string_view text) const {
  throw FileError(quote(name) + ", line " + std::to_string(line) + ": " + std::move(cause) +
                  encoding_advice(text));
}

}  // namespace shapewright
