#include "ops/padding/term.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "symbolic/compile.h"
#include "symbolic/scope.h"

namespace shapewright::padding::term {
namespace {

using enum TermOp;

bool is_number(const TermPtr& value) { return value->op == kNumber && !value->is_rough; }

bool is(const TermPtr& value, double number) {
  return is_number(value) && value->limits == program::Limits{number, number};
}

std::optional<TermPtr> shortened(const Term& whole) {
  const std::vector<TermPtr>& args = whole.args;
  if (whole.op == kSelect && is_number(args[0]) && args[0]->limits.is_point())
    return args[is(args[0], 0) ? 2 : 1];
  if (whole.op < kAdd || whole.op > kStore) return std::nullopt;
  if (std::ranges::all_of(args, is_number)) {
    const auto [lo, hi] = apply(whole.op, whole.slot, args[0]->limits, args.back()->limits);
    return between(lo, hi);
  }
  const double neutral = whole.op == kAdd || whole.op == kSub ? 0 : 1;
  if (whole.op <= kDiv && is(args[1], neutral)) return args[0];
  if ((whole.op == kAdd || whole.op == kMul) && is(args[0], neutral)) return args[1];
  return std::nullopt;
}

// Works out what follows from the arguments.
TermPtr finished(Term whole) {
  if (std::ranges::count(whole.args, nullptr) > 0) return nullptr;
  if (const std::optional<TermPtr> shorter = shortened(whole)) return *shorter;
  const bool is_fold = whole.op >= kSum;
  whole.has_loads = whole.op == kLoad;
  for (const TermPtr& arg : whole.args) {
    whole.positions |= arg->positions;
    whole.folds = std::max(whole.folds, arg->folds);
    whole.weight += arg->weight;
    whole.has_loads = whole.has_loads || arg->has_loads;
    whole.is_rough = whole.is_rough || arg->is_rough;
  }
  if (is_fold) {
    whole.positions &= ~(1U << whole.slot);
    whole.folds = std::max<std::uint32_t>(whole.folds, whole.slot - Term::kMostAxes + 1);
  }
  return std::make_shared<const Term>(std::move(whole));
}

TermPtr position_in(std::uint32_t slot) {
  return finished({.op = kPosition, .slot = slot, .positions = 1U << slot});
}

TermPtr folded(TermOp op, program::Limits stop, std::size_t axis, TermPtr count,
               const TermPtr& body) {
  if (!body || body->folds >= Term::kMostAxes) return nullptr;
  const auto slot = static_cast<std::uint32_t>(Term::kMostAxes + body->folds);
  return finished({op, slot, stop, 0, {std::move(count), at(body, axis, position_in(slot))}});
}

TermPtr quotient(const TermPtr& a, const TermPtr& b) {
  return b && is(b, 1) ? a : make(kFloor, {make(kDiv, {a, b})});
}

}  // namespace

TermPtr number(double value) { return between(value, value); }

TermPtr between(double lo, double hi) { return finished({.limits = {lo, hi}}); }

TermPtr scores() { return finished({.limits = {0, 0}, .is_rough = true}); }

TermPtr size(Expr formula) {
  if (formula.is_constant()) return number(static_cast<double>(*formula.constant()));
  if (symbolic::origin_of(formula) != symbolic::Origin::kInput) return nullptr;
  return finished({.op = kSize, .size = formula});
}

TermPtr position(std::size_t axis) {
  return axis < Term::kMostAxes ? position_in(static_cast<std::uint32_t>(axis)) : nullptr;
}

TermPtr input(std::size_t index, std::size_t rank) {
  Term load{.op = kLoad, .slot = static_cast<std::uint32_t>(index)};
  for (std::size_t k = 0; k < rank; ++k) load.args.push_back(position(k));
  return finished(std::move(load));
}

TermPtr ramp(const Ramp& ramp) {
  TermPtr sum = size(ramp.base);
  for (std::size_t k = 0; k < ramp.steps.size(); ++k) {
    if (ramp.steps[k] != 0) sum = make(kAdd, {sum, make(kMul, {position(k), size(ramp.steps[k])})});
  }
  return sum;
}

TermPtr make(TermOp op, std::vector<TermPtr> args) {
  return finished({.op = op, .args = std::move(args)});
}

TermPtr stored(DType dtype, TermPtr value) {
  const auto slot = static_cast<std::uint32_t>(dtype);
  if (value && value->op == kStore && value->slot == slot) return value;
  if (!is_readable(dtype)) return nullptr;
  return finished({.op = kStore, .slot = slot, .args = {std::move(value)}});
}

TermPtr less(TermPtr a, TermPtr b) { return make(kLess, {std::move(a), std::move(b)}); }

TermPtr choice(TermPtr test, TermPtr if_true, TermPtr if_false) {
  return make(kSelect, {std::move(test), std::move(if_true), std::move(if_false)});
}

TermPtr negated(TermPtr test) { return make(kSub, {number(1), std::move(test)}); }

TermPtr both(TermPtr a, TermPtr b) { return choice(std::move(a), std::move(b), number(0)); }

TermPtr one_of(TermPtr a, TermPtr b) { return choice(std::move(a), number(1), std::move(b)); }

TermPtr fold(TermOp op, std::size_t axis, TermPtr count, const TermPtr& body) {
  return folded(op, {}, axis, std::move(count), body);
}

TermPtr somewhere(std::size_t axis, Expr count, const TermPtr& test) {
  if (!test || !test->reads(axis)) return test;
  return less(number(0), folded(kGreatest, {1, 1}, axis, size(count), test));
}

TermPtr everywhere(const Shape& shape, TermPtr test) {
  for (std::size_t k = shape.size(); test && k-- > 0;) {
    if (test->reads(k)) test = less(number(0), folded(kLeast, {1, 1}, k, size(shape[k]), test));
  }
  return test;
}

TermPtr replaced(const TermPtr& value,
                 const std::function<std::optional<TermPtr>(const Term&)>& replacement) {
  std::unordered_map<const Term*, TermPtr> done;
  const std::function<TermPtr(const TermPtr&)> visit = [&](const TermPtr& part) {
    if (const auto known = done.find(part.get()); known != done.end()) return known->second;
    std::optional<TermPtr> result = replacement(*part);
    if (!result) {
      Term copy{part->op, part->slot, part->limits};
      for (const TermPtr& arg : part->args) copy.args.push_back(visit(arg));
      result = copy.args == part->args ? part : finished(std::move(copy));
    }
    return done[part.get()] = *result;
  };
  return value ? visit(value) : nullptr;
}

TermPtr at(const TermPtr& value, std::span<const TermPtr> positions) {
  return replaced(value, [&](const Term& part) -> std::optional<TermPtr> {
    if (part.op != kPosition || part.slot >= std::min(positions.size(), Term::kMostAxes))
      return std::nullopt;
    const TermPtr& now = positions[part.slot];
    if (now && now->op == kPosition && now->slot == part.slot) return std::nullopt;
    return now;
  });
}

TermPtr at(const TermPtr& value, std::size_t axis, const TermPtr& position) {
  std::vector<TermPtr> positions;
  for (std::size_t k = 0; k <= axis; ++k)
    positions.push_back(k == axis ? position : term::position(k));
  return at(value, positions);
}

TermPtr reshaped(const TermPtr& value, const Shape& from, const Shape& to,
                 const std::function<bool(Expr, Expr)>& are_equal) {
  if (!value || value->positions == 0) return value;
  std::vector<TermPtr> positions(from.size(), number(0));
  const auto long_axes = [](const Shape& shape) {
    std::vector<std::size_t> axes;
    for (std::size_t k = 0; k < shape.size(); ++k) {
      if (shape[k] != 1) axes.push_back(k);
    }
    return axes;
  };
  std::vector<std::size_t> olds = long_axes(from);
  std::vector<std::size_t> news = long_axes(to);
  // Axes at either end that stay as they are keep a position of their own.
  for (int end = 0; end < 2; ++end) {
    while (!olds.empty() && !news.empty() && are_equal(from[olds.back()], to[news.back()])) {
      positions[olds.back()] = position(news.back());
      olds.pop_back();
      news.pop_back();
    }
    std::ranges::reverse(olds);
    std::ranges::reverse(news);
  }
  TermPtr flat = number(0);
  for (const std::size_t k : news) {
    flat = k == news[0] ? position(k) : make(kAdd, {make(kMul, {flat, size(to[k])}), position(k)});
  }
  for (std::size_t j = olds.size(); j-- > 1;) {
    const TermPtr length = size(from[olds[j]]);
    const TermPtr outer = quotient(flat, length);
    positions[olds[j]] = make(kSub, {flat, make(kMul, {outer, length})});
    flat = outer;
  }
  if (!olds.empty()) positions[olds[0]] = flat;
  return at(value, positions);
}

program::Guard compiled(const TermPtr& test, Expr along) {
  program::Guard guard;
  std::vector<Expr> sizes{along};
  std::unordered_map<const Term*, std::uint32_t> done;
  const std::function<std::uint32_t(const Term&)> visit = [&](const Term& part) {
    if (const auto known = done.find(&part); known != done.end()) return known->second;
    program::GuardStep step{part.op, part.slot, part.limits};
    for (const TermPtr& arg : part.args) step.args.push_back(visit(*arg));
    if (part.op == kSize) {
      step.slot = static_cast<std::uint32_t>(std::ranges::find(sizes, part.size) - sizes.begin());
      if (step.slot == sizes.size()) sizes.push_back(part.size);
    }
    const auto index = std::ranges::find(guard.steps, step) - guard.steps.begin();
    if (index == std::ssize(guard.steps)) guard.steps.push_back(std::move(step));
    return done[&part] = static_cast<std::uint32_t>(index);
  };
  visit(*test);
  symbolic::Compiled program = symbolic::compile(sizes, [](std::int32_t symbol) { return symbol; });
  for (program::GuardStep& step : guard.steps) {
    if (step.op == kSize) step.slot = program.results[step.slot];
  }
  guard.along = program.results[0];
  guard.code = std::move(program.code);
  return guard;
}

}  // namespace shapewright::padding::term
