#include "deploy/gears/bands.h"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace shapewright::gears {
namespace {

// Rules of thumb, which docs/gears.md states. Nothing here knows how much slower a range model is.
constexpr double kLittleWaste = 0.02;
constexpr double kBusyShare = 0.2;
constexpr double kRareShare = 0.05;
constexpr double kHighWaste = 0.25;

struct Advice {
  Tier tier = Tier::kGeared;
  std::string_view reason;
};

GearBand band_of(const Workload& workload, const Gear* gear, std::span<const std::size_t> items) {
  GearBand band{.score = workload.score(gear, items)};
  if (gear != nullptr) band.gear = *gear;
  band.min = band.max = items.empty() ? *gear : *workload.items()[items[0]].sizes;
  for (const std::size_t item : items) {
    const Sizes& sizes = *workload.items()[item].sizes;
    for (std::size_t column = 0; column < sizes.size(); ++column) {
      band.min[column] = std::min(band.min[column], sizes[column]);
      band.max[column] = std::max(band.max[column], sizes[column]);
    }
  }
  return band;
}

Advice advice_for(const GearScore& band, const GearScore& all, std::size_t gears, Tiers tiers) {
  if (!tiers.has_gears) {
    return tiers.has_ranges ? Advice{Tier::kDynamic, "a data-dependent shape rules gears out"}
                            : Advice{Tier::kNone,
                                     "a data-dependent shape rules gears out, and "
                                     "this chip takes no range shapes"};
  }
  if (gears == 1) return {Tier::kFixed, "one size serves them all, and ATC needs two for gears"};
  const auto served = static_cast<double>(band.served);
  const double share = served / static_cast<double>(all.served);
  if (share >= kBusyShare && band.waste() <= kLittleWaste) {
    return {Tier::kFixed,
            "many requests at almost one size: a model of their own needs no choice "
            "of gear, though the gear serves them too"};
  }
  const bool pads_much = (band.padded_cost - band.useful_cost) / served >
                         all.useful_cost / static_cast<double>(all.served);
  if (share >= kRareShare || band.waste() < kHighWaste || !pads_much) {
    return {Tier::kGeared, "static kernels, for padding that is small or shared by many requests"};
  }
  if (!tiers.has_ranges) {
    return {Tier::kGeared, "rare and widely spread, but this chip takes no range shapes"};
  }
  return {Tier::kDynamic,
          "rare and widely spread: padding one costs more than a whole average "
          "request, so a range model may beat this gear"};
}

struct Excuse {
  std::string_view cause;
  std::string_view hint;
};

Excuse excuse_for(Obstacle obstacle) {
  switch (obstacle) {
    case Obstacle::kIllegal:
      return {"the model cannot run their sizes, so a Session refuses them",
              "resize, pad or split them to legal sizes, which `shapewright infer` lists, and give "
              "those as the traffic"};
    case Obstacle::kModel:
      return {"the model runs at no size that holds them and may be a gear",
              "truncate, resize or split them before the model"};
    case Obstacle::kMaxSize:
      return {"--max-size or --multiple-of allows no gear that large",
              "run them on a range model, split them, or allow a larger gear"};
    case Obstacle::kBudget:
      return {"a gear that holds them is over the memory budget",
              "split them, or raise --memory-budget"};
    case Obstacle::kLatencies:
      return {"no measured size that may be a gear holds them", "measure larger sizes"};
    case Obstacle::kTooFew:
      break;
  }
  return {"these gears cannot hold them beside the others",
          "raise -k, or run them on a range model"};
}

}  // namespace

std::vector<GearBand> advise(const Workload& workload, Space& space, std::span<const Gear> gears,
                             Tiers tiers, std::vector<Diagnostic>& diagnostics) {
  std::vector<std::vector<std::size_t>> served(gears.size());
  std::map<Obstacle, std::vector<std::size_t>> unserved;
  const std::vector<std::size_t> routes = workload.route(gears);
  for (std::size_t i = 0; i < routes.size(); ++i) {
    if (routes[i] < gears.size()) {
      served[routes[i]].push_back(i);
    } else {
      unserved[space.obstacle(*workload.items()[i].sizes)].push_back(i);
    }
  }

  const GearScore all = workload.score(gears);
  std::vector<GearBand> bands;
  for (std::size_t i = 0; i < gears.size(); ++i) {
    GearBand& band = bands.emplace_back(band_of(workload, &gears[i], served[i]));
    const Advice advice = advice_for(band.score, all, gears.size(), tiers);
    band.arena = space.arena(gears[i]);
    band.advice = advice.tier;
    band.reason = advice.reason;
  }
  for (const auto& [obstacle, items] : unserved) {
    GearBand& band = bands.emplace_back(band_of(workload, nullptr, items));
    const Excuse excuse = excuse_for(obstacle);
    const bool can_run = obstacle != Obstacle::kIllegal && obstacle != Obstacle::kBudget;
    band.advice = can_run && tiers.has_ranges ? Tier::kDynamic : Tier::kNone;
    band.reason =
        fmt::format("{}{}", excuse.cause,
                    can_run && !tiers.has_ranges ? ", and this chip takes no range shapes" : "");
    diagnostics.push_back(
        {.code = "unserved-requests",
         .severity = gears.empty() ? Severity::kError : Severity::kWarning,
         .message = fmt::format(
             "{} of {} requests, with sizes up to {}, get no gear and are in no total: {}",
             band.score.unserved, all.served + all.unserved, fmt::join(band.max, "x"),
             excuse.cause),
         .hint = std::string(excuse.hint)});
  }
  return bands;
}

}  // namespace shapewright::gears
