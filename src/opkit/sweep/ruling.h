#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "opkit/compile/built_operator.h"
#include "opkit/sweep/shape_rule.h"
#include "shapewright/expr.h"

// What a shape rule says of one call, and whether InferShape says the same.

namespace shapewright::opkit::test {

/// One tensor of a call, with formulas where the call has numbers.
struct RuledInput {
  Shape shape;
  /// Of a value-dependent input, if they are known.
  std::optional<std::vector<Expr>> integers;
};

struct Ruling {
  struct Dim {
    DimKind kind = DimKind::kExact;
    Expr size;
  };
  struct Requirement {
    Condition holds;
    /// Follows "needs".
    std::string text;
  };

  const ShapeRule* rule = nullptr;
  std::vector<Requirement> requirements;
  /// By port.
  std::map<int, std::vector<Dim>> outputs;

  /// The first that holds at no size, if any.
  const Requirement* broken() const;
};

/// By the first rule that is for this operator, these attributes and these ranks. `inputs` has one
/// for each of the call's, of which only the ports are read.
std::optional<Ruling> apply_rules(const std::vector<ShapeRule>& rules, const Description& op,
                                  const Call& call, const std::vector<RuledInput>& inputs);

/// The outputs of a call with fixed shapes. Where a dim is -1, `max_shape` is InferShapeRange's.
Inferred infer_with_bounds(BuiltOperator& built, const Description& op, Call call);

/// "x [2, 3], y [3]".
std::string operands_text(const Description& op, const Call& call);

/// The `wrong-shape-rule` error if InferShape, which gave `inferred`, contradicts the ruling's
/// outputs, or refuses what it allows.
std::optional<Diagnostic> contradiction(const Ruling& ruling, const Description& op,
                                        const Call& call, const Inferred& inferred);
/// That error. `what` follows the rule's name.
Diagnostic wrong_rule(const Ruling& ruling, const Description& op, const Call& call,
                      const std::string& what);

}  // namespace shapewright::opkit::test
