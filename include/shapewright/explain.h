#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shapewright {

/// What a code means, in our own words. For CANN's codes it rests on CANN's tables and sources.
struct Explanation {
  std::string code;
  /// "ATC", "ACL" or "shapewright".
  std::string source;
  std::string meaning;
  std::string hint;
  /// ACL's name for its number, such as "ACL_ERROR_RT_AICORE_EXCEPTION"; otherwise empty.
  std::string name;
};

/// Takes "E19010", "145013", ACL's name for that, or "illegal-size", in any letter case. Empty for
/// a code that is not known.
std::optional<Explanation> explain(std::string_view code);
/// Every code that is known.
const std::vector<Explanation>& explanations();

/// What the `explain` command prints, with and without `--json`.
std::string to_json(const Explanation& explanation);
std::string to_text(const Explanation& explanation, bool verbose = false);

}  // namespace shapewright
