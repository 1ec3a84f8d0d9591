#include "deploy/gears/local_search.h"

#include <cmath>
#include <random>
#include <utility>

namespace shapewright::gears {
namespace {

// A worse set is taken if it adds less than this share of one gear's waste, at the start.
constexpr double kTolerance = 0.15;
constexpr std::size_t kPatiencePerGear = 400;

// The standard distributions differ between libraries, and output must not.
class Dice {
 public:
  std::size_t below(std::size_t limit) { return engine_() % limit; }
  double fraction() { return std::ldexp(static_cast<double>(engine_() >> 11), -53); }

 private:
  std::mt19937_64 engine_;
};

// Drawn in proportion to what it wastes.
std::size_t wasteful_client(const Crowd& crowd, const GearSet& gears, Dice& dice) {
  double left = dice.fraction() * (gears.total() - crowd.least_total);
  for (std::size_t i = 0; i < crowd.clients.size(); ++i) {
    left -= crowd.clients[i].count * (gears.paid_by(i) - crowd.clients[i].cost);
    if (left < 0) return i;
  }
  return dice.below(crowd.clients.size());
}

Corner nudged(const Lattice& lattice, Corner corner, Dice& dice) {
  const double reach = std::pow(dice.fraction(), 3) / 4;
  for (std::size_t axis = 0; axis < lattice.axes(); ++axis) {
    const std::int32_t top = lattice.top()[axis];
    const double step = (2 * dice.fraction() - 0.8) * (reach * top + 1.5);
    corner[axis] = std::clamp(corner[axis] + static_cast<std::int32_t>(step), 0, top);
  }
  return corner;
}

Corner somewhere_else(const Lattice& lattice, const Crowd& crowd, const GearSet& gears,
                      std::size_t gear, Dice& dice) {
  if (dice.below(4) == 0) return nudged(lattice, gears.corner(gear), dice);
  const std::size_t client = wasteful_client(crowd, gears, dice);
  const Corner& corner = crowd.clients[client].corner;
  switch (dice.below(4)) {
    case 0:
      return corner;
    case 1:
      return join(corner, crowd.clients[wasteful_client(crowd, gears, dice)].corner);
    case 2:
      return join(corner, gears.corner(gear));
    default:
      break;
  }
  // A part of the gear that serves the client now.
  Corner part = gears.corner(gears.gear_of(client));
  const std::size_t axis = dice.below(lattice.axes());
  part[axis] = corner[axis];
  return part;
}

}  // namespace

void improve(Lattice& lattice, const Crowd& crowd, GearSet& gears, std::size_t steps) {
  const std::size_t end = lattice.spent() + steps;
  gears.settle(end);
  Dice dice;
  GearSet current = gears;
  double current_total = gears.total();
  double best_total = current_total;
  const std::size_t patience = kPatiencePerGear * gears.size();
  for (std::size_t idle = 0;
       idle < patience && lattice.spent() < end && best_total > crowd.least_total; ++idle) {
    const double left = static_cast<double>(end - lattice.spent()) / static_cast<double>(steps);
    GearSet trial = current;
    do {
      const std::size_t gear = 1 + dice.below(trial.size());
      trial.move(gear, somewhere_else(lattice, crowd, trial, gear, dice));
    } while (dice.below(4) == 0);
    trial.settle(end, 1 + dice.below(trial.size()));
    lattice.spend(3 * crowd.clients.size());

    const double total = trial.total();
    const double waste = (best_total - crowd.least_total) / static_cast<double>(gears.size());
    if (total > current_total + kTolerance * waste * left * dice.fraction()) continue;
    current = std::move(trial);
    current_total = total;
    if (total >= best_total) continue;
    gears = current;
    best_total = total;
    idle = 0;
  }
}

void polish(Lattice& lattice, GearSet& gears, std::size_t steps) {
  const std::size_t end = lattice.spent() + steps;
  std::size_t quiet = 0;
  for (std::size_t gear = 1; quiet < gears.size() && lattice.spent() < end;
       gear = gear % gears.size() + 1) {
    quiet = gears.swap_for_best(gear, steps / gears.size()) ? 0 : quiet + 1;
    if (quiet == 0) gears.settle(end);
  }
}

}  // namespace shapewright::gears
