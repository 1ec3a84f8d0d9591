#include "opkit/sweep/awkward_shapes.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "opkit/sweep/random.h"
#include "tensor/view.h"

namespace shapewright::opkit::test {
namespace {

constexpr std::int64_t kBlockBytes = 32;
constexpr std::int64_t kRepeatBytes = 256;
constexpr double kSmallBudget = 1 << 17;
constexpr int kMixedPoints = 8;
constexpr int kBroadcastPoints = 16;

class Sweeper {
 public:
  Sweeper(const Suite& suite, const Target& target, std::int64_t seed)
      : suite_(suite), cores_(target.chip.vector_cores) {
    // The narrowest type has the most elements to a block, and so the longest tails.
    std::int64_t size = 8;
    for (const auto* dtypes : {&target.dtypes.inputs, &target.dtypes.outputs}) {
      for (const DType dtype : *dtypes) size = std::min(size, element_size(dtype));
    }
    random_ = Random({seed, cores_, size});
    block_ = kBlockBytes / size;
    repeat_ = kRepeatBytes / size;
    buffer_ = target.chip.ub_bytes / size;
    // Each core gets half a buffer's worth of halves, or a whole one of floats. That is three to
    // six of the largest tiles that an operator with three double-buffered tensors can have.
    large_ = cores_ * target.chip.ub_bytes / 4;
    for (const SuiteTensor& input : suite.inputs) {
      if (input.broadcast && !input.sizes) broadcasters_.push_back(input.name);
    }
  }

  std::vector<SweptPoint> sweep() {
    add_edges();
    add_tails();
    add_mixed();
    add_large();
    return std::move(points_);
  }

 private:
  using Wish = std::function<Sizes(const Variable&)>;

  std::vector<std::int64_t> tails() const {
    return {2,           block_ - 1,          block_,
            block_ + 1,  repeat_ - 1,         repeat_,
            repeat_ + 1, cores_ * block_ + 1, (cores_ + 1) * repeat_ - block_ - 1};
  }

  std::int64_t small() { return random_.pick<std::int64_t>({2, 3, 3, 5, 7}); }

  // `wish` is the innermost axes. They are multiplied together or padded to fit the rank.
  Sizes fit(const Variable& variable, Sizes wish) {
    const DimSpec& limits = variable.limits;
    if (!limits.choices.empty()) return limits.choices[points_.size() % limits.choices.size()];
    const auto most = static_cast<std::size_t>(variable.many ? limits.max_rank : 1);
    if (most == 0) return {};
    for (; wish.size() > most; wish.erase(wish.begin())) wish[1] *= wish[0];
    const auto least = static_cast<std::size_t>(variable.many ? limits.min_rank : 1);
    while (wish.size() < least) wish.insert(wish.begin(), 1);
    for (std::int64_t& size : wish) size = allowed_size(limits, size);
    return wish;
  }

  Point& add(const Wish& wish, double budget = kSmallBudget) {
    Point point{suite_.fixed};
    for (const Variable& variable : suite_.variables)
      point.sizes[variable.name] = fit(variable, wish(variable));
    return points_.emplace_back(SweptPoint{point, budget}).point;
  }

  Point& add_with(const Variable& chosen, const Sizes& axes, double budget = kSmallBudget) {
    return add([&](const Variable& each) { return &each == &chosen ? axes : Sizes{small()}; },
               budget);
  }

  void add_edges() {
    add([](const Variable&) { return Sizes{1}; });
    add([](const Variable&) { return Sizes(); });
    add([](const Variable& each) { return Sizes(each.limits.max_rank, 1); });
    for (const Variable& variable : suite_.variables) {
      add_with(variable, {0});
      add_with(variable, {1});
      if (variable.many) add_with(variable, {3, 0});
      if (variable.many) add_with(variable, Sizes(variable.limits.max_rank, 2));
      if (variable.limits.max <= large_)
        add_with(variable, {variable.limits.max}, 4.0 * static_cast<double>(large_));
      for (std::size_t k = 0; k < variable.limits.choices.size(); ++k) add_with(variable, {});
    }
  }

