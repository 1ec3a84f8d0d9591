#include "ascend/findings.h"

#include <map>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "graph/source_op.h"

namespace shapewright::ascend {

Diagnostic describe(const Finding& finding) {
  const Node* node = finding.node;
  const std::string op = node != nullptr ? printable(source_op(*node)) : "";
  const auto fill = [&](std::string_view text) {
    return fmt::format(fmt::runtime(text), finding.facts[0], finding.facts[1], finding.facts[2],
                       fmt::arg("op", op));
  };
  const Kind& kind = *finding.kind;
  return {std::string(kind.code), kind.severity, std::string(node != nullptr ? node->name : ""),
          fill(kind.message), fill(kind.hint)};
}

void Findings::record(Finding finding) { entries_.emplace_back(std::move(finding)); }

void Findings::add(Diagnostic diagnostic, std::string_view group) {
  entries_.emplace_back(Worded{std::move(diagnostic), std::string(group)});
}

std::vector<const Finding*> Findings::recorded() const {
  std::vector<const Finding*> found;
  for (const auto& entry : entries_) {
    if (const auto* finding = std::get_if<Finding>(&entry)) found.push_back(finding);
  }
  return found;
}

std::vector<Diagnostic> Findings::take() {
  struct Fold {
    std::size_t first = 0;
    std::string last_node;
    std::size_t others = 0;
  };
  std::map<std::pair<std::string, std::string>, Fold> folds;
  std::vector<Diagnostic> shown;
  for (auto& entry : std::exchange(entries_, {})) {
    Worded next;
    if (const auto* finding = std::get_if<Finding>(&entry)) {
      next.diagnostic = describe(*finding);
      if (finding->kind->is_shown_once) next.group = finding->kind->message;
    } else {
      next = std::get<Worded>(std::move(entry));
    }
    Diagnostic& words = next.diagnostic;
    const auto [found, is_new] =
        folds.try_emplace(std::pair(words.code, next.group.empty() ? words.message : next.group),
                          Fold{shown.size(), words.node});
    if (is_new) {
      shown.push_back(std::move(words));
    } else if (found->second.last_node != words.node) {
      found->second.last_node = words.node;
      ++found->second.others;
    }
  }
  for (const auto& [key, fold] : folds) {
    Diagnostic& first = shown[fold.first];
    if (first.node.empty()) continue;
    first.message += "; at " + quote(first.node);
    if (fold.others > 0) first.message += fmt::format(" and {} more", fold.others);
  }
  return shown;
}

}  // namespace shapewright::ascend
