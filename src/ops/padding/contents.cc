#include "ops/padding/contents.h"

#include <algorithm>
#include <cmath>

namespace shapewright::padding {
namespace {

using enum TermOp;
using term::make;

bool has_terms(Context& pad, std::size_t count = SIZE_MAX) {
  for (std::size_t i = 0; i < std::min(count, pad.op.input_count()); ++i) {
    if (pad.input(i).term) return true;
  }
  return false;
}

TermPtr broadcast(Context& pad, std::size_t i, bool may_be_rough) {
  const State& x = pad.input(i);
  const TermPtr own = may_be_rough ? level_of(x, pad.op.dtype(i)) : value_of(x);
  return as_read(pad, own, kept(x, pad.shape(0).size()), pad.shape(0));
}

// Scores stay small under such a factor, whereas a larger one makes a mask of them.
bool is_mild(const State& x) {
  const Bounds& factor = x.bounds[0];
  return factor.is_point() && std::abs(factor.lo) < kDeepEnough &&
         std::abs(factor.lo) * kDeepEnough > 1;
}

TermPtr applied(Binary what, const TermPtr& a, const TermPtr& b) {
  switch (what) {
    case Binary::kAdd:
      return make(kAdd, {a, b});
    case Binary::kSub:
      return make(kSub, {a, b});
    case Binary::kMul:
      return make(kMul, {a, b});
    case Binary::kDiv:
      return make(kDiv, {a, b});
    case Binary::kMod:
      return make(kSub, {a, make(kMul, {make(kFloor, {make(kDiv, {a, b})}), b})});
    case Binary::kMin:
    case Binary::kAnd:
      return make(kMin, {a, b});
    case Binary::kMax:
    case Binary::kOr:
      return make(kMax, {a, b});
    case Binary::kEqual:
      return make(kEqual, {a, b});
    case Binary::kXor:
      return term::negated(make(kEqual, {a, b}));
    case Binary::kLess:
      return term::less(a, b);
    case Binary::kGreater:
      return term::less(b, a);
    case Binary::kLessOrEqual:
      return term::negated(term::less(b, a));
    case Binary::kGreaterOrEqual:
      return term::negated(term::less(a, b));
    case Binary::kFmod: {
      const auto minus = [](const TermPtr& x) { return make(kSub, {term::number(0), x}); };
      const TermPtr divisor = make(kMax, {b, minus(b)});
      return term::choice(term::less(a, term::number(0)),
                          minus(applied(Binary::kMod, minus(a), divisor)),
                          applied(Binary::kMod, a, divisor));
    }
  }
  return nullptr;
}

}  // namespace

bool is_known(const State& x) { return (x.term && !x.term->is_rough) || !x.bounds[0].is_loose(); }

TermPtr value_of(const State& x) {
  if (x.term && !x.term->is_rough) return x.term;
  const Bounds& valid = x.bounds.at(0);
  return term::between(valid.lo, valid.hi);
}

TermPtr level_of(const State& x, DType dtype) {
  if (x.term) return x.term;
  if (!is_float(dtype) || is_known(x)) return value_of(x);
  // Whatever masks the padding may mask a valid position too.
  return std::ranges::any_of(x.bounds, &Bounds::may_mask) ? term::between(-kInfinity, kInfinity)
                                                          : term::scores();
}

TermPtr as_read(Context& pad, const TermPtr& value, const Operand& operand, const Shape& shape) {
  if (!value || value->positions == 0) return value;
  const Shape own = operand.state->shape();
  std::vector<TermPtr> positions(own.size());
  for (std::size_t a = 0; a < own.size(); ++a) {
    const Axis& axis = operand.state->axes[a];
    if (own[a] == 1 || (axis.size() == 1 && axis[0].is_flat)) {
      positions[a] = term::number(0);
    } else if (operand.roles.at(a) >= 0 && value->reads(a)) {
      const auto k = static_cast<std::size_t>(operand.roles[a]);
      positions[a] = term::position(k);
      if (!pad.equal(own[a], shape.at(k)))
        positions[a] = make(kMin, {positions[a], term::size(own[a] - 1)});
    }
  }
  return term::at(value, positions);
}

TermPtr unary_term(Context& pad, Unary what) {
  const State& input = pad.input(0);
  if (!input.term || (input.term->is_rough && what != Unary::kNeg)) return nullptr;
  const TermPtr& x = input.term;
  const TermPtr zero = term::number(0);
  const auto minus = [&](const TermPtr& a) { return make(kSub, {zero, a}); };
  const auto stored = [&](TermPtr y) { return term::stored(pad.op.dtype(0), std::move(y)); };
  switch (what) {
    case Unary::kNeg:
      return stored(minus(x));
    case Unary::kAbs:
      return stored(make(kMax, {make(kMax, {x, minus(x)}), zero}));
    case Unary::kSign:
      return make(kSub, {term::less(zero, x), term::less(x, zero)});
    case Unary::kRelu:
      return make(kMax, {x, zero});
    case Unary::kNot:
      return term::negated(x);
    case Unary::kFloor:
      return make(kFloor, {x});
    case Unary::kCeil:
      return minus(make(kFloor, {minus(x)}));
    default:
      return nullptr;
  }
}

TermPtr binary_term(Context& pad, Binary what) {
  if (!has_terms(pad)) return nullptr;
  const DType dtype = pad.op.output(0).dtype;
  if (is_float(dtype) && (what == Binary::kMul || what == Binary::kDiv)) {
    const State& a = pad.input(0);
    const State& b = pad.input(1);
    if (!(is_known(a) && is_known(b)) && !is_mild(b) && !(what == Binary::kMul && is_mild(a)))
      return nullptr;
  }
  const bool may_be_rough = is_float(dtype) && what != Binary::kMod && what != Binary::kFmod;
  TermPtr result = broadcast(pad, 0, may_be_rough);
  for (std::size_t i = 1; result && i < pad.op.input_count(); ++i) {
    result = applied(what, result, broadcast(pad, i, may_be_rough));
    if (dtype != DType::kBool) result = term::stored(dtype, result);
    if (result && result->weight > kHeaviestTerm) return nullptr;
  }
  return result;
}

TermPtr cast_term(Context& pad) {
  const TermPtr& x = pad.input(0).term;
  const DType dtype = pad.op.output(0).dtype;
  if (dtype == pad.op.dtype(0)) return x;
  return x && (is_float(dtype) || !x->is_rough) ? term::stored(dtype, x) : nullptr;
}

TermPtr clip_term(Context& pad, const Bounds& lowest, const Bounds& highest) {
  const auto limit = [&](std::size_t i, const Bounds& fixed) {
    return pad.op.has(i) ? broadcast(pad, i, false) : term::between(fixed.lo, fixed.hi);
  };
  if (!has_terms(pad, 1)) return nullptr;
  return make(kMin, {make(kMax, {pad.input(0).term, limit(1, lowest)}), limit(2, highest)});
}

TermPtr where_term(Context& pad) {
  if (!has_terms(pad)) return nullptr;
  return term::choice(broadcast(pad, 0, false), broadcast(pad, 1, true), broadcast(pad, 2, true));
}

}  // namespace shapewright::padding
