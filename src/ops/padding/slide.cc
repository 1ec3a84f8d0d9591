#include "ops/padding/slide.h"

#include <utility>

#include "ops/padding/masked_rows.h"

namespace shapewright::padding {
namespace {

bool ends_alike(const State& x, const Reach& reach, std::span<const Reach> reaches) {
  if (!x.axes[reach.axis][0].is_full()) return false;
  Zones zones(x.axes.size(), kValid);
  const Bounds valid = x.at(zones);
  for (const Reach& other : reaches) zones[other.axis] = kAnywhere;
  zones[reach.axis] = kTail;
  const std::optional<Bounds> tail = x.find(zones);
  return !tail || (reach.is_like_the_end && reach.is_like_the_end(*tail, valid));
}

}  // namespace

State slide(Context& pad, const Shape& shape, Operand x, std::span<const Reach> reaches,
            const std::function<Bounds(const Bounds&)>& rule) {
  Shape others = shape;
  for (const Reach& reach : reaches) {
    x.roles.at(reach.axis) = kOwn;
    others.at(reach.axis) = 1;
  }
  std::vector<Axis> axes = align(pad, others, std::span(&x, 1), Fresh::kComputed);
  for (const Reach& reach : reaches) {
    const Factor& from = only_factor(x.state->axes[reach.axis]);
    if (!reach.keeps_zones) {
      mixes_along(pad, *x.state, {from}, Runs::Spared::kLast);
      skips_along(pad, *x.state, {from});
    }
    Factor& to = axes[reach.axis][0] = pad.runs.factor(shape[reach.axis]);
    if (ends_alike(*x.state, reach, reaches)) continue;
    pad.runs.limit(
        to, reach.outputs_within(from.exact),
        from.is_full() ? pad.here("reads padding where the unpadded axis ends") : from.cause);
  }
  return tabulate(std::move(axes), [&](const Zones& zones) {
    Zones read = x.zones_for(zones);
    for (const Reach& reach : reaches) {
      if (reach.keeps_zones && x.state->axes[reach.axis][0].grows)
        read[reach.axis] = zones[reach.axis];
    }
    return rule(x.state->at(read));
  });
}

}  // namespace shapewright::padding