  void add_tails() {
    for (const Variable& variable : suite_.variables) {
      for (const std::int64_t size : tails()) add_with(variable, {size}, 4 * kSmallBudget);
      if (!variable.many) continue;
      add_with(variable, {cores_ + 1, block_ + 1});
      add_with(variable, {3, repeat_ + 1});
      add_with(variable, {8, 2048});
    }
  }

  Sizes mixed(const Variable& variable) {
    const std::size_t ranks = variable.limits.max_rank - variable.limits.min_rank + 1;
    Sizes axes(variable.many ? variable.limits.min_rank + random_.below(ranks) : 1);
    for (std::int64_t& size : axes)
      size = random_.below(axes.size() + 1) < 2 ? random_.pick(tails()) : small();
    return axes;
  }

  // Each axis is squeezed in one input at most, so that together they still have the whole shape.
  void squeeze(Point& point) {
    for (std::size_t axis = 0; axis < 32; ++axis) {
      const std::size_t which = random_.below(broadcasters_.size() + 1);
      if (which < broadcasters_.size())
        point.squeezes[broadcasters_[which]].ones |= std::uint64_t{1} << axis;
    }
    point.squeezes[random_.pick(broadcasters_)].drops = random_.below(2) == 0;
  }

  void add_mixed() {
    const Wish wish = [&](const Variable& variable) { return mixed(variable); };
    for (int k = 0; k < kMixedPoints; ++k) add(wish);
    if (broadcasters_.empty()) return;
    for (int k = 0; k < kBroadcastPoints; ++k) squeeze(add(wish));
    for (const std::string& name : broadcasters_) add(wish).squeezes[name] = {~0ULL, true};
  }

  void add_large() {
    const double budget = 2.0 * static_cast<double>(large_);
    const std::int64_t long_axis = buffer_ + block_ + 1;
    for (const Variable& variable : suite_.variables) {
      add_with(variable, variable.many ? Sizes{3, long_axis} : Sizes{long_axis}, budget);
      for (std::size_t k = 0; k < broadcasters_.size(); ++k) {
        const Sizes axes = k % 2 == 0 ? Sizes{3, long_axis} : Sizes{long_axis / 8, 5};
        for (const std::uint64_t ones : {1, 2})
          add_with(variable, axes, budget).squeezes[broadcasters_[k]].ones = ones;
      }
    }
    // The names share the size evenly, and later ones make up for those that are limited.
    auto left = static_cast<double>(large_);
    auto names = static_cast<double>(suite_.variables.size());
    add(
        [&](const Variable& variable) {
          const double share = std::pow(left, 1 / names--);
          const auto odd = [](double size) { return static_cast<std::int64_t>(size) | 1; };
          const Sizes wish = variable.many ? Sizes(2, odd(std::sqrt(share))) : Sizes(1, odd(share));
          left = std::max(1.0, left / extent_of(fit(variable, wish)));
          return wish;
        },
        4 * budget);
  }

  const Suite& suite_;
  Random random_{0};
  std::int64_t cores_;
  // In elements.
  std::int64_t block_ = 0;
  std::int64_t repeat_ = 0;
  std::int64_t buffer_ = 0;
  std::int64_t large_ = 0;
  std::vector<std::string> broadcasters_;
  std::vector<SweptPoint> points_;
};

}  // namespace

std::vector<SweptPoint> awkward_points(const Suite& suite, const Target& target,
                                       std::int64_t seed) {
  if (suite.variables.empty()) return {{{suite.fixed}}};
  return Sweeper(suite, target, seed).sweep();
}

std::int64_t allowed_size(const DimSpec& limits, std::int64_t size) {
  const std::int64_t step = limits.multiple_of;
  return std::clamp(div_up(size, step), div_up(limits.min, step), limits.max / step) * step;
}

}  // namespace shapewright::opkit::test
