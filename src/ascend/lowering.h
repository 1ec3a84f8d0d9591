#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <utility>

#include "ascend/findings.h"
#include "ascend/model_view.h"
#include "ascend/parsers.h"
#include "ascend/target.h"
#include "graph/graph.h"

namespace shapewright::ascend {

/// What ATC's parser does with one node: exactly one of `parser` and `refusal` is set.
struct Lowered {
  const Parser* parser = nullptr;
  std::optional<Finding> refusal;
  /// With an opaque `parser`, for an operator that was loaded from its sources.
  const CustomOp* custom = nullptr;
  /// MindSpore hands the node to GE itself, so `parser` holds only what we expect of it.
  bool is_inferred = false;
};

/// 0 if the operator has none, or they are not known.
std::size_t spatial_dims(const Node& node, const ModelView& model);

/// Whether the node pools in 1 or 2 dims with a window or stride beyond the AI Core's limits.
bool has_large_window(const Node& node, const ModelView& model);

/// Finds each node's parser. At an ai.onnx opset that ATC refuses as a whole, it answers for the
/// model as it will be once that is fixed.
class Lowering {
 public:
  Lowering(const ModelView& model, const Target& target);

  /// `opsets` are the model's, or those of the function that holds the node.
  Lowered lower(const Node& node, std::span<const OpsetImport> opsets) const;

 private:
  Finding no_parser(const Node& node) const;

  const ModelView& model_;
  std::map<std::string_view, Parser> custom_;
  std::set<std::pair<std::string_view, std::string_view>> functions_;
};

}  // namespace shapewright::ascend
