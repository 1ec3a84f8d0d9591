#include "io/table/cell.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/text.h"

namespace shapewright {
namespace {

constexpr std::string_view kNotANumber = "is not a number";
constexpr std::string_view kTooLarge = "is too large";
constexpr std::string_view kTorchSize = "torch.Size(";

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = text.find(from); at != kNotFound; at = text.find(from, done)) {
    result.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  text = result.append(text, done);
}

std::string plain(std::string_view text) {
  if (std::ranges::none_of(text, [](char c) { return (c & 0x80) != 0; }))
    return std::string(trim(text));
  std::string result = to_half_width(text);
  replace_all(result, "\u202f", " ");
  replace_all(result, "\u00d7", "x");
  replace_all(result, "\u2212", "-");
  return std::string(trim(result));
}

bool all_digits(std::string_view text) { return std::ranges::all_of(text, is_digit); }

// "1,234,567", with one kind of mark between the groups.
bool has_thousands(std::string_view text) {
  const std::size_t first = text.find_first_of(",. '");
  if (first < 1 || first > 3 || text[0] == '0' || (text.size() - first) % 4 != 0) return false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool between = i >= first && (i - first) % 4 == 0;
    if (between ? text[i] != text[first] : !is_digit(text[i])) return false;
  }
  return true;
}

bool is_ambiguous(std::string_view text) {
  return text.size() <= 7 && has_thousands(text) && text.find_first_of(".,") != kNotFound;
}

// digits * 10^exponent
struct Decimal {
  bool negative = false;
  std::string digits;
  std::int64_t exponent = 0;
  char mark = 0;
};

std::optional<Decimal> parse_decimal(std::string_view text, DecimalMark mark) {
  constexpr std::int64_t kMaxExponent = 9999;
  Decimal number = {.negative = text.starts_with('-')};
  if (number.negative || text.starts_with('+')) text.remove_prefix(1);
  const std::size_t e = text.find_first_of("eE");
  if (e != kNotFound) {
    const auto exponent = parse_integer(text.substr(e + (text.substr(e + 1, 1) == "+" ? 2 : 1)));
    if (!exponent) return std::nullopt;
    number.exponent = std::clamp(*exponent, -kMaxExponent, kMaxExponent);
    text = text.substr(0, e);
  }
  std::size_t point = text.find_last_of(".,");
  if (is_ambiguous(text)) {
    const char thousands = mark == DecimalMark::kComma ? '.' : ',';
    if (e == kNotFound && mark != DecimalMark::kUnknown && text[point] == thousands)
      point = kNotFound;
  } else if (has_thousands(text)) {
    point = kNotFound;
  }
  const std::string_view whole = text.substr(0, point);
  const std::string_view fraction = point == kNotFound ? "" : text.substr(point + 1);
  if (point != kNotFound) number.mark = text[point];
  if (!all_digits(fraction) || (whole.empty() && fraction.empty())) return std::nullopt;
  if (!all_digits(whole) && (!has_thousands(whole) || whole.find(number.mark) != kNotFound))
    return std::nullopt;
  std::ranges::copy_if(text, std::back_inserter(number.digits), is_digit);
  number.exponent -= std::ssize(fraction);
  return number;
}

}  // namespace

DecimalMark decimal_mark_of(std::string_view text) {
  const std::optional<Decimal> number = parse_decimal(text, DecimalMark::kUnknown);
  if (!number || number->mark == 0 || is_ambiguous(text)) return DecimalMark::kUnknown;
  return number->mark == ',' ? DecimalMark::kComma : DecimalMark::kPoint;
}

Parsed<std::int64_t> parse_whole(std::string_view text, DecimalMark mark) {
  const std::string typed = plain(text);
  if (mark == DecimalMark::kUnknown && is_ambiguous(typed))
    return {.problem = "may have thousands or a fraction; save it without the separator"};
  std::optional<Decimal> number = parse_decimal(typed, mark);
  if (!number) return {.problem = kNotANumber};
  const std::size_t last = number->digits.find_last_not_of('0');
  if (last == kNotFound) return {};
  if (number->negative) return {.problem = "is negative"};
  const std::int64_t length = std::ssize(number->digits) + number->exponent;
  if (length <= static_cast<std::int64_t>(last)) return {.problem = "is not a whole number"};
  number->digits.resize(static_cast<std::size_t>(length), '0');
  const std::optional<std::int64_t> value = parse_integer(number->digits);
  return {value.value_or(0), value ? "" : kTooLarge};
}

