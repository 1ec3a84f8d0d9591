// JSON objects as rows: one on each line, or spread over lines, or all in one array. A nested key
// is the column "usage.prompt_tokens". This only finds where each value lies, and builds no
// document.

#include <algorithm>
#include <charconv>
#include <map>

#include <fmt/core.h>

#include "base/text.h"
#include "io/table/row_source.h"

namespace shapewright {
namespace {

constexpr int kMaxDepth = 100;
constexpr std::size_t kMaxColumns = 4096;

// Python writes names that are not ASCII as \u escapes.
std::string unescape(std::string_view raw) {
  if (raw.find('\\') == kNotFound) return std::string(raw);
  std::string text;
  std::string units;
  Decoder decoder("UTF-16BE");
  for (std::size_t i = 0; i < raw.size(); ++i) {
    unsigned unit = 0;
    const char* digits = raw.data() + i + 2;
    if (raw.substr(i).starts_with("\\u") && i + 6 <= raw.size() &&
        std::from_chars(digits, digits + 4, unit, 16).ptr == digits + 4) {
      units += {static_cast<char>(unit >> 8U), static_cast<char>(unit)};
      std::string_view rest = units;
      if (!decoder.decode(rest, text) || rest.empty()) units.clear();
      i += 5;
    } else {
      text += raw[i] == '\\' ? raw[++i] : raw[i];
    }
  }
  return text;
}

class JsonRows final : public RowSource {
 public:
  explicit JsonRows(LineReader& lines) : lines_(&lines) {
    // The columns are the keys of the first rows.
    lines.rewind();
    for (Row row; (columns.empty() || !lines.has_sampled()) && next(row);) {
    }
    learning_ = false;
    in_array_ = false;
    started_ = false;
    text_ = {};
    at_ = 0;
    skipped = {};
    lines.rewind();
    lines.stream();
  }

  bool next(Row& row) override {
    if (!find_object()) return false;
    row.line = line_ = lines_->number();
    places_.assign(columns.size(), {});
    member_ = 0;
    read_object(kNotFound, 0);
    row.cells.resize(places_.size());
    for (std::size_t i = 0; i < places_.size(); ++i)
      row.cells[i] = text_.substr(places_[i].begin, places_[i].size);
    return true;
  }

 private:
  struct Place {
    std::size_t begin = 0;
    std::size_t size = 0;
  };
  struct Member {
    std::size_t parent = kNotFound;
    std::string key;
    std::size_t column = kNotFound;
  };

  bool find_object() {
    for (;; ++at_) {
      while (at_ >= text_.size()) {
        if (!start_line()) return false;
      }
      const char c = text_[at_];
      if (c == '{') return started_ = true;
      if (c == '[' && !in_array_) {
        in_array_ = true;
      } else if (c == ']' && in_array_) {
        in_array_ = false;
      } else if (c != ' ' && c != '\t' && c != ',') {
        lines_->fail(lines_->number(), excerpt(text_.substr(at_)) + " is not a JSON object");
      }
    }
  }

  bool start_line() {
    const std::optional<std::string_view> line = lines_->next();
    if (!line && in_array_) lines_->fail(lines_->number(), "the file ends inside a JSON array");
    text_ = trim(line.value_or(""));
    at_ = 0;
    if (text_.empty() || text_[0] == '{' || text_[0] == '[') return line.has_value();
    const bool comment = is_comment(text_) || text_.starts_with("//");
    if (comment || (!started_ && !in_array_)) {
      skipped.add(comment ? "a comment" : "text above the table", lines_->number(), text_);
      text_ = {};
    }
    return true;
  }

  // The next character that is not a space, from a later line if need be.
  char peek() {
    for (;; ++at_) {
      if (at_ == text_.size()) join_line();
      if (text_[at_] != ' ' && text_[at_] != '\t' && text_[at_] != '\n') return text_[at_];
    }
  }

  void join_line() {
    if (text_.data() != joined_.data()) joined_ = std::string(text_);
    const auto line = joined_.size() <= kMaxRowBytes ? lines_->next() : std::nullopt;
    if (!line) lines_->fail(line_, "the JSON object that starts here never ends");
    text_ = joined_.append("\n").append(*line);
  }

