#include "ops/padding/reduce.h"

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "ops/padding/contents.h"
#include "ops/padding/guards.h"
#include "ops/padding/masked_rows.h"

namespace shapewright::padding {
namespace {

// Where the reduced axes are in `along`, and the others in `zones`, which has every axis.
Zones with(Zones zones, const std::vector<bool>& is_reduced, Zone along) {
  for (std::size_t k = 0; k < zones.size(); ++k) {
    if (is_reduced[k]) zones[k] = along;
  }
  return zones;
}

// What the padding adds to a row.
std::optional<Bounds> tail_of(const State& x, const Zones& row,
                              const std::vector<bool>& is_reduced) {
  std::optional<Bounds> tail;
  for (std::size_t k = 0; k < row.size(); ++k) {
    if (!is_reduced[k]) continue;
    Zones zones = with(row, is_reduced, kAnywhere);
    zones[k] = kTail;
    if (const std::optional<Bounds> part = x.find(zones)) tail = join(tail.value_or(*part), *part);
  }
  return tail;
}

bool is_masked(Context& pad, const Bounds& tail, const Bounds& valid) {
  return tail.is(-kInfinity) || is_sunk(pad, tail, valid.top());
}

bool is_harmless(Context& pad, const Bounds& tail, const Bounds& valid, Reduction what) {
  if (tail.may_be_nan) return false;
  switch (what) {
    case Reduction::kSum:
    case Reduction::kNorm:
    case Reduction::kLogSum:
      return tail.is(0);
    case Reduction::kProduct:
      return tail.is(1);
    case Reduction::kMax:
    case Reduction::kArgMax:
      return tail.hi <= valid.lo || is_masked(pad, tail, valid);
    case Reduction::kMin:
    case Reduction::kArgMin:
      return is_harmless(pad, -tail, -valid, Reduction::kMax);
    case Reduction::kLogSumExp:
      return is_masked(pad, tail, valid);
    case Reduction::kMean:
      break;
  }
  return false;
}

std::string_view complaint(Reduction what) {
  switch (what) {
    case Reduction::kProduct:
      return "multiplies along a padded axis, whose padding is not 1 there";
    case Reduction::kMax:
    case Reduction::kArgMax:
    case Reduction::kMin:
    case Reduction::kArgMin:
      return "takes an extreme along a padded axis, and the padding may win";
    case Reduction::kLogSumExp:
      return "normalises along a padded axis, and no mask hides the padding";
    case Reduction::kMean:
      return "averages along a padded axis, and counts the padding";
    default:
      return "sums along a padded axis, whose padding is not 0 there";
  }
}

// A finite mask hides the padding only beside a position that it does not mask.
void require_open_rows(Context& pad, const State& x, const std::vector<bool>& is_reduced,
                       Reduction what, Bounds tail, double floor) {
  const bool is_least = what == Reduction::kMin || what == Reduction::kArgMin;
  const auto signed_as_scores = [&](const Bounds& bounds) { return is_least ? -bounds : bounds; };
  tail = signed_as_scores(tail);
  TermPtr scores = level_of(x, DType::kFloat32);
  if (is_least) scores = term::make(TermOp::kSub, {term::number(0), scores});
  const auto holds_mask = [&](const Constant* weights) { return pad.runs.holds_mask(*weights); };
  const bool is_outdone =
      what != Reduction::kLogSumExp && tail.hi <= signed_as_scores(x.bounds[0]).lo;
  // The padded rows too: a causal mask hides nothing from those.
  const Bounds in_any_row =
      signed_as_scores(*tail_of(x, Zones(x.axes.size(), kAnywhere), is_reduced));
  const bool is_by_key = in_any_row.hi == -kInfinity || in_any_row.top() <= -kDeepEnough;
  for (std::size_t k = 0; k < is_reduced.size(); ++k) {
    if (is_reduced[k] && is_outdone) skips_along(pad, x, x.axes[k]);
    if (is_reduced[k] && !is_outdone) masks_along(pad, x, scores, k, is_by_key);
  }
  const double closed = std::max(tail.top(), floor);
  if (closed == -kInfinity || is_outdone) return;
  if (std::ranges::any_of(pad.unread, holds_mask) ||
      !guard_rows(pad, x, scores, is_reduced, closed, is_by_key)) {
    doubt_values(
        "has a mask that may close a whole row, whose weight would then reach the padding");
  }
}

void require_harmless(Context& pad, const State& x, const std::vector<bool>& is_reduced,
                      Reduction what, double floor = -kInfinity) {
  const Zones valid(x.axes.size(), kValid);
  const std::optional<Bounds> tail = tail_of(x, valid, is_reduced);
  if (tail && !is_harmless(pad, *tail, x.at(valid), what)) {
    if (tail->may_be_nan && what != Reduction::kMean)
      doubt_values(
          "reads padding that may have become NaN or infinite, which no mask or 0 cancels");
    leak(std::string(complaint(what)));
  }
  for (std::size_t k = 0; k < x.axes.size(); ++k) {
    if (is_reduced[k]) require_full(x.axes[k]);
  }
  if (!tail) return;
  if (what >= Reduction::kMax) require_open_rows(pad, x, is_reduced, what, *tail, floor);
  for (std::size_t k = 0; what < Reduction::kMax && k < x.axes.size(); ++k) {
    if (is_reduced[k]) skips_along(pad, x, x.axes[k]);
  }
  pad.assume(kStaysFinite);
}

// Whether every score of a row may be -inf. Among the valid rows that would give NaN in the true
// run too, and a mask that comes from the data alone treats the other rows like those.
bool may_be_closed(const Bounds& valid, bool is_valid_row) {
  return !is_valid_row && valid.lo == -kInfinity && (valid.hi == -kInfinity || valid.by_position);
}

Bounds reduced(const Bounds& row, const Bounds& valid, bool is_valid_row, Reduction what) {
  switch (what) {
    case Reduction::kSum:
      return sum_of(row);
    case Reduction::kNorm:
      return sum_of(abs(row));
    case Reduction::kMax: {
      Bounds highest = max(row, valid);
      if (valid.hi > -kInfinity && !may_be_closed(valid, is_valid_row))
        highest.lo = std::max(highest.lo, -kLarge);
      return highest;
    }
    case Reduction::kMin:
      return min(row, valid);
    case Reduction::kArgMax:
    case Reduction::kArgMin:
      return {0, kLarge};
    case Reduction::kMean:
      return sum_of(row);
    case Reduction::kLogSum:
      return row.lo > 0 ? mixed(row) : Bounds::anything();
    case Reduction::kProduct:
    case Reduction::kLogSumExp:
      break;
  }
  return mixed(row);
}

}  // namespace

bool is_sunk(Context& pad, const Bounds& scores, double against) {
  const double depth = std::min(against, 0.0) - scores.top();
  if (scores.may_be_nan || scores.hi == kInfinity || !(depth >= kDeepEnough)) return false;
  pad.assume(fmt::format("scores are small beside the {:.6g} that masks them", scores.top()));
  return true;
}

State reduce(Context& pad, const State& x, const std::vector<bool>& is_reduced, Reduction what) {
  require_harmless(pad, x, is_reduced, what);
  std::vector<Axis> axes;
  for (std::size_t k = 0; k < x.axes.size(); ++k) {
    if (!is_reduced[k]) axes.push_back(x.axes[k]);
  }
  return tabulate(std::move(axes), [&](const Zones& kept) {
    Zones zones;
    auto next = kept.begin();
    for (const bool is_gone : is_reduced) zones.push_back(is_gone ? kAnywhere : *next++);
    return reduced(x.at(zones), x.at(with(zones, is_reduced, kValid)), are_valid(kept), what);
  });
}

TermPtr reduced_term(const State& x, const std::vector<bool>& is_reduced, Reduction what) {
  const bool is_position = what == Reduction::kArgMax || what == Reduction::kArgMin;
  if (!is_position && what != Reduction::kSum && what != Reduction::kMax && what != Reduction::kMin)
    return nullptr;
  const TermOp op = what == Reduction::kSum   ? TermOp::kSum
                    : what == Reduction::kMax ? TermOp::kGreatest
                                              : TermOp::kLeast;
  TermPtr result = value_of(x);
  std::vector<TermPtr> positions;
  bool is_padded = false;
  for (std::size_t k = 0, kept = 0; k < x.axes.size(); ++k) {
    positions.push_back(is_reduced[k] ? nullptr : term::position(kept++));
    if (!is_reduced[k]) continue;
    const Expr size = size_of(x.axes[k]);
    if (is_position)
      return term::choice(term::between(0, 1), term::number(0), term::size(size - 1));
    result = term::fold(op, k, term::size(size), result);
    is_padded = is_padded || !is_plain(x.axes[k]);
  }
  // What is reduced along another axis is no length.
  return is_padded && is_known(x) ? term::at(result, positions) : nullptr;
}

State with_unit_axes(State x, const std::vector<bool>& is_reduced, std::size_t rank) {
  const Shape before = x.shape();
  for (std::size_t k = 0; rank == is_reduced.size() && k < rank; ++k) {
    if (is_reduced[k]) x.axes.insert(x.axes.begin() + static_cast<std::ptrdiff_t>(k), Axis{{1, 1}});
  }
  x.term = term::reshaped(x.term, before, x.shape(), std::equal_to());
  return x;
}

State contract(Context& pad, const Shape& shape, const Shape& inner,
               std::vector<Operand> operands) {
  std::uint64_t fills = 0;
  bool has_weights_of_0 = false;
  for (const Operand& operand : operands) {
    std::vector<bool> is_inner;
    for (const int role : operand.roles) is_inner.push_back(role >= std::ssize(shape));
    const auto tail = tail_of(*operand.state, Zones(is_inner.size(), kValid), is_inner);
    fills |= fills_read(*operand.state);
    // As a softmax gives them, which has answered for the spared rows.
    has_weights_of_0 = has_weights_of_0 || (tail && tail->is(0) && fills_read(*operand.state) == 0);
  }
  pad.unread.clear();
  State terms =
      combine(pad, concat(shape, inner), std::move(operands), [](std::span<const Bounds> factors) {
        Bounds product = Bounds::of(1);
        for (const Bounds& factor : factors) product = product * factor;
        return product;
      });
  terms.fills_read = has_weights_of_0 ? 0 : fills;
  std::vector<bool> is_reduced(terms.axes.size(), true);
  std::fill_n(is_reduced.begin(), shape.size(), false);
  return reduce(pad, terms, is_reduced, Reduction::kSum);
}

State multiply(Context& pad, const Shape& shape, const State& a, const State& b) {
  const auto inner = static_cast<int>(shape.size());
  const bool has_rows = a.axes.size() > 1;
  const bool has_columns = b.axes.size() > 1;
  const int stacked = inner - (has_rows ? 1 : 0) - (has_columns ? 1 : 0);
  Operand left = kept(a, static_cast<std::size_t>(stacked) + 2);
  Operand right = kept(b, static_cast<std::size_t>(stacked) + 2);
  left.roles.at(a.axes.size() - 1) = inner;
  right.roles.at(b.axes.size() - 1) = has_columns ? inner - 1 : inner;
  if (has_columns) right.roles[b.axes.size() - 2] = inner;
  return contract(pad, shape, {a.shape().back()}, {left, right});
}

State softmax(Context& pad, const State& x, const std::vector<bool>& is_reduced, double floor) {
  require_harmless(pad, x, is_reduced, Reduction::kLogSumExp, floor);
  pad.fills_read = 0;
  pad.unread.clear();
  return tabulate(x.axes, [&](const Zones& zones) {
    const Zones valid_part = with(zones, is_reduced, kValid);
    const Bounds row = x.at(with(zones, is_reduced, kAnywhere));
    const Bounds valid = x.at(valid_part);
    bool is_tail = false;
    for (std::size_t k = 0; k < zones.size(); ++k)
      is_tail = is_tail || (is_reduced[k] && !zones[k].is_valid());
    // No guard keeps a padded row open.
    const bool is_hidden =
        are_valid(valid_part) ? is_masked(pad, x.at(zones), valid) : x.at(zones).is(-kInfinity);
    Bounds result{0, is_tail && is_hidden ? 0.0 : 1.0};
    result.may_be_nan =
        row.may_be_nan || row.hi == kInfinity || may_be_closed(valid, are_valid(valid_part));
    return result;
  });
}

}  // namespace shapewright::padding
