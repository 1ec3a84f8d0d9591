#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "ascend/atc_command.h"
#include "base/text.h"
#include "report/tally.h"
#include "shapewright/fix.h"

namespace shapewright {
namespace {

// What keeps the short view on one screen.
constexpr std::size_t kMostNamedNodes = 3;

// Lists of items under their headings, in the order first seen.
class Groups {
 public:
  void add(const std::string& heading, std::string item) {
    const auto [found, is_new] = index_.try_emplace(heading, groups.size());
    if (is_new) groups.emplace_back(heading, std::vector<std::string>());
    groups[found->second].second.push_back(std::move(item));
  }

  std::vector<std::pair<std::string, std::vector<std::string>>> groups;

 private:
  std::map<std::string, std::size_t> index_;
};

std::string rewrites_text(const FixResult& result, bool verbose) {
  if (result.rewrites.empty()) return result.after ? "No rewrite applies.\n" : "";
  std::string text = "Rewrites\n";
  Groups rules;
  for (const Rewrite& r : result.rewrites) {
    const std::string heading =
        fmt::format("{:<20} {:<11}", r.rule, r.exact ? "exact" : "approximate");
    rules.add(heading, printable(r.node.empty() ? r.detail : r.op));
    if (!verbose) continue;
    const std::string node = r.node.empty() ? "" : printable(r.op) + " " + quote(r.node);
    text += fmt::format("  {} {}{}{}\n", heading, node,
                        node.empty() || r.detail.empty() ? "" : ": ", printable(r.detail));
  }
  if (verbose) return text;
  for (const auto& [heading, items] : rules.groups) {
    Groups kinds;
    for (const std::string& item : items) kinds.add(item, "");
    std::vector<std::string> counted;
    for (const auto& [kind, each] : kinds.groups)
      counted.push_back(each.size() == 1 ? kind : fmt::format("{} {}", kind, each.size()));
    text += fmt::format("  {} {}\n", heading, list_some(counted, kMostNamedNodes + 1));
  }
  return text;
}

std::string comparison_text(const CheckResult& before, const CheckResult& after) {
  std::string text = fmt::format("\ncheck on {} (modelled from the tables of CANN {})\n",
                                 printable(after.target.soc), printable(after.target.cann_version));
  text += fmt::format("  {:<12} {:>7} {:>7}\n", "", "before", "after");
  const auto row = [&](std::string_view label, auto count) {
    text += fmt::format("  {:<12} {:>7} {:>7}\n", label, count(before), count(after));
  };
  for (const Severity severity : {Severity::kError, Severity::kWarning}) {
    row(severity == Severity::kError ? "errors" : "warnings", [&](const CheckResult& check) {
      return std::ranges::count(check.diagnostics, severity, &Diagnostic::severity);
    });
  }
  for (const auto& entry : kEngineLabels) {
    if (entry.first == Engine::kFolded) continue;
    row(entry.second, [&](const CheckResult& check) {
      return std::ranges::count(check.placement, entry.first, &Placement::engine);
    });
  }
  return text;
}

std::string unfixed_text(const FixResult& result, bool verbose) {
  if (result.unfixed.empty()) return "";
  Groups problems;
  for (const Unfixed& u : result.unfixed) {
    std::string heading = fmt::format("  [{}] {}{}{}\n", u.code, printable(u.op),
                                      u.op.empty() ? "" : ": ", printable(u.reason));
    if (!u.hint.empty()) heading += fmt::format("    {}\n", printable(u.hint));
    problems.add(heading, u.node.empty() ? "" : quote(u.node));
  }
  std::string text = result.after ? "\nNot fixed\n" : "To change in the source\n";
  for (const auto& [heading, nodes] : problems.groups) {
    text += heading;
    if (!nodes[0].empty())
      text +=
          fmt::format("    at {}\n", list_some(nodes, verbose ? nodes.size() : kMostNamedNodes));
  }
  return text;
}

}  // namespace

std::string to_text(const FixResult& result, bool verbose) {
  std::string text = rewrites_text(result, verbose);
  if (result.after) text += comparison_text(result.before, *result.after);
  text += unfixed_text(result, verbose);
  std::string findings;
  std::map<std::string_view, std::size_t> seen;
  std::size_t hidden = 0;
  for (const Diagnostic& diagnostic : result.diagnostics) {
    // Warnings about nodes listed above would only repeat them.
    const bool is_listed = diagnostic.severity != Severity::kError &&
                           std::ranges::count(result.unfixed, diagnostic.code, &Unfixed::code) > 0;
    if (!verbose && is_listed) continue;
    if (verbose || ++seen[diagnostic.code] <= kMostNamedNodes) {
      findings += to_text(diagnostic);
    } else {
      ++hidden;
    }
  }
  if (hidden > 0) findings += fmt::format("{} more with --verbose\n", hidden);
  if (!findings.empty()) text += (text.empty() ? "" : "\n") + findings;
  if (result.after && result.after->atc)
    text += fmt::format("\nConvert with\n  {}\n", ascend::shell_line(*result.after->atc));
  return text;
}

}  // namespace shapewright