  [[noreturn]] void fail_expecting(std::string_view what) const {
    const std::int64_t line = lines_->number();
    const std::string where = line == line_ ? "" : fmt::format(" on line {}", line);
    lines_->fail(line_, fmt::format("broken JSON: expected {} at {}{}", what,
                                    excerpt(text_.substr(at_)), where));
  }

  bool take(char c) {
    if (peek() != c) return false;
    ++at_;
    return true;
  }

  void read_object(std::size_t parent, int depth) {
    ++at_;
    while (!take('}')) {
      if (peek() != '"') fail_expecting("a key in double quotes");
      const Place key = read_string();
      const bool wanted = depth == 0 || parent != kNotFound;
      const std::size_t column =
          wanted ? column_of(parent, text_.substr(key.begin, key.size)) : kNotFound;
      if (!take(':')) fail_expecting("a colon");
      const Place value = read_value(column, depth + 1);
      if (column != kNotFound) places_[column] = value;
      if (!take(',') && peek() != '}') fail_expecting("a comma or }");
    }
  }

  Place read_value(std::size_t column, int depth) {
    if (depth > kMaxDepth) lines_->fail(line_, "the JSON is nested too deeply");
    const char first = peek();
    if (first == '"') return read_string();
    const std::size_t begin = at_;
    if (first == '{') {
      read_object(column, depth);
    } else if (take('[')) {
      while (!take(']')) {
        read_value(kNotFound, depth + 1);
        if (!take(',') && peek() != ']') fail_expecting("a comma or ]");
      }
    } else {
      while (at_ < text_.size() && is_in_word(text_[at_])) ++at_;
      if (at_ == begin) fail_expecting("a value");
    }
    return {begin, at_ - begin};
  }

  static bool is_in_word(char c) {
    return is_digit(c) || c == '.' || c == '-' || c == '+' ||
           ((c | ' ') >= 'a' && (c | ' ') <= 'z');
  }

  Place read_string() {
    const std::size_t begin = at_ + 1;
    std::size_t end = begin;
    while (end < text_.size() && text_[end] != '"') end += text_[end] == '\\' ? 2 : 1;
    if (end >= text_.size()) fail_expecting("a closing quote");
    at_ = end + 1;
    return {begin, end - begin};
  }

  // Rows mostly repeat the keys of the row before, in order.
  std::size_t column_of(std::size_t parent, std::string_view key) {
    if (member_ == recent_.size())
      recent_.push_back({parent, std::string(key), look_up(parent, key)});
    Member& member = recent_[member_++];
    if (member.parent != parent || member.key != key)
      member = {parent, std::string(key), look_up(parent, key)};
    return member.column;
  }

  std::size_t look_up(std::size_t parent, std::string_view key) {
    const std::string name = (parent == kNotFound ? "" : columns[parent] + ".") + unescape(key);
    if (const auto found = index_.find(name); found != index_.end()) return found->second;
    if (!learning_ || columns.size() == kMaxColumns) return kNotFound;
    columns.push_back(name);
    places_.emplace_back();
    return index_[name] = columns.size() - 1;
  }

  LineReader* lines_;
  std::map<std::string, std::size_t> index_;
  std::vector<Member> recent_;
  bool learning_ = true;
  bool started_ = false;
  bool in_array_ = false;

  std::string_view text_;  // the current line, or `joined_`
  std::string joined_;
  std::size_t at_ = 0;
  std::int64_t line_ = 0;
  std::size_t member_ = 0;
  std::vector<Place> places_;
};

// Whether an object comes before anything that could be a row of another format.
bool starts_with_object(LineReader& lines) {
  lines.rewind();
  while (!lines.has_sampled()) {
    const std::optional<std::string_view> line = lines.next();
    if (!line) break;
    const std::string_view text =
        line->substr(std::min(line->find_first_not_of("[ \t"), line->size()));
    if (text.starts_with('{')) return true;
    if (is_comment(text) || text.starts_with("//")) continue;
    if (looks_like_value(text) || text.find_first_of(",;\t{") != kNotFound) break;
  }
  return false;
}

}  // namespace

std::unique_ptr<RowSource> open_json(LineReader& lines) {
  return starts_with_object(lines) ? std::make_unique<JsonRows>(lines) : nullptr;
}

}  // namespace shapewright
