#include "opkit/sweep/shrink.h"

#include <algorithm>

#include "opkit/sweep/awkward_shapes.h"

namespace shapewright::opkit::test {
namespace {

// The elements that all the tries may add up to, and the least that one counts for.
constexpr double kBudget = 12e6;
constexpr double kLeastCost = 6e4;

class Shrinker {
 public:
  Shrinker(Case test, const std::function<bool(const Case&)>& fails)
      : best_(std::move(test)), fails_(fails) {}

  Case shrink() {
    for (Point before; before != best_.point;) {
      before = best_.point;
      try_point({best_.point.sizes});
      for (const Variable& variable : best_.suite->variables) {
        if (!variable.limits.choices.empty()) {
          try_choices(variable);
          continue;
        }
        if (variable.many) reduce_rank(variable);
        for (std::size_t axis = 0; axis < axes_of(variable).size(); ++axis)
          reduce_axis(variable, axis);
      }
    }
    return best_;
  }

 private:
  Sizes axes_of(const Variable& variable) const { return best_.point.sizes.at(variable.name); }

  bool try_point(const Point& point) {
    if (point == best_.point || std::ranges::count(passing_, point) > 0) return false;
    const std::optional<Case> test = at_point(best_, point);
    if (!test) return false;
    double cost = kLeastCost;
    for (const Sizes& shape : test->shapes) cost = std::max(cost, extent_of(shape));
    if (spent_ + cost > kBudget) return false;
    spent_ += cost;
    if (!fails_(*test)) {
      passing_.push_back(point);
      return false;
    }
    best_ = *test;
    return true;
  }

  bool try_axes(const Variable& variable, const Sizes& axes) {
    Point point = best_.point;
    point.sizes[variable.name] = axes;
    return try_point(point);
  }

  void try_choices(const Variable& variable) {
    for (const Sizes& choice : variable.limits.choices) {
      if (extent_of(choice) < extent_of(axes_of(variable))) try_axes(variable, choice);
    }
  }

  // Joins neighbours, which changes nothing for an element-wise kernel, or else drops an axis.
  void reduce_rank(const Variable& variable) {
    const auto least = static_cast<std::size_t>(std::max(variable.limits.min_rank, 1));
    for (std::size_t axis = axes_of(variable).size(); axis-- > 0;) {
      const Sizes axes = axes_of(variable);
      if (axes.size() <= least) return;
      Sizes dropped = axes;
      dropped.erase(dropped.begin() + static_cast<std::ptrdiff_t>(axis));
      Sizes joined = dropped;
      std::int64_t& neighbour = joined[axis == 0 ? 0 : axis - 1];
      neighbour = allowed_size(variable.limits, neighbour * axes[axis]);
      if (!try_axes(variable, joined)) try_axes(variable, dropped);
    }
  }

  bool try_size(const Variable& variable, std::size_t axis, std::int64_t wish) {
    Sizes axes = axes_of(variable);
    const std::int64_t size = allowed_size(variable.limits, wish);
    return size < std::exchange(axes[axis], size) && try_axes(variable, axes);
  }

  // Upwards, since small tries are cheap, through sizes with and without tails; then by halves,
  // for a fault that starts at some size.
  void reduce_axis(const Variable& variable, std::size_t axis) {
    const auto size = [&] { return axes_of(variable)[axis]; };
    std::int64_t low = 0;
    for (std::int64_t power = 1; power < size(); power *= 2) {
      if (try_size(variable, axis, power) || try_size(variable, axis, power + 1)) break;
      low = power;
    }
    while (size() - low > 1) {
      const std::int64_t middle = low + (size() - low) / 2;
      if (!try_size(variable, axis, middle)) low = middle;
    }
  }

  Case best_;
  const std::function<bool(const Case&)>& fails_;
  std::vector<Point> passing_;
  double spent_ = 0;
};

}  // namespace

Case shrink(Case test, const std::function<bool(const Case&)>& fails) {
  return Shrinker(std::move(test), fails).shrink();
}

}  // namespace shapewright::opkit::test
