#include "inspect/compare.h"
#include "inspect/terms.h"

namespace shapewright::inspection {

void Tracer::add(std::string_view node) {
  nodes_.insert(node);
  lengths_.insert(node.size());
}

std::string_view Tracer::longest_prefix(std::string_view text) const {
  for (auto length = lengths_.lower_bound(text.size()); length != lengths_.end(); ++length) {
    if (nodes_.contains(text.substr(0, *length))) return text.substr(0, *length);
  }
  return {};
}

// GE keeps a node's name, joins the names of those that it fuses, and calls the parts of one that
// it expands "PartitionedCall_<node>_<part>" or "<node>_<part>".
std::vector<std::string> Tracer::nodes_of(std::string_view op) const {
  constexpr std::string_view kExpanded = "PartitionedCall_";
  op = without_gear(op);
  if (nodes_.contains(op)) return {std::string(op)};
  const bool is_expanded = op.starts_with(kExpanded);
  if (is_expanded) op.remove_prefix(kExpanded.size());
  std::vector<std::string> nodes;
  for (std::string_view node = longest_prefix(op); !node.empty(); node = longest_prefix(op)) {
    nodes.emplace_back(node);
    op.remove_prefix(node.size());
  }
  // "Conv_1" is not behind "Conv_12", nor "Conv" behind "Conv_1": those are other nodes' names.
  const bool names_part = op.size() > 1 && (op[0] == '_' || op[0] == '/') &&
                          (is_expanded || op.find_first_not_of("0123456789", 1) == 1);
  if (!op.empty() && !names_part) nodes.clear();
  return nodes;
}

}  // namespace shapewright::inspection
