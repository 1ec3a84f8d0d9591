#include "analysis/control.h"

#include <algorithm>

#include "symbolic/algebra.h"
#include "symbolic/facts.h"

namespace shapewright {
namespace {

// A while loop is exported with a trip count that it never reaches.
constexpr std::int64_t kEndless = INT32_MAX;

std::optional<Expr> scalar_input(const Analysis& analysis, const Node& node) {
  if (node.inputs.empty() || node.inputs[0] == kNoValue) return std::nullopt;
  Value value = analysis.value(node.inputs[0]);
  const Elements* elements = list_elements(value);
  if (elements == nullptr || elements->size() != 1) return std::nullopt;
  return elements->front();
}

std::optional<Expr> dim_of(const Analysis& analysis, ValueId id, std::int64_t axis) {
  if (id == kNoValue || !analysis.value(id).shape) return std::nullopt;
  const Shape& shape = *analysis.value(id).shape;
  if (axis < 0) axis += std::ssize(shape);
  if (axis < 0 || axis >= std::ssize(shape)) return std::nullopt;
  return upper_bound(shape[static_cast<std::size_t>(axis)]);
}

std::optional<Expr> loop_trips(const Analysis& analysis, const Node& node) {
  // A scan output has one row for each trip, and so knows of an early end too.
  const std::size_t carried = std::max<std::size_t>(node.inputs.size(), 2) - 2;
  for (std::size_t o = carried; o < node.outputs.size(); ++o) {
    if (const std::optional<Expr> rows = dim_of(analysis, node.outputs[o], 0)) return rows;
  }
  const std::optional<Expr> limit = scalar_input(analysis, node);
  return limit ? upper_bound(symbolic::Facts().simplify(max(*limit, 0))) : std::nullopt;
}

std::optional<Expr> scan_trips(const Analysis& analysis, const Node& node) {
  if (node.inputs.empty()) return std::nullopt;
  if (opset_version(analysis.module->opsets, "") == 8) {
    const std::optional<Expr> batch = dim_of(analysis, node.inputs.back(), 0);
    const std::optional<Expr> length = dim_of(analysis, node.inputs.back(), 1);
    return batch && length ? std::optional(*batch * *length) : std::nullopt;
  }
  const Attribute* axes = node.attribute("scan_input_axes");
  const bool has_axes = axes != nullptr && !axes->ints.empty();
  return dim_of(analysis, node.inputs.back(), has_axes ? axes->ints.back() : 0);
}

bool has_numbers_only(const Value& value) {
  return value.shape && constant_dims(*value.shape) && !value.cases &&
         (value.elements ? constant_dims(*value.elements).has_value() : !value.pattern);
}

// Inference leaves a loop's values as its last turn had them. It has then simplified even those
// that no turn changes, knowing that the sizes lead to that turn.
void mark_varying(const Analysis& analysis, const Graph& graph, bool in_loop,
                  std::vector<bool>& varying) {
  const auto varies = [&](ValueId id) {
    return id != kNoValue && (varying[static_cast<std::size_t>(id)] ||
                              (in_loop && !has_numbers_only(analysis.value(id))));
  };
  for (const Node& node : graph.nodes) {
    bool result = std::ranges::any_of(node.inputs, varies);
    for (const Attribute& attribute : node.attributes) {
      if (!attribute.graph) continue;
      for (const Declaration& input : attribute.graph->inputs)
        varying[static_cast<std::size_t>(input.value)] = true;
      mark_varying(analysis, *attribute.graph, in_loop || node.op != "If", varying);
      result = result || in_loop;
    }
    for (const ValueId id : node.outputs) {
      if (id != kNoValue) varying[static_cast<std::size_t>(id)] = result;
    }
  }
}

}  // namespace

std::vector<bool> varies_by_turn(const Analysis& analysis) {
  std::vector<bool> varying(analysis.values.size());
  mark_varying(analysis, analysis.module->graph, false, varying);
  return varying;
}

std::optional<Condition> branch_condition(const Analysis& analysis, const Node& node) {
  const std::optional<Expr> flag = scalar_input(analysis, node);
  if (!flag || symbolic::origin_of(*flag) != symbolic::Origin::kInput) return std::nullopt;
  return symbolic::as_condition(*flag);
}

std::optional<Expr> most_trips(const Analysis& analysis, const Node& node) {
  std::optional<Expr> trips;
  if (node.op == "Loop") trips = loop_trips(analysis, node);
  if (node.op == "Scan") trips = scan_trips(analysis, node);
  if (node.op == "SequenceMap" && !node.inputs.empty() && node.inputs[0] != kNoValue) {
    if (const auto& sequence = analysis.value(node.inputs[0]).sequence)
      trips = upper_bound(sequence->length);
  }
  return trips && trips->constant().value_or(0) < kEndless ? trips : std::nullopt;
}

}  // namespace shapewright
