#include "ops/iteration.h"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "ops/join.h"
#include "symbolic/algebra.h"
#include "symbolic/size_set.h"

namespace shapewright {
namespace {

using symbolic::Origin;

// Counters and shapes are followed from trip to trip; longer lists are not.
constexpr std::size_t kMaxCarriedElements = 8;
constexpr int kMaxPasses = 64;
constexpr std::int64_t kMaxLateTrips = 100'000;
// Instructions for finding the first trip that breaks a condition.
constexpr std::int64_t kTripSearchBudget = 2'000'000;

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

// By the index of a symbol that stands for a changing size.
using Growth = std::map<std::int32_t, std::optional<Expr>>;

/// One value that a loop carries, general enough for every trip after the first seen so far.
class Carried {
 public:
  Carried(OpContext& op, const Value& after_first_trip)
      : value_(outline(op, after_first_trip)),
        start_(sizes_of(value_)),
        sizes_(start_),
        next_(start_) {}

  Value current() const { return with_sizes(value_, sizes_); }
  std::span<const Expr> next_sizes() const { return std::span(next_).first(sizes_.size()); }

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

  /// Adds the symbol of each size that changes, with its formula after `index` trips if it grows
  /// evenly.
  void add_growth(Expr index, const LocalSymbols& locals, Growth& growth) const {
    for (std::size_t k = 0; k < sizes_.size(); ++k) {
      if (sizes_[k] == start_[k]) continue;
      std::optional<Expr>& formula = growth[symbolic::summary_of(sizes_[k]).first_symbol];
      if (const Expr step = next_[k] - sizes_[k]; !locals.occur_in(step))
        formula = start_[k] + (index - 1) * step;
    }
  }

