#include "deploy/gears/bare_flags.h"

#include <algorithm>
#include <utility>

#include "deploy/gears/binding.h"
#include "deploy/gears/search.h"
#include "deploy/traffic/names.h"

namespace shapewright::gears {
namespace {

using ascend::GearMode;
using Columns = std::vector<std::size_t>;

bool is_whole_shape(std::span<const TrafficColumn> columns) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (dim_of_shape(columns[i]) != i) return false;
  }
  return columns.size() > 1;
}

std::optional<std::size_t> find_named(std::span<const TrafficColumn> columns, SizeRole role) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (role_of_name(columns[i].symbol) == role) return i;
  }
  return std::nullopt;
}

// The columns that the batch flag or the image flag would set, in the flag's order.
Columns columns_of(GearMode mode, std::span<const TrafficColumn> columns) {
  if (mode == GearMode::kBatch) {
    const auto batch = is_whole_shape(columns) ? 0 : find_named(columns, SizeRole::kBatch);
    return batch ? Columns{*batch} : Columns();
  }
  if (is_whole_shape(columns)) return columns.size() == 4 ? Columns{2, 3} : Columns();
  const auto height = find_named(columns, SizeRole::kHeight);
  const auto width = find_named(columns, SizeRole::kWidth);
  return height && width ? Columns{*height, *width} : Columns();
}

// The positions in a gear, less those that repeat an earlier one for another input.
Columns distinct_positions(std::span<const Sizes> gears) {
  Columns positions;
  for (std::size_t i = 0; i < gears[0].size(); ++i) {
    const auto repeats = [&](std::size_t earlier) {
      return std::ranges::all_of(gears,
                                 [&](const Sizes& gear) { return gear[i] == gear[earlier]; });
    };
    if (std::ranges::none_of(positions, repeats)) positions.push_back(i);
  }
  return positions;
}

Columns first_of(std::size_t count) {
  Columns columns;
  while (columns.size() < count) columns.push_back(columns.size());
  return columns;
}

}  // namespace

std::vector<std::string> flags_without_model(std::span<const TrafficColumn> columns,
                                             std::span<const Gear> gears) {
  if (gears.size() < 2) return {};
  Columns varying = first_of(columns.size());
  std::erase_if(varying, [&](std::size_t i) {
    return std::ranges::all_of(gears, [&](const Gear& gear) { return gear[i] == gears[0][i]; });
  });
  ascend::GearedBuild build;
  Columns listed = is_whole_shape(columns) ? varying : first_of(columns.size());
  for (const GearMode mode : {GearMode::kImage, GearMode::kBatch}) {
    const Columns set = columns_of(mode, columns);
    const auto is_set = [&](std::size_t i) { return std::ranges::count(set, i) > 0; };
    if (!std::ranges::all_of(varying, is_set)) continue;
    build.gears.mode = mode;
    listed = set;
  }
  for (const Gear& gear : gears) {
    Sizes& values = build.gears.values.emplace_back();
    for (const std::size_t column : listed) values.push_back(gear[column]);
  }
  build.format = ascend::format_for(build);
  return ascend::atc_flags(build);
}

std::optional<std::vector<Gear>> gears_without_model(std::span<const TrafficColumn> columns,
                                                     const std::vector<bool>& varies,
                                                     const Gear& top,
                                                     const ascend::GearList& list) {
  Columns varying = first_of(columns.size());
  std::erase_if(varying, [&](std::size_t i) { return !varies[i]; });
  const Columns named = list.mode == GearMode::kDims ? Columns() : columns_of(list.mode, columns);
  for (const Columns& positions :
       {first_of(list.values[0].size()), distinct_positions(list.values)}) {
    for (const Columns& set : {named, first_of(columns.size()), varying}) {
      const auto is_set = [&](std::size_t i) { return std::ranges::count(set, i) > 0; };
      if (set.size() != positions.size() || !std::ranges::all_of(varying, is_set)) continue;
      std::vector<Gear> gears(list.values.size(), top);
      for (std::size_t gear = 0; gear < gears.size(); ++gear) {
        for (std::size_t i = 0; i < set.size(); ++i) {
          gears[gear][set[i]] = list.values[gear][positions[i]];
        }
      }
      return gears;
    }
  }
  return std::nullopt;
}

}  // namespace shapewright::gears