Parsed<double> parse_real(std::string_view text, DecimalMark mark) {
  const std::optional<Decimal> number = parse_decimal(plain(text), mark);
  if (!number) return {.problem = kNotANumber};
  const std::string spelled = number->digits + "e" + std::to_string(number->exponent);
  double value = 0;
  if (std::from_chars(spelled.data(), spelled.data() + spelled.size(), value).ec != std::errc())
    return {.problem = "is out of range"};
  return {number->negative ? -value : value};
}

std::vector<std::string> split_shape(std::string_view text, bool commas_list) {
  std::string typed = plain(text);
  std::string_view inner = typed;
  if (!inner.empty() && bracketed_length(inner) == inner.size()) {
    if (inner.starts_with(kTorchSize)) {
      inner.remove_prefix(kTorchSize.size());
      inner.remove_suffix(1);
    }
    inner = trim(inner.substr(1, inner.size() - 2));
    if (inner.ends_with(',')) inner.remove_suffix(1);  // Python's (512,)
    typed = std::string(inner);
    std::erase(typed, '"');
    if (typed.find_first_of(",xX*") == kNotFound) {  // NumPy's [  1   3 224 224]
      std::vector<std::string> dims;
      for (const std::string_view dim : split(typed, ' ')) {
        if (!dim.empty()) dims.emplace_back(dim);
      }
      return dims.empty() ? std::vector<std::string>{std::string(text)} : dims;
    }
    commas_list = true;
  }
  commas_list = commas_list ||
                (std::ranges::count(typed, ',') > 1 && !parse_decimal(typed, DecimalMark::kPoint));
  if (!looks_like_value(typed)) return {typed};
  std::ranges::replace_if(
      typed, [&](char c) { return c == 'X' || c == '*' || (c == ',' && commas_list); }, 'x');
  const std::vector<std::string_view> dims = split(typed, 'x');
  return {dims.begin(), dims.end()};
}

std::size_t bracketed_length(std::string_view text) {
  if (text.starts_with(kTorchSize) && text.substr(kTorchSize.size()).starts_with('[')) {
    const std::size_t end = kTorchSize.size() + bracketed_length(text.substr(kTorchSize.size()));
    return text.substr(end).starts_with(')') ? end + 1 : 0;
  }
  if (!text.starts_with('[') && !text.starts_with('(')) return 0;
  const std::size_t end = text.find_first_not_of("0123456789,.+-eE xX*\"\t\n", 1);
  return end != kNotFound && text[end] == (text[0] == '[' ? ']' : ')') ? end + 1 : 0;
}

bool looks_like_value(std::string_view text) {
  constexpr auto kMissing = std::to_array<std::string_view>(
      {"nan", "inf", "-inf", "null", "none", "na", "n/a", "#n/a", "-", "?"});
  const std::string typed = to_lower(plain(text));
  if (bracketed_length(plain(text)) > 0 || std::ranges::count(kMissing, typed) > 0) return true;
  const std::size_t first = typed.find_first_not_of("+-.[( ");
  if (first == kNotFound || !is_digit(typed[first])) return false;
  // "2024 report" is a title.
  const auto is_letter = [](char c, bool /*unused*/) { return c >= 'a' || (c & 0x80) != 0; };
  return std::search_n(typed.begin(), typed.end(), 3, true, is_letter) == typed.end();
}

std::string name_key(std::string_view name) {
  std::string key = to_lower(to_half_width(name));
  std::erase_if(key, [](char c) { return std::string_view(" \t\n_-#").find(c) != kNotFound; });
  return key;
}

std::string excerpt(std::string_view text) {
  std::size_t length = 60;
  if (text.size() <= length) return quote(text);
  while (length > 0 && (text[length] & 0xC0) == 0x80) --length;
  return quote(text.substr(0, length)) + "...";
}

}  // namespace shapewright
