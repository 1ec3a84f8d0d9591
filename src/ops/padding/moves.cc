#include "ops/padding/moves.h"

#include <algorithm>
#include <utility>

#include "ops/padding/contents.h"
#include "symbolic/algebra.h"

namespace shapewright::padding {
namespace {

// Folds each plain factor into the one before it.
Axis merged(const Axis& factors) {
  Axis axis;
  for (const Factor& factor : factors) {
    if (factor.is_plain() && factor.size == 1) continue;
    if (axis.empty() || !factor.is_plain()) {
      axis.push_back(factor);
      continue;
    }
    Factor& outer = axis.back();
    outer.size = outer.size * factor.size;
    outer.exact = outer.exact * factor.size;
    outer.is_flat = outer.is_flat && factor.is_flat;
  }
  return axis;
}

std::optional<Expr> quotient(Context& pad, Expr a, Expr b) {
  a = pad.op.simplify(a);
  b = pad.op.simplify(b);
  if (b == 0) return std::nullopt;
  if (const std::optional<Expr> exact = symbolic::divide_exactly(a, b)) return exact;
  if (!pad.op.proves(ge(b, 1) && eq(mod(a, b), 0))) return std::nullopt;
  return pad.op.simplify(floor_div(a, b));
}

// Takes from the end of `factors` those that make up the last dim of `shape`.
Axis take_axis(Context& pad, Axis& factors, const Shape& shape) {
  const Expr outer_count = element_count(slice_of(shape, 0, shape.size() - 1));
  if (outer_count == 1) return std::exchange(factors, {});
  Axis axis;
  for (Expr left = shape.back(); left != 1;) {
    if (factors.empty()) give_up("has sizes that are not followed");
    Factor& last = factors.back();
    const bool is_all = pad.equal(left, last.size);
    std::optional<Expr> rest;
    if (!is_all && pad.runs.is_same(left))
      rest = factors.size() == 1 ? outer_count : quotient(pad, last.size, left);
    if (rest) {
      last.exact = last.is_full() ? *rest : floor_div(last.exact, max(left, 1));
      last.size = *rest;
      axis.insert(axis.begin(), {left, left, false, last.is_flat});
      break;
    }
    const std::optional<Expr> more = is_all ? 1 : quotient(pad, left, last.size);
    if (!more) {
      displace("cuts a padded axis into rows that start elsewhere than without padding",
               left + last.size);
    }
    left = *more;
    axis.insert(axis.begin(), last);
    factors.pop_back();
  }
  return axis;
}

// Why none of a part is in its place, when only the layout is followed.
CausePtr out_of_place(Context& pad, const State& part, std::size_t axis) {
  if (!pad.runs.follows_layout) return nullptr;
  const CausePtr& cause = part.axes[axis].size() > 1 ? part.axes[axis][1].merge : part.stray;
  return cause ? std::make_shared<const Cause>(Cause::Kind::kMoved, cause->node, cause->reason)
               : nullptr;
}

TermPtr concatenated_term(Context& pad, std::span<const State* const> parts, std::size_t axis) {
  if (std::ranges::none_of(parts, [](const State* part) { return part->term != nullptr; }))
    return nullptr;
  const TermPtr position = term::position(axis);
  TermPtr joined;
  Expr offset = 0;
  for (const State* const& part : parts) {
    const TermPtr start = term::size(offset);
    const TermPtr own = term::at(level_of(*part, pad.op.output(0).dtype), axis,
                                 term::make(TermOp::kSub, {position, start}));
    joined = &part == parts.data() ? own : term::choice(term::less(position, start), joined, own);
    if (!joined || joined->weight > kHeaviestTerm) return nullptr;
    offset = offset + size_of(part->axes[axis]);
  }
  return joined;
}

}  // namespace

State reshaped(Context& pad, const State& x, const Shape& shape) {
  if (x.is_uniform()) return flat(pad.runs, shape, x.everywhere());
  Axis factors;
  for (const Axis& axis : x.axes) factors.insert(factors.end(), axis.begin(), axis.end());
  factors = merged(factors);
  // The growing factors keep their order, and so the bounds keep theirs.
  State y{.axes = std::vector<Axis>(shape.size()), .bounds = x.bounds};
  for (std::size_t k = shape.size(); k-- > 0;) {
    if (!pad.runs.is_followed(shape[k])) give_up("has sizes that the padded values may change");
    Axis& axis = y.axes[k] = merged(take_axis(pad, factors, slice_of(shape, 0, k + 1)));
    if (axis.empty()) axis = {{1, 1}};
    if (axis.size() == 1) {
      if (axis[0].is_full()) axis[0].exact = shape[k];
      axis[0].size = shape[k];
    }
    axis[0].merge.reset();
    for (Factor& inner : std::span(axis).subspan(1)) {
      if (!inner.merge) inner.merge = pad.here("merges a padded axis into the one before it");
    }
  }
  if (!is_plain(factors)) {
    require_full(factors);
    give_up("has sizes that are not followed");
  }
  y.term =
      term::reshaped(x.term, x.shape(), shape, [&](Expr a, Expr b) { return pad.equal(a, b); });
  return y;
}

State permuted(const State& x, std::span<const std::size_t> order) {
  std::vector<Axis> axes;
  std::vector<TermPtr> positions(x.axes.size());
  for (const std::size_t from : order) {
    positions.at(from) = term::position(axes.size());
    axes.push_back(x.axes.at(from));
  }
  Zones zones(x.axes.size());
  State y = tabulate(std::move(axes), [&](const Zones& moved) {
    for (std::size_t k = 0; k < order.size(); ++k) zones[order[k]] = moved[k];
    return x.at(zones);
  });
  y.term = term::at(x.term, positions);
  return y;
}

State concatenated(Context& pad, std::span<const State* const> parts, std::size_t axis,
                   const Shape& shape) {
  std::vector<Operand> operands;
  for (const State* part : parts)
    operands.emplace_back(kept(*part, shape.size())).roles.at(axis) = kOwn;
  Shape others = shape;
  others[axis] = 1;
  std::vector<Axis> axes = align(pad, others, operands, Fresh::kComputed);

  Factor joined = pad.runs.factor(shape[axis]);
  Expr offset = 0;
  bool has_shifted = false;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (const CausePtr cause = out_of_place(pad, *parts[i], axis); cause && joined.grows) {
      pad.runs.limit(joined, offset, cause);
      pad.has_placed_strays = has_shifted = true;
      break;
    }
    const Factor& part = only_factor(parts[i]->axes[axis]);
    if (!part.is_full()) pad.runs.limit(joined, offset + part.exact, part.cause);
    offset = offset + part.size;
    if (!part.grows || i + 1 == parts.size()) continue;
    constexpr std::string_view kShift = "appends to a padded axis, which moves what follows";
    if (!pad.runs.follows_layout && !pad.op.simplify(shape[axis] - offset).is_constant())
      leak(std::string(kShift));
    pad.runs.limit(joined, offset, pad.here(kShift, Cause::Kind::kMoved));
    has_shifted = true;
    break;
  }
  axes[axis] = {joined};
  State y = tabulate(std::move(axes), [&](const Zones& zones) {
    std::optional<Bounds> bounds;
    for (const Operand& operand : operands) {
      Zones read = operand.zones_for(zones);
      if (!has_shifted) read[axis] = zones[axis].is_valid() ? kValid : kTail;
      if (const std::optional<Bounds> part = operand.state->find(read))
        bounds = join(bounds.value_or(*part), *part);
    }
    return bounds.value_or(Bounds::anything());
  });
  y.term = concatenated_term(pad, parts, axis);
  return y;
}

