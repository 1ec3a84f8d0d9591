// Branch and bound over boxes of corners. No gear in a box holds more than its top corner does, or
// costs less than its bottom one.

#include "deploy/gears/best_gear.h"

#include <numeric>
#include <utility>
#include <vector>

namespace shapewright::gears {
namespace {

constexpr std::size_t kStepsPerBox = 48;

struct Box {
  Corner low{};
  Corner high{};
  /// The clients that gain from some of its gears only.
  std::vector<std::uint32_t> open;
  /// The requests that gain from all of them, and what those pay now.
  double count = 0;
  double paid = 0;
  double most_saved = 0;
};

class Finder {
 public:
  Finder(Lattice& lattice, std::span<const Client> clients, std::span<const double> paid,
         double to_beat, std::size_t steps)
      : lattice_(lattice),
        clients_(clients),
        paid_(paid),
        saved_(to_beat),
        end_(lattice.spent() + steps) {}

  std::optional<Corner> run() {
    Box all{.open = std::vector<std::uint32_t>(clients_.size())};
    std::iota(all.open.begin(), all.open.end(), 0);
    explore(part_of(all, {}, lattice_.top()));
    return best_;
  }

 private:
  // Also tries the part's top corner as a gear.
  Box part_of(const Box& whole, const Corner& low, const Corner& high) {
    Box box{.low = low, .high = low, .count = whole.count, .paid = whole.paid};
    const double least = lattice_.cost(low);
    if (least == kNoGear) return box;
    const double most = lattice_.cost(high);
    lattice_.spend(2 * whole.open.size() + kStepsPerBox);
    box.open.reserve(whole.open.size());
    double saved = 0;
    for (const std::uint32_t i : whole.open) {
      const Client& client = clients_[i];
      if (paid_[i] <= std::max(least, client.cost) || !covers(high, client.corner)) continue;
      if (paid_[i] >= most && covers(low, client.corner)) {
        box.count += client.count;
        box.paid += client.count * paid_[i];
        continue;
      }
      box.open.push_back(i);
      box.high = join(box.high, client.corner);
      box.most_saved += client.count * (paid_[i] - std::max(least, client.cost));
      saved += client.count * std::max(0.0, paid_[i] - most);
    }
    box.most_saved += box.paid - box.count * least;
    if (most != kNoGear) offer(high, saved + box.paid - box.count * most);
    return box;
  }

  void offer(const Corner& gear, double saved) {
    if (saved <= saved_) return;
    saved_ = saved;
    best_ = gear;
  }

  std::size_t widest_axis(const Box& box) const {
    std::size_t widest = 0;
    double width = -1;
    for (std::size_t axis = 0; axis < lattice_.axes(); ++axis) {
      const double ratio =
          lattice_.log_size(axis, box.high[axis]) - lattice_.log_size(axis, box.low[axis]);
      if (box.high[axis] == box.low[axis] || ratio <= width) continue;
      widest = axis;
      width = ratio;
    }
    return widest;
  }

  void explore(const Box& box) {
    if (box.most_saved <= saved_) return;
    if (box.low == box.high) return offer(box.low, box.most_saved);
    // Until there is an answer the first descent goes on, so that few steps still give one.
    if (lattice_.spent() > end_ && (best_ || saved_ > 0)) return;
    const std::size_t axis = widest_axis(box);
    Corner lower_high = box.high;
    Corner upper_low = box.low;
    lower_high[axis] = std::midpoint(box.low[axis], box.high[axis]);
    upper_low[axis] = lower_high[axis] + 1;
    Box first = part_of(box, box.low, lower_high);
    Box second = part_of(box, upper_low, box.high);
    if (second.most_saved > first.most_saved) std::swap(first, second);
    explore(first);
    explore(second);
  }

  Lattice& lattice_;
  std::span<const Client> clients_;
  std::span<const double> paid_;
  double saved_;
  std::size_t end_;
  std::optional<Corner> best_;
};

}  // namespace

std::optional<Corner> best_gear(Lattice& lattice, std::span<const Client> clients,
                                std::span<const double> paid, double to_beat, std::size_t steps) {
  return Finder(lattice, clients, paid, to_beat, steps).run();
}

}  // namespace shapewright::gears
