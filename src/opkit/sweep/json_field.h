#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <nlohmann/json_fwd.hpp>

// JSON that people write, read with errors that say where.

namespace shapewright::opkit::test {

/// In UTF-8, with or without comments. Throws FileError, also for a repeated key.
nlohmann::json read_json_file(const std::string& path);

/// A value and the way to it, such as "inputs.x.range". Every call may throw UsageError.
class JsonField {
 public:
  JsonField(const nlohmann::json& value, std::string where)
      : value_(&value), where_(std::move(where)) {}

  const nlohmann::json& json() const { return *value_; }
  [[noreturn]] void reject(const std::string& why) const;

  /// It must be an object with no other keys.
  void allow(std::initializer_list<const char*> keys) const;
  std::optional<JsonField> find(const char* key) const;
  std::vector<std::pair<std::string, JsonField>> entries() const;
  /// What is not a list counts as a list of one.
  std::vector<JsonField> items() const;

  bool flag() const;
  std::string text() const;
  /// Also "inf", "-inf" and "nan".
  double number() const;
  std::int64_t whole(std::int64_t least, std::int64_t most) const;

 private:
  [[noreturn]] void expected(const std::string& what) const;

  const nlohmann::json* value_;
  std::string where_;
};

}  // namespace shapewright::opkit::test
