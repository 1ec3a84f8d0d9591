#include "opkit/sweep/shape_pattern.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "analysis/dim_name.h"
#include "base/checked.h"
#include "base/text.h"
#include "opkit/sweep/json_field.h"

namespace shapewright::opkit::test {
namespace {

constexpr std::string_view kDots = "...";

}  // namespace

std::vector<std::string> split_axes(std::string_view typed) {
  const std::string plain = to_half_width(typed);
  std::string_view text = trim(plain);
  if (text.starts_with('[') && text.ends_with(']')) text = trim(text.substr(1, text.size() - 2));
  std::vector<std::string> axes;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '(') ++depth;
    if (text[i] == ')') --depth;
    if (text[i] != ',' || depth != 0) continue;
    axes.emplace_back(trim(text.substr(start, i - start)));
    start = i + 1;
  }
  if (start < text.size()) axes.emplace_back(trim(text.substr(start)));
  return axes;
}

ShapePattern parse_pattern(std::string_view text) {
  ShapePattern pattern;
  for (std::string_view axis : split_axes(text)) {
    const bool many = axis.ends_with(kDots);
    if (many) axis = trim(axis.substr(0, axis.size() - kDots.size()));
    if (many && !is_identifier(axis)) throw UsageError("dots must follow a name, as in \"s...\"");
    const PatternItem item{std::string(axis), many};
    if (!names_in_formula(axis) || (names_in({item}).empty() && !evaluate({item}, {})))
      throw UsageError(quote(axis) + " is not a size, a name or a formula");
    pattern.push_back(item);
  }
  return pattern;
}

std::string pattern_text(const JsonField& field) {
  std::string text;
  for (const JsonField& axis : field.items()) {
    if (!text.empty()) text += ',';
    text += axis.json().is_string() ? axis.text() : std::to_string(axis.whole(0, kInt64Max));
  }
  return text;
}

ShapePattern read_pattern(const JsonField& field) {
  const std::string text = pattern_text(field);
  try {
    return parse_pattern(text);
  } catch (const UsageError& error) {
    field.reject(error.what());
  }
}

std::vector<PatternItem> names_in(const ShapePattern& pattern) {
  std::vector<PatternItem> names;
  for (const PatternItem& item : pattern) {
    for (const std::string& name : names_in_formula(item.text).value_or(std::vector<std::string>()))
      names.push_back({name, item.many});
  }
  return names;
}

std::optional<Sizes> evaluate(const ShapePattern& pattern, const DimSizes& sizes) {
  const auto size_of = [&](std::string_view name) {
    return Expr(sizes.at(std::string(name)).at(0));
  };
  Sizes shape;
  for (const PatternItem& item : pattern) {
    if (item.many) {
      const Sizes& axes = sizes.at(item.text);
      shape.insert(shape.end(), axes.begin(), axes.end());
      continue;
    }
    const std::int64_t dim = parse_formula(item.text, size_of).value_or(-1).constant().value_or(-1);
    if (dim < 0) return std::nullopt;
    shape.push_back(dim);
  }
  return shape;
}

DimSizes match(const ShapePattern& pattern, const Sizes& shape) {
  const auto groups = std::ranges::count(pattern, true, &PatternItem::many);
  const auto spare = std::ssize(shape) - (std::ssize(pattern) - groups);
  if (groups > 1 || spare < 0 || (groups == 0 && spare != 0)) return {};
  DimSizes sizes;
  auto next = shape.begin();
  for (const PatternItem& item : pattern) {
    const auto end = next + (item.many ? spare : 1);
    if (is_identifier(item.text)) sizes.try_emplace(item.text, next, end);
    next = end;
  }
  return sizes;
}

}  // namespace shapewright::opkit::test
