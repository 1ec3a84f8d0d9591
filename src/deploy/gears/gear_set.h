#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "deploy/gears/lattice.h"

namespace shapewright::gears {

/// Clients, with their order along each axis.
struct Crowd {
  Crowd(const Lattice& lattice, std::vector<Client> members);

  std::vector<Client> clients;
  std::vector<std::vector<std::uint32_t>> along;
  /// With a gear for each client.
  double least_total = 0;
};

/// Gears, and for each client the cheapest two that hold it. Gears are numbered from 1; gear 0
/// stands for having none, at the lattice's penalty.
class GearSet {
 public:
  GearSet(Lattice& lattice, const Crowd& crowd, std::span<const Corner> gears = {});

  std::size_t size() const { return corners_.size() - 1; }
  std::span<const Corner> corners() const { return std::span(corners_).subspan(1); }
  const Corner& corner(std::size_t gear) const { return corners_[gear]; }
  std::size_t gear_of(std::size_t client) const { return choices_[client].first; }
  double paid_by(std::size_t client) const { return costs_[gear_of(client)]; }
  double total() const;
  bool serves_all() const;

  /// Does nothing if no gear holds the corner.
  void move(std::size_t gear, const Corner& to);
  /// Adds the gear that saves most. False if none saves anything.
  bool add_best(std::size_t steps);
  /// Replaces a gear by the best one anywhere. False if it is that already.
  bool swap_for_best(std::size_t gear, std::size_t steps);
  /// Slides gears along single axes until none gains by it, or the lattice has spent `end` steps.
  /// It looks only at gears whose clients have changed, starting from `first`.
  void settle(std::size_t end, std::size_t first = 1);
  /// Shrinks every gear to the clients that it serves.
  void shrink();

 private:
  struct Choice {
    std::uint16_t first = 0;
    std::uint16_t second = 0;
  };

  void offer(Choice& choice, std::size_t gear) const;
  void add(const Corner& corner);
  std::size_t fallback(std::size_t client, std::size_t without) const;
  double saved_by(std::size_t gear) const;
  std::vector<double> paid_without(std::size_t gear) const;
  void slide(std::size_t gear, std::size_t axis);

  Lattice* lattice_;
  const Crowd* crowd_;
  std::vector<Corner> corners_;
  std::vector<double> costs_;
  std::vector<std::uint8_t> is_unsettled_;
  std::vector<Choice> choices_;
};

}  // namespace shapewright::gears
