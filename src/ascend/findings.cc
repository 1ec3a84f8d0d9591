#include "ascend/findings.h"

#include <utility>

#include <fmt/format.h>

#include "base/text.h"

namespace shapewright::ascend {

void Findings::add(Diagnostic diagnostic, std::string_view kind) {
  const std::string key =
      fmt::format("{} {}", diagnostic.code, kind.empty() ? diagnostic.message : kind);
  const auto [found, is_new] = index_.try_emplace(key, groups_.size());
  if (is_new) {
    std::string node = diagnostic.node;
    groups_.push_back({std::move(diagnostic), std::move(node)});
  } else if (Group& group = groups_[found->second]; group.last_node != diagnostic.node) {
    group.last_node = std::move(diagnostic.node);
    ++group.others;
  }
}

std::vector<Diagnostic> Findings::take() {
  std::vector<Diagnostic> diagnostics;
  for (Group& group : groups_) {
    if (!group.first.node.empty()) {
      group.first.message += fmt::format("; at {}", quote(group.first.node));
      if (group.others > 0) group.first.message += fmt::format(" and {} more", group.others);
    }
    diagnostics.push_back(std::move(group.first));
  }
  groups_.clear();
  index_.clear();
  return diagnostics;
}

}  // namespace shapewright::ascend
