// JSON objects as rows: one on each line, spread over lines, or all in one array.

#include <algorithm>
#include <cstring>
#include <memory>

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include "io/table/cell.h"
#include "io/table/lines.h"

namespace shapewright {
namespace {

constexpr unsigned kJsonFlags =
    rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseNumbersAsStringsFlag |
    rapidjson::kParseNanAndInfFlag | rapidjson::kParseTrailingCommasFlag;

// NOLINTBEGIN(readability-identifier-naming): RapidJSON's names for a stream and a handler.
struct JsonStream : rapidjson::StringStream {
  char Peek() const { return *at; }
  char Take() { return *at == '\n' ? next_line() : *at == 0 ? '\0' : *at++; }
  [[gnu::noinline]] char next_line() {
    at = start = lines->next().value_or("").data();
    return '\n';
  }
  std::string_view rest() const { return {at, std::strcspn(at, "\n")}; }
  TableLines* lines;
  const char* at = "\n";
  const char* start = at;  // of the line
};

// A nested key is the column "usage.prompt_tokens", and an array is one cell.
struct JsonCells : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonCells> {
  bool Default() { return add("null"); }
  bool String(const char* text, unsigned size, bool /*copy*/) { return add(trim({text, size})); }
  bool StartArray() { return add("[") && ++arrays < 100; }
  bool EndArray(unsigned /*size*/) { return add("]") && arrays-- > 0; }
  bool StartObject() {
    return starts.push_back(starts.empty() ? 0 : key.size() + 1), starts.size() < 100;
  }
  bool EndObject(unsigned /*size*/) { return starts.pop_back(), arrays == 0 || add("{}"); }
  bool Key(const char* text, unsigned size, bool /*copy*/) {
    if (arrays == 0) key.append(".").erase(starts.back()).append(text, std::min(size, 99U));
    return true;
  }
  // NOLINTEND(readability-identifier-naming)
  bool add(std::string_view value) {
    // Rows mostly have their keys in one order.
    if (arrays == 0 && (++column >= keys->size() || (*keys)[column] != key))
      column = std::ranges::find(*keys, key) - keys->begin();
    if (column == keys->size() && column < 4096) keys->push_back(key);
    if (column >= row->cells.size()) row->cells.resize(keys->size() + 1);
    // A key that comes twice keeps both values, and so is no number.
    std::string& cell = row->cells[column];
    if (!cell.empty() && cell.size() < 4096 && cell.back() != '[' && value != "]")
      cell += arrays > 0 ? "," : " and ";
    cell += value.substr(0, 4096 - std::min<std::size_t>(cell.size(), 4096));
    return true;
  }
  std::vector<std::string>* keys;
  TableRow* row;
  std::string key;
  std::vector<std::size_t> starts;  // in `key`, for each open object
  int arrays = 0;
  std::size_t column = kNotFound;
};

}  // namespace

NextRow json_rows(TableLines& lines, std::vector<std::string>& keys) {
  // A title may come before the first object, but not what could be a row of another format.
  const std::vector<std::string_view> head = lines.head();
  const auto first = std::ranges::find_if(head, [](std::string_view line) {
    return !is_comment(line) &&
           (line.find_first_of(",;\t{[") != kNotFound || looks_like_value(line));
  });
  std::string start;
  for (auto line = first; line != head.end() && (start.empty() || start == "["); ++line)
    start += line->substr(0, 99);
  std::erase(start, ' ');
  if (!start.starts_with('{') && !start.starts_with("[{")) return {};
  while (lines.number < first - head.begin()) lines.next();
  return [&lines, &keys, in = JsonStream{nullptr, &lines}, in_array = false,
          reader = std::make_shared<rapidjson::Reader>()](TableRow& row) mutable {
    for (; in.Peek() != '{' && in.Peek() != 0; in.Take()) {
      if (is_comment({in.at, strnlen(in.at, 3)})) in.at = "\n";
      const bool is_bracket = in.Peek() == (in_array ? ']' : '[');
      in_array = in_array != is_bracket;
      if (!is_bracket && std::string_view(" \t\n,").find(in.Peek()) == kNotFound)
        lines.fail(lines.number, excerpt(in.rest()) + " is not a JSON object", in.rest());
    }
    if (in.Peek() == 0 && in_array) lines.fail(lines.number, "the file ends inside a JSON array");
    if (in.Peek() == 0) return false;
    row.line = lines.number;
    for (std::string& cell : row.cells) cell.clear();
    row.cells.resize(keys.size() + 1);
    JsonCells cells = {{}, &keys, &row};
    const rapidjson::ParseErrorCode error = reader->Parse<kJsonFlags>(in, cells).Code();
    if (error == rapidjson::kParseErrorNone) return true;
    if (error == rapidjson::kParseErrorTermination)
      lines.fail(row.line, "the JSON is nested too deeply");
    if (in.Peek() == 0) lines.fail(row.line, "the JSON object that starts here never ends");
    lines.fail(row.line,
               "broken JSON at " + excerpt(in.rest()) + ": " + rapidjson::GetParseError_En(error),
               {in.start, std::strcspn(in.start, "\n")});
  };
}

}  // namespace shapewright
