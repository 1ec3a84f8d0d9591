#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "graph/graph.h"
#include "ops/value.h"
#include "shapewright/infer.h"

namespace shapewright {

struct CustomOp;
namespace symbolic {
class Scope;
}

/// How inference dealt with a node.
enum class Visit : std::uint8_t {
  kSkipped,   // in a branch that is never taken, or a function that is never called
  kInferred,  // by a rule
  kCalled,    // by the body of a model-local function
  kNoRule,
  kFailed,
};

/// The outcome of one pass over a module.
struct Analysis {
  std::shared_ptr<const Module> module;
  /// Owns every formula below.
  std::shared_ptr<symbolic::Scope> scope;
  /// By ValueId. A value in a loop or function body is as its last visit left it.
  std::vector<Value> values;
  /// For values in loops: bounds on the shapes of the visits before the last.
  std::unordered_map<ValueId, std::vector<Shape>> earlier_shapes;
  /// By Node::id.
  std::vector<Visit> visits;
  /// The Ascend C operators of the registry.
  std::vector<std::shared_ptr<const CustomOp>> custom_ops;

  const Value& value(ValueId id) const { return values[static_cast<std::size_t>(id)]; }
  Visit visit(const Node& node) const { return visits[static_cast<std::size_t>(node.id)]; }
};

/// What becomes of a dim whose name is a formula, such as "past + seq".
enum class Labels : std::uint8_t {
  kConfirmed,  // that formula if the graph bears it out, and otherwise a symbol of its own
  kIgnored,    // always a symbol of its own
};

/// Every shape, requirement and legal size of a module. Throws UsageError for bad options.
InferResult infer(std::shared_ptr<const Module> module, const InferOptions& options,
                  Labels labels = Labels::kConfirmed);

/// A bound on `expr` in the input symbols alone, with data-dependent symbols at their worst.
std::optional<Expr> upper_bound(Expr expr);

}  // namespace shapewright
