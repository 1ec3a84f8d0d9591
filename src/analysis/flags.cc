#include "analysis/flags.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "analysis/dim_name.h"
#include "base/text.h"
#include "shapewright/padding.h"

namespace shapewright {
namespace {

// Far beyond any real size, and small enough that adding two cannot overflow.
constexpr std::int64_t kLargestSize = std::int64_t{1} << 60;

[[noreturn]] void reject(std::string_view flag, std::string_view item, std::string_view problem) {
  throw UsageError(fmt::format("{} {}: {}", flag, quote(item), problem));
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::int64_t parse_size(std::string_view flag, std::string_view item, std::string_view text) {
  text = trim(text);
  if (!is_digits(text))
    reject(flag, item, quote(text) + " is not a size; write a whole number, 0 or more");
  const std::int64_t size = parse_integer(text).value_or(kLargestSize + 1);
  if (size > kLargestSize)
    reject(flag, item, fmt::format("{} overflows; sizes go up to 2^60", text));
  return size;
}

Range parse_range(std::string_view flag, std::string_view item, std::string_view text) {
  const std::string_view separator = text.find('~') != std::string_view::npos ? "~" : "..";
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) reject(flag, item, "write a range as 1..512, 0.. or ..512");
  const std::string_view low = trim(text.substr(0, at));
  const std::string_view high = trim(text.substr(at + separator.size()));
  Range range;
  if (!low.empty()) range.min = parse_size(flag, item, low);
  if (!high.empty() && high != "-1") range.max = parse_size(flag, item, high);
  if (range.max && *range.max < range.min) reject(flag, item, "the range is empty");
  return range;
}

// Reads "a=..., b=..." into a map, refusing a name that is given two different values.
double parse_fill(std::string_view flag, std::string_view item, std::string_view text) {
  std::string word = to_lower(trim(text));
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  if (word.starts_with('+')) word.erase(0, 1);
  double value = 0;
  const char* const end = word.data() + word.size();
  const std::from_chars_result read = std::from_chars(word.data(), end, value);
  if (read.ec != std::errc() || read.ptr != end || std::isnan(value))
    reject(flag, item, "the value must be a number, such as 1, 0.5 or -inf");
  return value;
}

template <class Map, class Parse>
void parse_assignments(std::string_view flag, std::string_view example, std::string_view text,
                       Map& map, const Parse& parse) {
  std::string plain = to_half_width(text);
  std::ranges::replace(plain, ';', ',');
  for (const std::string_view item : split(plain, ',')) {
    if (item.empty()) continue;
    const std::size_t equals = item.rfind('=');
    const std::string_view name = trim(item.substr(0, equals));
    if (equals == std::string_view::npos || name.empty())
      reject(flag, item, fmt::format("write it like {}", example));
    const auto value = parse(flag, item, item.substr(equals + 1));
    if (map.try_emplace(std::string(name), value).first->second != value) {
      reject(flag, item, quote(name) + " already has another value");
    }
  }
}

constexpr std::string_view kInputShape = "--input-shape";

DimFlag parse_dim(std::string_view item, std::string_view text) {
  if (text == "-1" || text == "?" || text == "None") return {};
  if (is_digits(text)) return {.size = parse_size(kInputShape, item, text)};
  if (text.find('~') != std::string_view::npos || text.find("..") != std::string_view::npos) {
    return {.range = parse_range(kInputShape, item, text)};
  }
  if (names_in_formula(text).value_or(std::vector<std::string>()).empty()) {
    reject(kInputShape, item, quote(text) + " is not a size, -1, a range like 1~512, or a name");
  }
  return {.name = std::string(text)};
}

}  // namespace

void parse_fills(std::string_view text, Fills& fills) {
  parse_assignments("--fill", "input_ids=1,mask=0", text, fills, parse_fill);
}

void parse_pad(std::string_view text, PaddingOptions& options) {
  std::string plain = to_half_width(text);
  std::ranges::replace(plain, ';', ',');
  for (const std::string_view item : split(plain, ',')) {
    const std::size_t equals = item.rfind('=');
    if (equals != std::string_view::npos)
      parse_assignments("--pad", "seq or height=256", item, options.to, parse_size);
    if (!item.empty()) options.pad.emplace_back(trim(item.substr(0, equals)));
  }
}

void parse_dims(std::string_view text, Dims& dims) {
  parse_assignments("--dims", "batch=1,height=512", text, dims, parse_size);
}

void parse_ranges(std::string_view text, Ranges& ranges) {
  parse_assignments("--range", "seq=1..512", text, ranges, parse_range);
}

std::string suggest(std::string_view word, std::span<const std::string> names,
                    std::string_view what) {
  if (const std::optional<std::string> near = closest(word, names)) {
    return fmt::format("; did you mean {}?", quote(*near));
  }
  if (names.empty()) return fmt::format("; it has no {}", what);
  return fmt::format("; its {} are {}", what, printable(list_some(names, 12)));
}

std::vector<ShapeFlag> parse_input_shape(std::string_view text,
                                         std::span<const std::string> inputs) {
  const std::string plain = to_half_width(text);
  std::vector<ShapeFlag> flags;
  for (const std::string_view item : split(plain, ';')) {
    if (item.empty()) continue;
    const std::size_t colon = item.rfind(':');
    if (colon == std::string_view::npos)
      reject(kInputShape, item, "write it like x:1,3,height,width");
    const std::string_view name = trim(item.substr(0, colon));
    const auto input = std::ranges::find_if(inputs, [&](const std::string& candidate) {
      return trim(to_half_width(candidate)) == name;
    });
    if (input == inputs.end()) {
      reject(kInputShape, item,
             "the model has no input " + quote(name) + suggest(name, inputs, "inputs"));
    }
    if (std::ranges::count(flags, *input, &ShapeFlag::input) > 0) {
      reject(kInputShape, item, quote(name) + " is given twice");
    }
    std::string_view dims = trim(item.substr(colon + 1));
    if (dims.starts_with('[') && dims.ends_with(']')) dims = trim(dims.substr(1, dims.size() - 2));
    ShapeFlag& flag = flags.emplace_back(ShapeFlag{*input});
    if (dims.empty()) continue;
    for (const std::string_view dim : split(dims, ',')) flag.dims.push_back(parse_dim(item, dim));
  }
  return flags;
}

}  // namespace shapewright
