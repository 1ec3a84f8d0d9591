#include "inspect/log_line.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/text.h"
#include "inspect/terms.h"
#include "io/table/cell.h"

namespace shapewright::inspection {
namespace {

constexpr std::size_t kCodeLength = 6;

constexpr auto kPhrases = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"high-priority operator information library", "W11001"},
    {"High-priority service of op", "W11001"},
    {"No parser is registered for Op", "E19010"},
    {"No operator plugin is registered for Op", "E13010"},
    {"No supported Ops kernel and engine are found", "EZ3003"},
});

bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_letter(char c) { return is_upper(c) || (c >= 'a' && c <= 'z'); }
bool is_word(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

bool is_code(std::string_view word) {
  return word.size() == kCodeLength && (word[0] == 'E' || word[0] == 'W') &&
         (is_upper(word[1]) || is_digit(word[1])) && std::ranges::all_of(word.substr(2), is_digit);
}

std::string_view without_stamp(std::string_view text) {
  text = trim(text);
  if (text.starts_with("[PID") && contains(text, "]")) text = trim(text.substr(text.find(']') + 1));
  constexpr std::size_t kShortestTime = 19;
  const std::size_t time = std::min(text.find_first_not_of("0123456789-:."), text.size());
  return time >= kShortestTime ? trim(text.substr(time)) : text;
}

// A name may hold brackets of its own, as in "Linear[fc]".
std::string_view in_brackets(std::string_view text) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    depth += (text[i] == '[' ? 1 : 0) - (text[i] == ']' ? 1 : 0);
    if (depth == 0) return text.substr(1, i - 1);
  }
  return text.substr(1);
}

std::string_view bare(std::string_view name) {
  name = trim(name);
  if (name.starts_with(':')) name = trim(name.substr(1));
  return name.starts_with('[') ? in_brackets(name) : name;
}

}  // namespace

std::optional<CodedText> coded_message(std::string_view line) {
  for (std::size_t colon = line.find(':', kCodeLength); colon != kNotFound;
       colon = line.find(':', colon + 1)) {
    const std::size_t end = line[colon - 1] == ')' && colon > kCodeLength ? colon - 1 : colon;
    const std::size_t start = end - kCodeLength;
    const std::string_view word = line.substr(start, kCodeLength);
    if (is_code(word) && (start == 0 || !is_word(line[start - 1])))
      return CodedText{word, without_stamp(line.substr(colon + 1))};
  }
  // Some releases continue an inner error with its code and no colon.
  if (line.size() > kCodeLength && line[kCodeLength] == ' ' && is_code(line.substr(0, kCodeLength)))
    return CodedText{line.substr(0, kCodeLength), without_stamp(line.substr(kCodeLength))};
  return std::nullopt;
}

std::optional<CodedText> uncoded_message(std::string_view line) {
  for (const auto& [phrase, code] : kPhrases) {
    const std::size_t at = line.find(phrase);
    // A phrase that starts its sentence leaves the logger's prefix behind.
    if (at != kNotFound)
      return CodedText{code, without_stamp(line.substr(is_upper(phrase[0]) ? at : 0))};
  }
  return std::nullopt;
}

std::string_view acl_code(std::string_view line) {
  for (std::size_t at = 0; at < line.size(); ++at) {
    const std::size_t start = at;
    while (at < line.size() && is_digit(line[at])) ++at;
    if (at - start != kCodeLength || (at < line.size() && is_word(line[at]))) continue;
    constexpr std::size_t kLookBack = 16;
    const std::size_t from = start - std::min(start, kLookBack);
    std::string before = to_lower(line.substr(from, start - from));
    before.erase(before.find_last_not_of(" :=[(") + 1);
    if (before.ends_with(" is")) before.erase(before.size() - 3);
    for (const std::string_view word :
         {"code", "ret", "result", "error", "errorno", "failed", "failed with"}) {
      if (before.ends_with(word)) return line.substr(start, kCodeLength);
    }
  }
  return {};
}

std::string_view debug_level(std::string_view line) {
  constexpr std::size_t kLongestHead = 48;
  line = line.substr(0, kLongestHead);
  const std::size_t close = line.starts_with('[') ? line.find("] ") : kNotFound;
  const std::size_t open = close == kNotFound ? kNotFound : line.find('(', close);
  if (open == kNotFound || open + 1 == line.size() || !is_digit(line[open + 1])) return {};
  const std::string_view level = line.substr(1, close - 1);
  const bool fits = std::ranges::all_of(level, is_upper) &&
                    std::ranges::all_of(line.substr(close + 2, open - close - 2), is_word);
  return fits ? level : std::string_view();
}

std::string_view op_in(std::string_view text) {
  // Newer releases drop the brackets, so the words around the name come first.
  for (const std::string_view after : {" does not hit", ", optype", " with optype"}) {
    const std::string_view before = text.substr(0, text.find(after));
    if (before.size() == text.size()) continue;
    for (const std::string_view lead : {"found for ", "Op:", "Op[", "Op "}) {
      const std::size_t at = before.find(lead);
      if (at != kNotFound) return bare(before.substr(at + lead.size() - 1));
    }
  }
  for (const std::string_view lead :
       {"Op [", "Op[", "Opname [", "node [", "Node [", "node[", "Node[", "service of op["}) {
    const std::size_t at = text.find(lead);
    if (at == kNotFound) continue;
    const std::string_view name = in_brackets(text.substr(at + lead.size() - 1));
    return name.substr(0, name.find(", "));
  }
  // "node:Add_5(Add) failed"
  const std::size_t at = text.find(" node:");
  if (at == kNotFound) return text.starts_with("op[") ? in_brackets(text.substr(2)) : "";
  const std::string_view rest = trim(text.substr(at + 6));
  return rest.substr(0, rest.find_first_of("( ,"));
}

std::string_view op_type_in(std::string_view text) {
  const std::size_t at = std::min(text.find("optype"), text.find("Optype"));
  if (at == kNotFound) return {};
  std::string_view type = bare(text.substr(at + 6));
  type = type.substr(0, type.find_first_of(" ,)"));
  if (type.ends_with('.')) type.remove_suffix(1);
  return type;
}

}  // namespace shapewright::inspection
