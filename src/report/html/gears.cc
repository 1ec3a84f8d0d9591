#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "report/figures.h"
#include "report/html/plot.h"
#include "report/html/sections.h"

namespace shapewright::html {
namespace {

std::string_view cost_words(GearCost cost) {
  if (cost == GearCost::kOperations) return "the model's operations";
  return cost == GearCost::kLatency ? "the times in the latency table" : "elements";
}

std::string baseline_words(const GearTrial& trial) {
  std::string words = trial.name == "current" ? "your current gears" : trial.name;
  std::ranges::replace(words, '_', ' ');
  words += ": " + as_percent(trial.score.waste());
  if (trial.score.unserved == 0) return words;
  return fmt::format("{}, without the {} requests that fit no gear", words,
                     with_commas(trial.score.unserved));
}

Html waste_chart(const GearResult& gears) {
  constexpr double kMostLinear = 24;
  constexpr std::size_t kBaselineStyles = 3;
  if (gears.curve.empty()) return {};
  std::vector<Point> points;
  for (const GearTrial& trial : gears.curve)
    points.push_back({static_cast<double>(trial.k), trial.score.waste()});
  double worst = std::ranges::max(points, {}, &Point::y).y;
  for (const GearTrial& trial : gears.baselines) worst = std::max(worst, trial.score.waste());
  const double most = std::max(points.back().x, static_cast<double>(gears.gears.size()));
  const Axis x = most > kMostLinear ? whole_axis("K, the number of gears", 0.9, most * 1.1, true)
                                    : whole_axis("K, the number of gears", 0.5, most + 0.5);
  Plot plot(x, ratio_axis(fmt::format("waste, as a share of {}", cost_words(gears.cost)), worst));
  plot.key("data", "the best gears found for each K");
  plot.key("gear", "the chosen gears");
  for (std::size_t i = 0; i < gears.baselines.size(); ++i) {
    const GearTrial& trial = gears.baselines[i];
    const std::string style = fmt::format("baseline tone{}", i % kBaselineStyles);
    plot.line({x.low, trial.score.waste()}, {x.high, trial.score.waste()}, style);
    plot.key(style, baseline_words(trial));
  }
  plot.curve(points, "data");
  for (const Point point : points)
    plot.dot(point, 3, "data solid", fmt::format("K = {}: {}", point.x, as_percent(point.y)));
  const Point chosen = {static_cast<double>(gears.gears.size()), gears.score.waste()};
  plot.dot(chosen, 5.5, "gear", fmt::format("K = {}: {}", chosen.x, as_percent(chosen.y)));
  plot.label(chosen, as_percent(chosen.y), "gear");
  return plot.figure("Waste against K");
}

Html bands_table(const GearResult& gears) {
  std::vector<std::string> names;
  for (const TrafficColumn& column : gears.columns) names.push_back(column_name(column));
  Html rows;
  std::set<std::string_view> reasons;  // each is given once
  for (const GearBand& band : gears.bands) {
    const std::int64_t requests = band.score.served + band.score.unserved;
    const std::string held =
        sizes_as_text(band.min) + (band.min == band.max ? "" : " to " + sizes_as_text(band.max));
    rows +=
        compose(R"(<tr><td class="code whole">{}</td><td class="code whole">{}</td>)"
                R"(<td class="number">{}</td><td class="number">{}</td><td class="number">{}</td>)"
                R"(<td class="prose">{} <span class="muted">{}</span></td></tr>)"
                "\n",
                band.gear ? sizes_as_text(*band.gear) : "none", held, with_commas(requests),
                as_percent(static_cast<double>(requests) / static_cast<double>(gears.requests)),
                band.gear ? as_percent(band.score.waste()) : "",
                badge(band.gear ? "plain" : "warn", to_string(band.advice)),
                reasons.insert(band.reason).second ? band.reason : "");
  }
  return table(compose(R"(<th>Gear ({})</th><th>Holds</th><th class="number">Requests</th>)"
                       R"(<th class="number">Share</th><th class="number">Waste</th>)"
                       "<th>Advice, by rules of thumb</th>",
                       fmt::format("{}", fmt::join(names, " x "))),
               rows);
}

std::string quality_words(const GearResult& gears) {
  if (gears.optimal) return "These gears are proven optimal.";
  if (!gears.lower_bound || gears.score.padded_cost <= 0)
    return "These gears come from a search, which has no lower bound.";
  return fmt::format("These gears come from a search; no others can cost over {} less.",
                     as_percent(1 - *gears.lower_bound / gears.score.padded_cost));
}

std::string forecast_words(const GearForecast& later) {
  const GearScore& score = later.fitted_earlier.score;
  return fmt::format(
      "Gears fitted on {} waste {} on {}, where its own gears waste {}; {} of those {} requests "
      "fit no gear.",
      later.is_second_half ? "the first half of the log" : "this log", as_percent(score.waste()),
      later.is_second_half ? "the second" : "the later one",
      as_percent(later.fitted_later.score.waste()), with_commas(score.unserved),
      with_commas(score.served + score.unserved));
}

}  // namespace

Section gears_section(const Traffic& traffic, const GearResult& gears) {
  Html body =
      compose(R"(<p>{} requests with {} distinct shapes{}.</p>)", with_commas(gears.requests),
              with_commas(gears.distinct_shapes),
              traffic.source.empty() ? Html() : compose(" in <code>{}</code>", traffic.source));
  body += traffic_charts(traffic, gears);
  if (gears.gears.empty()) {
    body += compose("<p>No gears were chosen; the findings say why.</p>");
  } else {
    body += bands_table(gears);
    body += compose("<p>{} {}</p>", quality_words(gears),
                    gears.later ? forecast_words(*gears.later) : "");
    body += waste_chart(gears);
  }
  return {"gears", "Gears",
          gears.cost == GearCost::kLatency
              ? "waste is modelled from the latency table"
              : fmt::format("waste counts {}, not time", cost_words(gears.cost)),
          body};
}

}  // namespace shapewright::html
