#include "io/table/cell.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>

namespace shapewright {
namespace {

// No number or shape is long, so the start of a cell says all.
std::string plain_cell(std::string_view text) {
  std::string result = to_lower(to_half_width(text.substr(0, 2000)));
  for (const std::string_view pair : {" \u202f", "x\u00d7", "-\u2212"}) {
    for (std::size_t at = 0; (at = result.find(pair.substr(1), at)) != kNotFound;)
      result.replace(at, pair.size() - 1, 1, pair[0]);
  }
  return std::string(trim(result)) + (text.size() > 2000 ? "..." : "");
}

// "1,234,567", with one kind of mark between the groups.
bool has_thousands(std::string_view text) {
  const std::size_t first = text.find_first_of(",. '");
  if (first < 1 || first > 3 || text[0] == '0' || (text.size() - first) % 4 != 0) return false;
  for (std::size_t i = 0; i < text.size(); ++i)
    if (i % 4 == first ? text[i] != text[first] : !is_digit(text[i])) return false;
  return true;
}

}  // namespace

std::optional<CellNumber> parse_cell(std::string_view text, char mark) {
  std::string typed = plain_cell(text);
  const std::size_t end = typed.find_last_of("0123456789.") + 1;
  const std::string unit(trim(typed.substr(end)));
  CellNumber number = {.seconds = seconds_in(unit)};
  if (!unit.empty() && number.seconds == 0 && !is_among(unit, "px token tokens bytes")) return {};
  const std::string sign = typed.starts_with('-') ? "-" : "";
  typed.erase(end).erase(0, typed.starts_with('+') ? 1 : sign.size());
  std::size_t point = typed.find_last_of(".,");
  const char last_mark = point == kNotFound ? '\0' : typed[point];
  if (!has_thousands(typed)) number.mark = last_mark;
  if (number.mark == 0)
    (typed.find(last_mark) == point ? number.doubtful : number.group) = last_mark;
  if (number.mark == 0 && (mark == 0 || number.doubtful != mark)) point = kNotFound;
  std::string spelled = typed.substr(0, point);
  if (has_thousands(spelled) && spelled.find(number.mark) == kNotFound)
    std::erase_if(spelled, std::not_fn(is_digit));
  if (point != kNotFound) spelled += '.' + typed.substr(point + 1);
  const char* last = std::to_address(spelled.insert(0, sign).end());
  const auto [stop, error] = std::from_chars(spelled.data(), last, number.value);
  if (error != std::errc() || stop != last || std::abs(number.value) > 1e300) return {};
  return std::isnan(number.value) ? std::nullopt : std::optional(number);
}

std::vector<std::string> split_shape(std::string_view text, bool commas_list) {
  std::string typed = plain_cell(text);
  if (!looks_like_value(typed) || (!commas_list && parse_cell(typed))) return {typed};
  const bool is_bracketed = bracketed_length(typed) == typed.size();
  if (is_bracketed) typed = typed.substr(typed.find_last_of("[(") + 1);
  if (is_bracketed) typed.resize(typed.find_last_not_of(")], ") + 1);  // Python's (512,)
  const bool lists = commas_list || is_bracketed || std::ranges::count(typed, ',') > 1;
  const char gap = typed.find_first_of(",x*") == kNotFound ? ' ' : ',';  // NumPy's [  1   3 224]
  std::ranges::replace_if(typed, [&](char c) { return c == '*' || (lists && c == gap); }, 'x');
  std::vector<std::string_view> dims = split(typed, 'x');
  if (gap == ' ' && dims.size() > 1) std::erase(dims, "");
  return {dims.begin(), dims.end()};
}

std::size_t bracketed_length(std::string_view text) {
  const std::size_t open = to_lower(text.substr(0, 12)) == "torch.size([" ? 11 : 0;
  if (text.substr(open, 1).find_first_of("[(") != 0) return 0;
  const std::size_t end = text.find_first_not_of("0123456789,.+-eE xX*\t\n", open + 1);
  const std::string_view close = open > 0 ? "])" : text[0] == '[' ? "]" : ")";
  return end != kNotFound && text.substr(end).starts_with(close) ? end + close.size() : 0;
}

bool looks_like_value(std::string_view text) {
  const std::string typed = plain_cell(text);
  if (bracketed_length(typed) > 0 || is_among(typed, "nan inf null none na n/a #n/a - ?"))
    return true;
  const std::size_t first = typed.find_first_not_of("+-.[( ");
  if (first == kNotFound || !is_digit(typed[first])) return false;
  // "2024 report" is a title.
  const auto is_letter = [](char c, bool /*unused*/) { return c >= 'a' || (c & 0x80) != 0; };
  return std::search_n(typed.begin(), typed.end(), 3, true, is_letter) == typed.end() ||
         parse_cell(typed);
}

bool is_comment(std::string_view line) {
  if (line.starts_with("// ") || line.starts_with("```") || line == "#") return true;
  return line.starts_with('#') && !is_digit(line[1]) && (line[1] < 'A' || line[1] > 'Z');
}

std::string name_key(std::string_view name) {
  std::string key = plain_cell(name);
  std::erase_if(key, [](char c) { return std::string_view(" \t\n_-#()").find(c) != kNotFound; });
  return key;
}

std::ptrdiff_t count_names(std::span<const std::string> cells, std::span<const std::string> names) {
  return std::ranges::count_if(cells, [&](const std::string& cell) {
    return !looks_like_value(cell) && std::ranges::count(names, name_key(cell), name_key) > 0;
  });
}

}  // namespace shapewright
