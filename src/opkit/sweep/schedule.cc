#include "opkit/sweep/schedule.h"

#include <algorithm>

#include <fmt/core.h>

#include "opkit/sweep/awkward_shapes.h"
#include "opkit/sweep/random.h"

namespace shapewright::opkit::test {
namespace {

// Up to this many cases for one chip and dtype, every shape meets every choice of attributes.
constexpr std::size_t kMostCrossed = 64;
constexpr std::size_t kMostAttributeChoices = 256;

std::vector<Attributes> attribute_choices(const Suite& suite, std::int64_t seed) {
  double all = 1;
  for (const auto& values : suite.attributes) all *= static_cast<double>(values.size());
  const bool is_sample = all > kMostAttributeChoices;
  std::vector<Attributes> choices(is_sample ? kMostAttributeChoices
                                            : static_cast<std::size_t>(all));
  Random random({seed});
  for (std::size_t number = 0; number < choices.size(); ++number) {
    std::size_t rest = number;
    for (std::size_t k = 0; k < suite.attributes.size(); ++k) {
      const std::vector<AttrValue>& values = suite.attributes[k];
      choices[number].emplace_back(suite.op.attrs[k].name,
                                   is_sample ? random.pick(values) : values[rest % values.size()]);
      rest /= values.size();
    }
  }
  return choices;
}

// Asks the operator's own InferShape how the work grows, until that crashes or hangs.
class Estimator {
 public:
  explicit Estimator(BuiltOperator& built) : built_(built) {}

  // The outputs' elements times the axes that the outputs do not depend on, as those are reduced:
  // m * n * k for a matrix product, and pairs * columns for distances.
  double work(const Case& test) {
    double most = 1;
    for (const Sizes& shape : test.shapes) most = std::max(most, extent_of(shape));
    const std::optional<double> outputs = output_extent(test);
    if (!outputs) return most;
    double work = *outputs;
    for (const Variable& variable : test.suite->variables) {
      const Sizes& axes = test.point.sizes.at(variable.name);
      for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        if (axes[axis] < 2) continue;
        const std::optional<Case> halved = with_half(test, variable, axis);
        if (halved && output_extent(*halved) == outputs) work *= static_cast<double>(axes[axis]);
      }
    }
    return std::max(most, work);
  }

  // Halves the axis that saves most until the case fits, or nothing can be halved.
  Scheduled within(const Case& test, double budget) {
    Scheduled best{test, work(test)};
    while (best.work > budget) {
      const Scheduled before = best;
      for (const Variable& variable : test.suite->variables) {
        if (!variable.limits.choices.empty()) continue;
        for (std::size_t axis = 0; axis < test.point.sizes.at(variable.name).size(); ++axis) {
          const std::optional<Case> halved = with_half(before.test, variable, axis);
          const double less = halved ? work(*halved) : best.work;
          if (less < best.work) best = {*halved, less};
        }
      }
      if (best.work == before.work) break;
    }
    return best;
  }

 private:
  static std::optional<Case> with_half(const Case& test, const Variable& variable,
                                       std::size_t axis) {
    Point point = test.point;
    std::int64_t& size = point.sizes[variable.name][axis];
    // Small axes stay, so that a case keeps its character.
    if (size < 4) return std::nullopt;
    size = allowed_size(variable.limits, size / 2 | 1);
    return point == test.point ? std::nullopt : at_point(test, point);
  }

  std::optional<double> output_extent(const Case& test) {
    if (has_failed_) return std::nullopt;
    const Arguments arguments = make_arguments(test, Data::kForHost);
    const Inferred inferred = find_outputs(built_, test, arguments.call);
    has_failed_ = std::ranges::count(inferred.diagnostics, "hang", &Diagnostic::code) > 0 ||
                  (std::ranges::count(inferred.diagnostics, "crash", &Diagnostic::code) > 0 &&
                   ++crashes_ == kMostCrashes);
    if (!inferred.ok()) return std::nullopt;
    double most = 1;
    for (const Operand& output : inferred.outputs) most = std::max(most, extent_of(output.shape));
    return most;
  }

  static constexpr int kMostCrashes = 20;

  BuiltOperator& built_;
  int crashes_ = 0;
  bool has_failed_ = false;
};

std::vector<Scheduled> shapes_for(Estimator& estimator, const Case& base) {
  std::vector<Scheduled> found;
  for (const SweptPoint& swept : awkward_points(*base.suite, *base.target, base.seed)) {
    const std::optional<Case> test = at_point(base, swept.point);
    if (!test) continue;
    const Scheduled next = estimator.within(*test, swept.budget);
    const bool is_new = std::ranges::none_of(found, [&](const Scheduled& other) {
      return other.test.shapes == next.test.shapes &&
             (!next.test.shapes.empty() || other.test.point == next.test.point);
    });
    if (is_new) found.push_back(next);
  }
  if (found.empty()) {
    throw UsageError(fmt::format("in {}, a shape has a negative dim or divides by zero",
                                 base.suite->sweep.name));
  }
  return found;
}

}  // namespace

std::vector<Scheduled> schedule_cases(BuiltOperator& built, const std::vector<Suite>& suites,
                                      std::int64_t seed) {
  Estimator estimator(built);
  std::vector<Scheduled> all;
  for (const Suite& suite : suites) {
    const std::vector<Attributes> choices = attribute_choices(suite, seed);
    Random random({seed});
    for (const Target& target : suite.targets) {
      const std::vector<Scheduled> shapes =
          shapes_for(estimator, {&suite, &target, choices[0], {}, seed});
      const std::size_t crossed = shapes.size() * choices.size();
      const bool crosses = crossed <= kMostCrossed || shapes.size() == 1;
      // Otherwise each shape and each choice still comes up, paired anew for every chip and dtype.
      const std::size_t count = crosses ? crossed : std::max(shapes.size(), choices.size());
      std::vector<std::size_t> order(count);
      for (std::size_t k = 0; k < count; ++k) {
        order[k] = crosses ? k / shapes.size() : k % choices.size();
        if (!crosses) std::swap(order[k], order[random.below(k + 1)]);
      }
      for (std::size_t k = 0; k < count; ++k)
        all.emplace_back(shapes[k % shapes.size()]).test.attributes = choices[order[k]];
    }
  }
  const auto key = [](const Scheduled& each) {
    // Empty tensors go last: they often crash host code that is right for all else.
    return std::pair(has_empty_input(each.test), each.work);
  };
  std::ranges::stable_sort(all, {}, key);
  return all;
}

}  // namespace shapewright::opkit::test
