#include "ops/padding/masked_rows.h"

#include <algorithm>

#include "symbolic/scope.h"

namespace shapewright::padding {
namespace {

constexpr std::uint32_t kElsewhere = 63;

// Broadcasting keeps a position below the size with a minimum.
bool is_own_position(const TermPtr& at) {
  return at->op == TermOp::kPosition || at->op == TermOp::kNumber ||
         (at->op == TermOp::kMin && at->args[0]->op == TermOp::kPosition &&
          at->args[1]->positions == 0 && !at->args[1]->has_loads);
}

// A tensor with a formula is made of the request alone.
bool may_hold_rows_of(const Runs::SparingMask& mask, const State& x, const Axis& axis) {
  if ((x.term && !x.term->is_rough) || std::ranges::none_of(axis, &Factor::grows)) return false;
  const std::vector<std::int32_t> own = symbolic::symbols_in(size_of(axis));
  return std::ranges::find_first_of(own, symbolic::symbols_in(mask.keys)) != own.end();
}

}  // namespace

std::uint64_t inputs_in(const TermPtr& value) {
  const auto bit = [](std::uint32_t slot) {
    return std::uint64_t{1} << std::min(slot, kElsewhere);
  };
  if (value->positions == 0) return 0;
  if (value->op == TermOp::kPosition) return bit(kElsewhere);
  if (value->op == TermOp::kLoad)
    return bit(std::ranges::all_of(value->args, is_own_position) ? value->slot : kElsewhere);
  // What a fold gives is the same all along its axis.
  if (value->op >= TermOp::kSum) return inputs_in(value->args[0]);
  std::uint64_t inputs = 0;
  for (const TermPtr& arg : value->args) inputs |= inputs_in(arg);
  return inputs;
}

std::uint64_t fills_read(const State& x) {
  const auto is_like_valid = [&](const Bounds& tail) {
    const Bounds& valid = x.bounds[0];
    return tail.lo <= valid.lo && tail.hi >= valid.hi && tail.top() >= valid.top();
  };
  if (x.lost || std::ranges::all_of(x.bounds, is_like_valid)) return 0;
  return x.term ? inputs_in(x.term) : x.fills_read;
}

void mixes_along(Context& pad, const State& x, const Axis& axis, Runs::Spared left) {
  for (const Runs::SparingMask& mask : pad.runs.sparing_masks) {
    if (may_hold_rows_of(mask, x, axis)) pad.runs.spared = std::max(pad.runs.spared, left);
  }
}

void skips_along(Context& pad, const State& x, const Axis& axis,
                 const std::optional<program::Guard>& is_masked) {
  for (const Runs::SparingMask& mask : pad.runs.sparing_masks) {
    if (!may_hold_rows_of(mask, x, axis)) continue;
    if (is_masked && is_masked->steps == mask.is_masked.steps &&
        is_masked->code == mask.is_masked.code) {
      continue;
    }
    const std::uint64_t fills = fills_read(x);
    if ((fills & ~mask.inputs) != 0 || fills >> kElsewhere != 0)
      pad.runs.spared = Runs::Spared::kNone;
  }
}

}  // namespace shapewright::padding
