#include "shapewright/explain.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <memory>

#include "base/text.h"

namespace shapewright {
namespace {

constexpr std::string_view kCodes =
#include "embedded/codes.txt.inc"
    ;

std::vector<Explanation> read_table() {
  std::vector<Explanation> all;
  std::string source;
  for (const std::string_view line : split(kCodes, '\n')) {
    if (line.empty() || line.starts_with('#')) continue;
    if (line.starts_with('[')) {
      source = line.substr(1, line.size() - 2);
      continue;
    }
    const std::vector<std::string_view> cells = split(line, '|');
    for (const std::string_view entry : split(cells.at(0), ',')) {
      const std::vector<std::string_view> words = split(entry, ' ');
      all.push_back({std::string(words[0]), source, std::string(cells.at(1)),
                     std::string(cells.at(2)),
                     words.size() > 1 ? "ACL_ERROR_" + std::string(words[1]) : ""});
    }
  }
  return all;
}

std::optional<Explanation> find(std::string_view word) {
  std::string decimal;
  // The runtime logs some of ACL's numbers in hexadecimal.
  if (word.starts_with("0x")) {
    std::uint32_t number = 0;
    const char* const end = std::to_address(word.end());
    if (std::from_chars(std::to_address(word.begin()) + 2, end, number, 16).ptr == end)
      word = decimal = std::to_string(number);
  }
  for (const Explanation& known : explanations()) {
    if (to_lower(known.code) == word || (!known.name.empty() && to_lower(known.name) == word))
      return known;
  }
  return std::nullopt;
}

}  // namespace

const std::vector<Explanation>& explanations() {
  static const std::vector<Explanation> kAll = read_table();
  return kAll;
}

std::optional<Explanation> explain(std::string_view code) {
  // As it is pasted from a log: "E19010: No parser", "ret=145013" or "error[ai-cpu]".
  std::string text = to_lower(to_half_width(code));
  std::ranges::replace_if(
      text,
      [](char c) { return std::string_view("[]():.,=\t\r\n").find(c) != std::string_view::npos; },
      ' ');
  for (const std::string_view word : split(text, ' ')) {
    if (std::optional<Explanation> found = find(word)) return found;
  }
  return std::nullopt;
}

}  // namespace shapewright
