#include "transform/opsets.h"

#include <string>
#include <utility>

namespace shapewright::transform {

std::vector<Change> convert_opset(Editor& editor, std::int64_t to) {
  if (!opset_version(editor.draft().module.opsets, "")) return {};
  const std::int64_t from = editor.opset();
  const char* name = from < to ? "raise-opset" : "lower-opset";
  const auto respell = from < to ? raise_node : lower_node;
  Outcome outcome = editor.attempt(name, [&](Patch& p) { respell(p, from); }, to);
  if (!outcome.refusals.empty()) return std::move(outcome.refusals);
  editor.log.push_back(
      {.rule = name, .detail = std::to_string(from) + " to " + std::to_string(to)});
  for (OpsetImport& opset : editor.edit().module.opsets) {
    if (opset.domain.empty()) opset.version = to;
  }
  editor.accept(std::move(outcome));
  return {};
}

}  // namespace shapewright::transform
