#include "ascend/config_file.h"

#include <algorithm>
#include <string_view>
#include <system_error>

#include "base/encoding.h"
#include "base/text.h"
#include "shapewright/error.h"

namespace shapewright::ascend {
namespace {

std::string_view without_comment(std::string_view line) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    const bool starts_word = i == 0 || line[i - 1] == ' ' || line[i - 1] == '\t';
    if (starts_word && (line[i] == '#' || line[i] == ';')) return trim(line.substr(0, i));
  }
  return line;
}

std::string_view without_quotes(std::string_view value) {
  const bool quoted =
      value.size() >= 2 && (value[0] == '"' || value[0] == '\'') && value.back() == value.front();
  return quoted ? value.substr(1, value.size() - 2) : value;
}

}  // namespace

std::string read_text(const std::filesystem::path& file) {
  std::error_code error;
  // Opening a pipe would wait for ever.
  if (!std::filesystem::is_regular_file(file, error)) {
    throw FileError(quote(file.string()) + " is not a file that can be read");
  }
  return read_utf8(file.string());
}

Settings read_settings(const std::filesystem::path& file) {
  std::string text = to_half_width(read_text(file));
  std::ranges::replace(text, '\r', '\n');
  Settings settings;
  std::string section;
  for (const std::string_view raw : split(text, '\n')) {
    const std::string_view line = without_comment(raw);
    if (line.starts_with('[') && line.ends_with(']')) {
      section = to_lower(trim(line.substr(1, line.size() - 2))) + '.';
    } else if (const std::size_t equals = line.find_first_of("=:"); equals != std::string::npos) {
      settings[section + to_lower(trim(line.substr(0, equals)))] =
          without_quotes(trim(line.substr(equals + 1)));
    }
  }
  return settings;
}

}  // namespace shapewright::ascend
