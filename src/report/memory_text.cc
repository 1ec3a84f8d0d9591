#include <algorithm>

#include <fmt/format.h>

#include "base/dims_text.h"
#include "base/text.h"
#include "report/figures.h"
#include "report/memory_views.h"

namespace shapewright {
namespace {

constexpr std::size_t kMostAtPeak = 5;
constexpr std::size_t kMostCandidates = 3;
constexpr std::size_t kLongestFormula = 400;

// "1,536 bytes (1.5 KiB)".
std::string bytes_text(std::int64_t bytes) {
  std::string text = with_commas(bytes) + " bytes";
  auto amount = static_cast<double>(bytes);
  const char* unit = nullptr;
  for (const char* larger : {"KiB", "MiB", "GiB", "TiB", "PiB"}) {
    if (amount < 1024) break;
    amount /= 1024;
    unit = larger;
  }
  return unit == nullptr ? text : fmt::format("{} ({:.1f} {})", text, amount, unit);
}

std::string gap_text(std::int64_t arena, std::int64_t peak_live) {
  if (arena == peak_live) return "equal to the peak";
  const double gap = gap_of(arena, peak_live);
  return (gap < 0.001 ? "less than 0.1%" : as_percent(gap)) + " above the peak";
}

std::string step_text(const MemoryStep& step) {
  if (step.op.empty()) return "the start";
  const bool converts = step.op == "TransData" || step.op == "Cast";
  if (step.node.empty()) return fmt::format("the {} of an output", step.op);
  return fmt::format("{} {}{}", printable(step.op), converts ? "for " : "", quote(step.node));
}

std::string line(std::string_view label, std::string_view text) {
  return fmt::format("  {:<10} {}\n", label, text);
}

std::int64_t peak_step(const ModelMemory& model) {
  return std::ranges::max_element(model.steps, {}, &MemoryStep::live) - model.steps.begin();
}

std::string arena_line(const MemoryResult& result) {
  std::string verdict;
  if (result.arena > result.peak_live)
    verdict = result.optimal ? "; no layout is smaller" : "; a smaller layout may exist";
  return line("arena", fmt::format("{}, {}{}", bytes_text(result.arena),
                                   gap_text(result.arena, result.peak_live), verdict));
}

std::string sizes_line(const ModelMemory& model) {
  if (model.dims.empty()) return "";
  std::string text = dims_text(model.dims);
  if (!model.gears.empty()) text += ", the largest gear";
  if (model.example_symbols.size() == model.dims.size()) {
    text += " (an example; choose with --dims)";
  } else if (!model.example_symbols.empty()) {
    text += fmt::format(" (not given, so an example: {})",
                        printable(list_some(model.example_symbols, 4)));
  }
  return line("sizes", text);
}

std::string gears_text(const ModelMemory& model) {
  if (model.gears.empty()) return "";
  TextRows rows{{"Bytes for each gear", "peak live", "arena", "any-size arena"}};
  for (const GearMemory& gear : model.gears) {
    rows.push_back({dims_text(gear.dims), with_commas(gear.peak_live), with_commas(gear.arena),
                    with_commas(gear.any_size_arena)});
  }
  return "\n" + figure_table(rows);
}

std::string formula_text(const ModelMemory& model, bool verbose) {
  const std::vector<PeakCandidate>& all = model.peak_candidates;
  if (all.empty() || model.dims.empty()) return "";
  std::string text =
      fmt::format("\nPeak live bytes at any size{}\n",
                  all.size() > 1 ? fmt::format(": the largest of {}", all.size()) : "");
  const std::size_t shown = verbose ? all.size() : std::min(all.size(), kMostCandidates);
  for (const PeakCandidate& candidate : std::span(all).first(shown)) {
    const bool fits = verbose || candidate.formula.size() <= kLongestFormula;
    text += fmt::format("  at {}\n    {}\n", step_text(model.steps[candidate.step]),
                        fits ? printable(candidate.formula) : "a long formula; --verbose shows it");
  }
  if (shown < all.size())
    text += fmt::format("  and {} more (--verbose lists them)\n", all.size() - shown);
  return text;
}

std::string largest_text(const MemoryResult& result) {
  const std::int64_t step = peak_step(*result.model);
  std::vector<std::size_t> live;
  for (std::size_t b = 0; b < result.buffers.size(); ++b) {
    const Buffer& buffer = result.buffers[b];
    if (buffer.lower <= step && step < buffer.upper && buffer.size > 0) live.push_back(b);
  }
  if (live.empty()) return "";
  std::ranges::stable_sort(live, std::greater(),
                           [&](std::size_t b) { return result.buffers[b].size; });
  TextRows rows{{"Largest buffers at the peak", "bytes", "dtype", "format"}};
  std::int64_t rest = result.peak_live;
  for (const std::size_t b : std::span(live).first(std::min(live.size(), kMostAtPeak))) {
    const BufferContents& contents = result.model->contents[b];
    rows.push_back({printable(result.buffers[b].id), with_commas(result.buffers[b].size),
                    std::string(to_string(contents.dtype)), contents.format});
    rest -= result.buffers[b].size;
  }
  if (live.size() > kMostAtPeak)
    rows.push_back({fmt::format("{} more", live.size() - kMostAtPeak), with_commas(rest), "", ""});
  return "\n" + figure_table(rows);
}

std::string buffers_text(const MemoryResult& result) {
  TextRows rows{{"Buffers", "lower", "upper", "size", "offset"}};
  for (const Buffer& buffer : result.buffers) {
    rows.push_back({printable(buffer.id), std::to_string(buffer.lower),
                    std::to_string(buffer.upper), with_commas(buffer.size),
                    with_commas(buffer.offset)});
  }
  return "\n" + figure_table(rows);
}

}  // namespace

std::string memory_text(const MemoryResult& result) {
  if (!is_planned(result)) return "";
  if (!result.model) {
    return fmt::format("Layout of {} buffer{}\n", with_commas(std::ssize(result.buffers)),
                       result.buffers.size() == 1 ? "" : "s") +
           line("peak live", bytes_text(result.peak_live)) + arena_line(result);
  }
  const ModelMemory& model = *result.model;
  std::string text = fmt::format("Memory on {} with {} (an estimate of what ATC will allocate)\n",
                                 printable(model.soc), model.precision_mode);
  text += sizes_line(model);
  text += line("peak live", fmt::format("{} at {}", bytes_text(result.peak_live),
                                        step_text(model.steps[peak_step(model)])));
  text += arena_line(result);
  if (!model.dims.empty()) {
    text += line("any size", fmt::format("{}, {}, in one layout for all sizes",
                                         bytes_text(model.any_size_arena),
                                         gap_text(model.any_size_arena, result.peak_live)));
  }
  text += line("weights", bytes_text(model.weight_bytes) + ", outside the arena");
  return text + gears_text(model);
}

std::string to_text(const MemoryResult& result, bool verbose) {
  std::string text = memory_text(result);
  if (result.model) text += largest_text(result) + formula_text(*result.model, verbose);
  if (!result.buffers.empty())
    text += verbose ? buffers_text(result) : "\n--verbose and --json give each buffer's offset.\n";
  if (!text.empty() && !result.diagnostics.empty()) text += '\n';
  for (const Diagnostic& diagnostic : result.diagnostics) text += to_text(diagnostic);
  return text;
}

}  // namespace shapewright
