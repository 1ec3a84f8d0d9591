#include "deploy/gears/workload.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/checked.h"

namespace shapewright::gears {
namespace {

std::int64_t fitting(std::optional<std::int64_t> value) {
  if (!value) throw SizeOverflowError("the elements of a shape overflow 64 bits");
  return *value;
}

std::int64_t fitting(Total total) {
  if (total > kInt64Max)
    throw SizeOverflowError("the total of the padded elements overflows 64 bits");
  return static_cast<std::int64_t>(total);
}

/// A GearScore while it is summed.
struct Sums {
  Total padded = 0;
  Total useful = 0;
  Total padded_cost = 0;
  Total useful_cost = 0;
  Total unserved_elements = 0;
  std::int64_t served = 0;
  std::int64_t unserved = 0;

  void serve(const Workload::Item& item, std::int64_t elements, std::int64_t cost) {
    served += item.count;
    padded += Total{elements} * item.count;
    useful += Total{item.elements} * item.count;
    padded_cost += Total{cost} * item.count;
    useful_cost += Total{std::min(item.own_cost.value_or(cost), cost)} * item.count;
  }

  void refuse(const Workload::Item& item) {
    unserved += item.count;
    unserved_elements += Total{item.elements} * item.count;
  }

  GearScore score(double unit) const {
    return {.total_padded = fitting(padded),
            .total_useful = fitting(useful),
            .padded_cost = static_cast<double>(padded_cost) * unit,
            .useful_cost = static_cast<double>(useful_cost) * unit,
            .served = served,
            .unserved = unserved,
            .unserved_elements = fitting(unserved_elements)};
  }
};

std::int64_t count_in(const ShapeCount& shape, Workload::Part part) {
  if (part == Workload::Part::kWhole) return shape.count;
  return part == Workload::Part::kEarlier ? shape.earlier : shape.count - shape.earlier;
}

}  // namespace

Workload::Workload(const Traffic& traffic, Space& space, Part part) : space_(&space) {
  std::vector<Demand> rounded;
  for (const ShapeCount& shape : traffic.shapes) {
    const std::int64_t count = count_in(shape, part);
    if (count == 0) continue;
    const bool is_legal = space.takes(shape.sizes);
    items_.push_back({&shape.sizes, count, fitting(elements_of(shape.sizes)),
                      is_legal ? space.own_cost(shape.sizes) : std::nullopt, is_legal});
    Demand demand{shape.sizes, count};
    if (is_legal && space.round_up(demand.sizes)) rounded.push_back(std::move(demand));
  }
  std::ranges::sort(rounded, {}, &Demand::sizes);
  for (Demand& demand : rounded) {
    if (!demands_.empty() && demands_.back().sizes == demand.sizes) {
      demands_.back().count += demand.count;
    } else {
      demands_.push_back(std::move(demand));
    }
  }
  Sizes gear;
  std::erase_if(demands_, [&](const Demand& demand) { return !space.raise(gear = demand.sizes); });
}

Found Workload::fit(SearchOptions options) const {
  options.steps_per_raise = space_->steps_per_raise();
  return search(
      demands_, [&](std::span<std::int64_t> sizes) { return space_->raise(sizes); }, options);
}

std::vector<std::size_t> Workload::route(std::span<const Gear> gears) const {
  std::vector<std::tuple<std::int64_t, std::int64_t, std::size_t>> by_cost;
  for (const Gear& gear : gears) {
    by_cost.emplace_back(fitting(space_->cost(gear)), fitting(elements_of(gear)), by_cost.size());
  }
  std::ranges::sort(by_cost);
  std::vector<std::size_t> routes;
  routes.reserve(items_.size());
  auto next = by_cost.begin();
  const Sizes* previous = nullptr;
  for (const Item& item : items_) {
    // A gear that was too small for the item before is too small for one that holds that.
    if (previous == nullptr || !holds(*item.sizes, *previous)) next = by_cost.begin();
    while (next != by_cost.end() && !holds(gears[std::get<2>(*next)], *item.sizes)) ++next;
    routes.push_back(next == by_cost.end() || !item.is_legal ? gears.size() : std::get<2>(*next));
    previous = item.sizes;
  }
  return routes;
}

GearScore Workload::score(std::span<const Gear> gears) const {
  const std::vector<std::size_t> routes = route(gears);
  std::vector<std::pair<std::int64_t, std::int64_t>> prices;
  for (const Gear& gear : gears) prices.emplace_back(*elements_of(gear), *space_->cost(gear));
  Sums sums;
  for (std::size_t i = 0; i < items_.size(); ++i) {
    if (routes[i] == gears.size()) {
      sums.refuse(items_[i]);
    } else {
      sums.serve(items_[i], prices[routes[i]].first, prices[routes[i]].second);
    }
  }
  return sums.score(space_->unit());
}

GearScore Workload::score(const Gear* gear, std::span<const std::size_t> items) const {
  Sums sums;
  if (gear == nullptr) {
    for (const std::size_t i : items) sums.refuse(items_[i]);
  } else {
    const std::int64_t elements = fitting(elements_of(*gear));
    const std::int64_t cost = fitting(space_->cost(*gear));
    for (const std::size_t i : items) sums.serve(items_[i], elements, cost);
  }
  return sums.score(space_->unit());
}

std::optional<GearTrial> try_gears(const Workload& workload, std::string name, std::int64_t k,
                                   std::vector<Gear> gears) {
  try {
    const GearScore score = workload.score(gears);
    return GearTrial{std::move(name), k, std::move(gears), score};
  } catch (const SizeOverflowError&) {
    return std::nullopt;
  }
}

}  // namespace shapewright::gears
