#include "ops/padding/pick.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "ops/index_pattern.h"
#include "ops/padding/contents.h"
#include "ops/padding/guards.h"
#include "ops/padding/masked_rows.h"
#include "ops/padding/positions.h"
#include "symbolic/algebra.h"

namespace shapewright::padding {
namespace {

constexpr std::string_view kFromTheEnd = "counts positions from the end of a padded axis";

[[noreturn]] void stray(std::string_view reason, const Axis& axis) {
  displace(reason, size_of(axis), Cause::Kind::kStray);
}

void require_in_place(const Axis& axis) {
  try {
    only_factor(axis);
    require_full(axis);
  } catch (const Stop& stop) {
    if (axis.size() > 1 || axis[0].cause->moves()) stray(stop.cause->reason, axis);
    throw;
  }
}

// A position in a merged axis, as one in each factor. Exporters index a flattened mask with
// `row * length + column`, which differs between the runs although `row` and `column` do not.
std::vector<Ramp> by_factor(Context& pad, Ramp ramp, const Axis& axis) {
  std::vector<Ramp> ramps(axis.size());
  for (std::size_t j = axis.size(); j-- > 1;) {
    ramps[j] = ramp;
    const auto carry = [&](Expr& inner, Expr& outer) {
      const std::optional<Expr> rows =
          symbolic::divide_exactly(pad.op.simplify(inner), pad.op.simplify(axis[j].size));
      outer = rows.value_or(0);
      if (rows) inner = 0;
    };
    carry(ramps[j].base, ramp.base);
    for (std::size_t k = 0; k < ramp.steps.size(); ++k) carry(ramps[j].steps[k], ramp.steps[k]);
  }
  ramps[0] = std::move(ramp);
  return ramps;
}

class Picker {
 public:
  Picker(Context& pad, std::vector<Axis> axes)
      : pad_(pad), runs_(pad.runs), axes_(std::move(axes)) {}

  std::vector<Axis> take_axes() { return axes_; }

  // Limits the output to the positions that read what the true run reads.
  void follow(const Ramp& ramp, const Factor& factor, bool is_inner) {
    std::vector<std::size_t> moving;
    for (std::size_t k = 0; k < axes_.size(); ++k) {
      if (ramp.steps[k] == 0) continue;
      only_factor(axes_[k]);
      axes_[k][0].is_flat = false;
      moving.push_back(k);
    }
    if (!runs_.is_same(ramp)) {
      stray(factor.grows ? kFromTheEnd : "reads positions that depend on the padded size",
            {factor});
    }
    if (factor.is_plain()) return;
    const std::optional<Extremes> read =
        extremes_in(runs_, ramp, axes_, Zones(axes_.size(), kValid));
    if (!read || !proves(ge(read->min, 0))) stray(kFromTheEnd, {factor});
    if (is_inner && !proves(lt(read->max, factor.size))) require_in_place({factor, factor});
    // The true run reads nothing beyond the size.
    if (factor.is_full() || proves(lt(read->max, factor.exact))) return;
    if (moving.size() != 1 || !proves(ge(ramp.steps[moving[0]], 1))) require_in_place({factor});
    runs_.limit(axes_[moving[0]][0], ceil_div(factor.exact - ramp.base, ramp.steps[moving[0]]),
                factor.cause);
  }

  Zone zone_read(const std::vector<Ramp>& ramps, const Axis& axis, const Zones& zones) {
    Zone zone;
    unsigned bit = 1;
    for (std::size_t j = 0; j < axis.size(); ++j) {
      if (!axis[j].grows && j == 0) continue;
      bool is_valid = true;
      for (std::size_t k = 0; k < zones.size(); ++k)
        is_valid = is_valid && (ramps[j].steps[k] == 0 || zones[k].is_valid());
      const std::optional<Extremes> read = extremes_in(runs_, ramps[j], axes_, zones);
      const bool is_inside = read && proves(ge(read->min, 0)) &&
                             (j == 0 || proves(lt(read->max, runs_.padded(axis[j].size))));
      if (!is_valid && !is_inside) return kAnywhere;
      if (!axis[j].grows) continue;
      if (is_valid || proves(lt(read->max, axis[j].size))) {
        zone.fixed |= bit;
      } else if (proves(ge(read->min, axis[j].size))) {
        zone.fixed |= bit;
        zone.in_tail |= bit;
      }
      bit <<= 1U;
    }
    return zone;
  }

