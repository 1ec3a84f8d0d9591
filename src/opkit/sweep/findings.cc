#include "opkit/sweep/findings.h"

#include <algorithm>
#include <functional>

namespace shapewright::opkit::test {

bool is_same_fault(const Diagnostic& a, const Diagnostic& b) {
  return a.code == b.code && a.node == b.node && a.severity == b.severity;
}

void Findings::add_general(const std::vector<Diagnostic>& diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics) {
    const bool is_known = std::ranges::any_of(all_, [&](const Finding& known) {
      return is_same_fault(known.diagnostic, diagnostic) &&
             known.diagnostic.message == diagnostic.message;
    });
    if (!is_known) all_.push_back({diagnostic});
  }
}

void Findings::add(const std::vector<Diagnostic>& diagnostics, const Scheduled& from,
                   bool can_shrink) {
  for (auto next = diagnostics.begin(); next != diagnostics.end(); ++next) {
    const auto is_same = [&](const Diagnostic& other) { return is_same_fault(other, *next); };
    if (std::any_of(diagnostics.begin(), next, is_same)) continue;
    const auto known = std::ranges::find_if(all_, is_same, &Finding::diagnostic);
    if (known == all_.end()) {
      all_.push_back({*next, from, 1, can_shrink});
    } else {
      ++known->count;
    }
  }
}

std::vector<Finding> Findings::sorted() const {
  std::vector<Finding> findings = all_;
  std::ranges::stable_sort(findings, std::greater(),
                           [](const Finding& finding) { return finding.diagnostic.severity; });
  return findings;
}

}  // namespace shapewright::opkit::test
