#pragma once

#include <cstdint>
#include <vector>

#include "ascend/engine_choice.h"
#include "ascend/findings.h"
#include "ascend/lowering.h"
#include "ascend/model_view.h"
#include "ascend/target.h"
#include "graph/graph.h"

namespace shapewright::ascend {

/// Where and when a value comes to be. In order: a node's value is no earlier than its inputs.
enum class Residence : std::uint8_t { kConstant, kHost, kDevice };

struct Site {
  const Node* node = nullptr;
  /// Null for a Constant, and for a node that ATC refuses.
  const Parser* parser = nullptr;
  /// Set for an operator that was loaded from its sources.
  const CustomOp* custom = nullptr;
  /// As in Lowered.
  bool is_inferred = false;
  Choice choice;
  /// False for a node that no output needs, or that lies in a branch never taken.
  bool live = true;
};

struct Sites {
  /// In the order of for_each_node.
  std::vector<Site> nodes;
  /// By ValueId.
  std::vector<Residence> residence;

  Residence residence_of(ValueId value) const { return residence[index_of(value)]; }
};

/// Whether a model whose inputs vary is compiled once for all sizes, or once for each gear.
enum class Compilation : std::uint8_t { kRange, kGears };

/// Folds constants and picks an engine for every other node. Reports the nodes that ATC refuses
/// and those that miss the AI Core.
Sites place_nodes(const ModelView& model, const Target& target, const Lowering& lowering,
                  Findings& findings, Compilation compilation = Compilation::kRange);

/// A node's dtypes and kind of shape, given where its inputs reside.
Operands operands_of(const Node& node, const ModelView& model, const Sites& sites);

}  // namespace shapewright::ascend
