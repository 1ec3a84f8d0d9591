#pragma once

#include <memory>
#include <vector>

#include "analysis/analysis.h"
#include "ops/ledger.h"

namespace shapewright {

namespace padding {
class Runs;
}

struct PassResult {
  std::shared_ptr<Analysis> analysis;
  Branch findings;
};

/// Runs the rule of every node once, in order, and then restates the main graph's shapes under all
/// that was learned. With `runs`, every value also gets a padding state, as the inputs must have.
PassResult run_pass(std::shared_ptr<const Module> module, std::shared_ptr<symbolic::Scope> scope,
                    std::vector<Value> inputs, const Registry& registry,
                    const std::function<void(const RuleCall&)>& on_rule,
                    padding::Runs* runs = nullptr);

}  // namespace shapewright
