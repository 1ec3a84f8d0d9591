#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ascend/atc_command.h"
#include "base/text.h"
#include "report/figures.h"
#include "report/gears_views.h"
#include "shapewright/infer.h"

namespace shapewright {
namespace {

// What keeps the short view on one screen.
constexpr std::size_t kMostGears = 16;
constexpr std::size_t kMostNamed = 4;
constexpr auto kShownK = std::to_array<std::int64_t>({2, 3, 4, 6, 8, 12, 16, 32, 64, 100});
constexpr double kBarWidth = 24;

std::string columns_text(const GearResult& result) {
  // A file without a header has only positions for names.
  const auto is_nameless = [](const TrafficColumn& c) {
    return parse_integer(c.symbol).has_value();
  };
  if (std::ranges::all_of(result.columns, is_nameless)) return "";
  std::vector<std::string> names;
  for (const TrafficColumn& column : result.columns) {
    if (column.symbol.empty()) {
      names.emplace_back("(fixed)");
    } else if (to_lower(column.symbol) != to_lower(column.column)) {
      names.push_back(printable(fmt::format("{} (column {})", column.symbol, column.column)));
    } else {
      names.push_back((is_nameless(column) ? "column " : "") + printable(column.symbol));
    }
  }
  return fmt::format(" of {}", fmt::join(names, " x "));
}

std::string span_text(const GearBand& band) {
  const std::string max = sizes_as_text(band.max);
  return band.min == band.max ? max : fmt::format("{} to {}", sizes_as_text(band.min), max);
}

std::string bands_table(const GearResult& result, bool verbose) {
  const bool has_arena = result.bands[0].arena.has_value();
  TextRows rows = {{"Gears", "for sizes", "requests", "share", "waste", "advice"}};
  if (has_arena) rows[0].emplace_back("arena (bytes, estimated)");
  std::size_t hidden = 0;
  for (std::size_t i = 0; i < result.bands.size(); ++i) {
    const GearBand& band = result.bands[i];
    if (!verbose && i >= kMostGears && i + 1 < result.gears.size()) {
      if (hidden++ == 0) rows.push_back({"..."});
      continue;
    }
    const std::int64_t requests = band.score.served + band.score.unserved;
    rows.push_back(
        {band.gear ? sizes_as_text(*band.gear) : "no gear", span_text(band), with_commas(requests),
         as_percent(static_cast<double>(requests) / static_cast<double>(result.requests)),
         band.gear ? as_percent(band.score.waste()) : "-", std::string(to_string(band.advice))});
    if (band.arena) rows.back().push_back(with_commas(*band.arena));
  }
  return figure_table(rows) +
         (hidden > 0 ? fmt::format("  {} more with --verbose\n", hidden) : std::string());
}

std::string quality_text(const GearResult& result) {
  if (result.optimal) return "optimal";
  if (!result.lower_bound) return "the best found; there is no lower bound";
  GearScore best = result.score;
  best.padded_cost = std::max(*result.lower_bound, best.useful_cost);
  // Rounded down, so that it stays a bound.
  return fmt::format("the best found; lower bound {}",
                     as_percent(std::floor(best.waste() * 1000) / 1000));
}

std::string totals_text(const GearResult& result) {
  const GearScore& score = result.score;
  std::string text = fmt::format(
      "  {} of the {} wasted: {}\n", as_percent(score.waste()),
      result.cost == GearCost::kLatency ? "time" : to_string(result.cost), quality_text(result));
  text += fmt::format("  {} elements padded to {}", with_commas(score.total_useful),
                      with_commas(score.total_padded));
  if (const std::int64_t left = score.unserved - result.unpadded; left > 0)
    text += fmt::format(", not counting {} without a gear", counted(left, "request"));
  return text + '\n';
}

std::string trial_line(std::string_view label, const GearScore& score, std::string_view remark) {
  const auto length = static_cast<std::size_t>(std::lround(score.waste() * kBarWidth));
  std::string line =
      fmt::format("  {:<24} {:>6}  {}", label, as_percent(score.waste()), std::string(length, '#'));
  if (!remark.empty()) line += fmt::format("{}{}", length > 0 ? " " : "", remark);
  return std::string(line, 0, line.find_last_not_of(' ') + 1) + '\n';
}

std::string unserved_remark(const GearScore& score, std::int64_t usual) {
  if (score.unserved == usual) return "";
  return fmt::format("(and {} without a gear)", counted(score.unserved, "request"));
}

std::string curve_text(const GearResult& result, bool verbose) {
  std::string text = fmt::format("\nWaste against K, by {}\n", to_string(result.cost));
  for (const GearTrial& trial : result.baselines) {
    std::string label = trial.name == "current" ? "your gears" : trial.name;
    std::ranges::replace(label, '_', ' ');
    if (trial.name != "pad_to_max") label += fmt::format(", K = {}", trial.gears.size());
    text += trial_line(label, trial.score,
                       unserved_remark(trial.score, result.score.unserved - result.unpadded));
  }
  for (const GearTrial& trial : result.curve) {
    const bool is_chosen = trial.k == result.k;
    if (!verbose && !is_chosen && std::ranges::count(kShownK, trial.k) == 0) continue;
    text += trial_line(fmt::format("best, K = {}", trial.k), trial.score,
                       is_chosen
                           ? "<- chosen"
                           : unserved_remark(trial.score, result.score.unserved - result.unpadded));
  }
  return text;
}

std::string forecast_text(const GearForecast& later) {
  const GearScore& old = later.fitted_earlier.score;
  const GearScore& fresh = later.fitted_later.score;
  return fmt::format("\nWaste on the {} ({})\n",
                     later.is_second_half ? "second half of the log" : "later traffic",
                     counted(old.served + old.unserved, "request")) +
         trial_line(later.is_second_half ? "fitted on the first half" : "these gears", old,
                    unserved_remark(old, 0)) +
         trial_line("fitted on itself", fresh, unserved_remark(fresh, 0));
}

// One entry for each reason, with the bands that it applies to.
std::string advice_text(const GearResult& result) {
  std::string text = "\nAdvice, by rules of thumb\n";
  for (auto first = result.bands.begin(); first != result.bands.end(); ++first) {
    if (std::ranges::find(result.bands, first->reason, &GearBand::reason) != first) continue;
    std::vector<std::string> names;
    for (const GearBand& band : result.bands) {
      if (band.reason != first->reason) continue;
      names.push_back(band.gear ? sizes_as_text(*band.gear) : span_text(band));
    }
    text += fmt::format("  {:<8} {}\n  {:<8} {}\n", to_string(first->advice),
                        list_some(names, kMostNamed), "", first->reason);
  }
  return text;
}

std::string flags_text(const GearResult& result) {
  if (result.atc_flags.empty()) return "";
  std::string text = fmt::format("\nATC flags\n  {}\n", ascend::shell_line(result.atc_flags));
  if (!result.dims.empty()) return text;
  return text +
         "  Add --input_shape with -1 for each geared size. With --model, this prints it too,\n"
         "  and repeats the values for inputs that share a size.\n";
}

}  // namespace

std::string gears_text(const GearResult& result, bool verbose) {
  if (result.bands.empty()) return "";
  std::string text =
      fmt::format("Traffic: {} with {}{}\n\n", counted(result.requests, "request"),
                  counted(result.distinct_shapes, "distinct shape"), columns_text(result));
  text += bands_table(result, verbose);
  if (result.gears.empty()) return text;
  text += totals_text(result) + curve_text(result, verbose);
  if (result.later) text += forecast_text(*result.later);
  return text + advice_text(result);
}

std::string to_text(const GearResult& result, bool verbose) {
  std::string text = gears_text(result, verbose);
  if (!text.empty() && !result.diagnostics.empty()) text += '\n';
  for (const Diagnostic& diagnostic : result.diagnostics) text += to_text(diagnostic);
  return text + flags_text(result);
}

}  // namespace shapewright
