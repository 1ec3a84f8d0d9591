#include "deploy/replay/probes.h"

#include <algorithm>
#include <optional>

#include "deploy/gears/geared_model.h"
#include "program/plan_data.h"
#include "runtime/route.h"

namespace shapewright::replaying {
namespace {

// How far to look for the next size that is routed to a gear.
constexpr std::int64_t kMostSizeSteps = 4096;
// Shares of the way from the smallest size up to the gear. Sevenths seldom meet a stride.
constexpr double kBetween[] = {0, 1.0 / 7, 3.0 / 7, 5.0 / 7};

std::vector<TrafficColumn> columns_of(const std::vector<std::string>& symbols) {
  std::vector<TrafficColumn> columns;
  for (const std::string& symbol : symbols) columns.push_back({symbol, symbol});
  return columns;
}

// The symbols that the others follow from, as a mask's length does from `past + seq`.
std::vector<std::string> free_symbols(const InferResult& inference, const Plan& plan) {
  std::vector<std::string> free = plan.symbols();
  for (std::size_t s = free.size(); s-- > 0 && free.size() > 1;) {
    std::vector<std::string> others = free;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(s));
    try {
      gears::GearedModel model(inference, columns_of(others));
      const auto follows = [&](const PlanGear& gear) {
        return std::ranges::includes(model.dims(program::sizes_in_order(others, gear.dims)),
                                     gear.dims);
      };
      if (std::ranges::all_of(plan.gears(), follows)) free = std::move(others);
    } catch (const UsageError&) {
      continue;
    }
  }
  return free;
}

class Prober {
 public:
  Prober(const InferResult& inference, const Plan& plan)
      : plan_(plan),
        free_(free_symbols(inference, plan)),
        model_(inference, columns_of(free_)),
        router_(plan, false) {}

  std::vector<Dims> run() && {
    for (gear_ = 0; gear_ < plan_.gears().size(); ++gear_) {
      probes_.push_back(plan_.gears()[gear_].dims);
      const Sizes top = program::sizes_in_order(free_, probes_.back());
      // With several symbols there are several smallest sizes: each symbol in turn goes first.
      for (std::size_t first = 0; first < top.size(); ++first) {
        Sizes least = top;
        for (std::size_t k = 0; k < top.size(); ++k) lower(least, (first + k) % top.size());
        for (const double share : kBetween) add(between(least, top, share));
      }
      add(just_below(top));
    }
    return std::move(probes_);
  }

 private:
  Dims dims_at(const Sizes& sizes) {
    Dims dims = model_.dims(sizes);
    std::erase_if(dims,
                  [&](const auto& dim) { return !plan_.gears()[0].dims.contains(dim.first); });
    return dims;
  }

  bool is_routed(const Sizes& sizes) { return router_.gear_for(dims_at(sizes)) == gear_; }

  // Moves one size to the first from `start` on that is routed here, if there is one.
  bool seek(Sizes& sizes, std::size_t k, std::int64_t start, std::int64_t step) {
    Sizes trial = sizes;
    for (std::int64_t tried = 0; tried < kMostSizeSteps; ++tried) {
      trial[k] = start + tried * step;
      if (trial[k] < 0 || trial[k] > sizes[k]) break;
      if (!is_routed(trial)) continue;
      sizes = trial;
      return true;
    }
    return false;
  }

  // A gear's range starts at the least legal size, or just above another gear.
  void lower(Sizes& sizes, std::size_t k) {
    Sizes starts{0};
    for (const PlanGear& gear : plan_.gears()) starts.push_back(gear.dims.at(free_[k]));
    for (std::int64_t part = sizes[k] / 2; part > kMostSizeSteps; part /= 2) starts.push_back(part);
    std::ranges::sort(starts);
    for (const std::int64_t start : starts) {
      if (seek(sizes, k, start, 1)) return;
    }
  }

  Sizes between(const Sizes& least, Sizes sizes, double share) {
    if (share == 0) return least;
    for (std::size_t k = 0; k < sizes.size(); ++k) {
      const double way = share * static_cast<double>(sizes[k] - least[k]);
      seek(sizes, k, least[k] + static_cast<std::int64_t>(way), 1);
    }
    return sizes;
  }

  Sizes just_below(Sizes sizes) {
    for (std::size_t k = 0; k < sizes.size(); ++k) seek(sizes, k, sizes[k] - 1, -1);
    return sizes;
  }

  void add(const Sizes& sizes) {
    if (Dims dims = dims_at(sizes); std::ranges::count(probes_, dims) == 0 && is_routed(sizes))
      probes_.push_back(std::move(dims));
  }

  const Plan& plan_;
  std::vector<std::string> free_;
  gears::GearedModel model_;
  runtime::Router router_;
  std::size_t gear_ = 0;
  std::vector<Dims> probes_;
};

}  // namespace

std::vector<Dims> probes_of(const InferResult& inference, const Plan& plan) {
  return Prober(inference, plan).run();
}

}  // namespace shapewright::replaying
