#include "ops/iteration.h"

#include <algorithm>
#include <utility>

#include "ops/join.h"
#include "symbolic/algebra.h"

namespace shapewright {
namespace {

using symbolic::Origin;

// Counters and shapes are followed from trip to trip; longer lists are not.
constexpr std::size_t kMaxCarriedElements = 8;
constexpr int kMaxPasses = 64;

// The sizes in a value that may change from trip to trip: a sequence's length, or a tensor's dims
// and then its elements.
std::vector<Expr> sizes_of(const Value& value) {
  if (value.sequence) return {value.sequence->length};
  const Shape dims = value.shape.value_or(Shape());
  return value.elements ? concat(dims, *value.elements) : dims;
}

std::size_t dim_count(const Value& value) { return value.shape ? value.shape->size() : 1; }

Value with_sizes(Value value, const std::vector<Expr>& sizes) {
  if (value.sequence) {
    Sequence sequence = *value.sequence;
    sequence.length = sizes[0];
    value.sequence = std::make_shared<const Sequence>(std::move(sequence));
  } else if (value.shape) {
    value.shape = slice_of(sizes, 0, value.shape->size());
    if (value.elements) {
      value.elements = std::make_shared<const Elements>(slice_of(sizes, value.shape->size()));
    }
  }
  return value;
}

// A value with only those parts that can be followed around a loop.
Value outline(OpContext& op, const Value& value) {
  // An optional that goes in may come back as its content.
  if (value.maybe) {
    return value.maybe->present == true
               ? outline(op, value.maybe->content)
               : Value::unknown(value.dtype, "an optional is carried by a loop");
  }
  Value result{.kind = value.kind,
               .dtype = value.dtype,
               .shape = value.shape,
               .reason = value.reason,
               .from_data = value.from_data};
  if (value.sequence) {
    Sequence summary = summarise(op, *value.sequence);
    summary.split_total.reset();
    result.sequence = std::make_shared<const Sequence>(std::move(summary));
  }
  if (value.dtype == DType::kInt64 || value.dtype == DType::kInt32) {
    Value listed = value;
    list_elements(listed);
    result.elements = listed.elements;
    if (result.elements && result.elements->size() > kMaxCarriedElements) result.elements.reset();
  }
  return result;
}

/// One value that a loop carries, general enough for every trip seen so far.
class Carried {
 public:
  Carried(OpContext& op, const Value& initial)
      : value_(outline(op, initial)), start_(sizes_of(value_)), sizes_(start_), next_(start_) {}

  Value current() const { return with_sizes(value_, sizes_); }

  /// Generalises to hold `result` too, and says whether that changed anything.
  bool absorb(OpContext& op, const Value& result, const LocalSymbols& locals) {
    const Value next = outline(op, result);
    bool changed = loosen(op, next, locals);
    next_ = sizes_of(next);
    for (std::size_t k = 0; k < sizes_.size(); ++k) {
      if (sizes_[k] != start_[k] || op.proves(eq(next_[k], start_[k]))) continue;
      const symbolic::Interval range{k < dim_count(value_) ? 0 : kInt64Min, kInt64Max};
      sizes_[k] = op.host().ledger().scope().add_symbol({.name = "carried",
                                                         .origin = Origin::kData,
                                                         .range = range,
                                                         .node = std::string(op.label())});
      changed = true;
    }
    return changed;
  }

  /// The value at the start of trip `index`, or after that many trips.
  Value after(OpContext& op, Expr index, const LocalSymbols& locals) const {
    Value value = value_;
    std::vector<Expr> sizes = start_;
    for (std::size_t k = 0; k < sizes.size(); ++k) {
      if (sizes_[k] == start_[k]) continue;
      if (const Expr step = next_[k] - sizes_[k]; !locals.occur_in(step)) {
        sizes[k] = start_[k] + index * step;
      } else if (!locals.occur_in(next_[k])) {
        sizes[k] = select(ge(index, 1), next_[k], start_[k]);
      } else if (k >= dim_count(value_)) {
        value.elements.reset();
        value.from_data = true;
      } else {
        sizes[k] = next_[k].is_known() ? op.data_dim("loop_size", std::nullopt) : next_[k];
      }
    }
    return with_sizes(std::move(value), sizes);
  }

 private:
  // Drops whatever structure `next` does not share.
  bool loosen(OpContext& op, const Value& next, const LocalSymbols& locals) {
    bool changed = next.from_data && !std::exchange(value_.from_data, true);
    if (value_.sequence && next.sequence) {
      Sequence shared = *value_.sequence;
      share_items(op, shared, locals.forget(*next.sequence));
      changed = changed || shared.is_blank != value_.sequence->is_blank ||
                shared.item_dims != value_.sequence->item_dims;
      value_.sequence = std::make_shared<const Sequence>(std::move(shared));
      return changed;
    }
    if (value_.shape && next.shape && value_.shape->size() == next.shape->size()) {
      if (!value_.elements || (next.elements && next.shape == value_.shape)) return changed;
      value_.elements.reset();
      start_.resize(value_.shape->size());
    } else {
      if (!value_.shape && !value_.sequence) return changed;
      value_ =
          Value::unknown(value_.dtype, next.reason ? *next.reason : "its rank changes in a loop");
      value_.from_data = true;
      start_.clear();
    }
    sizes_.resize(start_.size());
    return true;
  }

