#include "opkit/sweep/attributes.h"

#include <array>
#include <charconv>
#include <cmath>
#include <type_traits>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace shapewright::opkit::test {
namespace {

using nlohmann::json;

// In the order of AttrValue.
constexpr std::array<const char*, std::variant_size_v<AttrValue>> kTypeNames = {
    "true or false",     "a whole number",
    "a number",          "a string",
    "a list of bools",   "a list of whole numbers",
    "a list of numbers", "a list of lists of whole numbers"};

template <class T>
constexpr int kDepth = 0;
template <class T>
constexpr int kDepth<std::vector<T>> = 1 + kDepth<T>;

int depth_of(const AttrValue& value) {
  return std::visit([]<class T>(const T&) { return kDepth<T>; }, value);
}

template <class T>
std::optional<T> convert(const json& value) {
  if constexpr (kDepth<T> > 0) {
    if (!value.is_array()) return std::nullopt;
    T list;
    for (const json& item : value) {
      const auto one = convert<typename T::value_type>(item);
      if (!one) return std::nullopt;
      list.push_back(*one);
    }
    return list;
  } else if constexpr (std::is_same_v<T, std::string>) {
    return value.is_string() ? std::optional(value.get<T>()) : std::nullopt;
  } else {
    const std::string word = to_lower(value.is_string() ? value.get<std::string>() : value.dump());
    if constexpr (std::is_same_v<T, bool>) {
      if (word == "true" || word == "1") return true;
      return word == "false" || word == "0" ? std::optional(false) : std::nullopt;
    } else if constexpr (std::is_same_v<T, double>) {
      return parse_number(word);
    } else {
      return parse_whole(word);
    }
  }
}

std::optional<AttrValue> convert(const Attr& attr, const json& value) {
  return std::visit(
      [&]<class T>(const T&) -> std::optional<AttrValue> { return convert<T>(value); }, attr.value);
}

[[noreturn]] void reject(const Attr& attr, const std::string& shown) {
  throw UsageError(fmt::format("the attribute {} takes {}, not {}", quote(attr.name),
                               kTypeNames.at(attr.value.index()), shown));
}

template <class T>
std::string spell(const T& value, bool as_json) {
  if constexpr (kDepth<T> > 0) {
    std::string text;
    for (const auto& item : value)
      text += (text.empty() ? "" : ",") + spell<typename T::value_type>(item, as_json);
    return "[" + text + "]";
  } else if constexpr (std::is_same_v<T, std::string>) {
    return as_json ? json(value).dump(-1, ' ', false, json::error_handler_t::replace) : value;
  } else if constexpr (std::is_same_v<T, double>) {
    const auto single = static_cast<float>(value);
    if (!as_json) return fmt::format("{}", single);
    if (std::isnan(single)) return "NaN";
    if (std::isinf(single)) return single < 0 ? "-Infinity" : "Infinity";
    return json(double{single}).dump();
  } else {
    return fmt::format("{}", value);
  }
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::string word(text);
  const char* const end = word.data() + word.size();
  double value = 0;
  const std::from_chars_result read = std::from_chars(word.data(), end, value);
  return read.ec == std::errc() && read.ptr == end ? std::optional(value) : std::nullopt;
}

std::optional<std::int64_t> parse_whole(std::string_view text) {
  if (const std::optional<std::int64_t> exact = parse_integer(trim(text))) return exact;
  const std::optional<double> value = parse_number(text);
  if (!value || *value != std::floor(*value) || std::abs(*value) > 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

AttrValue parse_attribute(const Attr& attr, const std::string& typed) {
  if (std::holds_alternative<std::string>(attr.value)) return typed;
  const std::string plain = to_half_width(typed);
  std::string_view text = trim(plain);
  json value = text;
  if (depth_of(attr.value) == 2) value = json::parse(text, nullptr, false);
  if (depth_of(attr.value) == 1) {
    if (text.starts_with('[') && text.ends_with(']')) text = trim(text.substr(1, text.size() - 2));
    value = text.empty() ? json::array() : json(split(text, ','));
  }
  if (std::optional<AttrValue> read = convert(attr, value)) return *read;
  reject(attr, quote(typed));
}

std::vector<AttrValue> attribute_values(const Attr& attr, const std::string& json_text) {
  const json given = json::parse(json_text);
  if (std::optional<AttrValue> one = convert(attr, given)) return {*one};
  if (!given.is_array() || given.empty()) reject(attr, json_text);
  std::vector<AttrValue> values;
  for (const json& item : given) {
    const std::optional<AttrValue> value = convert(attr, item);
    if (!value) reject(attr, item.dump());
    values.push_back(*value);
  }
  return values;
}

std::optional<Sizes> integers_in(const AttrValue& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return Sizes{*flag ? 1 : 0};
  if (const auto* one = std::get_if<std::int64_t>(&value)) return Sizes{*one};
  if (const auto* list = std::get_if<Sizes>(&value)) return *list;
  return std::nullopt;
}

std::string attribute_text(const AttrValue& value) {
  return std::visit([](const auto& held) { return spell(held, false); }, value);
}

std::string attribute_json(const AttrValue& value) {
  return std::visit([](const auto& held) { return spell(held, true); }, value);
}

}  // namespace shapewright::opkit::test
