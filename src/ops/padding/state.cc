#include "ops/padding/state.h"

#include <algorithm>
#include <utility>

namespace shapewright::padding {
namespace {

unsigned growing_in(const Axis& axis) {
  return static_cast<unsigned>(std::ranges::count(axis, true, &Factor::grows));
}

// The bits of a region that belong to the next axis, which it takes off.
unsigned take_bits(unsigned& region, const Axis& axis) {
  const unsigned count = growing_in(axis);
  return std::exchange(region, region >> count) & ((1U << count) - 1);
}

}  // namespace

bool is_full(const Axis& axis) { return std::ranges::all_of(axis, &Factor::is_full); }

bool is_plain(const Axis& axis) { return std::ranges::all_of(axis, &Factor::is_plain); }

Expr size_of(const Axis& axis) {
  Expr size = 1;
  for (const Factor& factor : axis) size = size * factor.size;
  return size;
}

bool are_valid(const Zones& zones) { return std::ranges::all_of(zones, &Zone::is_valid); }

bool State::is_identical() const { return !lost && std::ranges::all_of(axes, is_plain); }

bool State::is_full() const { return !lost && std::ranges::all_of(axes, padding::is_full); }

bool State::is_uniform() const { return is_full() && everywhere().is_point(); }

Shape State::shape() const {
  Shape dims;
  for (const Axis& axis : axes) dims.push_back(size_of(axis));
  return dims;
}

std::optional<Bounds> State::find(const Zones& zones) const {
  std::optional<Bounds> found;
  for (unsigned region = 0; region < bounds.size(); ++region) {
    unsigned rest = region;
    bool matches = true;
    for (std::size_t k = 0; k < axes.size() && matches; ++k) {
      const unsigned bits = take_bits(rest, axes[k]);
      const Zone& zone = zones.at(k);
      matches = (bits & zone.fixed) == zone.in_tail && (bits != 0 || !zone.needs_a_tail);
    }
    if (matches) found = found ? join(*found, bounds[region]) : bounds[region];
  }
  return found;
}

Bounds State::everywhere() const { return at(Zones(axes.size(), kAnywhere)); }

State tabulate(std::vector<Axis> axes, const std::function<Bounds(const Zones&)>& bounds_in) {
  unsigned growing = 0;
  for (const Axis& axis : axes) growing += growing_in(axis);
  if (growing > State::kMostGrowing) give_up("has too many padded axes to follow");
  State state{.axes = std::move(axes)};
  Zones zones(state.axes.size(), kValid);
  for (unsigned region = 0; region < 1U << growing; ++region) {
    unsigned rest = region;
    for (std::size_t k = 0; k < zones.size(); ++k)
      zones[k].in_tail = static_cast<std::uint8_t>(take_bits(rest, state.axes[k]));
    state.bounds.push_back(bounds_in(zones));
  }
  return state;
}

void leak(std::string reason) {
  throw Stop(std::make_shared<const Cause>(Cause::Kind::kLeak, "", std::move(reason)));
}

void displace(std::string_view reason, Expr along, Cause::Kind kind) {
  throw Stop(std::make_shared<const Cause>(kind, "", std::string(reason), along));
}

void give_up(std::string reason) {
  throw Stop(std::make_shared<const Cause>(Cause::Kind::kUnknown, "", std::move(reason)));
}

void doubt_values(std::string reason) {
  throw Stop(std::make_shared<const Cause>(Cause::Kind::kUnknown, "", std::move(reason), 0, true));
}

}  // namespace shapewright::padding
