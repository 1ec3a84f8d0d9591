#include "report/tally.h"

#include <algorithm>
#include <functional>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"

namespace shapewright {

std::string counts_text(const Counts& counts, std::size_t most) {
  std::vector<std::pair<std::string_view, std::size_t>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second; });
  std::vector<std::string> items;
  for (const auto& [name, count] : sorted) {
    if (!name.empty()) items.push_back(fmt::format("{} {}", printable(name), count));
  }
  return list_some(items, most);
}

std::string some_diagnostics_text(std::span<const Diagnostic> diagnostics, bool verbose,
                                  std::size_t most_per_code, Hints hints) {
  std::string text;
  Counts seen;
  Counts hidden;
  std::string_view last_hint;
  for (const Diagnostic& diagnostic : diagnostics) {
    if (!verbose && ++seen[diagnostic.code] > most_per_code) {
      ++hidden[diagnostic.code];
      continue;
    }
    Diagnostic shown = diagnostic;
    const bool repeats = std::exchange(last_hint, diagnostic.hint) == diagnostic.hint;
    if (repeats && hints == Hints::kOnce) shown.hint.clear();
    text += to_text(shown);
  }
  if (!hidden.empty())
    text += fmt::format("More with --verbose: {}\n", counts_text(hidden, hidden.size()));
  return text.empty() ? text : '\n' + text;
}

}  // namespace shapewright
