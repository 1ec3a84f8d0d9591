#include "program/guard.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "tensor/dtype.h"
#include "tensor/rounding.h"

namespace shapewright::program {
namespace {

using Op = GuardStep::Op;

// Doubles count no further.
constexpr double kLargestWhole = 0x1p53;
// The checker recurses.
constexpr std::size_t kMostGuardSteps = 10'000;

Limits truth(bool may_be_false, bool may_be_true) {
  return {may_be_false ? 0.0 : 1.0, may_be_true ? 1.0 : 0.0};
}

bool may_be_zero(Limits a) { return a.lo <= 0 && a.hi >= 0; }

template <class Operation>
Limits at_corners(Limits a, Limits b, const Operation& operation) {
  Limits result{HUGE_VAL, -HUGE_VAL};
  for (const double z : {operation(a.lo, b.lo), operation(a.lo, b.hi), operation(a.hi, b.lo),
                         operation(a.hi, b.hi)}) {
    if (std::isnan(z)) return {};
    result = {std::min(result.lo, z), std::max(result.hi, z)};
  }
  return result;
}

Limits stored(DType dtype, Limits a) {
  if (dtype == DType::kBool) return truth(may_be_zero(a), a != Limits{0, 0});
  if (dtype == DType::kFloat64) return a;
  if (!is_integer(dtype)) return {rounded_to(dtype, a.lo), rounded_to(dtype, a.hi)};
  const int bits = bit_width(dtype) - (is_unsigned(dtype) ? 0 : 1);
  const double count = std::min(std::ldexp(1, bits), kLargestWhole);
  a = {std::trunc(a.lo), std::trunc(a.hi)};
  return a.lo >= (is_unsigned(dtype) ? 0 : -count) && a.hi < count ? a : Limits();
}

std::size_t operands_of(const GuardStep& step) {
  if (step.op == Op::kLoad) return std::min(step.args.size(), kMostPositions);
  if (step.op < Op::kLoad) return 0;
  if (step.op == Op::kFloor || step.op == Op::kStore) return 1;
  return step.op == Op::kSelect ? 3 : 2;
}

std::optional<std::int64_t> whole(Limits a) {
  if (!a.is_point() || std::abs(a.lo) > kLargestWhole) return std::nullopt;
  return static_cast<std::int64_t>(a.lo);
}

}  // namespace

std::vector<std::int64_t> Guard::registers_at(std::span<const std::int64_t> sizes) const {
  std::vector<std::int64_t> registers(code.size());
  run(code, sizes, registers);
  return registers;
}

std::vector<std::size_t> Guard::inputs() const {
  std::vector<std::size_t> read;
  for (const GuardStep& step : steps) {
    if (step.op == Op::kLoad && std::ranges::count(read, step.slot) == 0) read.push_back(step.slot);
  }
  std::ranges::sort(read);
  return read;
}

bool prepare(Guard& guard) {
  for (std::size_t i = 0; i < guard.steps.size(); ++i) {
    GuardStep& step = guard.steps[i];
    const bool is_fold = step.op >= Op::kSum;
    if (step.args.size() != operands_of(step) || !(step.limits.lo <= step.limits.hi) ||
        (step.op == Op::kSize && step.slot >= guard.code.size()) ||
        (step.op == Op::kStore && dtype_from_onnx(step.slot) == DType::kUnknown) ||
        ((step.op == Op::kPosition || is_fold) && step.slot >= kMostPositions)) {
      return false;
    }
    step.positions = step.op == Op::kPosition ? 1U << step.slot : 0;
    for (const std::uint32_t& arg : step.args) {
      if (arg >= i) return false;
      const std::uint32_t own = is_fold && &arg == &step.args[1] ? 1U << step.slot : 0;
      step.positions |= guard.steps[arg].positions & ~own;
    }
  }
  return !guard.steps.empty() && guard.steps.size() <= kMostGuardSteps &&
         guard.steps.back().positions == 0 && guard.along < guard.code.size();
}

Limits apply(Op op, std::uint32_t slot, Limits a, Limits b) {
  switch (op) {
    case Op::kAdd:
      return at_corners(a, b, std::plus());
    case Op::kSub:
      return at_corners(a, b, std::minus());
    case Op::kMul:
      return at_corners(a, b, std::multiplies());
    case Op::kDiv:
      return may_be_zero(b) ? Limits() : at_corners(a, b, std::divides());
    case Op::kMin:
      return {std::min(a.lo, b.lo), std::min(a.hi, b.hi)};
    case Op::kMax:
      return {std::max(a.lo, b.lo), std::max(a.hi, b.hi)};
    case Op::kLess:
      return truth(a.hi >= b.lo, a.lo < b.hi);
    case Op::kEqual:
      return truth(!a.is_point() || a != b, a.lo <= b.hi && b.lo <= a.hi);
    case Op::kFloor:
      return {std::floor(a.lo), std::floor(a.hi)};
    default:
      return stored(static_cast<DType>(slot), a);
  }
}

std::optional<bool> GuardChecker::holds(const Guard& guard, std::span<const std::int64_t> registers,
                                        const Load& load, std::int64_t most_steps) {
  guard_ = &guard;
  registers_ = registers;
  load_ = &load;
  steps_left_ = most_steps;
  memos_.resize(std::max(memos_.size(), guard.steps.size()));
  for (std::size_t i = 0; i < guard.steps.size(); ++i) {
    memos_[i].is_set = false;
    memos_[i].stop = 0;
  }
  const Limits result = value_of(static_cast<std::uint32_t>(guard.steps.size() - 1));
  return steps_left_ < 0 ? std::nullopt : std::optional(result.lo >= 1);
}

Limits GuardChecker::value_of(std::uint32_t index) {
  const GuardStep& step = guard_->steps[index];
  if (--steps_left_ < 0) return {};
  const auto point = [](std::int64_t n) {
    return n == kUndefined ? Limits() : Limits{static_cast<double>(n), static_cast<double>(n)};
  };
  switch (step.op) {
    case Op::kNumber:
      return step.limits;
    case Op::kSize:
      return point(registers_[step.slot]);
    case Op::kPosition:
      return point(positions_[step.slot]);
    case Op::kLoad:
      return loaded(step);
    case Op::kSelect: {
      const Limits test = value_of(step.args[0]);
      if (test.is_point()) return value_of(step.args[test.lo != 0 ? 1 : 2]);
      const Limits a = value_of(step.args[1]);
      const Limits b = value_of(step.args[2]);
      return {std::min(a.lo, b.lo), std::max(a.hi, b.hi)};
    }
    case Op::kSum:
    case Op::kGreatest:
    case Op::kLeast:
      return folded(step, memos_[index]);
    default:
      const Limits a = value_of(step.args[0]);
      return apply(step.op, step.slot, a, step.args.size() == 2 ? value_of(step.args[1]) : a);
  }
}

Limits GuardChecker::loaded(const GuardStep& step) {
  Positions index;
  for (std::size_t k = 0; k < step.args.size(); ++k) {
    const std::optional<std::int64_t> at = whole(value_of(step.args[k]));
    if (!at) return {};
    index[k] = *at;
  }
  const double element = (*load_)(step.slot, std::span(index).first(step.args.size()));
  return std::isnan(element) ? Limits() : Limits{element, element};
}

Limits GuardChecker::folded(const GuardStep& step, Memo& memo) {
  for (std::uint32_t left = step.positions; left != 0; left &= left - 1) {
    const auto slot = static_cast<std::size_t>(std::countr_zero(left));
    if (std::exchange(memo.at[slot], positions_[slot]) != positions_[slot]) memo.is_set = false;
  }
  if (memo.is_set) return memo.value;
  const std::optional<std::int64_t> count = whole(value_of(step.args[0]));
  if (!count) return {};
  const bool is_least = step.op == Op::kLeast;
  const Op combine = step.op == Op::kSum ? Op::kAdd : is_least ? Op::kMin : Op::kMax;
  const double start = step.op == Op::kSum ? 0 : is_least ? HUGE_VAL : -HUGE_VAL;
  Limits value{start, start};
  const std::int64_t outer = positions_[step.slot];
  for (std::int64_t done = 0; done < *count && steps_left_ >= 0; ++done) {
    const std::int64_t at = positions_[step.slot] = (memo.stop + done) % *count;
    value = apply(combine, 0, value, value_of(step.args[1]));
    if (is_least ? value.lo >= step.limits.lo : value.lo < step.limits.hi) continue;
    memo.stop = at;
    if (is_least) value.lo = -HUGE_VAL;
    if (!is_least) value.hi = HUGE_VAL;
    break;
  }
  positions_[step.slot] = outer;
  memo.is_set = true;
  return memo.value = value;
}

}  // namespace shapewright::program
