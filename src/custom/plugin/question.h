#pragma once

#include <memory>
#include <string>
#include <vector>

#include "custom/plugin/node_call.h"
#include "custom/plugin/sampler.h"
#include "symbolic/facts.h"

namespace shapewright::custom {

/// A node's call with variables of its own for the model's formulas, so that one answer serves
/// every node that asks the same.
struct Question {
  std::shared_ptr<symbolic::Scope> scope;
  NodeCall node;
  Domain domain;
  std::string key;
  /// The model's formula for each variable.
  std::vector<Expr> sources;
};

/// The ways to ask, the more promising first. There is one if they come to the same.
std::vector<Question> questions_for(const NodeCall& node, symbolic::Facts& facts);

/// A formula in the variables of a question, in the model's symbols.
Expr restate(Expr formula, const std::vector<Expr>& sources);

}  // namespace shapewright::custom
