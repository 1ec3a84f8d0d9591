#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "deploy/gears/search.h"
#include "deploy/gears/space.h"
#include "shapewright/gears.h"

namespace shapewright::gears {

/// Some requests, made ready for fitting and scoring gears.
class Workload {
 public:
  enum class Part : std::uint8_t { kWhole, kEarlier, kLater };

  struct Item {
    const Sizes* sizes = nullptr;
    std::int64_t count = 0;
    std::int64_t elements = 0;
    std::optional<std::int64_t> own_cost;
    bool is_legal = true;
  };

  /// Both arguments must outlive it. Throws SizeOverflowError.
  Workload(const Traffic& traffic, Space& space, Part part = Part::kWhole);

  /// In ascending order of sizes.
  std::span<const Item> items() const { return items_; }
  /// The requests that some allowed gear holds, with each size rounded up as its column demands.
  std::span<const Demand> demands() const { return demands_; }

  Found fit(SearchOptions options) const;
  /// For each item, the cheapest gear that may take it, or `gears.size()`. Every gear has a cost.
  std::vector<std::size_t> route(std::span<const Gear> gears) const;
  /// Throws SizeOverflowError.
  GearScore score(std::span<const Gear> gears) const;
  /// Of some items, if they all go to `gear`; null for none.
  GearScore score(const Gear* gear, std::span<const std::size_t> items) const;

 private:
  Space* space_;
  std::vector<Item> items_;
  std::vector<Demand> demands_;
};

/// Empty if a total overflows, as that of a poor choice may where that of the best does not.
std::optional<GearTrial> try_gears(const Workload& workload, std::string name, std::int64_t k,
                                   std::vector<Gear> gears);

}  // namespace shapewright::gears
