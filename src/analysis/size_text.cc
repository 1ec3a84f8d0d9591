#include "analysis/size_text.h"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

namespace shapewright {
namespace {

using symbolic::Interval;
using symbolic::Progression;
using symbolic::SizeSet;

constexpr std::size_t kMaxListedRuns = 8;

/// From `start` to the set's end, the members are exactly the sizes with these residues.
struct Pattern {
  std::int64_t start = 0;
  std::vector<bool> residues;

  std::int64_t period() const { return std::ssize(residues); }
  bool matches(std::int64_t size) const {
    return residues[static_cast<std::size_t>(remainder_of(size, period()))];
  }
};

Pattern pattern_of(const SizeSet& sizes) {
  const Interval hull = sizes.hull();
  Pattern pattern{hull.lo, std::vector<bool>(static_cast<std::size_t>(sizes.period))};
  for (const Progression part : sizes.parts) {
    const bool reaches_end = part.last > hull.hi - sizes.period;
    if (reaches_end)
      pattern.residues[static_cast<std::size_t>(remainder_of(part.first, sizes.period))] = true;
    pattern.start =
        std::max(pattern.start, reaches_end ? part.first - sizes.period + 1 : part.last + 1);
  }
  pattern.start = sizes.at_or_above(pattern.start).value_or(pattern.start);
  for (std::int64_t shorter = 1; shorter < sizes.period; ++shorter) {
    if (sizes.period % shorter == 0 &&
        std::equal(pattern.residues.begin() + shorter, pattern.residues.end(),
                   pattern.residues.begin())) {
      pattern.residues.resize(static_cast<std::size_t>(shorter));
      break;
    }
  }
  return pattern;
}

std::string list_runs(const std::vector<Interval>& runs) {
  std::string text;
  for (std::size_t i = 0; i < std::min(runs.size(), kMaxListedRuns); ++i) {
    if (i > 0) text += i + 1 == runs.size() ? " or " : ", ";
    text += std::to_string(runs[i].lo);
    if (runs[i].hi > runs[i].lo)
      text += ".." + (runs[i].has_hi() ? std::to_string(runs[i].hi) : "");
  }
  return runs.size() > kMaxListedRuns ? text + " and others" : text;
}

// The first few runs of consecutive members up to `last`.
std::vector<Interval> runs_up_to(const SizeSet& sizes, std::int64_t last) {
  std::vector<Interval> runs;
  for (auto first = sizes.at_or_above(sizes.hull().lo);
       first && *first <= last && runs.size() <= kMaxListedRuns;) {
    // The run ends before the earliest size at which some residue runs out.
    std::int64_t end = last;
    for (std::int64_t size = *first; size < *first + sizes.period && size <= end; ++size) {
      const auto part = std::ranges::find_if(sizes.parts, [&](Progression p) {
        return p.first <= size && size <= p.last && (size - p.first) % sizes.period == 0;
      });
      if (part == sizes.parts.end()) {
        end = size - 1;
      } else if (part->last < end) {
        end = std::min(end, part->last + sizes.period - 1);
      }
    }
    runs.push_back({*first, end});
    first = end == kInt64Max ? std::nullopt : sizes.at_or_above(end + 1);
  }
  return runs;
}

std::string residue_text(std::string_view symbol, const Pattern& pattern) {
  std::vector<Interval> runs;
  for (std::int64_t r = 0; r < pattern.period(); ++r) {
    if (!pattern.matches(r)) continue;
    if (runs.empty() || runs.back().hi + 1 < r) runs.push_back({r, r});
    runs.back().hi = r;
  }
  const bool is_single = runs.size() == 1 && runs[0].is_point();
  return fmt::format("{} % {} {} {}", symbol, pattern.period(), is_single ? "==" : "is",
                     list_runs(runs));
}

}  // namespace

std::string describe_sizes(std::string_view symbol, const SizeSet& sizes, Interval declared) {
  const Interval hull = sizes.hull();
  const Pattern pattern = pattern_of(sizes);
  const std::string limit =
      sizes.exact_up_to == kInt64Max ? "" : fmt::format(" (checked up to {})", sizes.exact_up_to);
  if (hull.is_point()) return fmt::format("{} == {}", symbol, hull.lo);
  if (hull.lo > sizes.exact_up_to)
    return fmt::format("no {} up to {} is legal", symbol, sizes.exact_up_to);
  // The sizes that were not checked are members, but are no pattern.
  if (pattern.start > sizes.exact_up_to) {
    return fmt::format("{} is {}{}", symbol, list_runs(runs_up_to(sizes, sizes.exact_up_to)),
                       limit);
  }
  const std::vector<Interval> exceptions = runs_up_to(sizes, pattern.start - 1);
  if (exceptions.size() > kMaxListedRuns || (hull.hi - pattern.start < 2 * pattern.period() &&
                                             (pattern.period() > 1 || !exceptions.empty()))) {
    return fmt::format("{} is {}{}", symbol, list_runs(runs_up_to(sizes, hull.hi)), limit);
  }

  // A bound is worth stating only if the residues alone would let more sizes in.
  const auto admits_any = [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t size = first; size <= last && size < first + pattern.period(); ++size) {
      if (pattern.matches(size)) return true;
    }
    return false;
  };
  const bool has_min = admits_any(declared.lo, pattern.start - 1);
  const bool has_max = hull.has_hi() && admits_any(hull.hi + 1, declared.hi);
  std::string text;
  if (has_min) text = fmt::format("{} >= {}", symbol, pattern.start);
  if (has_max)
    text = fmt::format("{}{} <= {}", has_min ? fmt::format("{} <= ", pattern.start) : "", symbol,
                       hull.hi);
  if (pattern.period() > 1) text += (text.empty() ? "" : " and ") + residue_text(symbol, pattern);
  if (text.empty()) text = fmt::format("any {}", symbol);
  if (!exceptions.empty()) text += fmt::format(", or {} is {}", symbol, list_runs(exceptions));
  return text + limit;
}

std::int64_t safe_multiple(const SizeSet& sizes) {
  constexpr std::int64_t kMaxChecks = 4096;
  if (sizes.exact_up_to != kInt64Max) return 0;
  const Interval hull = sizes.hull();
  const Pattern pattern = pattern_of(sizes);
  for (std::int64_t step = 1; step <= pattern.period(); ++step) {
    bool holds = pattern.period() % step == 0 && (pattern.start - hull.lo) / step < kMaxChecks &&
                 div_up(hull.lo, step) * step <= hull.hi;
    for (std::int64_t r = 0; holds && r < pattern.period(); r += step) holds = pattern.matches(r);
    for (std::int64_t size = div_up(hull.lo, step) * step; holds && size < pattern.start;
         size += step) {
      holds = sizes.contains(size);
    }
    if (holds) return step;
  }
  return 0;
}

}  // namespace shapewright
