#include "ops/join.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "graph/source_op.h"
#include "ops/arithmetic.h"
#include "symbolic/algebra.h"

namespace shapewright {
namespace {

using symbolic::Origin;

// Every later node runs once per case until they merge again.
constexpr int kMaxCases = 16;

int case_count(const Value& value) {
  return value.cases ? case_count(value.cases->if_true) + case_count(value.cases->if_false) : 1;
}

Expr join_dims(OpContext& op, Condition condition, Expr a, Expr b) {
  const Expr dim = op.simplify(select(condition, a, b));
  if (dim == a || dim == b || symbolic::origin_of(condition.value()) != Origin::kData ||
      !dim.is_known()) {
    return dim;
  }
  const std::int64_t least =
      std::min(symbolic::declared_range(a).lo, symbolic::declared_range(b).lo);
  const Expr size = op.data_dim("branch_size", max(a, b), std::max<std::int64_t>(least, 0));
  // The same choice, made again by another output or node, then gets the same symbol.
  op.facts().learn(eq(dim, size));
  return size;
}

Sequence join_sequences(OpContext& op, Condition condition, const Sequence& a, const Sequence& b) {
  if (a.items && b.items && a.items->size() == b.items->size()) {
    std::vector<Value> items;
    for (std::size_t i = 0; i < a.items->size(); ++i) {
      items.push_back(join(op, condition, (*a.items)[i], (*b.items)[i]));
    }
    return sequence_of(std::move(items));
  }
  Sequence joined = summarise(op, a);
  share_items(op, joined, b);
  joined.length = join_dims(op, condition, a.length, b.length);
  return joined;
}

void join_elements(OpContext& op, Condition condition, const Value& a, const Value& b,
                   Value& joined) {
  Elements elements;
  for (std::size_t i = 0; i < a.elements->size(); ++i) {
    const std::optional<Expr> element =
        choose(a.dtype, condition, (*a.elements)[i], (*b.elements)[i]);
    if (!element) return;
    elements.push_back(op.simplify(*element));
  }
  joined.elements = std::make_shared<const Elements>(std::move(elements));
}

void join_tensors(OpContext& op, Condition condition, const Value& a, const Value& b,
                  Value& joined) {
  const bool same_rank = a.shape && b.shape && a.shape->size() == b.shape->size();
  if (same_rank) {
    Shape& shape = joined.shape.emplace();
    for (std::size_t k = 0; k < a.shape->size(); ++k) {
      shape.push_back(join_dims(op, condition, (*a.shape)[k], (*b.shape)[k]));
    }
    if (a.pattern && b.pattern && a.pattern->extremes.min == b.pattern->extremes.min &&
        a.pattern->extremes.max == b.pattern->extremes.max && a.shape == b.shape) {
      joined.pattern = std::make_shared<const IndexPattern>(a.pattern->extremes);
    }
    const bool both_listed = a.elements && b.elements;
    if (both_listed && a.shape == b.shape) join_elements(op, condition, a, b, joined);
    if (!a.cases && !b.cases && (!both_listed || a.shape == b.shape)) return;
  }
  if (!(a.shape || a.cases) || !(b.shape || b.cases)) return;
  if (case_count(a) + case_count(b) <= kMaxCases) {
    joined.cases = std::make_shared<const Cases>(condition, a, b);
  }
  if (!same_rank && !joined.reason) {
    const bool by_size = symbolic::origin_of(condition.value()) == Origin::kInput;
    joined.reason = std::make_shared<const std::string>(
        fmt::format("from {} {} on, the rank depends on {}", printable(source_op(op.node())),
                    quote(op.label()), by_size ? "whether " + to_string(condition) : "the data"));
  }
}

// What holds whichever path is taken.
void record_shared(Ledger& ledger, const Branch& first, const Branch& second, Condition condition) {
  for (const Constraint& mine : first.constraints) {
    if (std::ranges::count(second.constraints, mine.expr, &Constraint::expr) > 0) {
      ledger.record(mine.expr, mine.kind, mine.node);
    }
  }
  // When the data choose, the sizes must suit at least one of the paths.
  if (symbolic::origin_of(condition.value()) == Origin::kInput) return;
  std::string_view node;
  const auto demands = [&](const Branch& branch) {
    Condition all = true;
    for (const Constraint& constraint : branch.constraints) {
      if (constraint.kind != ConstraintKind::kRequirement) continue;
      all = all && constraint.expr;
      node = constraint.node;
    }
    return all;
  };
  const Condition either = demands(first) || demands(second);
  ledger.record(either, ConstraintKind::kRequirement, node);
}

}  // namespace

Value join(OpContext& op, Condition condition, const Value& a, const Value& b) {
  Value joined{.kind = a.kind, .dtype = a.dtype == DType::kUnknown ? b.dtype : a.dtype};
  joined.from_data =
      a.from_data || b.from_data || symbolic::origin_of(condition.value()) == Origin::kData;
  // A reason that stands beside cases is about those, and is made again if they remain.
  if (!b.cases) joined.reason = b.reason;
  if (!a.cases && a.reason) joined.reason = a.reason;
  if (a.maybe && b.maybe) {
    Maybe maybe = a.maybe->present == false ? *b.maybe : *a.maybe;
    if (a.maybe->present != false && b.maybe->present != false) {
      maybe.content = join(op, condition, a.maybe->content, b.maybe->content);
    }
    if (a.maybe->present != b.maybe->present) maybe.present.reset();
    joined.maybe = std::make_shared<const Maybe>(std::move(maybe));
  } else if (a.sequence && b.sequence) {
    joined.sequence =
        std::make_shared<const Sequence>(join_sequences(op, condition, *a.sequence, *b.sequence));
  } else if (a.kind == b.kind) {
    join_tensors(op, condition, a, b, joined);
  }
  if (!joined.shape && !joined.reason && !joined.sequence && !joined.maybe) {
    joined.reason = a.reason ? a.reason : b.reason;
  }
  return joined;
}

void run_either(OpContext& op, Condition condition, const Path& if_true, const Path& if_false) {
  condition = op.facts().decide(condition);
  std::vector<Value> results;
  if (condition.value().is_constant()) {
    results = condition.is_true() ? if_true() : if_false();
  } else {
    Ledger& ledger = op.host().ledger();
    std::vector<Value> others;
    const Branch first = ledger.explore(condition, [&] { results = if_true(); });
    const Branch second = ledger.explore(!condition, [&] { others = if_false(); });
    op.check(results.size() == others.size(), "one branch has {} outputs and the other {}",
             results.size(), others.size());
    if (first.failure() == nullptr && second.failure() == nullptr) {
      record_shared(ledger, first, second, condition);
    }
    ledger.adopt(first, condition);
    ledger.adopt(second, !condition);
    for (std::size_t o = 0; o < results.size() && second.failure() == nullptr; ++o) {
      results[o] =
          first.failure() != nullptr ? others[o] : join(op, condition, results[o], others[o]);
    }
  }
  op.check(results.size() >= op.output_count(), "it has {} outputs, but its branches have {}",
           op.output_count(), results.size());
  for (std::size_t o = 0; o < op.output_count(); ++o) op.output(o) = std::move(results[o]);
}

Sequence summarise(OpContext& op, const Sequence& sequence) {
  if (!sequence.items) return sequence;
  Sequence summary{.length = sequence.length, .is_blank = true};
  for (const Value& item : *sequence.items) {
    Sequence single;
    if (item.shape) single.item_dims.emplace(item.shape->begin(), item.shape->end());
    share_items(op, summary, single);
  }
  return summary;
}

void share_items(OpContext& op, Sequence& summary, const Sequence& other) {
  summary.split_total.reset();
  const Sequence theirs = summarise(op, other);
  if (theirs.is_blank) return;
  if (std::exchange(summary.is_blank, false)) {
    summary.item_dims = theirs.item_dims;
  } else if (!summary.item_dims || !theirs.item_dims ||
             summary.item_dims->size() != theirs.item_dims->size()) {
    summary.item_dims.reset();
  } else {
    for (std::size_t k = 0; k < summary.item_dims->size(); ++k) {
      std::optional<Expr>& mine = (*summary.item_dims)[k];
      const std::optional<Expr>& dim = (*theirs.item_dims)[k];
      if (mine == dim) continue;
      const bool is_same = mine && dim && op.proves(eq(*mine, *dim));
      if (is_same && symbolic::can_stand_for(*mine, *dim)) continue;
      mine = is_same && symbolic::can_stand_for(*dim, *mine) ? dim : std::nullopt;
    }
  }
}

Sequence sequence_of(std::vector<Value> items) {
  for (Value& item : items) list_elements(item);
  return {.length = std::ssize(items), .items = std::move(items)};
}

Value sequence_value(DType dtype, Sequence sequence) {
  return {.kind = ValueKind::kSequence,
          .dtype = dtype,
          .sequence = std::make_shared<const Sequence>(std::move(sequence))};
}

}  // namespace shapewright
