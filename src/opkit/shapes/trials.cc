#include "opkit/shapes/trials.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "symbolic/algebra.h"

namespace shapewright::opkit {
namespace {

// 840 is a multiple of every number up to 8.
constexpr auto kTrialSizes = std::to_array<std::int64_t>({0, 2, 3, 8, 64, 840, 1024});

// Many operators count elements in 32 bits, and few models reach that.
bool is_ordinary(const NodeCall::Input& input) {
  double extent = 1;
  for (const Expr dim : input.shape) {
    const std::int64_t size = dim.constant().value_or(-1);
    if (size < 0) return false;
    extent *= static_cast<double>(std::max<std::int64_t>(size, 1));
  }
  return extent <= INT32_MAX;
}

// With `differs`, no two symbols have the same size, so that a rule cannot confuse them.
NodeCall trial_at(NodeCall node, symbolic::Facts& facts, std::int64_t size, bool differs) {
  std::map<std::int32_t, std::int64_t> sizes;
  const auto fix = [&](Expr& formula) {
    if (formula.is_constant()) return;
    const symbolic::Scope& scope = *symbolic::sum_of(formula)->scope;
    formula = symbolic::substitute(formula, [&](std::int32_t symbol) -> std::optional<Expr> {
      const symbolic::Interval range = facts.range_of(scope.symbol_at(symbol).expr);
      const std::int64_t wanted = size * (differs ? 1 + std::ssize(sizes) : 1);
      return sizes.try_emplace(symbol, std::max(std::min(wanted, range.hi), range.lo))
          .first->second;
    });
  };
  for (NodeCall::Input& input : node.inputs) {
    std::ranges::for_each(input.shape, fix);
    if (input.integers) std::ranges::for_each(*input.integers, fix);
  }
  return node;
}

}  // namespace

bool is_fixed(const NodeCall& node) {
  return std::ranges::all_of(node.inputs, [](const NodeCall::Input& input) {
    return constant_dims(input.shape) && (!input.integers || constant_dims(*input.integers));
  });
}

std::vector<NodeCall> trials_of(const NodeCall& node, symbolic::Facts& facts) {
  std::vector<NodeCall> trials;
  for (const std::int64_t size : kTrialSizes) {
    for (const bool differs : {false, true}) {
      try {
        NodeCall trial = trial_at(node, facts, size, differs);
        if (is_fixed(trial) && std::ranges::all_of(trial.inputs, is_ordinary))
          trials.push_back(std::move(trial));
      } catch (const Error&) {
        // The model's formulas overflow there, or divide by zero.
        continue;
      }
    }
  }
  return trials;
}

NodeCall with_unknown_dims(NodeCall node) {
  for (NodeCall::Input& input : node.inputs) {
    for (Expr& dim : input.shape) dim = dim.constant().value_or(-1);
    if (input.integers && !constant_dims(*input.integers)) input.integers.reset();
  }
  return node;
}

}  // namespace shapewright::opkit
