#include "shapewright/explain.h"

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

}  // namespace

const std::vector<Explanation>& explanations() {
  static const std::vector<Explanation> kAll = read_table();
  return kAll;
}

std::optional<Explanation> explain(std::string_view code) {
  std::string word = to_lower(trim(to_half_width(code)));
  // As it is pasted from a log: "E19010:", "[145013]" or "error[ai-cpu]".
  if (const std::size_t open = word.find_first_of("[("); open != std::string::npos)
    word.erase(0, open + 1);
  word.erase(word.find_last_not_of("]):.") + 1);
  for (const Explanation& known : explanations()) {
    if (to_lower(known.code) == word || (!known.name.empty() && to_lower(known.name) == word))
      return known;
  }
  return std::nullopt;
}

}  // namespace shapewright
