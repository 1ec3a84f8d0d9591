#include "deploy/gears/space.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/checked.h"

namespace shapewright::gears {
namespace {

// How many legal sizes of one column are tried to meet a relation that no tie explains.
constexpr int kMostTries = 64;

}  // namespace

std::optional<std::int64_t> elements_of(std::span<const std::int64_t> sizes) {
  if (std::ranges::count(sizes, 0) > 0) return 0;
  std::int64_t product = 1;
  for (const std::int64_t size : sizes) {
    if (__builtin_mul_overflow(product, size, &product)) return std::nullopt;
  }
  return product;
}

Space::Space(SpaceParts parts) : parts_(std::move(parts)) {
  if (!parts_.latencies) return;
  for (const Latencies::Row& row : parts_.latencies->rows()) {
    add_stop(row.sizes);
    if (parts_.latencies->line()) add_stop_below(row.sizes, *parts_.latencies->line());
  }
  std::ranges::stable_sort(stops_, {}, &Latencies::Row::cost);
}

void Space::add_stop(Sizes sizes) {
  const Sizes measured = sizes;
  if (!make_allowed(sizes) || (!parts_.latencies->line() && sizes != measured)) return;
  if (const std::optional<std::int64_t> time = cost(sizes)) stops_.push_back({sizes, *time});
}

// The largest allowed gear up to the row, by bisection.
void Space::add_stop_below(const Sizes& row, std::size_t column) {
  Sizes sizes = row;
  std::int64_t low = 1;
  for (std::int64_t high = row[column]; low < high;) {
    const std::int64_t middle = std::midpoint(high, low);
    sizes = row;
    sizes[column] = middle;
    if (make_allowed(sizes) && sizes[column] <= row[column]) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  sizes = row;
  sizes[column] = low;
  add_stop(std::move(sizes));
}

std::optional<std::int64_t> Space::next_size(std::size_t column, std::int64_t size,
                                             Limits limits) const {
  const bool is_limited = limits == Limits::kAll;
  const std::int64_t multiple = is_limited ? parts_.multiple_of[column] : 1;
  const std::int64_t most = is_limited ? parts_.max_size[column] : kInt64Max;
  const symbolic::SizeSet* legal = parts_.model ? &parts_.model->legal_sizes(column) : nullptr;
  // The multiples go through all their residues within one period, in each stretch of the set.
  std::int64_t tries = legal ? (legal->period + 1) * (std::ssize(legal->parts) + 1) : 1;
  for (size = std::max<std::int64_t>(size, 1); tries > 0; --tries) {
    if (div_up(size, multiple) > most / multiple) break;
    size = div_up(size, multiple) * multiple;
    const std::optional<std::int64_t> next = legal ? legal->at_or_above(size) : size;
    if (!next || next == size) return next;
    size = *next;
  }
  return std::nullopt;
}

bool Space::round_up(std::span<std::int64_t> sizes, Limits limits) const {
  for (std::size_t column = 0; column < sizes.size(); ++column) {
    const std::optional<std::int64_t> next = next_size(column, sizes[column], limits);
    if (!next) return false;
    sizes[column] = *next;
  }
  return true;
}

bool Space::make_legal(std::span<std::int64_t> sizes, Limits limits) {
  if (!round_up(sizes, limits)) return false;
  if (parts_.model == nullptr) return true;
  // A chain of ties passes through each column at most once.
  for (std::size_t round = 0; round <= sizes.size(); ++round) {
    const GearedModel::Fault fault = parts_.model->fault(sizes);
    if (fault != GearedModel::Fault::kOther) return fault == GearedModel::Fault::kNone;
    parts_.model->follow_ties(sizes);
    if (!round_up(sizes, limits)) return false;
  }
  return look_around(sizes, limits);
}

// The legal sizes of the fewest elements among those a little larger in one column.
bool Space::look_around(std::span<std::int64_t> sizes, Limits limits) {
  std::optional<Sizes> best;
  is_exact_ = is_exact_ && sizes.size() == 1;
  for (std::size_t column = 0; column < sizes.size(); ++column) {
    Sizes trial(sizes.begin(), sizes.end());
    const int tries = sizes.size() == 1 ? kMostTries * kMostTries : kMostTries;
    for (int i = 0; i < tries && trial[column] < kInt64Max; ++i) {
      const std::optional<std::int64_t> next = next_size(column, trial[column] + 1, limits);
      if (!next) break;
      trial[column] = *next;
      const GearedModel::Fault fault = parts_.model->fault(trial);
      if (fault == GearedModel::Fault::kOther) continue;
      if (fault == GearedModel::Fault::kNone &&
          (!best || elements_of(trial) < elements_of(*best))) {
        best = trial;
      }
      break;
    }
  }
  if (best) std::ranges::copy(*best, sizes.begin());
  return best.has_value();
}

std::optional<std::int64_t> Space::arena(std::span<const std::int64_t> sizes) {
  if (!parts_.memory) return std::nullopt;
  try {
    return parts_.memory->any_size_arena(parts_.model->dims(sizes));
  } catch (const SizeOverflowError&) {
    return kInt64Max;
  }
}

bool Space::make_allowed(std::span<std::int64_t> sizes) {
  return make_legal(sizes, Limits::kAll) && arena(sizes).value_or(0) <= parts_.budget;
}

std::optional<std::int64_t> Space::cost(std::span<const std::int64_t> sizes) {
  if (parts_.cost == GearCost::kElements) return elements_of(sizes);
  if (parts_.cost == GearCost::kLatency) return parts_.latencies->at(sizes);
  const std::optional<double> operations = parts_.model->operations(sizes);
  if (!operations || *operations >= 0x1p63) return std::nullopt;
  return std::llround(std::max(*operations, 0.0));
}

std::optional<std::int64_t> Space::raise(std::span<std::int64_t> sizes) {
  if (!parts_.latencies) return make_allowed(sizes) ? cost(sizes) : std::nullopt;
  const auto stop =
      std::ranges::find_if(stops_, [&](const Latencies::Row& r) { return holds(r.sizes, sizes); });
  if (stop == stops_.end()) return std::nullopt;
  if (const std::optional<std::size_t> line = parts_.latencies->line()) {
    Sizes least = stop->sizes;
    least[*line] = sizes[*line];
    const std::optional<std::int64_t> time = make_allowed(least) ? cost(least) : std::nullopt;
    if (time && *time <= stop->cost) {
      std::ranges::copy(least, sizes.begin());
      return time;
    }
  }
  std::ranges::copy(stop->sizes, sizes.begin());
  return stop->cost;
}

std::optional<std::int64_t> Space::own_cost(Sizes sizes) {
  if (parts_.cost == GearCost::kElements) return elements_of(sizes);
  if (!make_legal(sizes, Limits::kModelOnly)) return std::nullopt;
  std::optional<std::int64_t> least = cost(sizes);
  if (!least || !parts_.latencies) return least;
  // A larger size may be faster, and a gear there must not count as less than no waste.
  for (const Latencies::Row& stop : stops_) {
    if (holds(stop.sizes, sizes)) return std::min(*least, stop.cost);
  }
  return least;
}

Obstacle Space::obstacle(const Sizes& sizes) {
  if (!takes(sizes)) return Obstacle::kIllegal;
  Sizes gear = sizes;
  if (!make_legal(gear, Limits::kModelOnly)) return Obstacle::kModel;
  gear = sizes;
  if (!make_legal(gear, Limits::kAll)) return Obstacle::kMaxSize;
  if (!make_allowed(gear)) return Obstacle::kBudget;
  gear = sizes;
  if (raise(gear)) return Obstacle::kTooFew;
  if (!parts_.latencies) throw_overflow();
  return Obstacle::kLatencies;
}

std::size_t Space::steps_per_raise() const {
  constexpr std::size_t kPlain = 16;
  constexpr std::size_t kModel = 200;
  constexpr std::size_t kMemory = 2000;
  return kPlain + stops_.size() + (parts_.model ? kModel : 0) + (parts_.memory ? kMemory : 0);
}

}  // namespace shapewright::gears