  Value value_;
  std::vector<Expr> start_;
  /// As in `start_` where no trip changes it, and otherwise a symbol.
  std::vector<Expr> sizes_;
  /// What a trip makes of `sizes_`.
  std::vector<Expr> next_;
};

// The number of trips, if a first one is made and the condition says when they end.
std::optional<Expr> solve_trips(std::optional<Condition> goes_on, Expr index,
                                std::optional<Expr> limit, const LocalSymbols& locals) {
  if (!goes_on) return std::nullopt;
  if (goes_on->is_false()) return min(limit.value_or(1), 1);
  if (!locals.occur_in(goes_on->value())) {
    return limit ? std::optional(select(*goes_on, *limit, min(*limit, 1))) : std::nullopt;
  }
  // It goes on while room - k*index >= 0.
  const symbolic::Atom* test = symbolic::as_atom(goes_on->value(), symbolic::Opcode::kNonNegative);
  if (test == nullptr) return std::nullopt;
  const auto [room, slope] = symbolic::factor_out(test->args[0], symbolic::as_atom(index));
  if (locals.occur_in(room) || slope.constant().value_or(0) >= 0) return std::nullopt;
  const Expr trips = max(floor_div(room, -slope) + 2, 1);
  return limit ? min(trips, *limit) : trips;
}

// What the first and the last trip demand; the conditions on other local symbols are run-time
// checks.
void adopt_ends(OpContext& op, Branch branch, Expr index, Expr trips, Condition runs,
                const LocalSymbols& locals) {
  std::vector<Constraint> at_ends;
  for (const Constraint& constraint : branch.constraints) {
    for (const Expr at : {Expr(0), trips - 1}) {
      const Expr holds = symbolic::substitute(constraint.condition.value(), index, at);
      if (locals.occur_in(holds)) continue;
      const bool is_assumed = constraint.kind == ConstraintKind::kAssumption;
      at_ends.push_back({symbolic::as_condition(holds),
                         is_assumed ? constraint.kind : ConstraintKind::kRequirement,
                         constraint.node});
    }
  }
  branch.constraints = std::move(at_ends);
  op.host().ledger().adopt(branch, runs);
}

}  // namespace

LocalSymbols::LocalSymbols(OpContext& op)
    : first_(std::ssize(op.host().ledger().scope().symbols())) {}

bool LocalSymbols::occur_in(Expr e) const { return symbolic::summary_of(e).last_symbol >= first_; }

Sequence LocalSymbols::forget(Sequence summary) const {
  if (!summary.item_dims) return summary;
  for (std::optional<Expr>& dim : *summary.item_dims) {
    if (dim && occur_in(*dim)) dim.reset();
  }
  return summary;
}

Iterated iterate(OpContext& op, const std::vector<Value>& initial, Condition starts,
                 std::optional<Expr> limit, const Body& body) {
  Ledger& ledger = op.host().ledger();
  const Condition runs = op.facts().decide(starts && ge(limit.value_or(1), 1));
  const LocalSymbols locals(op);
  const Expr index =
      ledger.scope().add_symbol({.name = "trip",
                                 .origin = Origin::kData,
                                 .range = {0, kInt64Max},
                                 .bound = limit ? std::optional(max(*limit, 1) - 1) : std::nullopt,
                                 .node = std::string(op.label())});
  std::vector<Carried> carried;
  carried.reserve(initial.size());
  for (const Value& value : initial) carried.emplace_back(op, value);
  const auto state_by = [&](const auto& get) {
    std::vector<Value> state;
    state.reserve(carried.size());
    for (const Carried& value : carried) state.push_back(get(value));
    return state;
  };

  bool changed = !carried.empty();
  for (int pass = 0; changed; ++pass) {
    if (pass == kMaxPasses) op.give_up("the carried shapes do not settle");
    changed = false;
    ledger.explore(runs, [&] {
      const Trip trip = body(state_by([](const Carried& c) { return c.current(); }), index);
      for (std::size_t i = 0; i < carried.size(); ++i) {
        changed = carried[i].absorb(op, trip.state[i], locals) || changed;
      }
    });
  }

  Iterated result;
  const Branch branch = ledger.explore(runs, [&] {
    result.last =
        body(state_by([&](const Carried& c) { return c.after(op, index, locals); }), index);
  });
  const std::optional<Expr> solved = solve_trips(result.last.goes_on, index, limit, locals);
  if (runs.is_false()) {
    result.trips = 0;
  } else if (solved) {
    result.trips = op.simplify(select(starts, *solved, 0));
  } else {
    result.trips = op.data_dim("trips", limit, runs.is_true() ? 1 : 0);
  }
  adopt_ends(op, branch, index, result.trips, runs, locals);
  result.last.state = result.trips == 0 ? initial : state_by([&](const Carried& c) {
    return c.after(op, result.trips, locals);
  });
  for (Value& row : result.last.rows) {
    // The rows must all have one shape, so it is that of the first.
    for (std::size_t k = 0; row.shape && k < row.shape->size(); ++k) {
      (*row.shape)[k] = symbolic::substitute((*row.shape)[k], index, 0);
    }
  }
  return result;
}

}  // namespace shapewright
