#include "opkit/sweep/json_field.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "analysis/flags.h"
#include "base/checked.h"
#include "base/encoding.h"
#include "base/text.h"
#include "opkit/sweep/attributes.h"

namespace shapewright::opkit::test {
namespace {

using nlohmann::json;

constexpr int kMaxDepth = 32;

}  // namespace

json read_json_file(const std::string& path) {
  std::vector<std::set<std::string>> seen;
  const auto watch = [&](int depth, json::parse_event_t event, const json& parsed) {
    if (depth > kMaxDepth) throw FileError(quote(path) + " is nested too deeply");
    if (event == json::parse_event_t::object_start) seen.emplace_back();
    if (event == json::parse_event_t::object_end) seen.pop_back();
    if (event == json::parse_event_t::key && !seen.back().insert(parsed.get<std::string>()).second)
      throw FileError(fmt::format("{} has the key {} twice", quote(path), parsed.dump()));
    return true;
  };
  const std::string text = read_utf8(path);
  try {
    return json::parse(text, watch, true, true);
  } catch (const json::exception& error) {
    const std::string_view what = error.what();
    throw FileError(quote(path) + " is not JSON: " + printable(what.substr(what.find("] ") + 2)) +
                    (is_utf8(text) ? "" : "; save it as UTF-8"));
  }
}

void JsonField::reject(const std::string& why) const {
  throw UsageError(where_.empty() ? why : where_ + ": " + why);
}

void JsonField::expected(const std::string& what) const {
  constexpr std::size_t kLongest = 60;
  const std::string shown = value_->dump();
  reject(fmt::format("expected {}, not {}", what,
                     shown.size() > kLongest ? "this " + std::string(value_->type_name()) : shown));
}

void JsonField::allow(std::initializer_list<const char*> keys) const {
  const std::vector<std::string> known(keys.begin(), keys.end());
  for (const auto& [key, field] : entries()) {
    if (std::ranges::count(known, key) == 0)
      reject("unknown key " + quote(key) + suggest(key, known, "keys"));
  }
}

std::optional<JsonField> JsonField::find(const char* key) const {
  if (!value_->contains(key)) return std::nullopt;
  return JsonField(value_->at(key), where_.empty() ? key : where_ + "." + key);
}

std::vector<std::pair<std::string, JsonField>> JsonField::entries() const {
  if (!value_->is_object()) expected("an object");
  std::vector<std::pair<std::string, JsonField>> all;
  for (const auto& entry : value_->items()) {
    const std::string& key = entry.key();
    all.emplace_back(key, JsonField(entry.value(), where_.empty() ? key : where_ + "." + key));
  }
  return all;
}

std::vector<JsonField> JsonField::items() const {
  if (!value_->is_array()) return {*this};
  std::vector<JsonField> all;
  for (const nlohmann::json& item : *value_)
    all.emplace_back(item, fmt::format("{}[{}]", where_, all.size()));
  return all;
}

bool JsonField::flag() const {
  if (!value_->is_boolean()) expected("true or false");
  return value_->get<bool>();
}

std::string JsonField::text() const {
  if (!value_->is_string()) expected("a string");
  return value_->get<std::string>();
}

double JsonField::number() const {
  if (value_->is_number()) return value_->get<double>();
  if (const std::optional<double> typed = value_->is_string() ? parse_number(text()) : std::nullopt)
    return *typed;
  expected("a number");
}

std::int64_t JsonField::whole(std::int64_t least, std::int64_t most) const {
  const std::optional<std::int64_t> value =
      parse_whole(value_->is_string() ? text() : value_->dump());
  if (value && *value >= least && *value <= most) return *value;
  expected(most == kInt64Max ? fmt::format("a whole number from {} up", least)
                             : fmt::format("a whole number from {} to {}", least, most));
}

}  // namespace shapewright::opkit::test
