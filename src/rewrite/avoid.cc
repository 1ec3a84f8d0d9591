#include "rewrite/avoid.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "graph/attributes.h"

namespace shapewright::rewrite {
namespace {

std::string plain_mode(std::string_view mode) {
  const std::string lower = to_lower(mode);
  if (is_one_of(lower, "bilinear trilinear")) return "linear";
  return lower == "bicubic" ? "cubic" : lower;
}

std::string mode_of(const Node& node) {
  std::string_view fallback;
  if (is_one_of(node.op, "Resize Upsample")) fallback = "nearest";
  if (node.op == "Pad") fallback = "constant";
  if (node.op == "GridSample") fallback = "linear";
  if (node.op == "DepthToSpace") fallback = "DCR";
  return plain_mode(string_attribute(node, "mode", fallback));
}

}  // namespace

bool is_quantization(std::string_view op) {
  return is_one_of(op, "QuantizeLinear DequantizeLinear DynamicQuantizeLinear MatMulInteger");
}

Avoided::Avoided(std::span<const std::string> entries) {
  for (const std::string& typed : entries) {
    const std::string text = to_half_width(typed);
    for (const std::string_view entry : split(text, ',')) {
      const std::vector<std::string_view> parts = split(entry, ':');
      if (parts.empty() || parts.size() > 2 || parts[0].empty() || parts.back().empty()) {
        throw UsageError("--avoid takes OP or OP:mode, such as Resize:linear, not " + quote(typed));
      }
      entries_.push_back({std::string(parts[0]), parts.size() > 1 ? plain_mode(parts[1]) : ""});
      const std::string op = to_lower(parts[0]);
      // An old model's Upsample becomes a Resize on the way.
      if (op == "upsample") entries_.back().op = "Resize";
      const std::string& mode = entries_.back().mode;
      if (is_one_of(op, "resize upsample") && !mode.empty() &&
          !is_one_of(mode, "nearest linear cubic")) {
        throw UsageError("--avoid: Resize's modes are nearest, linear and cubic, not " +
                         quote(mode));
      }
    }
  }
}

bool Avoided::Entry::covers(const Node& node) const {
  // ATC refuses them all, so replacing half of each pair would gain nothing.
  if (is_quantization(node.op) && is_one_of(to_lower(op), "quantizelinear dequantizelinear"))
    return mode.empty();
  return to_lower(op) == to_lower(node.op == "Upsample" ? "Resize" : node.op) &&
         (mode.empty() || mode == mode_of(node));
}

bool Avoided::covers(const Node& node) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) { return entry.covers(node); });
}

std::vector<Diagnostic> Avoided::unmatched(const Graph& graph) const {
  std::vector<Diagnostic> warnings;
  for (const Entry& entry : entries_) {
    bool is_found = false;
    std::set<std::string> ops;
    for_each_node(graph, [&](const Node& node) {
      is_found = is_found || entry.covers(node);
      ops.emplace(node.op);
    });
    if (is_found) continue;
    const auto near = closest(entry.op, std::vector(ops.begin(), ops.end()));
    warnings.push_back(
        {"nothing-to-avoid", Severity::kWarning, "",
         "the model has no " + printable(entry.op + (entry.mode.empty() ? "" : ":" + entry.mode)),
         near && *near != entry.op ? "did you mean " + printable(*near) + "?" : ""});
  }
  return warnings;
}

}  // namespace shapewright::rewrite
