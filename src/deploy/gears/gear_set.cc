#include "deploy/gears/gear_set.h"

#include <numeric>
#include <utility>

#include "deploy/gears/best_gear.h"

namespace shapewright::gears {
namespace {

// Sums in another order differ in their last bits, which must not pass for a gain.
double clearly_above(double saved) { return saved * (1 + 1e-14) + 0.5; }

}  // namespace

Crowd::Crowd(const Lattice& lattice, std::vector<Client> members) : clients(std::move(members)) {
  for (std::size_t axis = 0; axis < lattice.axes(); ++axis) {
    std::vector<std::uint32_t>& order = along.emplace_back(clients.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::uint32_t i) { return clients[i].corner[axis]; });
  }
  for (const Client& client : clients) least_total += client.count * client.cost;
}

GearSet::GearSet(Lattice& lattice, const Crowd& crowd, std::span<const Corner> gears)
    : lattice_(&lattice),
      crowd_(&crowd),
      corners_{lattice.top()},
      costs_{lattice.penalty()},
      is_unsettled_{0},
      choices_(crowd.clients.size()) {
  for (const Corner& corner : gears) add(corner);
}

double GearSet::total() const {
  double total = 0;
  for (std::size_t i = 0; i < choices_.size(); ++i) total += crowd_->clients[i].count * paid_by(i);
  return total;
}

bool GearSet::serves_all() const {
  return std::ranges::none_of(choices_, [](Choice choice) { return choice.first == 0; });
}

void GearSet::offer(Choice& choice, std::size_t gear) const {
  if (costs_[gear] >= costs_[choice.second]) return;
  choice.second = static_cast<std::uint16_t>(gear);
  if (costs_[gear] < costs_[choice.first]) std::swap(choice.first, choice.second);
}

void GearSet::add(const Corner& corner) {
  corners_.push_back(corner);
  costs_.push_back(kNoGear);
  is_unsettled_.push_back(1);
  move(size(), corner);
}

void GearSet::move(std::size_t gear, const Corner& to) {
  const double cost = lattice_->cost(to);
  if (cost == kNoGear) return;
  corners_[gear] = to;
  costs_[gear] = cost;
  is_unsettled_[gear] = 1;
  std::size_t steps = choices_.size();
  for (std::size_t i = 0; i < choices_.size(); ++i) {
    const Corner& corner = crowd_->clients[i].corner;
    const Choice old = choices_[i];
    Choice& choice = choices_[i];
    if (old.first == gear || old.second == gear) {
      choice = {};
      for (std::size_t other = 1; other <= size(); ++other) {
        if (covers(corners_[other], corner)) offer(choice, other);
      }
      steps += size();
    } else if (covers(to, corner)) {
      offer(choice, gear);
    }
    if (old.first != gear && old.second != gear && choice.first != gear && choice.second != gear) {
      continue;
    }
    is_unsettled_[old.first] = is_unsettled_[choice.first] = 1;
    if (old.first == gear || choice.first == gear) is_unsettled_[choice.second] = 1;
  }
  lattice_->spend(steps);
}

std::size_t GearSet::fallback(std::size_t client, std::size_t without) const {
  const Choice choice = choices_[client];
  return choice.first == without ? choice.second : choice.first;
}

double GearSet::saved_by(std::size_t gear) const {
  double saved = 0;
  for (std::size_t i = 0; i < choices_.size(); ++i) {
    if (choices_[i].first != gear) continue;
    saved += crowd_->clients[i].count * (costs_[choices_[i].second] - costs_[gear]);
  }
  return saved;
}

std::vector<double> GearSet::paid_without(std::size_t gear) const {
  std::vector<double> paid(choices_.size());
  for (std::size_t i = 0; i < paid.size(); ++i) paid[i] = costs_[fallback(i, gear)];
  return paid;
}

bool GearSet::add_best(std::size_t steps) {
  const auto best = best_gear(*lattice_, crowd_->clients, paid_without(size() + 1), 0, steps);
  if (best) add(*best);
  return best.has_value();
}

bool GearSet::swap_for_best(std::size_t gear, std::size_t steps) {
  const auto best = best_gear(*lattice_, crowd_->clients, paid_without(gear),
                              clearly_above(saved_by(gear)), steps);
  if (!best || *best == corners_[gear]) return false;
  move(gear, *best);
  return true;
}

// Grows the gear from nothing along the axis, within its present sizes on the others. Its cost only
// rises on the way, so the clients of each other gear stop gaining together, cheapest gear first.
void GearSet::slide(std::size_t gear, std::size_t axis) {
  std::vector<std::size_t> by_cost(costs_.size());
  std::iota(by_cost.begin(), by_cost.end(), 0);
  std::ranges::sort(by_cost, {},
                    [&](std::size_t other) { return std::pair(costs_[other], other); });
  std::vector<double> taken_from(costs_.size());
  auto cheapest = by_cost.begin();

  Corner limit = corners_[gear];
  limit[axis] = lattice_->top()[axis];
  Corner grown{};
  Corner best = corners_[gear];
  double most_saved = clearly_above(saved_by(gear));
  double cost = 0;
  double count = 0;
  double paid = 0;
  const auto price_grown = [&] {
    cost = std::max(cost, lattice_->cost(grown));
    for (; cheapest != by_cost.end() && costs_[*cheapest] <= cost; ++cheapest) {
      count -= taken_from[*cheapest];
      paid -= taken_from[*cheapest] * costs_[*cheapest];
    }
    if (cost == kNoGear || paid - count * cost <= most_saved) return;
    most_saved = paid - count * cost;
    best = grown;
  };
  for (const std::uint32_t i : crowd_->along[axis]) {
    const Client& client = crowd_->clients[i];
    const std::size_t other = fallback(i, gear);
    if (!covers(limit, client.corner) || costs_[other] <= cost) continue;
    if (client.corner[axis] > grown[axis] && count > 0) price_grown();
    if (costs_[other] <= cost) continue;
    grown = join(grown, client.corner);
    taken_from[other] += client.count;
    count += client.count;
    paid += client.count * costs_[other];
  }
  price_grown();
  lattice_->spend(2 * choices_.size() + 8 * size());
  if (best != corners_[gear]) move(gear, best);
}

void GearSet::settle(std::size_t end, std::size_t first) {
  std::size_t quiet = 0;
  for (std::size_t gear = first; quiet < size() && lattice_->spent() < end;
       gear = gear % size() + 1) {
    quiet = is_unsettled_[gear] != 0 ? 0 : quiet + 1;
    if (std::exchange(is_unsettled_[gear], 0) == 0) continue;
    for (std::size_t axis = 0; axis < lattice_->axes(); ++axis) slide(gear, axis);
  }
}

void GearSet::shrink() {
  std::vector<Corner> needed(corners_.size());
  for (std::size_t i = 0; i < choices_.size(); ++i) {
    needed[gear_of(i)] = join(needed[gear_of(i)], crowd_->clients[i].corner);
  }
  // An operation count may fall as a size grows, and then the larger gear stays.
  for (std::size_t gear = 1; gear <= size(); ++gear) {
    if (lattice_->cost(needed[gear]) > costs_[gear]) needed[gear] = corners_[gear];
  }
  *this = GearSet(*lattice_, *crowd_, std::span(needed).subspan(1));
}

}  // namespace shapewright::gears
