#include "deploy/gears/lattice.h"

#include <cmath>
#include <queue>
#include <utility>

namespace shapewright::gears {
namespace {

constexpr double kMostCachedCorners = 1 << 21;

/// A stretch of the clients.
struct Group {
  std::span<Client> members;
  Client merged;
  /// What merging adds to the total cost.
  double loss = 0;

  friend bool operator<(const Group& a, const Group& b) { return a.loss < b.loss; }
};

Group group_of(Lattice& lattice, std::span<Client> members) {
  Group group{.members = members};
  double own = 0;
  for (const Client& client : members) {
    group.merged.corner = join(group.merged.corner, client.corner);
    group.merged.count += client.count;
    own += client.count * client.cost;
  }
  group.merged.cost = lattice.cost(group.merged.corner);
  group.loss = members.size() == 1 ? -kNoGear : group.merged.count * group.merged.cost - own;
  return group;
}

// Halves the axis along which the sizes differ by the largest factor.
std::size_t split(const Lattice& lattice, const Group& group) {
  std::size_t widest = 0;
  double width = -1;
  std::int32_t lowest = 0;
  for (std::size_t axis = 0; axis < lattice.axes(); ++axis) {
    std::int32_t low = group.merged.corner[axis];
    for (const Client& client : group.members) low = std::min(low, client.corner[axis]);
    if (low == group.merged.corner[axis]) continue;
    const double ratio =
        lattice.log_size(axis, group.merged.corner[axis]) - lattice.log_size(axis, low);
    if (ratio <= width) continue;
    widest = axis;
    width = ratio;
    lowest = low;
  }
  const double middle = lattice.log_size(widest, lowest) + width / 2;
  const auto upper = std::ranges::stable_partition(group.members, [&](const Client& client) {
    const std::int32_t rank = client.corner[widest];
    return rank == lowest || lattice.log_size(widest, rank) < middle;
  });
  return group.members.size() - upper.size();
}

}  // namespace

Lattice::Lattice(std::span<const Demand> demands, std::vector<std::size_t> varying,
                 const Raise& raise, const SearchOptions& options)
    : raise_(raise),
      steps_per_raise_(options.steps_per_raise),
      on_tick_(options.on_tick),
      varying_(std::move(varying)),
      base_(demands[0].sizes) {
  clients_.resize(demands.size());
  double corners = 1;
  for (std::size_t axis = 0; axis < axes(); ++axis) {
    Sizes& sizes = sizes_.emplace_back();
    for (const Demand& demand : demands) sizes.push_back(demand.sizes[varying_[axis]]);
    std::ranges::sort(sizes);
    sizes.erase(std::ranges::unique(sizes).begin(), sizes.end());
    for (std::size_t i = 0; i < demands.size(); ++i) {
      const auto found = std::ranges::lower_bound(sizes, demands[i].sizes[varying_[axis]]);
      clients_[i].corner[axis] = static_cast<std::int32_t>(found - sizes.begin());
    }
    std::vector<double>& logs = logs_.emplace_back();
    for (const std::int64_t size : sizes) logs.push_back(std::log(static_cast<double>(size)));
    top_[axis] = static_cast<std::int32_t>(sizes.size() - 1);
    corners *= static_cast<double>(sizes.size());
  }
  if (corners <= kMostCachedCorners) costs_.assign(static_cast<std::size_t>(corners), -1);

  double requests = 0;
  double dearest = 1;
  for (std::size_t i = 0; i < demands.size(); ++i) {
    clients_[i].count = static_cast<double>(demands[i].count);
    clients_[i].cost = cost(clients_[i].corner);
    requests += clients_[i].count;
    dearest = std::max(dearest, clients_[i].cost);
  }
  // Where no gear holds everything, the dearest gear is not known, and a wide margin stands in.
  constexpr double kMargin = 1024;
  const double top_cost = cost(top_);
  penalty_ = (requests + 1) * std::max(dearest, top_cost == kNoGear ? dearest * kMargin : top_cost);
}

void Lattice::fill_sizes(const Corner& corner, Sizes& sizes) const {
  sizes = base_;
  for (std::size_t axis = 0; axis < axes(); ++axis) {
    sizes[varying_[axis]] = sizes_[axis][static_cast<std::size_t>(corner[axis])];
  }
}

double Lattice::cost(const Corner& corner) {
  std::size_t index = 0;
  if (!costs_.empty()) {
    for (std::size_t axis = 0; axis < axes(); ++axis) {
      index = index * sizes_[axis].size() + static_cast<std::size_t>(corner[axis]);
    }
    if (costs_[index] >= 0) return costs_[index];
  }
  spend(steps_per_raise_);
  fill_sizes(corner, scratch_);
  const std::optional<std::int64_t> price = raise_(scratch_);
  const double result = price ? static_cast<double>(*price) : kNoGear;
  if (!costs_.empty()) costs_[index] = result;
  return result;
}

Sizes Lattice::gear_at(const Corner& corner) const {
  Sizes sizes;
  fill_sizes(corner, sizes);
  raise_(sizes);
  return sizes;
}

std::vector<Client> coarsen(Lattice& lattice, std::size_t most) {
  std::vector<Client> clients(lattice.clients().begin(), lattice.clients().end());
  if (clients.size() <= most) return clients;
  std::priority_queue<Group> groups;
  groups.push(group_of(lattice, clients));
  // A group that no gear holds is split however many there are already.
  while (groups.size() < most || groups.top().loss == kNoGear) {
    const Group worst = groups.top();
    groups.pop();
    const std::size_t lower = split(lattice, worst);
    groups.push(group_of(lattice, worst.members.first(lower)));
    groups.push(group_of(lattice, worst.members.subspan(lower)));
  }
  std::vector<Client> merged;
  for (; !groups.empty(); groups.pop()) merged.push_back(groups.top().merged);
  return merged;
}

}  // namespace shapewright::gears