 private:
  // The node's facts may speak of a branch or a loop's trip.
  bool proves(Condition condition) { return runs_.proves(condition) || pad_.op.proves(condition); }

  Context& pad_;
  Runs& runs_;
  std::vector<Axis> axes_;
};

void check_listed_index(Context& pad, const Index& index, const Axis& axis, const Shape& shape) {
  const State& positions = *index.operand->state;
  if (is_plain(axis)) {
    const std::optional<std::int64_t> size = axis[0].size.constant();
    for (const Bounds& fill : positions.bounds) {
      if (!size || !fill.is_point() || positions.is_identical()) continue;
      if (fill.lo < static_cast<double>(*size) && fill.lo >= static_cast<double>(-*size)) continue;
      pad.runs.failure =
          pad.here(fmt::format("fails on the padding, which is position {} of {}", fill.lo, *size),
                   Cause::Kind::kUnknown);
    }
    return;
  }
  // Positions that were chosen by values that differ, as by a TopK, are such values themselves.
  if (positions.differs) return;
  require_in_place(axis);
  if (!axis[0].grows) return;
  if (!index.from_data) {
    if (positions.bounds[0].lo < 0) stray(kFromTheEnd, axis);
  } else if (!guard_index(pad, index.term, shape, axis[0].size)) {
    stray("reads positions that the graph computes, and that may be negative or in the padding",
          axis);
  }
}

// A request that has a row spared leaves some position unmasked. If the masked come last, that is
// the first.
Runs::Spared spared_by(const Index& index) {
  if (!index.ramp || index.ramp->base != 0) return Runs::Spared::kNone;
  if (counting_axis(*index.ramp)) return Runs::Spared::kAll;
  const auto is_zero = [](Expr step) { return step == 0; };
  return std::ranges::all_of(index.ramp->steps, is_zero) ? Runs::Spared::kLast
                                                         : Runs::Spared::kNone;
}

TermPtr picked_term(Context& pad, const Shape& shape, const Operand& data,
                    std::span<const Index> indices) {
  const State& x = *data.state;
  if (!x.term) return nullptr;
  std::vector<TermPtr> positions;
  for (std::size_t a = 0; a < x.axes.size(); ++a)
    positions.push_back(as_read(pad, term::position(a), data, shape));
  const auto rises = [&](Expr e) { return pad.runs.proves(ge(e, 0)); };
  for (const Index& index : indices) {
    TermPtr& at = positions.at(index.axis) = index.ramp ? term::ramp(*index.ramp) : index.term;
    if (index.ramp && rises(index.ramp->base) && std::ranges::all_of(index.ramp->steps, rises))
      continue;
    const TermPtr size = term::size(size_of(x.axes[index.axis]));
    at = term::choice(term::less(at, term::number(0)), term::make(TermOp::kAdd, {at, size}), at);
  }
  return term::at(x.term, positions);
}

}  // namespace

Index index_in(Context& pad, std::size_t input, std::size_t axis, std::size_t first_axis,
               std::size_t output_rank) {
  Index index{.axis = axis, .from_data = pad.op.input(input).from_data};
  const IndexPattern* pattern = pattern_of(pad.op, input);
  const std::size_t rank = pad.op.shape(input).size();
  const auto is_followed = [&](Expr e) { return pad.runs.is_followed(e); };
  if (pattern != nullptr && pattern->ramp && is_followed(pattern->ramp->base) &&
      std::ranges::all_of(pattern->ramp->steps, is_followed) &&
      !(index.from_data &&
        (state_of(pad.op.input(input))->is_identical() || !term::ramp(*pattern->ramp)))) {
    index.ramp = Ramp{pattern->ramp->base, concat(Shape(first_axis, 0), pattern->ramp->steps)};
    index.ramp->steps.resize(output_rank, 0);
    pad.skip(input);
    return index;
  }
  const CausePtr& lost = state_of(pad.op.input(input))->lost;
  if (const Axis& read = pad.input(0).axes.at(axis);
      lost && lost->kind == Cause::Kind::kSize && !is_plain(read)) {
    stray(kFromTheEnd, read);
  }
  index.operand = kept(pad.input(input), first_axis + rank);
  index.term = as_read(pad, value_of(pad.input(input)), *index.operand, pad.shape(0));
  return index;
}

State pick(Context& pad, const Shape& shape, Operand data, std::vector<Index> indices) {
  const State& x = *data.state;
  if (x.is_uniform()) return flat(pad.runs, shape, x.everywhere());
  const TermPtr term = picked_term(pad, shape, data, indices);
  std::vector<Operand> operands{std::move(data)};
  for (const Index& index : indices) {
    if (index.operand) operands.push_back(*index.operand);
  }
  Picker picker(pad, align(pad, shape, operands, Fresh::kRepeated));
  std::vector<std::vector<Ramp>> ramps(indices.size());
  auto aligned = operands.begin();
  for (std::size_t i = 0; i < indices.size(); ++i) {
    Index& index = indices[i];
    const Axis& axis = x.axes.at(index.axis);
    if (index.operand) index.operand = *++aligned;
    if (axis.size() == 1 && axis[0].is_flat && axis[0].is_full()) continue;
    if (pad.op.input(0).from_data) mixes_along(pad, x, axis, spared_by(index));
    if (!index.ramp) {
      check_listed_index(pad, index, axis, shape);
      continue;
    }
    ramps[i] = by_factor(pad, *index.ramp, axis);
    for (std::size_t j = 0; j < axis.size(); ++j) picker.follow(ramps[i][j], axis[j], j > 0);
  }
  State y = tabulate(picker.take_axes(), [&](const Zones& zones) {
    Zones read = operands[0].zones_for(zones);
    for (std::size_t i = 0; i < indices.size(); ++i) {
      const Index& index = indices[i];
      if (!ramps[i].empty()) {
        read[index.axis] = picker.zone_read(ramps[i], x.axes[index.axis], zones);
      } else if (index.operand && index.operand->state->is_full() && are_valid(zones)) {
        read[index.axis] = kValid;
      }
    }
    return x.at(read);
  });
  y.term = term;
  return y;
}

State viewed(Context& pad, const View& view, const Shape& shape) {
  const State& x = pad.input(0);
  const Shape& whole = pad.op.shape(0);
  Operand data = kept(x, shape.size());
  std::vector<Index> indices;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    const View::Walk& walk = view.walks.at(k);
    if (view.origin[k] == 0 && walk.step == 1 && pad.equal(whole[k], shape[k])) continue;
    if (pad.runs.follows_layout && !is_plain(x.axes[k]) && !pad.runs.is_followed(shape[k]))
      stray("cuts a padded axis where the data says", x.axes[k]);
    data.roles[k] = kOwn;
    indices.push_back({k, Ramp{view.origin[k], Shape(shape.size(), 0)}});
    indices.back().ramp->steps[k] = walk.step;
  }
  std::optional<Split> split = x.split;
  std::optional<State> banded;
  if (const Constant* stored = pad.op.input(0).constant;
      stored != nullptr &&
      !std::ranges::all_of(shape, [&](Expr dim) { return pad.runs.is_same(dim); })) {
    split = find_triangle(*stored);
    if (!split) banded = with_bands(x, *stored);
  }
  if (banded) data.state = &*banded;
  if (banded || split) pad.unread.clear();
  State y = pick(pad, shape, std::move(data), std::move(indices));
  if (!split) return y;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    split->ramp.base = split->ramp.base + split->ramp.steps[k] * view.origin[k];
    split->ramp.steps[k] = split->ramp.steps[k] * view.walks[k].step;
  }
  return pad.runs.is_same(split->ramp) ? from_split(pad.runs, shape, *split) : y;
}

}  // namespace shapewright::padding
