#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "deploy/gears/search.h"

// Shrinking a gear to the requests that it serves loses nothing, so along each axis only the sizes
// that occur matter. The search in several dimensions works on their ranks.

namespace shapewright::gears {

inline constexpr std::size_t kMostAxes = 8;
inline constexpr double kNoGear = std::numeric_limits<double>::infinity();

/// A rank along each axis that varies, and 0 beyond those.
using Corner = std::array<std::int32_t, kMostAxes>;

inline bool covers(const Corner& gear, const Corner& corner) {
  // Without branches, so that it compiles to a few vector instructions.
  std::int32_t signs = 0;
  for (std::size_t axis = 0; axis < kMostAxes; ++axis) signs |= gear[axis] - corner[axis];
  return signs >= 0;
}

inline Corner join(Corner a, const Corner& b) {
  for (std::size_t axis = 0; axis < kMostAxes; ++axis) a[axis] = std::max(a[axis], b[axis]);
  return a;
}

/// Requests that need the same corner.
struct Client {
  Corner corner{};
  double count = 0;
  /// What each would cost in a gear of its own.
  double cost = 0;
};

/// The corners, their costs, and the count of steps that limits every search on them.
class Lattice {
 public:
  /// `varying` lists the positions at which the demands differ.
  Lattice(std::span<const Demand> demands, std::vector<std::size_t> varying, const Raise& raise,
          const SearchOptions& options);

  std::size_t axes() const { return varying_.size(); }
  const Corner& top() const { return top_; }
  std::span<const Client> clients() const { return clients_; }
  double log_size(std::size_t axis, std::int32_t rank) const {
    return logs_[axis][static_cast<std::size_t>(rank)];
  }
  /// What a request without a gear pays: more than all the others can together.
  double penalty() const { return penalty_; }

  /// Of the cheapest gear that holds the corner, or kNoGear.
  double cost(const Corner& corner);
  /// That gear.
  Sizes gear_at(const Corner& corner) const;

  void spend(std::size_t steps) {
    constexpr std::size_t kTick = std::size_t{1} << 22U;
    spent_ += steps;
    if (spent_ % kTick < steps && on_tick_) on_tick_();
  }
  std::size_t spent() const { return spent_; }

 private:
  void fill_sizes(const Corner& corner, Sizes& sizes) const;

  const Raise& raise_;
  std::size_t steps_per_raise_;
  std::function<void()> on_tick_;
  std::vector<std::size_t> varying_;
  Sizes base_;
  Sizes scratch_;
  std::vector<Sizes> sizes_;
  std::vector<std::vector<double>> logs_;
  Corner top_{};
  std::vector<Client> clients_;
  // By corner, negative until asked for. Empty if there are too many corners.
  std::vector<double> costs_;
  double penalty_ = 0;
  std::size_t spent_ = 0;
};

/// At most about `most` clients, each at the corner of a group of near ones. Gears that serve these
/// serve the originals, at no higher cost.
std::vector<Client> coarsen(Lattice& lattice, std::size_t most);

}  // namespace shapewright::gears