  /// The value after one or more trips. `size_after` gives a changing size from its symbol, what a
  /// trip makes of that, and its first value; `other_dim` stands in where it cannot.
  template <class SizeAfter, class OtherDim>
  Value after(const SizeAfter& size_after, const OtherDim& other_dim) const {
    Value value = value_;
    std::vector<Expr> sizes = start_;
    for (std::size_t k = 0; k < sizes.size(); ++k) {
      if (sizes_[k] == start_[k]) continue;
      if (const std::optional<Expr> size = size_after(sizes_[k], next_[k], start_[k])) {
        sizes[k] = *size;
      } else if (k >= dim_count(value_)) {
        value.elements.reset();
      } else {
        sizes[k] = next_[k].is_known() ? other_dim() : next_[k];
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

// The index of the first trip, from `first` on, after which a loop stops.
std::optional<Expr> stopping_trip(OpContext& op, Condition goes_on, Expr index, std::int64_t first,
                                  std::optional<Expr> last, const LocalSymbols& locals) {
  if (goes_on.is_false()) return first;
  if (!locals.occur_in(goes_on.value())) {
    return last ? std::optional(select(goes_on, *last, first)) : std::nullopt;
  }
  const symbolic::Atom* test = symbolic::as_atom(goes_on.value());
  if (test->op == symbolic::Opcode::kAnd) {
    std::optional<Expr> earliest;
    for (const Expr part : test->args) {
      const auto stop = stopping_trip(op, symbolic::as_condition(part), index, first, last, locals);
      if (!stop) return std::nullopt;
      earliest = min(earliest.value_or(*stop), *stop);
    }
    return earliest;
  }
  const auto [room, slope] = symbolic::factor_out(test->args[0], symbolic::as_atom(index));
  if (locals.occur_in(room) || locals.occur_in(slope)) return std::nullopt;
  if (test->op == symbolic::Opcode::kNonNegative && op.proves(lt(slope, 0))) {
    return max(floor_div(room, -slope) + 1, first);
  }
  if (test->op == symbolic::Opcode::kNonZero && (slope == 1 || slope == -1) &&
      op.proves(ge(-room * slope, first))) {
    return -room * slope;
  }
  return std::nullopt;
}

bool mentions(Expr e, Expr symbol) {
  return std::ranges::binary_search(symbolic::symbols_in(e),
                                    symbolic::summary_of(symbol).first_symbol);
}

// Bounds what a formula gains when `index` grows by 1.
symbolic::Interval step_of(Expr e, Expr index) {
  using symbolic::Opcode;
  symbolic::Interval total{0, 0};
  for (const symbolic::Term& term : symbolic::terms_of(e)) {
    if (!mentions(symbolic::term_expr(term), index)) continue;
    const symbolic::Atom* atom = term.atom();
    if (atom == nullptr) return {};
    symbolic::Interval step{1, 1};
    if (atom->op == Opcode::kMin || atom->op == Opcode::kMax) {
      step = step_of(atom->args[0], index);
      for (const Expr arg : atom->args) step = hull(step, step_of(arg, index));
    } else if (symbolic::constant_divisor(atom) > 0) {
      step = hull(step_of(atom->args[0], index), symbolic::Interval{0, 0});
    } else if (atom->expr != index) {
      return {};
    }
    total = total + step * symbolic::Interval{term.coefficient, term.coefficient};
  }
  return total;
}

// Whether a condition that holds at two values of `index` holds at all between them.
bool holds_between(Expr condition, Expr index) {
  if (!mentions(condition, index)) return true;
  const symbolic::Atom* test = symbolic::as_atom(condition);
  if (test == nullptr) return false;
  const auto varies = [&](Expr part) { return mentions(part, index); };
  if (test->op == symbolic::Opcode::kNonNegative || test->op == symbolic::Opcode::kZero) {
    const auto [rest, slope] = symbolic::factor_out(test->args[0], symbolic::as_atom(index));
    const symbolic::Interval step = step_of(test->args[0], index);
    return (!varies(rest) && !varies(slope)) || step.lo >= 0 || step.hi <= 0;
  }
  return (test->op == symbolic::Opcode::kAnd ||
          (test->op == symbolic::Opcode::kOr && std::ranges::count_if(test->args, varies) == 1)) &&
         std::ranges::all_of(test->args, [&](Expr part) { return holds_between(part, index); });
}

/// The trips that follow a first one.
class LaterTrips {
 public:
  LaterTrips(OpContext& op, const Trip& first, std::optional<Expr> limit, const Body& body)
      : op_(op),
        ledger_(op.host().ledger()),
        first_(first),
        limit_(limit),
        body_(body),
        goes_on_(first.goes_on ? *first.goes_on : ne(op.data_dim("flag", 1), 0)),
        runs_(op.facts().decide(goes_on_ && ge(limit.value_or(2), 2))),
        locals_(op),
        index_(ledger_.scope().add_symbol(
            {.name = "trip",
             .origin = Origin::kData,
             .bound = limit ? std::optional(max(*limit, 2) - 1) : std::nullopt,
             .node = std::string(op.label())})) {}

  Iterated run() {
    if (runs_.is_false()) return {1, first_};
    carried_.reserve(first_.state.size());
    for (const Value& value : first_.state) carried_.emplace_back(op_, value);
    Trip trip;
    Branch branch;
    bool changed = true;
    for (int pass = 0; changed; ++pass) {
      if (pass == kMaxPasses) op_.give_up("the carried shapes do not settle");
      changed = false;
      branch = ledger_.explore(runs_, [&] {
        std::vector<Value> state;
        for (const Carried& value : carried_) state.push_back(value.current());
        trip = run_trip(std::move(state));
        // A trip that fails leaves nothing to carry on with.
        for (std::size_t i = 0; i < carried_.size() && ledger_.current().failure() == nullptr;
             ++i) {
          changed = carried_[i].absorb(op_, trip.state[i], locals_) || changed;
        }
      });
    }
    for (const Carried& value : carried_) value.add_growth(index_, locals_, growth_);
    note_data(trip);
    const std::vector<Constraint> general = branch.constraints;
    if (!growth_.empty() && branch.failure() == nullptr) {
      branch = ledger_.explore(runs_, [&] { trip = run_trip(state_after(index_)); });
    }
    const Expr trips = branch.failure() == nullptr ? count_trips(trip.goes_on) : 1;
    is_exact_ = std::ranges::count(branch.diagnostics, kIncompleteSizes, &Diagnostic::code) == 0;
    adopt(std::move(branch), trips);
    for (const Constraint& constraint : general) {
      const auto needs = [&](Expr size) { return mentions(constraint.expr.value(), size); };
      if (!has_data_ && std::ranges::any_of(lost_, needs)) leave_open(constraint);
    }
    if (!has_data_ && (!lost_.empty() || !trips.is_known())) is_exact_ = false;
    return {trips, {trips == 1 ? first_.state : state_after(trips), first_.rows}};
  }

  /// After run(): whether it found all that running the trips one by one would.
  bool is_exact() const { return is_exact_; }

 private:
  Trip run_trip(std::vector<Value> state) {
    Trip trip = body_(std::move(state), index_);
    for (std::size_t r = 0; r < trip.rows.size(); ++r) {
      try {
        require_same_row(op_, first_.rows[r], trip.rows[r]);
      } catch (const RuleStop& stop) {
        if (stop.error) ledger_.report(*stop.error);
      }
    }
    return trip;
  }

  // What the sizes decide, but no formula here can say, is unknown rather than data-dependent.
  void note_data(const Trip& trip) {
    const auto holds_data = [&](Expr e) {
      if (symbolic::origin_of(e) == Origin::kInput) return false;
      return std::ranges::any_of(symbolic::symbols_in(e), [&](std::int32_t index) {
        const symbolic::Symbol& symbol = ledger_.scope().symbol_at(index);
        return symbol.origin == Origin::kData && symbol.expr != index_ && !growth_.contains(index);
      });
    };
    has_data_ =
        (!trip.goes_on && trip.goes_on_by_data) || holds_data(trip.goes_on.value_or(true).value());
    for (const Carried& value : carried_) {
      has_data_ = has_data_ || std::ranges::any_of(value.next_sizes(), holds_data);
    }
  }

  Expr other_size(std::string_view stem, std::optional<Expr> bound, std::int64_t least) {
    if (has_data_) return op_.data_dim(stem, bound, least);
    return ledger_.scope().add_symbol(
        {.name = "unknown",
         .origin = Origin::kUnknown,
         .range = {least, kInt64Max},
         .reason = "no formula was found for what changes in the loop " + quote(op_.label())});
  }

  std::vector<Value> state_after(Expr trips) {
    const auto formula_of = [&](std::int32_t symbol) {
      const auto found = growth_.find(symbol);
      return found == growth_.end() ? std::nullopt : found->second;
    };
    const auto size_after = [&](Expr symbol, Expr next, Expr start) -> std::optional<Expr> {
      if (const std::optional<Expr> even = formula_of(symbolic::summary_of(symbol).first_symbol)) {
        return symbolic::substitute(*even, index_, trips);
      }
      // It may follow from the trip's number and from the sizes that do grow evenly.
      const Expr in_trip = symbolic::substitute(next, formula_of);
      if (locals_.occur_in(symbolic::substitute(in_trip, index_, 1))) {
        lost_.push_back(symbol);
        return std::nullopt;
      }
      return select(ge(trips, 2), symbolic::substitute(in_trip, index_, trips - 1), start);
    };
    std::vector<Value> state;
    for (const Carried& value : carried_) {
      state.push_back(
          value.after(size_after, [&] { return other_size("loop_size", std::nullopt, 0); }));
      state.back().from_data = state.back().from_data || has_data_;
    }
    return state;
  }

  Expr count_trips(std::optional<Condition> goes_on) {
    if (goes_on) {
      // One formula covers every trip if it also says what the first one did.
      const Expr at_first = symbolic::substitute(goes_on->value(), index_, 0);
      const bool covers_first = op_.simplify(at_first) == op_.simplify(goes_on_.value());
      const std::optional<Expr> last = limit_ ? std::optional(*limit_ - 1) : std::nullopt;
      if (const auto stop =
              stopping_trip(op_, *goes_on, index_, covers_first ? 0 : 1, last, locals_)) {
        const Expr trips = min(*stop, last.value_or(*stop)) + 1;
        return op_.simplify(covers_first ? trips : select(goes_on_, trips, 1));
      }
    }
    return other_size("trips", limit_, 1);
  }

  // For a condition on the trip's number alone: the first trip that breaks it, or kInt64Max.
  std::optional<std::int64_t> first_failing(Condition condition, Expr trips) {
    const symbolic::Summary& summary = symbolic::summary_of(condition.value());
    if (!summary.has_one_symbol() || !mentions(condition.value(), index_)) return std::nullopt;
    const std::int64_t last = std::max<std::int64_t>(op_.facts().range_of(trips - 1).hi, 1);
    const symbolic::SizeSet failing =
        narrow(symbolic::SizeSet::of({1, last}), !condition, kTripSearchBudget);
    if (failing.empty()) return kInt64Max;
    const std::int64_t first = failing.hull().lo;
    return first <= failing.exact_up_to ? std::optional(first) : std::nullopt;
  }

  // Keeps what every trip demands. Conditions on the data are left to run time.
  void adopt(Branch branch, Expr trips) {
    std::vector<Constraint> kept;
    std::vector<Constraint> sampled;
    for (const Constraint& constraint : branch.constraints) {
      const bool is_assumed = constraint.kind == ConstraintKind::kAssumption;
      const Expr holds = constraint.expr.value();
      const auto in_trip = [&](Expr at) {
        return symbolic::as_condition(symbolic::substitute(holds, index_, at));
      };
      // Each trip with what it needs.
      std::vector<std::pair<Expr, Condition>> needs;
      if (const std::optional<std::int64_t> failing = first_failing(constraint.expr, trips)) {
        if (*failing == kInt64Max) continue;
        needs = {{*failing, *failing == 1 ? false : le(trips, *failing)}};
        if (!trips.is_known() && *failing > 1) sampled.push_back(constraint);
      } else {
        needs = {{trips - 1, in_trip(trips - 1)}, {1, in_trip(1)}, {2, in_trip(2) || le(trips, 2)}};
        if (mentions(holds, index_) && !locals_.occur_in(needs[1].second.value()) &&
            (!trips.is_known() || !holds_between(holds, index_))) {
          sampled.push_back(constraint);
        }
      }
      for (const std::pair<Expr, Condition>& need : needs) {
        const Expr at = need.first;
        if (locals_.occur_in(need.second.value())) continue;
        if (need.second.is_false() && !is_assumed && at.is_constant()) {
          // That trip, run by itself, shows the numbers.
          const Branch failing = ledger_.explore(runs_, [&] { body_(state_after(at), at); });
          if (failing.failure() != nullptr) return ledger_.adopt(failing, runs_);
        }
        kept.push_back({need.second, is_assumed ? constraint.kind : ConstraintKind::kRequirement,
                        constraint.node});
      }
    }
    branch.constraints = std::move(kept);
    ledger_.adopt(branch, runs_);
    const bool ends_by_data = trips.is_known() && locals_.occur_in(trips);
    if (ends_by_data || ledger_.current().failure() != nullptr) return;
    for (const Constraint& constraint : sampled) {
      if (!op_.facts().given(runs_ && lt(index_, trips)).proves(constraint.expr))
        leave_open(constraint);
    }
  }

  void leave_open(const Constraint& constraint) {
    is_exact_ = false;
    if (constraint.kind == ConstraintKind::kAssumption)
      op_.give_up("the formulas are not proven to hold in every trip");
    op_.warn(std::string(kIncompleteSizes),
             fmt::format("the legal sizes are incomplete: what {} needs is not checked for every "
                         "trip of {}",
                         quote(constraint.node), quote(op_.label())),
             "with --dims for every symbol, each trip is checked");
  }

  OpContext& op_;
  Ledger& ledger_;
  const Trip& first_;
  std::optional<Expr> limit_;
  const Body& body_;
  Condition goes_on_;
  /// Holds where there is a second trip.
  Condition runs_;
  LocalSymbols locals_;
  Expr index_;
  std::vector<Carried> carried_;
  Growth growth_;
  /// The symbols of the changing sizes for which there is no formula.
  std::vector<Expr> lost_;
  bool has_data_ = false;
  bool is_exact_ = true;
};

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

void require_same_row(OpContext& op, const Value& before, const Value& now) {
  if (!before.shape || !now.shape) return;
  constexpr std::string_view kMessage = "a scan output is {} in one trip and {} in another";
  op.check(before.shape->size() == now.shape->size(), kMessage, *before.shape, *now.shape);
  for (std::size_t k = 0; k < now.shape->size(); ++k) {
    op.require(eq((*before.shape)[k], (*now.shape)[k]), kMessage, *before.shape, *now.shape);
  }
}

std::optional<Iterated> unroll(OpContext& op, const std::vector<Value>& initial,
                               std::optional<Expr> limit, std::int64_t most, const Body& body) {
  const std::optional<std::int64_t> last = limit ? limit->constant() : most;
  if (!last || *last == 0 || *last > most) return std::nullopt;
  Ledger& ledger = op.host().ledger();
  Trip trip{.state = initial};
  std::int64_t trips = 0;
  bool has_ended = false;
  const Branch branch = ledger.explore(true, [&] {
    while (!has_ended && trips < *last && trip.goes_on == Condition(true) &&
           op.host().can_unroll()) {
      Trip next = body(trip.state, trips++);
      for (std::size_t r = 0; r < trip.rows.size(); ++r)
        require_same_row(op, trip.rows[r], next.rows[r]);
      trip = std::move(next);
      has_ended = trip.goes_on == Condition(false) || (limit && trips == *last) ||
                  ledger.current().failure() != nullptr;
    }
  });
  if (!has_ended) return std::nullopt;
  ledger.adopt(branch, true);
  return Iterated{trips, std::move(trip)};
}

Iterated iterate(OpContext& op, const std::vector<Value>& initial, Condition starts,
                 std::optional<Expr> limit, const Body& body) {
  Ledger& ledger = op.host().ledger();
  const Condition runs = op.facts().decide(starts && ge(limit.value_or(1), 1));
  Iterated result;
  bool is_exact = true;
  const auto summarise = [&] {
    // The first trip is run as it is: a state often starts smaller than it goes on.
    result = {1, body(initial, 0)};
    if (runs.is_false() || ledger.current().failure() != nullptr) return;
    const Trip first = result.last;
    LaterTrips later(op, first, limit, body);
    result = later.run();
    is_exact = later.is_exact();
  };
  Branch branch = ledger.explore(runs, summarise);
  if (!is_exact && runs.is_true() && branch.constraints.empty() && branch.failure() == nullptr &&
      limit.value_or(0).is_constant() && op.host().can_unroll()) {
    if (std::optional<Iterated> all = unroll(op, initial, limit, kMaxLateTrips, body))
      return *std::move(all);
    // The values in the body must again be those of any trip.
    branch = ledger.explore(runs, summarise);
  }
  ledger.adopt(branch, runs);
  if (runs.is_true()) return result;
  if (runs.is_false() || branch.failure() != nullptr) return {0, {initial, result.last.rows}};
  result.trips = op.simplify(select(runs, result.trips, 0));
  for (std::size_t i = 0; i < initial.size(); ++i) {
    Value start = initial[i];
    list_elements(start);
    result.last.state[i] = join(op, runs, result.last.state[i], start);
  }
  return result;
}

}  // namespace shapewright
