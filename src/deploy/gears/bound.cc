// Two relaxations, one after the other.
//
// The corners are grouped into a few thousand cells. A cell acts as a gear that holds what its top
// corner holds and costs what its bottom corner costs, which can only lower the optimum. A small
// lattice has one corner a cell, and loses nothing here.
//
// That leaves a K-median problem, whose rule "each client takes one gear" is priced rather than
// kept. For any offers, the sum of the offers less the K largest savings that single gears make on
// them is a lower bound. Subgradient steps look for good offers.

#include "deploy/gears/bound.h"

#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "deploy/gears/cuts.h"

namespace shapewright::gears {
namespace {

constexpr std::size_t kMostCells = 6000;

/// For each axis, the rank at which each of its levels starts.
using Levels = std::vector<std::vector<std::int32_t>>;

std::vector<std::size_t> level_counts(const Lattice& lattice) {
  std::vector<std::size_t> counts(lattice.axes(), 1);
  std::size_t cells = 1;
  for (bool grew = true; grew;) {
    grew = false;
    for (std::size_t axis = 0; axis < counts.size(); ++axis) {
      const std::size_t more = cells / counts[axis] * (counts[axis] + 1);
      if (more > kMostCells || std::cmp_greater(counts[axis], lattice.top()[axis])) continue;
      ++counts[axis];
      cells = more;
      grew = true;
    }
  }
  return counts;
}

// Rounding down with the least loss is the problem of gears in one dimension, mirrored.
std::vector<std::int32_t> levels_along(const Lattice& lattice, std::size_t axis,
                                       std::size_t count) {
  constexpr double kScale = 1e9;
  const std::int32_t top = lattice.top()[axis];
  double total = 1;
  for (const Client& client : lattice.clients()) total += client.count * client.cost;
  Sizes weights(static_cast<std::size_t>(top) + 1, 1);
  for (const Client& client : lattice.clients()) {
    weights[static_cast<std::size_t>(top - client.corner[axis])] +=
        std::llround(kScale * client.count * client.cost / total);
  }
  // A gear among a few large requests also serves many smaller ones, so sparse stretches count too.
  std::int64_t below = 0;
  for (std::int32_t rank = 0; rank <= top; ++rank) {
    std::int64_t& weight = weights[static_cast<std::size_t>(top - rank)];
    const double gap = lattice.log_size(axis, rank) - lattice.log_size(axis, std::max(rank - 1, 0));
    const std::int64_t spread = std::llround(2 * gap * static_cast<double>(below));
    below += weight;
    weight += spread;
  }
  Sizes losses;
  for (std::int32_t rank = top; rank >= 0; --rank) {
    losses.push_back(
        std::llround(kScale * (lattice.log_size(axis, top) - lattice.log_size(axis, rank))));
  }
  const std::vector<std::vector<std::size_t>> cuts = cheapest_cuts(losses, weights, count);
  std::vector<std::int32_t> starts;
  for (const std::size_t last : cuts.back())
    starts.push_back(top - static_cast<std::int32_t>(last));
  std::ranges::reverse(starts);
  return starts;
}

// One client a cell, at its bottom corner and with the mean of its members' own costs.
std::vector<Client> clients_by_cell(const Lattice& lattice, const Levels& levels) {
  std::map<Corner, Client> cells;
  for (const Client& client : lattice.clients()) {
    Corner bottom{};
    for (std::size_t axis = 0; axis < levels.size(); ++axis) {
      bottom[axis] = *(std::ranges::upper_bound(levels[axis], client.corner[axis]) - 1);
    }
    Client& merged = cells[bottom];
    merged = {bottom, merged.count + client.count, merged.cost + client.count * client.cost};
  }
  std::vector<Client> clients;
  for (const auto& [bottom, sum] : cells)
    clients.push_back({bottom, sum.count, sum.cost / sum.count});
  return clients;
}

struct Cell {
  Corner bottom{};
  double cost = 0;
};

// The cells that no smaller one can replace, cheapest first. Empty if costs are seen to fall.
std::vector<Cell> useful_cells(Lattice& lattice, const Levels& levels,
                               std::span<const Client> clients) {
  std::vector<Corner> bottoms(1);
  for (std::size_t axis = 0; axis < levels.size(); ++axis) {
    std::vector<Corner> longer;
    for (Corner bottom : bottoms) {
      for (const std::int32_t start : levels[axis]) {
        bottom[axis] = start;
        longer.push_back(bottom);
      }
    }
    bottoms = std::move(longer);
  }
  std::vector<Cell> cells;
  for (const Corner& bottom : bottoms) {
    const double cost = lattice.cost(bottom);
    for (std::size_t axis = 0; axis < levels.size(); ++axis) {
      Corner above = bottom;
      above[axis] = std::min(above[axis] + 1, lattice.top()[axis]);
      if (lattice.cost(above) < cost) return {};
    }
    Corner needed{};
    for (const Client& client : clients) {
      if (covers(bottom, client.corner)) needed = join(needed, client.corner);
    }
    if (needed == bottom && cost != kNoGear) cells.push_back({bottom, cost});
  }
  std::ranges::stable_sort(cells, {}, &Cell::cost);
  return cells;
}

/// The priced problem. An offer is for one request, and never below the client's own cost.
class Relaxation {
 public:
  Relaxation(std::vector<Client> clients, std::vector<Cell> cells, std::size_t count)
      : clients_(std::move(clients)),
        cells_(std::move(cells)),
        count_(std::min(count, cells_.size())),
        holders_(clients_.size()),
        savings_(cells_.size()),
        ranking_(cells_.size()) {
    for (std::size_t i = 0; i < clients_.size(); ++i) {
      for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
        if (!covers(cells_[cell].bottom, clients_[i].corner)) continue;
        holders_[i].push_back(static_cast<std::uint16_t>(cell));
      }
    }
  }

