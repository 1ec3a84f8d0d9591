#include "ops/ledger.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "symbolic/algebra.h"

namespace shapewright {

using symbolic::Opcode;
using symbolic::Origin;

const Diagnostic* Branch::failure() const {
  const auto found = std::ranges::find(diagnostics, Severity::kError, &Diagnostic::severity);
  return found == diagnostics.end() ? nullptr : &*found;
}

bool Ledger::record(Condition condition, ConstraintKind kind, std::string_view node) {
  // Deciding uses only what was learned before, so the list as a whole loses nothing.
  condition = facts().decide(condition);
  if (condition.value().is_constant()) return condition.is_true();
  if (const symbolic::Atom* all = symbolic::as_atom(condition.value(), Opcode::kAnd)) {
    return std::ranges::all_of(
        all->args, [&](Expr part) { return record(symbolic::as_condition(part), kind, node); });
  }
  const Origin origin = symbolic::origin_of(condition.value());
  if (origin == Origin::kData && kind == ConstraintKind::kRequirement) {
    kind = ConstraintKind::kRunTime;
  }
  if (origin != Origin::kUnknown)
    current_.constraints.push_back({condition, kind, std::string(node)});
  facts().learn(condition);
  return true;
}

Branch Ledger::explore(Condition given, const std::function<void()>& body) {
  Branch outer = std::exchange(current_, Branch{current_.facts.given(given)});
  try {
    body();
  } catch (...) {
    current_ = std::move(outer);
    throw;
  }
  return std::exchange(current_, std::move(outer));
}

void Ledger::adopt(const Branch& branch, Condition guard) {
  const bool is_by_size = symbolic::origin_of(guard.value()) == Origin::kInput;
  for (Diagnostic diagnostic : branch.diagnostics) {
    if (diagnostic.severity == Severity::kError) {
      if (!record(!guard, ConstraintKind::kRequirement, diagnostic.node)) {
        report(diagnostic);
        return;
      }
      if (is_by_size) return;
      diagnostic.severity = Severity::kWarning;
      diagnostic.message += " (in a branch that the sizes do not decide)";
      report(diagnostic);
      return;
    }
    report(diagnostic);
  }
  for (const Constraint& constraint : branch.constraints) {
    // The formulas rest on an assumption whichever way the data go.
    const bool always = constraint.kind == ConstraintKind::kAssumption && !is_by_size;
    if (!record(always ? constraint.expr : !guard || constraint.expr, constraint.kind,
                constraint.node) &&
        constraint.kind != ConstraintKind::kAssumption) {
      report(
          {.code = "illegal-size",
           .node = constraint.node,
           .message = quote(constraint.node) + ": its inputs do not fit in every trip or branch"});
    }
  }
}

}  // namespace shapewright
