#include "ops/padding/guards.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "ops/padding/contents.h"
#include "ops/padding/masked_rows.h"
#include "symbolic/scope.h"

namespace shapewright::padding {
namespace {

using program::Guard;

// An ordinary request is a little above the least sizes, and has one of these throughout each
// input, but never the fill.
constexpr std::int64_t kAboveLeast = 7;
constexpr std::array<double, 3> kOrdinaryValues{1, 0, 1000};
constexpr std::array<double, 3> kOrdinaryIndices{0, 1, 1000};
constexpr int kMostOrdinaryRequests = 243;
constexpr std::int64_t kStepsOfATrial = 2'000'000;

// A mask that is multiplied or added would outweigh any other at the value 1000.
bool is_computed_with(const Guard& guard, std::size_t input) {
  std::vector<bool> is_input;
  for (const program::GuardStep& step : guard.steps) {
    const bool reads =
        std::ranges::any_of(step.args, [&](std::uint32_t arg) { return is_input[arg]; });
    if (reads && step.op >= TermOp::kAdd && step.op <= TermOp::kDiv) return true;
    is_input.push_back(step.op == TermOp::kStore
                           ? reads && step.slot != static_cast<std::uint32_t>(DType::kBool)
                           : step.op == TermOp::kLoad && step.slot == input);
  }
  return false;
}

// Only the verdict rests on this: a Session runs the guard on the real request.
bool find_example(Context& pad, Guard& guard) {
  const symbolic::Scope& scope = pad.op.host().ledger().scope();
  std::vector<std::int64_t> sizes;
  for (const program::Instruction& step : guard.code) {
    if (step.op != program::Opcode::kSymbol) continue;
    const auto symbol = static_cast<std::size_t>(step.immediate);
    const symbolic::Interval range = pad.runs.facts().range_of(scope.symbols()[symbol].expr);
    sizes.resize(std::max(sizes.size(), symbol + 1));
    sizes[symbol] = std::min(range.lo, range.hi - kAboveLeast) + kAboveLeast;
  }
  const std::vector<std::int64_t> registers = guard.registers_at(sizes);
  const auto load = [&](std::size_t input, std::span<const std::int64_t>) {
    return guard.example.at(static_cast<std::uint32_t>(input));
  };
  const auto& values = guard.kind == Guard::Kind::kIndex ? kOrdinaryIndices : kOrdinaryValues;
  program::GuardChecker checker;
  for (int request = 0; request < kMostOrdinaryRequests; ++request) {
    auto digits = static_cast<std::size_t>(request);
    bool is_odd = false;
    for (const std::size_t input : guard.inputs()) {
      const double value = values.at(digits % values.size());
      digits /= values.size();
      guard.example[static_cast<std::uint32_t>(input)] = value;
      const std::optional<double> fill = pad.runs.fills.at(input);
      is_odd =
          is_odd || fill == value ||
          (fill && value > 1 && guard.kind == Guard::Kind::kRow && is_computed_with(guard, input));
    }
    if (digits > 0) break;
    if (!is_odd && checker.holds(guard, registers, load, kStepsOfATrial).value_or(true))
      return true;
  }
  return false;
}

std::optional<Guard> guard_of(Context& pad, const TermPtr& test, Expr along) {
  const TermPtr simple = term::replaced(test, [&](const Term& part) -> std::optional<TermPtr> {
    if (part.op != TermOp::kSize) return std::nullopt;
    return term::size(pad.runs.facts().simplify(part.size));
  });
  if (!simple || !term::size(along)) return std::nullopt;
  Guard guard = term::compiled(simple, along);
  if (!prepare(guard)) return std::nullopt;
  return guard;
}

bool add_guard(Context& pad, Guard::Kind kind, std::string text, Expr along, const TermPtr& test,
               std::span<const TermPtr> stricter = {}) {
  std::optional<Guard> guard = guard_of(pad, test, along);
  if (!guard) return false;
  guard->kind = kind;
  // The layers of a model share their mask.
  for (const Runs::Guarded& known : pad.runs.guards) {
    if (known.guard.steps == guard->steps && known.guard.code == guard->code &&
        known.guard.along == guard->along && known.guard.kind == kind) {
      return true;
    }
  }
  if (kind != Guard::Kind::kTie && !find_example(pad, *guard)) return false;
  guard->node = pad.op.label();
  guard->text = std::move(text);
  Runs::Guarded guarded{*std::move(guard)};
  for (const TermPtr& each : stricter) {
    std::optional<Guard> other = guard_of(pad, each, along);
    if (!other) return false;
    guarded.stricter.push_back(*std::move(other));
  }
  pad.runs.guards.push_back(std::move(guarded));
  return true;
}

bool guard_lengths(Context& pad, Guard::Kind kind, const State& lengths, Expr size) {
  const TermPtr fits = term::negated(term::less(term::size(size), value_of(lengths)));
  return add_guard(pad, kind,
                   fmt::format("the lengths that {} reads are at most {}", quote(pad.op.label()),
                               to_string(size)),
                   size, term::everywhere(lengths.shape(), fits));
}

// The largest parts of the scores that the request gives for each key, whatever the query.
void find_key_masks(const TermPtr& part, std::size_t key, std::size_t query,
                    std::vector<TermPtr>& found) {
  if (!part->has_loads || !part->reads(key) || std::ranges::count(found, part) > 0) return;
  if (!part->reads(query)) return found.push_back(part);
  for (const TermPtr& arg : part->args) find_key_masks(arg, key, query, found);
}

// Whether the request treats a key as the padding is treated; null if it has no say by key.
TermPtr is_masked_key(Context& pad, const TermPtr& scores, std::size_t key, std::size_t query,
                      Expr size) {
  std::vector<TermPtr> masks;
  find_key_masks(scores, key, query, masks);
  TermPtr is_masked = masks.empty() ? nullptr : term::number(1);
  for (const TermPtr& mask : masks) {
    const TermPtr filled = term::replaced(mask, [&](const Term& part) -> std::optional<TermPtr> {
      if (part.op != TermOp::kLoad || !part.reads(key)) return std::nullopt;
      const std::optional<double> fill = pad.runs.fills.at(part.slot);
      if (!fill) return nullptr;
      // Whatever else is made of this element is then as in the padding, too.
      const TermPtr is_fill =
          term::make(TermOp::kEqual, {std::make_shared<const Term>(part), term::number(*fill)});
      is_masked = term::both(is_masked, is_fill);
      return term::number(*fill);
    });
    is_masked = term::both(
        is_masked, term::make(TermOp::kEqual, {mask, term::at(filled, key, term::size(size))}));
  }
  return is_masked;
}

// In self-attention the queries are the last of the keys.
std::optional<std::size_t> query_axis(Context& pad, const State& x, const Term& scores,
                                      std::size_t key) {
  const Shape shape = x.shape();
  for (std::size_t k = shape.size(); k-- > 0;) {
    if (k != key && scores.reads(k) && !is_plain(x.axes[k]) &&
        pad.runs.is_same(pad.op.simplify(shape[key] - shape[k]))) {
      return k;
    }
  }
  return std::nullopt;
}

}  // namespace

bool guard_tie(Context& pad, Expr a, Expr b) {
  return add_guard(pad, Guard::Kind::kTie, to_string(eq(a, b)), a, term::size(eq(a, b).value()));
}

bool guard_index(Context& pad, const TermPtr& index, const Shape& shape, Expr size) {
  const TermPtr is_inside =
      term::both(term::less(term::number(-1), index), term::less(index, term::size(size)));
  return add_guard(pad, Guard::Kind::kIndex,
                   fmt::format("the positions that {} reads are at least 0 and below {}",
                               quote(pad.op.label()), to_string(size)),
                   size, term::everywhere(shape, is_inside));
}

bool guard_lengths(Context& pad, const State& lengths, Expr size) {
  return guard_lengths(pad, Guard::Kind::kLength, lengths, size);
}

void require_lengths(Context& pad, std::size_t input, const Axis& axis) {
  const Factor& steps = only_factor(axis);
  if (!steps.grows || !pad.op.input(input).from_data) return;
  if (!guard_lengths(pad, Guard::Kind::kIndex, pad.input(input), steps.size))
    leak("takes lengths that the graph computes, and that may reach into the padding");
}

bool guard_rows(Context& pad, const State& x, const TermPtr& scores,
                const std::vector<bool>& is_reduced, double closed, bool is_by_key) {
  if (!scores) return false;
  const Shape shape = x.shape();
  TermPtr is_open = term::negated(term::less(
      term::make(TermOp::kSub, {scores, term::number(closed)}), term::number(kDeepEnough)));
  Expr along = 0;
  std::size_t key = 0;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (!is_reduced[k]) continue;
    is_open = term::somewhere(key = k, shape[k], is_open);
    along = along + shape[k];
  }
  const auto add = [&](std::string_view but, std::vector<TermPtr> tests) {
    for (TermPtr& test : tests) test = term::everywhere(shape, test);
    return add_guard(pad, Guard::Kind::kRow,
                     fmt::format("each row of scores at {} keeps a position that is not masked{}",
                                 quote(pad.op.label()), but),
                     along, tests[0], std::span(tests).subspan(1));
  };
  const std::optional<std::size_t> query = is_by_key && std::ranges::count(is_reduced, true) == 1
                                               ? query_axis(pad, x, *scores, key)
                                               : std::nullopt;
  const TermPtr is_masked = query ? is_masked_key(pad, scores, key, *query, shape[key]) : nullptr;
  std::optional<Guard> mask = guard_of(pad, term::everywhere(shape, is_masked), shape[key]);
  if (!mask) return add("", {is_open});
  const auto masked_at = [&](std::size_t axis, Expr offset) {
    return term::at(is_masked, key,
                    term::make(TermOp::kAdd, {term::position(axis), term::size(offset)}));
  };
  const TermPtr is_spared =
      term::both(masked_at(*query, pad.op.simplify(shape[key] - shape[*query])),
                 term::somewhere(key, shape[key], term::negated(is_masked)));
  const TermPtr come_last = term::negated(term::somewhere(
      key, shape[key] - 1, term::both(is_masked, term::negated(masked_at(key, 1)))));
  const auto is_same = [&](const Runs::SparingMask& known) {
    return known.is_masked.steps == mask->steps && known.is_masked.code == mask->code;
  };
  if (std::ranges::none_of(pad.runs.sparing_masks, is_same))
    pad.runs.sparing_masks.push_back({shape[key], inputs_in(is_masked), *std::move(mask)});
  return add(kUnlessMasked, {term::one_of(is_spared, is_open),
                             term::one_of(term::both(is_spared, come_last), is_open), is_open});
}

void masks_along(Context& pad, const State& x, const TermPtr& scores, std::size_t key,
                 bool is_by_key) {
  if (pad.runs.sparing_masks.empty()) return;
  const Axis& axis = x.axes[key];
  if (!is_by_key || !scores) {
    // A causal mask hides the rows that come last.
    return mixes_along(pad, x, axis,
                       scores && !scores->has_loads ? Runs::Spared::kLast : Runs::Spared::kNone);
  }
  const Shape shape = x.shape();
  const std::size_t query = query_axis(pad, x, *scores, key).value_or(Term::kMostAxes);
  const TermPtr is_masked = is_masked_key(pad, scores, key, query, shape[key]);
  skips_along(pad, x, axis, guard_of(pad, term::everywhere(shape, is_masked), shape[key]));
}

}  // namespace shapewright::padding
