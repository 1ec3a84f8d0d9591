#include "io/table/row_source.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"

namespace shapewright {

void SkippedLines::add(std::string_view what, std::int64_t line, std::string_view text) {
  constexpr std::size_t kMostListed = 5;
  auto kind = std::ranges::find(kinds_, what, &Kind::what);
  if (kind == kinds_.end()) kind = kinds_.insert(kind, {what, excerpt(text)});
  if (kind->first_lines.size() < kMostListed) kind->first_lines.push_back(line);
  ++kind->count;
}

std::vector<Diagnostic> SkippedLines::notes() const {
  std::vector<Diagnostic> notes;
  for (const Kind& kind : kinds_) {
    std::string lines = kind.count == 1 ? "line" : "lines";
    for (const std::int64_t line : kind.first_lines)
      lines += fmt::format("{} {}", line == kind.first_lines[0] ? "" : ",", line);
    if (const std::int64_t more = kind.count - std::ssize(kind.first_lines); more > 0)
      lines += fmt::format(" and {} more", more);
    notes.push_back(
        {.code = "skipped-lines",
         .severity = Severity::kNote,
         .message = fmt::format("skipped {} as {}: {}", lines, kind.what, kind.first_text)});
  }
  return notes;
}

bool is_comment(std::string_view line) {
  if (line.starts_with("// ") || line.starts_with("```") || line == "#") return true;
  if (!line.starts_with('#')) return false;
  const char c = line[1];
  return c == ' ' || c == '#' || (c >= 'a' && c <= 'z') || (c & 0x80) != 0;
}

}  // namespace shapewright
