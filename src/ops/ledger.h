#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/infer.h"
#include "symbolic/facts.h"
#include "symbolic/scope.h"

namespace shapewright {

/// What was learned and found along one path through a graph.
struct Branch {
  symbolic::Facts facts;
  std::vector<Constraint> constraints;
  std::vector<Diagnostic> diagnostics;

  /// The first error, after which the path cannot run.
  const Diagnostic* failure() const;
};

/// The constraints and diagnostics of one pass, and the facts that they establish.
class Ledger {
 public:
  explicit Ledger(symbolic::Scope& scope) : scope_(&scope) {}

  symbolic::Scope& scope() { return *scope_; }
  Branch& current() { return current_; }
  symbolic::Facts& facts() { return current_.facts; }

  /// Lists and learns whatever part of a condition is not yet known. Returns false, and does
  /// neither, if it cannot hold.
  bool record(Condition condition, ConstraintKind kind, std::string_view node);
  void report(Diagnostic diagnostic) { current_.diagnostics.push_back(std::move(diagnostic)); }

  /// Runs `body` as if `given` held, and returns what it found without keeping any of it.
  Branch explore(Condition given, const std::function<void()>& body);
  /// Keeps the findings of a branch that runs where `guard` holds.
  void adopt(const Branch& branch, Condition guard);

 private:
  symbolic::Scope* scope_;
  Branch current_;
};

}  // namespace shapewright
