#include "report/explain.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "report/views.h"

namespace shapewright {
namespace {

using Json = nlohmann::ordered_json;

}  // namespace

Explanation explain_or_throw(std::string_view code) {
  if (std::optional<Explanation> found = explain(code)) return *std::move(found);
  // A number that is nearly another means nothing like it.
  std::vector<std::string> words;
  for (const Explanation& known : explanations()) {
    if (known.source == "shapewright") words.push_back(known.code);
  }
  const std::optional<std::string> near = closest(code, words);
  throw UsageError(fmt::format(
      "the code {} is not known; {}", quote(code),
      near ? "did you mean " + *near + "?" : "if it is CANN's, its manual lists the error codes"));
}

std::string to_json(const Explanation& explanation) {
  return dump({{"schema", 1},
               {"code", explanation.code},
               {"source", explanation.source},
               {"name", explanation.name.empty() ? Json() : Json(explanation.name)},
               {"meaning", explanation.meaning},
               {"hint", explanation.hint},
               {"diagnostics", Json::array()}});
}

std::string to_text(const Explanation& explanation, bool /*verbose*/) {
  return fmt::format("{} ({})\n  {}.\n  Next: {}.\n", explanation.code,
                     explanation.name.empty() ? explanation.source : explanation.name,
                     explanation.meaning, explanation.hint);
}

}  // namespace shapewright