State either(Context& pad, const State& a, const State& b) {
  if (a.lost || b.lost) return a.lost ? a : b;
  if (!a.has_axes || !b.has_axes || a.axes.size() != b.axes.size()) {
    if (!a.is_identical() || !b.is_identical()) give_up("joins padded tensors of different ranks");
    return {.has_axes = false, .bounds = {join(a.everywhere(), b.everywhere())}};
  }
  State result{
      .axes = a.axes, .differs = a.differs || b.differs, .stray = a.stray ? a.stray : b.stray};
  for (std::size_t k = 0; k < a.axes.size(); ++k) {
    const auto is_alike = [&](const Factor& x, const Factor& y) {
      return (x.is_plain() && y.is_plain() && a.axes[k].size() == 1) ||
             (x.grows == y.grows && pad.equal(x.size, y.size));
    };
    if (!std::ranges::equal(a.axes[k], b.axes[k], is_alike))
      give_up("joins tensors that are padded differently");
    for (std::size_t j = 0; j < a.axes[k].size(); ++j) {
      Factor& factor = result.axes[k][j];
      const Factor& other = b.axes[k][j];
      factor.is_flat = factor.is_flat && other.is_flat;
      if (!other.is_full()) pad.runs.limit(factor, other.exact, other.cause);
    }
  }
  for (std::size_t region = 0; region < a.bounds.size(); ++region)
    result.bounds.push_back(join(a.bounds[region], b.bounds.at(region)));
  return result;
}

State fitted(Context& pad, State x, const Shape& shape) {
  if (x.lost) return x;
  if (!x.has_axes) x = identical(Value::tensor(DType::kFloat64, shape), x.everywhere());
  if (x.axes.size() != shape.size()) give_up("has ranks that are not followed");
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (!is_plain(x.axes[k])) continue;
    // The runs agree on it, however little inference knows.
    if (!pad.runs.is_followed(shape[k])) {
      const symbolic::Atom* name = symbolic::as_atom(shape[k], symbolic::Opcode::kSymbol);
      if (name == nullptr) give_up("has sizes that are not followed");
      pad.runs.trust(name->summary.first_symbol);
    }
    x.axes[k] = {{shape[k], shape[k]}};
  }
  return x;
}

}  // namespace shapewright::padding