  std::span<const Client> clients() const { return clients_; }

  /// The bound at these offers. `missing` gets 1 less the number of gears that each client takes.
  double evaluate(Lattice& lattice, std::span<const double> offers, std::span<double> missing) {
    std::ranges::fill(savings_, 0);
    double bound = 0;
    std::size_t steps = (count_ + 4) * clients_.size() + 4 * cells_.size();
    for (std::size_t i = 0; i < clients_.size(); ++i) {
      const Client& client = clients_[i];
      bound += client.count * offers[i];
      for (const std::uint16_t cell : holders_[i]) {
        if (cells_[cell].cost >= offers[i]) break;
        savings_[cell] += client.count * (offers[i] - std::max(cells_[cell].cost, client.cost));
        ++steps;
      }
    }
    lattice.spend(steps / 2);
    std::iota(ranking_.begin(), ranking_.end(), 0);
    const std::span chosen = std::span(ranking_).first(count_);
    std::ranges::partial_sort(ranking_, ranking_.begin() + std::ssize(chosen), std::greater(),
                              [&](std::size_t cell) { return std::pair(savings_[cell], cell); });
    std::ranges::fill(missing, 1);
    for (const std::size_t cell : chosen) {
      bound -= savings_[cell];
      for (std::size_t i = 0; i < clients_.size(); ++i) {
        const bool takes = cells_[cell].cost < offers[i] && clients_[i].cost < offers[i] &&
                           covers(cells_[cell].bottom, clients_[i].corner);
        missing[i] -= takes ? 1 : 0;
      }
    }
    return bound;
  }

 private:
  std::vector<Client> clients_;
  std::vector<Cell> cells_;
  std::size_t count_;
  // For each client, the cells that hold it, cheapest first.
  std::vector<std::vector<std::uint16_t>> holders_;
  std::vector<double> savings_;
  std::vector<std::size_t> ranking_;
};

// Steps go from the best offers so far, along a running mean of the subgradients, since
// neighbouring cells are nearly the same gear and single subgradients swing between them. Each
// client's step is scaled by its margin, as those span many orders of magnitude.
double ascend(Lattice& lattice, Relaxation& relaxation, double reached, std::size_t steps) {
  constexpr std::size_t kMostRounds = 4000;
  constexpr std::size_t kRoundsBeforeShortening = 20;
  constexpr double kNewShare = 0.05;
  const std::span<const Client> clients = relaxation.clients();
  const std::size_t end = lattice.spent() + steps;
  std::vector<double> best_offers;
  for (const Client& client : clients) best_offers.push_back(client.cost);
  std::vector<double> offers = best_offers;
  std::vector<double> missing(clients.size());
  std::vector<double> direction(clients.size());
  std::vector<double> scales(clients.size());
  double best = relaxation.evaluate(lattice, offers, direction);
  const double least_scale = (reached - best) / static_cast<double>(10 * clients.size());
  double length = 0.1;
  std::size_t failures = 0;
  for (std::size_t round = 0; round < kMostRounds && lattice.spent() < end && reached - best > 0.5;
       ++round) {
    double norm = 0;
    for (std::size_t i = 0; i < clients.size(); ++i) {
      scales[i] = clients[i].count * (best_offers[i] - clients[i].cost) + least_scale;
      norm += scales[i] * direction[i] * direction[i];
    }
    if (norm <= 0) break;
    const double step = length * (reached - best) / norm;
    for (std::size_t i = 0; i < clients.size(); ++i) {
      const double change = std::clamp(step * direction[i], -1.0, 1.0) * scales[i];
      offers[i] = std::max(clients[i].cost, best_offers[i] + change / clients[i].count);
    }
    const double bound = relaxation.evaluate(lattice, offers, missing);
    for (std::size_t i = 0; i < clients.size(); ++i) {
      direction[i] += kNewShare * (missing[i] - direction[i]);
    }
    if (bound > best) {
      best = bound;
      best_offers = offers;
      length = std::min(2.0, length * 1.1);
      failures = 0;
    } else if (++failures % kRoundsBeforeShortening == 0) {
      length *= 0.66;
    }
  }
  return best;
}

}  // namespace

std::optional<double> lower_bound(Lattice& lattice, std::size_t count, double reached,
                                  std::size_t steps) {
  Levels levels;
  bool is_whole = true;
  for (const std::size_t level_count : level_counts(lattice)) {
    is_whole = is_whole && std::cmp_greater(level_count, lattice.top()[levels.size()]);
    levels.push_back(levels_along(lattice, levels.size(), level_count));
  }
  std::vector<Client> clients = clients_by_cell(lattice, levels);
  std::vector<Cell> cells = useful_cells(lattice, levels, clients);
  if (cells.empty()) return std::nullopt;

  // Every total is a multiple of what divides all costs, so the bound rounds up to one.
  constexpr double kLargestExact = 0x1p53;
  std::int64_t unit = 0;
  for (const Cell& cell : cells) {
    unit = is_whole && cell.cost < kLargestExact
               ? std::gcd(unit, static_cast<std::int64_t>(cell.cost))
               : 1;
  }
  const auto grain = static_cast<double>(std::max<std::int64_t>(unit, 1));
  Relaxation relaxation(std::move(clients), std::move(cells), count);
  constexpr double kRoundingError = 1e-11;
  const double bound = ascend(lattice, relaxation, reached, steps) * (1 - kRoundingError);
  return std::min(reached, std::ceil(bound / grain) * grain);
}

}  // namespace shapewright::gears
